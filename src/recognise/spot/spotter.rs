//! The state of one stream.

use super::{
    Spotting,
    background::{Mean, Pose, Share},
    endings::{Ending, Endings, Hold},
    pace::Pace,
    spotting::LEAST_CONFIDENCE,
    track::{Costs, Path, Terms, Track, gained, longest},
};
use crate::{
    Emissions, Error, Observation, StreamObservation, Transitions,
    recognise::{
        Bank,
        paths::{BIT, UNREACHED, cost_of_bits, cost_of_sum, rough_cost_of},
    },
};

/// What any gesture pays to begin, beyond the rarity of its class. With it, readings that every state explains
/// alike, such as missing ones, are left to the background.
const LEAST_ENTRY: i32 = 5 * BIT / 2;
/// What the background pays to resume after a gesture. Without it, the background would take a few readings
/// between gestures that run together.
const RETURN: i32 = 5 * BIT / 2;
/// This many missing readings are a *gap*. The background then resumes for nothing, or else a gesture would gain by
/// taking them in.
const GAP: u16 = 4;

/// A gesture that a [`Spotter`] found, in the readings `start..end`. Where it borders on background, each end
/// may be off by about the duration of one state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Gesture {
    /// Its model in the bank.
    pub class: usize,
    /// The position of its first reading, from 0.
    pub start: u64,
    /// The position after its last reading.
    pub end: u64,
    /// Roughly the share of its class's samples that beat the background by less than this gesture did. A typical gesture
    /// has 0.5, and false ones are mostly near 0.
    pub confidence: f32,
}

/// Finds the gestures of a [`Bank`] of `K` left-right models in an endless stream, with or without pauses.
///
/// Each is reported once, in order, with no overlap, and fewer than `DELAY` readings after its last. The spotter
/// waits for three quarters of that to see what follows, so give it about the length of one gesture.
///
/// It keeps the best `PATHS` states of each class, by default all. A third of them is enough for a model that was
/// [split into styles](crate::Model::split_into_styles). It takes about `K` (9`PATHS` + 24) + 8`DELAY` bytes, and
/// borrows nothing. docs/spotting.md in the repository has more.
///
/// ```
/// use microhmm::{Bank, Hmm, Spotter, Spotting, hmm};
///
/// static UP_DOWN: Hmm<2, 3> = hmm! {
///     initial: [1, 0], transition: [[0.7, 0.3], [0, 0.7]],
///     emission: [[0.02, 0.96, 0.02], [0.02, 0.02, 0.96]], end: [0, 0.3],
/// };
/// let bank = Bank::new([&UP_DOWN]);
/// let spotting = Spotting::learn(&bank, [(0, &[1, 1, 1, 2, 2, 2][..]), (0, &[1, 1, 1, 1, 2, 2, 2, 2])])?;
///
/// let (mut spotter, mut found) = (Spotter::<2, 1, 4>::new(), Vec::new());
/// for symbol in [0, 0, 1, 1, 1, 2, 2, 2, 2, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1] {
///     if let Some(gesture) = spotter.update(&bank, &spotting, symbol)? {
///         found.push((gesture.class, (gesture.start..gesture.end).contains(&5)));
///     }
/// }
/// assert_eq!(found, [(0, true)]); // the turn is at 5, and the held 1 is no gesture
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Spotter<const N: usize, const K: usize, const DELAY: usize, const PATHS: usize = N> {
    tracks: [Track<N, PATHS>; K],
    endings: Endings<DELAY>,
    last: Costs,
    pace: Pace,
    mean: Mean,
    pose: Pose,
    /// How far the best path that is in the background is behind the boundary. It is at most [`RETURN`].
    return_cost: i32,
    /// How many of the last readings were missing. It saturates.
    missing: u16,
    /// The same, but a reading that is present only halves it. So a stream that is mostly missing is all gap.
    missing_of_late: u16,
    position: u64,
}

impl<const N: usize, const K: usize, const DELAY: usize, const PATHS: usize> Spotter<N, K, DELAY, PATHS> {
    /// A spotter at the start of a stream.
    pub const fn new() -> Self {
        const { assert!(K <= 65_535, "a spotter has at most 65,535 classes") };
        const { assert!(PATHS >= 1 && PATHS <= 256, "a spotter keeps 1 to 256 paths for each class") };
        Self {
            tracks: [Track::NEW; K],
            endings: Endings::NEW,
            last: Costs::ZERO,
            pace: Pace::USUAL,
            mean: Mean::NEW,
            pose: Pose::NONE,
            return_cost: 0,
            missing: 0,
            missing_of_late: 0,
            position: 0,
        }
    }

    /// Takes the next reading, and returns a gesture if one is due. The bank and the settings may differ from one
    /// call to the next.
    ///
    /// Time passes during a missing reading. Four or more in a row make a gesture less likely, and no gesture spans
    /// a gap of about 70% of its class's usual length. A reading that no state can produce is background.
    ///
    /// # Errors
    /// An invalid observation. The spotter goes on as if it had not come.
    pub fn update<E: Emissions<N>>(
        &mut self,
        bank: &Bank<'_, N, impl Transitions<N>, E, K>,
        spotting: &Spotting<K>,
        observation: impl StreamObservation<E::Reading>,
    ) -> Result<Option<Gesture>, Error> {
        let evidence = observation.evidence();
        bank.models.iter().try_for_each(|model| evidence.check(model.emissions(), self.position))?;

        let switch = cost_of_bits(spotting.switch);
        let gap = self.count_missing(evidence.says_nothing::<E>());
        let (mut all, mut leader, last, pace) = (Share::NONE, K, self.last, self.pace);
        let mut entries = entry_costs(&bank.priors);
        for (class, track) in self.tracks.iter_mut().enumerate() {
            let (model, profile) = (bank.models[class % K], &spotting.profiles[class % K]);
            let entry = entries.next().unwrap_or(UNREACHED);
            if entry == UNREACHED {
                *track = Track::NEW;
                continue;
            }
            let (entry, longest) =
                profile.as_ref().map_or((UNREACHED, 0), |profile| (entry, longest(profile, pace)));
            let share = track.step(model, evidence, &Terms { entry, longest, last, pace }, switch);
            if share.least < all.least {
                leader = class;
            }
            all.add(share);
            if let (Some(missing), Some(profile)) = (gap, profile) {
                track.cross_gap(missing, profile, pace);
            }
        }
        let background = self.mean.step_bank(all, last.background, switch);
        let state = self.tracks.get(leader).and_then(|track| track.background().state_at(background));
        self.pose.follow(leader as u16, state.filter(|_| gap.is_none()));
        let by_background = background + self.return_cost;

        let (mut best, mut ending, mut ending_class) = (Path::NONE, Path::NONE, 0);
        for (class, ((track, model), profile)) in
            self.tracks.iter().zip(&bank.models).zip(&spotting.profiles).enumerate()
        {
            let [going_on, ended] = track.judge(model.transitions(), profile.as_ref(), pace, by_background);
            if going_on.cost < best.cost {
                best = going_on;
            }
            if ended.cost < ending.cost {
                (ending, ending_class) = (ended, class);
            }
        }
        let boundary = by_background.min(ending.cost);
        (self.last, self.return_cost) =
            (Costs { background, boundary }, (by_background - boundary).min(RETURN));
        self.endings.push(Ending {
            class: ending_class as u16,
            length: if boundary < by_background { ending.length } else { 0 },
            gain: ending.gain(background),
            stands_alone: self.return_cost == RETURN,
        });
        self.position = self.position.wrapping_add(1);

        // A gesture that goes on has yet to pay for its end. If it fills the whole delay, it needs a clear lead, or
        // one that lingers in its last state would hide its own ending until that is too old.
        let lead = if usize::from(best.length) >= DELAY { switch } else { 0 };
        let boundary_age = if best.cost + lead < boundary { best.length.into() } else { 0 };
        let hold = Hold { readings: self.pose.readings, least_gain: gained(0, switch) };
        let due = self.endings.take(boundary_age, DELAY - 1 - DELAY / 4, hold);
        Ok(due.and_then(|(ending, age)| self.gesture(spotting, ending, age)))
    }

    /// Ends the stream, calls `report` with each gesture that was not yet due, and starts the next stream.
    pub fn finish(&mut self, spotting: &Spotting<K>, mut report: impl FnMut(Gesture)) {
        while let Some((ending, age)) = self.endings.take(0, 0, Hold::NONE) {
            self.gesture(spotting, ending, age).into_iter().for_each(&mut report);
        }
        *self = const { Self::new() };
    }

    /// How many readings the stream has had.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// If this reading is in a gap, returns how many of that are missing so far.
    fn count_missing(&mut self, is_missing: bool) -> Option<u16> {
        (self.missing, self.missing_of_late) = match is_missing {
            true => (self.missing.saturating_add(1), self.missing_of_late.saturating_add(1)),
            false => (0, self.missing_of_late / 2),
        };
        if self.missing == GAP {
            self.return_cost = 0;
            self.endings.let_last_stand_alone();
        }
        (is_missing && self.missing_of_late >= GAP).then_some(self.missing_of_late)
    }

    /// The gesture, unless its confidence is too low. The pace does not depend on the user's limit for that.
    fn gesture(&mut self, spotting: &Spotting<K>, ending: Ending, age: usize) -> Option<Gesture> {
        let (class, end) = (usize::from(ending.class), self.position.wrapping_sub(age as u64));
        let profile = spotting.profiles.get(class)?.as_ref()?;
        let confidence = profile.confidence(ending.gain, self.pace);
        if confidence >= LEAST_CONFIDENCE {
            self.pace.follow(ending.length, profile);
        }
        let start = end.wrapping_sub(ending.length.into());
        (confidence >= spotting.least_confidence).then_some(Gesture { class, start, end, confidence })
    }
}

impl<const N: usize, const K: usize, const DELAY: usize, const PATHS: usize> Default
    for Spotter<N, K, DELAY, PATHS>
{
    fn default() -> Self {
        Self::new()
    }
}

/// What a gesture of each class pays to begin.
pub fn entry_costs(priors: &[f32]) -> impl Iterator<Item = i32> {
    let total = priors.iter().copied().fold(
        UNREACHED,
        #[inline(never)]
        |total, prior| cost_of_sum(total, rough_cost_of(prior)),
    );
    let costs = priors.iter().map(|&prior| rough_cost_of(prior));
    costs.map(move |cost| if cost == UNREACHED { cost } else { cost - total + LEAST_ENTRY })
}
