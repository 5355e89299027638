//! Online EM: a model that follows its source.

use super::{
    Adaptation, Counts,
    ageing::Ageing,
    alike::is_still_alike,
    capture::{CaptureGuard, Visits},
    score::Score,
    window::{LEAST_READINGS, Window, is_missing},
};
use crate::{Error, Filter, Group, Hmm, Probability, Symbol, model::Table, trellis::Vector};

/// The longest sequence whose windows can be taken back. Their counts wait in the plain half of
/// [`Counts`], which is carried into the totals after 512 steps.
const LONGEST_PROVISIONAL: u32 = 500;

/// Adapts a model in place to a stream, while it tracks the state.
///
/// It filters each reading as it comes. After `WINDOW` of them (at least 8) it smooths over those,
/// adds their counts to its decaying ones, and re-estimates the model. The model that it first
/// sees is the *starting model*, which it pulls towards and can go back to. A state that is not in
/// use stays near its starting values, and does not drift into part of a state that is.
///
/// If anything else changes the model, as [`Hmm::load`] does, the adapter starts afresh: it drops
/// its counts and the sequence in hand, and the model that it is given is the new starting model.
///
/// Missing readings move the belief, but age nothing and score nothing.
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
    guard: CaptureGuard<N>,
    /// The visits that the counts have yet to be aged for.
    visits: Visits<N>,
    /// The fingerprint of the model as the adapter last left it.
    pub(crate) fingerprint: u32,
    due: Due,
    /// Whether the counts of the sequence are kept apart, in case it cannot end.
    is_provisional: bool,
    /// Whether any reading has had a label, which tells states apart whatever they emit.
    has_labels: bool,
}

/// The M step that the counts are waiting for. It waits only during a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Nothing,
    AllButEnds,
    All,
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
        Self {
            experience,
            filter: Filter::new(),
            window: Window::new(),
            score: Score::NEW,
            guard: CaptureGuard::NEW,
            visits: Visits::ZERO,
            fingerprint: 0,
            due: Due::Nothing,
            is_provisional: false,
            has_labels: false,
        }
    }

    /// Takes the next reading, and updates `hmm` if that fills the window. If that reading is
    /// paused, the update waits for the next one that is not.
    ///
    /// This is [`record`](Self::record), and [`learn`](Self::learn) once in `WINDOW` calls. If
    /// `record` has left the window full, it learns first.
    ///
    /// # Errors
    /// As those two, but never [`Error::WindowFull`]. After [`Error::StatesAlike`] the reading has
    /// been taken; after any other, nothing has changed.
    pub fn push(
        &mut self,
        hmm: &mut Hmm<N, M>,
        settings: &Adaptation,
        symbol: impl Symbol,
    ) -> Result<(), Error> {
        settings.check()?;
        let mut is_stuck = false;
        if self.room() == 0 && self.follows(hmm) {
            self.check_reading(hmm, &symbol)?;
            self.close_window(hmm, settings, Next::Reading);
            is_stuck = self.reestimate(hmm, settings);
        }
        self.record(hmm, settings, symbol)?;
        if self.room() == 0 {
            self.close_window(hmm, settings, Next::Reading);
        }
        // An M step may be due at any reading, since regular pauses may fall on the last of every window.
        if self.due != Due::Nothing {
            is_stuck = self.reestimate(hmm, settings);
        }
        report(is_stuck)
    }

    /// The light half of [`push`](Self::push), for an interrupt: one filter step.
    ///
    /// # Errors
    /// As [`Filter::update`], [`Error::Setting`] for the half-life, or [`Error::WindowFull`].
    /// Nothing changes.
    #[inline]
    pub fn record(
        &mut self,
        hmm: &Hmm<N, M>,
        settings: &Adaptation,
        symbol: impl Symbol,
    ) -> Result<(), Error> {
        settings.check()?;
        if !self.follows(hmm) {
            self.check_reading(hmm, &symbol)?;
            self.start_from(hmm);
        }
        if self.room() == 0 {
            return Err(Error::WindowFull);
        }
        let before_gap = is_missing(&symbol).then(|| self.filter.likelihood());
        let shift = self.filter.step(hmm, &symbol)?;
        if let Some(before) = before_gap {
            self.score.skip(before, self.filter.likelihood());
        }
        self.window.keep_row(self.filter.alpha(), shift, hmm.fingerprint());
        self.window.push(&symbol, !settings.is_paused);
        self.has_labels |= symbol.state().is_some();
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
    /// leaves the M step to the next call but `record` that is not paused.
    ///
    /// # Errors
    /// [`Error::Setting`] for the half-life, and nothing changes. Or [`Error::StatesAlike`] after
    /// learning as usual, if all states emitted alike from the start and still do. Start from a
    /// seeded model instead, or give labels. Frozen emissions are not reported.
    pub fn learn(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> Result<(), Error> {
        settings.check()?;
        self.reset_if_replaced(hmm);
        if self.window.len() >= LEAST_READINGS {
            self.close_window(hmm, settings, Next::Reading);
        }
        report(self.reestimate(hmm, settings))
    }

    /// Marks a break in the stream: learns from what is recorded, and restarts the belief.
    ///
    /// # Errors
    /// As [`learn`](Self::learn).
    pub fn interrupt(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> Result<(), Error> {
        settings.check()?;
        self.reset_if_replaced(hmm);
        self.close_window(hmm, settings, Next::Break);
        // An image holds neither of these, and a restored adapter is to go on as this one does.
        self.guard = CaptureGuard::NEW;
        self.window.forget_gap();
        self.begin_sequence();
        report(self.reestimate(hmm, settings))
    }

    /// Marks the end of a sequence, such as one gesture: as [`interrupt`](Self::interrupt), but the
    /// end probabilities are learnt too. Returns the likelihood of the sequence as it was predicted.
    /// If `hmm` has just been replaced, the sequence is an empty one.
    ///
    /// # Errors
    /// As [`learn`](Self::learn), or [`Error::CannotEnd`]. The sequence is over after any of them.
    ///
    /// One that cannot end counts for nothing: what its earlier windows taught is taken back. That
    /// holds for up to 500 readings, or one half-life if that is less. Of a longer one, the windows
    /// that were learnt from before this call stay, as parts of a stream that broke off.
    pub fn finish(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> Result<Probability, Error> {
        self.reset_if_replaced(hmm);
        let likelihood = settings
            .check()
            .and_then(|()| self.filter.ended(hmm))
            .inspect_err(|_| self.drop_sequence(hmm, settings))?;
        self.close_window(hmm, settings, Next::End);
        self.begin_sequence();
        report(self.reestimate(hmm, settings)).map(|()| likelihood)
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
    /// Missing readings are left out.
    ///
    /// Each reading is scored before it is learnt from, so adaptation predicts better if this beats
    /// the starting model's log-likelihood per reading. Only labels can show that its states are better.
    pub fn score(&self) -> f32 {
        self.score.value(self.filter.likelihood(), self.window.present())
    }

    /// The decayed counts, without the pull.
    pub const fn counts(&self) -> &Counts<N, M> {
        &self.experience.counts
    }

    /// Sets `hmm` back to the starting model, and [resets](Self::reset). A model that has replaced
    /// the adapted one is its own starting model, and stays.
    pub fn revert(&mut self, hmm: &mut Hmm<N, M>) {
        if self.follows(hmm) {
            let Experience { start, start_has_end, .. } = &self.experience;
            hmm.edit(*start_has_end, |table| table.copy_from(start));
        }
        self.reset();
    }

    /// Forgets everything, in place. The next model that it sees is the new starting model.
    #[inline(never)]
    pub fn reset(&mut self) {
        let Experience { has_start, counts, ageing, .. } = &mut self.experience;
        (*has_start, *ageing, self.score) = (false, Ageing::NEW, Score::NEW);
        counts.clear();
        (self.guard, self.due, self.has_labels) = (CaptureGuard::NEW, Due::Nothing, false);
        self.window.forget_gap();
        self.begin_sequence();
    }

    /// Whether `hmm` is the model that this has been adapting.
    #[inline(always)]
    pub(crate) fn follows(&self, hmm: &Hmm<N, M>) -> bool {
        self.experience.has_start && self.fingerprint == hmm.fingerprint()
    }

    #[inline(always)]
    fn reset_if_replaced(&mut self, hmm: &Hmm<N, M>) {
        if !self.follows(hmm) {
            self.reset();
        }
    }

    #[cold]
    fn start_from(&mut self, hmm: &Hmm<N, M>) {
        self.reset();
        let Experience { has_start, start, start_has_end, .. } = &mut self.experience;
        start.copy_from(hmm.table());
        (*has_start, *start_has_end, self.fingerprint) = (true, hmm.has_end(), hmm.fingerprint());
    }

    /// Tries a reading on a copy of the filter, so that nothing is changed to make way for a bad one.
    #[cold]
    #[inline(never)]
    fn check_reading(&self, hmm: &Hmm<N, M>, symbol: &impl Symbol) -> Result<(), Error> {
        if self.follows(hmm) { self.filter.clone() } else { Filter::new() }.update(hmm, symbol)
    }

    #[inline(never)]
    fn begin_sequence(&mut self) {
        (self.filter, self.visits, self.is_provisional) = (Filter::new(), Visits::ZERO, false);
        self.score.begin_sequence();
        self.guard.begin_sequence();
        self.window.restart(&Vector::EMPTY);
    }

    /// Ends the sequence, and takes back as much as it can of what that taught.
    #[cold]
    fn drop_sequence(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) {
        if self.is_provisional {
            self.experience.counts.recent.clear();
            self.due = self.due.max(Due::AllButEnds);
            self.reestimate(hmm, &settings.with_some_pull());
        }
        self.score.forget_sequence();
        self.begin_sequence();
    }

    /// The E step over the window, and the ageing that goes with it.
    #[inline(never)]
    fn close_window(&mut self, hmm: &Hmm<N, M>, settings: &Adaptation, next: Next) {
        let longest = settings.half_life.unwrap_or(u32::MAX).min(LONGEST_PROVISIONAL);
        let is_provisional = next == Next::Reading
            && self.filter.position() <= longest.into()
            && hmm.ending().iter().any(|end| end.to_bits() == 0);
        let counts = &mut self.experience.counts;
        if is_provisional && !self.is_provisional && self.window.has_counted() {
            // This leaves only rounding errors in the plain half of the counts.
            counts.uncarried = u32::MAX;
            counts.carry_if_due();
            self.is_provisional = true;
        }

        let mut visits = [0.0; N];
        let Some(has_counted) = self.window.count(hmm, counts, &mut visits, next == Next::End) else {
            // Only a new model with the fingerprint of the old one can rule out recorded readings.
            return self.reset();
        };
        self.add_visits(&visits, settings);
        if has_counted || self.is_provisional && !is_provisional {
            self.due = self.due.max(if next == Next::End { Due::All } else { Due::AllButEnds });
            // Ageing cannot be taken back, so it waits until the counts are there to stay.
            if !is_provisional {
                self.age(settings);
            }
        }
        self.score.add(self.filter.likelihood(), self.window.present());
        self.window.restart(self.filter.alpha());
    }

    /// Adds the window's visits under both models, less the share of the readings that are missing.
    #[inline(never)]
    fn add_visits(&mut self, adapted: &[f32; N], settings: &Adaptation) {
        let mut visits = Visits { adapted: *adapted, start: [0.0; N] };
        if settings.half_life.is_some() {
            self.guard.filter(&self.experience.start, self.window.readings(), &mut visits.start);
        }
        self.visits.blend(1.0, &visits, self.window.share_present());
    }

    #[inline(never)]
    fn age(&mut self, settings: &Adaptation) {
        if let Some(half_life) = settings.half_life {
            let Experience { counts, ageing, .. } = &mut self.experience;
            ageing.hasten(counts, &self.guard.excess(&self.visits, half_life), half_life);
            ageing.age(counts, &self.visits.adapted, half_life);
        }
        (self.visits, self.is_provisional) = (Visits::ZERO, false);
    }

    /// The M step, if one is due and learning is not paused. Says whether it left the states alike:
    /// an [`Error`] would take 32 bytes of stack in each caller.
    #[inline(never)]
    fn reestimate(&mut self, hmm: &mut Hmm<N, M>, settings: &Adaptation) -> bool {
        if self.due == Due::Nothing || settings.is_paused {
            return false;
        }
        let Experience { start, counts, .. } = &self.experience;
        let rules = settings.rules();
        let rules = if self.due == Due::All { rules } else { rules.with_frozen(Group::End) };
        rules.reestimate(hmm, counts, Some(start));
        (self.due, self.fingerprint) = (Due::Nothing, hmm.fingerprint());
        !self.has_labels && settings.learns_emissions() && is_still_alike(start, hmm, counts)
    }
}

#[inline(always)]
fn report(is_stuck: bool) -> Result<(), Error> {
    if is_stuck { Err(Error::StatesAlike) } else { Ok(()) }
}

/// What comes after a window.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Reading,
    Break,
    End,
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
