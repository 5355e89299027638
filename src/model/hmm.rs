//! The validated model.

use core::{fmt, ops::Range};

use super::{
    Table,
    table::{transpose_into, transposed},
    validate::{check, normalise},
};
use crate::{Error, Group, kernel::Matrix, number::power_of_two};

/// While no probability is below this (about 6e-11), all states can share one scale.
pub const SHARED_LEAST: f32 = power_of_two(-34);

/// A discrete hidden Markov model with `N` states and `M` symbols. It is always valid.
///
/// Write one with [`hmm!`](crate::hmm!) to have it checked at compile time and kept in flash.
/// `Display` prints such a literal, which reads back bit for bit.
///
/// `N` is 1 to 256 and `M` is 1 to 65,535. Other sizes do not compile:
///
/// ```compile_fail
/// let no_symbols = microhmm::Hmm::<1, 0>::new([1.0], [[1.0]], [[]]);
/// ```
/// ```compile_fail
/// let no_states = microhmm::Hmm::<0, 1>::new([], [], []);
/// ```
/// ```compile_fail
/// let too_many = microhmm::Hmm::<257, 1>::new([0.0; 257], [[0.0; 257]; 257], [[1.0]; 257]);
/// ```
#[derive(Clone, PartialEq)]
pub struct Hmm<const N: usize, const M: usize> {
    table: Table<N, M>,
    has_end: bool,
    // The rest follows from the table, and is kept to make steps quick.
    /// `[to][from]`
    arrivals: [[f32; N]; N],
    sources: [Span; N],
    targets: [Span; N],
    shares_scale: bool,
    fingerprint: u32,
}

/// The first and the last entry of a row or column that is not zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    first: u8,
    last: u8,
}

/// The transitions, seen in one direction of time.
#[derive(Clone, Copy)]
pub struct Links<'a, const N: usize> {
    pub matrix: Matrix<'a, N>,
    /// The span of each column of `matrix`.
    pub spans: &'a [Span; N],
}

/// A model, seen in one direction of time. Backwards, π and e change places and A is transposed.
#[derive(Clone, Copy)]
pub struct Chain<'a, const N: usize> {
    pub start: &'a [f32; N],
    pub links: Links<'a, N>,
    pub finish: &'a [f32; N],
}

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// A model from its initial probabilities, `transition[from][to]` and `emission[state][symbol]`.
    ///
    /// A row that sums to within 0.025 of one is scaled to one. Within 1e-6, it keeps its bits.
    ///
    /// ```
    /// use microhmm::Hmm;
    ///
    /// let die = Hmm::new([1.0], [[1.0]], [[0.17; 6]])?;
    /// assert!((die.emission()[0][0] - 1.0 / 6.0).abs() < 1e-7);
    /// let error = Hmm::new([1.0], [[1.0]], [[60.0, 40.0]]).unwrap_err();
    /// assert_eq!(error.to_string(), "emission row 0 sums to 100, not 1");
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Entry`] or [`Error::RowSum`].
    pub const fn new(
        initial: [f32; N],
        transition: [[f32; N]; N],
        emission: [[f32; M]; N],
    ) -> Result<Self, Error> {
        Self::checked(initial, transition, emission, None)
    }

    /// A model in which sequences end. Each row of `transition` and its `end` sum to one together.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub const fn with_end(
        initial: [f32; N],
        transition: [[f32; N]; N],
        emission: [[f32; M]; N],
        end: [f32; N],
    ) -> Result<Self, Error> {
        Self::checked(initial, transition, emission, Some(end))
    }

    const fn checked(
        mut initial: [f32; N],
        mut transition: [[f32; N]; N],
        mut emission: [[f32; M]; N],
        end: Option<[f32; N]>,
    ) -> Result<Self, Error> {
        let (has_end, mut end) = match end {
            Some(end) => (true, end),
            None => (false, [0.0; N]),
        };
        check!(normalise(Group::Initial, 0, &mut initial, &mut 0.0));
        let mut state = 0;
        while state < N {
            check!(normalise(Group::Transition, state, &mut transition[state], &mut end[state]));
            check!(normalise(Group::Emission, state, &mut emission[state], &mut 0.0));
            state += 1;
        }
        Ok(Self::from_table(Table { initial, transition, emission: transposed(&emission), end }, has_end))
    }

    /// A model from a table whose rows are already valid.
    pub(crate) const fn from_table(table: Table<N, M>, has_end: bool) -> Self {
        const { assert!(N >= 1 && N <= 256, "a model has 1 to 256 states") };
        const { assert!(M >= 1 && M <= 65_535, "a model has 1 to 65,535 symbols") };
        let spans = [Span::FIRST; N];
        let mut hmm = Self {
            table,
            has_end,
            arrivals: [[0.0; N]; N],
            sources: spans,
            targets: spans,
            shares_scale: false,
            fingerprint: 0,
        };
        hmm.refresh();
        hmm
    }

    /// The probability of starting in each state.
    pub const fn initial(&self) -> [f32; N] {
        self.table.initial
    }

    /// The probability of each move, as `[from][to]`.
    pub const fn transition(&self) -> [[f32; N]; N] {
        self.table.transition
    }

    /// The probability of each symbol, as `[state][symbol]`.
    pub const fn emission(&self) -> [[f32; M]; N] {
        transposed(&self.table.emission)
    }

    /// The probability of ending in each state, if the model has ends.
    pub const fn end(&self) -> Option<[f32; N]> {
        if self.has_end { Some(self.table.end) } else { None }
    }

    #[inline(always)]
    pub(crate) const fn table(&self) -> &Table<N, M> {
        &self.table
    }

    #[inline(always)]
    pub(crate) const fn has_end(&self) -> bool {
        self.has_end
    }

    /// Whether no state can fall so far behind the others that it needs an exponent of its own.
    #[inline(always)]
    pub(crate) const fn shares_scale(&self) -> bool {
        self.shares_scale
    }

    /// A hash of the parameters, by which work that spans calls can tell that its model changed.
    #[inline(always)]
    pub(crate) const fn fingerprint(&self) -> u32 {
        self.fingerprint
    }

    /// Changes the model in place. `change` must leave every row valid.
    pub(crate) fn edit(&mut self, has_end: bool, change: impl FnOnce(&mut Table<N, M>)) {
        change(&mut self.table);
        self.has_end = has_end;
        self.refresh();
    }

    #[inline(always)]
    pub(crate) fn forwards(&self) -> Chain<'_, N> {
        let matrix = Matrix { rows: &self.table.transition, columns: &self.arrivals };
        Chain {
            start: &self.table.initial,
            links: Links { matrix, spans: &self.sources },
            finish: self.ending(),
        }
    }

    #[inline(always)]
    pub(crate) fn backwards(&self) -> Chain<'_, N> {
        let matrix = Matrix { rows: &self.arrivals, columns: &self.table.transition };
        Chain {
            start: self.ending(),
            links: Links { matrix, spans: &self.targets },
            finish: &self.table.initial,
        }
    }

    /// e, read as all ones in a model without ends.
    #[inline(always)]
    pub(crate) fn ending(&self) -> &[f32; N] {
        if self.has_end { &self.table.end } else { const { &[1.0; N] } }
    }

    const fn refresh(&mut self) {
        let Table { initial, transition, emission, end } = &self.table;
        transpose_into(&mut self.arrivals, transition);
        let mut state = 0;
        while state < N {
            self.sources[state] = Span::of(&self.arrivals[state]);
            self.targets[state] = Span::of(&transition[state]);
            state += 1;
        }
        (self.shares_scale, self.fingerprint) = (true, 0);
        let mut parts: &[(&[f32], bool)] = &[
            (initial, true),
            (transition.as_flattened(), false),
            (emission.as_flattened(), true),
            (end, !self.has_end),
        ];
        while let &[(mut entries, zero_allowed), ref later @ ..] = parts {
            while let [entry, rest @ ..] = entries {
                let bits = entry.to_bits();
                if bits < SHARED_LEAST.to_bits() && !(zero_allowed && bits == 0) {
                    self.shares_scale = false;
                }
                self.fingerprint = (self.fingerprint.rotate_left(5) ^ bits).wrapping_mul(0x9e37_79b9);
                entries = rest;
            }
            parts = later;
        }
    }
}

impl Span {
    pub const FIRST: Self = Self { first: 0, last: 0 };

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        usize::from(self.first)..usize::from(self.last) + 1
    }

    /// The elements of two slices, side by side, within the span.
    #[inline(always)]
    pub fn of_both<'a, A, B>(self, a: &'a [A], b: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
        a.get(self.range()).unwrap_or_default().iter().zip(b.get(self.range()).unwrap_or_default())
    }

    const fn of(mut entries: &[f32]) -> Self {
        let mut first = 0;
        while let [entry, rest @ ..] = entries
            && entry.to_bits() == 0
            && !rest.is_empty()
        {
            entries = rest;
            first += 1;
        }
        while let [rest @ .., entry] = entries
            && entry.to_bits() == 0
            && !rest.is_empty()
        {
            entries = rest;
        }
        Self { first: first as u8, last: (first + entries.len() - 1) as u8 }
    }
}

impl<const N: usize, const M: usize> fmt::Debug for Hmm<N, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hmm")
            .field("initial", &self.initial())
            .field("transition", &self.transition())
            .field("emission", &self.emission())
            .field("end", &self.end())
            .finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize> defmt::Format for Hmm<N, M> {
    fn format(&self, f: defmt::Formatter<'_>) {
        let (initial, transition, emission, end) =
            (self.initial(), self.transition(), self.emission(), self.end());
        defmt::write!(
            f,
            "Hmm {{ initial: {}, transition: {}, emission: {}, end: {} }}",
            initial,
            transition,
            emission,
            end
        );
    }
}
