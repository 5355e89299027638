//! Each decoder's states for a sequence, and how many of them are right.

use microhmm::{Filter, FixedLag, Hmm, OnlineViterbi, Viterbi, Workspace};

pub fn most_likely(probabilities: &[f32]) -> u8 {
    (0..probabilities.len()).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap() as u8
}

pub fn beliefs<const N: usize, const M: usize>(hmm: &Hmm<N, M>, readings: &[Option<u8>]) -> Vec<[f32; N]> {
    let mut filter = Filter::new();
    readings.iter().map(|&reading| filter.update(hmm, reading).map(|()| filter.belief()).unwrap()).collect()
}

pub fn filtered<const N: usize, const M: usize>(hmm: &Hmm<N, M>, readings: &[Option<u8>]) -> Vec<u8> {
    beliefs(hmm, readings).iter().map(|belief| most_likely(belief)).collect()
}

pub fn lagged<const LAG: usize, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    readings: &[Option<u8>],
) -> Vec<u8> {
    let mut smoother = FixedLag::<N, LAG>::new();
    let mut gammas: Vec<_> =
        readings.iter().filter_map(|&reading| smoother.push(hmm, reading).unwrap()).collect();
    smoother.finish(hmm, |gamma| gammas.push(gamma)).unwrap();
    gammas.iter().map(|gamma| most_likely(gamma)).collect()
}

pub fn batch<const N: usize, const M: usize>(hmm: &Hmm<N, M>, readings: &[Option<u8>]) -> Vec<u8> {
    let mut path = vec![0; readings.len()];
    Viterbi::new(hmm).decode(readings, &mut path, &mut Workspace::<65_536>::new()).unwrap();
    path
}

/// The path that `OnlineViterbi` emits, which must be one that the model allows.
pub fn online<const DELAY: usize, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    readings: &[Option<u8>],
) -> Vec<u8> {
    let (viterbi, mut decoder, mut path) = (Viterbi::new(hmm), OnlineViterbi::<N, DELAY>::new(), Vec::new());
    for &reading in readings {
        decoder.push(&viterbi, reading, |decision| path.push(decision.state)).unwrap();
    }
    decoder.finish(&viterbi, |decision| path.push(decision.state)).unwrap();

    let (transition, state) = (hmm.transition(), |t: usize| usize::from(path[t]));
    assert_eq!(path.len(), readings.len());
    assert!(hmm.initial()[state(0)] > 0.0 && hmm.end().is_none_or(|end| end[state(path.len() - 1)] > 0.0));
    assert_eq!(
        (1..path.len()).find(|&t| transition[state(t - 1)][state(t)] == 0.0),
        None,
        "a forbidden move"
    );
    path
}

pub fn percent_right(found: &[u8], truth: &[u8]) -> f32 {
    assert_eq!(found.len(), truth.len());
    100.0 * found.iter().zip(truth).filter(|(found, truth)| found == truth).count() as f32
        / truth.len() as f32
}
