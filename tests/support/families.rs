//! Seeded models of every kind that strains the arithmetic in its own way.

use core::array::from_fn;

use microhmm::{Categorical, Chains, Hmm, Model, chains};
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

pub fn seeded(seed: u64) -> Xoshiro128PlusPlus {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

/// A number in [0, 1).
pub fn uniform(rng: &mut impl Rng) -> f32 {
    (rng.next_u32() >> 8) as f32 / (1 << 24) as f32
}

/// A number in `0..limit`.
pub fn below(limit: usize, rng: &mut impl Rng) -> usize {
    rng.next_u32() as usize % limit
}

/// A number from `least` to `most` whose bits are uniform, so that every exponent is as likely.
pub fn of_any_size(least: f32, most: f32, rng: &mut impl Rng) -> f32 {
    f32::from_bits(least.to_bits() + rng.next_u32() % (most.to_bits() - least.to_bits() + 1))
}

pub const LEAST_SUBNORMAL: f32 = f32::from_bits(1);
/// 2⁻³⁴, below which the library gives each state a scale of its own.
pub const SHARED_LIMIT: f32 = 1.0 / (1u64 << 34) as f32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Dense,
    /// States last 10 to 50 steps, and each has symbols of its own that it favours.
    Sticky,
    /// From state 0, with skips of one.
    LeftRight,
    /// Two groups of states with no way between them.
    BlockDiagonal,
    /// Half of the entries are anywhere from 1e-8 down to the least subnormal.
    Tiny,
    /// Half of the entries are at the training floor, 1e-10.
    Floored,
    /// Half of the entries are as small as a shared scale allows, and emissions and starts have zeros too.
    AtSharedLimit,
    /// Half of the entries are within a factor of eight of that limit.
    AroundSharedLimit,
    /// Every move is possible, but some emissions, starts and ends are not.
    ZeroEmissions,
    /// Zeros anywhere.
    Sparse,
    /// From state 0, with skips of up to five.
    LongReach,
    /// As `LeftRight`, and the last state leads back to the first.
    Loop,
}

/// Which chains lead into which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Links {
    None,
    /// Each into those after it, so that the whole is left-right.
    Onward,
    /// Each into the next, and the last into the first.
    Ring,
    All,
}

/// The states in which a sequence may end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ends {
    /// The model has no ends.
    None,
    Anywhere,
    LastOfEachChain,
}

/// Where a model of chains may have probabilities that are not zero.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The longest move within a chain, if its width allows.
    pub reach: usize,
    pub links: Links,
    pub ends: Ends,
    /// Without this, half of the states that can move on must.
    pub always_stays: bool,
    /// Without this, only the first state of a chain starts.
    pub starts_anywhere: bool,
}

impl Plan {
    pub fn draw(reach: usize, rng: &mut impl Rng) -> Self {
        Self {
            reach,
            links: [Links::None, Links::Onward, Links::Ring, Links::All][below(4, rng)],
            ends: [Ends::None, Ends::None, Ends::Anywhere, Ends::LastOfEachChain][below(4, rng)],
            always_stays: below(3, rng) > 0,
            starts_anywhere: below(4, rng) == 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Initial,
    Move { from: usize },
    Emission { state: usize },
}

impl Family {
    pub const ALL: [Self; 12] = [
        Self::Dense,
        Self::Sticky,
        Self::LeftRight,
        Self::BlockDiagonal,
        Self::Tiny,
        Self::Floored,
        Self::AtSharedLimit,
        Self::AroundSharedLimit,
        Self::ZeroEmissions,
        Self::Sparse,
        Self::LongReach,
        Self::Loop,
    ];

    /// Those that are marked by their values and not by a pattern of moves, and so apply to chains.
    pub const OF_VALUES: [Self; 8] = [
        Self::Dense,
        Self::Sticky,
        Self::Tiny,
        Self::Floored,
        Self::AtSharedLimit,
        Self::AroundSharedLimit,
        Self::ZeroEmissions,
        Self::Sparse,
    ];

    pub fn model<const N: usize, const M: usize>(self, ends: bool, rng: &mut impl Rng) -> Hmm<N, M> {
        let (mut initial, mut transition, mut emission) = ([0.0; N], [[0.0; N]; N], [[0.0; M]; N]);
        let end = ends.then(|| from_fn(|state| self.end(state, N, rng)));
        self.fill(&mut initial, Place::Initial, N, 1.0, rng);
        for state in 0..N {
            let mass = 1.0 - end.map_or(0.0, |end: [f32; N]| end[state]);
            self.fill(&mut transition[state], Place::Move { from: state }, N, mass, rng);
            self.fill(&mut emission[state], Place::Emission { state }, N, 1.0, rng);
        }
        build(initial, transition, emission, end)
    }

    /// Chains of random lengths, of which some may have one state or none.
    pub fn chains<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
        self,
        plan: Plan,
        rng: &mut impl Rng,
    ) -> chains::Hmm<N, M, WIDTH, K> {
        let mut firsts: [usize; K] = from_fn(|chain| if chain == 0 { 0 } else { below(N + 1, rng) });
        firsts.sort_unstable();
        let lengths: [usize; K] = from_fn(|chain| firsts.get(chain + 1).unwrap_or(&N) - firsts[chain]);
        let (mut moves, mut links, mut end) = ([[0.0; WIDTH]; N], [[0.0; K]; K], [0.0; N]);
        for (chain, links) in links.iter_mut().enumerate() {
            let next = (1..=K).map(|step| (chain + step) % K).find(|&other| lengths[other] > 0);
            let is_linked = |other: usize| match plan.links {
                _ if lengths[other] == 0 || other == chain && lengths[chain] == 1 => false,
                Links::None => false,
                Links::Onward => other > chain,
                Links::Ring => Some(other) == next,
                Links::All => true,
            };
            for (from, left) in (firsts[chain]..).zip((0..lengths[chain]).rev()) {
                if plan.ends == Ends::Anywhere || plan.ends == Ends::LastOfEachChain && left == 0 {
                    end[from] = self.end(from, N, rng);
                }
                let in_band = (1 + plan.reach.min(left)).min(WIDTH);
                let linked = (0..K).filter(|&other| left == 0 && is_linked(other)).count();
                let no_stay = usize::from(!plan.always_stays && in_band + linked > 1 && below(2, rng) == 0);
                let row = &mut [0.0; N][..in_band + linked - no_stay];
                self.fill(row, Place::Move { from: 0 }, N, 1.0 - end[from], rng);
                let links = links.iter_mut().enumerate().filter(|&(other, _)| is_linked(other));
                let places = moves[from][no_stay..in_band].iter_mut().chain(links.map(|(_, link)| link));
                places.zip(row).for_each(|(place, entry)| *place = *entry);
            }
        }
        let may_start = |state: &usize| plan.starts_anywhere || firsts.contains(state);
        let (mut initial, starts) = ([0.0; N], &mut [0.0; N][..(0..N).filter(may_start).count()]);
        self.fill(starts, Place::Initial, N, 1.0, rng);
        (0..N).filter(may_start).zip(starts).for_each(|(state, start)| initial[state] = *start);
        let mut emission = [[0.0; M]; N];
        for (state, row) in emission.iter_mut().enumerate() {
            self.fill(row, Place::Emission { state }, N, 1.0, rng);
        }
        let chains = Chains::joined(initial, lengths, moves, links, (plan.ends != Ends::None).then_some(end));
        Model::from_parts(chains.unwrap(), Categorical::new(emission).unwrap())
    }

    fn end(self, state: usize, states: usize, rng: &mut impl Rng) -> f32 {
        let usual = 0.01 + 0.1 * uniform(rng);
        if state + 1 == states { usual } else { self.unusual(true, rng).unwrap_or(usual) }
    }

    /// Fills a row that sums to `mass`. Its unusual entries keep their exact values.
    fn fill(self, row: &mut [f32], place: Place, states: usize, mass: f32, rng: &mut impl Rng) {
        const USUAL_LEAST: f32 = 1e-4;
        let (spared, length) = (below(row.len(), rng), row.len());
        for (column, entry) in row.iter_mut().enumerate() {
            let unusual =
                self.unusual(!matches!(place, Place::Move { .. }), rng).filter(|_| column != spared);
            *entry = unusual.unwrap_or_else(|| self.weight(place, column, length, states, uniform(rng)));
        }
        let total: f64 =
            row.iter().filter(|&&entry| entry > USUAL_LEAST).map(|&entry| f64::from(entry)).sum();
        for entry in row.iter_mut().filter(|entry| **entry > USUAL_LEAST) {
            *entry = (f64::from(*entry) * f64::from(mass) / total) as f32;
        }
    }

    fn weight(self, place: Place, column: usize, length: usize, states: usize, draw: f32) -> f32 {
        let weight = 0.02 + draw * draw;
        match (self, place) {
            (Self::Sticky, Place::Move { from }) if column == from => (3.5 + 14.0 * draw) * length as f32,
            (Self::Sticky, Place::Emission { state }) if column % states == state % length => {
                2.0 + 4.0 * draw
            }
            (Self::LeftRight | Self::LongReach | Self::Loop, Place::Initial) if column > 0 => 0.0,
            (Self::LeftRight | Self::LongReach | Self::Loop, Place::Move { from }) if column == from => {
                2.0 + 10.0 * draw
            }
            (Self::Loop, Place::Move { from }) if column == 0 && from + 1 == length => weight,
            (Self::LeftRight | Self::Loop, Place::Move { from }) if column < from || column > from + 2 => 0.0,
            (Self::LongReach, Place::Move { from }) if column < from || column > from + 6 => 0.0,
            (Self::BlockDiagonal, Place::Move { from }) if (from < length / 2) != (column < length / 2) => {
                0.0
            }
            _ => weight,
        }
    }

    /// Half of the time, an entry of the kind that marks the family.
    fn unusual(self, zero_shares_scale: bool, rng: &mut impl Rng) -> Option<f32> {
        let draw = below(6, rng);
        match self {
            _ if draw >= 3 => None,
            Self::Tiny if draw == 0 => Some(of_any_size(LEAST_SUBNORMAL, f32::MIN_POSITIVE * 4.0, rng)),
            Self::Tiny => Some(of_any_size(LEAST_SUBNORMAL, 1e-8, rng)),
            Self::Floored => Some(1e-10),
            Self::AtSharedLimit if draw == 0 && zero_shares_scale => Some(0.0),
            Self::AtSharedLimit => Some(SHARED_LIMIT),
            Self::AroundSharedLimit => Some(of_any_size(SHARED_LIMIT / 8.0, SHARED_LIMIT * 8.0, rng)),
            Self::ZeroEmissions if draw > 0 && zero_shares_scale => Some(0.0),
            Self::Sparse if draw > 0 => Some(0.0),
            _ => None,
        }
    }
}

/// The model with these rows, which must be valid.
#[track_caller]
pub fn build<const N: usize, const M: usize>(
    initial: [f32; N],
    transition: [[f32; N]; N],
    emission: [[f32; M]; N],
    end: Option<[f32; N]>,
) -> Hmm<N, M> {
    match end {
        Some(end) => Hmm::with_end(initial, transition, emission, end),
        None => Hmm::new(initial, transition, emission),
    }
    .unwrap()
}
