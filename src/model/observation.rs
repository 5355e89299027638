//! Whatever yields one likelihood for each state.

use super::SHARED_LEAST;
use crate::{
    Error, Location,
    kernel::{rarely, scale},
    number::{exponent_of, power_of_two},
};

/// A reading that is one of a model's `M` symbols, or missing.
///
/// The integer types implement it, and so does `Option` of any symbol, where `None` is a missing
/// reading. Implement it to use your own names:
///
/// ```
/// use microhmm::{Symbol, hmm};
///
/// #[derive(Clone, Copy)]
/// enum Door { Shut, Open }
///
/// impl Symbol for Door {
///     fn index(&self) -> Option<i64> {
///         Some(*self as i64)
///     }
/// }
///
/// let hmm = hmm! { initial: [1], transition: [[1]], emission: [[0.75, 0.25]] };
/// let p = hmm.likelihood(&[Some(Door::Shut), None, Some(Door::Open)])?;
/// assert_eq!(p.to_f32(), 0.75 * 0.25);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub trait Symbol {
    /// The symbol's number, or `None` for a missing reading. Outside `0..M` it is an error.
    fn index(&self) -> Option<i64>;

    /// The state that is known to have produced the reading. See [`Labelled`].
    #[inline(always)]
    fn state(&self) -> Option<usize> {
        None
    }
}

macro_rules! integer_symbols {
    ($($integer:ty)*) => {$(
        impl Symbol for $integer {
            #[inline(always)]
            fn index(&self) -> Option<i64> {
                Some(i64::try_from(*self).unwrap_or(i64::MAX))
            }
        }
    )*};
}
integer_symbols!(u8 u16 u32 usize i32);

impl<S: Symbol> Symbol for Option<S> {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        self.as_ref()?.index()
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        self.as_ref()?.state()
    }
}

impl<S: Symbol> Symbol for &S {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        S::index(self)
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        S::state(self)
    }
}

/// A symbol whose state may be known. Train on these to learn from full or partial labels.
///
/// ```
/// use microhmm::{Labelled, Trainer, Workspace, hmm};
///
/// let mut hmm = hmm! {
///     initial: [0.5, 0.5],
///     transition: [[0.5, 0.5], [0.5, 0.5]],
///     emission: [[0.5, 0.5], [0.5, 0.5]],
/// };
/// let log = [(0, Some(1)), (0, None), (0, Some(1)), (1, Some(0)), (1, None), (1, Some(0))];
/// let log = log.map(|(symbol, state)| Labelled { symbol, state });
/// Trainer::new().fit(&mut hmm, &[log], &mut Workspace::<512>::new())?;
/// assert!(hmm.emission()[1][0] > 0.99 && hmm.emission()[0][1] > 0.99);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Labelled<S> {
    /// The reading.
    pub symbol: S,
    /// The state that produced it, if that is known.
    pub state: Option<usize>,
}

impl<S: Symbol> Symbol for Labelled<S> {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        self.symbol.index()
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        self.state
    }
}

/// What the algorithms take: any [`Symbol`], or your own likelihood for each state as `[f32; N]`.
///
/// Your own likelihoods stand in for the emission matrix, so give the model one dummy symbol.
/// They may be at any scale, but not negative, NaN or infinite. Training on them learns everything
/// but the emissions. A missing reading is all ones.
///
/// ```
/// use microhmm::{Viterbi, Workspace, hmm};
///
/// let sticky = hmm! { initial: [0.5, 0.5], transition: [[0.95, 0.05], [0.05, 0.95]], emission: [[1], [1]] };
/// let classifier_output = [[0.9, 0.1], [0.8, 0.2], [0.4, 0.6], [0.9, 0.1]];
/// let mut path = [0; 4];
/// Viterbi::new(&sticky).decode(&classifier_output, &mut path, &mut Workspace::<256>::new())?;
/// assert_eq!(path, [0, 0, 0, 0]); // the flicker is gone
/// # Ok::<(), microhmm::Error>(())
/// ```
pub trait Observation<const N: usize> {
    // `Evidence` cannot be named outside the crate, which seals the trait.
    #[doc(hidden)]
    fn evidence(&self) -> Evidence<'_, N>;
}

impl<S: Symbol, const N: usize> Observation<N> for S {
    #[inline(always)]
    fn evidence(&self) -> Evidence<'_, N> {
        Evidence::Reading { symbol: self.index(), state: self.state() }
    }
}

impl<const N: usize> Observation<N> for [f32; N] {
    #[inline(always)]
    fn evidence(&self) -> Evidence<'_, N> {
        Evidence::Likelihoods(self)
    }
}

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
                    None => const { &[1.0; N] },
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
    value.to_bits() <= f32::MAX.to_bits() || value.to_bits() == (-0f32).to_bits()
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

/// A valid [`Symbol`] in the four bytes that a stream keeps of it.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    // Each is one more than the index, and 0 for none.
    symbol: u16,
    state: u16,
}

impl Reading {
    pub const MISSING: Self = Self { symbol: 0, state: 0 };

    #[inline(always)]
    pub fn of(symbol: &impl Symbol) -> Self {
        Self {
            symbol: symbol.index().map_or(0, |index| (index as u16).wrapping_add(1)),
            state: symbol.state().map_or(0, |state| (state as u16).wrapping_add(1)),
        }
    }
}

impl Symbol for Reading {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        self.symbol.checked_sub(1).map(i64::from)
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        self.state.checked_sub(1).map(usize::from)
    }
}
