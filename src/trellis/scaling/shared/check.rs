//! A plain step under a shared scale, and the test of whether it was right.
//!
//! Underflow takes less than 2⁻¹²⁶ from a term, or 2⁻¹²⁶ of the largest old value if a move or a weight
//! is subnormal. A step is right if that is far below every result that matters.

use crate::{
    kernel::{self, Matrix, RunLimits},
    model::{Emissions, LEAST_MIXING, Observation, Transitions, Weights},
    number::{FRACTION_BITS, exponent_of, power_of_two},
    trellis::Accuracy,
};

/// The size of a row, which is between its largest value and its sum, stays in this range.
pub const LOWEST: u32 = power_of_two(-22).to_bits();
const HIGHEST: u32 = power_of_two(44).to_bits();
pub const SIZES: u32 = HIGHEST - LOWEST;
/// A row that leaves the range is shifted to a size of about 2 to this power.
const TOP: i32 = 41;
/// A value from here up is right, however large the old row was.
const SURELY_RIGHT: f32 = power_of_two(-48);

/// What must be tested after each step.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// No move and no weight is tiny, so nothing can underflow.
    Nothing,
    /// The model is mixing, so only the size of the row matters.
    Size,
    EachState,
}

impl Check {
    /// How many sizes, from the lowest, need no further test. The usual step then has one branch in all.
    pub fn unchecked_sizes(self) -> u32 {
        if self == Self::Nothing { SIZES } else { 0 }
    }

    /// The same test, for the kernel to make.
    pub fn limits(self) -> RunLimits {
        let least = if self == Self::EachState { SURELY_RIGHT } else { 0.0 };
        RunLimits { unchecked_sizes: self.unchecked_sizes(), least }
    }

    #[inline(always)]
    pub fn for_steps<O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
        transitions: &impl Transitions<N>,
        emissions: &E,
        accuracy: Accuracy,
    ) -> Self {
        let least = emissions.least_in_table().value().to_bits();
        match transitions.shape().is_mixing {
            true if E::IS_TABLE && !O::IS_LIKELIHOODS && least >= LEAST_MIXING.to_bits() => Self::Nothing,
            true if accuracy == Accuracy::SameModel => Self::Size,
            _ => Self::EachState,
        }
    }
}

/// row(j) = weights(j) Σᵢ row(i) matrix(i, j), shifted back into range. Returns the shift.
///
/// Unless there is nothing to check, `last_right` is the row before the step, and becomes the row after
/// it. `None` if the result may be wrong or is all zero; `row` is then of no use.
#[inline(always)]
pub fn checked_step<const N: usize>(
    row: &mut [f32; N],
    last_right: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: Weights<'_, N>,
    (check, unchecked_sizes): (Check, u32),
) -> Option<i32> {
    if check.refuses(weights) {
        return None;
    }
    let size = kernel::forward_step(row, matrix, weights.values);
    if size.to_bits().wrapping_sub(LOWEST) < unchecked_sizes {
        return Some(0);
    }
    kernel::rarely();
    let mut shift = 0;
    if !check.passes(row, size) {
        // A copy, so that the row itself can stay in registers.
        let mut copy = kernel::copied(row);
        shift = check.shift_into_range(&mut copy, size, last_right, weights.values)?;
        kernel::copy(row, &copy);
    }
    kernel::copy(last_right, row);
    Some(shift)
}

#[inline(always)]
pub fn is_in_range(size: f32) -> bool {
    (LOWEST..HIGHEST).contains(&size.to_bits())
}

impl Check {
    /// Whether a step with these `weights` is sure to fail.
    pub fn refuses<const N: usize>(self, weights: Weights<'_, N>) -> bool {
        weights.has_dropped && self == Self::EachState
    }

    /// Whether a new `row` of this `size` is right as it is.
    #[inline(always)]
    pub fn passes<const N: usize>(self, row: &[f32; N], size: f32) -> bool {
        is_in_range(size) && !(self == Self::EachState && kernel::any_under(row, SURELY_RIGHT))
    }

    /// Shifts `row` back into range and returns the shift, if what underflow may have taken from it is
    /// under 2⁻²⁶ of all that matters.
    #[inline(never)]
    pub fn shift_into_range<const N: usize>(
        self,
        row: &mut [f32; N],
        size: f32,
        old: &[f32; N],
        weights: &[f32; N],
    ) -> Option<i32> {
        let size = size.to_bits();
        let (is_right, most) = match self {
            Check::Nothing => (size != 0, 126),
            // After a tiny weight, a larger shift would let b β underflow on the way back.
            _ => {
                let old = kernel::largest(old).to_bits().max(1f32.to_bits());
                // The next step gives each state at least 2⁻³⁴ of the size.
                let is_right = if self == Check::Size {
                    size >= old - (66 << FRACTION_BITS)
                } else {
                    // A little more than needed, so that α(i) w(j) cannot overflow when it is summed for ξ.
                    let least = old - (92 << FRACTION_BITS);
                    size != 0
                        && row
                            .iter()
                            .zip(weights)
                            .all(|(value, weight)| value.to_bits() >= least || weight.to_bits() == 0)
                };
                (is_right && size < HIGHEST, 64)
            }
        };
        let shift = is_right.then(|| (TOP - exponent_of(f32::from_bits(size))).min(most))?;
        kernel::scale(row, power_of_two(shift));
        Some(shift)
    }
}
