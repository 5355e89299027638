//! Each streaming type, driven through random orders of all its calls, against a plain reference.

use std::{array::from_fn, fmt::Debug};

use microhmm::{
    Decision, Error, Filter, FixedLag, Hmm, Labelled, Latch, Location, OnlineViterbi, Quantiser, Viterbi, hmm,
};
use rand_core::Rng;

use crate::support::{
    contract::Contract,
    families::{Family, below, seeded},
    oracle::{LN_ZERO, Oracle, Weighed, gamma, ln_sum, normalised},
};

const N: usize = 4;
const M: usize = 3;
const SEEDS: u64 = 150;
type Model = Hmm<N, M>;
type Symbol = Labelled<Option<u8>>;
const MISSING: Symbol = Labelled { symbol: None, state: None };

/// Two branches: one ends after a single reading, and the other goes on.
const FORK: Model = hmm! {
    initial: [0.5, 0, 0.5, 0],
    transition: [[0.5, 0.5, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0.9, 0]],
    emission: [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.3, 0.3, 0.4]],
    end: [0, 1, 0, 0.1],
};

#[derive(Clone, Copy)]
enum Call {
    Push(Symbol),
    /// A symbol or a label out of range.
    PushInvalid(Symbol),
    Finish,
    Reset,
}

/// Some calls, each with the model that it is given.
fn script(seed: u64) -> Vec<(Model, Call)> {
    let rng = &mut seeded(seed);
    let families = [Family::Sticky, Family::LeftRight, Family::BlockDiagonal, Family::Sparse];
    let draw_model = |rng: &mut _| match below(10, rng) {
        0 => FORK,
        1..4 => Family::ALL[below(Family::ALL.len(), rng)].model(below(2, rng) == 0, rng),
        _ => families[below(families.len(), rng)].model(below(2, rng) == 0, rng),
    };
    let (mut hmm, mut calls, mut symbol) = (draw_model(rng), Vec::new(), 0);
    let calls_per_model = [2, 12, 1000][seed as usize % 3];
    for _ in 0..300 {
        if below(calls_per_model, rng) == 0 {
            hmm = draw_model(rng);
        }
        // Runs of one symbol make the best path change its mind late.
        if below(3, rng) == 0 {
            symbol = below(M, rng) as u8;
        }
        let (call, count) = match below(200, rng) {
            0 => (Call::Push(MISSING), 200),
            1..3 => (Call::Reset, 1),
            3..13 => (Call::Finish, 1),
            13..16 => (Call::PushInvalid(Labelled { symbol: Some(M as u8), state: None }), 1),
            16..19 => (Call::PushInvalid(Labelled { symbol: None, state: Some(N) }), 1),
            19..25 => (Call::Push(Labelled { symbol: Some(symbol), state: Some(below(N, rng)) }), 1),
            25..40 => (Call::Push(MISSING), 1),
            _ => (Call::Push(Labelled { symbol: Some(symbol), state: None }), 1),
        };
        calls.extend(vec![(hmm.clone(), call); count]);
    }
    calls
}

/// A reading that was taken, with its model and ln α.
struct Step<'a> {
    hmm: &'a Model,
    reading: Symbol,
    alpha: [f64; N],
}

/// The sequence so far, as the textbook has it.
#[derive(Default)]
struct Reference<'a>(Vec<Step<'a>>);

impl<'a> Reference<'a> {
    fn alpha(&self) -> Option<&[f64; N]> {
        self.0.last().map(|step| &step.alpha)
    }

    fn ln_likelihood(&self) -> f64 {
        self.alpha().map_or(0.0, |alpha| ln_sum(alpha))
    }

    fn ln_ended(&self, hmm: &Model) -> f64 {
        self.alpha().map_or(0.0, |alpha| Oracle::new(hmm).ln_ended(alpha))
    }

    fn push(&mut self, hmm: &'a Model, reading: Symbol) -> Result<(), Error> {
        let alpha = Oracle::new(hmm).step(self.alpha(), reading);
        if ln_sum(&alpha) == LN_ZERO {
            return Err(Error::Impossible { at: at(self.0.len()) });
        }
        self.0.push(Step { hmm, reading, alpha });
        Ok(())
    }

    fn cannot_end(&self) -> Error {
        Error::CannotEnd { at: at(self.0.len() - 1) }
    }

    /// The contract for a model that never forgets.
    fn contract<'b>(&self, name: &'b dyn Debug) -> Contract<'b> {
        let mut contract = Contract::new(name, N, self.0.len() as u64);
        contract.epsilon += 1e-7 * self.0.len() as f64;
        contract
    }

    /// γ of reading `t` sums to one, and is exact if every later reading came with `hmm`.
    fn check_gamma(&self, name: &dyn Debug, t: usize, found: [f32; N], hmm: &Model, oracle: &Oracle<N, M>) {
        self.contract(name).near(&("the sum of γ", t), found.iter().sum::<f32>().into(), 1.0, 1e-5);
        if self.0[t + 1..].iter().all(|step| step.hmm == hmm) {
            let readings: Vec<_> = self.0[t..].iter().map(|step| step.reading).collect();
            let [_, beta] = oracle.smooth(&readings, &mut vec![[[0.0; N]; 2]; readings.len()]).rows[0];
            self.contract(name).probabilities(&("γ", t), &found, &gamma(&self.0[t].alpha, &beta));
        }
    }

    /// For each reading and state, ln P of the best whole path through it, ending under `hmm`.
    fn best_through(&self, hmm: &Model) -> Vec<[f64; N]> {
        let ln = |p: f32| f64::from(p).ln();
        let best = |terms: [f64; N]| terms.into_iter().fold(LN_ZERO, f64::max);
        let weights = |step: &Step| -> [f64; N] {
            let (labels, symbol) = (Weighed::<N>::ln_weights(step.reading), step.reading.symbol);
            from_fn(|j| {
                labels[j] + symbol.map_or(0.0, |symbol| ln(step.hmm.emission()[j][usize::from(symbol)]))
            })
        };
        let mut rows: Vec<[f64; N]> = Vec::new();
        for step in &self.0 {
            let (moves, weights) = (step.hmm.transition(), weights(step));
            let arrive = |row: &[f64; N], j: usize| best(from_fn(|i| row[i] + ln(moves[i][j])));
            rows.push(from_fn(|j| {
                weights[j] + rows.last().map_or(ln(step.hmm.initial()[j]), |row| arrive(row, j))
            }));
        }
        let mut ahead = hmm.end().unwrap_or([1.0; N]).map(ln);
        for (row, step) in rows.iter_mut().zip(&self.0).rev() {
            let (moves, weights) = (step.hmm.transition(), weights(step));
            *row = from_fn(|j| row[j] + ahead[j]);
            ahead = from_fn(|i| best(from_fn(|j| ln(moves[i][j]) + weights[j] + ahead[j])));
        }
        rows
    }
}

fn at(position: usize) -> Location {
    Location { sequence: None, position: position as u64 }
}

fn assert_invalid<T: Debug>(outcome: Result<T, Error>) {
    assert!(matches!(outcome, Err(Error::Symbol { .. } | Error::Label { .. })), "{outcome:?}");
}

#[track_caller]
fn assert_same_state(found: &impl Debug, expected: &impl Debug) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

#[test]
fn a_filter_in_any_order() {
    for seed in 0..SEEDS {
        let (calls, mut filter, mut reference) = (script(seed), Filter::new(), Reference::default());
        for (index, (hmm, call)) in calls.iter().enumerate() {
            let (name, ln_before) = ((seed, index), reference.ln_likelihood());
            let contract = reference.contract(&name);
            match *call {
                Call::Push(reading) => {
                    let surprise = filter.surprise(hmm, reading).unwrap();
                    let outcome = reference.push(hmm, reading);
                    assert_eq!(filter.update(hmm, reading), outcome, "{name:?}");
                    let expected = outcome.map_or(f64::INFINITY, |()| ln_before - reference.ln_likelihood());
                    contract.near(&"surprise", surprise.into(), expected, 1e-4 + 1e-6 * expected.min(1e9));
                }
                Call::PushInvalid(reading) => {
                    assert_invalid(filter.surprise(hmm, reading));
                    assert_invalid(filter.update(hmm, reading));
                }
                Call::Finish | Call::Reset => {
                    contract.likelihood(&"ended", filter.finish(hmm).unwrap(), reference.ln_ended(hmm));
                    reference.0.clear();
                }
            }
            assert_eq!(filter.position(), reference.0.len() as u64);
            contract.likelihood(&"likelihood", filter.likelihood(), reference.ln_likelihood());
            contract.probabilities(
                &"belief",
                &filter.belief(),
                &normalised(reference.alpha().unwrap_or(&[0.0; N])),
            );

            let next = |symbol| Oracle::new(hmm).step(reference.alpha(), symbol);
            if ln_sum(&next(None)) == LN_ZERO {
                assert!(filter.predict_state(hmm, 1).is_err() && filter.predict_symbol(hmm, 1).is_err());
            } else if index % 4 == 0 {
                let symbols: [f64; M] = from_fn(|symbol| ln_sum(&next(Some(symbol as u8))));
                contract.probabilities(
                    &"state",
                    &filter.predict_state(hmm, 1).unwrap(),
                    &normalised(&next(None)),
                );
                contract.probabilities(
                    &"symbol",
                    &filter.predict_symbol(hmm, 1).unwrap(),
                    &normalised(&symbols),
                );
            }
        }
    }
}

fn drive_fixed_lag<const LAG: usize>(seed: u64) {
    let (calls, mut smoother, mut reference) =
        (script(seed), FixedLag::<N, LAG>::new(), Reference::default());
    for (index, (hmm, call)) in calls.iter().enumerate() {
        let (name, before, taken) = ((LAG, seed, index), smoother.clone(), reference.0.len());
        match *call {
            Call::Push(reading) => {
                let outcome = smoother.push(hmm, reading);
                let expected = reference.push(hmm, reading).map(|()| taken >= LAG);
                assert_eq!(outcome.map(|gamma| gamma.is_some()), expected, "{name:?}");
                match outcome {
                    Ok(Some(found)) => {
                        reference.check_gamma(&name, taken - LAG, found, hmm, &Oracle::new(hmm).unended())
                    }
                    Ok(None) => {}
                    Err(_) => assert_same_state(&smoother, &before),
                }
                continue;
            }
            Call::PushInvalid(reading) => {
                assert_invalid(smoother.push(hmm, reading));
                assert_same_state(&smoother, &before);
                continue;
            }
            Call::Finish => {
                let mut gammas = Vec::new();
                let outcome = smoother.finish(hmm, |gamma| gammas.push(gamma));
                let can_end = reference.ln_ended(hmm) > LN_ZERO;
                let expected =
                    if can_end { (Ok(()), taken.min(LAG)) } else { (Err(reference.cannot_end()), 0) };
                assert_eq!((outcome, gammas.len()), expected, "{name:?}");
                for (t, found) in (taken.saturating_sub(LAG)..).zip(gammas) {
                    reference.check_gamma(&name, t, found, hmm, &Oracle::new(hmm));
                }
            }
            Call::Reset => smoother.reset(),
        }
        reference.0.clear();
        assert_same_state(&smoother, &FixedLag::<N, LAG>::new());
    }
}

#[test]
fn a_fixed_lag_smoother_in_any_order() {
    for seed in 0..SEEDS {
        drive_fixed_lag::<1>(seed);
        drive_fixed_lag::<5>(seed);
    }
}

/// Whether `hmm` allows `count` more states after `path`, the last of them one with an `end` above zero.
fn can_go_on(hmm: &Model, path: &[Decision], count: usize, end: [f32; N]) -> bool {
    let Some(last) = path.last() else { return true };
    let moves = hmm.transition();
    let step = |now: [bool; N], _| from_fn(|j| (0..N).any(|i| now[i] && moves[i][j] > 0.0));
    let reached = (0..count).fold(from_fn(|state| state == usize::from(last.state)), step);
    (0..N).any(|state| reached[state] && end[state] > 0.0)
}

/// Returns how many decisions were forced off the best path, and how many into a dead end.
fn drive_online_viterbi<const DELAY: usize>(seed: u64) -> [usize; 2] {
    let (calls, mut decoder, mut reference) =
        (script(seed), OnlineViterbi::<N, DELAY>::new(), Reference::default());
    let (mut path, mut off_path) = (Vec::<Decision>::new(), 0);
    // The path is unbroken from `joined` on.
    let (mut joined, mut dead_ends) = (0, 0);
    for (index, (hmm, call)) in calls.iter().enumerate() {
        let (name, viterbi, before) = ((DELAY, seed, index), Viterbi::new(hmm), decoder.clone());
        let (taken, emitted) = (reference.0.len(), path.len());
        match *call {
            Call::Push(reading) => {
                assert_eq!(decoder.push(&Viterbi::<N, M>::BLANK, reading, |_| panic!()), Err(Error::NoModel));
                let mut outcome = decoder.push(&viterbi, reading, |decision| path.push(decision));
                if outcome == Err(Error::DeadEnd { at: at(taken) }) {
                    assert!(taken - path.len() == DELAY && !can_go_on(hmm, &path, 1, [1.0; N]), "{name:?}");
                    (joined, dead_ends) = (emitted, dead_ends + 1);
                    outcome = decoder.push(&viterbi, reading, |decision| path.push(decision));
                }
                assert_eq!(outcome, reference.push(hmm, reading), "{name:?}");
                assert!((path.len()..=path.len() + DELAY).contains(&reference.0.len()), "{name:?}");
                if outcome.is_err() {
                    assert_same_state(&(&decoder, path.len()), &(&before, emitted));
                }
            }
            Call::PushInvalid(reading) => {
                assert_invalid(decoder.push(&viterbi, reading, |_| panic!()));
                assert_same_state(&decoder, &before);
            }
            Call::Finish => {
                let (through, end) = (reference.best_through(hmm), hmm.end().unwrap_or([1.0; N]));
                let best = through.first().map_or(0.0, |row| row.iter().copied().fold(LN_ZERO, f64::max));
                let must_succeed = best > LN_ZERO && can_go_on(hmm, &path, taken - emitted, end);
                let contract = reference.contract(&name);
                match decoder.finish(&viterbi, |decision| path.push(decision)) {
                    Ok(found) => {
                        contract.near(&"the best score", found.ln_f64(), best, contract.path_nats);
                        assert!(path.len() == taken && can_go_on(hmm, &path, 0, end), "{name:?}");
                        for (decision, row) in path.iter().zip(&through) {
                            let is_best = row[usize::from(decision.state)] >= best - contract.path_nats;
                            assert!(is_best || decision.forced, "{name:?}: {path:?}");
                            off_path += usize::from(!is_best);
                        }
                    }
                    Err(error) => {
                        assert_eq!(
                            (must_succeed, error, path.len()),
                            (false, reference.cannot_end(), emitted),
                            "{name:?}"
                        )
                    }
                }
            }
            Call::Reset if index % 2 == 0 => decoder.reset(),
            Call::Reset => {
                assert_eq!(decoder.finish(&Viterbi::<N, M>::BLANK, |_| panic!()), Err(Error::NoModel))
            }
        }
        for t in (emitted..path.len()).filter(|&t| t == 0 || t != joined) {
            let (to, own) = (usize::from(path[t].state), reference.0[t].hmm);
            let allows = |hmm: &Model| hmm.transition()[usize::from(path[t - 1].state)][to] > 0.0;
            assert!(
                if t == 0 { own.initial()[to] > 0.0 } else { allows(own) || allows(hmm) },
                "{name:?}: {path:?}"
            );
        }
        if matches!(call, Call::Finish | Call::Reset) {
            (reference, path, joined) = Default::default();
            assert_same_state(&decoder, &OnlineViterbi::<N, DELAY>::new());
        }
    }
    [off_path, dead_ends]
}

#[test]
fn an_online_decoder_in_any_order() {
    let runs = (0..SEEDS).flat_map(|seed| [drive_online_viterbi::<1>(seed), drive_online_viterbi::<5>(seed)]);
    let [off_path, dead_ends] = runs.fold([0; 2], |sums, run| from_fn(|index| sums[index] + run[index]));
    assert!(dead_ends > 0, "no path met a dead end");
    assert!(off_path > 1000, "only {off_path} decisions left the best path");
}

#[test]
fn a_latch_in_any_order() {
    let rng = &mut seeded(1);
    let (mut latch, mut held, mut quantiser) = (Latch::new(), None, Quantiser::new([0.0, 1.0, 2.0]).unwrap());
    for _ in 0..50_000 {
        let reading = f32::from(rng.next_u32() as i8);
        match below(20, rng) {
            0 => (latch, held) = (Latch::new(), None),
            1..4 => {
                let cuts = from_fn(|index| reading + (index * 40 + below(40, rng)) as f32 - 60.0);
                quantiser = Quantiser::new(cuts).unwrap().with_hysteresis(below(50, rng) as f32).unwrap();
            }
            4 => (0..below(300, rng)).for_each(|_| assert_eq!(latch.update(&quantiser, f32::NAN), None)),
            _ => {
                let reached = |offset: f32| {
                    quantiser.cuts().iter().filter(|&&cut| cut <= reading + offset).count() as u8
                };
                let (least, most) = (reached(-quantiser.hysteresis()), reached(quantiser.hysteresis()));
                held = Some(held.map_or(reached(0.0), |held: u8| held.clamp(least, most)));
                assert_eq!(latch.update(&quantiser, reading), held);
            }
        }
    }
}
