//! Chains of every family and plan, on every kind of data.

use microhmm::{Hmm, chains, hmm};
use rand_xoshiro::Xoshiro128PlusPlus;

use crate::support::{
    data::Data,
    families::{Family, Plan, below, seeded},
    grid::with_trial,
    oracle::Oracle,
    trial::Trial,
};

pub const N: usize = 8;
pub const M: usize = 5;
pub const WIDTH: usize = 3;
pub const K: usize = 3;

/// The shape that most tests use.
pub type Usual = chains::Hmm<N, M, WIDTH, K>;

/// Two chains that lead into each other. Every number is exact in binary.
pub const PAIR: chains::Hmm<3, 2, 2, 2> = hmm! {
    initial: [0.75, 0, 0.25],
    chains: [2, 1],
    moves: [[0.5, 0.5], [0.25, 0], [0.625, 0]],
    links: [[0.125, 0.5], [0.25, 0]],
    emission: [[0.75, 0.25], [0.5, 0.5], [0.125, 0.875]],
    end: [0, 0.125, 0.125],
};

pub const DENSE_PAIR: Hmm<3, 2> = hmm! {
    initial: [0.75, 0, 0.25],
    transition: [[0.5, 0.5, 0], [0.125, 0.25, 0.5], [0.25, 0, 0.625]],
    emission: [[0.75, 0.25], [0.5, 0.5], [0.125, 0.875]],
    end: [0, 0.125, 0.125],
};

/// What a model is made from; enough to make it again.
pub type Name = (Family, Plan, u64);

/// `count` models, each with the generator that made it. `MICROHMM_ROUNDS` asks for that many times more.
pub fn models<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    count: usize,
) -> impl Iterator<Item = (Name, chains::Hmm<N, M, WIDTH, K>, Xoshiro128PlusPlus)> {
    let rounds = std::env::var("MICROHMM_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    Family::OF_VALUES.into_iter().cycle().take(count * rounds).zip(0..).map(|(family, seed)| {
        let mut rng = seeded(seed + 1000 * N as u64);
        // A quarter of them may leave diagonals unused.
        let reach = if below(4, &mut rng) == 0 { below(WIDTH, &mut rng) } else { WIDTH - 1 };
        let plan = Plan::draw(reach, &mut rng);
        ((family, plan, seed), family.chains(plan, &mut rng), rng)
    })
}

pub fn usual_models(count: usize) -> impl Iterator<Item = (Name, Usual, Xoshiro128PlusPlus)> {
    models(count)
}

/// Runs `check` on each model with data of each length, and makes sure that most of them were possible.
pub fn each_trial<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    count: usize,
    lengths: &[usize],
    mut check: impl FnMut(&Trial<'_, Option<u8>, N, M, WIDTH, K>),
) {
    let (mut tried, mut possible) = (0, 0);
    for (name, hmm, mut rng) in models(count) {
        for &length in lengths {
            let (data, mut readings) = (Data::ALL[below(Data::ALL.len(), &mut rng)], vec![None; length]);
            data.fill(&hmm, &mut readings, &mut rng);
            with_trial(&(name, data, length), &hmm, &readings, |trial| {
                check(trial);
                (tried, possible) = (tried + 1, possible + usize::from(trial.is_possible()));
            });
        }
    }
    assert!(possible * 3 >= tried * 2, "only {possible} of {tried} cases were possible");
}

/// Models, each with sampled sequences that it can produce and end.
pub fn problems(count: usize) -> impl Iterator<Item = (Name, Usual, Vec<Vec<Option<u8>>>)> {
    usual_models(count)
        .map(|(name, hmm, mut rng)| {
            let mut sequences = Vec::from([60, 1, 0, 270, 9].map(|length| vec![None; length]));
            sequences.iter_mut().for_each(|readings| Data::Gappy.fill(&hmm, readings, &mut rng));
            sequences.retain(|readings| Oracle::new(&hmm).ln_likelihood(readings).is_finite());
            (name, hmm, sequences)
        })
        .filter(|(.., sequences)| sequences.iter().flatten().flatten().next().is_some())
}

pub fn dense(hmm: &Usual) -> Hmm<N, M> {
    hmm.convert().unwrap()
}

/// Asserts that the model is the one that its own numbers make, and so valid.
#[track_caller]
pub fn assert_valid(hmm: &Usual) {
    let chains = hmm.transitions();
    let rebuilt =
        microhmm::Chains::joined(hmm.initial(), chains.lengths(), chains.moves(), chains.links(), hmm.end());
    assert_eq!(rebuilt.as_ref(), Ok(chains));
    assert_eq!(microhmm::Categorical::new(hmm.emission()).as_ref(), Ok(hmm.emissions()));
}
