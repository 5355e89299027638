//! Models as source code: the `hmm!` macro, and the `Display` that writes one.

use core::fmt;

use super::{Categorical, Chains, Model};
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
/// [`Chains::joined`] says what they mean.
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
        $crate::hmm!(@constant $crate::hmm!(@dense
            $crate::hmm!(@row $initial),
            $crate::hmm!(@rows $transition),
            $crate::hmm!(@rows $emission)
            $(, $crate::hmm!(@row $end))?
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
        $crate::hmm!(@constant $crate::with_chains(
            $crate::Chains::joined(
                $crate::hmm!(@row $initial),
                $lengths,
                $crate::hmm!(@rows $moves),
                $crate::hmm!(@rows $links),
                $crate::hmm!(@end $($end)?),
            ),
            $crate::hmm!(@rows $emission),
        ))
    };
    (@constant $result:expr) => {{
        // The lint takes a large model for an endless loop.
        #[allow(long_running_const_eval)]
        const { $crate::expect_valid($result) }
    }};
    (@dense $initial:expr, $transition:expr, $emission:expr) => {
        $crate::Hmm::new($initial, $transition, $emission)
    };
    (@dense $initial:expr, $transition:expr, $emission:expr, $end:expr) => {
        $crate::Hmm::with_end($initial, $transition, $emission, $end)
    };
    (@row [$($entry:expr),* $(,)?]) => { [$($entry as f32),*] };
    (@rows [$([$($entry:expr),* $(,)?]),* $(,)?]) => { [$([$($entry as f32),*]),*] };
    (@end) => { None };
    (@end $end:tt) => { Some($crate::hmm!(@row $end)) };
}

/// Only [`hmm!`] calls this.
pub const fn with_chains<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    chains: Result<Chains<N, WIDTH, K>, Error>,
    emission: [[f32; M]; N],
) -> Result<Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>, Error> {
    match (chains, Categorical::new(emission)) {
        (Ok(transitions), Ok(emissions)) => Ok(Model { transitions, emissions }),
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

/// Turns an error into a compile error. Only [`hmm!`] calls this, and only in a constant.
pub const fn expect_valid<const N: usize, T: Copy, E: Copy>(
    result: Result<Model<N, T, E>, Error>,
) -> Model<N, T, E> {
    let (group, row, fault) = match result {
        Ok(Model { transitions, emissions }) => return Model { transitions, emissions },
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

impl<const N: usize, const M: usize, const WIDTH: usize, const K: usize> fmt::Display
    for Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chains = &self.transitions;
        writeln!(f, "hmm! {{\n    initial: {:?},", self.initial())?;
        if WIDTH > 0 {
            writeln!(f, "    chains: {:?},", chains.lengths())?;
            write_rows(f, "moves", chains.moves())?;
        }
        write_rows(f, if WIDTH > 0 { "links" } else { "transition" }, &chains.table.0.0)?;
        write_rows(f, "emission", (0..N).map(|state| Listed(self.emissions.row(state))))?;
        if let Some(end) = self.end() {
            writeln!(f, "    end: {end:?},")?;
        }
        f.write_str("}")
    }
}

fn write_rows(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    rows: impl IntoIterator<Item: fmt::Debug>,
) -> fmt::Result {
    writeln!(f, "    {name}: [")?;
    for row in rows {
        writeln!(f, "        {row:?},")?;
    }
    writeln!(f, "    ],")
}

/// Prints as an array of these numbers would, with no such array on the stack.
pub struct Listed<I>(pub I);

impl<I: Iterator<Item = f32> + Clone> fmt::Debug for Listed<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.clone()).finish()
    }
}
