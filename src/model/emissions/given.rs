//! Emissions that the caller works out, such as the outputs of a neural network.

use core::mem::MaybeUninit;

use super::Emissions;
use crate::kernel;

/// Emissions whose reading is your own likelihood for each state, as `[f32; N]`.
///
/// They may be at any scale, but not negative, NaN or infinite. All ones, or `None`, is a missing
/// reading. Training learns the transitions. Divide a classifier's outputs by the share of each
/// class in its training data first, since the transitions already say how common each state is.
///
/// ```
/// use microhmm::{Dense, Likelihoods, Model, Workspace, generic::Viterbi};
///
/// let sticky = Dense::from_matrix([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], None)?;
/// let model = Model::from_parts(sticky, Likelihoods);
/// let outputs = [[0.9, 0.1], [0.8, 0.2], [0.4, 0.6], [0.9, 0.1]];
/// let mut path = [0; 4];
/// Viterbi::new(&model).decode(&outputs, &mut path, &mut Workspace::<256>::new())?;
/// assert_eq!(path, [0, 0, 0, 0]); // the flicker is gone
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Likelihoods;

/// As [`Likelihoods`], in natural logarithms. -∞ rules a state out, and all zeros is a missing reading.
///
/// ```
/// use microhmm::{Dense, LogLikelihoods, Model};
///
/// let sticky = Dense::from_matrix([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], None)?;
/// let p = Model::from_parts(sticky, LogLikelihoods).likelihood(&[[-1000.0, -5000.0]])?;
/// assert!((p.ln_f64() - (0.5f64.ln() - 1000.0)).abs() < 1e-5);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LogLikelihoods;

macro_rules! given {
    ($($kind:ty: logarithms $in_logarithms:literal, missing $missing:literal, $depth_of:ident;)*) => {$(
        impl<const N: usize> Emissions<N> for $kind {
            type Reading = [f32; N];
            const IN_LOGARITHMS: bool = $in_logarithms;

            #[inline(always)]
            fn likelihoods(&self, reading: &[f32; N]) -> [f32; N] {
                *reading
            }

            fn parameters(&self) -> &[[f32; N]] {
                &[]
            }

            #[inline(always)]
            fn is_missing(reading: &[f32; N]) -> bool {
                reading.iter().all(|value| value.to_bits() == f32::to_bits($missing))
            }

            #[inline(always)]
            fn quick_depths<'a>(
                &self,
                reading: &[f32; N],
                out: &'a mut MaybeUninit<[u32; N]>,
            ) -> Option<(&'a [u32; N], i32)> {
                let mut depths = [0; N];
                for (depth, &given) in depths.iter_mut().zip(reading) {
                    *depth = kernel::$depth_of(given)?;
                }
                Some((out.write(depths), kernel::TOP_OF_DEPTHS))
            }
        }
    )*};
}
given! {
    Likelihoods: logarithms false, missing 1.0, depth_of;
    LogLikelihoods: logarithms true, missing 0.0, depth_of_ln;
}
