//! Plain steps over a short window of readings, whose weights were kept and need no checking again.

use super::{
    check::{Check, LOWEST, SIZES},
    weighted_step,
};
use crate::{
    kernel,
    model::{Transitions, Weights},
    number::{exponent_of, power_of_two},
    trellis::{
        Alpha, Row,
        row::{Kind, Tag},
    },
};

/// β starts at a size of 2 to this power, and is shifted back there once it is under [`LOW`]. That is well before
/// it leaves the range of a shared scale, so no step needs the row before it to be kept.
const TOP: i32 = 40;
const LOW: u32 = power_of_two(4).to_bits();

/// The weights may be of any size, since an earlier model may have given them.
#[inline(always)]
fn check_for<const N: usize>(transitions: &impl Transitions<N>) -> Check {
    if transitions.shape().is_mixing { Check::Size } else { Check::EachState }
}

/// A step forward. `None` if a shared scale may not be right, and nothing has changed.
#[inline(always)]
pub fn step_with_weights<const N: usize>(
    transitions: &impl Transitions<N>,
    alpha: &mut Alpha<N>,
    values: &[f32; N],
) -> Option<()> {
    let matrix = transitions.matrix().filter(|_| alpha.row.tag.kind.is_shared())?;
    weighted_step(matrix, alpha, Weights { values, exponent: 0, has_dropped: false }, || {
        check_for(transitions)
    })
}

/// Writes β of the reading before a window of some `length`, to some scale. `numbers` gives what is kept of each
/// reading by its place from 1, and a missing reading for 0. `None` if a shared scale may not be right.
#[inline(always)]
pub fn window_beta<'a, const N: usize>(
    transitions: &impl Transitions<N>,
    length: usize,
    numbers: impl Fn(usize) -> &'a [f32; N],
    weights: impl for<'b> Fn(&'b [f32; N], &'b mut Option<[f32; N]>) -> Option<Weights<'b, N>>,
    out: &mut Row<N>,
) -> Option<()> {
    let reversed = transitions.matrix()?.transposed();
    let check = check_for(transitions);
    let unchecked_sizes = core::hint::black_box(if check == Check::Size { LOWEST + SIZES - LOW } else { 0 });
    let (mut row, mut scratch, mut place) = ([0.0; N], None, length);
    let newest = weights(numbers(place), &mut scratch).filter(|&weights| !check.refuses(weights))?;
    kernel::lanes!(state in N => row[state] = kernel::mul(newest.values[state], power_of_two(TOP)));
    let mut size = kernel::sum(&row);
    loop {
        if size.to_bits().wrapping_sub(LOW) >= unchecked_sizes {
            kernel::rarely();
            check.passes(&row, size).then_some(())?;
            if size.to_bits() < LOW {
                kernel::scale(&mut row, power_of_two(TOP - exponent_of(size)));
            }
        }
        let Some(earlier) = place.checked_sub(1) else { break };
        let mut scratch = None;
        let weights = weights(numbers(earlier), &mut scratch).filter(|&weights| !check.refuses(weights))?;
        (size, place) = (kernel::forward_step(&mut row, reversed, weights.values), earlier);
    }
    kernel::copy(&mut out.values, &row);
    out.tag = Tag::of(Kind::FIRST_SHARED);
    Some(())
}
