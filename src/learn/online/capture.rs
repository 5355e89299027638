//! Keeps a state that is not in use from being captured by one that is.
//!
//! Where noise carries over between readings, EM gains likelihood by giving a spare state the tail of
//! a busy one. That state then wins more of the tail, and so on, until it no longer means what it did.
//! The starting model cannot slide like that. So it filters the stream too, and a state that it hardly
//! uses forgets faster while the adapted model uses it more, which hands it back to the pull.

use super::ageing::usage_kept;
use crate::{
    Emissions, Observation, Transitions,
    kernel::{self, Matrix, cells, cells_mut, lanes},
    learn::{counts::faded, snapshot::Parameters},
    model::{Distribution, Stored, transpose_into},
    number::FRACTION_BITS,
};

/// A state with less than this part of an even share of the visits, under the starting model, may be
/// getting only the stray readings of others. One with clearly more is in use, and free to drift.
const STRAY_SHARE: f32 = 0.2;
/// The counts that a state loses for each visit beyond its allowance. It gains one for every visit, so
/// it settles at 8/7 of the allowance, whatever the pull and the half-life.
const PENALTY: f32 = 8.0;
/// Use is judged as if the half-life were at least this, or one stray run of readings would pass for it.
const LEAST_HALF_LIFE: u32 = 4_000;
/// A state is lost if the starting model leads by this many nats in a window, and uses it this many times as much.
const LOST_LEAD: f32 = 8.0;
const LOST_RATIO: f32 = 8.0;
/// No state is ruled out, so that plain floats can follow any model.
const LEAST_BELIEF: f32 = 1e-12;

/// The expected visits to each state over the same readings, under each of the two models.
#[derive(Clone, Debug)]
pub struct Visits<const N: usize> {
    pub adapted: [f32; N],
    pub start: [f32; N],
}

impl<const N: usize> Visits<N> {
    pub const ZERO: Self = Self { adapted: [0.0; N], start: [0.0; N] };

    /// The states that the adapted model has lost, given the `lead` in nats of the starting one over the same readings.
    ///
    /// A state that followed a failed sensor far away gets no more readings, and so cannot learn its way back.
    /// It shows as one that only the starting model uses, where that explains the readings better.
    pub fn lost(&self, lead: f32) -> impl Iterator<Item = bool> {
        let is_lost =
            move |(&adapted, &start): (&f32, &f32)| lead > LOST_LEAD && start > 1.0 + LOST_RATIO * adapted;
        self.adapted.iter().zip(&self.start).map(is_lost)
    }

    /// Keeps `share` of these visits, and adds `weight` times the `others`.
    #[inline(never)]
    pub fn blend(&mut self, share: f32, others: &Self, weight: f32) {
        for (sums, terms) in [(&mut self.adapted, &others.adapted), (&mut self.start, &others.start)] {
            for (sum, &term) in sums.iter_mut().zip(terms) {
                *sum = kernel::add(faded(*sum, share), kernel::mul(term, weight));
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct CaptureGuard<const N: usize> {
    /// The starting model's belief, to within a factor. Zeros before a sequence.
    belief: [f32; N],
    recent: Visits<N>,
}

impl<const N: usize> CaptureGuard<N> {
    pub const NEW: Self = Self { belief: [0.0; N], recent: Visits::ZERO };

    pub fn begin_sequence(&mut self) {
        self.belief = [0.0; N];
    }

    /// Filters `readings` under `start`, and adds its beliefs to `visits` for those that are counted.
    /// The `adapted` transitions say where its moves are. Returns their log-likelihood, unless the emissions are a table.
    /// The `scratch` is left all zeros.
    #[inline(never)]
    pub fn filter<'a, T: Transitions<N>, E: Emissions<N, Reading: 'a>>(
        &mut self,
        start: Parameters<'_, N, T, E>,
        adapted: &T,
        readings: impl Iterator<Item = (&'a Stored<E::Reading>, &'a bool)>,
        visits: &mut [f32; N],
        scratch: &mut T::Moves,
    ) -> f32 {
        let matrix = adapted.matrix().and_then(|_| laid_out(cells(start.table), cells_mut(scratch)));
        let mut bits = 0.0;
        for (reading, &is_counted) in readings {
            let (evidence, mut room) = (Observation::<N, _>::evidence(reading), None);
            let weights = evidence.weights(start.emissions, &mut room);
            let (mut next, values) =
                (self.belief, weights.map_or(const { &[1.0; N] }, |weights| weights.values));
            let is_first = self.belief[0].to_bits() == 0;
            if let Some(matrix) = matrix.filter(|_| !is_first) {
                kernel::forward_step(&mut next, matrix, values);
            } else {
                next = if is_first { start.table.1[1] } else { self.predict(cells(start.table), adapted) };
                kernel::weigh(&mut next, values);
            }
            if let Some(weights) = weights.filter(|_| !E::IS_TABLE) {
                bits += weights.exponent as f32 + rough_log2(kernel::sum(&next));
            }
            let shares = kernel::normalised(&next);
            lanes!(state in N => self.belief[state] = f32::from_bits(shares[state].to_bits().max(LEAST_BELIEF.to_bits())));
            if is_counted {
                lanes!(state in N => visits[state] = kernel::add(visits[state], shares[state]));
            }
        }
        cells_mut(scratch).fill(0.0);
        bits * core::f32::consts::LN_2
    }

    /// The belief one move on, by the probabilities in `cells`, for transitions that are not one dense matrix.
    #[inline(always)]
    fn predict(&self, cells: &[f32], adapted: &impl Transitions<N>) -> [f32; N] {
        let mut next = [0.0; N];
        for (from, &belief) in self.belief.iter().enumerate() {
            for entry in adapted.entries(Distribution::Moves { from, with_end: false }) {
                if let (Some(next), Some(&probability)) = (next.get_mut(entry.to), cells.get(entry.cell)) {
                    *next = kernel::add(*next, kernel::mul(belief, probability));
                }
            }
        }
        next
    }

    /// Takes in the latest `visits`, and returns how many counts each state is to lose for them.
    #[inline(never)]
    pub fn excess(&mut self, visits: &Visits<N>, half_life: u32) -> [f32; N] {
        let kept = usage_kept(kernel::sum(&visits.adapted), half_life.max(LEAST_HALF_LIFE));
        self.recent.blend(kept, visits, 1.0);
        let stray = (kernel::sum(&self.recent.adapted) * (STRAY_SHARE / N as f32)).max(f32::MIN_POSITIVE);
        let mut excess = visits.adapted;
        for ((excess, &used), &start) in excess.iter_mut().zip(&self.recent.adapted).zip(&self.recent.start) {
            // The cube lifts the limit quickly, but with no step, once the state is in use.
            let in_use = start / stray;
            let allowed = start * (1.0 + in_use * in_use * in_use);
            *excess *= if used > allowed { PENALTY * (1.0 - allowed / used) } else { 0.0 };
        }
        excess
    }
}

/// The dense matrix in the first of `cells`, with its columns in `scratch`.
fn laid_out<'a, const N: usize>(cells: &'a [f32], scratch: &'a mut [f32]) -> Option<Matrix<'a, N>> {
    let (rows, columns) = (cells.as_chunks().0.first_chunk()?, scratch.as_chunks_mut().0.first_chunk_mut()?);
    transpose_into(columns, rows);
    Some(Matrix::new(rows, columns, false))
}

/// log₂ to within 0.05, from the bits alone.
fn rough_log2(number: f32) -> f32 {
    (number.to_bits() as i32 - 0.9785f32.to_bits() as i32) as f32 / (1 << FRACTION_BITS) as f32
}
