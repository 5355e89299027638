//! Images of every kind. The golden ones were made from docs/image-format.md, and must load in every release.

use microhmm::{
    Categorical, Chains, Channels, Compact, Dense, Error, Gaussian, Hmm, ImageFault, Model, Tied, Trainer,
    Weighted, gaussian, generic, hmm,
};

use crate::{
    cases::*,
    support::{
        families::{Family, seeded},
        grid::Room,
    },
};

const MIXED_IMAGE: &str = "
    75484d4d 01000605 04000000 02000200 04000200 03000000 01000300 00000200 00000000 02000000
    02000000 0000003f 00000000 0000003f 00000000 0000403f 0000803e 00000000 0000603f 00000000
    00000000 0000003f 0000003f 00000000 0000703f 00000000 00000000 00000000 0000003e 0000803d
    00000000 0000003f 00000101 80e6c547 00004040 00000000 0000003e 000000c0 0000803f 00eec547
    00008040 0000803e 0000803d 00004040 00000040 0000603f 0000003e 0000803e 0000403f d72123ac";
const COMPACT: &str = "
    75484d4d 01000102 01000300 00000000 0000803f 0000803f 00000000 d200d200 dd4994f7";
const GAUSSIAN: &str = "
    75484d4d 01000101 01000100 00000000 0000803f 0000803f 00000000 0000a041 00000040 77ed1a1d";
const GAUSSIAN_COUNTS: &str = "
    75484d4d 01000201 01000100 00000000 0000803f 0000803f 00000000 00000040 00000040 00008040
    00000040 0000a041 00000000 00000000 00000000 00000000 00000000 00000000 00000000 0000003f
    706b5c8d";

const LEVEL: gaussian::Hmm<1, 1> =
    hmm! { initial: [1], transition: [[1]], emission: { means: [[20]], deviations: [[2]] } };
const SMALL: Model<1, Dense<1>, Compact<1, 3>> =
    hmm! { initial: [1], transition: [[1]], emission: { compact: [[210, 0, 210]] } };

type MixedCounts = generic::Counts<N, Chains<N, 2, 2>, MixedEmissions>;

fn bytes(hex: &str) -> Vec<u8> {
    hex.split_whitespace().flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_be_bytes()).collect()
}

/// `image` with one field changed, and its CRC made good.
fn edited(image: &[u8], offset: usize, word: u32) -> Vec<u8> {
    let mut image = image[..image.len() - 4].to_vec();
    image[offset..][..4].copy_from_slice(&word.to_le_bytes());
    image.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&image).to_le_bytes());
    image
}

fn odd_words() -> impl Iterator<Item = u32> {
    let floats = [-0.0, -1.0, 0.3, 1e-38, 1e29, -1e29, f32::MAX, f32::MIN, f32::NAN, f32::INFINITY];
    floats.map(f32::to_bits).into_iter().chain([0, 1, 2, 0x0100_0000, u32::MAX])
}

#[test]
fn the_golden_images_are_what_is_saved() {
    let page = &mut [0; 256];
    assert_eq!(MIXED.save(page).unwrap(), bytes(MIXED_IMAGE));
    assert_eq!(SMALL.save(page).unwrap(), bytes(COMPACT));
    assert_eq!(LEVEL.save(page).unwrap(), bytes(GAUSSIAN));

    // Two readings, 20 and 24, with a mean of 20 and a factor of 0.5.
    let (mut counts, mut level) = (gaussian::Counts::<1, 1>::new(), LEVEL);
    counts.load(&bytes(GAUSSIAN_COUNTS)).unwrap();
    assert_eq!(counts.save(page).unwrap(), bytes(GAUSSIAN_COUNTS));
    Trainer::new().reestimate(&mut level, &counts);
    assert_eq!((level.means(), level.deviations()), ([[22.0]], [[2.0]]));
}

#[test]
fn models_and_counts_keep_every_bit() {
    let (mut mixed, mut symbols, page) = (MIXED, SYMBOLS, &mut [0; 1024]);
    for (family, seed) in Family::OF_VALUES.into_iter().cycle().zip(0..80) {
        let rng = &mut seeded(seed);
        let saved = (random_mixed(family, rng), random_symbols(family, rng));
        mixed.load(saved.0.save(page).unwrap()).unwrap();
        symbols.load(saved.1.save(page).unwrap()).unwrap();
        assert_eq!((&mixed, &symbols, symbols.moved_since(page)), (&saved.0, &saved.1, Ok(0.0)));

        let [mut counts, mut loaded] = [const { MixedCounts::new() }; 2];
        if counts.add(&mixed, &mixed_readings(&mixed, 700, rng), &mut Room::new()).is_ok() {
            loaded.load(counts.save(page).unwrap()).unwrap();
            assert_eq!(loaded, counts);
        }
    }
}

#[test]
fn an_image_of_another_kind_or_shape_is_refused_with_both_names() {
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    let (mut table, page) = (Hmm::new([1.0], [[1.0]], [[1.0]]).unwrap(), &mut [0; 256]);
    assert_eq!(
        message(table.load(&bytes(GAUSSIAN))),
        "the image holds a model with Gaussians, not a model with symbols"
    );
    assert_eq!(
        message({ LEVEL }.load(table.save(page).unwrap())),
        "the image holds a model with symbols, not a model with Gaussians"
    );
    assert_eq!(
        message({ LEVEL }.load(&bytes(GAUSSIAN_COUNTS))),
        "the image holds counts with Gaussians, not a model with Gaussians"
    );
    assert_eq!(
        message({ SMALL }.load(&bytes(MIXED_IMAGE))),
        "the image holds a model of chains with a weight, not a model with a compact table"
    );
    let mut plane = gaussian::Hmm::new([1.0], [[1.0]], [[0.0; 2]], [[1.0; 2]]).unwrap();
    assert_eq!(message(plane.load(&bytes(GAUSSIAN))), "the image has the shape (1, 1), not (1, 2)");

    let swapped = Channels(
        Categorical::new([[0.5; 2]; 2]).unwrap(),
        Gaussian::new([[0.0; 3]; 2], [[1.0; 3]; 2]).unwrap(),
    );
    let swapped = Weighted::new(1.0, Tied::new([0; N], swapped).unwrap()).unwrap();
    assert_eq!(
        message(Model::from_parts(*MIXED.transitions(), swapped).load(&bytes(MIXED_IMAGE))),
        "the emissions in the image include Gaussians (D = 3), not symbols (M = 2)"
    );
}

#[test]
fn damage_anywhere_is_refused_and_changes_nothing() {
    let (image, start) = (bytes(MIXED_IMAGE), random_mixed(Family::OF_VALUES[0], &mut seeded(1)));
    let mut model = start.clone();
    for bit in 0..8 * image.len() {
        let mut damaged = image.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(model.load(&damaged), Err(ImageFault::Checksum.into()));
        assert!(matches!(model.load(&image[..bit / 8]), Err(Error::Image(ImageFault::Truncated { .. }))));
    }
    assert_eq!(model, start);
}

#[test]
fn an_intact_image_of_an_invalid_model_gets_its_cause() {
    let message =
        |offset, word| { MIXED }.load(&edited(&bytes(MIXED_IMAGE), offset, word)).unwrap_err().to_string();
    assert!(message(124, 0).starts_with("the weight of a reading must be over 0"));
    assert!(message(128, 0x0200).starts_with("state 1 is tied to emission 2"));
    assert!(message(140, f32::NAN.to_bits()).starts_with("the mean of state 0, axis 1 is NaN"));
    assert!(message(160, 0).starts_with("the deviation of state 1, axis 0 is 0"));
    assert_eq!(message(188, 0), "emission row 1 sums to 0.75, not 1");

    let refusal = |word| { SMALL }.load(&edited(&bytes(COMPACT), 28, word)).unwrap_err();
    assert_eq!(refusal(0xffff).to_string(), "emission row 0 sums to 2, not 1");
    assert_eq!(refusal(0x0100_00ff), ImageFault::Field { offset: 28, value: 0x0100_00ff }.into());
}

#[test]
fn any_counts_that_load_give_a_valid_model() {
    let (readings, mut counts) = (mixed_readings(&MIXED, 50, &mut seeded(2)), MixedCounts::new());
    counts.add(&MIXED, &readings, &mut Room::new()).unwrap();
    let (image, mut accepted) = (counts.save(&mut [0; 1024]).unwrap().to_vec(), 0);
    for (offset, word) in
        (32..image.len() - 4).step_by(4).flat_map(|offset| odd_words().map(move |word| (offset, word)))
    {
        let (mut loaded, mut model) = (counts.clone(), MIXED);
        if loaded.load(&edited(&image, offset, word)).is_err() {
            assert_eq!(loaded, counts);
            continue;
        }
        loaded.add(&MIXED, &readings, &mut Room::new()).unwrap();
        Trainer::new().reestimate(&mut model, &loaded);
        assert_eq!({ MIXED }.load(model.save(&mut [0; 256]).unwrap()), Ok(()), "{word:#x} at byte {offset}");
        accepted += 1;
    }
    assert!(accepted > 500);
    // The last cell is a count of the door's.
    let negative = counts.load(&edited(&image, image.len() - 8, (-1f32).to_bits()));
    assert!(matches!(negative, Err(Error::Image(ImageFault::Number { value: -1.0, .. }))));
}

#[test]
fn moved_since_sees_every_kind() {
    let moved = |offset, word| MIXED.moved_since(&edited(&bytes(MIXED_IMAGE), offset, word)).unwrap();
    assert_eq!([moved(124, 1f32.to_bits()), moved(128, 0), moved(132, f32::MIN.to_bits())], [1.0; 3]);
    // The exact distance for a mean that moves by one deviation is 0.383.
    assert!((moved(132, 101_328f32.to_bits()) - 0.383).abs() < 0.02);
    assert!((SMALL.moved_since(&edited(&bytes(COMPACT), 28, 255)).unwrap() - 0.5).abs() < 0.01);
}
