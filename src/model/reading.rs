//! The types that a reading can have, and what a stream keeps of one.

use core::fmt::Debug;

use super::SymbolIndex;
use crate::number::hashed;

/// What [`Emissions`](crate::Emissions) can read: an integer of up to 32 bits, an `f32`, or an array
/// of any of those. [`Channels`](crate::Channels) read a pair. It is sealed.
pub trait Reading: Copy + Debug + sealed::Compact {}

/// A reading that callers pass as it is, unlike a symbol or the pair that channels read.
pub trait Numeric: Reading + sealed::Compact<Stored = Self> {}

mod sealed {
    pub trait Compact {
        /// What a window keeps of a valid reading.
        type Stored: Copy + core::fmt::Debug;
        /// All zero bytes.
        const BLANK: Self::Stored;

        fn store(self) -> Self::Stored;

        fn restore(stored: Self::Stored) -> Self;

        fn add_to_hash(&self, hash: u32) -> u32;
    }
}
use sealed::Compact;

/// Any reading but a symbol, whose `Option` and label go through [`Symbol`](crate::Symbol).
pub trait NotSymbol: Reading {}

impl Reading for SymbolIndex {}

impl Compact for SymbolIndex {
    type Stored = u16;
    const BLANK: u16 = 0;

    #[inline(always)]
    fn store(self) -> u16 {
        self.0 as u16
    }

    #[inline(always)]
    fn restore(stored: u16) -> Self {
        Self(stored.into())
    }

    fn add_to_hash(&self, hash: u32) -> u32 {
        // A valid index fits 16 bits, and the invalid ones need only differ from those.
        hashed(hash, u16::try_from(self.0).map_or(u32::MAX, u32::from))
    }
}

impl<A: Reading, B: Reading> Reading for (Option<A>, Option<B>) {}
impl<A: Reading, B: Reading> NotSymbol for (Option<A>, Option<B>) {}

impl<A: Reading, B: Reading> Compact for (Option<A>, Option<B>) {
    /// Each part, and whether it is there.
    type Stored = (A::Stored, B::Stored, [bool; 2]);
    const BLANK: Self::Stored = (A::BLANK, B::BLANK, [false; 2]);

    fn store(self) -> Self::Stored {
        let (a, b) = self;
        (a.map_or(A::BLANK, A::store), b.map_or(B::BLANK, B::store), [a.is_some(), b.is_some()])
    }

    fn restore((a, b, [has_a, has_b]): Self::Stored) -> Self {
        (has_a.then(|| A::restore(a)), has_b.then(|| B::restore(b)))
    }

    fn add_to_hash(&self, hash: u32) -> u32 {
        let hash = hashed(hash, u32::from(self.0.is_some()) | u32::from(self.1.is_some()) << 1);
        let hash = self.0.map_or(hash, |a| a.add_to_hash(hash));
        self.1.map_or(hash, |b| b.add_to_hash(hash))
    }
}

macro_rules! numeric {
    ($([$($generics:tt)*] $reading:ty = $blank:expr, |$value:ident, $hash:ident| $hashed:expr;)*) => {$(
        impl<$($generics)*> Reading for $reading {}
        impl<$($generics)*> NotSymbol for $reading {}
        impl<$($generics)*> Numeric for $reading {}

        impl<$($generics)*> Compact for $reading {
            type Stored = Self;
            const BLANK: Self = $blank;

            fn store(self) -> Self {
                self
            }

            fn restore(stored: Self) -> Self {
                stored
            }

            fn add_to_hash(&self, $hash: u32) -> u32 {
                let $value = *self;
                $hashed
            }
        }
    )*};
}
numeric! {
    [] u8 = 0, |value, hash| hashed(hash, value.into());
    [] i8 = 0, |value, hash| hashed(hash, value as u32);
    [] u16 = 0, |value, hash| hashed(hash, value.into());
    [] i16 = 0, |value, hash| hashed(hash, value as u32);
    [] u32 = 0, |value, hash| hashed(hash, value);
    [] i32 = 0, |value, hash| hashed(hash, value as u32);
    [] f32 = 0.0, |value, hash| hashed(hash, value.to_bits());
    [R: Numeric, const AXES: usize] [R; AXES] = [R::BLANK; AXES],
        |value, hash| value.iter().fold(hash, |hash, axis| axis.add_to_hash(hash));
}
