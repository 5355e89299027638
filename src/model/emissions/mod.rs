//! What a model's states show: one likelihood for each state, given a reading.

mod categorical;
mod channels;
mod compact;
mod gaussian;
mod given;
mod tied;
mod weighted;

use core::mem::MaybeUninit;

pub use categorical::{Categorical, SymbolIndex};
pub use channels::Channels;
pub(crate) use channels::present;
pub use compact::Compact;
pub use gaussian::{Gaussian, Z_PER_DEVIATION};
pub use given::{Likelihoods, LogLikelihoods};
pub use tied::Tied;
pub use weighted::Weighted;

use super::{Evidence, Parts, Reading};
use crate::{
    Error, Location,
    error::is_within,
    kernel::{Log2, Powers},
    number::{LeastNonZero, hashed},
};

/// How likely a reading is in each of `N` states.
///
/// Implement this to filter, smooth and decode your own kind of reading, and
/// [`Learnable`](crate::Learnable) to train on it too.
///
/// ```
/// use microhmm::{Dense, Emissions, Filter, Model};
///
/// /// Waiting times, with a rate for each state.
/// #[derive(Clone, Copy)]
/// struct Exponential([[f32; 2]; 1]);
///
/// impl Emissions<2> for Exponential {
///     type Reading = f32;
///     const IN_LOGARITHMS: bool = true;
///
///     fn likelihoods(&self, seconds: &f32) -> [f32; 2] {
///         self.0[0].map(|rate| rate.ln() - rate * seconds)
///     }
///
///     fn parameters(&self) -> &[[f32; 2]] {
///         &self.0
///     }
/// }
///
/// let transitions = Dense::from_matrix([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], None)?;
/// let model = Model::from_parts(transitions, Exponential([[10.0, 0.1]]));
/// let mut filter = Filter::new();
/// filter.update(&model, 3.0)?;
/// assert!(filter.belief()[1] > 0.99);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub trait Emissions<const N: usize>: Copy {
    /// What a sensor gives: a number, or an array of them.
    type Reading: Reading;

    /// Whether [`likelihoods`](Self::likelihoods) gives natural logarithms.
    const IN_LOGARITHMS: bool = false;

    /// The probability or density of `reading` in each state.
    ///
    /// A NaN, +∞ or negative likelihood is refused as [`Error::Likelihood`]. Among logarithms -∞
    /// rules a state out, and any other beyond ±2²⁸ is held there.
    fn likelihoods(&self, reading: &Self::Reading) -> [f32; N];

    /// Every parameter, as rows with one number for each state. By these the library tells that a
    /// model has changed, and that its states are alike.
    fn parameters(&self) -> &[[f32; N]];

    /// How many numbers training can choose, for [`Model::bic`](crate::Model::bic). By default, every parameter.
    fn free_parameters(&self) -> usize {
        self.parameters().len() * N
    }

    /// Refuses a reading that is not valid. By default every reading is.
    ///
    /// # Errors
    /// Any, with `at` for its location.
    #[inline(always)]
    fn check(&self, reading: &Self::Reading, at: Location) -> Result<(), Error> {
        let _ = (reading, at);
        Ok(())
    }

    /// Whether a reading stands for a missing one, as `None` always does. By default none does.
    #[inline(always)]
    fn is_missing(reading: &Self::Reading) -> bool {
        let _ = reading;
        false
    }

    /// Whether the parameters are a table of probabilities with a row for each symbol. It is read where it
    /// lies, and learnt as the transitions are: in place, with floors and pseudo-counts.
    #[doc(hidden)]
    const IS_TABLE: bool = false;

    /// Whether a valid reading can have a likelihood that is not valid.
    #[doc(hidden)]
    const CAN_GIVE_INVALID: bool = !Self::IS_TABLE;

    /// The least probability in a table.
    #[doc(hidden)]
    fn least_in_table(&self) -> LeastNonZero {
        LeastNonZero::NEW
    }

    /// Writes [`likelihoods`](Self::likelihoods) as logarithms in base two. `None` if the reading or one of
    /// them is invalid.
    #[doc(hidden)]
    fn log2_likelihoods(&self, reading: &Self::Reading, out: &mut [Log2; N]) -> Option<()> {
        self.check(reading, Location::at(0)).ok()?;
        for (out, &given) in out.iter_mut().zip(&self.likelihoods(reading)) {
            *out = match Self::IN_LOGARITHMS {
                true => Log2::from_ln(given)?,
                false => is_within(given, f32::MAX).then(|| Log2::of(given))?,
            };
        }
        Some(())
    }

    /// The likelihoods, if there is a quicker way to them than through their logarithms. They are out of range
    /// if the reading is invalid or missing, even in part.
    #[doc(hidden)]
    #[inline(always)]
    fn quick_powers<'a>(
        &self,
        _: &Self::Reading,
        _: &'a mut MaybeUninit<Powers<N>>,
    ) -> Option<&'a Powers<N>> {
        None
    }

    /// How many bits each likelihood is under a power of two, and that power, if there is a quicker way to them
    /// than through their logarithms. Each is at least a quarter, and one that does not fit is `u32::MAX`.
    #[doc(hidden)]
    #[inline(always)]
    fn quick_depths<'a>(
        &self,
        _: &Self::Reading,
        _: &'a mut MaybeUninit<[u32; N]>,
    ) -> Option<(&'a [u32; N], i32)> {
        None
    }

    /// The row of the table for a reading that is valid.
    #[doc(hidden)]
    #[inline(always)]
    fn row_index(&self, _: &Self::Reading) -> Option<usize> {
        None
    }

    /// Makes `slot` a `Some`, for the caller to overwrite.
    #[doc(hidden)]
    #[inline(always)]
    fn occupy(&self, slot: &mut Option<Self>) {
        *slot = Some(*self);
    }

    /// A hash of the parameters.
    #[doc(hidden)]
    fn fingerprint(&self) -> u32 {
        self.parameters().as_flattened().iter().fold(0, |hash, parameter| hashed(hash, parameter.to_bits()))
    }
}

/// [`Emissions::likelihoods`], for emissions that work in base two. An invalid reading is impossible.
fn natural_logarithms<E: Emissions<N>, const N: usize>(emissions: &E, reading: &E::Reading) -> [f32; N] {
    let mut logarithms = [Log2::OF_ONE; N];
    emissions
        .log2_likelihoods(reading, &mut logarithms)
        .map_or([f32::NEG_INFINITY; N], |()| logarithms.map(Log2::to_ln))
}

/// Refuses what emissions that are inside others would refuse alone: a reading, or its likelihoods.
fn check_inner<E: Emissions<N>, const N: usize>(
    inner: &E,
    reading: Option<E::Reading>,
    at: Location,
) -> Result<(), Error> {
    Evidence::Parts(Parts { reading, label: None }).check(inner, at.position)
}
