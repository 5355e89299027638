//! Images of chains, of their counts and of their adaptation.

use crc::{CRC_32_ISO_HDLC, Crc};
use microhmm::{Adaptation, Error, Group, ImageFault, chains};

use crate::{
    cases::{DENSE_PAIR, K, M, N, PAIR, Usual, WIDTH, assert_valid, problems, usual_models},
    support::{
        families::{below, seeded},
        grid::Room,
        sampled,
    },
};

type Pair = chains::Hmm<3, 2, 2, 2>;
type PairCounts = chains::Counts<3, 2, 2, 2>;
type PairAdapter = chains::Adapter<3, 2, 8, 2, 2>;

// Format version 1, packed field by field and not by the library. Devices hold such bytes, so these
// never change, and every release must load them.
const MODEL: &str = "
    75484d4d 01000600 03000200 02000200 01000000 02000000 01000000 0000403f 00000000 0000803e
    0000003f 0000003f 00000000 0000803e 00000000 0000003e 0000203f 00000000 0000003e 0000003e
    0000003f 0000803e 00000000 0000403f 0000803e 0000003f 0000003f 0000003e 0000603f cbf42c3e";

const COUNTS: &str = "
    75484d4d 01000700 03000200 02000200 07000000 0000803f 00000000 00000040 00004040 00008040
    00000000 0000a040 00000000 0000c040 0000e040 00000000 00000041 00001041 00002041 00003041
    00000000 00004041 00005041 00006041 00007041 00008041 00008841 0000003f 00000000 00000000
    00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000
    00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 2348ea7a";

const ADAPTATION: &str = "
    75484d4d 01000800 03000200 02000200 01000000 02000000 01000000 0000403f 00000000 0000803e
    0000003f 0000003f 00000000 0000803e 00000000 0000003e 0000203f 00000000 0000003e 0000003e
    0000003f 0000803e 00000000 0000403f 0000803e 0000003f 0000003f 0000003e 0000603f 01000000
    01000000 02000000 01000000 0000003f 00000000 0000003f 0000403f 0000803e 00000000 0000803e
    00000000 0000803e 0000003f 00000000 0000803e 0000803e 0000803e 0000803e 00000000 0000003f
    0000003f 0000803e 0000403f 0000403f 0000803e 07000000 0000803f 00000000 00000040 00004040
    00008040 00000000 0000a040 00000000 0000c040 0000e040 00000000 00000041 00001041 00002041
    00003041 00000000 00004041 00005041 00006041 00007041 00008041 00008841 0000003f 00000000
    00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000
    00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000
    0000c040 00000040 00000041 00008040 00008041 0000803f 00004040 bc7c4570";

fn bytes(hex: &str) -> Vec<u8> {
    hex.split_whitespace().flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_be_bytes()).collect()
}

/// An intact image in which these words have other values.
fn with_words(image: &[u8], words: &[(usize, u32)]) -> Vec<u8> {
    let mut image = image[..image.len() - 4].to_vec();
    words.iter().for_each(|&(word, value)| image[4 * word..][..4].copy_from_slice(&value.to_le_bytes()));
    image.extend(Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&image).to_le_bytes());
    image
}

fn other_pair() -> Pair {
    Pair::left_right(0, false, seeded(1))
}

#[test]
fn the_golden_images_load_and_save_again() {
    let (mut hmm, buffer) = (other_pair(), &mut [0; 1024]);
    hmm.load(&bytes(MODEL)).unwrap();
    assert_eq!(hmm, PAIR);
    assert_eq!(PAIR.save(buffer).unwrap(), bytes(MODEL));

    let mut counts = PairCounts::new();
    counts.load(&bytes(COUNTS)).unwrap();
    assert_eq!((counts.initial(), counts.end()), ([1.5, 0.0, 2.0], [0.0, 6.0, 8.0]));
    assert_eq!(counts.moves(), [[3.0, 4.0], [5.0, 0.0], [7.0, 0.0]]);
    assert_eq!(counts.links(), [[9.0, 10.0], [11.0, 0.0]]);
    assert_eq!(counts.emission(), [[12.0, 13.0], [14.0, 15.0], [16.0, 17.0]]);
    assert_eq!(counts.save(buffer).unwrap(), bytes(COUNTS));

    let (mut hmm, mut adapter) = (other_pair(), PairAdapter::new());
    adapter.load(&mut hmm, &bytes(ADAPTATION)).unwrap();
    assert!(hmm == PAIR && *adapter.counts() == counts);
    assert_eq!(adapter.save(&hmm, buffer).unwrap(), bytes(ADAPTATION));
    adapter.revert(&mut hmm);
    assert_eq!(hmm.transition(), [[0.75, 0.25, 0.0], [0.25, 0.25, 0.25], [0.25, 0.0, 0.5]]);

    let lengths = [MODEL, COUNTS, ADAPTATION].map(|image| bytes(image).len());
    assert_eq!([Pair::IMAGE_LEN, PairCounts::IMAGE_LEN, PairAdapter::IMAGE_LEN], lengths);
}

#[test]
fn a_model_loads_bit_for_bit_over_any_other() {
    let (mut loaded, buffer) = (Usual::left_right(1, true, seeded(1)), &mut [0; Usual::IMAGE_LEN]);
    for (name, hmm, _) in usual_models(400) {
        loaded.load(hmm.save(buffer).unwrap()).unwrap();
        assert_eq!(loaded, hmm, "{name:?}");
        assert_eq!(loaded.moved_since(buffer), Ok(0.0));
    }
}

#[test]
fn counts_load_bit_for_bit() {
    let (mut loaded, buffer) = (chains::Counts::<N, M, WIDTH, K>::new(), &mut [0; 2048]);
    for (name, hmm, sequences) in problems(48) {
        let mut counts = chains::Counts::new();
        for readings in &sequences {
            counts.add(&hmm, readings, &mut Room::new()).unwrap();
        }
        loaded.load(counts.save(buffer).unwrap()).unwrap();
        assert!(loaded == counts, "{name:?}");
    }
}

#[test]
fn an_adaptation_goes_on_from_its_image_and_still_reverts() {
    type Adapter = chains::Adapter<N, M, 64, WIDTH, K>;
    let (settings, buffer) = (Adaptation::new().half_life(300), &mut [0; Adapter::IMAGE_LEN]);
    let (mut loaded, mut resumed) = (Usual::left_right(1, true, seeded(1)), Adapter::new());
    for (name, start, rng) in usual_models(48).filter(|(_, hmm, _)| hmm.end().is_none()) {
        let (mut hmm, mut adapter, symbols) = (start.clone(), Adapter::new(), sampled(&start, 300, rng));
        let run = |adapter: &mut Adapter, hmm: &mut Usual| {
            symbols.iter().for_each(|&symbol| adapter.push(hmm, &settings, Some(symbol)).unwrap());
            adapter.finish(hmm, &settings).unwrap()
        };
        run(&mut adapter, &mut hmm);
        resumed.load(&mut loaded, adapter.save(&hmm, buffer).unwrap()).unwrap();
        assert!(loaded == hmm && resumed.counts() == adapter.counts(), "{name:?}");
        assert_eq!(resumed.save(&loaded, &mut [0; Adapter::IMAGE_LEN]).unwrap(), buffer, "{name:?}");
        run(&mut resumed, &mut loaded);
        assert_ne!(loaded, hmm, "{name:?}");
        resumed.revert(&mut loaded);
        assert_eq!(loaded, start, "{name:?}");
    }
}

#[test]
fn movement_counts_links_as_it_does_other_moves() {
    let moved = with_words(&bytes(MODEL), &[(19, 0.375f32.to_bits()), (20, 0.25f32.to_bits())]);
    let (mut hmm, buffer) = (PAIR, &mut [0; 256]);
    hmm.load(&moved).unwrap();
    let expected = DENSE_PAIR.moved_since(hmm.convert::<0, 3>().unwrap().save(buffer).unwrap()).unwrap();
    assert!(expected > 0.0);
    assert_eq!(PAIR.moved_since(&moved), Ok(expected));

    // In chains of other lengths, the same places hold other moves.
    let cut_elsewhere: Pair = microhmm::hmm! { initial: [1, 0, 0], chains: [1, 2], moves: [[0.5, 0], [0.5, 0.5], [0.5, 0]], links: [[0, 0.5], [0.5, 0]], emission: [[1, 0], [1, 0], [1, 0]] };
    assert!(PAIR.moved_since(cut_elsewhere.save(buffer).unwrap()).is_ok_and(|moved| moved > 0.0));
}

#[test]
fn any_flipped_bit_or_lost_end_is_refused_and_changes_nothing() {
    let (mut hmm, mut counts, mut adapter) = (other_pair(), PairCounts::new(), PairAdapter::new());
    for (kind, image) in [MODEL, COUNTS, ADAPTATION].map(bytes).into_iter().enumerate() {
        let mut load = |image: &[u8]| match kind {
            0 => hmm.load(image),
            1 => counts.load(image),
            _ => adapter.load(&mut hmm, image),
        };
        for bit in 0..8 * image.len() {
            let mut damaged = image.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            // Damage must not pass for an image from other firmware, which a device might take care to keep.
            assert_eq!(load(&damaged), Err(Error::Image(ImageFault::Checksum)), "bit {bit} of kind {kind}");
        }
        for given in 0..image.len() {
            assert_eq!(
                load(&image[..given]),
                Err(ImageFault::Truncated { needed: image.len(), given }.into())
            );
        }
    }
    assert!(hmm == other_pair() && counts == PairCounts::new() && *adapter.counts() == counts);
}

#[test]
fn an_image_of_another_form_says_so() {
    let (mut hmm, mut dense, buffer) = (PAIR, DENSE_PAIR, &mut [0; 256]);
    assert_eq!(dense.load(&bytes(MODEL)), Err(ImageFault::Kind { found: 6, expected: 1 }.into()));
    assert_eq!(hmm.load(dense.save(buffer).unwrap()), Err(ImageFault::Kind { found: 1, expected: 6 }.into()));
    assert_eq!(hmm.load(&bytes(COUNTS)), Err(ImageFault::Kind { found: 7, expected: 6 }.into()));
    let mut wider = PAIR.convert::<3, 2>().unwrap();
    assert_eq!(wider.load(&bytes(MODEL)), Err(ImageFault::Chains { found: [2, 2], expected: [3, 2] }.into()));
    let refusal = Err(ImageFault::Chains { found: [3, 2], expected: [2, 2] }.into());
    assert_eq!(hmm.load(wider.save(buffer).unwrap()), refusal);
}

#[test]
fn an_intact_image_of_invalid_chains_is_refused() {
    let load = |words: &[(usize, u32)]| other_pair().load(&with_words(&bytes(MODEL), words));
    let field = |word: usize, value| Err(ImageFault::Field { offset: 4 * word, value }.into());
    let eighth = 0.125f32.to_bits();
    assert_eq!(load(&[(5, 1)]), Err(Error::Lengths { sum: 2, states: 3 }));
    assert_eq!(load(&[(5, u32::MAX), (6, 4)]), field(5, u32::MAX));
    // A move past the end of its chain, and a link that is a state's stay.
    assert_eq!(load(&[(13, eighth), (14, eighth)]), field(14, eighth));
    assert_eq!(load(&[(21, eighth), (22, eighth)]), field(22, eighth));
    assert_eq!(load(&[(20, eighth)]), Err(Error::RowSum { group: Group::Transition, row: 1, sum: 0.625 }));
}

#[test]
fn whatever_loads_is_valid() {
    let (mut accepted, buffer) = (0, &mut [0; Usual::IMAGE_LEN]);
    for (_, hmm, mut rng) in usual_models(48) {
        let image = hmm.save(buffer).unwrap();
        let odd = [0, 1, 2, 8, 1 << 31, 1e-9f32.to_bits(), 1f32.to_bits(), f32::NAN.to_bits()];
        for word in 4..image.len() / 4 - 1 {
            let mut loaded = hmm.clone();
            match loaded.load(&with_words(image, &[(word, odd[below(odd.len(), &mut rng)])])) {
                Ok(()) => accepted += usize::from(loaded != hmm),
                Err(_) => assert_eq!(loaded, hmm),
            }
            assert_valid(&loaded);
        }
    }
    assert!(accepted > 100);
}
