//! Eight starts find the states nine times in ten, whether those last or take turns.

use microhmm::{Hmm, Trainer, Viterbi, Workspace};

use crate::support::{
    families::seeded,
    sources::{cycle, levels, noise, spells},
};

const SEEDS: u32 = 20;
type Memory = Workspace<32_768>;

/// The best of a seeded model and seven restarts, and the best of eight seeded models.
fn best_of_eight<const N: usize, const M: usize>(symbols: &[u8], seed: u32) -> [Hmm<N, M>; 2] {
    let (mut rng, workspace) = (seeded(seed.into()), &mut Memory::new());
    let mut restarted = Hmm::fully_connected(&mut rng);
    Trainer::new().restarts(7, seed).fit(&mut restarted, &[symbols], workspace).unwrap();
    let drawn = (0..8).map(|_| {
        let mut hmm = Hmm::fully_connected(&mut rng);
        (Trainer::new().fit(&mut hmm, &[symbols], workspace).unwrap().likelihood, hmm)
    });
    [restarted, drawn.max_by_key(|(likelihood, _)| *likelihood).unwrap().1]
}

#[track_caller]
fn assert_nine_in_ten(name: &str, trial: impl Fn(u32) -> [bool; 2]) {
    let outcomes: Vec<_> = (0..SEEDS).map(trial).collect();
    let found = [0, 1].map(|way| outcomes.iter().filter(|outcome| outcome[way]).count() as u32);
    println!("{name}: {found:?} of {SEEDS}");
    assert!(found.iter().all(|found| 10 * found >= 9 * SEEDS), "{name}: {found:?} of {SEEDS}");
}

fn reaches<const N: usize, const M: usize>(name: &str, log: &str, optimum: f32) {
    let symbols: Vec<u8> = log.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    assert_nine_in_ten(name, |seed| {
        best_of_eight::<N, M>(&symbols, seed)
            .map(|hmm| hmm.likelihood(&symbols).unwrap().ln() > optimum - 0.1)
    });
}

#[test]
fn a_log_that_alternates() {
    reaches::<2, 4>("alternating", include_str!("alternating.csv"), -416.43);
}

#[test]
fn a_log_that_cycles_through_six_states() {
    reaches::<6, 6>("six_cycle", include_str!("six_cycle.csv"), -621.05);
}

/// Trains on levels 4 deviations apart, in noise that carries over, and decodes the true states.
fn finds_the_states<const N: usize, I: Iterator<Item = u8>>(name: &str, source: impl Fn(u64) -> I) {
    // Two bins for each level, in an order that says nothing about which are neighbours.
    const BINS: [u8; 8] = [3, 6, 0, 5, 2, 7, 1, 4];
    let bin = |reading: f32| BINS[((reading / 2.0 + 1.0) as usize).min(2 * N - 1)];
    assert_nine_in_ten(name, |seed| {
        let readings = levels(source(seed.into()), 4.0, noise(0.5, seeded(u64::from(seed) + 1000)));
        let (states, symbols): (Vec<u8>, Vec<u8>) =
            readings.take(500).map(|(state, reading)| (state, bin(reading))).unzip();
        best_of_eight::<N, 8>(&symbols, seed).map(|hmm| {
            let (mut path, mut together) = (vec![0; symbols.len()], [[0; N]; N]);
            Viterbi::new(&hmm).decode(&symbols, &mut path, &mut Memory::new()).unwrap();
            for (&found, &state) in path.iter().zip(&states) {
                together[usize::from(found)][usize::from(state)] += 1;
            }
            // Each learnt state stands for the true one that it most often meets.
            let right: usize = together.iter().map(|counts| counts.iter().max().unwrap()).sum();
            100 * right >= 95 * states.len()
        })
    });
}

#[test]
fn states_that_last() {
    finds_the_states::<2, _>("2 that last", |seed| spells(&[0, 1], 30, seeded(seed + 2000)));
    finds_the_states::<3, _>("3 that last", |seed| spells(&[0, 1, 2], 30, seeded(seed + 2000)));
    finds_the_states::<4, _>("4 that last", |seed| spells(&[0, 2, 1, 3], 30, seeded(seed + 2000)));
}

#[test]
fn states_that_take_turns() {
    finds_the_states::<2, _>("2 in turn", |_| cycle(2));
    finds_the_states::<3, _>("3 in turn", |_| cycle(3));
    finds_the_states::<4, _>("4 in turn", |_| cycle(4));
}
