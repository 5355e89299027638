//! The forward recursion: αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! On a model's backward chain, the same step gives wₜ(j) = bⱼ(oₜ) βₜ(j) from wₜ₊₁.

use super::{Form, Rows, Vector, View};
use crate::{
    kernel::Wide,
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
    let mut scratch = [0.0; N];
    let emission = evidence.emission(&hmm.table().emission, &mut scratch)?;
    let shift = row.advance(chain, emission.likelihoods)?;
    if shift != 0 || emission.exponent != 0 {
        *exponent = exponent
            .wrapping_add(i64::from(emission.exponent) - i64::from(shift) * i64::from(Wide::LEVEL_BITS));
    }
    Some(shift)
}

/// Takes `alpha` through `observations` in `form`, and keeps the last rows in the slots of `kept`.
/// Returns the power of two taken out of it, or the index of the observation that failed.
#[inline(always)]
pub fn run<const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    form: Form,
    alpha: &mut Vector<N>,
    observations: &[impl Observation<N>],
    kept: &mut Rows<'_, N>,
) -> Result<i64, usize> {
    let (mut exponent, mut index) = (0, 0);
    let passed = observations.len().wrapping_sub(kept.values.len());
    // Under a shared scale, this takes only the step that starts a sequence.
    while let Some(observation) =
        observations.get(index).filter(|_| form != Form::Shared || alpha.form != form)
    {
        let shift = step(hmm, &hmm.forwards(), alpha, observation.evidence(), &mut exponent).ok_or(index)?;
        if form == Form::Shared {
            alpha.settle(form);
        }
        kept.store(index.wrapping_sub(passed), alpha.view(), shift);
        index += 1;
    }
    let mut plain = alpha.values;
    let shifts = kept.shifts.get_mut(..kept.values.len()).ok_or(index)?;
    let mut kept = Rows { values: kept.values, levels: &mut [], shifts };
    while let Some(observation) = observations.get(index) {
        let shift =
            step(hmm, &hmm.forwards(), &mut plain, observation.evidence(), &mut exponent).ok_or(index)?;
        kept.store(index.wrapping_sub(passed), plain.view(), shift);
        index += 1;
    }
    alpha.values = plain;
    Ok(exponent)
}
