//! Two nestings that between them have every kind, and their likelihoods in f64.

use core::array::from_fn;

use microhmm::{
    Categorical, Chains, Channels, Compact, Dense, Gaussian, Labelled, Model, Symbol, Tied, Weighted, hmm,
};
use rand_core::Rng;

use crate::support::{
    families::{Family, Plan, below, of_any_size, seeded, uniform},
    oracle::{LN_ZERO, LnLikelihoods},
};

pub const N: usize = 4;

/// Three real axes and a door switch, shared by the states and weighted, in two chains.
pub type Mixed = Model<N, Chains<N, 2, 2>, MixedEmissions>;
pub type MixedEmissions = Weighted<Tied<N, 2, Channels<Gaussian<2, 3>, Categorical<2, 2>>>>;
pub type MixedReading = Labelled<(Option<[f32; 3]>, Option<u8>)>;

/// Three symbols: one compact, one tied and one weighted.
pub type Symbols = Model<N, Dense<N>, SymbolEmissions>;
pub type SymbolEmissions =
    Channels<Compact<N, 3>, Channels<Tied<N, 2, Categorical<2, 3>>, Weighted<Categorical<N, 3>>>>;
pub type SymbolReading = Option<(Option<u8>, (Option<u8>, Option<u8>))>;

pub const MIXED: Mixed = hmm! {
    initial: [0.5, 0, 0.5, 0],
    chains: [2, 2],
    moves: [[0.75, 0.25], [0.875, 0], [0.5, 0.5], [0.9375, 0]],
    links: [[0, 0.125], [0.0625, 0]],
    emission: {
        weight: 0.5,
        emission: {
            ties: [0, 0, 1, 1],
            emission: {
                channels: [
                    { means: [[101_325, 0, -2], [101_340, 0.25, 3]], deviations: [[3, 0.125, 1], [4, 0.0625, 2]] },
                    [[0.875, 0.125], [0.25, 0.75]],
                ],
            },
        },
    },
};

pub const SYMBOLS: Symbols = hmm! {
    initial: [0.25, 0.25, 0.25, 0.25],
    transition: [[0.875, 0.125, 0, 0], [0, 0.875, 0.125, 0], [0, 0, 0.875, 0.125], [0.125, 0, 0, 0.875]],
    emission: {
        channels: [
            { compact: [[210, 210, 0], [191, 210, 191], [0, 210, 210], [210, 191, 191]] },
            {
                channels: [
                    { ties: [0, 1, 0, 1], emission: [[0.75, 0.125, 0.125], [0.125, 0.125, 0.75]] },
                    { weight: 2, emission: [[0.5, 0.5, 0], [0.5, 0.25, 0.25], [0.25, 0.25, 0.5], [0.25, 0.5, 0.25]] },
                ],
            },
        ],
    },
};

pub type Ln = LnLikelihoods<N>;

/// So that a `Trial` takes it.
impl Symbol for Ln {
    fn index(&self) -> Option<i64> {
        None
    }
}

fn ln_of_symbol<const G: usize, const M: usize>(
    table: &Categorical<G, M>,
    state: usize,
    symbol: Option<u8>,
) -> f64 {
    symbol.map_or(0.0, |symbol| f64::from(table.probabilities()[state][usize::from(symbol)]).ln())
}

pub fn ln_of_code(code: u8) -> f64 {
    if code == 0 { LN_ZERO } else { -f64::from(255 - code).powi(2) / 2048.0 * core::f64::consts::LN_2 }
}

pub fn ln_of_mixed(
    emissions: &MixedEmissions,
    Labelled { symbol: (axes, door), state: label }: MixedReading,
) -> Ln {
    let Channels(gaussian, table) = emissions.inner().inner();
    LnLikelihoods(from_fn(|state| {
        let shared = usize::from(emissions.inner().ties()[state]);
        let density = |(axis, value): (usize, f32)| {
            let [mean, deviation] =
                [gaussian.means(), gaussian.deviations()].map(|all| f64::from(all[shared][axis]));
            -0.5 * ((f64::from(value) - mean) / deviation).powi(2)
                - (deviation * core::f64::consts::TAU.sqrt()).ln()
        };
        let read = axes.into_iter().flatten().enumerate().filter(|(_, value)| !value.is_nan());
        let ln = read.map(density).sum::<f64>() + ln_of_symbol(table, shared, door);
        if label.is_none_or(|label| label == state) { f64::from(emissions.weight()) * ln } else { LN_ZERO }
    }))
}

pub fn ln_of_symbols(
    Channels(compact, Channels(tied, weighted)): &SymbolEmissions,
    reading: SymbolReading,
) -> Ln {
    let (a, (b, c)) = reading.unwrap_or_default();
    LnLikelihoods(from_fn(|state| {
        a.map_or(0.0, |a| ln_of_code(compact.codes()[state][usize::from(a)]))
            + ln_of_symbol(tied.inner(), tied.ties()[state].into(), b)
            + f64::from(weighted.weight()) * ln_of_symbol(weighted.inner(), state, c)
    }))
}

fn mostly<X>(value: X, rng: &mut impl Rng) -> Option<X> {
    (below(6, rng) > 0).then_some(value)
}

/// Readings from `source`, with axes and channels missing, and some labels.
pub fn mixed_readings(source: &Mixed, length: usize, rng: &mut impl Rng) -> Vec<MixedReading> {
    let steps = source.sample(seeded(rng.next_u64())).take(length);
    Vec::from_iter(steps.map(|step| {
        let (axes, door) = step.symbol;
        let axes = axes.map(|value| mostly(value, rng).unwrap_or(f32::NAN));
        let state = (below(30, rng) == 0).then_some(step.state.into());
        Labelled { symbol: (mostly(axes, rng), mostly(door as u8, rng)), state }
    }))
}

pub fn symbol_readings(source: &Symbols, length: usize, rng: &mut impl Rng) -> Vec<SymbolReading> {
    let steps = source.sample(seeded(rng.next_u64())).take(length);
    Vec::from_iter(steps.map(|step| {
        let (a, (b, c)) = step.symbol;
        let [a, b, c] = [a, b, c].map(|symbol| mostly(symbol as u8, rng));
        mostly((a, (b, c)), rng)
    }))
}

fn ties(rng: &mut impl Rng) -> [u8; N] {
    from_fn(|_| below(2, rng) as u8)
}

pub fn random_mixed(family: Family, rng: &mut impl Rng) -> Mixed {
    let units: [f32; 3] = from_fn(|_| of_any_size(1e-6, 1e6, rng));
    let means = from_fn(|_| units.map(|unit| unit * (100.0 + 5.0 * uniform(rng))));
    let deviations = from_fn(|_| units.map(|unit| unit * (0.3 + uniform(rng))));
    let channels =
        Channels(Gaussian::new(means, deviations).unwrap(), *family.model::<2, 2>(false, rng).emissions());
    let emissions = Weighted::new(of_any_size(0.02, 1.0, rng), Tied::new(ties(rng), channels).unwrap());
    Model::from_parts(*family.chains::<N, 1, 2, 2>(Plan::draw(1, rng), rng).transitions(), emissions.unwrap())
}

pub fn random_symbols(family: Family, rng: &mut impl Rng) -> Symbols {
    let [first, second] = from_fn(|_| family.model::<N, 3>(below(3, rng) == 0, rng));
    let tied = Tied::new(ties(rng), *family.model::<2, 3>(false, rng).emissions()).unwrap();
    let weighted = Weighted::new(of_any_size(0.02, 2.0, rng), *second.emissions()).unwrap();
    Model::from_parts(
        *first.transitions(),
        Channels(Compact::new(first.emissions()), Channels(tied, weighted)),
    )
}
