//! Models as source code: the `hmm!` macro.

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
/// With `chains`, `moves` and `links` in place of `transition`, it makes a [`chains::Hmm`](crate::chains::Hmm).
/// [`Chains::joined`](crate::Chains::joined) says what they mean.
///
/// ```
/// use microhmm::{chains, hmm};
///
/// static GESTURE: chains::Hmm<3, 2, 2> = hmm! {
///     initial: [1, 0, 0],
///     chains: [3],
///     moves: [[0.7, 0.3], [0.6, 0.4], [0.8, 0]],
///     links: [[0]],
///     emission: [[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]],
///     end: [0, 0, 0.2],
/// };
/// assert_eq!(GESTURE.transition()[1], [0.0, 0.6, 0.4]);
/// ```
///
/// `emission` takes any of these forms, where `E` is again one of them:
///
/// | form | emissions |
/// | --- | --- |
/// | `[[0.9, 0.1], ..]` | [`Categorical`](crate::Categorical) |
/// | `{ means: [[20, 0.5], ..], deviations: [[2, 0.1], ..] }` | [`Gaussian`](crate::Gaussian) |
/// | `{ compact: [[237, 173], ..] }` | [`Compact`](crate::Compact), from its codes |
/// | `{ channels: [E, E] }` | [`Channels`](crate::Channels) |
/// | `{ ties: [0, 0, 1], emission: E }` | [`Tied`](crate::Tied) |
/// | `{ weight: 0.5, emission: E }` | [`Weighted`](crate::Weighted) |
/// | `(constant)` | Any, such as your own |
///
/// A bad row does not compile:
///
/// ```compile_fail
/// let percentages = microhmm::hmm! { initial: [1], transition: [[1]], emission: [[60, 40]] };
/// ```
#[macro_export]
macro_rules! hmm {
    (
        initial: $initial:tt,
        transition: $transition:tt,
        emission: $emission:tt
        $(, end: $end:tt)? $(,)?
    ) => {
        $crate::hmm!(@model $emission $crate::Dense::from_matrix(
            $crate::hmm!(@row $initial),
            $crate::hmm!(@rows $transition),
            $crate::hmm!(@end $($end)?),
        ))
    };
    (
        initial: $initial:tt,
        chains: $lengths:tt,
        moves: $moves:tt,
        links: $links:tt,
        emission: $emission:tt
        $(, end: $end:tt)? $(,)?
    ) => {
        $crate::hmm!(@model $emission $crate::Chains::joined(
            $crate::hmm!(@row $initial),
            $lengths,
            $crate::hmm!(@rows $moves),
            $crate::hmm!(@rows $links),
            $crate::hmm!(@end $($end)?),
        ))
    };
    (@model $emission:tt $transitions:expr) => {{
        // The lint takes a large model for an endless loop.
        #[allow(long_running_const_eval)]
        const { $crate::Model::from_parts($crate::expect_valid($transitions), $crate::hmm!(@emission $emission)) }
    }};
    (@emission ($constant:expr)) => { $constant };
    (@emission { means: $means:tt, deviations: $deviations:tt $(,)? }) => {
        $crate::expect_valid($crate::Gaussian::new($crate::hmm!(@rows $means), $crate::hmm!(@rows $deviations)))
    };
    (@emission { compact: $codes:expr $(,)? }) => { $crate::expect_valid($crate::Compact::from_codes($codes)) };
    (@emission { channels: [$first:tt, $second:tt $(,)?] $(,)? }) => {
        $crate::Channels($crate::hmm!(@emission $first), $crate::hmm!(@emission $second))
    };
    (@emission { ties: $ties:expr, emission: $inner:tt $(,)? }) => {
        $crate::expect_valid($crate::Tied::new($ties, $crate::hmm!(@emission $inner)))
    };
    (@emission { weight: $weight:expr, emission: $inner:tt $(,)? }) => {
        $crate::expect_valid($crate::Weighted::new($weight as f32, $crate::hmm!(@emission $inner)))
    };
    (@emission $rows:tt) => { $crate::expect_valid($crate::Categorical::new($crate::hmm!(@rows $rows))) };
    (@row [$($entry:expr),* $(,)?]) => { [$($entry as f32),*] };
    (@rows [$([$($entry:expr),* $(,)?]),* $(,)?]) => { [$([$($entry as f32),*]),*] };
    (@end) => { None };
    (@end $end:tt) => { Some($crate::hmm!(@row $end)) };
}

/// Turns an error into a compile error. Only [`hmm!`] calls this, and only in a constant.
pub const fn expect_valid<Part: Copy>(result: Result<Part, Error>) -> Part {
    let (group, row, fault) = match result {
        Ok(part) => return part,
        Err(Error::Setting { setting, .. }) => panic!("{}", setting.rule()),
        Err(Error::Mean { state, .. }) => (Group::Emission, state, " has a mean that is not finite"),
        Err(Error::Deviation { state, .. }) => {
            (Group::Emission, state, " has a deviation outside 1.2e-38 to 1e37")
        }
        Err(Error::Tie { state, .. }) => {
            (Group::Emission, state, " is tied to an emission that does not exist")
        }
        Err(Error::Lengths { .. }) => panic!("the lengths of the chains do not sum to the number of states"),
        Err(Error::NoSuchMove { from, .. }) => {
            (Group::Transition, from, " has a move that its chain has no room for")
        }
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
