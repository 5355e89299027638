//! First guesses at a dense model, for Baum-Welch. The library's own need the number of states at compile time.

use std::ops::Range;

use anyhow::Result;
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::{
    engine::{Readings, fit_emission},
    model::hmm::{Hmm, Transitions},
};

/// So that training can still find what a guess does not show.
const PSEUDO_COUNT: f32 = 0.1;
/// The share of the readings that a dense start gives to any state at all, so that no state starts too narrow.
const SCATTERED: f32 = 0.05;

/// Start number `start` of a dense model. Baum-Welch seldom turns states that last into states that take turns, or
/// the reverse, so the starts take turns among those kinds.
pub fn dense(
    states: usize,
    readings: &Readings,
    sequences: &[Range<usize>],
    (seed, start): (u32, u32),
) -> Result<Hmm> {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(u64::from(seed) << 32 | u64::from(start));
    let mut uniform = || (rng.next_u32() >> 8) as f32 / (1 << 24) as f32;
    let known: Vec<_> = readings.known(sequences).collect();
    // With several axes, every other start clusters just one, so that those that only drift cannot drown it.
    let axis = (start % 2 == 1 && readings.axes() > 1).then(|| start as usize / 2 % readings.axes());
    let clusters = clusters(states, &points(readings, sequences, axis), known.len(), &mut uniform);
    let scattered = |state| if uniform() < SCATTERED { (uniform() * states as f32) as usize } else { state };
    let guess: Vec<_> = known.into_iter().zip(clusters.into_iter().map(scattered)).collect();

    let row = |from: usize| {
        let favoured = [Some(from), Some(from), None, Some((from + 1) % states)][start as usize % 4];
        normalised(
            (0..states)
                .map(|to| 0.5 + uniform() + if favoured == Some(to) { 4.0 * states as f32 } else { 0.0 })
                .collect(),
        )
    };
    Ok(Hmm {
        initial: vec![1.0 / states as f32; states],
        transitions: Transitions::Dense((0..states).map(row).collect()),
        end: None,
        emission: fit_emission(states, readings, sequences, &guess, PSEUDO_COUNT)?,
    })
}

/// Each known reading as a point, end to end: its levels or just one `axis` in deviations, and then its symbol.
fn points(readings: &Readings, sequences: &[Range<usize>], axis: Option<usize>) -> Vec<f32> {
    let spreads = readings.spreads(sequences);
    let point = |index: u32| {
        let levels =
            readings.levels(index).zip(&spreads).map(|(level, (mean, deviation))| (level - mean) / deviation);
        let chosen = levels.enumerate().filter(move |(each, _)| axis.is_none_or(|axis| axis == *each));
        let symbol = (readings.symbols() > 0).then(|| {
            readings.symbol(index).map_or(0.0, |symbol| 4.0 * symbol as f32 / readings.symbols() as f32)
        });
        chosen.map(|(_, level)| if level.is_finite() { level } else { 0.0 }).chain(symbol)
    };
    readings.known(sequences).flat_map(point).collect()
}

/// The nearest of so many `centres` to each of `count` points. They are picked as k-means++ picks its seeds.
fn clusters(centres: usize, points: &[f32], count: usize, uniform: &mut impl FnMut() -> f32) -> Vec<usize> {
    let points: Vec<_> = points.chunks((points.len() / count.max(1)).max(1)).collect();
    let mut nearest = vec![(0, f64::from(f32::MAX)); count];
    for cluster in 0..centres {
        let mut left = f64::from(uniform()) * nearest.iter().map(|(_, square)| square).sum::<f64>();
        let picked = nearest.iter().position(|(_, square)| {
            left -= square;
            left < 0.0
        });
        // There are fewer different points than centres. The other states start from scattered readings.
        let Some(centre) = picked.map(|index| points[index]) else { break };
        for (nearest, point) in nearest.iter_mut().zip(&points) {
            let square = point.iter().zip(centre).map(|(a, b)| f64::from(a - b).powi(2)).sum();
            if square < nearest.1 {
                *nearest = (cluster, square);
            }
        }
    }
    nearest.into_iter().map(|(cluster, _)| cluster).collect()
}

fn normalised(weights: Vec<f32>) -> Vec<f32> {
    let total: f32 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}
