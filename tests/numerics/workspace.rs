//! The size of the workspace changes no bit, and a small one serves any length.

use microhmm::{Counts, Error, Hmm, Probability, Trainer, Viterbi, Workspace};

use crate::{
    grid::{Room, cases, with_trial},
    support::{
        assert_valid,
        families::{Family, seeded},
        sampled,
    },
};

/// The outcome of each call, γ, ξ, the most likely states, the path and the counts.
type Results =
    ([Result<Probability, Error>; 5], Vec<[f32; 4]>, Vec<[[f32; 4]; 4]>, Vec<u8>, Vec<u8>, Counts<4, 8>);

fn results<const BYTES: usize>(hmm: &Hmm<4, 8>, readings: &[Option<u8>]) -> Results {
    let (length, workspace, mut counts) = (readings.len(), &mut Workspace::<BYTES>::new(), Counts::new());
    let (mut gamma, mut xi) = (vec![[0.0; 4]; length], vec![[[0.0; 4]; 4]; length]);
    let (mut states, mut path) = (vec![0; length], vec![0; length]);
    let outcomes = [
        hmm.posteriors(readings, &mut gamma, workspace),
        hmm.transition_posteriors(readings, &mut xi, workspace),
        hmm.most_likely_states(readings, &mut states, workspace),
        Viterbi::new(hmm).decode(readings, &mut path, workspace),
        counts.add(hmm, readings, workspace),
    ];
    (outcomes, gamma, xi, states, path, counts)
}

#[test]
fn the_size_changes_no_bit() {
    for case in cases(&[4, 65, 530]) {
        let (hmm, readings) = case.draw();
        let roomy = results::<32_768>(&hmm, &readings);
        // The first is the least that serves four states.
        assert!(results::<124>(&hmm, &readings) == roomy, "{case:?}");
        assert!(results::<333>(&hmm, &readings) == roomy, "{case:?}");
        assert!(results::<4096>(&hmm, &readings) == roomy, "{case:?}");
    }
}

#[test]
fn a_million_symbols_fit_4_kib() {
    let (mut rng, workspace) = (seeded(8), &mut Room::new());
    assert_eq!(size_of_val(workspace), 4096);
    let source = Family::Sticky.model::<8, 16>(false, &mut rng);
    let symbols: Vec<_> = sampled(&source, 1_000_000, &mut rng).into_iter().map(Some).collect();
    let mut hmm = Family::Dense.model::<8, 16>(false, &mut rng);
    with_trial(&"a million symbols", &hmm, &symbols, |trial| {
        trial.counts(workspace);
        trial.posteriors(&mut vec![[0.0; 8]; symbols.len()], workspace);
        trial.viterbi(&mut vec![0; symbols.len()], workspace);
    });
    let report = Trainer::new().max_iterations(1).fit(&mut hmm, &[&symbols], workspace).unwrap();
    assert_valid(&hmm);
    assert!(hmm.likelihood(&symbols).unwrap() > report.likelihood);
}
