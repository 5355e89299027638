//! The validated model.

use core::fmt;

use super::{
    Band, Chain, Links, Span, Table,
    transpose::{transpose_into, transposed},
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
    is_banded: bool,
    fingerprint: u32,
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
        mut initial: [f32; N],
        mut transition: [[f32; N]; N],
        mut emission: [[f32; M]; N],
    ) -> Result<Self, Error> {
        Self::checked(&mut initial, &mut transition, &mut emission, None)
    }

    /// A model in which sequences end. Each row of `transition` and its `end` sum to one together.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub const fn with_end(
        mut initial: [f32; N],
        mut transition: [[f32; N]; N],
        mut emission: [[f32; M]; N],
        end: [f32; N],
    ) -> Result<Self, Error> {
        Self::checked(&mut initial, &mut transition, &mut emission, Some(end))
    }

    #[inline(always)]
    const fn checked(
        initial: &mut [f32; N],
        transition: &mut [[f32; N]; N],
        emission: &mut [[f32; M]; N],
        end: Option<[f32; N]>,
    ) -> Result<Self, Error> {
        let mut hmm = Self::BLANK;
        if let Some(end) = end {
            (hmm.has_end, hmm.table.end) = (true, end);
        }
        check!(normalise(Group::Initial, 0, initial, &mut 0.0));
        let mut state = 0;
        while state < N {
            check!(normalise(Group::Transition, state, &mut transition[state], &mut hmm.table.end[state]));
            check!(normalise(Group::Emission, state, &mut emission[state], &mut 0.0));
            state += 1;
        }
        (hmm.table.initial, hmm.table.transition) = (*initial, *transition);
        transpose_into(&mut hmm.table.emission, emission);
        hmm.refresh();
        Ok(hmm)
    }

    /// All zeros, and so not valid until it is [edited](Self::edit).
    pub(crate) const BLANK: Self = {
        assert!(N >= 1 && N <= 256, "a model has 1 to 256 states");
        assert!(M >= 1 && M <= 65_535, "a model has 1 to 65,535 symbols");
        let (arrivals, sources, targets) = ([[0.0; N]; N], [Span::NONE; N], [Span::NONE; N]);
        Self {
            table: Table::ZERO,
            has_end: false,
            arrivals,
            sources,
            targets,
            shares_scale: false,
            is_banded: false,
            fingerprint: 0,
        }
    };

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

    /// Whether no move leads to an earlier state.
    pub(crate) fn is_left_right(&self) -> bool {
        self.sources.iter().enumerate().all(|(to, sources)| sources.within::<N>().end <= to + 1)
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
            links: Links { matrix, spans: &self.sources, band: self.is_banded.then_some(Band::Rising) },
        }
    }

    #[inline(always)]
    pub(crate) fn backwards(&self) -> Chain<'_, N> {
        let matrix = Matrix { rows: &self.arrivals, columns: &self.table.transition };
        Chain {
            start: self.ending(),
            links: Links { matrix, spans: &self.targets, band: self.is_banded.then_some(Band::Falling) },
        }
    }

    /// e, read as all ones in a model without ends.
    #[inline(always)]
    pub(crate) fn ending(&self) -> &[f32; N] {
        if self.has_end { &self.table.end } else { const { &[1.0; N] } }
    }

    #[inline(never)]
    const fn refresh(&mut self) {
        (self.sources, self.targets) = ([Span::NONE; N], [Span::NONE; N]);
        let (mut from, mut is_banded, mut is_dense) = (0, true, true);
        while from < N {
            let mut to = 0;
            while to < N {
                self.arrivals[to][from] = self.table.transition[from][to];
                if self.arrivals[to][from].to_bits() == 0 {
                    (is_dense, is_banded) = (false, is_banded && to != from);
                } else {
                    self.sources[to].extend(from);
                    self.targets[from].extend(to);
                    is_banded &= to.wrapping_sub(from) <= 2;
                }
                to += 1;
            }
            // A state that cannot end is as far behind, for the last step, as one that cannot be reached.
            is_dense &= !self.has_end || self.table.end[from].to_bits() != 0;
            from += 1;
        }
        let (mut cells, mut least, mut fingerprint) = (self.table.cells(), u32::MAX, self.has_end as u32);
        while let [cell, rest @ ..] = cells {
            // Zero wraps round to the top, and so is passed over.
            if cell.to_bits().wrapping_sub(1) < least {
                least = cell.to_bits() - 1;
            }
            (cells, fingerprint) =
                (rest, (fingerprint.rotate_left(5) ^ cell.to_bits()).wrapping_mul(0x9e37_79b9));
        }
        let is_plain = least >= SHARED_LEAST.to_bits() - 1;
        (self.shares_scale, self.is_banded, self.fingerprint) =
            (is_plain && is_dense, is_plain && is_banded, fingerprint);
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
