//! An observation as *weights*: one number for each state, which is all that the trellis sees of it.
//!
//! The weight of a state is the likelihood of the reading there, or zero if a label rules it out.

use core::{mem::MaybeUninit, ops::Range};

use super::{Emissions, Evidence, Label, Parts, Reading};
use crate::{
    Error, Location,
    error::is_within,
    kernel::{self, DROPPED_BITS, ExtendedF32, Log2, Powers},
    number::{FRACTION_BITS, exponent_of},
};

/// Weights as plain numbers, none over one: bⱼ = `values[j]` × 2^`exponent`.
#[derive(Clone, Copy)]
pub struct Weights<'a, const N: usize> {
    pub values: &'a [f32; N],
    pub exponent: i32,
    /// Whether a value is zero only because it is far below the largest.
    pub has_dropped: bool,
}

/// The likelihoods of a valid reading, whatever their size. A label is not applied.
pub enum Given<'a, const N: usize> {
    Plain(&'a [f32; N]),
    Logarithms(&'a [Log2; N]),
}

/// Where likelihoods are put that do not come from a table.
pub struct Scratch<const N: usize>(Option<[f32; N]>, Option<[Log2; N]>);

impl<const N: usize> Scratch<N> {
    /// As a constant, it would be written by a call to `memset`.
    #[inline(always)]
    pub fn new() -> Self {
        Self(None, None)
    }
}

/// One likelihood, in either form that it is [`Given`] in.
pub trait Likelihood: Copy {
    /// `number`, which is not zero, times this, normalised.
    fn weigh(self, number: ExtendedF32) -> ExtendedF32;
}

impl Likelihood for f32 {
    fn weigh(self, number: ExtendedF32) -> ExtendedF32 {
        // The kernels would misread the sign of -0.0.
        number.times(self.abs()).normalised()
    }
}

impl Likelihood for Log2 {
    fn weigh(self, number: ExtendedF32) -> ExtendedF32 {
        if self.is_of_zero() {
            ExtendedF32::ZERO
        } else {
            number.times(self.mantissa()).times_power_of_two(self.whole())
        }
    }
}

impl<'a, R: Reading, const N: usize> Evidence<'a, R, N> {
    /// `None` if the reading or a likelihood is invalid.
    #[inline(always)]
    pub fn given<E: Emissions<N, Reading = R>>(
        self,
        emissions: &'a E,
        Scratch(plain, logarithms): &'a mut Scratch<N>,
    ) -> Option<Given<'a, N>> {
        let likelihoods = match (self, self.reading::<E>()) {
            (Self::Likelihoods(own), _) => own,
            (_, None) if E::IN_LOGARITHMS => return Some(Given::Logarithms(const { &[Log2::OF_ONE; N] })),
            (_, Some(reading)) if E::IN_LOGARITHMS => {
                // Zero bytes would be written by a call to `memset`, which takes as long as a density.
                let logarithms = logarithms.insert([Log2::OF_ZERO; N]);
                emissions.log2_likelihoods(&reading, logarithms)?;
                return Some(Given::Logarithms(logarithms));
            }
            (_, Some(reading)) if !E::IS_TABLE => {
                emissions.check(&reading, Location::at(0)).ok()?;
                plain.insert(emissions.likelihoods(&reading))
            }
            _ => return self.probabilities(emissions).map(Given::Plain),
        };
        likelihoods.iter().all(|&value| is_within(value, f32::MAX)).then_some(Given::Plain(likelihoods))
    }

    /// The weights as plain numbers. `None` if the observation is invalid, or has a subnormal likelihood.
    #[inline(always)]
    pub fn weights<E: Emissions<N, Reading = R>>(
        self,
        emissions: &'a E,
        scratch: &'a mut Option<[f32; N]>,
    ) -> Option<Weights<'a, N>> {
        if matches!(self, Self::Parts(_)) && E::IS_TABLE {
            let row = self.probabilities(emissions)?;
            let values = if self.label().is_some() { keep_only(self.allowed(), row, scratch)? } else { row };
            return Some(Weights { values, exponent: 0, has_dropped: false });
        }
        let (mut room, mut values) = (MaybeUninit::uninit(), [0.0; N]);
        let quick = self.quick_powers(emissions, &mut room).and_then(|powers| powers.to_weights(&mut values));
        let (exponent, has_dropped) = match quick {
            Some(scale) => scale,
            None if E::IN_LOGARITHMS && (kernel::HAS_FPU || cfg!(microhmm_small)) => {
                kernel::rarely();
                // A copy, so that the usual values can stay in registers.
                let mut copy = [0.0; N];
                let scale = self.any_weights_once(emissions, &mut copy)?;
                kernel::copy(&mut values, &copy);
                scale
            }
            // Without an FPU there are no quick powers. This is then the usual way, and worth inlining.
            None => self.any_weights(emissions, &mut values)?,
        };
        Some(Weights { values: scratch.insert(values), exponent, has_dropped })
    }

    /// Writes the weights of any observation. Returns their exponent, and whether any was dropped.
    #[inline(always)]
    fn any_weights<E: Emissions<N, Reading = R>>(
        self,
        emissions: &E,
        out: &mut [f32; N],
    ) -> Option<(i32, bool)> {
        let allowed = Some(self.allowed()).filter(|allowed| allowed.end <= N)?;
        match self.given(emissions, &mut Scratch::new())? {
            Given::Plain(likelihoods) => scale_to_one(likelihoods, allowed, out),
            Given::Logarithms(logarithms) => Some(exponentiate(logarithms, allowed, out)),
        }
    }

    #[inline(never)]
    fn any_weights_once<E: Emissions<N, Reading = R>>(
        self,
        emissions: &E,
        out: &mut [f32; N],
    ) -> Option<(i32, bool)> {
        self.any_weights(emissions, out)
    }

    /// The weights as [`Powers`], and whether any may be zero. `None` if there is a label, or one is out of range.
    #[inline(always)]
    pub fn powers<'b, E: Emissions<N, Reading = R>>(
        self,
        emissions: &E,
        [quick, slow]: &'b mut [MaybeUninit<Powers<N>>; 2],
    ) -> Option<(&'b Powers<N>, bool)> {
        let (powers, may_be_zero) = match self.quick_powers(emissions, quick) {
            Some(powers) => (powers, false),
            None if self.label().is_some() => return None,
            None => match self.given(emissions, &mut Scratch::new())? {
                Given::Logarithms(logarithms) => (Powers::of(logarithms, slow), true),
                Given::Plain(_) => return None,
            },
        };
        powers.are_in_range().then_some((powers, may_be_zero))
    }

    #[inline(always)]
    fn quick_powers<'b, E: Emissions<N, Reading = R>>(
        self,
        emissions: &E,
        out: &'b mut MaybeUninit<Powers<N>>,
    ) -> Option<&'b Powers<N>> {
        let Self::Parts(Parts { reading: Some(reading), label: None }) = self else { return None };
        emissions.quick_powers(&reading, out)
    }

    /// The reading's row of a table, or ones if it is missing.
    #[inline(always)]
    fn probabilities<E: Emissions<N, Reading = R>>(self, emissions: &E) -> Option<&[f32; N]> {
        let Some(reading) = self.reading::<E>() else {
            kernel::rarely();
            return Some(const { &[1.0; N] });
        };
        emissions.parameters().get(emissions.row_index(&reading)?)
    }

    /// The likelihoods as the emissions or the caller give them, not yet checked. `None` for a missing reading.
    pub fn as_given<E: Emissions<N, Reading = R>>(self, emissions: &E) -> Option<[f32; N]> {
        match self {
            Self::Likelihoods(own) => Some(*own),
            Self::Parts(_) => self.reading::<E>().map(|reading| emissions.likelihoods(&reading)),
        }
    }

    /// The states that the label allows. With an invalid label, they reach past N.
    pub fn allowed(self) -> Range<usize> {
        self.label().map_or(0..N, |label| label.first..label.last().saturating_add(1))
    }

    /// The index of the weights in the emissions' table, if they are simply a row of that. It may be out of range.
    pub fn table_row(self, emissions: &impl Emissions<N, Reading = R>) -> Option<usize> {
        match self {
            Self::Parts(Parts { reading: Some(reading), label: None }) => emissions.row_index(&reading),
            _ => None,
        }
    }

    /// The states that the step is known to be among.
    pub fn label(self) -> Option<Label> {
        match self {
            Self::Parts(parts) => parts.label,
            Self::Likelihoods(_) => None,
        }
    }

    /// The reading that the emissions learn from.
    pub fn reading<E: Emissions<N, Reading = R>>(self) -> Option<R> {
        match self {
            Self::Parts(parts) => parts.reading.filter(|reading| !E::is_missing(reading)),
            Self::Likelihoods(_) => None,
        }
    }

    /// Whether the reading is missing, in any of the forms of that.
    pub fn is_missing<E: Emissions<N, Reading = R>>(self) -> bool {
        match self {
            Self::Parts(_) => self.reading::<E>().is_none(),
            Self::Likelihoods(own) => <crate::Likelihoods as Emissions<N>>::is_missing(own),
        }
    }

    /// Whether the reading is missing, and there is no label either.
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
        if let Some(value) = self.label().map(Label::last).filter(|&last| last >= N) {
            return Err(Error::Label { value, states: N, at });
        }
        if matches!(self, Self::Parts(_)) && !E::CAN_GIVE_INVALID {
            return Ok(());
        }
        let is_invalid = |&(_, value): &(usize, f32)| match self {
            Self::Parts(_) if E::IN_LOGARITHMS => Log2::from_ln(value).is_none(),
            _ => !is_within(value, f32::MAX),
        };
        match self.as_given(emissions).into_iter().flatten().enumerate().find(is_invalid) {
            Some((state, value)) => Err(Error::Likelihood { value, state, at }),
            None => Ok(()),
        }
    }

    /// Why a step failed on this observation: it is either invalid or impossible.
    pub fn fault(self, emissions: &impl Emissions<N, Reading = R>, position: u64) -> Error {
        self.check(emissions, position).err().unwrap_or(Error::Impossible { at: Location::at(position) })
    }
}

/// `row` with zeros for all but the `allowed` states. `None` if those reach past N.
#[inline(never)]
fn keep_only<'a, const N: usize>(
    allowed: Range<usize>,
    row: &[f32; N],
    scratch: &'a mut Option<[f32; N]>,
) -> Option<&'a [f32; N]> {
    let kept = core::array::from_fn(|state| if allowed.contains(&state) { row[state % N] } else { 0.0 });
    (allowed.end <= N).then(|| &*scratch.insert(kept))
}

/// Writes valid `likelihoods` of the `allowed` states as [`Weights`]. Returns the exponent, and whether any was dropped.
#[inline(always)]
fn scale_to_one<const N: usize>(
    likelihoods: &[f32; N],
    allowed: Range<usize>,
    out: &mut [f32; N],
) -> Option<(i32, bool)> {
    let bits_of =
        |state: usize| if allowed.contains(&state) { likelihoods[state % N].to_bits() << 1 >> 1 } else { 0 };
    let top = exponent_of(f32::from_bits((0..N).map(bits_of).fold(0, u32::max))) + 1;
    let mut has_dropped = false;
    for (state, out) in out.iter_mut().enumerate() {
        *out = match bits_of(state) {
            bits if bits >> FRACTION_BITS == 0 => (bits == 0).then_some(0.0)?,
            bits if exponent_of(f32::from_bits(bits)) < top - DROPPED_BITS => {
                has_dropped = true;
                0.0
            }
            bits => f32::from_bits(bits.wrapping_add_signed(-top << FRACTION_BITS)),
        };
    }
    Some((top, has_dropped))
}

/// The same for `logarithms`.
#[inline(always)]
fn exponentiate<const N: usize>(
    logarithms: &[Log2; N],
    allowed: Range<usize>,
    out: &mut [f32; N],
) -> (i32, bool) {
    let log_of = |state: usize| if allowed.contains(&state) { logarithms[state % N] } else { Log2::OF_ZERO };
    // If every state is ruled out, each is then far below the top.
    let top = (0..N).map(|state| log_of(state).whole()).fold(Log2::OF_ZERO.whole() / 2, i32::max) + 1;
    let mut has_dropped = false;
    for (state, out) in out.iter_mut().enumerate() {
        let (log, below) = (log_of(state), top - log_of(state).whole());
        *out = if below <= DROPPED_BITS {
            f32::from_bits(log.mantissa().to_bits() - ((below as u32) << FRACTION_BITS))
        } else {
            has_dropped |= !log.is_of_zero();
            0.0
        };
    }
    (top, has_dropped)
}
