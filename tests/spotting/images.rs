//! A bank and its `Spotting` as one image.

use microhmm::{Error, ImageFault, Spotting, chains, hmm};

use crate::strokes::trained;

type Bank<'a> = chains::Bank<'a, 4, 9, 3, 2>;

#[test]
fn an_image_brings_back_everything_and_a_damaged_one_changes_nothing() {
    let ((models, spotting), (others, _)) = (trained(true), trained(false));
    let bank = Bank::new(models.each_ref()).priors([1.0, 0.0, 3.0]).unwrap().reject_below(-2.0).unwrap();
    let image = bank.save(&spotting, &mut [0; Bank::IMAGE_LEN]).unwrap().to_vec();
    let mut loaded = others.clone();
    for byte in 0..image.len() {
        let mut damaged = image.clone();
        damaged[byte] ^= 4;
        assert_eq!(Bank::load(&mut loaded, &damaged).err(), Some(ImageFault::Checksum.into()));
        assert!(Bank::load(&mut loaded, &image[..byte]).is_err());
    }
    let fewer = chains::Bank::<4, 9, 2, 2>::load(loaded.first_chunk_mut().unwrap(), &image).err();
    assert_eq!(fewer, Some(Error::Image(ImageFault::Classes { found: 3, expected: 2 })));
    assert_eq!(loaded, others);

    let (found, found_spotting) = Bank::load(&mut loaded, &image).unwrap();
    assert_eq!((format!("{found:?}"), found_spotting), (format!("{bank:?}"), spotting));
}

#[test]
fn the_fields_are_where_the_format_says() {
    let model = hmm! { initial: [1], transition: [[1]], emission: [[0.25, 0.75]] };
    let spotting = Spotting::new(16.0, [Some([4.0, 0.5, 30.0, 10.0]), None], 0.125).unwrap();
    let image = microhmm::Bank::new([&model; 2]).save(&spotting, &mut [0; 200]).unwrap().to_vec();
    let words = Vec::from_iter(image.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    assert_eq!(words[1..5], [1 | 24 << 16, 1 | 2 << 16, 1 << 16, 2]);
    let flag = f32::from_bits(1);
    let settings =
        [f32::NEG_INFINITY, 16.0, 0.125, 1.0, flag, 4.0, 0.5, 30.0, 10.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    assert_eq!(words[5..20], settings.map(f32::to_bits));
    assert_eq!(words[20..words.len() - 1], [0.0, 1.0, 1.0, 0.0, 0.25, 0.75].map(f32::to_bits).repeat(2));
}
