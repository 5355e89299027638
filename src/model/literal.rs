//! Models as source code: the `hmm!` macro, and the `Display` that writes one.

use core::fmt;

use super::Hmm;
use crate::{Error, Group};

/// A model that is checked at compile time.
///
/// As a `static` it lives in flash. As a `const` it can also start a model in RAM. `end` is
/// optional, and entries are any constant numbers.
///
/// ```
/// use microhmm::{Hmm, hmm};
///
/// static GESTURE: Hmm<2, 3> = hmm! {
///     initial: [1, 0],
///     transition: [[0.7, 0.3], [0, 0.8]],
///     emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
///     end: [0, 0.2],
/// };
/// assert_eq!(GESTURE.end(), Some([0.0, 0.2]));
/// ```
///
/// A bad row does not compile:
///
/// ```compile_fail
/// let percentages = microhmm::hmm! { initial: [1], transition: [[1]], emission: [[60, 40]] };
/// ```
#[macro_export]
macro_rules! hmm {
    (
        initial: [$($initial:expr),* $(,)?],
        transition: [$([$($transition:expr),* $(,)?]),* $(,)?],
        emission: [$([$($emission:expr),* $(,)?]),* $(,)?]
        $(, end: [$($end:expr),* $(,)?])? $(,)?
    ) => {
        const {
            $crate::expect_valid($crate::hmm!(@new
                [$($initial as f32),*],
                [$([$($transition as f32),*]),*],
                [$([$($emission as f32),*]),*]
                $(, [$($end as f32),*])?
            ))
        }
    };
    (@new $initial:expr, $transition:expr, $emission:expr) => {
        $crate::Hmm::new($initial, $transition, $emission)
    };
    (@new $initial:expr, $transition:expr, $emission:expr, $end:expr) => {
        $crate::Hmm::with_end($initial, $transition, $emission, $end)
    };
}

/// Turns an error into a compile error. Only [`hmm!`] calls this, and only in a constant.
pub const fn expect_valid<const N: usize, const M: usize>(result: Result<Hmm<N, M>, Error>) -> Hmm<N, M> {
    let (group, row, fault) = match result {
        Ok(hmm) => return hmm,
        Err(Error::RowSum { group: Group::Transition, row, .. }) => {
            (Group::Transition, row, " does not sum to 1, counting its end probability if it has one")
        }
        Err(Error::RowSum { group, row, .. }) => (group, row, " does not sum to 1"),
        Err(Error::Entry { group, row, .. }) => (group, row, " has a negative, NaN or infinite entry"),
        Err(_) => unreachable!(),
    };
    // A constant can format one string and no numbers, so the message is put together by hand.
    let digits = [b'0' + (row / 100) as u8, b'0' + (row / 10 % 10) as u8, b'0' + (row % 10) as u8];
    let (_, number) = digits.split_at((row < 100) as usize + (row < 10) as usize);
    let mut pieces: &[&[u8]] = &[Group::name(group).as_bytes(), b" row ", number, fault.as_bytes()];
    let (mut message, mut length) = ([0; 96], 0);
    while let [piece, rest @ ..] = pieces {
        message.split_at_mut(length).1.split_at_mut(piece.len()).0.copy_from_slice(piece);
        (pieces, length) = (rest, length + piece.len());
    }
    match str::from_utf8(message.split_at(length).0) {
        Ok(message) => panic!("{}", message),
        Err(_) => unreachable!(),
    }
}

impl<const N: usize, const M: usize> fmt::Display for Hmm<N, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "hmm! {{\n    initial: {:?},", self.initial())?;
        write_matrix(f, Group::Transition, &self.transition())?;
        write_matrix(f, Group::Emission, &self.emission())?;
        if let Some(end) = self.end() {
            writeln!(f, "    end: {end:?},")?;
        }
        f.write_str("}")
    }
}

fn write_matrix<const K: usize>(f: &mut fmt::Formatter<'_>, group: Group, rows: &[[f32; K]]) -> fmt::Result {
    writeln!(f, "    {group}: [")?;
    for row in rows {
        writeln!(f, "        {row:?},")?;
    }
    writeln!(f, "    ],")
}
