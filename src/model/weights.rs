//! An observation as *weights*: one number for each state, which is all that the trellis sees of it.
//!
//! The weight of a state is the likelihood of the reading there, or zero if a label rules it out.

use super::{Emissions, Evidence, Parts, Reading};
use crate::{
    Error, Location,
    error::is_within,
    kernel::{ExtendedF32, rarely},
    number::{FRACTION_BITS, LOG_PLACES, exponent_of, log2_of_ln, mantissa_of_log2, shifted},
};

/// Weights as plain numbers, none over one: bⱼ = `values[j]` × 2^`exponent`.
///
/// One that is too small for that reads as the least normal f32, so that only a true zero is zero.
#[derive(Clone, Copy)]
pub struct Weights<'a, const N: usize> {
    pub values: &'a [f32; N],
    pub exponent: i32,
}

/// Weights of any size: bⱼ = `values[j]` × 2^(64 `levels[j]`).
#[derive(Clone, Copy)]
pub struct ExtendedWeights<'a, const N: usize> {
    pub values: &'a [f32; N],
    pub levels: &'a [i32; N],
}

impl<'a, const N: usize> ExtendedWeights<'a, N> {
    #[inline(always)]
    pub const fn plain(values: &'a [f32; N]) -> Self {
        Self { values, levels: const { &[0; N] } }
    }

    /// `number` times the weight of `state`, normalised. It is a normalised number, or a sum of such.
    #[inline(always)]
    pub fn weigh(self, state: usize, number: ExtendedF32) -> ExtendedF32 {
        let (Some(&value), Some(&level)) = (self.values.get(state), self.levels.get(state)) else {
            return ExtendedF32::ZERO;
        };
        let product = number.weighed(value);
        if level == 0 { product } else { product.raised(level) }
    }
}

/// The likelihoods of a reading, as the emissions or the caller give them. A label is not applied.
pub enum Given<'a, const N: usize> {
    /// Probabilities, which are known to be valid.
    Table(&'a [f32; N]),
    Plain([f32; N]),
    Logarithms([f32; N]),
}

impl<R: Reading, const N: usize> Evidence<'_, R, N> {
    /// `None` if the reading is invalid. The numbers themselves are yet to be checked.
    #[inline(always)]
    pub fn given<E: Emissions<N, Reading = R>>(self, emissions: &E) -> Option<Given<'_, N>> {
        Some(match self {
            Self::Likelihoods(own) => Given::Plain(*own),
            Self::Parts(Parts { reading: Some(reading), .. }) if emissions.least_in_table().is_some() => {
                Given::Table(emissions.parameters().get(emissions.row_index(&reading)?)?)
            }
            Self::Parts(Parts { reading: Some(reading), .. }) if !E::is_missing(&reading) => {
                emissions.check(&reading, Location::at(0)).ok()?;
                let numbers = emissions.likelihoods(&reading);
                if E::IN_LOGARITHMS { Given::Logarithms(numbers) } else { Given::Plain(numbers) }
            }
            Self::Parts(_) => {
                rarely();
                Given::Table(const { &[1.0; N] })
            }
        })
    }

    /// The weights as plain numbers. `None` if the observation is invalid, or is one of the rare
    /// valid ones that only [`extended_weights`](Self::extended_weights) takes.
    #[inline(always)]
    pub fn weights<'a>(
        self,
        emissions: &'a impl Emissions<N, Reading = R>,
        scratch: &'a mut Option<[f32; N]>,
    ) -> Option<Weights<'a, N>> {
        let (table, exponent) = match self.given(emissions)? {
            Given::Table(row) => (Some(row), 0),
            Given::Plain(numbers) => (None, scale_to_one(scratch.insert(numbers))?),
            Given::Logarithms(numbers) => (None, exponentiate(scratch.insert(numbers))?),
        };
        Some(Weights { values: self.labelled(table, scratch)?, exponent })
    }

    /// The weights, exactly. `None` if the observation is invalid.
    #[inline(always)]
    pub fn extended_weights<'a>(
        self,
        emissions: &'a impl Emissions<N, Reading = R>,
        scratch: &'a mut (Option<[f32; N]>, Option<[i32; N]>),
    ) -> Option<ExtendedWeights<'a, N>> {
        let (values, levels) = scratch;
        let given = self.given(emissions).filter(|given| given.invalid().is_none())?;
        let table = match given {
            Given::Table(row) => Some(row),
            Given::Plain(numbers) => {
                // The kernels would misread the sign of -0.0.
                values.insert(numbers).iter_mut().for_each(|value| *value = value.abs());
                None
            }
            Given::Logarithms(numbers) => {
                for (value, level) in values.insert(numbers).iter_mut().zip(levels.insert([0; N])) {
                    let (mantissa, exponent) = split_logarithm(*value);
                    let weight = ExtendedF32::with_exponent(mantissa, exponent);
                    (*value, *level) = (weight.value, if weight.is_zero() { 0 } else { weight.level });
                }
                None
            }
        };
        let plain = ExtendedWeights::plain(self.labelled(table, values)?);
        Some(ExtendedWeights { levels: levels.as_ref().unwrap_or(plain.levels), ..plain })
    }

    /// The row of a `table`, or else what is in `scratch`, with zeros for the states that a label rules out.
    #[inline(always)]
    fn labelled<'a>(
        self,
        table: Option<&'a [f32; N]>,
        scratch: &'a mut Option<[f32; N]>,
    ) -> Option<&'a [f32; N]> {
        let Some(label) = self.label() else { return table.or(scratch.as_ref()) };
        rarely();
        let weight = *table.or(scratch.as_ref())?.get(label)?;
        let values = scratch.insert([0.0; N]);
        *values.get_mut(label)? = weight;
        Some(values)
    }

    /// The index of the weights in the emissions' table, if they are simply a row of that. It may be out of range.
    #[inline(always)]
    pub fn table_row(self, emissions: &impl Emissions<N, Reading = R>) -> Option<usize> {
        match self {
            Self::Parts(Parts { reading: Some(reading), label: None }) => emissions.row_index(&reading),
            _ => None,
        }
    }

    /// The state that the step is known to be in.
    #[inline(always)]
    pub fn label(self) -> Option<usize> {
        match self {
            Self::Parts(parts) => parts.label,
            Self::Likelihoods(_) => None,
        }
    }

    /// The reading that the emissions learn from.
    #[inline(always)]
    pub fn reading<E: Emissions<N, Reading = R>>(self) -> Option<R> {
        match self {
            Self::Parts(parts) => parts.reading.filter(|reading| !E::is_missing(reading)),
            Self::Likelihoods(_) => None,
        }
    }

    /// Whether the reading is missing, in any of the forms of that.
    #[inline(always)]
    pub fn is_missing<E: Emissions<N, Reading = R>>(self) -> bool {
        match self {
            Self::Parts(_) => self.reading::<E>().is_none(),
            Self::Likelihoods(own) => <crate::Likelihoods as Emissions<N>>::is_missing(own),
        }
    }

    /// Whether the reading is missing, and there is no label either.
    #[inline(always)]
    pub fn says_nothing<E: Emissions<N, Reading = R>>(self) -> bool {
        self.is_missing::<E>() && self.label().is_none()
    }

    /// What is wrong with the observation itself, if anything.
    #[inline(always)]
    pub fn check<E: Emissions<N, Reading = R>>(self, emissions: &E, position: u64) -> Result<(), Error> {
        let at = Location::at(position);
        if let Some(reading) = self.reading::<E>() {
            emissions.check(&reading, at)?;
        }
        if let Some(value) = self.label().filter(|&label| label >= N) {
            return Err(Error::Label { value, states: N, at });
        }
        match self.given(emissions).and_then(|given| given.invalid()) {
            Some((state, value)) => Err(Error::Likelihood { value, state, at }),
            None => Ok(()),
        }
    }

    /// Why a step failed on this observation: it is either invalid or impossible.
    #[inline(always)]
    pub fn fault(self, emissions: &impl Emissions<N, Reading = R>, position: u64) -> Error {
        self.check(emissions, position).err().unwrap_or(Error::Impossible { at: Location::at(position) })
    }
}

impl<const N: usize> Given<'_, N> {
    /// The first state whose number is no likelihood, and that number.
    #[inline(always)]
    pub fn invalid(&self) -> Option<(usize, f32)> {
        let mut numbers = match self {
            Self::Table(_) => return None,
            Self::Plain(numbers) | Self::Logarithms(numbers) => numbers.iter().copied().enumerate(),
        };
        numbers.find(|&(_, number)| match self {
            Self::Logarithms(_) => !is_logarithm(number),
            _ => !is_within(number, f32::MAX),
        })
    }
}

fn is_logarithm(number: f32) -> bool {
    number.is_finite() || rules_out(number)
}

pub fn rules_out(logarithm: f32) -> bool {
    logarithm.to_bits() == f32::NEG_INFINITY.to_bits()
}

/// Takes a power of two out of `values` that leaves none over one, and returns its exponent.
/// `None` unless each is zero or a positive normal number.
#[inline]
fn scale_to_one<const N: usize>(values: &mut [f32; N]) -> Option<i32> {
    const LEAST_NORMAL: u32 = f32::MIN_POSITIVE.to_bits();
    let (mut least, mut most) = (u32::MAX, 0);
    for bits in values.iter().map(|value| value.to_bits()) {
        // Zero wraps round to the top, and so is passed over.
        (least, most) = (least.min(bits.wrapping_sub(1)), most.max(bits));
    }
    if least < LEAST_NORMAL - 1 || most > f32::MAX.to_bits() {
        return None;
    }
    let exponent = exponent_of(f32::from_bits(most)) + 1;
    for value in values.iter_mut().filter(|value| value.to_bits() != 0) {
        let lowered = value.to_bits() as i32 - (exponent << FRACTION_BITS);
        *value = f32::from_bits(lowered.max(LEAST_NORMAL as i32) as u32);
    }
    Some(exponent)
}

/// Turns natural logarithms into [`Weights`], and returns the exponent. `None` if any is invalid.
fn exponentiate<const N: usize>(values: &mut [f32; N]) -> Option<i32> {
    let mut exponents = [0; N];
    for (value, exponent) in values.iter_mut().zip(&mut exponents) {
        (*value, *exponent) = is_logarithm(*value).then(|| split_logarithm(*value))?;
    }
    let top = exponents.iter().max()? + 1;
    for (value, exponent) in values.iter_mut().zip(exponents).filter(|(value, _)| value.to_bits() != 0) {
        *value = shifted(*value, (exponent - top).max(-126));
    }
    Some(top)
}

/// The mantissa and the exponent of the number that has this natural logarithm.
fn split_logarithm(ln: f32) -> (f32, i32) {
    if rules_out(ln) {
        return (0.0, -(1 << 29));
    }
    let log = log2_of_ln(ln);
    (mantissa_of_log2(log as u32 % (1 << LOG_PLACES)), (log >> LOG_PLACES) as i32)
}
