//! Every family of model, with and without ends, on every kind of data.

use std::fmt::Debug;

use microhmm::{
    Decision, Emissions, Error, FixedLag, Hmm, Location, Observation, OnlineViterbi, Probability, ScaledRow,
    Workspace, chains,
};
use rand_xoshiro::Xoshiro128PlusPlus;

use super::{
    data::Data,
    families::{Family, seeded},
    oracle::{Expected, Oracle, Reading, gamma},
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

pub fn with_trial<R: Reading<N>, T, const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    name: &dyn Debug,
    hmm: &chains::Hmm<N, M, WIDTH, K>,
    readings: &[R],
    check: impl FnOnce(&mut Trial<'_, R, N, M, WIDTH, K>) -> T,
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
pub fn check_inference<R: Reading<N>, const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    trial: &Trial<'_, R, N, M, WIDTH, K>,
) {
    let (length, workspace) = (trial.readings.len(), &mut Room::new());
    trial.probabilities();
    trial.viterbi(&mut vec![u8::MAX; length], workspace);
    trial.counts(workspace);
}

/// The oracle's counts, pooled over sequences that are all possible.
pub fn expected_counts<R: Reading<N>, const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    hmm: &chains::Hmm<N, M, WIDTH, K>,
    sequences: &[impl AsRef<[R]>],
) -> Expected<N, M> {
    let mut counts = Expected::ZERO;
    for readings in sequences {
        with_trial(&(), hmm, readings.as_ref(), |trial| trial.truth.count(1.0, &mut counts));
    }
    counts
}

pub fn decoded<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    hmm: &chains::Hmm<N, M, WIDTH, K>,
    readings: &[impl Observation<N>],
) -> Result<(Vec<u8>, Probability), Error> {
    let mut path = vec![u8::MAX; readings.len()];
    let probability = chains::Viterbi::new(hmm).decode(readings, &mut path, &mut Room::new())?;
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

impl<R, E, const N: usize, const M: usize, const WIDTH: usize, const K: usize> Trial<'_, R, N, M, WIDTH, K, E>
where
    R: Reading<N> + Observation<N, E::Reading>,
    E: Emissions<N>,
{
    /// The likelihood, the filter and every kind of smoothing.
    pub fn probabilities(&self) {
        let (length, workspace) = (self.readings.len(), &mut Room::new());
        self.likelihood();
        self.forward_and_backward(&mut vec![ScaledRow::new(); length]);
        self.filter();
        self.posteriors(&mut vec![[f32::NAN; N]; length], workspace);
        self.transition_posteriors(&mut vec![[[f32::NAN; N]; N]; length], workspace);
        self.most_likely_states(&mut vec![u8::MAX; length], workspace);
    }

    /// Each result is that of smoothing the readings so far. The sequence must be possible.
    pub fn fixed_lag<const LAG: usize>(&self) {
        let (mut smoother, oracle) = (FixedLag::<N, LAG>::new(), self.truth.oracle.clone().unended());
        for (t, &reading) in self.readings.iter().enumerate() {
            let found = smoother.push(self.hmm, reading).unwrap();
            assert_eq!(found.is_some(), t >= LAG);
            if let Some(found) = found {
                // β depends only on the readings in the window.
                let [_, beta] =
                    oracle.smooth(&self.readings[t - LAG..=t], &mut vec![[[0.0; N]; 2]; LAG + 1]).rows[0];
                self.contract.probabilities(
                    &("lagged", t),
                    &found,
                    &gamma(&self.truth.rows[t - LAG][0], &beta),
                );
            }
        }
        let mut t = self.readings.len().saturating_sub(LAG);
        let check = |found: [f32; N]| {
            self.contract.probabilities(&("left over", t), &found, &self.truth.gamma(t));
            t += 1;
        };
        smoother.finish(self.hmm, check).unwrap();
        assert_eq!(t, self.readings.len());
        assert_eq!(format!("{smoother:?}"), format!("{:?}", FixedLag::<N, LAG>::new()));
    }
}

impl<R: Reading<N>, const N: usize, const M: usize, const WIDTH: usize, const K: usize>
    Trial<'_, R, N, M, WIDTH, K>
{
    /// Returns how many decisions were forced, or `None` if they led to a dead end. The sequence must be possible.
    pub fn online_viterbi<const DELAY: usize>(&self) -> Option<usize> {
        let (viterbi, name) = (chains::Viterbi::new(self.hmm), self.contract.name);
        let (mut decoder, mut decisions) = (OnlineViterbi::<N, DELAY>::new(), Vec::<Decision>::new());
        let pushed = self.readings.iter().enumerate().try_for_each(|(t, &reading)| {
            decoder.push(&viterbi, reading, |decision| decisions.push(decision))?;
            assert!(decisions.len() <= t + 1 && decisions.len() + DELAY > t, "{name:?}: too late at {t}");
            Ok(())
        });
        let outcome = pushed.and_then(|()| decoder.finish(&viterbi, |decision| decisions.push(decision)));

        let (best, best_score) = decoded(self.hmm, self.readings).unwrap();
        let path: Vec<_> = decisions.iter().map(|decision| decision.state).collect();
        for (decision, &best) in decisions.iter().zip(&best) {
            assert!(decision.forced || decision.state == best, "{name:?}");
        }
        if decisions.iter().all(|decision| !decision.forced) {
            assert_eq!((outcome, path.len()), (Ok(best_score), best.len()), "{name:?}");
        }
        // With every reading missing, only a forbidden move can make the score -∞.
        let blind = vec![None::<u8>; path.len()];
        assert!(Oracle::new(self.hmm).unended().score(&path, &blind).is_finite(), "{name:?}: {path:?}");
        assert_eq!((outcome.ok()?, path.len()), (best_score, best.len()), "{name:?}");
        assert!(self.truth.oracle.score(&path, &blind).is_finite(), "{name:?}: {path:?} cannot end");
        Some(decisions.iter().filter(|decision| decision.forced).count())
    }
}
