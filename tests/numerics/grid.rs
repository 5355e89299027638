//! Every family of model, with and without ends, on every kind of data.

use std::fmt::Debug;

use microhmm::{Error, Hmm, Location, Observation, Probability, ScaledRow, Viterbi, Workspace};
use rand_xoshiro::Xoshiro128PlusPlus;

use crate::support::{
    data::Data,
    families::{Family, seeded},
    oracle::{Expected, Oracle, Reading},
    trial::Trial,
};

/// Holds the rows of short sequences, and makes long ones take checkpoints.
pub type Room = Workspace<4096>;

/// What a case is made from; enough to make it again.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub family: Family,
    pub ends: bool,
    pub data: Data,
    pub length: usize,
    pub seed: u64,
}

impl Case {
    pub fn draw<const N: usize, const M: usize>(&self) -> (Hmm<N, M>, Vec<Option<u8>>) {
        let mut rng = seeded(self.seed);
        let hmm = self.family.model(self.ends, &mut rng);
        let mut readings = vec![None; self.length];
        self.data.fill(&hmm, &mut readings, &mut rng);
        (hmm, readings)
    }
}

/// One case of each kind for each length. `MICROHMM_ROUNDS` asks for that many, each with a new seed.
pub fn cases(lengths: &[usize]) -> Vec<Case> {
    let rounds = std::env::var("MICROHMM_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut cases = Vec::new();
    for length in lengths.repeat(rounds) {
        for (family, ends) in kinds() {
            for data in Data::ALL {
                cases.push(Case { family, ends, data, length, seed: (cases.len() + 1000 * length) as u64 });
            }
        }
    }
    cases
}

fn kinds() -> impl Iterator<Item = (Family, bool)> {
    Family::ALL.into_iter().flat_map(|family| [(family, false), (family, true)])
}

/// `rounds` models of each kind, each with the generator that made it.
pub fn models<const N: usize, const M: usize>(
    rounds: usize,
) -> impl Iterator<Item = (Hmm<N, M>, Xoshiro128PlusPlus)> {
    (0..rounds).flat_map(|_| kinds()).zip(0..).map(|((family, ends), seed)| {
        let mut rng = seeded(seed);
        (family.model(ends, &mut rng), rng)
    })
}

pub fn with_trial<R: Reading<N>, T, const N: usize, const M: usize>(
    name: &dyn Debug,
    hmm: &Hmm<N, M>,
    readings: &[R],
    check: impl FnOnce(&mut Trial<'_, R, N, M>) -> T,
) -> T {
    let (oracle, mut rows) = (Oracle::new(hmm), vec![[[0.0; N]; 2]; readings.len()]);
    check(&mut Trial::new(&(N, M, name), hmm, oracle.smooth(readings, &mut rows)))
}

/// Runs `check` on each case, and makes sure that most of them were possible.
pub fn each_trial<const N: usize, const M: usize>(
    cases: &[Case],
    mut check: impl FnMut(&Trial<'_, Option<u8>, N, M>),
) {
    let mut possible = 0;
    for case in cases {
        let (hmm, readings) = case.draw();
        with_trial(case, &hmm, &readings, |trial| {
            check(trial);
            possible += usize::from(trial.is_possible());
        });
    }
    assert!(possible * 4 >= cases.len() * 3, "only {possible} of {} cases were possible", cases.len());
}

/// Every algorithm that takes a whole sequence, and the filter.
pub fn check_inference<R: Reading<N>, const N: usize, const M: usize>(trial: &Trial<'_, R, N, M>) {
    let (length, workspace) = (trial.readings.len(), &mut Room::new());
    trial.likelihood();
    trial.forward_and_backward(&mut vec![ScaledRow::new(); length]);
    trial.filter();
    trial.posteriors(&mut vec![[f32::NAN; N]; length], workspace);
    trial.transition_posteriors(&mut vec![[[f32::NAN; N]; N]; length], workspace);
    trial.most_likely_states(&mut vec![u8::MAX; length], workspace);
    trial.viterbi(&mut vec![u8::MAX; length], workspace);
    trial.counts(workspace);
}

/// The oracle's counts, pooled over sequences that are all possible.
pub fn expected_counts<R: Reading<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    sequences: &[impl AsRef<[R]>],
) -> Expected<N, M> {
    let mut counts = Expected::ZERO;
    for readings in sequences {
        with_trial(&(), hmm, readings.as_ref(), |trial| trial.truth.count(1.0, &mut counts));
    }
    counts
}

pub fn decoded<const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    readings: &[impl Observation<N>],
) -> Result<(Vec<u8>, Probability), Error> {
    let mut path = vec![u8::MAX; readings.len()];
    let probability = Viterbi::new(hmm).decode(readings, &mut path, &mut Room::new())?;
    Ok((path, probability))
}

pub const fn at(position: u64) -> Location {
    Location { sequence: None, position }
}

/// A model of each kind, with sampled sequences of these lengths that it can produce and end.
pub fn problems<const N: usize, const M: usize>(
    lengths: &[usize],
) -> impl Iterator<Item = (Hmm<N, M>, Vec<Vec<Option<u8>>>)> {
    models::<N, M>(1).map(move |(hmm, mut rng)| {
        let draw = |&length: &usize| {
            let mut readings = vec![None; length];
            Data::Gappy.fill(&hmm, &mut readings, &mut rng);
            readings
        };
        let mut sequences: Vec<_> = lengths.iter().map(draw).collect();
        sequences.retain(|readings| Oracle::new(&hmm).ln_likelihood(readings).is_finite());
        assert!(sequences.iter().any(|readings| !readings.is_empty()));
        (hmm, sequences)
    })
}
