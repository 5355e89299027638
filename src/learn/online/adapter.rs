//! Following a stream: filtering each reading, and learning from each window.

use super::{
    Adaptation,
    ageing::Ageing,
    capture::{CaptureGuard, Visits},
    restless,
    score::Score,
    window::{LEAST_READINGS, Window},
};
use crate::{
    Error, Filter, Group, Model, Observation, Probability, StreamObservation, Transitions,
    learn::{Counts, Learnable, Snapshot, alike},
    model::{Distribution, Stored},
    trellis::{Accuracy, Row},
};

/// The longest sequence whose windows can be taken back. Their counts wait in the plain half of
/// [`Counts`], which is carried into the totals after 512 steps.
const LONGEST_PROVISIONAL: u32 = 500;

/// Adapts a model in place to a stream, while it tracks the state.
///
/// It filters each reading as it comes. After `WINDOW` of them (at least 8) it smooths over those,
/// adds their counts to its decaying ones, and re-estimates the model. The model that it first
/// sees is the *starting model*, which it pulls towards and can go back to. A state that is not in
/// use stays near its starting values, and does not drift into part of a state that is. Where the
/// source changes state far more often than the model expects, the emissions wait for the transitions to catch up.
///
/// If anything else changes the model, as [`Model::load`] does, the adapter starts afresh: it drops
/// its counts and the sequence in hand, and the model that it is given is the new starting model.
///
/// Missing readings move the belief, but do not age the counts or enter the score.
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
pub struct Adapter<const N: usize, T: Transitions<N>, E: Learnable<N>, const WINDOW: usize> {
    /// The starting model, if there is one yet.
    pub(crate) start: Snapshot<N, T, E>,
    pub(crate) counts: Counts<N, T, E>,
    pub(crate) ageing: Ageing<N>,
    filter: Filter<N>,
    window: Window<N, T, E::Reading, WINDOW>,
    /// The E step's pending sums, which are zero between windows. The guard borrows their room.
    pending: T::Moves,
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

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, const WINDOW: usize> Adapter<N, T, E, WINDOW> {
    /// An adapter that has seen no model and no reading.
    pub const fn new() -> Self {
        Self {
            start: Snapshot::EMPTY,
            counts: Counts::new(),
            ageing: Ageing::NEW,
            filter: Filter::new(),
            window: Window::new(),
            pending: bytemuck::zeroed(),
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
        hmm: &mut Model<N, T, E>,
        settings: &Adaptation,
        symbol: impl StreamObservation<E::Reading>,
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
    #[cfg_attr(microhmm_small, inline(never))]
    #[cfg_attr(not(microhmm_small), inline)]
    pub fn record(
        &mut self,
        hmm: &Model<N, T, E>,
        settings: &Adaptation,
        symbol: impl StreamObservation<E::Reading>,
    ) -> Result<(), Error> {
        settings.check()?;
        if !self.follows(hmm) {
            self.check_reading(hmm, &symbol)?;
            self.start_from(hmm);
        }
        if self.room() == 0 {
            return Err(Error::WindowFull);
        }
        let evidence = Observation::<N, _>::evidence(&symbol);
        let before_gap = evidence.says_nothing::<E>().then(|| self.filter.likelihood());
        self.filter.step(hmm, &symbol, Accuracy::SameModel)?;
        if let Some(before) = before_gap {
            self.score.skip(before, self.filter.likelihood());
        }
        self.window.keep_row(hmm, self.filter.alpha());
        self.window.push(Stored::of(&symbol), before_gap.is_some(), !settings.is_paused);
        self.has_labels |= evidence.label().is_some();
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
    /// the M step waits for the next call that is not paused, other than `record`.
    ///
    /// # Errors
    /// [`Error::Setting`] for the half-life, and nothing changes. Or [`Error::StatesAlike`] after
    /// learning as usual, if all states emitted alike from the start and still do. Start from a
    /// seeded model instead, or give labels. Frozen emissions are not reported.
    pub fn learn(&mut self, hmm: &mut Model<N, T, E>, settings: &Adaptation) -> Result<(), Error> {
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
    pub fn interrupt(&mut self, hmm: &mut Model<N, T, E>, settings: &Adaptation) -> Result<(), Error> {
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
    /// holds for up to 500 readings, or one half-life if that is less. For a longer one, the windows
    /// already learnt from are kept, as if the stream had broken off.
    pub fn finish(&mut self, hmm: &mut Model<N, T, E>, settings: &Adaptation) -> Result<Probability, Error> {
        self.reset_if_replaced(hmm);
        let likelihood = settings
            .check()
            .and_then(|()| self.filter.ended(hmm.transitions()))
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
    pub const fn counts(&self) -> &Counts<N, T, E> {
        &self.counts
    }

    /// Sets `hmm` back to the starting model, and [resets](Self::reset). A model that has replaced
    /// the adapted one is its own starting model, and stays.
    pub fn revert(&mut self, hmm: &mut Model<N, T, E>) {
        if self.follows(hmm) {
            self.start.restore(hmm);
        }
        self.reset();
    }

    /// Forgets everything, in place. The next model that it sees is the new starting model.
    #[inline(never)]
    pub fn reset(&mut self) {
        self.start.clear();
        (self.ageing, self.score) = (Ageing::NEW, Score::NEW);
        self.counts.clear();
        (self.guard, self.due, self.has_labels) = (CaptureGuard::NEW, Due::Nothing, false);
        self.window.forget_gap();
        self.begin_sequence();
    }

    /// Whether `hmm` is the model that this has been adapting.
    #[inline(always)]
    pub(crate) fn follows(&self, hmm: &Model<N, T, E>) -> bool {
        self.start.emissions.is_some() && self.fingerprint == hmm.fingerprint()
    }

    #[inline(always)]
    fn reset_if_replaced(&mut self, hmm: &Model<N, T, E>) {
        if !self.follows(hmm) {
            self.reset();
        }
    }

    #[cold]
    fn start_from(&mut self, hmm: &Model<N, T, E>) {
        self.reset();
        self.start.take(hmm);
        self.fingerprint = hmm.fingerprint();
    }

    /// Tries a reading on a copy of the filter, so that nothing is changed to make way for a bad one.
    #[cold]
    #[inline(never)]
    fn check_reading(
        &self,
        hmm: &Model<N, T, E>,
        symbol: &impl StreamObservation<E::Reading>,
    ) -> Result<(), Error> {
        if self.follows(hmm) { &self.filter } else { const { &Filter::new() } }.check(hmm, symbol)
    }

    #[inline(never)]
    fn begin_sequence(&mut self) {
        (self.filter, self.visits, self.is_provisional) = (Filter::new(), Visits::ZERO, false);
        self.score.begin_sequence();
        self.guard.begin_sequence();
        self.window.restart(&Row::EMPTY);
    }

    /// Ends the sequence, and takes back as much as it can of what that taught.
    #[cold]
    fn drop_sequence(&mut self, hmm: &mut Model<N, T, E>, settings: &Adaptation) {
        if self.is_provisional {
            self.counts.clear_recent();
            self.due = self.due.max(Due::AllButEnds);
            self.reestimate(hmm, &settings.with_some_pull());
        }
        self.score.forget_sequence();
        self.begin_sequence();
    }

    /// The E step over the window, and the ageing that goes with it.
    #[inline(never)]
    fn close_window(&mut self, hmm: &Model<N, T, E>, settings: &Adaptation, next: Next) {
        let longest = settings.half_life.unwrap_or(u32::MAX).min(LONGEST_PROVISIONAL);
        let is_provisional = next == Next::Reading
            && self.filter.position() <= longest.into()
            && hmm.transitions().ending().iter().any(|end| end.to_bits() == 0);
        let counts_emissions = !(settings.can_unlearn_transitions() && self.is_too_sticky(hmm));
        let counts = &mut self.counts;
        if is_provisional && !self.is_provisional && self.window.has_counted() {
            // This leaves only rounding errors in the plain half of the counts.
            counts.uncarried = u32::MAX;
            counts.carry_if_due();
            self.is_provisional = true;
        }

        let mut visits = [0.0; N];
        let Some(has_counted) = self.window.count(
            hmm,
            (counts, &mut self.pending),
            &mut visits,
            next == Next::End,
            counts_emissions,
        ) else {
            // Only a new model with the fingerprint of the old one can rule out recorded readings.
            return self.reset();
        };
        self.add_visits(hmm.transitions(), &visits, settings);
        if has_counted || self.is_provisional && !is_provisional {
            self.due = self.due.max(if next == Next::End { Due::All } else { Due::AllButEnds });
            // Ageing cannot be taken back, so it waits until the counts are there to stay.
            if !is_provisional {
                self.age(hmm, settings);
            }
        }
        self.score.add(self.filter.likelihood(), self.window.present());
        self.window.restart(self.filter.alpha());
    }

    /// Whether the window's readings change state far more often than `hmm` lets them.
    #[inline(always)]
    fn is_too_sticky(&self, hmm: &Model<N, T, E>) -> bool {
        let nats = self.score.window_nats(self.filter.likelihood());
        restless::wins(hmm, self.window.readings().map(|(reading, _)| reading), self.window.present(), nats)
    }

    /// Adds the window's visits under both models, less the share of the readings that are missing.
    #[inline(never)]
    fn add_visits(&mut self, transitions: &T, adapted: &[f32; N], settings: &Adaptation) {
        let mut visits = Visits { adapted: *adapted, start: [0.0; N] };
        if let (Some(start), Some(half_life)) = (self.start.parameters(), settings.half_life) {
            let nats = self.guard.filter(
                start,
                transitions,
                self.window.readings(),
                &mut visits.start,
                &mut self.pending,
            );
            // The floor keeps every symbol possible, so no state of a table is ever out of reach.
            if !E::IS_TABLE {
                self.ageing
                    .recall(visits.lost(nats - self.score.window_nats(self.filter.likelihood())), half_life);
            }
        }
        self.visits.blend(1.0, &visits, self.window.share_present());
    }

    #[inline(never)]
    fn age(&mut self, hmm: &Model<N, T, E>, settings: &Adaptation) {
        if let Some(half_life) = settings.half_life {
            self.ageing.hasten(
                hmm.transitions(),
                &self.counts,
                &self.guard.excess(&self.visits, half_life),
                half_life,
            );
            self.ageing.age(hmm, &mut self.counts, &self.visits.adapted, half_life);
        }
        (self.visits, self.is_provisional) = (Visits::ZERO, false);
    }

    /// The M step, if one is due and learning is not paused. Says whether it left the states alike:
    /// an [`Error`] would take 32 bytes of stack in each caller.
    #[inline(never)]
    fn reestimate(&mut self, hmm: &mut Model<N, T, E>, settings: &Adaptation) -> bool {
        if self.due == Due::Nothing || settings.is_paused {
            return false;
        }
        // Without any pull, a state that is lost would have nowhere to go back to.
        let m_step = if E::IS_TABLE { settings.m_step() } else { settings.with_some_pull().m_step() };
        let m_step = if self.due == Due::All { m_step } else { m_step.with_frozen(Group::End) };
        m_step.reestimate(hmm, &self.counts, self.start.parameters());
        (self.due, self.fingerprint) = (Due::Nothing, hmm.fingerprint());
        !self.has_labels && settings.learns_emissions() && self.is_still_alike(hmm)
    }

    /// Whether the states of the starting model emit alike, and learning has not separated them.
    fn is_still_alike(&self, hmm: &Model<N, T, E>) -> bool {
        if !self.start.emissions.as_ref().is_some_and(|start| alike::emits_within(alike::ALIKE, start)) {
            return false;
        }
        let transitions = hmm.transitions();
        // Forbidden moves, as in a left-right model, give each state its own part of a sequence. The
        // difference is then real, though the pull keeps it small at first.
        if transitions.shape().has_forbidden_move {
            return alike::emits_within(alike::ALIKE, hmm.emissions());
        }
        let readings = Distribution::all(N).map(|of| self.counts.total_of(transitions, of)).sum();
        alike::emits_within(alike::limit_after(readings), hmm.emissions())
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

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, const WINDOW: usize> Default
    for Adapter<N, T, E, WINDOW>
{
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, T: Transitions<N>, E: Learnable<N>, const WINDOW: usize> defmt::Format
    for Adapter<N, T, E, WINDOW>
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Adapter {{ belief: {}, score: {=f32} }}", self.belief(), self.score());
    }
}
