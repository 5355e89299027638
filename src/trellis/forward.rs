//! The forward recursion: αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! On a model's backward chain, the same step gives wₜ(j) = bⱼ(oₜ) βₜ(j) from wₜ₊₁.

use core::ops::Range;

use super::{Course, Form, Rows, Vector, View};
use crate::{
    kernel::{self, Wide},
    model::{Chain, Evidence, Hmm, Observation},
};

/// A row that can become the next one.
pub trait Advance<const N: usize> {
    /// self(j) = weights(j) Σᵢ self(i) aᵢⱼ, shifted back into range. Returns the shift, in levels,
    /// or `None` if every state has become impossible.
    fn advance(&mut self, chain: &Chain<'_, N>, weights: &[f32; N]) -> Option<i32>;

    fn view(&self) -> View<'_, N>;
}

/// Takes `row` past one observation, adds the power of two taken out of it to `exponent`, and
/// returns its shift. `None` if the observation is invalid or impossible; `row` is then of no use.
#[inline(always)]
pub fn step<const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    chain: &Chain<'_, N>,
    row: &mut impl Advance<N>,
    evidence: Evidence<'_, N>,
    exponent: &mut i64,
) -> Option<i32> {
    let mut scratch = None;
    let emission = evidence.emission(&hmm.table().emission, &mut scratch)?;
    let shift = row.advance(&chain.under(evidence), emission.likelihoods)?;
    if shift != 0 || emission.exponent != 0 {
        *exponent = exponent
            .wrapping_add(i64::from(emission.exponent) - i64::from(shift) * i64::from(Wide::LEVEL_BITS));
    }
    Some(shift)
}

/// Takes `alpha` through the `steps` of `course`, and if it `KEEPS` any, leaves the last rows in the
/// slots `kept`. Returns the position of the observation that fails, if one does.
#[inline(always)]
pub fn run<const KEEPS: bool, const N: usize, const M: usize>(
    course: &Course<'_, impl Observation<N>, N, M>,
    steps: Range<usize>,
    alpha: &mut Vector<N>,
    exponent: &mut i64,
    rows: &mut Rows<'_, N>,
    kept: Range<usize>,
) -> Result<(), usize> {
    let observations = course.observations.get(..steps.end).ok_or(steps.start)?;
    let first_kept = steps.end.wrapping_sub(kept.end.wrapping_sub(kept.start));
    let mut t = steps.start;
    if course.form != Form::Shared || alpha.form != Form::Shared {
        // Under a shared scale, only the step that starts a sequence is a general one.
        let stop = if course.form == Form::Shared { t + 1 } else { steps.end };
        while t < stop.min(steps.end) {
            let evidence = observations.get(t).ok_or(t)?.evidence();
            let shift = step(course.hmm, &course.hmm.forwards(), alpha, evidence, exponent).ok_or(t)?;
            alpha.settle(course.form);
            if KEEPS && t >= first_kept {
                rows.store(kept.start + (t - first_kept), alpha, shift);
            }
            t += 1;
        }
    }
    let (values, shifts) = (rows.values.get_mut(kept.clone()).ok_or(t)?, rows.shifts.get_mut(kept).ok_or(t)?);
    run_plain::<KEEPS, N, M>(course.hmm, observations, t, &mut alpha.values, exponent, values, shifts)
}

/// The rest of [`run`], under a shared scale. As arguments, its slices are known not to overlap.
#[inline(never)]
fn run_plain<const KEEPS: bool, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    observations: &[impl Observation<N>],
    mut t: usize,
    alpha: &mut [f32; N],
    exponent: &mut i64,
    values: &mut [[f32; N]],
    shifts: &mut [i32],
) -> Result<(), usize> {
    let (mut row, shifts) = (*alpha, shifts.get_mut(..values.len()).ok_or(t)?);
    let first_kept = observations.len().wrapping_sub(values.len());
    while let Some(observation) = observations.get(t) {
        let shift = step(hmm, &hmm.forwards(), &mut row, observation.evidence(), exponent).ok_or(t)?;
        match (values.get_mut(t.wrapping_sub(first_kept)), shifts.get_mut(t.wrapping_sub(first_kept))) {
            _ if !KEEPS => {}
            (Some(values), Some(kept)) => (*values, *kept) = (row, shift),
            _ => kernel::rarely(),
        }
        t += 1;
    }
    *alpha = row;
    Ok(())
}
