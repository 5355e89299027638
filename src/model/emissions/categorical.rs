//! Emissions as a table: the probability of each symbol in each state.

use core::fmt;

use super::Emissions;
use crate::{
    Error, Group, Location,
    model::{
        Entry, Listed,
        transpose::transpose_into,
        validate::{RowCheck, check, normalise},
    },
    number::{LeastNonZero, hashed},
};

/// The probability of each of `M` symbols in each of `N` states. `M` is 1 to 65,535, and N × M at most 262,144.
#[derive(Clone, Copy, PartialEq)]
pub struct Categorical<const N: usize, const M: usize> {
    /// `[symbol][state]`, so that a step reads one contiguous row.
    pub(crate) by_symbol: [[f32; N]; M],
    // These follow from the table.
    pub(crate) least: LeastNonZero,
    fingerprint: u32,
}

/// The reading of a [`Categorical`]. Callers pass any [`Symbol`](crate::Symbol), and never name this.
#[derive(Clone, Copy, Debug)]
pub struct SymbolIndex(pub(crate) i64);

impl<const N: usize, const M: usize> Categorical<N, M> {
    /// All zeros, and so not valid until it is [edited](Self::edit).
    pub(crate) const BLANK: Self = {
        assert!(M >= 1 && M <= 65_535, "a model has 1 to 65,535 symbols");
        assert!(N * M <= 262_144, "a model's states times its symbols are at most 262,144");
        Self { by_symbol: [[0.0; N]; M], least: LeastNonZero::NEW, fingerprint: 0 }
    };

    /// A table from `emission[state][symbol]`, whose rows are checked as [`Hmm::new`](crate::Hmm::new) does.
    ///
    /// # Errors
    /// [`Error::Entry`] or [`Error::RowSum`].
    pub const fn new(mut emission: [[f32; M]; N]) -> Result<Self, Error> {
        let mut table = Self::BLANK;
        check!(table.set(&mut emission));
        Ok(table)
    }

    /// The probability of each symbol, as `[state][symbol]`.
    pub const fn probabilities(&self) -> [[f32; M]; N] {
        crate::model::transposed(&self.by_symbol)
    }

    /// [`new`](Self::new), in place.
    pub(crate) const fn set(&mut self, emission: &mut [[f32; M]; N]) -> Result<(), Error> {
        let mut state = 0;
        while state < N {
            check!(normalise(RowCheck::new(Group::Emission, state), &mut [&mut emission[state]], &mut 0.0));
            state += 1;
        }
        transpose_into(&mut self.by_symbol, emission);
        self.take_values();
        Ok(())
    }

    /// Where the probabilities of `state` are in the flat table, each with its symbol.
    #[inline(always)]
    pub(crate) fn entries(state: usize) -> impl Iterator<Item = Entry> + Clone {
        (0..M).map(move |symbol| Entry { to: symbol, cell: symbol * N + state.min(N - 1) })
    }

    /// The probability of each symbol in `state`.
    #[inline(always)]
    pub(crate) fn row(&self, state: usize) -> impl Iterator<Item = f32> + Clone {
        self.by_symbol.iter().map(move |row| row[state.min(N - 1)])
    }

    /// Changes the table in place. `change` must leave each state's probabilities valid.
    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut [[f32; N]; M])) {
        change(&mut self.by_symbol);
        self.take_values();
    }

    /// Works out all that follows from the table.
    #[inline(never)]
    pub(crate) const fn take_values(&mut self) {
        let (mut rows, mut least, mut hash) = (self.by_symbol.as_slice(), LeastNonZero::NEW, 0);
        while let [row, rest @ ..] = rows {
            let mut state = 0;
            while state < N {
                least.take(row[state]);
                (hash, state) = (hashed(hash, row[state].to_bits()), state + 1);
            }
            rows = rest;
        }
        (self.least, self.fingerprint) = (least, hash);
    }
}

impl<const N: usize, const M: usize> Emissions<N> for Categorical<N, M> {
    type Reading = SymbolIndex;
    const IS_TABLE: bool = true;

    fn likelihoods(&self, reading: &SymbolIndex) -> [f32; N] {
        self.row_index(reading).and_then(|row| self.by_symbol.get(row)).map_or([0.0; N], |row| *row)
    }

    #[inline(always)]
    fn parameters(&self) -> &[[f32; N]] {
        &self.by_symbol
    }

    #[inline(always)]
    fn check(&self, reading: &SymbolIndex, at: Location) -> Result<(), Error> {
        reading.check(M, at)
    }

    fn free_parameters(&self) -> usize {
        self.by_symbol.as_flattened().iter().filter(|entry| entry.to_bits() != 0).count().saturating_sub(N)
    }

    #[inline(always)]
    fn least_in_table(&self) -> LeastNonZero {
        self.least
    }

    #[inline(always)]
    fn row_index(&self, reading: &SymbolIndex) -> Option<usize> {
        usize::try_from(reading.0).ok()
    }

    #[inline]
    fn occupy(&self, slot: &mut Option<Self>) {
        // Without optimisation, `Some(*self)` would put two copies of the table on the stack.
        *slot = const { Some(Self::BLANK) };
    }

    #[inline(always)]
    fn fingerprint(&self) -> u32 {
        self.fingerprint
    }
}

impl SymbolIndex {
    #[inline(always)]
    pub(crate) fn check(self, symbols: usize, at: Location) -> Result<(), Error> {
        if (0..symbols as i64).contains(&self.0) {
            Ok(())
        } else {
            Err(Error::Symbol { value: self.0, symbols, at })
        }
    }
}

impl<const N: usize, const M: usize> fmt::Debug for Categorical<N, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries((0..N).map(|state| Listed(self.row(state)))).finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize> defmt::Format for Categorical<N, M> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{}", self.probabilities());
    }
}
