//! Pseudo-counts leave a model with ends expecting sequences as long as its data.

use std::iter::repeat_n;

use microhmm::{Hmm, Trainer, Workspace};

use crate::support::families::{below, seeded};

const STATES: usize = 32;
type Model = Hmm<STATES, 8>;

/// Twelve sequences of about 615 readings, which go through every state.
fn gestures() -> Vec<Vec<u8>> {
    let mut rng = seeded(1);
    let mut stroke = |state: usize| repeat_n(state as u8 % 8, 15 + below(9, &mut rng));
    (0..12).map(|_| (0..STATES).flat_map(&mut stroke).collect()).collect()
}

#[track_caller]
fn assert_keeps_the_length(name: &str, hmm: &Model, sequences: &[Vec<u8>]) {
    let (transition, mut alive, mut expected) = (hmm.transition(), hmm.initial(), 0.0);
    while alive.iter().sum::<f32>() > 1e-6 {
        expected += alive.iter().sum::<f32>();
        alive = std::array::from_fn(|to| (0..STATES).map(|from| alive[from] * transition[from][to]).sum());
    }
    let mean = sequences.concat().len() as f32 / sequences.len() as f32;
    println!("{name}: {expected} for {mean}");
    assert!((expected / mean - 1.0).abs() < 0.02, "{name}: {expected} for {mean}");
    assert!(!hmm.likelihood(&sequences[0][..1]).unwrap().is_zero());
}

#[test]
fn in_a_left_right_model_with_any_skips() {
    let (sequences, trainer) = (gestures(), Trainer::new().pseudo_count(0.1).unwrap().max_iterations(4));
    for skips in [0, 1, 3, usize::MAX] {
        let mut hmm = Model::equal_split(skips, true, &sequences).unwrap();
        assert_keeps_the_length(&format!("split, {skips} skips"), &hmm, &sequences);
        trainer.fit(&mut hmm, &sequences, &mut Workspace::<200_000>::new()).unwrap();
        assert_keeps_the_length(&format!("trained, {skips} skips"), &hmm, &sequences);
    }
}

#[test]
fn in_a_fully_connected_model() {
    let (sequences, trainer) = (gestures(), Trainer::new().pseudo_count(0.1).unwrap().max_iterations(2));
    let emission = Model::fully_connected(seeded(0)).emission();
    let mut hmm =
        Model::with_end([1.0 / 32.0; STATES], [[0.03; STATES]; STATES], emission, [0.04; STATES]).unwrap();
    trainer.fit(&mut hmm, &sequences, &mut Workspace::<200_000>::new()).unwrap();
    assert_keeps_the_length("fully connected", &hmm, &sequences);
}
