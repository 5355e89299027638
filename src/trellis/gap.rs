//! Many steps without a reading: α Aⁿ, by repeated squaring of A.

use core::mem::swap;

use super::{
    Alpha,
    row::{Kind, LOWEST_LEVEL, Tag, lowered_level},
};
use crate::{Transitions, kernel::ExtendedF32};

/// A power of A, as `[from][to]`.
pub type Power<const N: usize> = [[ExtendedF32; N]; N];

/// Takes `alpha`, which has had a step, through `steps` missing readings. `None` if no sequence lasts that
/// long, and `alpha` is then spoilt.
pub fn pass<const N: usize>(
    transitions: &impl Transitions<N>,
    alpha: &mut Alpha<N>,
    mut steps: u32,
    [power, square]: &mut [Power<N>; 2],
) -> Option<()> {
    let (mut power, mut square) = (power, square);
    power.as_flattened_mut().fill(ExtendedF32::ZERO);
    (0..N).for_each(|to| {
        transitions
            .for_each_move_into(to, |into| power[into.from % N][to % N] = ExtendedF32::new(into.probability));
    });
    let mut row = core::array::from_fn(|state| alpha.row.numbers().get(state).times(1.0).normalised());
    // The levels that have been taken out of `power`, and out of `row`.
    let (mut of_power, mut of_row) = (0, lower(&mut row)?);
    loop {
        if steps & 1 != 0 {
            row = times(&row, power);
            of_row += of_power + lower(&mut row)?;
        }
        steps >>= 1;
        if steps == 0 {
            break;
        }
        square.iter_mut().zip(&*power).for_each(|(square, row)| *square = times(row, power));
        swap(&mut power, &mut square);
        of_power = 2 * of_power + lower(power.as_flattened_mut())?;
    }
    for ((value, level), number) in alpha.row.values.iter_mut().zip(&mut alpha.row.levels).zip(row) {
        (*value, *level) = (number.value, number.level.max(LOWEST_LEVEL));
    }
    alpha.row.tag = Tag::of(Kind::EXTENDED);
    alpha.exponent = alpha.exponent.wrapping_add(of_row * i64::from(ExtendedF32::LEVEL_BITS));
    Some(())
}

fn times<const N: usize>(row: &[ExtendedF32; N], matrix: &Power<N>) -> [ExtendedF32; N] {
    let mut sums = [ExtendedF32::ZERO; N];
    for (number, moves) in row.iter().zip(matrix).filter(|(number, _)| !number.is_zero()) {
        for (sum, &entry) in sums.iter_mut().zip(moves).filter(|(_, entry)| !entry.is_zero()) {
            *sum = sum.plus(number.times_extended(entry));
        }
    }
    sums.iter_mut().for_each(|sum| *sum = sum.normalised());
    sums
}

/// Makes the highest level zero, and returns what it was. `None` if every number is zero.
fn lower(numbers: &mut [ExtendedF32]) -> Option<i64> {
    let top = numbers.iter().filter(|number| !number.is_zero()).map(|number| number.level).max()?;
    for number in numbers.iter_mut().filter(|number| !number.is_zero()) {
        number.level = lowered_level(number.level, top);
    }
    Some(top.into())
}
