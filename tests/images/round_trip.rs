//! Whatever the library makes loads again, and carries on as if it had never stopped.

use microhmm::{Adaptation, Adapter, Counts, Error, Group, Hmm, ImageFault, Trainer, Workspace, hmm};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

use crate::stored::{Learner, Model, PLAIN, Stored};

fn rng(seed: u64) -> Xoshiro128PlusPlus {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

fn readings(seed: u64, length: usize) -> Vec<u16> {
    Model::fully_connected(rng(seed)).sample(rng(seed + 1)).map(|step| step.symbol).take(length).collect()
}

#[test]
fn lengths_are_the_published_ones() {
    assert_eq!([Hmm::<4, 8>::IMAGE_LEN, Hmm::<8, 16>::IMAGE_LEN], [244, 852]);
    assert_eq!([Counts::<4, 8>::IMAGE_LEN, Counts::<8, 16>::IMAGE_LEN], [468, 1_684]);
    assert_eq!([Adapter::<4, 8, 64>::IMAGE_LEN, Adapter::<8, 16, 64>::IMAGE_LEN], [964, 3_428]);
}

#[test]
fn trained_models_load_again() {
    type Wide = Hmm<5, 200>;
    let mut restored = Wide::fully_connected(rng(0));
    for seed in 0..60 {
        let mut hmm = match seed % 3 {
            0 => Wide::fully_connected(rng(seed)),
            shape => Wide::left_right(1, shape == 1, rng(seed)),
        };
        let symbols: Vec<u16> = hmm.sample(rng(seed)).map(|step| step.symbol).take(100).collect();
        let trainer =
            Trainer::new().max_iterations(1).floor([0.0, 1e-10, 1e-4, 0.1][seed as usize % 4]).unwrap();
        let trainer = if seed % 5 == 0 { trainer.freeze(Group::End) } else { trainer };
        for _ in 0..20 {
            restored.load(hmm.save(&mut [0; Wide::IMAGE_LEN]).unwrap()).unwrap();
            assert_eq!(restored, hmm);
            trainer.fit(&mut hmm, &[&symbols], &mut Workspace::<4096>::new()).unwrap();
        }
    }
}

#[test]
fn subnormal_entries_and_ends_that_are_all_zero_are_kept() {
    let hmm = hmm! { initial: [1, 1e-45], transition: [[1, 0], [1e-40, 1]], emission: [[0.33, 0.33, 0.33], [0, 1, -0.0]], end: [0, 0] };
    assert_eq!(Model::loaded(&hmm.image()), hmm);
}

#[test]
fn counts_that_were_filled_to_the_limit_load_again() {
    for seed in 0..50 {
        let (mut counts, symbols) = (Counts::new(), readings(seed, 1 + seed as usize));
        let mut weight = 1e30;
        while weight > 1e21 {
            match counts.add_weighted(&PLAIN, &symbols, weight, &mut Workspace::<512>::new()) {
                Err(Error::CountsOverflow) => weight /= 2.0,
                outcome => drop(outcome.unwrap()),
            }
            assert_eq!(Counts::loaded(&counts.image()), counts);
        }
    }
}

#[test]
fn a_restored_adaptation_goes_on_as_after_a_break_in_the_stream() {
    let mut original: Learner = Learner::new(PLAIN);
    readings(1, 1_000).into_iter().for_each(|symbol| original.push(symbol).unwrap());
    // This is loaded over an adapter that is in the middle of a window.
    let mut restored: Learner = Learner::loaded(&original.image());
    assert_eq!((restored.adapter.room(), restored.adapter.filter().position()), (8, 0));
    assert_eq!(Learner::<16>::loaded(&original.image()).image(), original.image());

    original.adapter.interrupt(&mut original.hmm, &Adaptation::new()).unwrap();
    for symbol in readings(3, 1_000) {
        original.push(symbol).unwrap();
        restored.push(symbol).unwrap();
    }
    assert_eq!((&restored.hmm, restored.adapter.belief()), (&original.hmm, original.adapter.belief()));
    assert_eq!(restored.image(), original.image());
}

#[test]
fn an_adapter_with_no_starting_model_is_restored_as_one() {
    let mut restored: Learner = Learner::loaded(&<Learner>::new(PLAIN).image());
    assert_eq!((&restored.hmm, restored.adapter.counts()), (&PLAIN, &Counts::new()));
    let later = Model::fully_connected(rng(1));
    restored.hmm = later.clone();
    readings(1, 20).into_iter().for_each(|symbol| restored.push(symbol).unwrap());
    restored.adapter.revert(&mut restored.hmm);
    assert_eq!(restored.hmm, later);
}

#[test]
fn a_move_is_the_largest_total_variation_of_a_row() {
    let mut emission = PLAIN.emission();
    emission[1] = [0.3, 0.4, 0.3];
    let emits = Hmm::new([0.7, 0.3], PLAIN.transition(), emission).unwrap();
    let ends = Hmm::with_end([0.6, 0.4], [[0.7, 0.3], [0.2, 0.3]], PLAIN.emission(), [0.0, 0.5]).unwrap();
    for image in [PLAIN.image(), <Learner>::new(PLAIN).image()] {
        assert_eq!(PLAIN.moved_since(&image), Ok(0.0));
        assert!((emits.moved_since(&image).unwrap() - 0.3).abs() < 1e-6);
        assert!((ends.moved_since(&image).unwrap() - 0.5).abs() < 1e-6);
        assert!(matches!(PLAIN.moved_since(&image[..40]), Err(Error::Image(ImageFault::Truncated { .. }))));
    }
    let learner: Learner = Learner::other();
    assert_eq!(learner.hmm.moved_since(&learner.image()), Ok(0.0));
    assert_eq!(PLAIN.moved_since(&[0xff; 512]), Err(ImageFault::Erased.into()));
}
