//! The gestures of one class that may be in progress.
//!
//! This is the forward recursion, so all the ways to align a gesture add up. Each state also carries where the
//! gesture began, which it takes from its cheapest way in.

use core::{f32::consts::LOG2_E, hint::black_box};

use super::{
    background::{Background, Share},
    pace::Pace,
    shortlist::Shortlist,
    spotting::Profile,
};
use crate::{
    Emissions, Model, Transitions,
    kernel::to_fixed,
    model::{Evidence, Move},
    recognise::paths::{
        BIT, MOST_APART, NEGLIGIBLE, PLACES, ROUGH_BIAS, UNREACHED, cost_of_bits, cost_of_sum,
        fair_cost_of_positive, reading_costs, rough_cost_of, rough_cost_of_positive, rough_log2, scaled,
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

/// A path through a class.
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
    pub const NONE: Self = Self { cost: UNREACHED, ..Self::BLANK };
    /// All zero bytes.
    pub const BLANK: Self = Self { cost: 0, length: 0, rival_gain: 0 };

    /// Its gain, if the last reading cost the background this much.
    pub fn gain(&self, background: i32) -> i16 {
        gained(self.rival_gain, background - self.cost)
    }

    /// The path at the next reading, before it has paid for that.
    #[inline(always)]
    fn longer(self, &Terms { last, longest, .. }: &Terms) -> Self {
        if self.cost == UNREACHED || self.length >= longest {
            return Self::NONE;
        }
        Self {
            cost: (self.cost - last.boundary).clamp(-MOST_APART, MOST_APART - 1),
            length: self.length + 1,
            rival_gain: gained(self.rival_gain, last.background - last.boundary),
        }
    }

    #[inline(always)]
    fn charged(self, cost: i32) -> Self {
        Self { cost: if self.cost.max(cost) == UNREACHED { UNREACHED } else { self.cost + cost }, ..self }
    }
}

/// Paths that come to the same place.
struct Sum<'a> {
    cost: i32,
    /// The last that outweighed all before it. It says where the gesture began.
    source: &'a Path,
}

impl<'a> Sum<'a> {
    const EMPTY: Self = Self { cost: UNREACHED, source: &Path::NONE };

    /// Adds a `path` that has come to this `cost`.
    #[inline(always)]
    fn add(&mut self, path: &'a Path, cost: i32) {
        if self.cost == UNREACHED {
            *self = Self { cost, source: path };
        } else {
            let source = if cost <= self.cost { path } else { self.source };
            *self = Self { cost: cost_of_sum(self.cost, cost), source };
        }
    }

    #[inline(always)]
    fn to_path(&self) -> Path {
        Path { cost: self.cost, ..*self.source }
    }
}

/// The paths that move into one state.
struct Arrivals<'a> {
    sum: Sum<'a>,
    /// Whether any other state leads there, with a path or without.
    has_source: bool,
}

impl<'a> Arrivals<'a> {
    const NONE: Self = Self { sum: Sum::EMPTY, has_source: false };

    /// From the paths `before`, one for each state.
    #[inline(always)]
    fn at<const N: usize, T: Transitions<N>>(
        state: usize,
        model: &T,
        before: &'a [Path; N],
        pace: Pace,
    ) -> Self {
        // Most gestures skip one state at most, and a loop of a fixed length is far quicker.
        let diagonals = if T::WIDTH == 0 { N.min(3) } else { T::WIDTH };
        // The test is the same for every state. Hidden, it cannot tempt the compiler to copy the caller's loop.
        let Some(band) = black_box(model).padded_band(diagonals).filter(|_| !model.has_links_into(state))
        else {
            return Self::by_any_move(state, model, before, pace);
        };
        let mut arrivals = Self::NONE;
        for (distance, moves) in band.iter().enumerate() {
            let from = state.wrapping_sub(distance);
            if from < N {
                arrivals.add(&before[from], distance as isize, moves[from], pace);
            }
        }
        arrivals
    }

    #[cold]
    #[inline(never)]
    fn by_any_move<const N: usize>(
        state: usize,
        model: &impl Transitions<N>,
        before: &'a [Path; N],
        pace: Pace,
    ) -> Self {
        let mut arrivals = Self::NONE;
        model.for_each_move_into(
            state,
            #[inline(never)]
            |Move { from, probability, .. }| {
                let path = before.get(from).unwrap_or(&Path::NONE);
                arrivals.add(path, state as isize - from as isize, probability, pace);
            },
        );
        arrivals
    }

    /// Adds a `path` that moves on by this `distance`.
    #[inline(always)]
    fn add(&mut self, path: &'a Path, distance: isize, probability: f32, pace: Pace) {
        if probability.to_bits() == 0 {
            return;
        }
        self.has_source |= distance != 0;
        if path.cost != UNREACHED {
            // A stay is taken again and again, so a rough cost's error would pile up.
            let cost = match distance {
                0 => fair_cost_of_positive(probability),
                2.. => pace.skip(rough_cost_of_positive(probability) - ROUGH_BIAS),
                _ => rough_cost_of_positive(probability) - ROUGH_BIAS,
            };
            self.sum.add(path, path.cost + cost);
        }
    }
}

/// A `gain` after a further saving of `cost`.
pub fn gained(gain: i16, cost: i32) -> i16 {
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

/// What the paths through one class are held to, at one reading.
pub struct Terms {
    /// The cost of beginning a gesture here.
    pub entry: i32,
    /// The most readings that a gesture may have.
    pub longest: u16,
    pub last: Costs,
    pub pace: Pace,
}

/// The best `PATHS` paths through one class, and the part of the background that has its states.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Track<const N: usize, const PATHS: usize> {
    paths: Shortlist<N, PATHS>,
    background: Background,
}

impl<const N: usize, const PATHS: usize> Track<N, PATHS> {
    pub const NEW: Self = Self { paths: Shortlist::BLANK, background: Background::NEW };

    /// Takes a valid observation.
    #[inline(always)]
    pub fn step<E: Emissions<N>>(
        &mut self,
        model: &Model<N, impl Transitions<N>, E>,
        evidence: Evidence<'_, E::Reading, N>,
        terms: &Terms,
        switch: i32,
    ) -> Share {
        if !self.background.has_begun() {
            self.paths.clear();
        }
        let mut reading = reading_costs(model.emissions(), evidence, rough_cost_of);
        let states = self.advance(model.transitions(), &mut reading, terms);
        self.background.step(&mut reading, states, terms.last.background, switch)
    }

    /// Moves the paths on, and counts the states in use. One that nothing leads to is ruled out in `reading`.
    #[inline(never)]
    fn advance(&mut self, model: &impl Transitions<N>, reading: &mut [i32; N], terms: &Terms) -> u32 {
        let (before, mut states) = (self.paths.spread(), N as u32);
        self.paths.refill(
            #[inline(always)]
            |state| {
                let Arrivals { sum, has_source } = Arrivals::at(state, model, &before, terms.pace);
                let (mut path, start) = (sum.to_path().longer(terms), model.starts()[state]);
                if start.to_bits() != 0 {
                    let begun =
                        Path { cost: terms.entry + rough_cost_of_positive(start), length: 1, rival_gain: 0 };
                    if begun.cost < path.cost {
                        path = begun;
                    }
                } else if !has_source {
                    (reading[state], states) = (UNREACHED, states - 1);
                }
                path.charged(reading[state])
            },
        );
        states
    }

    pub fn background(&self) -> &Background {
        &self.background
    }

    /// Charges each path for one more reading of a gap in which so many are `missing`. Any state fits those, so a
    /// path could otherwise pass for nothing through the part of its gesture that was never made.
    pub fn cross_gap(&mut self, missing: u16, profile: &Profile, pace: Pace) {
        let usual = pace.log_length(profile);
        if WIDEST_GAP + rough_log2(missing.into()) > usual {
            self.paths.clear();
        }
        let toll = scaled(GAP_TOLL_BITS * BIT, usual.max(0));
        self.paths.paths_mut().for_each(|path| *path = path.charged(toll));
    }

    /// Returns the best path, and the gesture that ends here, if they might cost less than a `rival`.
    #[inline(never)]
    pub fn judge(
        &self,
        model: &impl Transitions<N>,
        profile: Option<&Profile>,
        pace: Pace,
        rival: i32,
    ) -> [Path; 2] {
        let (mut best, mut ending, limit) = (&Path::NONE, Sum::EMPTY, (rival + NEGLIGIBLE).min(UNREACHED));
        if let Some(profile) = profile.filter(|_| self.background.has_begun()) {
            let ends = model.ending();
            for (state, path) in self.paths.iter() {
                if path.cost < best.cost {
                    best = path;
                }
                // An end of zero seems a small one here.
                if ends.get(state).is_some_and(|&end| path.cost + rough_cost_of_positive(end) < limit) {
                    end_in(state, path, model, profile, pace, &mut ending);
                }
            }
        }
        [*best, ending.to_path()]
    }
}

/// Adds a `path` to the gestures that are `ending`, if one can end in its `state`.
#[inline(never)]
fn end_in<'a, const N: usize>(
    state: usize,
    path: &'a Path,
    model: &impl Transitions<N>,
    profile: &Profile,
    pace: Pace,
    ending: &mut Sum<'a>,
) {
    let log_length = rough_log2(path.length.into());
    let end = match model.shape().has_end {
        true => model.ending().get(state).map_or(UNREACHED, |&end| rough_cost_of(end)),
        // The last state keeps all that has ever reached it, so it ends once in as many readings.
        false if model.stay(state).to_bits() == 1f32.to_bits() => log_length,
        false => UNREACHED,
    };
    if end != UNREACHED {
        ending.add(path, path.cost + end + oddness(log_length - pace.log_length(profile), profile));
    }
}

/// What a gesture pays for a length whose log₂ is this far `off` the usual.
fn oddness(off: i32, profile: &Profile) -> i32 {
    const Z_PLACES: u32 = 8;
    const BITS_PER_SQUARE: i32 = (0.5 * LOG2_E * (1 << Z_PLACES) as f32) as i32;
    let z = (off * to_fixed(1.0 / profile.length_deviation, Z_PLACES)) >> PLACES;
    let z = z.abs().min(32 << Z_PLACES);
    (((z * z) >> Z_PLACES) * BITS_PER_SQUARE) >> (2 * Z_PLACES - PLACES)
}

/// The length beyond which a gesture is dropped.
pub fn longest(profile: &Profile, pace: Pace) -> u16 {
    let log = pace.log_length(profile) + MOST_DEVIATIONS * cost_of_bits(profile.length_deviation);
    scaled(1 << u16::BITS, (u16::BITS as i32 * BIT - log).max(1)) as u16
}
