//! What each field means, and what it may not hold.

use microhmm::{Codebook, Counts, Error, Group, Hmm, ImageFault, Quantiser, SignalFault, hmm};

use crate::stored::{Learner, Model, PLAIN, Stored, edited, sealed};

type Tally = Counts<2, 3>;
type Cuts = Quantiser<i16, 2>;
type Centres = Codebook<f32, 3, 2>;

const ENDED: Model = hmm! {
    initial: [0.75, 0.25],
    transition: [[0.5, 0.375], [0, 0.75]],
    emission: [[0.5, 0.25, 0.25], [0.125, 0.25, 0.625]],
    end: [0.125, 0.25],
};

fn refusal<S: Stored>(offset: usize, value: f32) -> Error {
    S::refusal(&edited::<S>(offset, &value.to_le_bytes()))
}

fn message<S: Stored>(offset: usize, word: u32) -> String {
    refusal::<S>(offset, f32::from_bits(word)).to_string()
}

#[test]
fn the_golden_images_mean_what_the_format_says() {
    assert_eq!(Model::loaded(&Model::golden()), ENDED);

    let counts = Tally::loaded(&Tally::golden());
    assert_eq!((counts.initial(), counts.end()), ([1.5, 2.0], [5.5, 8.0]));
    assert_eq!(counts.transition(), [[3.5, 4.0], [6.0, 7.5]]);
    assert_eq!(counts.emission(), [[9.5, 10.0, 11.5], [12.0, 13.5, 14.0]]);

    let Learner::<8> { mut hmm, mut adapter } = Learner::loaded(&<Learner>::golden());
    assert_eq!((&hmm, adapter.counts()), (&ENDED, &counts));
    adapter.revert(&mut hmm);
    assert_eq!(hmm, PLAIN);

    assert_eq!(Cuts::loaded(&Cuts::golden()), Cuts::new([-40, 75]).unwrap().with_hysteresis(5).unwrap());
    assert_eq!(Centres::loaded(&Centres::golden()).centres(), &[[0.0, -1.5], [2.0, 3.0], [-4.0, 0.25]]);
}

#[test]
fn the_ageing_fields_are_visits_and_readings() {
    let mut learner: Learner = Learner::new(
        hmm! { initial: [1, 0], transition: [[0.5, 0.5], [0.5, 0.5]], emission: [[1, 0, 0], [0, 1, 0]] },
    );
    [0, 0, 0, 0, 0, 0, 1, 1].into_iter().for_each(|symbol| learner.push(symbol).unwrap());
    let image = learner.image();
    for (word, expected) in image[252..272].as_chunks().0.iter().zip([6.0, 2.0, 8.0, 8.0, 8.0]) {
        assert!((f32::from_le_bytes(*word) - expected).abs() < 1e-4);
    }
}

#[test]
fn images_of_other_types_are_named() {
    assert_eq!(Model::refusal(&Tally::golden()).to_string(), "the image holds counts, not a model");
    assert_eq!(Tally::refusal(&Model::golden()).to_string(), "the image holds a model, not counts");
    assert_eq!(
        Model::refusal(&<Learner>::golden()).to_string(),
        "the image holds an adaptation, not a model"
    );
    assert_eq!(Cuts::refusal(&Centres::golden()).to_string(), "the image holds a codebook, not a quantiser");

    let mut small = Hmm::new([1.0], [[1.0]], [[1.0]]).unwrap();
    let error = small.load(&Model::golden()).unwrap_err();
    assert_eq!(error.to_string(), "the image has the shape (2, 3), not (1, 1)");
    let error = Model::refusal(small.save(&mut [0; 64]).unwrap());
    assert_eq!(error.to_string(), "the image has the shape (1, 1), not (2, 3)");

    let error = Quantiser::new([1u8, 2]).unwrap().load(&Cuts::golden()).unwrap_err();
    assert_eq!(error.to_string(), "the image is for i16 readings, not u8");
}

#[test]
fn no_number_may_be_negative_nan_or_infinite() {
    use ImageFault::{Field, Number};

    fn refuses<S: Stored>(numbers: impl Iterator<Item = usize>) {
        for offset in numbers {
            for bad in [-0.0, -1e-45, f32::NAN, f32::INFINITY] {
                match refusal::<S>(offset, bad) {
                    Error::Entry { value, .. } => assert_eq!(value.to_bits(), bad.to_bits()),
                    Error::Image(Number { offset: at, .. } | Field { offset: at, .. }) => {
                        assert_eq!(at, offset)
                    }
                    error => panic!("{bad} at byte {offset}: {error}"),
                }
            }
        }
    }
    refuses::<Model>((16..72).step_by(4));
    refuses::<Tally>((16..128).step_by(4));
    refuses::<Learner>((16..72).chain(80..136).chain(140..272).step_by(4));
}

#[test]
fn an_invalid_model_is_named() {
    let entry = |group, row, column| Error::Entry { group, row, column, value: -0.5 };
    assert_eq!(refusal::<Model>(68, -0.5), entry(Group::Emission, 1, 2));
    assert_eq!(refusal::<Model>(44, -0.5), entry(Group::End, 1, 0));
    assert_eq!(refusal::<Model>(24, 0.25), Error::RowSum { group: Group::Transition, row: 0, sum: 0.75 });
    // `Hmm::new` would scale this row, but a load keeps every bit.
    assert!(matches!(refusal::<Model>(16, 0.75001), Error::RowSum { group: Group::Initial, .. }));
    assert!(matches!(refusal::<Learner>(80, 0.5), Error::RowSum { group: Group::Initial, .. }));

    assert_eq!(
        message::<Model>(12, 2),
        "the image has 0x2 at byte 12, which the format does not allow there"
    );
    let end_without_ends = ImageFault::Field { offset: 32, value: 0.125f32.to_bits() };
    assert_eq!(refusal::<Model>(12, 0.0), end_without_ends.into());
    assert!(matches!(refusal::<Learner>(72, 1.0), Error::Image(ImageFault::Field { offset: 72, .. })));
}

#[test]
fn a_row_of_counts_past_1e30_is_refused() {
    for offset in (16..128).step_by(4) {
        assert_eq!(refusal::<Tally>(offset, 1.01e30), Error::CountsOverflow);
        assert_eq!(refusal::<Learner>(offset + 124, 1.01e30), Error::CountsOverflow);
    }
    // Two counts in one row, and the two parts of one count.
    for (half, other) in [(0.6e30, 20), (0.6e30, 72), (f32::MAX, 20)] {
        let mut image = edited::<Tally>(16, &half.to_le_bytes());
        image[other..][..4].copy_from_slice(&half.to_le_bytes());
        assert_eq!(Tally::refusal(&sealed(image)), Error::CountsOverflow);
    }
}

#[test]
fn an_invalid_quantiser_or_codebook_is_named() {
    assert_eq!(message::<Cuts>(20, 75), "cut 1 is not above the one before it");
    assert_eq!(message::<Cuts>(16, u32::MAX), SignalFault::Hysteresis.to_string());
    assert_eq!(message::<Cuts>(24, 40_000), ImageFault::Field { offset: 24, value: 40_000 }.to_string());
    assert_eq!(refusal::<Centres>(28, f32::NAN), SignalFault::Centre { index: 1, axis: 1 }.into());
}
