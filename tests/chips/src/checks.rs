//! What is checked for each shape of model.

use core::fmt::Debug;

use microhmm::{Accumulator, Counts, Error, Hmm, ScaledRow, Symbol, Trainer, Workspace};
use rand_core::Rng;

use crate::support::{
    comebacks::{comeback, strokes},
    data::{Data, Scale},
    families::{Ends, Family, Links, Plan, below, build, seeded},
    oracle::{Oracle, Reading},
    trial::Trial,
};
use crate::{setting, streams};

/// Long enough for every periodic chore of the backward pass.
pub const LONGEST: usize = 270;
pub const CASES: usize = setting(option_env!("MICROHMM_ROUNDS"), 2) * Family::ALL.len();
/// Holds the rows of short sequences, and makes long ones take checkpoints.
type Room = Workspace<2048>;

/// Checks every family of model, and prints a hash of the Viterbi paths, which no chip may change.
#[inline(never)]
pub fn shape<const N: usize, const M: usize>() {
    // The oracle takes N² soft f64 exponentials a step, so larger models get shorter sequences.
    let usual = (400 / (N * N)).clamp(9, 40);
    let long = match N {
        2 | 4 => LONGEST,
        ..=8 => 67,
        _ => 19,
    };
    let (mut rng, mut paths, mut possible) = (seeded(N as u64), 0u32, 0);
    let mut accumulator = Accumulator::<N, M, 16>::new();
    for case in 0..CASES {
        let (round, family) = (case / Family::ALL.len(), Family::ALL[case % Family::ALL.len()]);
        let (data, ends) = (Data::ALL[(case + round) % Data::ALL.len()], below(2, &mut rng) == 0);
        let length = match round {
            0 => 1 + below(4, &mut rng),
            1 if matches!(family, Family::LeftRight | Family::Loop | Family::AtSharedLimit) => long,
            _ => usual,
        };
        let hmm = family.model::<N, M>(ends, &mut rng);
        let readings = &mut [None; LONGEST][..length];
        data.fill(&hmm, readings, &mut rng);

        let (name, oracle) = ((N, M, case, family, data, ends, length), Oracle::new(&hmm));
        let mut rows = [[[0.0; N]; 2]; LONGEST];
        let trial = Trial::new(&name, &hmm, oracle.smooth(readings, &mut rows));
        paths = paths.rotate_left(7) ^ inference(&trial);
        trial.accumulate(&mut accumulator);
        if trial.is_possible() {
            possible += 1;
            reestimation(&hmm, readings);
            // The streaming types double the time to compile, and do not differ by shape.
            if const { N == 4 || N == 7 } {
                streams::check(&trial);
            }
        }
        if const { cfg!(target_abi = "eabihf") } {
            integers::<u8, N, M>(&name, &hmm, readings);
        }

        // This doubles the code, and reaches no other kernel, so one shape has it.
        if const { N == 4 } {
            let (scale, own) = (Scale::ALL[(case + round) % Scale::ALL.len()], &mut [[0.0; N]; 20]);
            own.fill_with(|| scale.likelihoods(below(N, &mut rng), &mut rng));
            inference(&Trial::new(&(name, scale), &hmm, oracle.smooth(own, &mut rows)));
        }
    }
    assert!(possible * 4 >= CASES * 3, "only {possible} cases were possible");
    semihosting::println!("({N}, {M}): {CASES} cases pass, paths {paths:08x}");
}

/// Checks chains of every family that they can have, with each reach that their width allows.
#[inline(never)]
pub fn chains<const N: usize, const WIDTH: usize, const K: usize>() {
    let (mut rng, mut paths, mut possible) = (seeded(N as u64), 0u32, 0);
    for case in 0..CASES {
        let family = Family::OF_VALUES[case % Family::OF_VALUES.len()];
        let (plan, data) =
            (Plan::draw(WIDTH - 1 - case / 2 % WIDTH, &mut rng), Data::ALL[case % Data::ALL.len()]);
        let hmm = family.chains::<N, 3, WIDTH, K>(plan, &mut rng);
        let length = if case < 2 && N <= 8 { LONGEST } else { 1 + below(2 * N + 10, &mut rng) };
        let readings = &mut [None; LONGEST][..length];
        data.fill(&hmm, readings, &mut rng);

        let (name, oracle) = ((N, WIDTH, K, case, family, plan, data, length), Oracle::new(&hmm));
        let mut rows = [[[0.0; N]; 2]; LONGEST];
        let trial = Trial::new(&name, &hmm, oracle.smooth(readings, &mut rows));
        paths = paths.rotate_left(7) ^ inference(&trial);
        possible += usize::from(trial.is_possible());
    }
    assert!(possible * 3 >= CASES * 2, "only {possible} cases were possible");
    semihosting::println!("{N} states in {K} chains of width {WIDTH}: {CASES} cases pass, paths {paths:08x}");
}

/// Kernels differ in what they do with an underflow, and none may lose a state that comes back.
#[inline(never)]
pub fn comebacks<const N: usize, const M: usize>() {
    const MOST_BEHIND: usize = 10;
    for behind in 1..=MOST_BEHIND {
        let hmm = strokes::<N, M>((behind % 2 == 0).then_some(0.25));
        let (mut readings, mut rows) = ([None; LONGEST], [[[0.0; N]; 2]; LONGEST]);
        let symbols = comeback(behind % 3 * 6, behind, behind);
        let length =
            readings.iter_mut().zip(symbols).map(|(reading, symbol)| *reading = Some(symbol)).count();
        let (name, oracle) = (("comeback", behind), Oracle::new(&hmm));
        inference(&Trial::new(&name, &hmm, oracle.smooth(&readings[..length], &mut rows)));
    }
    semihosting::println!("a state that is far behind comes back: {MOST_BEHIND} cases pass");
}

/// One dense model, and a left-right one of each reach up to six, which between them use every block of a kernel.
#[inline(never)]
pub fn kernel<const N: usize>() {
    let mut rng = seeded(N as u64);
    every_step(&"dense", &Family::Dense.model::<N, 3>(false, &mut rng), 6, &mut rng);
    if const { N <= 12 } {
        // Long enough for the row to be shifted within a run.
        let (hmm, readings) = (Family::Dense.model::<N, 3>(false, &mut rng), &mut [None; 45]);
        Data::ALL[0].fill(&hmm, readings, &mut rng);
        integers::<u8, N, 3>(&"runs", &hmm, readings);
        if const { N == 4 } {
            integers::<u16, N, 3>(&"runs of u16", &hmm, readings);
            integers::<usize, N, 3>(&"runs of usize", &hmm, readings);
        }
    }
    for reach in 1..N.min(7) {
        // If any state can start, every move of every tile carries weight at once.
        let plan =
            Plan { reach, links: Links::None, ends: Ends::None, always_stays: true, starts_anywhere: true };
        let chain = Family::Dense.chains::<N, 3, N, 1>(plan, &mut rng);
        every_step(&plan, &chain.convert().unwrap(), 12, &mut rng);
    }
}

#[inline(never)]
fn every_step<const N: usize>(name: &dyn Debug, hmm: &Hmm<N, 3>, length: usize, rng: &mut impl Rng) {
    let (readings, mut rows) = (&mut [None; 12][..length], [[[0.0; N]; 2]; 12]);
    Data::Gappy.fill(hmm, readings, rng);
    let (name, oracle, workspace) = ((N, name), Oracle::new(hmm), &mut Room::new());
    let trial = Trial::new(&name, hmm, oracle.smooth(readings, &mut rows));
    trial.likelihood();
    trial.posteriors(&mut [[0.0; N]; 12], workspace);
    trial.counts(workspace);
    trial.viterbi(&mut [0; 12], workspace);
}

/// Symbols that are plain integers have assembly of their own. Missing ones are taken as symbol 0.
#[inline(never)]
fn integers<S: Symbol + Copy + From<u8>, const N: usize, const M: usize>(
    name: &dyn Debug,
    hmm: &Hmm<N, M>,
    readings: &[Option<u8>],
) {
    let bytes: [u8; LONGEST] = core::array::from_fn(|t| readings.get(t).copied().flatten().unwrap_or(0));
    let (symbols, oracle, mut rows) =
        (&mut bytes.map(S::from)[..readings.len()], Oracle::new(hmm), [[[0.0; N]; 2]; LONGEST]);
    let trial = Trial::new(name, hmm, oracle.smooth(&bytes[..readings.len()], &mut rows));
    trial.contract.likelihood(
        &"the likelihood of integers",
        hmm.likelihood(symbols).unwrap(),
        trial.truth.ln_likelihood,
    );
    let (mut counts, mut roomy) = (Counts::new(), Counts::new());
    trial.counted(counts.add(hmm, symbols, &mut Workspace::<640>::new()), &counts);
    trial.accepted(roomy.add(hmm, symbols, &mut Workspace::<32_768>::new()));
    assert!(counts == roomy, "{name:?}: the workspace changed the counts");

    let last = symbols.len() - 1;
    symbols[last] = S::from(M as u8);
    let refusal = hmm.likelihood(symbols);
    assert!(
        matches!(refusal, Err(Error::Symbol { at, .. }) if at.position == last as u64),
        "{name:?}: {refusal:?}"
    );
}

/// Returns a hash of the Viterbi path.
#[inline(never)]
fn inference<R: Reading<N>, const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    trial: &Trial<'_, R, N, M, WIDTH, K>,
) -> u32 {
    let (workspace, path) = (&mut Room::new(), &mut [0; LONGEST][..trial.readings.len()]);
    trial.likelihood();
    trial.filter();
    trial.forward_and_backward(&mut [ScaledRow::new(); LONGEST]);
    trial.posteriors(&mut [[0.0; N]; LONGEST], workspace);
    trial.counts(workspace);
    trial.viterbi(path, workspace);
    path.iter().fold(0, |hash: u32, &state| hash.wrapping_mul(31).wrapping_add(state.into()))
}

/// The counts do not depend on the workspace, and give a valid model that fits no worse.
#[inline(never)]
fn reestimation<const N: usize, const M: usize>(hmm: &Hmm<N, M>, readings: &[Option<u8>]) {
    let (mut counts, mut roomy, mut learnt) = (Counts::new(), Counts::new(), hmm.clone());
    let before = counts.add(hmm, readings, &mut Workspace::<640>::new()).unwrap();
    roomy.add(hmm, readings, &mut Workspace::<32_768>::new()).unwrap();
    assert!(counts == roomy, "({N}, {M}): the workspace changed the counts");
    let overflow = counts.add_weighted(hmm, readings, f32::MAX, &mut Workspace::<640>::new());
    assert_eq!(overflow, Err(Error::CountsOverflow));
    Trainer::new().reestimate(&mut learnt, &counts);
    let rebuilt = build(learnt.initial(), learnt.transition(), learnt.emission(), learnt.end());
    assert!(rebuilt == learnt, "({N}, {M}): a learnt row does not sum to one");
    let gain = learnt.likelihood(readings).unwrap().ln_ratio(before);
    assert!(gain > -1e-3, "({N}, {M}): an iteration gained {gain}");
}
