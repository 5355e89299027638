//! The gestures of one class that may be in progress.
//!
//! This is the forward recursion, so all the ways to align a gesture add up. Each state also carries where the
//! gesture began, which it takes from its cheapest way in.

use core::f32::consts::LOG2_E;

use super::{
    background::{Background, Share},
    pace::Pace,
    shortlist::{Ranked, Shortlist},
    spotting::Profile,
};
use crate::{
    Emissions, Model, Transitions,
    model::Evidence,
    recognise::paths::{
        BIT, MOST_APART, PLACES, UNREACHED, WayIn, cost_of, cost_of_sum, reading_costs, rough_cost_of,
        scaled, way_in,
    },
};

/// A *gain* is the bits by which a gesture beats the background over its own readings. It has this many places.
pub const GAIN_PLACES: u32 = 3;
/// A gesture is dropped once it is this many deviations longer than usual.
const MOST_DEVIATIONS: i32 = 6;
/// The bits that a gesture would pay for a gap as long as itself.
const GAP_TOLL_BITS: i32 = 8;
/// No gesture crosses a gap that fills 70% of its usual length. This is -log₂ of that share.
const WIDEST_GAP: i32 = BIT / 2;

/// A path through a class. All zeros is no path.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Path {
    /// Of the whole stream, less that of the boundary before the last reading.
    pub cost: i32,
    /// The readings since it began.
    pub length: u16,
    /// What the boundary has gained on the background since then.
    rival_gain: i16,
}

impl Path {
    pub const NONE: Self = Self { cost: 0, length: 0, rival_gain: 0 };

    /// Whether this is a path, and cheaper than `other`.
    pub fn beats(&self, other: &Self) -> bool {
        self.length != 0 && (other.length == 0 || self.cost < other.cost)
    }

    /// Its gain, if the last reading cost the background this much.
    pub fn gain(&self, background: i32) -> i16 {
        gained(self.rival_gain, background - self.cost)
    }
}

impl Ranked for Path {
    const BLANK: Self = Self::NONE;

    fn cost(&self) -> i32 {
        self.cost
    }
}

/// A `gain` after a further saving of `cost`.
fn gained(gain: i16, cost: i32) -> i16 {
    (i32::from(gain) + (cost >> (PLACES - GAIN_PLACES))).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// What the last reading cost.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Costs {
    pub background: i32,
    /// What it cost to reach the boundary after it, by the background or by a gesture.
    pub boundary: i32,
}

impl Costs {
    pub const ZERO: Self = Self { background: 0, boundary: 0 };
}

/// The best `PATHS` paths through one class, and the part of the background that has its states.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Track<const N: usize, const PATHS: usize> {
    paths: Shortlist<Path, PATHS>,
    background: Background,
}

impl<const N: usize, const PATHS: usize> Track<N, PATHS> {
    pub const NEW: Self = Self { paths: Shortlist::EMPTY, background: Background::NEW };

    /// Takes a valid observation, with which a gesture may begin at the cost of `entry`.
    pub fn step<E: Emissions<N>>(
        &mut self,
        model: &Model<N, impl Transitions<N>, E>,
        evidence: Evidence<'_, E::Reading, N>,
        entry: i32,
        last: Costs,
        switch_bits: f32,
        pace: Pace,
    ) -> Share {
        let mut reading = reading_costs(model.emissions(), evidence, rough_cost_of);
        let states = self.advance(model.transitions(), &mut reading, entry, last, pace);
        self.background.step(&mut reading, states, last.background, switch_bits)
    }

    /// Moves the paths on, and counts the states in use. One that nothing leads to is ruled out in `reading`.
    fn advance(
        &mut self,
        model: &impl Transitions<N>,
        reading: &mut [i32; N],
        entry: i32,
        last: Costs,
        pace: Pace,
    ) -> u32 {
        let (mut before, mut costs, mut states) = ([Path::NONE; N], [UNREACHED; N], 0);
        for (state, path) in self.paths.iter().filter(|(_, path)| path.length != 0) {
            before[state % N] = *path;
            costs[state % N] = (path.cost - last.boundary).clamp(-MOST_APART, MOST_APART);
        }
        self.paths.refill(reading.iter_mut().enumerate().filter_map(|(state, reading)| {
            let start = rough_cost_of(model.starts()[state % N]);
            let (mut path, has_source) = Self::paths_into(model, state, &before, &costs, pace);
            path.rival_gain = gained(path.rival_gain, last.background - last.boundary);
            if start.max(entry) != UNREACHED && (path.length == 0 || start + entry < path.cost) {
                path = Path { cost: start + entry, length: 1, rival_gain: 0 };
            }
            let is_used = has_source || start != UNREACHED;
            states += u32::from(is_used);
            if !is_used {
                *reading = UNREACHED;
            }
            (path.length != 0 && *reading != UNREACHED)
                .then(|| (state, Path { cost: path.cost + *reading, ..path }))
        }));
        states
    }

    /// The sum of the paths from `before` into `state`, with the start of the cheapest. Also whether any other
    /// state leads there.
    #[inline(always)]
    fn paths_into(
        model: &impl Transitions<N>,
        state: usize,
        before: &[Path; N],
        costs: &[i32; N],
        pace: Pace,
    ) -> (Path, bool) {
        let (mut cost, mut has_source) = (UNREACHED, false);
        let move_cost = |from: usize, probability| {
            if from + 1 < state { pace.skip(cost_of(probability)) } else { cost_of(probability) }
        };
        let way = way_in(model, state, costs, move_cost, |from, way_cost| {
            (cost, has_source) = (cost_of_sum(cost, way_cost), has_source || from != state);
        });
        // After 65,535 readings it is no path.
        let longer = |path: Path| Path { cost, length: path.length.wrapping_add(1), ..path };
        (way.map_or(Path::NONE, |WayIn { from, .. }| longer(before[from % N])), has_source)
    }

    /// Charges each path for one more reading of a gap in which so many are `missing`. Any state fits those, so a
    /// path could otherwise pass for nothing through the part of its gesture that was never made.
    pub fn cross_gap(&mut self, missing: u16, profile: &Profile, pace: Pace) {
        let usual = pace.log_length(profile);
        if WIDEST_GAP - rough_cost_of(missing.into()) > usual {
            self.paths.clear();
        }
        let toll = scaled(GAP_TOLL_BITS * BIT, usual.max(0));
        self.paths.iter_mut().for_each(|(_, path)| path.cost += toll);
    }

    /// Drops the paths that have gone on too long. Returns the best that is left, and the gesture that ends here.
    pub fn judge(&mut self, model: &impl Transitions<N>, profile: &Profile, pace: Pace) -> [Path; 2] {
        const Z_PLACES: u32 = 8;
        const HALF_A_NAT: i32 = (0.5 * LOG2_E * (1 << Z_PLACES) as f32) as i32;
        let usual = pace.log_length(profile);
        let per_bit = ((1 << Z_PLACES) as f32 / profile.length_deviation) as i32;
        let (mut best, mut ending, mut ending_cost) = (Path::NONE, Path::NONE, UNREACHED);
        for (state, path) in self.paths.iter_mut().filter(|(_, path)| path.length != 0) {
            let log_length = -rough_cost_of(path.length.into());
            let z = ((log_length - usual) * per_bit) >> PLACES;
            if z > MOST_DEVIATIONS << Z_PLACES {
                *path = Path::NONE;
                continue;
            }
            if path.beats(&best) {
                best = *path;
            }
            let end = match model.shape().has_end {
                true => rough_cost_of(model.ending()[state % N]),
                // The last state keeps all that has ever reached it, so it ends once in as many readings.
                false if model.stay(state).to_bits() == 1f32.to_bits() => log_length,
                false => UNREACHED,
            };
            if end != UNREACHED {
                let z = z.max(-(32 << Z_PLACES));
                let oddness = (((z * z) >> Z_PLACES) * HALF_A_NAT) >> (2 * Z_PLACES - PLACES);
                let ended = Path { cost: path.cost + end + oddness, ..*path };
                ending_cost = cost_of_sum(ending_cost, ended.cost);
                if ended.beats(&ending) {
                    ending = ended;
                }
            }
        }
        [best, Path { cost: ending_cost, ..ending }]
    }
}
