//! Expected counts: what the E step gathers and the M step reads.

use super::tally::Tally;
use crate::{
    Error, Hmm, Observation, Probability, Setting, Workspace, kernel,
    model::{Row, Table, transposed},
    number::Sum,
    trellis::{Pending, Sweep},
};

/// No row of counts may sum to more than this.
pub const MOST_IN_A_ROW: f32 = 1e30;
/// Less than this cannot move a row that is near that limit.
const NEGLIGIBLE_AT_THE_LIMIT: f32 = 1e10;
/// The steps that plain f32 sums take before they are carried into the totals.
const CARRY_PERIOD: u32 = 512;

/// How often a model is expected to have used each of its parameters, pooled over sequences.
///
/// The sums are compensated, so they keep their accuracy however much is added.
///
/// ```
/// use microhmm::{Counts, Trainer, Workspace, hmm};
///
/// let mut hmm = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
/// let (mut counts, mut workspace) = (Counts::new(), Workspace::<256>::new());
/// counts.add(&hmm, &[0, 0, 1], &mut workspace)?;
/// counts.add_weighted(&hmm, &[0, 0], 0.5, &mut workspace)?;
/// assert_eq!(counts.emission(), [[3.0, 1.0]]);
/// Trainer::new().reestimate(&mut hmm, &counts);
/// assert_eq!(hmm.emission(), [[0.75, 0.25]]);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Counts<const N: usize, const M: usize> {
    // A count is its cell in `total` plus its cell in `recent`. Neither is negative.
    pub(crate) total: Table<N, M>,
    pub(crate) recent: Table<N, M>,
    /// The steps added to `recent` since the last carry.
    pub(crate) uncarried: u32,
}

impl<const N: usize, const M: usize> Counts<N, M> {
    /// No counts.
    pub const fn new() -> Self {
        Self { total: Table::ZERO, recent: Table::ZERO, uncarried: 0 }
    }

    /// The E step: adds the counts that `hmm` expects for one sequence, and returns its likelihood.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`], [`Error::CannotEnd`] or [`Error::Workspace`].
    #[inline]
    pub fn add<const BYTES: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        observations: &[impl Observation<N>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        self.add_weighted(hmm, observations, 1.0, workspace)
    }

    /// Adds a sequence as if it had come `weight` times. The likelihood is that of one.
    ///
    /// # Errors
    /// As [`add`](Self::add), and [`Error::Setting`] or [`Error::CountsOverflow`] for the weight.
    pub fn add_weighted<const BYTES: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        observations: &[impl Observation<N>],
        weight: f32,
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let weight = Setting::Weight.check(weight, f32::MAX)?;
        let added = kernel::mul(weight, observations.len() as f32);
        if added > NEGLIGIBLE_AT_THE_LIMIT
            && Row::all(N).any(|row| self.row_total(row) + added > MOST_IN_A_ROW)
        {
            return Err(Error::CountsOverflow);
        }
        let mut memory = workspace.claim(N, observations.len())?;
        // The pending sums go in the workspace where they leave it most of its rows, and else on the stack.
        let on_stack = &mut { Pending::ZERO };
        let pending = if const { 8 * size_of::<Pending<N>>() <= BYTES && BYTES >= 1024 } {
            Pending::carve(&mut memory).ok_or(Error::Disturbed)?
        } else {
            on_stack
        };
        Sweep::complete(hmm, observations, memory, &mut Tally { hmm, counts: self, pending, weight })
    }

    /// Adds counts that were gathered elsewhere, such as on another device.
    ///
    /// # Errors
    /// [`Error::CountsOverflow`]
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        if Row::all(N).any(|row| self.row_total(row) + other.row_total(row) > MOST_IN_A_ROW) {
            return Err(Error::CountsOverflow);
        }
        self.absorb(other);
        Ok(())
    }

    /// Forgets: keeps only `share` of every count.
    ///
    /// # Errors
    /// [`Error::Setting`] unless `share` is from 0 to 1.
    pub fn decay(&mut self, share: f32) -> Result<(), Error> {
        let share = Setting::Share.check(share, 1.0)?;
        Row::all(N).for_each(|row| self.decay_row(row, share));
        Ok(())
    }

    /// Sets every count to zero, in place.
    pub fn clear(&mut self) {
        self.total.clear();
        self.recent.clear();
        self.uncarried = 0;
    }

    /// The sequences that started in each state.
    pub fn initial(&self) -> [f32; N] {
        summed(&[self.total.initial], &[self.recent.initial])[0]
    }

    /// The moves, as `[from][to]`.
    pub fn transition(&self) -> [[f32; N]; N] {
        summed(&self.total.transition, &self.recent.transition)
    }

    /// The symbols, as `[state][symbol]`. Missing readings add nothing here.
    pub fn emission(&self) -> [[f32; M]; N] {
        let mut counts = transposed(&self.total.emission);
        for (state, row) in counts.iter_mut().enumerate() {
            let recent = self.recent.row(Row::Emission { state });
            row.iter_mut().zip(recent).for_each(|(count, recent)| *count = kernel::add(*count, recent));
        }
        counts
    }

    /// The sequences that ended in each state; zeros under a model without ends.
    pub fn end(&self) -> [f32; N] {
        summed(&[self.total.end], &[self.recent.end])[0]
    }

    #[inline(always)]
    pub(crate) fn cell(&self, index: usize) -> f32 {
        kernel::add(self.total.cell(index), self.recent.cell(index))
    }

    #[inline(never)]
    pub(crate) fn row_total(&self, row: Row) -> f32 {
        kernel::long_sum(row.cells::<N, M>().map(|index| self.cell(index)))
    }

    #[inline(never)]
    pub(super) fn decay_row(&mut self, row: Row, share: f32) {
        row.cells::<N, M>().for_each(|index| {
            if let Some((total, recent)) = self.halves(index) {
                (*total, *recent) = (faded(*total, share), faded(*recent, share));
            }
        });
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.total.copy_from(&source.total);
        self.recent.copy_from(&source.recent);
        self.uncarried = source.uncarried;
    }

    /// [`merge`](Self::merge), for counts that cannot be near the limit.
    pub(super) fn absorb(&mut self, other: &Self) {
        for (index, (total, recent)) in self.all_halves().enumerate() {
            let mut sum = Sum { high: *total, low: *recent + other.recent.cell(index) };
            sum.add(other.total.cell(index));
            Sum { high: *total, low: *recent } = sum.carried();
        }
        self.uncarried = 0;
    }

    /// Moves `recent` into `total` before its plain sums grow long enough to lose accuracy.
    #[inline(always)]
    pub(super) fn carry_if_due(&mut self) {
        if self.uncarried >= CARRY_PERIOD {
            for (total, recent) in self.all_halves() {
                Sum { high: *total, low: *recent } = Sum { high: *total, low: *recent }.carried();
            }
            self.uncarried = 0;
        }
    }

    /// The two halves of one count.
    #[inline(always)]
    pub(super) fn halves(&mut self, index: usize) -> Option<(&mut f32, &mut f32)> {
        self.total.cells_mut().get_mut(index).zip(self.recent.cells_mut().get_mut(index))
    }

    #[inline(always)]
    fn all_halves(&mut self) -> impl Iterator<Item = (&mut f32, &mut f32)> {
        self.total.cells_mut().iter_mut().zip(self.recent.cells_mut())
    }
}

/// `share` of a count. A subnormal one would never reach zero, and is slow on x86.
#[inline(always)]
pub(super) fn faded(count: f32, share: f32) -> f32 {
    let left = kernel::mul(count, share);
    if left.to_bits() < f32::MIN_POSITIVE.to_bits() { 0.0 } else { left }
}

#[inline(always)]
fn summed<const K: usize, const N: usize>(total: &[[f32; N]; K], recent: &[[f32; N]; K]) -> [[f32; N]; K] {
    let mut counts = *total;
    for (count, &recent) in counts.as_flattened_mut().iter_mut().zip(recent.as_flattened()) {
        *count = kernel::add(*count, recent);
    }
    counts
}

impl<const N: usize, const M: usize> Default for Counts<N, M> {
    fn default() -> Self {
        Self::new()
    }
}
