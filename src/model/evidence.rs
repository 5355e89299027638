//! An observation as one likelihood for each state.

use super::SHARED_LEAST;
use crate::{
    Error, Location,
    error::is_within,
    kernel::{rarely, scale},
    number::{exponent_of, power_of_two},
};

/// Every kind of observation in one form. Once inlined, only the caller's kind is left.
#[derive(Clone, Copy)]
pub enum Evidence<'a, const N: usize> {
    Reading { symbol: Option<i64>, state: Option<usize> },
    Likelihoods(&'a [f32; N]),
}

/// bⱼ(oₜ) = `likelihoods[j]` × 2^`exponent`
#[derive(Clone, Copy)]
pub struct Emission<'a, const N: usize> {
    pub likelihoods: &'a [f32; N],
    pub exponent: i32,
}

impl<'a, const N: usize> Evidence<'a, N> {
    /// The likelihood of each state, or `None` if the observation is invalid.
    #[inline(always)]
    pub fn emission<const M: usize>(
        self,
        by_symbol: &'a [[f32; N]; M],
        scratch: &'a mut Option<[f32; N]>,
    ) -> Option<Emission<'a, N>> {
        match self {
            Self::Reading { symbol, state } => {
                let mut likelihoods = match symbol {
                    Some(symbol) => by_symbol.get(usize::try_from(symbol).ok()?)?,
                    None => {
                        rarely();
                        const { &[1.0; N] }
                    }
                };
                if let Some(state) = state {
                    rarely();
                    let scratch = scratch.insert([0.0; N]);
                    *scratch.get_mut(state)? = *likelihoods.get(state)?;
                    likelihoods = scratch;
                }
                Some(Emission { likelihoods, exponent: 0 })
            }
            Self::Likelihoods(own) => {
                if !own.iter().all(|&value| is_likelihood(value)) {
                    return None;
                }
                let exponent = common_exponent(own);
                let scratch = scratch.insert(*own);
                scratch.iter_mut().for_each(|value| *value = value.abs());
                if let Some(exponent) = exponent {
                    scale(scratch, power_of_two(-exponent));
                }
                Some(Emission { likelihoods: scratch, exponent: exponent.unwrap_or(0) })
            }
        }
    }

    /// The symbol whose emission counts this observation adds to.
    #[inline(always)]
    pub fn symbol(self) -> Option<usize> {
        match self {
            Self::Reading { symbol, .. } => usize::try_from(symbol?).ok(),
            Self::Likelihoods(_) => None,
        }
    }

    /// Whether this is a missing reading without a label, or likelihoods that are all ones.
    #[inline(always)]
    pub fn says_nothing(self) -> bool {
        match self {
            Self::Reading { symbol, state } => symbol.is_none() && state.is_none(),
            Self::Likelihoods(own) => own.iter().all(|value| value.to_bits() == 1f32.to_bits()),
        }
    }

    /// Whether a model that shares one scale among its states still can after this.
    #[inline(always)]
    pub fn shares_scale(self) -> bool {
        match self {
            Self::Reading { .. } => true,
            Self::Likelihoods(own) => common_exponent(own).is_some(),
        }
    }

    /// What is wrong with the observation itself, if anything.
    #[inline(always)]
    pub fn check(self, symbols: usize, position: u64) -> Result<(), Error> {
        let at = Location::at(position);
        match self {
            Self::Reading { symbol: Some(value), .. } if !(0..symbols as i64).contains(&value) => {
                Err(Error::Symbol { value, symbols, at })
            }
            Self::Reading { state: Some(value), .. } if value >= N => {
                Err(Error::Label { value, states: N, at })
            }
            Self::Reading { .. } => Ok(()),
            Self::Likelihoods(own) => match own.iter().enumerate().find(|&(_, &value)| !is_likelihood(value))
            {
                Some((state, &value)) => Err(Error::Likelihood { value, state, at }),
                None => Ok(()),
            },
        }
    }

    /// Why a step failed on this observation: it is either invalid or impossible.
    #[inline(always)]
    pub fn fault(self, symbols: usize, position: u64) -> Error {
        match self.check(symbols, position) {
            Err(error) => error,
            Ok(()) => Error::Impossible { at: Location::at(position) },
        }
    }
}

#[inline(always)]
fn is_likelihood(value: f32) -> bool {
    is_within(value, f32::MAX)
}

/// The power of two that brings every likelihood but the zeros into the range of a shared scale.
#[inline]
fn common_exponent<const N: usize>(likelihoods: &[f32; N]) -> Option<i32> {
    let (mut least, mut most) = (u32::MAX, 0);
    for bits in likelihoods.iter().map(|value| value.abs().to_bits()) {
        // Zero wraps round to the top, and so is passed over.
        least = least.min(bits.wrapping_sub(1));
        most = most.max(bits);
    }
    let least = exponent_of(f32::from_bits(least.wrapping_add(1)));
    let exponent = exponent_of(f32::from_bits(most)) + 1;
    (least >= -126 && exponent <= 126 && least - exponent >= exponent_of(SHARED_LEAST)).then_some(exponent)
}
