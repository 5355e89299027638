//! A table of symbols at one byte for each probability.

use core::fmt;

use rand_core::Rng;

use super::{Categorical, Emissions, SymbolIndex, natural_logarithms};
use crate::{
    Error, Group, Location, Model, Sampleable, Transitions,
    kernel::Log2,
    model::{Listed, sample::draw, validate::check},
    number::{LOG_PLACES, hashed, log2_of_mantissa, power_of_two, split},
};

/// The code `255 - k` stands for k² / 2¹¹ bits. So the steps are finest among the likely symbols, which come most often.
const PLACES: u32 = 11;
/// Rounding moves the sum of a row by less than this, even with 65,535 entries.
const SLACK: f32 = 0.075;

/// A [`Categorical`] in a quarter of the bytes, for inference. [`Model::compact`] makes one.
///
/// The code 0 stands for zero, and any other code c for 2^(-(255 - c)² / 2048). A probability of 0.5 is kept to
/// 1.6%, one of 0.01 to 4.1%, and one of 1e-9 to 9%. One under 3.3e-10 is raised to that, so what was possible
/// stays so. Training changes only the transitions of such a model.
///
/// ```
/// use microhmm::{Compact, Dense, Hmm, Model, Workspace, generic::Viterbi, hmm};
///
/// const TRAINED: Hmm<2, 3> = hmm! {
///     initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.8, 0.2, 0], [0.1, 0.3, 0.6]],
/// };
/// static SMALL: Model<2, Dense<2>, Compact<2, 3>> = TRAINED.compact();
///
/// let mut path = [0; 4];
/// Viterbi::new(&SMALL).decode(&[0, 0, 2, 2], &mut path, &mut Workspace::<256>::new())?;
/// assert_eq!(path, [0, 0, 1, 1]);
/// assert_eq!(SMALL.emissions().codes()[0], [229, 186, 0]);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Compact<const N: usize, const M: usize> {
    /// `[symbol][state]`, so that a step reads one contiguous row.
    by_symbol: [[u8; N]; M],
    fingerprint: u32,
}

impl<const N: usize, const M: usize> Compact<N, M> {
    const BLANK: Self = {
        // It has the limits of a full table.
        let _ = Categorical::<N, M>::BLANK;
        Self { by_symbol: [[0; N]; M], fingerprint: 0 }
    };

    /// The nearest compact table to `table`.
    pub const fn new(table: &Categorical<N, M>) -> Self {
        let mut compact = Self::BLANK;
        let mut cells = (compact.by_symbol.as_flattened_mut(), table.by_symbol.as_flattened());
        while let ([code, codes @ ..], [probability, probabilities @ ..]) = cells {
            (*code, cells) = (nearest_code(*probability), (codes, probabilities));
        }
        compact.take_values();
        compact
    }

    /// The table that has these [`codes`](Self::codes).
    ///
    /// # Errors
    /// [`Error::RowSum`] if the probabilities of a state are further from one than rounding can take them.
    pub const fn from_codes(codes: [[u8; M]; N]) -> Result<Self, Error> {
        let (mut compact, mut state) = (Self::BLANK, 0);
        while state < N {
            check!(Self::check_row(state, &codes[state]));
            compact.set_row(state, &codes[state]);
            state += 1;
        }
        compact.take_values();
        Ok(compact)
    }

    /// The code of each probability, as `[state][symbol]`.
    pub fn codes(&self) -> [[u8; M]; N] {
        core::array::from_fn(|state| self.by_symbol.each_ref().map(|codes| codes[state.min(N - 1)]))
    }

    pub(crate) fn row(&self, state: usize) -> impl ExactSizeIterator<Item = u8> + Clone {
        self.by_symbol.iter().map(move |codes| codes[state.min(N - 1)])
    }

    pub(crate) const fn check_row(state: usize, mut codes: &[u8]) -> Result<(), Error> {
        let mut sum = 0.0;
        while let [code, rest @ ..] = codes {
            (sum, codes) = (sum + Self::probability(*code), rest);
        }
        if (sum - 1.0).abs() <= SLACK {
            Ok(())
        } else {
            Err(Error::RowSum { group: Group::Emission, row: state, sum })
        }
    }

    /// [`take_values`](Self::take_values) must follow.
    pub(crate) const fn set_row(&mut self, state: usize, codes: &[u8]) {
        let mut symbol = 0;
        while state < N && symbol < M && symbol < codes.len() {
            (self.by_symbol[symbol][state], symbol) = (codes[symbol], symbol + 1);
        }
    }

    /// Works out all that follows from the codes.
    pub(crate) const fn take_values(&mut self) {
        let (mut codes, mut hash) = (self.by_symbol.as_flattened(), 0);
        while let [code, rest @ ..] = codes {
            (codes, hash) = (rest, hashed(hash, *code as u32));
        }
        self.fingerprint = hash;
    }

    /// What a code stands for. A constant cannot call the kernel, so this sums the series of the exponential.
    pub(crate) const fn probability(code: u8) -> f32 {
        let nats = (cost(code) % (1 << PLACES)) as f32 * (core::f32::consts::LN_2 / (1 << PLACES) as f32);
        let (mut series, mut term) = (1.0, 8);
        while term > 0 {
            (series, term) = (1.0 - series * nats / term as f32, term - 1);
        }
        if code == 0 { 0.0 } else { series * power_of_two(-((cost(code) >> PLACES) as i32)) }
    }
}

/// -log₂ of what a code other than 0 stands for, with [`PLACES`] binary places.
const fn cost(code: u8) -> u32 {
    (!code as u32).pow(2)
}

const fn nearest_code(probability: f32) -> u8 {
    if probability.to_bits() == 0 {
        return 0;
    }
    let (mantissa, exponent) = split(probability);
    let wanted = -(exponent << PLACES) - (log2_of_mantissa(mantissa) >> (LOG_PLACES - PLACES));
    let mut code = u8::MAX;
    while code > 1 && 2 * wanted > (cost(code) + cost(code - 1)) as i32 {
        code -= 1;
    }
    code
}

impl<const N: usize, const M: usize, T: Transitions<N>> Model<N, T, Categorical<N, M>> {
    /// The same model with a [`Compact`] table. In a constant, only that one takes flash.
    pub const fn compact(&self) -> Model<N, T, Compact<N, M>> {
        Model::from_parts(self.transitions, Compact::new(&self.emissions))
    }
}

impl<const N: usize, const M: usize> Emissions<N> for Compact<N, M> {
    type Reading = SymbolIndex;
    const IN_LOGARITHMS: bool = true;
    const CAN_GIVE_INVALID: bool = false;

    fn likelihoods(&self, reading: &SymbolIndex) -> [f32; N] {
        natural_logarithms(self, reading)
    }

    /// Empty, since the codes are not `f32`s.
    fn parameters(&self) -> &[[f32; N]] {
        &[]
    }

    fn free_parameters(&self) -> usize {
        self.by_symbol.as_flattened().iter().filter(|&&code| code != 0).count().saturating_sub(N)
    }

    fn check(&self, reading: &SymbolIndex, at: Location) -> Result<(), Error> {
        reading.check(M, at)
    }

    fn log2_likelihoods(&self, reading: &SymbolIndex, out: &mut [Log2; N]) -> Option<()> {
        for (out, &code) in out.iter_mut().zip(self.by_symbol.get(usize::try_from(reading.0).ok()?)?) {
            *out = if code == 0 {
                Log2::OF_ZERO
            } else {
                Log2(-i64::from(cost(code)) << (Log2::PLACES - PLACES))
            };
        }
        Some(())
    }

    fn fingerprint(&self) -> u32 {
        self.fingerprint
    }
}

impl<const N: usize, const M: usize> Sampleable<N> for Compact<N, M> {
    type Drawn = u16;

    fn draw(&self, state: usize, rng: &mut impl Rng) -> u16 {
        let row = self.row(state).map(Self::probability);
        let sum: f32 = row.clone().sum();
        draw(row.map(|probability| probability / sum).enumerate(), rng) as u16
    }
}

impl<const N: usize, const M: usize> fmt::Debug for Compact<N, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Compact").field(&Listed((0..N).map(|state| Listed(self.row(state))))).finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize> defmt::Format for Compact<N, M> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Compact({})", self.codes());
    }
}
