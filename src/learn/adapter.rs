//! Online EM: a model that follows its source.

use super::{
    Adaptation, Counts,
    ageing::{Ageing, survival},
    window::{LEAST_READINGS, Window},
};
use crate::{Error, Filter, Group, Hmm, Probability, Symbol, model::Table, trellis::Vector};

/// The half-life of [`Adapter::score`], in readings.
const SCORE_HALF_LIFE: u32 = 1_000;

/// Adapts a model in place to a stream, while it tracks the state.
///
/// It filters each reading as it comes. After `WINDOW` of them (at least 8) it smooths over those,
/// adds their counts to its decaying ones, and re-estimates the model. The model that it first
/// sees is the *starting model*, which it pulls towards and can go back to.
///
/// ```
/// use microhmm::{Adaptation, Adapter, Hmm, hmm};
///
/// const FACTORY: Hmm<1, 2> = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
/// let (mut hmm, mut adapter) = (FACTORY, Adapter::<1, 2, 64>::new());
/// let settings = Adaptation::new().half_life(500);
/// for t in 0..5_000 {
///     adapter.push(&mut hmm, &settings, u8::from(t % 10 == 0))?;
/// }
/// assert!((hmm.emission()[0][1] - 0.1).abs() < 0.01);
/// assert!(adapter.score() > 0.5f32.ln()); // better than the factory model
/// adapter.revert(&mut hmm);
/// assert_eq!(hmm, FACTORY);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Adapter<const N: usize, const M: usize, const WINDOW: usize> {
    pub(crate) experience: Experience<N, M>,
    filter: Filter<N>,
    window: Window<N, WINDOW>,
    score: Score,
    /// Whether a pause has kept the model from counts that are in already.
    is_behind: bool,
}

/// What an adapter has learnt, apart from the stream in hand.
#[derive(Clone, Debug, PartialEq)]
pub struct Experience<const N: usize, const M: usize> {
    /// Whether there is a starting model yet.
    pub has_start: bool,
    pub start: Table<N, M>,
    pub start_has_end: bool,
    pub counts: Counts<N, M>,
    pub ageing: Ageing<N>,
}

/// Decaying sums over the windows so far, and the filter's likelihood where they stop.
#[derive(Clone, Debug)]
struct Score {
    nats: f32,
    readings: f32,
    mark: Probability,
}

impl Score {
    const NEW: Self = Self { nats: 0.0, readings: 0.0, mark: Probability::ONE };

    #[inline(never)]
    fn extended(&self, likelihood: Probability, readings: usize) -> Self {
        let kept = survival(readings as f32, SCORE_HALF_LIFE);
        Self {
            nats: self.nats * kept + likelihood.ln_ratio(self.mark),
            readings: self.readings * kept + readings as f32,
            mark: likelihood,
        }
    }
}

impl<const N: usize, const M: usize, const WINDOW: usize> Adapter<N, M, WINDOW> {
    /// An adapter that has seen no model and no reading.
    pub const fn new() -> Self {
        let experience = Experience {
            has_start: false,
            start: Table::ZERO,
            start_has_end: false,
            counts: Counts::new(),
            ageing: Ageing::NEW,
        };
        Self { experience, filter: Filter::new(), window: Window::new(), score: Score::NEW, is_behind: false }
    }

    /// Takes the next reading, and updates `hmm` if that fills the window. If that reading is
    /// paused, the update waits for the next one that is not.
    ///
    /// This is [`record`](Self::record), and [`learn`](Self::learn) once in `WINDOW` calls.
    ///
    /// # Errors
    /// As those two.
    pub fn push(
        &mut self,
        hmm: &mut Hmm<N, M>,
        settings: &Adaptation,
        symbol: impl Symbol,
    ) -> Result<(), Error> {
        self.record(hmm, settings, symbol)?;
        if self.room() == 0 {
            return self.learn(hmm, settings);
        }
        // Regular pauses may fall on the last reading of every window.
        if self.is_behind {
            self.catch_up(hmm, settings, false);
        }
        Ok(())
    }

    /// The light half of [`push`](Self::push), for an interrupt: one filter step.
    ///
    /// # Errors
    /// As [`Filter::update`], [`Error::Setting`] for the half-life, or [`Error::WindowFull`].
    #[inline]
    pub fn record(
        &mut self,
        hmm: &Hmm<N, M>,
        settings: &Adaptation,
        symbol: impl Symbol,
    ) -> Result<(), Error> {
        settings.check()?;
        if self.room() == 0 {
            return Err(Error::WindowFull);
        }
        let shift = self.filter.step(hmm, &symbol)?;
        self.window.keep_row(self.filter.alpha(), shift, hmm.fingerprint());
        self.window.push(&symbol, !settings.is_paused);
        if !self.experience.has_start {
            self.experience.start_from(hmm);
        }
        Ok(())
    }

    /// How many more readings can be recorded before [`learn`](Self::learn) must run.
    #[inline]
    pub fn room(&self) -> usize {
        WINDOW.saturating_sub(self.window.len())
    }

    /// The heavy half of [`push`](Self::push): one E step over the recorded readings, and one M
    /// step. End probabilities stay as they are. With fewer than 8 readings it waits for more, since
    /// each is judged with the help of those after it. With paused settings it keeps the counts, and
    /// leaves the M step to a later call.
    ///
    /// # Errors
    /// [`Error::Setting`] for the half-life, or [`Error::Disturbed`] if `hmm` has been replaced by a
    /// model that rules the recorded readings out; [`reset`](Self::reset) then.
    pub fn learn(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> Result<(), Error> {
        if self.window.len() < LEAST_READINGS { Ok(()) } else { self.close_window(hmm, settings, false) }
    }

    /// Marks a break in the stream: learns from what is recorded, and restarts the belief.
    ///
    /// # Errors
    /// As [`learn`](Self::learn).
    pub fn interrupt(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> Result<(), Error> {
        self.close_window(hmm, settings, false)?;
        self.restart_stream();
        Ok(())
    }

    /// Marks the end of a sequence, such as one gesture: as [`interrupt`](Self::interrupt), but the
    /// end probabilities are learnt too. Returns the likelihood of the sequence as it was predicted.
    ///
    /// # Errors
    /// As [`learn`](Self::learn), or [`Error::CannotEnd`].
    pub fn finish(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> Result<Probability, Error> {
        let likelihood = self.filter.ended(hmm)?;
        self.close_window(hmm, settings, true)?;
        self.restart_stream();
        Ok(likelihood)
    }

    /// The filter on the current sequence, for its belief, likelihood and predictions.
    pub const fn filter(&self) -> &Filter<N> {
        &self.filter
    }

    /// The probability of each state, given the readings so far.
    pub fn belief(&self) -> [f32; N] {
        self.filter.belief()
    }

    /// The mean of ln P(reading | the past) with a half-life of 1,000 readings; 0 before the first.
    ///
    /// Each reading is scored before it is learnt from, so the score is a fair test: adaptation
    /// helps if it beats the starting model's log-likelihood per reading.
    pub fn score(&self) -> f32 {
        let score = self.score.extended(self.filter.likelihood(), self.window.len());
        if score.readings > 0.0 { score.nats / score.readings } else { 0.0 }
    }

    /// The decayed counts, without the pull.
    pub const fn counts(&self) -> &Counts<N, M> {
        &self.experience.counts
    }

    /// Sets `hmm` back to the starting model, and [resets](Self::reset).
    pub fn revert(&mut self, hmm: &mut Hmm<N, M>) {
        let Experience { has_start, start, start_has_end, .. } = &self.experience;
        if *has_start {
            hmm.edit(*start_has_end, |table| table.copy_from(start));
        }
        self.reset();
    }

    /// Forgets everything, in place. The next model that it sees is the new starting model.
    pub fn reset(&mut self) {
        let Experience { has_start, counts, ageing, .. } = &mut self.experience;
        (*has_start, *ageing, self.score) = (false, Ageing::NEW, Score::NEW);
        counts.clear();
        self.is_behind = false;
        self.restart_stream();
    }

    fn restart_stream(&mut self) {
        (self.filter, self.score.mark) = (Filter::new(), Probability::ONE);
        self.window.restart(&Vector::EMPTY);
    }

    #[inline(never)]
    fn close_window(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation, ends: bool) -> Result<(), Error> {
        settings.check()?;
        let Experience { counts, ageing, .. } = &mut self.experience;
        let mut visits = [0.0; N];
        if self.window.count(hmm, counts, &mut visits, ends).ok_or(Error::Disturbed)? {
            if let Some(half_life) = settings.half_life {
                ageing.age(counts, &visits, half_life);
            }
            self.catch_up(hmm, settings, ends);
        }
        self.score = self.score.extended(self.filter.likelihood(), self.window.len());
        self.window.restart(self.filter.alpha());
        Ok(())
    }

    /// The M step, unless learning is paused.
    #[inline(never)]
    fn catch_up(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation, ends: bool) {
        self.is_behind = settings.is_paused;
        if !settings.is_paused {
            let rules = if ends { settings.rules() } else { settings.rules().with_frozen(Group::End) };
            rules.reestimate(hmm, &self.experience.counts, Some(&self.experience.start));
        }
    }
}

impl<const N: usize, const M: usize> Experience<N, M> {
    #[cold]
    fn start_from(&mut self, hmm: &Hmm<N, M>) {
        self.start.copy_from(hmm.table());
        (self.has_start, self.start_has_end) = (true, hmm.has_end());
    }
}

impl<const N: usize, const M: usize, const WINDOW: usize> Default for Adapter<N, M, WINDOW> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize, const WINDOW: usize> defmt::Format for Adapter<N, M, WINDOW> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Adapter {{ belief: {}, score: {=f32} }}", self.belief(), self.score());
    }
}
