//! The types that take one reading at a time, on sequences that are possible.

use microhmm::{Adaptation, Adapter, Counts, Filter, FixedLag, Group, OnlineViterbi, Viterbi};

use crate::{
    checks::LONGEST,
    support::{oracle::ln_sum, trial::Trial},
};

type Symbols<'a, const N: usize, const M: usize> = Trial<'a, Option<u8>, N, M>;

#[inline(never)]
pub fn check<const N: usize, const M: usize>(trial: &Symbols<'_, N, M>) {
    surprise(trial);
    fixed_lag(trial);
    online_viterbi(trial);
    adapter(trial);
}

fn surprise<const N: usize, const M: usize>(trial: &Symbols<'_, N, M>) {
    let (mut filter, mut before) = (Filter::new(), 0.0);
    for (t, (&reading, [alpha, _])) in trial.readings.iter().zip(trial.truth.rows).enumerate() {
        let (found, after) = (filter.update_with_surprise(trial.hmm, reading).unwrap(), ln_sum(alpha));
        trial.contract.near(
            &("surprise", t),
            found.into(),
            before - after,
            1e-4 + 2e-7 * (before - after).abs(),
        );
        before = after;
    }
}

/// The last results have seen the whole sequence, as the oracle has.
fn fixed_lag<const N: usize, const M: usize>(trial: &Symbols<'_, N, M>) {
    const LAG: usize = 6;
    let (mut smoother, mut last) = (FixedLag::<N, LAG>::new(), None);
    for &reading in trial.readings {
        last = smoother.push(trial.hmm, reading).unwrap();
    }
    let mut t = trial.readings.len().saturating_sub(LAG);
    if let Some(gamma) = last.filter(|_| trial.hmm.end().is_none()) {
        trial.contract.probabilities(&("lagged gamma", t - 1), &gamma, &trial.truth.gamma(t - 1));
    }
    let check = |gamma: [f32; N]| {
        trial.contract.probabilities(&("last gamma", t), &gamma, &trial.truth.gamma(t));
        t += 1;
    };
    smoother.finish(trial.hmm, check).unwrap();
    assert_eq!(t, trial.readings.len());
}

fn online_viterbi<const N: usize, const M: usize>(trial: &Symbols<'_, N, M>) {
    let (viterbi, mut decoder) = (Viterbi::new(trial.hmm), OnlineViterbi::<N, LONGEST>::new());
    let (mut path, mut length) = ([0; LONGEST], 0);
    let mut emit = |decision: microhmm::Decision| (path[length], length) = (decision.state, length + 1);
    for &reading in trial.readings {
        decoder.push(&viterbi, reading, &mut emit).unwrap();
    }
    let outcome = decoder.finish(&viterbi, emit);
    assert_eq!(length, trial.readings.len());
    trial.decoded(outcome, &path);
}

/// A sequence that fits in the window, and has no long gap, is counted as in a batch.
fn adapter<const N: usize, const M: usize>(trial: &Symbols<'_, N, M>) {
    const WINDOW: usize = 44;
    if trial.readings.len() >= WINDOW {
        return;
    }
    let settings = Adaptation::new().no_forgetting().freeze(Group::Emission);
    let (mut adapter, mut hmm) = (Adapter::<N, M, WINDOW>::new(), trial.hmm.clone());
    for &reading in trial.readings {
        adapter.push(&mut hmm, &settings, reading).unwrap();
    }
    let outcome = adapter.finish(&mut hmm, &settings);
    let counts: &Counts<N, M> = adapter.counts();
    trial.counted(outcome, counts);
}
