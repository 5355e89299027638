//! The forward recursion: αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! On a model's backward chain, the same step gives wₜ(j) = bⱼ(oₜ) βₜ(j) from wₜ₊₁.

use super::Vector;
use crate::{
    Error, Probability,
    model::{Chain, Emission, Observation},
};

/// A row of the trellis, as a step leaves it.
#[derive(Clone, Copy)]
pub struct Stepped<V> {
    pub vector: V,
    /// The shift that brought it back into range; mostly zero.
    pub shift: i16,
    /// The power of two that the step took out of it.
    pub exponent: i32,
}

/// The row before it is weighed by an observation: π at the start, and α A after it.
#[inline(always)]
pub fn predict<V: Vector<N>, const N: usize>(chain: Chain<'_, N>, previous: Option<&V>) -> V {
    match previous {
        Some(previous) => previous.through(chain.links),
        None => V::from_plain(chain.start),
    }
}

/// Weighs a prediction by one observation. `None` if that is impossible.
#[inline(always)]
pub fn observe<V: Vector<N>, const N: usize>(predicted: &V, emission: Emission<'_, N>) -> Option<Stepped<V>> {
    let mut vector = predicted.weighted(emission.likelihoods);
    let shift = vector.rescale()?;
    Some(Stepped { vector, shift, exponent: emission.exponent - i32::from(shift) * V::SHIFT_BITS })
}

/// Steps through `observations`, and hands each row and its shift to `keep`.
///
/// Returns the last row and the power of two taken out of it, or the index of the first
/// observation that is invalid or impossible.
#[inline(always)]
pub fn run<V: Vector<N>, O: Observation<N>, const N: usize, const M: usize>(
    chain: Chain<'_, N>,
    by_symbol: &[[f32; N]; M],
    previous: Option<&V>,
    observations: &[O],
    mut keep: impl FnMut(&V, i16),
) -> Result<(V, i64), usize> {
    let mut rest = observations.iter();
    let mut exponent = 0;
    let mut step = core::convert::identity(
        #[inline(always)]
        |predicted: V, observation: &O| {
            let mut scratch = [0.0; N];
            let stepped = observe(&predicted, observation.evidence().emission(by_symbol, &mut scratch)?)?;
            if stepped.exponent != 0 {
                exponent += i64::from(stepped.exponent);
            }
            keep(&stepped.vector, stepped.shift);
            Some(stepped.vector)
        },
    );
    // The first step is apart from the loop, which then has no case to tell apart.
    let mut row = match previous {
        Some(previous) => *previous,
        None => rest.next().and_then(|first| step(predict(chain, None), first)).ok_or(0usize)?,
    };
    while let Some(observation) = rest.next() {
        match step(predict(chain, Some(&row)), observation) {
            Some(next) => row = next,
            None => return Err(observations.len() - rest.len() - 1),
        }
    }
    Ok((row, exponent))
}

/// P = Σᵢ α_T(i) eᵢ, for the last row times 2^`exponent`.
#[inline(always)]
pub fn finish<V: Vector<N>, const N: usize>(last: &V, finish: &[f32; N], exponent: i64) -> Probability {
    last.weighted(finish).total().to_probability().shifted(exponent)
}

/// Why the step at `position` failed.
#[cold]
#[inline(never)]
pub fn fault<const N: usize>(observations: &[impl Observation<N>], symbols: usize, position: usize) -> Error {
    observations.get(position).map_or(Error::NoData, |bad| bad.evidence().fault(symbols, position as u64))
}
