//! Expected counts: what the E step gathers and the M step reads.

use core::{fmt, ops::Range};

use super::{Learnable, e_step::EStep};
use crate::{
    Categorical, Chains, Dense, Error, Group, Model, Observation, Probability, Setting, Transitions,
    Workspace,
    kernel::{self, Floats, Pair, cells, cells_mut},
    model::{Distribution, StoredRow, Table},
    number::Sum,
    trellis::ForwardBackward,
};

/// No row of counts may sum to more than this.
pub const MOST_IN_A_ROW: f32 = 1e30;
/// Less than this cannot move a row that is near that limit.
const NEGLIGIBLE_AT_THE_LIMIT: f32 = 1e10;
/// The steps that plain f32 sums take before they are carried into the totals.
pub const CARRY_PERIOD: u32 = 512;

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
#[derive(Clone)]
pub struct Counts<const N: usize, T: Transitions<N>, E: Learnable<N>> {
    // A count is its cell in `total` plus its cell in `recent`. Only the statistics of emissions that
    // are not a table can be negative.
    pub(crate) total: Sums<N, T, E>,
    pub(crate) recent: Sums<N, T, E>,
    /// The steps added to `recent` since the last carry.
    pub(crate) uncarried: u32,
}

/// One number for each parameter of the transitions, and then the statistics of the emissions.
pub type Sums<const N: usize, T, E> = Pair<Table<T, N>, <E as Learnable<N>>::Statistics>;

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Counts<N, T, E> {
    /// Where the statistics of the emissions begin among the cells.
    pub(crate) const EMISSIONS: usize = Table::<T, N>::CELLS;

    /// No counts.
    pub const fn new() -> Self {
        Self { total: bytemuck::zeroed(), recent: bytemuck::zeroed(), uncarried: 0 }
    }

    /// The E step: adds the counts that `hmm` expects for one sequence, and returns its likelihood.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`], [`Error::CannotEnd`] or [`Error::Workspace`].
    #[inline]
    pub fn add<const BYTES: usize>(
        &mut self,
        hmm: &Model<N, T, E>,
        observations: &[impl Observation<N, E::Reading>],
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
        hmm: &Model<N, T, E>,
        observations: &[impl Observation<N, E::Reading>],
        weight: f32,
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let weight = Setting::Weight.check(weight, f32::MAX)?;
        let added = kernel::mul(weight, observations.len() as f32);
        if added > NEGLIGIBLE_AT_THE_LIMIT
            && (Self::rows().any(|row| self.size_of(row) + added > MOST_IN_A_ROW)
                || Self::signed_sums().any(|cell| self.cell(cell).abs() + added > MOST_IN_A_ROW))
        {
            return Err(Error::CountsOverflow);
        }
        let mut memory = workspace.claim(N, observations.len())?;
        // The pending sums go in the workspace where they leave it most of its rows, and else on the stack.
        let mut on_stack = None;
        let pending = if const { 8 * size_of::<T::Moves>() <= BYTES && BYTES >= 1024 } {
            let words = memory.split_off_mut(..T::Moves::CELLS).unwrap_or_default();
            words.fill(0);
            bytemuck::try_cast_slice_mut(words).unwrap_or_default().first_mut().ok_or(Error::Disturbed)?
        } else {
            on_stack.insert(const { bytemuck::zeroed() })
        };
        ForwardBackward::complete(
            hmm,
            observations,
            memory,
            &mut EStep { weight, ..EStep::new(hmm, self, pending) },
        )
    }

    /// Adds counts that were gathered elsewhere, such as on another device.
    ///
    /// # Errors
    /// [`Error::CountsOverflow`]
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        if Self::rows().any(|row| self.size_of(row.clone()) + other.size_of(row) > MOST_IN_A_ROW)
            || Self::signed_sums().any(|cell| self.cell(cell).abs() + other.cell(cell).abs() > MOST_IN_A_ROW)
        {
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
        self.decay_cells((0..Sums::<N, T, E>::CELLS).filter(|&cell| Self::is_sum(cell)), share);
        Ok(())
    }

    /// Sets every count to zero, in place.
    pub fn clear(&mut self) {
        cells_mut(&mut self.total).fill(0.0);
        cells_mut(&mut self.recent).fill(0.0);
        self.uncarried = 0;
    }

    /// The sequences that started in each state.
    pub fn initial(&self) -> [f32; N] {
        core::array::from_fn(|state| self.cell(T::INITIAL + state))
    }

    /// The sequences that ended in each state; zeros under a model without ends.
    pub fn end(&self) -> [f32; N] {
        core::array::from_fn(|state| self.cell(T::END + state))
    }

    /// Whether `cell` is never negative, as the kernel's arithmetic needs.
    #[inline(always)]
    fn is_count(cell: usize) -> bool {
        E::IS_TABLE || cell < Self::EMISSIONS
    }

    #[inline(always)]
    pub(crate) fn cell(&self, index: usize) -> f32 {
        let (Some(&total), Some(&recent)) = (cells(&self.total).get(index), cells(&self.recent).get(index))
        else {
            return 0.0;
        };
        if Self::is_count(index) { kernel::add(total, recent) } else { total + recent }
    }

    /// Whether `cell` is added and scaled, as all are but the origin of some statistics.
    #[inline(always)]
    pub(super) fn is_sum(cell: usize) -> bool {
        Self::is_count(cell) || E::is_sum(cell - Self::EMISSIONS)
    }

    /// The rows of counts. Those of the emissions are empty unless they are a table.
    pub(crate) fn rows() -> impl Iterator<Item = StoredRow> + Clone {
        StoredRow::all::<T, N>(if E::IS_TABLE { E::Statistics::CELLS / N } else { 0 })
    }

    /// The cells that are in none of those rows: the statistics of emissions that are not a table.
    fn other_cells() -> Range<usize> {
        Self::EMISSIONS..if E::IS_TABLE { Self::EMISSIONS } else { Sums::<N, T, E>::CELLS }
    }

    fn signed_sums() -> impl Iterator<Item = usize> {
        Self::other_cells().filter(|&cell| Self::is_sum(cell))
    }

    /// Both halves of the statistics of the emissions.
    pub(super) fn statistics(&self) -> [&E::Statistics; 2] {
        [&self.total.1, &self.recent.1]
    }

    pub(super) fn statistics_mut(&mut self) -> [&mut E::Statistics; 2] {
        [&mut self.total.1, &mut self.recent.1]
    }

    /// The sum of the sizes of some cells.
    #[inline(never)]
    pub(super) fn size_of(&self, cells: impl Iterator<Item = usize>) -> f32 {
        kernel::long_sum(cells.map(|index| self.cell(index).abs()))
    }

    /// The counts of one distribution of `transitions`, in all.
    pub(super) fn total_of(&self, transitions: &T, of: Distribution) -> f32 {
        self.size_of(transitions.entries(of).map(|entry| entry.cell))
    }

    /// Keeps only `share` of the statistics of one state's `emissions`.
    pub(super) fn decay_emissions(&mut self, emissions: &E, state: usize, share: f32, usage: &[f32; N]) {
        if E::IS_TABLE {
            self.decay_cells(
                (0..E::Statistics::CELLS / N).map(|row| Self::EMISSIONS + row * N + state),
                share,
            );
        } else {
            self.statistics_mut().into_iter().for_each(|half| emissions.decay(half, state, share, usage));
        }
    }

    #[inline(never)]
    pub(super) fn decay_cells(&mut self, cells: impl Iterator<Item = usize>, share: f32) {
        for index in cells {
            let faded = |sum: f32| {
                if Self::is_count(index) { faded(sum, share) } else { faded(sum.abs(), share).copysign(sum) }
            };
            if let Some((total, recent)) = self.halves(index) {
                (*total, *recent) = (faded(*total), faded(*recent));
            }
        }
    }

    /// Drops what was added since the last carry.
    pub(super) fn clear_recent(&mut self) {
        let recent = cells_mut(&mut self.recent).iter_mut().enumerate();
        recent.filter(|&(index, _)| Self::is_sum(index)).for_each(|(_, sum)| *sum = 0.0);
    }

    /// Copies `source` in place; an assignment may go through the stack.
    pub(super) fn copy_from(&mut self, source: &Self) {
        cells_mut(&mut self.total).copy_from_slice(cells(&source.total));
        cells_mut(&mut self.recent).copy_from_slice(cells(&source.recent));
        self.uncarried = source.uncarried;
    }

    /// [`merge`](Self::merge), for counts that cannot be near the limit.
    pub(super) fn absorb(&mut self, other: &Self) {
        E::align_with(self.statistics_mut(), other.statistics());
        let halves = cells(&other.total).iter().zip(cells(&other.recent));
        for (index, (&total, &recent)) in halves.enumerate().filter(|&(index, _)| Self::is_sum(index)) {
            let mut sum = self.sum(index);
            sum.low += recent;
            sum.add(total);
            self.set(index, sum);
        }
        self.uncarried = 0;
    }

    /// Moves `recent` into `total` before its plain sums grow long enough to lose accuracy.
    pub(super) fn carry_if_due(&mut self) {
        if self.uncarried >= CARRY_PERIOD {
            (0..Sums::<N, T, E>::CELLS).for_each(|index| self.set(index, self.sum(index)));
            self.uncarried = 0;
        }
    }

    /// The two halves of one count.
    #[inline(always)]
    pub(super) fn sum(&self, index: usize) -> Sum {
        let half = |sums| cells(sums).get(index).map_or(0.0, |&half| half);
        Sum { high: half(&self.total), low: half(&self.recent) }
    }

    /// Sets one count, with as much of it as can be in `total`.
    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, sum: Sum) {
        if let Some((total, recent)) = self.halves(index) {
            // The halves get one sign, so that a table within other emissions has none below zero.
            let negated = |Sum { high, low }| Sum { high: -high, low: -low };
            Sum { high: *total, low: *recent } = match Self::is_count(index) || sum.value() >= 0.0 {
                _ if !Self::is_sum(index) => sum,
                true => sum.carried(),
                false => negated(negated(sum).carried()),
            };
        }
    }

    /// Sets one count to a plain number.
    #[inline(always)]
    pub(super) fn set_rounded(&mut self, index: usize, count: f32) {
        if let Some((total, recent)) = self.halves(index) {
            (*total, *recent) = (count, 0.0);
        }
    }

    #[inline(always)]
    fn halves(&mut self, index: usize) -> Option<(&mut f32, &mut f32)> {
        cells_mut(&mut self.total).get_mut(index).zip(cells_mut(&mut self.recent).get_mut(index))
    }

    /// A matrix of counts, from the `cell` of each row and column.
    fn matrix<const ROWS: usize, const COLUMNS: usize>(
        &self,
        cell: impl Fn(usize, usize) -> usize,
    ) -> [[f32; COLUMNS]; ROWS] {
        let mut matrix = [[0.0; COLUMNS]; ROWS];
        for (row, counts) in matrix.iter_mut().enumerate() {
            counts.iter_mut().enumerate().for_each(|(column, count)| *count = self.cell(cell(row, column)));
        }
        matrix
    }
}

impl<const N: usize, E: Learnable<N>> Counts<N, Dense<N>, E> {
    /// The moves, as `[from][to]`.
    pub fn transition(&self) -> [[f32; N]; N] {
        self.links()
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Learnable<N>> Counts<N, Chains<N, WIDTH, K>, E> {
    /// The moves within chains, as `[from][distance]`.
    pub fn moves(&self) -> [[f32; WIDTH]; N] {
        self.matrix(|from, distance| K * K + distance * N + from)
    }

    /// The moves between chains, as `[from][to]`.
    pub fn links(&self) -> [[f32; K]; K] {
        self.matrix(|from, to| from * K + to)
    }
}

impl<const N: usize, const M: usize, T: Transitions<N>> Counts<N, T, Categorical<N, M>> {
    /// The symbols, as `[state][symbol]`. Missing readings add nothing here.
    pub fn emission(&self) -> [[f32; M]; N] {
        self.matrix(|state, symbol| Self::EMISSIONS + symbol * N + state)
    }
}

/// `share` of a count. A subnormal one would never reach zero, and is slow on x86.
#[inline(always)]
pub(super) fn faded(count: f32, share: f32) -> f32 {
    let left = kernel::mul(count, share);
    if left.to_bits() < f32::MIN_POSITIVE.to_bits() { 0.0 } else { left }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Default for Counts<N, T, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> PartialEq for Counts<N, T, E> {
    fn eq(&self, other: &Self) -> bool {
        self.total == other.total && self.recent == other.recent && self.uncarried == other.uncarried
    }
}

/// Each row of counts, in the order of an image.
impl<const N: usize, T: Transitions<N>, E: Learnable<N>> fmt::Debug for Counts<N, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = f.debug_map();
        for row in Self::rows().filter(|row| E::IS_TABLE || row.group != Group::Emission) {
            let counts = crate::model::Listed(row.clone().map(|cell| self.cell(cell)));
            rows.entry(&format_args!("{} {}", row.group, row.index), &counts);
        }
        if !Self::other_cells().is_empty() {
            let statistics = crate::model::Listed(Self::other_cells().map(|cell| self.cell(cell)));
            rows.entry(&format_args!("statistics"), &statistics);
        }
        rows.finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, T: Transitions<N>, E: Learnable<N>> defmt::Format for Counts<N, T, E> {
    fn format(&self, f: defmt::Formatter<'_>) {
        for row in Self::rows().filter(|row| E::IS_TABLE || row.group != Group::Emission) {
            defmt::write!(f, "{} {=usize}:", row.group, row.index);
            row.for_each(|cell| defmt::write!(f, " {=f32}", self.cell(cell)));
            defmt::write!(f, "; ");
        }
        if !Self::other_cells().is_empty() {
            defmt::write!(f, "statistics:");
            Self::other_cells().for_each(|cell| defmt::write!(f, " {=f32}", self.cell(cell)));
        }
    }
}
