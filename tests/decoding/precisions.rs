//! `decode` tries 32-bit scores first, and `OnlineViterbi` always has 64. They must agree to the bit.

use std::array::from_fn;

use microhmm::{Gaussian, Labelled, LogLikelihoods, Model, OnlineViterbi, Viterbi, Workspace, generic};

use crate::support::{
    families::{Family, below, seeded, uniform},
    sampled,
};

const LENGTH: usize = 60;

macro_rules! assert_both_agree {
    ($viterbi:expr, $readings:expr, $name:expr) => {{
        let (viterbi, mut path, mut decided) = ($viterbi, [0; LENGTH], Vec::new());
        let mut online = OnlineViterbi::<N, { 2 * LENGTH }>::new();
        let pushed =
            $readings.iter().try_for_each(|&each| online.push(&viterbi, each, |d| decided.push(d.state)));
        let score = pushed.and_then(|()| online.finish(&viterbi, |d| decided.push(d.state)));
        assert_eq!(
            viterbi.decode(&$readings, &mut path, &mut Workspace::<2048>::new()),
            score,
            "{:?}",
            $name
        );
        assert!(score.is_err() || decided == path, "{:?}", $name);
        usize::from(score.is_ok())
    }};
}

fn agree<const N: usize>() {
    let (mut rng, mut decoded) = (seeded(N as u64), 0);
    for case in 0..20 * Family::ALL.len() {
        let family = Family::ALL[case % Family::ALL.len()];
        let hmm = family.model::<N, 3>(case % 5 == 0, &mut rng);
        // From states that all stay in the running, to states that fall past every cap at once.
        let (spread, offset) =
            ([3.0, 60.0, 400.0, 1e7][below(4, &mut rng)], [0.0, 900.0, -3e6][case % 7 % 3]);
        let logarithms: [Option<[f32; N]>; LENGTH] = from_fn(|t| {
            (t % 9 != 4).then(|| match t % 13 {
                1 => from_fn(|state| if state % 3 == 2 { f32::NEG_INFINITY } else { offset }),
                _ => from_fn(|_| offset - spread * uniform(&mut rng)),
            })
        });
        let model = Model::from_parts(*hmm.transitions(), LogLikelihoods);
        decoded += assert_both_agree!(generic::Viterbi::new(&model), logarithms, (case, family, spread));

        let (means, deviations) =
            (from_fn(|_| [uniform(&mut rng); 2]), from_fn(|_| [0.1 + uniform(&mut rng); 2]));
        let model = Model::from_parts(*hmm.transitions(), Gaussian::new(means, deviations).unwrap());
        let readings: [_; LENGTH] = from_fn(|t| {
            [spread.sqrt() / 4.0 * uniform(&mut rng), if t % 9 == 4 { f32::NAN } else { uniform(&mut rng) }]
        });
        decoded += assert_both_agree!(generic::Viterbi::new(&model), readings, (case, family, spread));

        let symbols = sampled(&hmm, LENGTH, &mut rng);
        let labelled: [_; LENGTH] =
            from_fn(|t| Labelled { symbol: symbols[t], state: (t % 25 == 20).then_some(N - 1 - case % 2) });
        decoded += assert_both_agree!(Viterbi::new(&hmm), labelled, (case, family));
    }
    assert!(decoded > 30 * Family::ALL.len(), "only {decoded} sequences were possible");
}

#[test]
fn with_few_states() {
    agree::<5>();
}

#[test]
fn with_as_many_states_as_there_are_tags() {
    agree::<32>();
}
