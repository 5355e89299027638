//! One class of a classifier in f64, keeping whole paths.

use std::array::from_fn;

use microhmm::Hmm;

use crate::support::oracle::{LN_ZERO, Oracle, ln_sum};

/// The score chooses between moves by logarithms that are up to 0.06 nats off.
const TIE: f64 = 0.07;

/// A run of readings in one state.
#[derive(Clone, Default)]
struct Visit {
    ln_likelihoods: Vec<f64>,
    /// Set when it is left.
    score: f64,
}

#[derive(Clone)]
struct Path {
    ln: f64,
    visits: Vec<Visit>,
    /// Whether another path came so near that rounding may have chosen it.
    is_tied: bool,
}

impl Path {
    fn leave(&mut self, stay: f32, exit: f32) {
        let visit = self.visits.last_mut().unwrap();
        let length = visit.ln_likelihoods.len() as f64;
        let moves = if stay > 0.0 { (length - 1.0) * ln(stay) } else { 0.0 } + ln(exit);
        let dwell = 1.0 / (1.0 - f64::from(stay));
        visit.score = visit.ln_likelihoods.iter().sum::<f64>() / length + moves / length.min(dwell);
    }
}

fn ln(probability: f32) -> f64 {
    f64::from(probability).ln()
}

fn best(paths: impl Iterator<Item = Path>) -> Option<Path> {
    let mut paths = Vec::from_iter(paths.filter(|path| path.ln > LN_ZERO));
    paths.sort_by(|a, b| a.ln.total_cmp(&b.ln));
    let mut best = paths.pop()?;
    best.is_tied |= paths.last().is_some_and(|next| best.ln - next.ln < TIE);
    Some(best)
}

#[derive(Clone)]
pub struct Class<const N: usize> {
    alpha: Option<[f64; N]>,
    paths: [Option<Path>; N],
    pub readings: usize,
}

impl<const N: usize> Class<N> {
    pub fn new() -> Self {
        Self { alpha: None, paths: from_fn(|_| None), readings: 0 }
    }

    pub fn after<const M: usize>(&self, hmm: &Hmm<N, M>, reading: Option<u8>) -> Self {
        let (a, b) = (hmm.transition(), hmm.emission());
        let start = |p| Some(Path { ln: ln(p), visits: vec![Visit::default()], is_tied: false });
        let before = if self.alpha.is_none() { hmm.initial().map(start) } else { self.paths.clone() };
        let goes_back = (0..N).any(|from| (0..from).any(|to| a[from][to] > 0.0));
        let moved = |from: usize, to: usize| {
            let mut path = before[from].clone()?;
            let Some(symbol) = reading else {
                let next = (0..N).find(|&next| goes_back && a[from][next] > 0.5).unwrap_or(from);
                return (next == to).then_some(path);
            };
            if self.readings > 0 {
                path.ln += ln(a[from][to]);
                if from != to {
                    path.leave(a[from][from], a[from][to]);
                    path.visits.push(Visit::default());
                }
            } else if from != to {
                return None;
            }
            let likelihood = ln(b[to][usize::from(symbol)]);
            path.ln += likelihood;
            path.visits.last_mut()?.ln_likelihoods.push(likelihood);
            Some(path)
        };
        Self {
            alpha: Some(Oracle::new(hmm).step(self.alpha.as_ref(), reading)),
            paths: from_fn(|to| best((0..N).filter_map(|from| moved(from, to)))),
            readings: self.readings + usize::from(reading.is_some()),
        }
    }

    pub fn is_in(&self) -> bool {
        self.alpha.is_none_or(|alpha| ln_sum(&alpha) > LN_ZERO)
    }

    pub fn ln_likelihood<const M: usize>(&self, hmm: &Hmm<N, M>, is_ended: bool) -> f64 {
        self.alpha
            .map_or(0.0, |alpha| if is_ended { Oracle::new(hmm).ln_ended(&alpha) } else { ln_sum(&alpha) })
    }

    /// `None` if it rests on a tie between paths.
    pub fn score<const M: usize>(&self, hmm: &Hmm<N, M>, is_ended: bool) -> Option<f64> {
        if self.readings == 0 {
            return Some(0.0);
        }
        let end = hmm.end().filter(|_| is_ended).unwrap_or([1.0; N]);
        let ended = |state: usize| {
            let mut path = self.paths[state].clone()?;
            path.ln += ln(end[state]);
            path.leave(hmm.transition()[state][state], end[state]);
            Some(path)
        };
        let Some(path) = best((0..N).filter_map(ended)) else { return Some(LN_ZERO) };
        let by_visit = path.visits.iter().map(|visit| visit.score).sum::<f64>() / path.visits.len() as f64;
        (!path.is_tied).then_some(by_visit.min(path.ln / self.readings as f64))
    }
}
