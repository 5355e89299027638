//! The settings of online learning.

use crate::{Error, Group, Setting, learn::m_step::MStep};

const LEAST_HALF_LIFE: u32 = 100;
const MOST_HALF_LIFE: u32 = 1_000_000_000;
const NEGLIGIBLE_PULL: f32 = 1e-20;

/// How an [`Adapter`](crate::Adapter) learns. The settings may differ from one call to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Adaptation {
    m_step: MStep,
    has_pull: bool,
    pub(super) half_life: Option<u32>,
    pub(super) is_paused: bool,
}

impl Adaptation {
    /// A half-life of 10,000 readings, a light pull, a floor of 1e-10, nothing frozen.
    pub const fn new() -> Self {
        Self { m_step: MStep::DEFAULT.online(), has_pull: false, half_life: Some(10_000), is_paused: false }
    }

    /// After this many readings, an old one counts half. A value outside 100 to 1e9 is refused by
    /// [`check`](Self::check), and by the adapter.
    ///
    /// While one state gets more than 7/8 of the visits, the others forget more slowly, and not at
    /// all if it gets every one, so a long quiet spell does not erase them. But a state that the starting
    /// model would hardly use forgets faster whenever it takes more readings than that model would give it.
    pub const fn half_life(self, readings: u32) -> Self {
        Self { half_life: Some(readings), ..self }
    }

    /// Lets every reading count equally for ever, so that the model settles on a steady source.
    ///
    /// As in batch training, a state that never occurs may then become part of one that does, and a
    /// start that is far too sticky may merge states. Only forgetting prevents those, so where they
    /// can happen, take a long half-life instead.
    pub const fn no_forgetting(self) -> Self {
        Self { half_life: None, ..self }
    }

    /// Pulls towards the starting model, as if each state had been seen behaving like it `strength`
    /// times. The pull never fades. By default it is 1% of the half-life, and at most 32.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1e25.
    pub const fn pull(self, strength: f32) -> Result<Self, Error> {
        match self.m_step.with_prior_strength(strength) {
            Ok(m_step) => Ok(Self { m_step, has_pull: true, ..self }),
            Err(error) => Err(error),
        }
    }

    /// As [`Trainer::floor`](crate::Trainer::floor).
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1.
    pub const fn floor(self, floor: f32) -> Result<Self, Error> {
        match self.m_step.with_floor(floor) {
            Ok(m_step) => Ok(Self { m_step, ..self }),
            Err(error) => Err(error),
        }
    }

    /// As [`Trainer::freeze`](crate::Trainer::freeze).
    pub const fn freeze(self, group: Group) -> Self {
        Self { m_step: self.m_step.with_frozen(group), ..self }
    }

    /// As [`Trainer::freeze_states`](crate::Trainer::freeze_states).
    ///
    /// # Errors
    /// [`Error::Setting`], as there.
    pub const fn freeze_states(self, states: core::ops::Range<usize>) -> Result<Self, Error> {
        match self.m_step.with_frozen_states(states) {
            Ok(m_step) => Ok(Self { m_step, ..self }),
            Err(error) => Err(error),
        }
    }

    /// While paused, readings move the belief but are not learnt from, and the model stays as it is.
    pub const fn paused(self, is_paused: bool) -> Self {
        Self { is_paused, ..self }
    }

    /// Checks the settings now, as an adapter does in each call. In a `const`, this finds a bad half-life at
    /// compile time.
    ///
    /// ```
    /// use microhmm::Adaptation;
    ///
    /// const SETTINGS: Adaptation = Adaptation::new().half_life(2_000);
    /// const _: () = assert!(SETTINGS.check().is_ok());
    /// assert!(SETTINGS.half_life(99).check().is_err());
    /// ```
    ///
    /// # Errors
    /// [`Error::Setting`] for the half-life. Every other setting is checked when it is set.
    #[inline(always)]
    pub const fn check(&self) -> Result<(), Error> {
        match self.half_life {
            None | Some(LEAST_HALF_LIFE..=MOST_HALF_LIFE) => Ok(()),
            Some(readings) => Err(Error::Setting { setting: Setting::HalfLife, value: readings as f32 }),
        }
    }

    pub(super) fn learns_emissions(&self) -> bool {
        !self.m_step.is_frozen(Group::Emission)
    }

    pub(super) fn can_unlearn_transitions(&self) -> bool {
        self.half_life.is_some() && !self.m_step.is_frozen(Group::Transition)
    }

    /// Turns a pull of 0 into a tiny one, so that a row without counts returns to the starting model.
    pub(super) fn with_some_pull(self) -> Self {
        if self.pull(0.0) == Ok(self) { self.pull(NEGLIGIBLE_PULL).unwrap_or(self) } else { self }
    }

    pub(super) fn m_step(&self) -> MStep {
        if self.has_pull {
            return self.m_step;
        }
        // Enough to steady the first windows, and too little to hold a changed source back.
        let strength = self.half_life.unwrap_or(u32::MAX).min(3_200) as f32 * 0.01;
        self.m_step.with_prior_strength(strength).unwrap_or(self.m_step)
    }
}

impl Default for Adaptation {
    fn default() -> Self {
        Self::new()
    }
}
