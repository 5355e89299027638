//! A monitor of real numbers, whose states are the levels that the readings keep to.

use core::array::from_fn;

use super::{
    Alarm, Feature, MEMORY, Monitor, Reason,
    axis::Axis,
    mixture::Mixture,
    routine::Routine,
    sources::Sources,
    states::{Memory, Sighting, StateSet, States},
};
use crate::{
    Dense, Emissions, Error, Filter, Gaussian, Location, LogLikelihoods, Model, Transitions,
    kernel::{Log2, cells_mut},
    learn::{Estimate, MStep},
    model::{Distribution, Entry},
};

/// A reading is typical of a state within this many deviations. Further from every state, it starts a new one.
const TYPICAL: f32 = 4.0;
/// Further than this from every state, it raises an alarm. Gaussian noise does so twice in 10⁹ readings.
pub const POSSIBLE: f32 = 6.0;
/// On an axis whose noise has heavy tails, that limit rises to at most this many deviations.
const TAILS: f32 = 18.0;
/// Two states are one if their means are within this many deviations.
const OVERLAPPING: f32 = 4.0;
/// Further apart than this, they are not merged even to make room.
const DISTINCT: f32 = 8.0;
/// The readings from one M step to the next. A state with fewer than this has one after each.
pub const PERIOD: u32 = 16;
/// Readings are held within this, so that no difference of two overflows.
const MOST_VALUE: f32 = 1e36;

/// The [`States`] of a [`gaussian::Monitor`](crate::gaussian::Monitor): up to `N` Gaussians on `D` axes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Levels<const N: usize, const D: usize> {
    pub(crate) axes: [Axis; D],
    pub(crate) mixture: Mixture<N, D>,
    /// The count, mean and deviation, on each axis, of the readings of the last event that were in no state.
    pub(crate) noted: [[f32; 3]; D],
    /// The readings of the present period.
    pub(crate) in_period: u32,
    /// The probability of each state. A filter that has been reset goes on from this.
    pub(crate) belief: [f32; N],
    pub(crate) filter: Filter<N>,
    /// The transitions come from the routine's counts. The filter is given densities, so that states can be ruled out.
    model: Model<N, Dense<N>, LogLikelihoods>,
}

/// One state that a [`gaussian::Monitor`](crate::gaussian::Monitor) has learnt.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Level<const D: usize> {
    /// Its number, as in a [`Reason`]. A monitor that is learning may give the number of a rare state to a new one.
    pub state: usize,
    /// The mean of each axis.
    pub means: [f32; D],
    /// The standard deviation of each axis.
    pub deviations: [f32; D],
}

impl<const N: usize, const D: usize> Monitor<N, Levels<N, D>> {
    /// Takes the next reading, in which NaN is a missing axis. Gives an alarm if an event begins with it.
    ///
    /// # Errors
    /// [`Error::Reading`] for an infinite axis, which changes nothing.
    pub fn update(&mut self, reading: [f32; D]) -> Result<Option<Alarm>, Error> {
        Gaussian::<N, D>::check_reading(&reading, Location::at(self.position))?;
        if Gaussian::<N, D>::is_missing(&reading) {
            return Ok(self.pass_gap());
        }
        let (is_learning, mut reading) = (self.is_learning(), reading);
        let [beyond_envelope, fresh] = self.states.update_axes(&mut reading, &mut self.sources, is_learning);
        let mut sighting = self.states.sight(&reading);
        let is_strange = sighting.typical == StateSet::EMPTY;
        // A level that comes back after its records were forgotten is still known.
        let is_back = !is_strange && sighting.typical.is_within(self.states.mixture.dormant);
        if !Gaussian::<N, D>::is_missing(&reading) {
            self.states.assign(&reading, &mut sighting, &mut self.routine, is_learning);
        }
        if !is_back {
            (sighting.alarm, sighting.fresh) = (Alarm::worse(sighting.alarm, beyond_envelope), fresh);
        }

        let alarm = self.conclude(sighting);
        if self.event().is_some() {
            self.states.note((is_strange && !is_learning).then_some(&reading));
        } else if self.is_normal && self.is_ready() {
            self.states.axes.iter_mut().for_each(Axis::allow);
        }
        Ok(alarm)
    }

    /// The states that have been learnt.
    pub fn levels(&self) -> impl Iterator<Item = Level<D>> {
        let mixture = &self.states.mixture;
        let level =
            |state| Level { state, means: mixture.means(state), deviations: mixture.deviations(state) };
        mixture.in_use.iter::<N>().map(level)
    }
}

impl<const N: usize, const D: usize> Levels<N, D> {
    /// Gives each axis its value, and leaves in `reading` what the states are to see of it. Gives the worst
    /// finding, and the worst on an axis that had been quiet.
    fn update_axes(
        &mut self,
        reading: &mut [f32; D],
        sources: &mut Sources,
        is_learning: bool,
    ) -> [Option<Alarm>; 2] {
        let (mut worst, mut fresh) = (None, None);
        for (index, value) in reading.iter_mut().enumerate() {
            if value.is_nan() {
                continue;
            }
            *value = value.clamp(-MOST_VALUE, MOST_VALUE);
            if is_learning && self.axes[index % D].has_full_epoch() {
                self.mixture.end_epoch(index, &mut self.axes);
            }
            let axis = &mut self.axes[index % D];
            let found = axis.update(index, *value, is_learning);
            (worst, fresh) = (Alarm::worse(worst, found), Alarm::worse(fresh, sources.hear(found)));
            // An axis that comes later than the first state waits until its spread is known.
            let is_due =
                if self.mixture.in_use == StateSet::EMPTY { axis.has_settled() } else { axis.is_warm() };
            if !self.mixture.is_open(index) {
                match is_due {
                    true => self.mixture.open_axis(index, axis.readings()),
                    false => *value = f32::NAN,
                }
            }
        }
        [worst, fresh]
    }

    /// Finds the states that `reading` could be in, and takes the nearest for the likeliest.
    fn sight(&self, reading: &[f32; D]) -> Sighting {
        let (mut sighting, mut nearest) = (Sighting::default(), None::<(f32, usize, usize)>);
        if Gaussian::<N, D>::is_missing(reading) {
            return sighting;
        }
        for state in self.mixture.in_use.iter::<N>() {
            let (distance, axis) = self.mixture.distance(state, reading);
            if distance <= TYPICAL {
                sighting.typical.insert(state);
            }
            if distance <= POSSIBLE {
                sighting.possible.insert(state);
            }
            if nearest.is_none_or(|(least, ..)| distance < least) {
                nearest = Some((distance, axis, state));
            }
        }
        match nearest {
            Some((distance, _, state)) if distance <= POSSIBLE => sighting.state = Some(state),
            Some((distance, axis, _)) => {
                let is_noise =
                    distance < TAILS && self.axes[axis % D].readings().is_in_tails(reading[axis % D]);
                let reason = Reason::Level { axis, of: Feature::Reading };
                sighting.alarm = (!is_noise).then(|| Alarm::new(reason, distance / POSSIBLE));
            }
            None => {}
        }
        sighting
    }

    /// Settles which state `reading` is in, and learns from it.
    fn assign(
        &mut self,
        reading: &[f32; D],
        sighting: &mut Sighting,
        routine: &mut Routine<N>,
        is_learning: bool,
    ) {
        if sighting.typical == StateSet::EMPTY {
            if is_learning {
                sighting.state = Some(self.add_state(reading, &[0.0; D], routine));
            }
            let Some(state) = sighting.state else { return };
            // A stray reading that might belong to the present state does not end its stay.
            let present = routine.current().filter(|&present| !is_learning && sighting.possible.has(present));
            sighting.typical = StateSet::only(present.unwrap_or(state));
            sighting.possible.insert(state);
        }
        let gamma = self.filtered(reading, sighting.typical, routine);
        let state = sighting.typical.iter::<N>().max_by_key(|&state| gamma[state % N].to_bits());
        sighting.state = state;
        if !is_learning {
            return;
        }
        self.mixture.learn(reading, &gamma);
        self.in_period = (self.in_period + 1) % PERIOD;
        let is_due = self.in_period == 0;
        if is_due || state.is_some_and(|state| self.mixture.count(state) < PERIOD as f32) {
            self.mixture.reestimate(&self.axes);
        }
        if is_due
            && let Some((gap, [kept, gone])) = self.mixture.closest_pair()
            && gap < OVERLAPPING
        {
            self.mixture.merge(kept, gone);
            routine.merge(kept, gone);
            sighting.rename(gone, kept);
        }
    }

    /// The probability of each of the `candidates`, given the readings so far.
    fn filtered(&mut self, reading: &[f32; D], candidates: StateSet, routine: &mut Routine<N>) -> [f32; N] {
        if core::mem::take(&mut routine.has_changed) || self.filter.position() == 0 {
            self.take_transitions(routine);
        }
        if self.filter.position() == 0 {
            // A monitor that is new has no belief, and then this does nothing.
            let _ = self.filter.update(&self.model, self.belief.map(|belief| Log2::of(belief).to_ln()));
        }
        let is_open = candidates.0.count_ones() > 1;
        let densities = if is_open { self.mixture.gaussian.likelihoods(reading) } else { [0.0; N] };
        let given: [f32; N] =
            from_fn(|state| if candidates.has(state) { densities[state % N] } else { f32::NEG_INFINITY });
        // Every move is possible and there is a candidate, so this cannot fail.
        let _ = self.filter.update(&self.model, given);
        self.belief = self.filter.belief();
        self.belief
    }

    /// The M step for the transitions. One count is shared among the moves of each state, so that all are possible.
    fn take_transitions(&mut self, routine: &Routine<N>) {
        let transitions = &mut self.model.transitions;
        if self.filter.position() == 0 {
            transitions.rebuild(false, |table| {
                cells_mut(table).fill(1.0 / N as f32);
                table.1[0] = [0.0; N];
            });
        }
        MStep::DEFAULT.set_transitions(transitions, |_, of| match of {
            Distribution::Initial => None,
            Distribution::Moves { from, .. } => {
                Some(move |entry: Entry, _| routine.moves[from % N][entry.to % N] + 1.0 / N as f32)
            }
        });
    }

    /// Adds a state. If all are in use the closest two merge, or if they are plainly different the rarest goes.
    fn add_state(&mut self, means: &[f32; D], deviations: &[f32; D], routine: &mut Routine<N>) -> usize {
        let state = (0..N).find(|&state| !self.mixture.in_use.has(state)).unwrap_or_else(|| {
            self.mixture.reestimate(&self.axes);
            match self.mixture.closest_pair() {
                Some((gap, [kept, gone])) if gap < DISTINCT => {
                    self.mixture.merge(kept, gone);
                    routine.merge(kept, gone);
                    gone
                }
                _ => {
                    let rarest = self.mixture.rarest();
                    self.mixture.in_use.remove(rarest);
                    routine.forget(rarest);
                    rarest
                }
            }
        });
        self.mixture.add(state, means, deviations, &self.axes);
        state
    }

    /// Keeps what [`accept`](Memory::accept) needs of one reading of an event, which is given if it was in no state.
    fn note(&mut self, strange: Option<&[f32; D]>) {
        self.axes.iter_mut().for_each(Axis::note);
        for (noted, &value) in self.noted.iter_mut().zip(strange.into_iter().flatten()) {
            if !value.is_nan() {
                let [count, mean, deviation] = *noted;
                let earlier = (count > 0.0).then(|| Estimate::new(count, mean, deviation));
                if let Some(all) = Estimate::pooled(&[earlier, Some(Estimate::new(1.0, value, 0.0))]) {
                    *noted = [all.count.min(MEMORY), all.mean, all.deviation];
                }
            }
        }
    }
}

impl<const N: usize, const D: usize> States<N> for Levels<N, D> {}

impl<const N: usize, const D: usize> Memory<N> for Levels<N, D> {
    const BLANK: Self = Self {
        axes: [Axis::BLANK; D],
        mixture: Mixture::BLANK,
        noted: [[0.0; 3]; D],
        in_period: 0,
        belief: [0.0; N],
        filter: Filter::new(),
        model: Model::from_parts(<Dense<N> as Transitions<N>>::BLANK, LogLikelihoods),
    };

    fn clear_notes(&mut self) {
        self.axes.iter_mut().for_each(Axis::clear_notes);
        self.noted = [[0.0; 3]; D];
    }

    fn accept(&mut self, routine: &mut Routine<N>) {
        self.axes.iter_mut().for_each(Axis::accept);
        if self.noted.iter().any(|&[count, ..]| count > 0.0) {
            let means = self.noted.map(|[count, mean, _]| if count > 0.0 { mean } else { f32::NAN });
            self.add_state(&means, &self.noted.map(|[.., deviation]| deviation), routine);
        }
    }
}
