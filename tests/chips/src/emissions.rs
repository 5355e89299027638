//! What is checked for emissions that are no table of probabilities.

use core::{array::from_fn, f64::consts::LN_2, mem::MaybeUninit};

use microhmm::{
    Channels, Compact, Decision, Emissions, Labelled, LogLikelihoods, Model, OnlineViterbi, Sampleable, Tied,
    Trainer, Weighted, Workspace,
    generic::{Counts, Viterbi},
};

use crate::{
    checks::CASES,
    support::{
        contract::Contract,
        data::{Choice, walk},
        families::{Ends, Family, Plan, below, seeded, uniform},
        gaussian::{self, check_drawn, ln_densities},
        oracle::{LN_ZERO, LnLikelihoods, Oracle},
    },
};

const LONGEST: usize = 100;

/// Gaussians on `D` axes, with every family of dense transitions.
#[inline(never)]
pub fn gaussians<const N: usize, const D: usize>() {
    let (mut rng, mut means) = (seeded(N as u64), 0);
    for (case, family) in Family::ALL.into_iter().cycle().take(CASES).enumerate() {
        let length = if case < Family::ALL.len() { 1 + below(4, &mut rng) } else { LONGEST };
        let moves = family.model::<N, 1>(false, &mut rng);
        means += check_drawn::<LONGEST, N, D, 0, N>(&(N, D, case, family, length), &moves, length, &mut rng);
    }
    assert!(means >= CASES * D / 2, "only {means} means had enough readings");
    semihosting::println!("{N} Gaussians on {D} axes: {CASES} cases pass");
}

/// The same in one chain.
#[inline(never)]
pub fn gaussian_chain<const N: usize, const D: usize>() {
    let (mut rng, mut means) = (seeded(N as u64), 0);
    for family in Family::OF_VALUES {
        let plan = Plan { ends: Ends::None, always_stays: true, ..Plan::draw(2, &mut rng) };
        let moves = family.chains::<N, 1, 3, 1>(plan, &mut rng);
        means += check_drawn::<40, N, D, 3, 1>(&(N, D, family, plan), &moves, 40, &mut rng);
    }
    assert!(means >= D, "only {means} means had enough readings");
    semihosting::println!("a chain of {N} Gaussians on {D} axes: {} cases pass", Family::OF_VALUES.len());
}

/// The densities alone, in each form that the kernel has a block for. The algorithms are slow to compile for every N.
#[inline(never)]
pub fn densities<const N: usize>() {
    let mut rng = seeded(N as u64);
    let emissions =
        *gaussian::model::<N, 3, 0, N>(&Family::Dense.model(false, &mut rng), &mut rng).emissions();
    let symbol = emissions.draw(N - 1, &mut rng);
    let exact = ln_densities(&emissions, &Labelled { symbol, state: None }).0;
    let check = |form: &str, state: usize, found: f64| {
        Contract::new(&N, N, 1).near(&(form, state), found, exact[state], 3e-5 + 1e-6 * exact[state].abs());
    };
    let (mut for_depths, mut for_powers) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (depths, top) = emissions.quick_depths(&symbol, &mut for_depths).unwrap();
    let powers = emissions.quick_powers(&symbol, &mut for_powers);
    assert_eq!(powers.is_some(), cfg!(has_fpu));
    // The density of a wild reading is held above its true value.
    for state in (0..N).filter(|&state| exact[state] > -1e6) {
        check("logarithm", state, emissions.likelihoods(&symbol)[state].into());
        if depths[state] < u32::MAX {
            check("depth", state, LN_2 * (f64::from(top) - f64::from(depths[state]) / f64::from(1 << 23)));
        }
        if let Some(powers) = powers {
            let exponent = f64::from(powers.top - powers.depth(state));
            check("power", state, LN_2 * exponent + libm::log(powers.mantissas[state].into()));
        }
    }
}

/// Viterbi on the caller's own logarithms. Prints a hash of the paths and their scores, which no chip may change.
#[inline(never)]
pub fn logarithms<const N: usize>() {
    const LENGTH: usize = 30;
    // From states that all stay in the running, through one clear leader, to states past every cap.
    const SPREADS: [f32; 4] = [3.0, 60.0, 150.0, 600.0];
    let (mut rng, mut paths, mut cases) = (seeded(N as u64), 0u64, 0);
    for (family, spread) in Family::ALL.into_iter().flat_map(|family| SPREADS.map(|spread| (family, spread)))
    {
        let model = Model::from_parts(*family.model::<N, 1>(false, &mut rng).transitions(), LogLikelihoods);
        let highest = [0.0, 21.9, 30.0][below(3, &mut rng)];
        let readings: [[f32; N]; LENGTH] = from_fn(|_| from_fn(|_| highest - spread * uniform(&mut rng)));
        let (name, viterbi, mut path) = ((N, family, spread, highest), Viterbi::new(&model), [0; LENGTH]);
        let score = viterbi.decode(&readings, &mut path, &mut Workspace::<640>::new()).unwrap();

        let (oracle, exact) =
            (Oracle::of_transitions(&model), readings.map(|row| LnLikelihoods(row.map(f64::from))));
        for found in [score.ln_f64(), oracle.score(&path, &exact)] {
            let tolerance = 1e-3 + 1e-5 * LENGTH as f64;
            Contract::new(&name, N, LENGTH as u64).near(
                &"the score",
                found,
                oracle.best_score(&exact),
                tolerance,
            );
        }
        // A stream has 64-bit scores, which must agree to the bit.
        let (mut stream, mut states) = (OnlineViterbi::<N, LENGTH>::new(), path.iter());
        let mut emit = |decision: Decision| assert_eq!(states.next(), Some(&decision.state), "{name:?}");
        readings.iter().for_each(|&reading| stream.push(&viterbi, reading, &mut emit).unwrap());
        assert_eq!(stream.finish(&viterbi, emit), Ok(score), "{name:?}");

        // A cost has 18 binary places, and the probability made from it may differ between chips in later ones.
        let hash = paths ^ libm::round(score.ln_f64() / LN_2 * f64::from(1 << 18)) as i64 as u64;
        paths = path.iter().fold(hash, |hash, &state| hash.wrapping_mul(31).wrapping_add(state.into()));
        cases += 1;
    }
    semihosting::println!("{N} states on logarithms: {cases} cases pass, paths {paths:016x}");
}

/// A weight on two channels: two tied Gaussians, and a compact table.
#[inline(never)]
pub fn combined<const N: usize>() {
    const LENGTH: usize = 40;
    const WEIGHT: f32 = 0.375;
    let (mut rng, mut means) = (seeded(N as u64), 0);
    for family in Family::ALL {
        let symbols = family.model::<N, 3>(false, &mut rng);
        let shared =
            *gaussian::model::<2, 2, 0, 2>(&Family::Dense.model(false, &mut rng), &mut rng).emissions();
        let (tied, compact) =
            (Tied::new(from_fn(|state| state as u8 % 2), shared), Compact::new(symbols.emissions()));
        let emissions = Weighted::new(WEIGHT, Channels(tied.unwrap(), compact)).unwrap();
        let mut model = Model::from_parts(*symbols.transitions(), emissions);

        let mut steps = walk(&symbols, Choice::Likely, rng.clone());
        let readings: [_; LENGTH] = from_fn(|t| {
            let (state, symbol) = steps.next().unwrap();
            (shared.draw(usize::from(state % 2), &mut rng), (t % 5 != 2).then_some(symbol))
        });
        let logarithms = readings.map(|(axes, symbol)| {
            let densities = ln_densities(&shared, &Labelled { symbol: axes, state: None }).0;
            let of_symbol = |state: usize| {
                symbol.map_or(0.0, |symbol| ln_of_code(compact.codes()[state][usize::from(symbol)]))
            };
            LnLikelihoods::<N>(from_fn(|state| f64::from(WEIGHT) * (densities[state % 2] + of_symbol(state))))
        });
        let (oracle, mut rows) = (Oracle::of_transitions(&model), [[[0.0; N]; 2]; LENGTH]);
        let (exact, mut contract) =
            (oracle.smooth(&logarithms, &mut rows), Contract::new(&family, N, LENGTH as u64));
        (contract.nats, contract.epsilon) = (1e-3 + 1e-5 * (2 * LENGTH) as f64, 1e-3);

        let (mut gamma, mut path, workspace) =
            ([[0.0; N]; LENGTH], [0; LENGTH], &mut Workspace::<2048>::new());
        let likelihood = model.posteriors(&readings, &mut gamma, workspace).unwrap();
        contract.likelihood(&"likelihood", likelihood, exact.ln_likelihood);
        (0..LENGTH).for_each(|t| contract.probabilities(&("gamma", t), &gamma[t], &exact.gamma(t)));
        let score = Viterbi::new(&model).decode(&readings, &mut path, workspace).unwrap().ln_f64();
        for found in [score, oracle.score(&path, &logarithms)] {
            contract.near(&"the path's score", found, oracle.best_score(&logarithms), 2.0 * contract.nats);
        }

        let mut counts = Counts::new();
        counts.add(&model, &readings, workspace).unwrap();
        Trainer::new().reestimate(&mut model, &counts);
        let shares: [f64; LENGTH] = from_fn(|t| exact.gamma(t).iter().step_by(2).sum());
        let count: f64 = shares.iter().sum();
        if count >= 8.0 {
            let mean = (0..LENGTH).map(|t| shares[t] * f64::from(readings[t].0[0])).sum::<f64>() / count;
            let learnt = model.emissions().inner().0.inner();
            let slack =
                1e-3 * f64::from(learnt.deviations()[0][0]) + mean.abs() * f64::from(f32::EPSILON) / 2.0;
            contract.near(&"a tied mean", learnt.means()[0][0].into(), mean, slack);
            means += 1;
        }
    }
    assert!(means * 2 >= Family::ALL.len(), "only {means} means had enough readings");
    semihosting::println!(
        "{N} states with weighted, tied and compact channels: {} cases pass",
        Family::ALL.len()
    );
}

fn ln_of_code(code: u8) -> f64 {
    let steps = f64::from(255 - code);
    if code == 0 { LN_ZERO } else { -LN_2 * steps * steps / 2048.0 }
}
