//! What a firmware would keep in statics, and the inputs that the calls run on.

use core::{array, hint::black_box, mem::MaybeUninit};

use microhmm::*;
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::{
    D, K, M, N, WIDTH,
    calls::{activity::Tracking, spotting::Spotters},
    emissions::AllOwn,
};

/// Several blocks and windows, and enough for the workspace to need checkpoints.
pub const LONGEST: usize = 200;
pub const AXES: usize = 3;

pub type Form = Chains<N, WIDTH, K>;
pub type Subject = chains::Hmm<N, M, WIDTH, K>;

pub struct State {
    /// The model that is only read.
    pub model: Subject,
    /// The model that learns.
    pub hmm: Subject,
    pub rng: Xoshiro128PlusPlus,
    pub workspace: Workspace<2048>,
    pub trainer: Trainer,
    pub adaptation: Adaptation,
    pub probability: Probability,
    pub initial: [f32; N],
    pub transition: [[f32; N]; N],
    pub emission: [[f32; M]; N],
    pub end: [f32; N],
    pub rows: [ScaledRow<N>; LONGEST],
    pub gamma: [[f32; N]; LONGEST],
    pub xi: [[[f32; N]; N]; LONGEST],
    pub path: [u8; LONGEST],
    pub image: [u8; 16_384],
    pub filter: Filter<N>,
    pub fixed_lag: FixedLag<N, 8>,
    pub viterbi: chains::Viterbi<N, M, WIDTH, K>,
    pub online: OnlineViterbi<N, 64>,
    pub counts: chains::Counts<N, M, WIDTH, K>,
    pub other_counts: chains::Counts<N, M, WIDTH, K>,
    pub training: chains::Training<N, M, WIDTH, K>,
    pub thorough: chains::Training<N, M, WIDTH, K, Accelerated, Restarts>,
    pub classifier: Classifier<N, 4>,
    pub latch: Latch,
    pub signals: AllSignals,
    pub accumulator: chains::Accumulator<N, M, 64, WIDTH, K>,
    pub adapter: chains::Adapter<N, M, 64, WIDTH, K>,
    pub own: AllOwn,
    pub monitors: (Monitor<M>, gaussian::Monitor<N, D>),
    pub tracking: Tracking,
    pub spotters: Spotters,
}

/// Covers symbols that are missing, negative or labelled.
pub type Annotated = Labelled<Option<i32>>;

pub type Mixed = Labelled<([f32; D], Option<i32>)>;

pub struct Inputs {
    length: usize,
    symbols: [u8; LONGEST],
    annotated: [Annotated; LONGEST],
    likelihoods: [[f32; N]; LONGEST],
    logarithms: [Option<[f32; N]>; LONGEST],
    levels: [Labelled<f32>; LONGEST],
    axes: [[f32; D]; LONGEST],
    mixed: [Mixed; LONGEST],
    short: [i16; LONGEST],
    long: [i32; LONGEST],
    float: [f32; LONGEST],
}

/// A kind of observation, or of reading.
pub trait Kind: Copy {
    fn all(inputs: &Inputs) -> &[Self];

    fn sequence(inputs: &Inputs) -> &[Self] {
        black_box(Self::all(inputs).get(..inputs.length).unwrap_or_default())
    }
}

macro_rules! kinds {
    ($($field:ident: $kind:ty),*) => {$(
        impl Kind for $kind {
            fn all(inputs: &Inputs) -> &[Self] {
                &inputs.$field
            }
        }
    )*};
}
kinds!(symbols: u8, annotated: Annotated, likelihoods: [f32; N], short: i16, long: i32, float: f32);
kinds!(logarithms: Option<[f32; N]>, levels: Labelled<f32>, axes: [f32; D], mixed: Mixed);

/// The state for readings of type `R`.
pub struct Signals<R> {
    pub quantiser: Quantiser<R, { M - 1 }>,
    pub codebook: Codebook<R, M, AXES>,
    pub scaled: ScaledCodebook<R, M, AXES>,
    pub points: [[R; AXES]; 2 * M],
}

impl<R: Measurement + From<u8>> Signals<R> {
    fn new(rng: &mut impl Rng) -> Option<Self> {
        let codebook = Codebook::new(array::from_fn(|centre| [R::from(centre as u8); AXES])).ok()?;
        Some(Self {
            quantiser: Quantiser::new(array::from_fn(|cut| R::from(cut as u8))).ok()?,
            scaled: codebook.clone().with_scales([0.5; AXES]).ok()?,
            codebook,
            points: array::from_fn(|_| array::from_fn(|_| R::from(rng.next_u32() as u8))),
        })
    }
}

pub trait Sensed: Measurement {
    fn signals(all: &mut AllSignals) -> &mut Signals<Self>;
}

type AllSignals = (Signals<u8>, Signals<i16>, Signals<i32>, Signals<f32>);

macro_rules! sensed {
    ($($field:tt: $reading:ty),*) => {$(
        impl Sensed for $reading {
            fn signals(all: &mut AllSignals) -> &mut Signals<Self> {
                &mut all.$field
            }
        }
    )*};
}
sensed!(0: u8, 1: i16, 2: i32, 3: f32);

/// The scenarios are, from 0: a dense model, a left-right one with ends, a dense one with tiny
/// entries in it and in the likelihoods, and a left-right one whose third observation is invalid.
/// In chains, two that lead into each other stand for a dense model.
pub extern "C" fn prepare(
    state: &mut MaybeUninit<State>,
    inputs: &mut MaybeUninit<Inputs>,
    scenario: u32,
    length: usize,
) {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    let symbols: [u8; LONGEST] = array::from_fn(|t| match (scenario, t) {
        (3, 2) => u8::MAX,
        _ => (rng.next_u32() >> 28) as u8,
    });
    let annotated: [Annotated; LONGEST] = array::from_fn(|t| Labelled {
        symbol: (t % 7 != 1).then_some(symbols[t].into()),
        state: (t == 0).then_some(0),
    });
    let likelihoods: [[f32; N]; LONGEST] = symbols.map(|symbol| {
        array::from_fn(|state| match symbol {
            u8::MAX => f32::NAN,
            _ if scenario == 2 && state == 0 => 1e-30,
            _ => (1 + (rng.next_u32() >> 28)) as f32,
        })
    });
    let (short, long, float) = (symbols.map(i16::from), symbols.map(i32::from), symbols.map(f32::from));
    let logarithms =
        array::from_fn(|t| annotated[t].symbol.map(|_| likelihoods[t].map(|value| -10.0 * value)));
    let levels = array::from_fn(|t| Labelled { symbol: likelihoods[t][1], state: annotated[t].state });
    let axes: [[f32; D]; LONGEST] = array::from_fn(|t| {
        array::from_fn(|axis| match symbols[t] {
            u8::MAX => f32::INFINITY,
            _ if (t + axis) % 11 == 1 => f32::NAN,
            _ if scenario == 2 && t % 5 == 3 => 1e20,
            _ => (rng.next_u32() >> 24) as f32 / 16.0,
        })
    });
    let mixed =
        array::from_fn(|t| Labelled { symbol: (axes[t], annotated[t].symbol), state: annotated[t].state });
    inputs.write(Inputs {
        length,
        symbols,
        annotated,
        likelihoods,
        logarithms,
        levels,
        axes,
        mixed,
        short,
        long,
        float,
    });
    let Some(signals) = all_signals(&mut rng) else { return };

    let model = match scenario {
        0 | 2 if WIDTH > 0 => linked_chains(if scenario == 0 { 0.1 } else { 1e-30 }, &mut rng),
        0 => Hmm::fully_connected(&mut rng).convert(),
        2 => with_tiny_entries(Hmm::fully_connected(&mut rng)).convert(),
        _ => Ok(Subject::left_right(1, true, &mut rng)),
    };
    let Ok(model) = model else { return };
    let Ok(own) = AllOwn::new(&model) else { return };
    let Ok(tracking) = Tracking::new() else { return };
    let Ok(spotters) = Spotters::new(&model) else { return };
    state.write(State {
        spotters,
        tracking,
        hmm: model.clone(),
        rng,
        workspace: Workspace::new(),
        trainer: Trainer::new().max_iterations(2),
        adaptation: Adaptation::new().half_life(100),
        probability: Probability::ONE,
        initial: model.initial(),
        transition: model.transition(),
        emission: model.emission(),
        end: model.end().unwrap_or([1e-3; N]),
        rows: [ScaledRow::new(); LONGEST],
        gamma: [[0.0; N]; LONGEST],
        xi: [[[0.0; N]; N]; LONGEST],
        path: [0; LONGEST],
        image: [0; _],
        filter: Filter::new(),
        fixed_lag: FixedLag::new(),
        viterbi: chains::Viterbi::BLANK,
        online: OnlineViterbi::new(),
        counts: generic::Counts::new(),
        other_counts: generic::Counts::new(),
        training: generic::Training::new(),
        thorough: generic::Training::new(),
        classifier: Classifier::new(),
        latch: Latch::new(),
        signals,
        accumulator: generic::Accumulator::new(),
        adapter: generic::Adapter::new(),
        own,
        monitors: Default::default(),
        model,
    });
}

fn all_signals(rng: &mut impl Rng) -> Option<AllSignals> {
    Some((Signals::new(rng)?, Signals::new(rng)?, Signals::new(rng)?, Signals::new(rng)?))
}

fn linked_chains(link: f32, rng: &mut impl Rng) -> Result<Subject, Error> {
    let moves = array::from_fn(|state| {
        if state + 1 == N / 2 || state + 1 == N { [1.0 - 2.0 * link, 0.0] } else { [0.7, 0.3] }
    });
    let chains = Chains::<N, 2, 2>::joined(
        [1.0 / N as f32; N],
        [N / 2, N - N / 2],
        moves,
        [[0.0, 2.0 * link], [link; 2]],
        None,
    )?;
    Model::from_parts(chains, *Hmm::fully_connected(rng).emissions()).convert()
}

fn with_tiny_entries(hmm: Hmm<N, M>) -> Hmm<N, M> {
    let transition = hmm.transition().map(|mut row| {
        (row[0], row[1]) = (1e-30, row[0] + row[1]);
        row
    });
    Hmm::new(hmm.initial(), transition, hmm.emission()).unwrap_or(hmm)
}
