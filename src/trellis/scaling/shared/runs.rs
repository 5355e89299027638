//! The same steps a *run* at a time, for symbols that are plain integers, where the chip is quicker so.

use core::marker::PhantomData;

use super::{
    check::{Check, LOWEST, SIZES},
    tag_after,
};
use crate::{
    kernel::{self, DenseRun, DenseRunner, Matrix},
    model::{Emissions, Observation},
    number::power_of_two,
    trellis::{
        Alpha, Pending, StoredRows,
        row::{Kind, Tag},
        stored_rows::Steps,
        unanchored,
    },
};

/// The tag of a step that needed no shift, as the kernel writes and reads it.
const UNSHIFTED: u32 = bytemuck::must_cast(Tag::of(Kind::SHARED));

/// `None` unless these observations and emissions can be taken in runs. That is known at compile time.
#[inline(always)]
pub fn runner<E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
    matrix: Matrix<'_, N>,
) -> Option<DenseRunner<'_, N>> {
    DenseRunner::new(matrix).filter(|_| E::IS_TABLE && O::integer_bytes(&[]).is_some())
}

#[inline(always)]
fn run_of<'a, E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
    emissions: &'a E,
    symbols: &'a [O],
) -> DenseRun<'a, O, N> {
    DenseRun {
        table: emissions.parameters(),
        bytes: O::integer_bytes(symbols).unwrap_or_default(),
        symbol: PhantomData,
    }
}

/// As [`forward`](super::forward).
#[inline(always)]
pub fn forward<const KEEPS: bool, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    emissions: &E,
    (runner, check): (DenseRunner<'_, N>, Check),
    rest: &mut &[O],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let mut row = kernel::copied(&alpha.row.values);
    loop {
        // A run has either no rows to keep, or only such.
        let unkept = if KEEPS { rest.len().saturating_sub(kept.slots()) } else { 0 };
        let symbols = rest.get(..unkept).filter(|_| unkept > 0).unwrap_or(rest);
        let slots = kept.slots().wrapping_sub(rest.len())..;
        let (rows, tags) = match (kept.values.get_mut(slots.clone()), kept.tags.get_mut(slots)) {
            (Some(rows), Some(tags)) if KEEPS => (rows, tags),
            _ => Default::default(),
        };
        let (count, failed_size) = runner.forward::<O, KEEPS, LOWEST, SIZES, UNSHIFTED>(
            [&mut row, &mut alpha.row.values],
            run_of(emissions, symbols),
            check.limits(),
            (rows, bytemuck::must_cast_slice_mut(tags)),
        );
        let Some((done @ [.., last], later)) = rest.split_at_checked(count) else { break };
        if let Some(size) = failed_size {
            let mut scratch = None;
            let weights = last.evidence().weights(emissions, &mut scratch);
            let shift = weights.and_then(|weights| {
                check.shift_into_range(&mut row, size, &alpha.row.values, weights.values)
            });
            let Some(shift) = shift else {
                *rest = rest.get(done.len() - 1..).unwrap_or_default();
                // With nothing to check, this was a row of zeros, and so is any step from it.
                if check == Check::Nothing { break } else { return }
            };
            kernel::copy(&mut alpha.row.values, &row);
            alpha.raise_by_bits(-shift);
            if let (Some(values), Some(tag)) = (rows.get_mut(done.len() - 1), tags.get_mut(done.len() - 1)) {
                kernel::copy(values, &row);
                *tag = tag_after(shift);
            }
        }
        *rest = later;
    }
    kernel::copy(&mut alpha.row.values, &row);
}

/// As [`steps_back`](super::steps_back), where γ is summed by symbol.
#[inline(always)]
pub fn steps_back<E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
    emissions: &E,
    reversed: DenseRunner<'_, N>,
    steps: Steps<'_, O, N>,
    aheads: &mut [[f32; N]],
    [weighted, beta]: [&mut [f32; N]; 2],
    sums: Pending<'_, N>,
) -> Option<usize> {
    let (mut end, mut vectors, factor) =
        (steps.len(), [kernel::copied(weighted), [0.0; N]], unanchored(sums.weight));
    loop {
        let Steps { observations, alphas, tags, .. } = steps.before(end)?;
        let stored = (alphas, bytemuck::must_cast_slice(tags), aheads.get_mut(..end)?);
        end = reversed.backward::<O, UNSHIFTED>(
            &mut vectors,
            run_of(emissions, observations),
            stored,
            (sums.symbols, factor),
        )?;
        let tag = tags.get(end)?;
        if tag.kind.is_plain() && tag.shift != 0 {
            kernel::scale(&mut vectors[0], power_of_two(tag.shift.into()));
        }
        if end == 0 || !tag.kind.is_plain() {
            kernel::copy(weighted, &vectors[0]);
            kernel::copy(beta, &vectors[1]);
            return Some(end);
        }
    }
}
