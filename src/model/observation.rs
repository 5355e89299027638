//! What callers pass for one step: a reading, which may be missing, and may have a label.

use super::{Emissions, Labelled, Likelihoods, NotSymbol, Numeric, Reading, Symbol, SymbolIndex};
use crate::{Error, Location};

/// What the algorithms take for one step of a model with `N` states, whose readings have the type `R`.
///
/// It is any [`StreamObservation`]. An [`Hmm`](crate::Hmm) also takes your own likelihood for each
/// state, as `[f32; N]`, in place of a symbol. They follow the rules of
/// [`Likelihoods`](crate::Likelihoods), which is the model to use if there are no symbols at all.
///
/// ```
/// use microhmm::{Filter, hmm};
///
/// let room = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.8, 0.2], [0.3, 0.7]] };
/// let mut filter = Filter::new();
/// filter.update(&room, 0)?;
/// filter.update(&room, [0.01, 0.99])?; // a second opinion
/// assert!(filter.belief()[1] > 0.9);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub trait Observation<const N: usize, R = SymbolIndex> {
    /// Whether this stands in for the model's emissions.
    #[doc(hidden)]
    const IS_LIKELIHOODS: bool = false;

    // Other crates cannot name `Evidence`, which seals the trait.
    #[doc(hidden)]
    fn evidence(&self) -> Evidence<'_, R, N>;

    /// As [`Symbol::integer_bytes`].
    #[doc(hidden)]
    #[inline(always)]
    fn integer_bytes(_: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }
}

/// An observation that a stream can keep, for a model whose readings have the type `R`.
///
/// It is a reading; an `Option` of one, in which `None` is a missing reading; or either of those
/// [`Labelled`]. For an [`Hmm`](crate::Hmm), it is any [`Symbol`]. For
/// [`Channels`](crate::Channels), a reading is a pair with one of these for each channel.
pub trait StreamObservation<R = SymbolIndex> {
    // Other crates cannot name `Parts`, which seals the trait.
    #[doc(hidden)]
    fn parts(&self) -> Parts<R>;

    /// As [`Symbol::integer_bytes`].
    #[doc(hidden)]
    #[inline(always)]
    fn integer_bytes(_: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }
}

/// What is known about one step.
#[derive(Clone, Copy)]
pub struct Parts<R> {
    pub reading: Option<R>,
    pub label: Option<Label>,
}

/// The states that a step is known to be among: the `first`, and some `more` that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Label {
    pub first: usize,
    pub more: u8,
}

impl Label {
    /// The most states that a stream can keep as one label.
    pub const MOST_STATES: usize = 127;

    pub const fn of_state(first: usize) -> Self {
        Self { first, more: 0 }
    }

    pub fn last(self) -> usize {
        self.first.saturating_add(self.more.into())
    }

    pub fn allows(self, state: usize) -> bool {
        state.wrapping_sub(self.first) <= self.more.into()
    }
}

impl Parts<SymbolIndex> {
    /// Refuses a symbol or a label that is out of range, for a caller that has no model.
    #[inline(always)]
    pub fn check<const N: usize>(self, symbols: usize, position: u64) -> Result<(), Error> {
        self.reading.map_or(Ok(()), |symbol| symbol.check(symbols, Location::at(position)))?;
        Evidence::<_, N>::Parts(Parts { reading: None, label: self.label }).check(&Likelihoods, position)
    }
}

/// Every kind of observation in one form. Once inlined, only the caller's kind is left.
#[derive(Clone, Copy)]
pub enum Evidence<'a, R, const N: usize> {
    Parts(Parts<R>),
    Likelihoods(&'a [f32; N]),
}

impl<S: Symbol> StreamObservation for S {
    #[inline(always)]
    fn parts(&self) -> Parts<SymbolIndex> {
        Parts { reading: self.index().map(SymbolIndex), label: self.state().map(Label::of_state) }
    }

    #[inline(always)]
    fn integer_bytes(symbols: &[Self]) -> Option<&[u8]> {
        <S as Symbol>::integer_bytes(symbols)
    }
}

impl<R: Numeric> StreamObservation<R> for R {
    #[inline(always)]
    fn parts(&self) -> Parts<R> {
        Parts { reading: Some(*self), label: None }
    }
}

impl<A, B, First: StreamObservation<A>, Second: StreamObservation<B>>
    StreamObservation<(Option<A>, Option<B>)> for (First, Second)
{
    fn parts(&self) -> Parts<(Option<A>, Option<B>)> {
        let (first, second) = (self.0.parts(), self.1.parts());
        Parts { reading: Some((first.reading, second.reading)), label: first.label.or(second.label) }
    }
}

impl<R: NotSymbol, S: StreamObservation<R>> StreamObservation<R> for Option<S> {
    #[inline(always)]
    fn parts(&self) -> Parts<R> {
        self.as_ref().map_or(Parts { reading: None, label: None }, S::parts)
    }
}

impl<R: NotSymbol, S: StreamObservation<R>> StreamObservation<R> for Labelled<S> {
    #[inline(always)]
    fn parts(&self) -> Parts<R> {
        Parts { label: self.state.map(Label::of_state), ..self.symbol.parts() }
    }
}

impl<R, S: StreamObservation<R>, const N: usize> Observation<N, R> for S {
    #[inline(always)]
    fn evidence(&self) -> Evidence<'_, R, N> {
        Evidence::Parts(self.parts())
    }

    #[inline(always)]
    fn integer_bytes(symbols: &[Self]) -> Option<&[u8]> {
        <S as StreamObservation<R>>::integer_bytes(symbols)
    }
}

impl<const N: usize> Observation<N> for [f32; N] {
    const IS_LIKELIHOODS: bool = true;

    #[inline(always)]
    fn evidence(&self) -> Evidence<'_, SymbolIndex, N> {
        Evidence::Likelihoods(self)
    }
}

/// What a stream keeps of a valid observation: four bytes, for a symbol.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(4))]
pub struct Stored<R: Reading> {
    reading: R::Stored,
    /// The label's first state in the low byte, then how many states it has (0 for no label), and [`HAS_READING`].
    flags: u16,
}

const HAS_READING: u16 = 1 << 15;

impl<R: Reading> Stored<R> {
    /// A missing reading without a label. It is all zero bytes.
    pub const MISSING: Self = Self { reading: R::BLANK, flags: 0 };

    #[inline(always)]
    pub fn of(observation: &impl StreamObservation<R>) -> Self {
        let Parts { reading, label } = observation.parts();
        let flags = label.map_or(0, |label| label.first as u16 | (u16::from(label.more) + 1) << 8);
        match reading {
            Some(reading) => Self { reading: reading.store(), flags: flags | HAS_READING },
            None => Self { flags, ..Self::MISSING },
        }
    }
}

impl<R: Reading> StreamObservation<R> for Stored<R> {
    #[inline(always)]
    fn parts(&self) -> Parts<R> {
        Parts {
            reading: (self.flags & HAS_READING != 0).then(|| R::restore(self.reading)),
            label: (((self.flags & !HAS_READING) >> 8) as u8)
                .checked_sub(1)
                .map(|more| Label { first: usize::from(self.flags as u8), more }),
        }
    }
}

/// Refuses the first invalid observation from `start` on.
pub fn check_from<E: Emissions<N>, const N: usize>(
    emissions: &E,
    observations: &[impl Observation<N, E::Reading>],
    start: usize,
) -> Result<(), Error> {
    let rest = observations.get(start..).unwrap_or_default();
    rest.iter()
        .zip(start..)
        .try_for_each(|(observation, t)| observation.evidence().check(emissions, t as u64))
}
