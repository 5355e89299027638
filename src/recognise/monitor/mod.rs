//! Raising an alarm, with no model to start from.
//!
//! `symbols` and `levels` tell which state a reading is in, and whether it is in none. `routine` judges the order
//! and the length of the stays. This file makes one alarm of each run of such findings.

mod alarm;
mod axis;
mod envelope;
mod levels;
mod mixture;
mod routine;
mod sources;
mod states;
mod symbols;

pub use alarm::{Alarm, Feature, Reason};
pub use levels::{Level, Levels};
use routine::Routine;
use states::Sighting;
pub use states::States;
pub use symbols::Symbols;
pub(crate) use {
    alarm::MOST_SEVERITY,
    axis::Axis,
    levels::PERIOD,
    routine::{LONG_GAP, STAYS_IN_EPOCH},
    sources::Sources,
    states::StateSet,
};

/// The least number of readings that a monitor learns from before it raises an alarm.
const WARM_UP: u32 = 200;
/// It goes on while readings still bring something new, but for no more than this many in all.
pub(crate) const LONGEST_WARM_UP: u32 = 1000;
/// An event ends after this many readings with nothing wrong.
pub(crate) const HOLD: u32 = 64;
/// A finding that is this many times the worst of its event so far is another fault.
const ESCALATION: f32 = 4.0;
/// Means, deviations and counts of moves stand for about this many of the latest.
const MEMORY: f32 = 4096.0;

/// Learns what is normal for a stream, and raises one [`Alarm`] for each event that is not.
///
/// Use it by a short name: [`gaussian::Monitor`](crate::gaussian::Monitor) for real numbers, or
/// [`Monitor`](crate::Monitor) for symbols. It has up to `N` states, and `N` is 2 to 32.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Monitor<const N: usize, S> {
    pub(crate) states: S,
    pub(crate) routine: Routine<N>,
    /// The readings so far, missing ones too.
    pub(crate) position: u64,
    /// The readings of the warm-up so far, and those that the user has added to it.
    pub(crate) warmed: u32,
    pub(crate) still_to_learn: u32,
    /// The readings with nothing wrong that it would take to end the event. With none, there is no event.
    pub(crate) hold: u32,
    pub(crate) worst: Alarm,
    pub(crate) sources: Sources,
    pub(crate) is_frozen: bool,
    /// Whether the event is one to learn in silence: it was accepted, or began in the warm-up.
    pub(crate) is_normal: bool,
}

impl<const N: usize, S: States<N>> Monitor<N, S> {
    /// A monitor that knows nothing. It is all zero bytes, so as a `static` it takes no flash.
    pub const fn new() -> Self {
        const { assert!(N >= 2 && N <= 32, "a monitor has 2 to 32 states") };
        Self {
            states: S::BLANK,
            routine: Routine::BLANK,
            position: 0,
            warmed: 0,
            still_to_learn: 0,
            hold: 0,
            worst: Alarm::BLANK,
            sources: Sources::BLANK,
            is_frozen: false,
            is_normal: false,
        }
    }

    /// Forgets everything, in place.
    pub fn reset(&mut self) {
        *self = const { Self::new() };
    }

    /// Whether it has learnt enough to raise alarms: it has had 200 readings, and the last 64 brought nothing
    /// new, or it has had 1,000. Missing readings do not count.
    pub const fn is_ready(&self) -> bool {
        self.warmed == LONGEST_WARM_UP && self.still_to_learn == 0
    }

    /// Takes the next `readings` as normal, even if frozen, and is not ready until they are over.
    ///
    /// A monitor cannot know that a machine has more to show. Give it a few cycles if they are longer than
    /// 200 readings, or after the machine has been changed.
    pub const fn learn_for(&mut self, readings: u32) {
        self.still_to_learn = readings;
    }

    /// Stops learning, as soon as it is ready. Slow wear then shows, and a fault raises an alarm each time it comes.
    pub const fn freeze(&mut self) {
        self.routine.cut_short(!self.is_frozen);
        self.is_frozen = true;
    }

    /// Goes on learning, as a new monitor does. It follows slow change, and what has raised an alarm is normal if it
    /// comes again. It forgets the extremes that it has not seen for a few thousand readings.
    pub const fn thaw(&mut self) {
        self.is_frozen = false;
    }

    /// Whether [`freeze`](Self::freeze) is in force.
    pub const fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// Says that the last alarm was normal, so that the like of its event raises no other. It may be called at any
    /// time before the next alarm. If the event is still going on, the rest is learnt too.
    pub fn accept(&mut self) {
        self.routine.accept();
        self.states.accept(&mut self.routine);
        self.clear_notes();
        self.is_normal = self.hold > 0;
    }

    /// The worst of the event that is going on, which may be far more than its alarm showed. An event ends after
    /// 64 readings that are missing or have nothing wrong.
    pub fn event(&self) -> Option<Alarm> {
        (self.hold > 0 && !self.is_normal).then_some(self.worst)
    }

    /// The state that the stream is in, unless there has been a run of readings that are missing or in none.
    pub fn state(&self) -> Option<usize> {
        self.routine.current()
    }

    fn is_learning(&self) -> bool {
        !self.is_frozen || self.is_normal || !self.is_ready()
    }

    fn clear_notes(&mut self) {
        self.states.clear_notes();
        self.routine.clear_notes();
    }

    /// A missing reading is never an alarm, and does not bring the warm-up nearer its end.
    fn pass_gap(&mut self) -> Option<Alarm> {
        self.position = self.position.wrapping_add(1);
        let alarm = self.routine.follow(&Sighting::default(), self.is_learning());
        if self.is_ready() {
            self.hold = self.hold.saturating_sub(1);
            self.is_normal &= self.hold > 0;
        }
        alarm
    }

    /// Ends the work on one reading, and gives an alarm if an event begins with it.
    fn conclude(&mut self, sighting: Sighting) -> Option<Alarm> {
        let was_overdue = self.routine.is_overdue;
        let out_of_routine = self.routine.follow(&sighting, self.is_learning());
        let level = sighting.alarm.map(|alarm| self.routine.explain(alarm));
        let found = Alarm::worse(level, out_of_routine);
        // One stay is one event, however long it has been quiet.
        let is_same_stay =
            was_overdue && found.is_some_and(|alarm| matches!(alarm.reason, Reason::Stay { .. }));
        let fresh = Alarm::worse(self.sources.hear(sighting.alarm), self.sources.hear(out_of_routine));
        let far_worse = level.filter(|alarm| alarm.severity > ESCALATION * self.worst.severity);
        let another = Alarm::worse(sighting.fresh, fresh).or(far_worse);
        let another = another.filter(|_| self.hold > 0 && self.sources.have_settled());
        let is_new = another.is_some() || (self.hold == 0 && !is_same_stay);
        self.hold = if found.is_some() { HOLD } else { self.hold.saturating_sub(1) };
        self.is_normal = self.hold > 0 && (self.is_normal || !self.is_ready());
        self.count_reading();

        let found = another.or(found).filter(|_| !self.is_normal)?;
        if is_new {
            self.sources.restart();
            self.clear_notes();
        }
        if is_new || found.severity > self.worst.severity {
            self.worst = found;
        }
        if let Some(alarm) = out_of_routine {
            self.routine.note(alarm.reason);
        }
        is_new.then_some(found)
    }

    fn count_reading(&mut self) {
        self.sources.count_reading();
        self.position = self.position.wrapping_add(1);
        self.still_to_learn = self.still_to_learn.saturating_sub(1);
        let is_done = self.warmed + 1 >= if self.hold == 0 { WARM_UP } else { LONGEST_WARM_UP };
        self.warmed = if is_done { LONGEST_WARM_UP } else { self.warmed + 1 };
    }
}

impl<const N: usize, S: States<N>> Default for Monitor<N, S> {
    fn default() -> Self {
        Self::new()
    }
}
