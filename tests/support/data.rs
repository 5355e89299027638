//! Seeded sequences, from typical to very unlikely.

use core::{array::from_fn, iter};

use microhmm::chains;
use rand_core::Rng;

use super::families::{LEAST_SUBNORMAL, SHARED_LIMIT, below, of_any_size, uniform};

/// How a walk picks among the entries of a row that are not zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// By their probabilities.
    Likely,
    /// All alike, however small.
    Even,
    /// Mostly the smallest.
    Rare,
}

impl Choice {
    fn among(self, row: &[f32], rng: &mut impl Rng) -> usize {
        let least = row.iter().copied().filter(|&entry| entry > 0.0).fold(1.0, f32::min);
        let weight = |&entry: &f32| match self {
            Self::Likely => entry,
            _ if entry == 0.0 => 0.0,
            Self::Rare if entry == least => 100.0,
            _ => 1.0,
        };
        let mut left = uniform(rng) * row.iter().map(weight).sum::<f32>();
        let drawn = row.iter().position(|entry| {
            left -= weight(entry);
            left < 0.0
        });
        drawn.or(row.iter().rposition(|&entry| entry > 0.0)).unwrap()
    }
}

/// The states and symbols of an endless path that the model can take.
pub fn walk<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    hmm: &chains::Hmm<N, M, WIDTH, K>,
    choice: Choice,
    mut rng: impl Rng,
) -> impl Iterator<Item = (u8, u8)> {
    let (mut next, transition, emission) = (hmm.initial(), hmm.transition(), hmm.emission());
    iter::repeat_with(move || {
        let state = choice.among(&next, &mut rng);
        next = transition[state];
        (state as u8, choice.among(&emission[state], &mut rng) as u8)
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Walk(Choice),
    /// Sampled, with a third of the readings missing, singly and in stretches.
    Gappy,
    /// Long runs of one symbol, which leave states far behind and then bring them back. A model
    /// with zeros may find them impossible.
    Runs,
}

impl Data {
    pub const ALL: [Self; 5] = [
        Self::Walk(Choice::Likely),
        Self::Walk(Choice::Even),
        Self::Walk(Choice::Rare),
        Self::Gappy,
        Self::Runs,
    ];

    pub fn fill<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
        self,
        hmm: &chains::Hmm<N, M, WIDTH, K>,
        readings: &mut [Option<u8>],
        rng: &mut impl Rng,
    ) {
        let choice = if let Self::Walk(choice) = self { choice } else { Choice::Likely };
        for (reading, (_, symbol)) in readings.iter_mut().zip(walk(hmm, choice, &mut *rng)) {
            *reading = Some(symbol);
        }
        let longest = if self == Self::Runs { readings.len() / 2 } else { 6 };
        let mut rest = readings;
        while let Some(run) = rest.split_off_mut(..(1 + below(longest + 1, rng)).min(rest.len()))
            && !run.is_empty()
        {
            match self {
                Self::Gappy if below(3, rng) == 0 => run.fill(None),
                Self::Runs => run.fill(Some(below(M, rng) as u8)),
                _ => {}
            }
        }
    }
}

/// The kinds of likelihoods that a caller may bring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// Like a classifier's output.
    Unit,
    /// Near each other, at a size that changes with every step, from subnormal to the largest.
    Wandering,
    /// As far apart as a shared scale allows, at sizes far from one, with zeros.
    AtSharedLimit,
    /// Each of any size, or zero.
    Extreme,
    /// Mostly `Unit`, and now and then `Extreme`.
    Spiky,
}

impl Scale {
    pub const ALL: [Self; 5] = [Self::Unit, Self::Wandering, Self::AtSharedLimit, Self::Extreme, Self::Spiky];

    /// Likelihoods for one step, of which that of `possible` is not zero.
    pub fn likelihoods<const N: usize>(self, possible: usize, rng: &mut impl Rng) -> [f32; N] {
        let size = match self {
            Self::Spiky if below(16, rng) == 0 => return Self::Extreme.likelihoods(possible, rng),
            Self::Wandering => of_any_size(LEAST_SUBNORMAL * 128.0, f32::MAX, rng),
            Self::AtSharedLimit => of_any_size(1e-27, 1e37, rng),
            _ => 1.0,
        };
        from_fn(|state| match (self, below(5, rng)) {
            (Self::AtSharedLimit | Self::Extreme, 0) if state != possible => 0.0,
            (Self::AtSharedLimit, 1 | 2) => size * SHARED_LIMIT * 2.0,
            (Self::Extreme, 1) => [LEAST_SUBNORMAL, f32::MIN_POSITIVE, f32::MAX][below(3, rng)],
            (Self::Extreme, _) => of_any_size(LEAST_SUBNORMAL, f32::MAX, rng),
            _ => size * (0.01 + 0.99 * uniform(rng)),
        })
    }
}
