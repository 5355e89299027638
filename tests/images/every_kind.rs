//! What holds for every kind of image.

use microhmm::{Codebook, Counts, Error, ImageFault, Quantiser};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::stored::{Learner, Model, Stored, edited, sealed};

/// Makes a test of each generic function, which runs it on the five kinds.
macro_rules! for_every_kind {
    ($(fn $name:ident<S>() $body:block)*) => {$(
        #[test]
        fn $name() {
            fn run<S: Stored>() $body
            run::<Model>();
            run::<Counts<2, 3>>();
            run::<Learner>();
            run::<Quantiser<i16, 2>>();
            run::<Codebook<f32, 3, 2>>();
        }
    )*};
}

for_every_kind! {
    fn the_golden_bytes_load_and_save_unchanged<S>() {
        assert_ne!(S::other().image(), S::golden());
        assert_eq!(S::loaded(&S::golden()).image(), S::golden());
        assert_eq!(S::golden().len(), S::IMAGE_LEN);
    }

    fn any_alignment_and_trailing_bytes_will_do<S>() {
        for start in 0..4 {
            let mut page = [0xa5; 512];
            S::loaded(&S::golden()).save(&mut page[start..]).unwrap();
            assert_eq!(S::loaded(&page[start..]).image(), S::golden());
            assert!(page[start + S::IMAGE_LEN..].iter().all(|&byte| byte == 0xa5));
        }
    }

    fn a_short_buffer_is_refused_with_the_size_needed<S>() {
        let (needed, given) = (S::IMAGE_LEN, S::IMAGE_LEN - 1);
        let mut buffer = vec![7; given];
        assert_eq!(S::other().save(&mut buffer), Err(Error::Buffer { needed, given }));
        assert_eq!(buffer, vec![7; given]);
    }

    fn every_flipped_bit_is_damage<S>() {
        for bit in 0..8 * S::IMAGE_LEN {
            let mut image = S::golden();
            image[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(S::refusal(&image), ImageFault::Checksum.into(), "bit {bit}");
        }
    }

    fn every_truncation_is_refused<S>() {
        for given in 0..S::IMAGE_LEN {
            let truncated = ImageFault::Truncated { needed: S::IMAGE_LEN, given };
            assert_eq!(S::refusal(&S::golden()[..given]), truncated.into());
        }
    }

    fn erased_and_half_written_pages_are_refused<S>() {
        for blank in [0xff, 0x00] {
            let mut page = [blank; 512];
            assert_eq!(S::refusal(&page), ImageFault::Erased.into());
            for written in 1..S::IMAGE_LEN {
                page[..written].copy_from_slice(&S::golden()[..written]);
                let error = S::refusal(&page);
                assert!(written < 12 || error == ImageFault::Checksum.into(), "{written} bytes: {error}");
            }
        }
    }

    fn another_header_is_named<S>() {
        assert_eq!(S::refusal(&edited::<S>(0, b"\x7fELF")), ImageFault::Magic.into());
        for found in [0u16, 2, 0x100] {
            assert_eq!(S::refusal(&edited::<S>(4, &found.to_le_bytes())), ImageFault::Version { found }.into());
        }
        let kind = S::refusal(&edited::<S>(6, &[99]));
        assert!(matches!(kind, Error::Image(ImageFault::Kind { found: 99, .. })), "{kind}");
        let shape = S::refusal(&edited::<S>(8, &[9, 0, 1, 1]));
        assert!(matches!(shape, Error::Image(ImageFault::Shape { found: [9, 257], .. })), "{shape}");
    }

    fn whatever_survives_fuzzing_is_usable<S>() {
        let rng = &mut Xoshiro128PlusPlus::seed_from_u64(5);
        let (mut parent, mut accepted, mut refused) = (S::golden(), 0, 0);
        for round in 0..50_000 {
            if round % 200 == 0 {
                parent = S::golden();
            }
            let (image, mut value) = (mutated(&parent, rng), S::other());
            if value.load(&image).is_err() {
                assert_eq!(value.image(), S::other().image());
                refused += 1;
                continue;
            }
            value.exercise();
            assert_eq!(S::loaded(&value.image()).image(), value.image());
            (parent, accepted) = (image, accepted + 1);
        }
        assert!(accepted > 1_000 && refused > 1_000, "{accepted} accepted and {refused} refused");
    }
}

/// One or two changes under a good CRC, some of which keep the sum of a row.
fn mutated(parent: &[u8], rng: &mut impl Rng) -> Vec<u8> {
    const EDGES: [f32; 12] =
        [0.0, -0.0, 1.0, -1.0, 1e-45, 1e-38, 1e-30, 1e29, 1e30, f32::MAX, f32::INFINITY, f32::NAN];
    let mut words: Vec<f32> = parent.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
    let mut below = |limit: usize| rng.next_u32() as usize % limit;
    for _ in 0..=below(2) {
        let (at, edge) = (below(words.len() - 1), EDGES[below(EDGES.len())]);
        match below(5) {
            0 => words[at] = edge,
            1 => words[at] = f32::from_bits(below(usize::MAX) as u32),
            2 => words[at] = f32::from_bits(words[at].to_bits() ^ 1 << below(32)),
            3 => words.swap(at, at + 1),
            _ => (words[at], words[at + 1]) = (edge, words[at] + words[at + 1] - edge),
        }
    }
    sealed(words.iter().flat_map(|word| word.to_le_bytes()).collect())
}
