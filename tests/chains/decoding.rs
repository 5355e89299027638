//! Viterbi: online on chains, from a constant, and where its arithmetic changes with the number of states.

use microhmm::{Error, Likelihoods, Model, OnlineViterbi, Viterbi, Workspace, chains, generic};

use crate::{
    cases::{DENSE_PAIR, K, M, N, PAIR, WIDTH, each_trial, models},
    support::{
        contract::Contract,
        data::Data,
        families::{Family, seeded},
        grid::{Room, decoded},
        oracle::Oracle,
    },
};

#[test]
fn online_viterbi_is_batch_viterbi_until_it_is_forced() {
    let mut forced = 0;
    each_trial::<N, M, WIDTH, K>(160, &[0, 1, 5, 300], |trial| {
        if trial.is_possible() {
            assert_eq!(trial.online_viterbi::<300>(), Some(0));
            forced += trial.online_viterbi::<4>().unwrap_or(0);
        }
    });
    assert!(forced > 1000);
}

#[test]
fn a_decoder_built_at_compile_time_is_the_one_built_at_run_time() {
    type Given = generic::Viterbi<3, microhmm::Chains<3, 2, 2>, Likelihoods>;
    static DENSE: Viterbi<3, 2> = Viterbi::new(&DENSE_PAIR);
    static CHAINED: chains::Viterbi<3, 2, 2, 2> = chains::Viterbi::new(&PAIR);
    static GIVEN: Given = Given::new(&Model::from_parts(*PAIR.transitions(), Likelihoods));

    let symbols = [0, 0, 1, 1, 1, 0, 0, 1];
    let readings = symbols.map(Some::<u8>);
    let (expected, score) = decoded(&std::hint::black_box(PAIR), &readings).unwrap();
    let oracle = Oracle::new(&PAIR);
    assert_eq!(oracle.score(&expected, &readings), oracle.best_score(&readings));

    let (mut paths, workspace) = ([[0; 8]; 3], &mut Room::new());
    assert_eq!(DENSE.decode(&readings, &mut paths[0], workspace), Ok(score));
    assert_eq!(CHAINED.decode(&readings, &mut paths[1], workspace), Ok(score));
    let likelihoods = symbols.map(|symbol| PAIR.emission().map(|row| row[usize::from(symbol)]));
    assert!(GIVEN.decode(&likelihoods, &mut paths[2], workspace).unwrap().ln_ratio(score).abs() < 1e-4);
    assert_eq!(paths, [&expected[..]; 3]);
}

#[test]
fn a_blank_decoder_is_refused_until_it_is_set_and_keeps_nothing_of_its_last_model() {
    let mut viterbi = chains::Viterbi::<N, M, WIDTH, K>::BLANK;
    assert_eq!(viterbi.decode(&[Some(0u8)], &mut [0], &mut Room::new()), Err(Error::NoModel));
    assert_eq!(OnlineViterbi::<N, 4>::new().push(&viterbi, Some(0u8), |_| ()), Err(Error::NoModel));
    each_trial(96, &[40], |trial| {
        let path = &mut [0; 40];
        viterbi.set(trial.hmm);
        trial.decoded(viterbi.decode(trial.readings, path, &mut Room::new()), path);
    });
}

/// Returns whether the sequence was possible.
fn decodes<const N: usize, const WIDTH: usize, const K: usize>(
    hmm: &chains::Hmm<N, 4, WIDTH, K>,
    length: usize,
    seed: usize,
) -> bool {
    let (mut readings, mut path) = (vec![None; length], vec![0; length]);
    Data::ALL[seed % Data::ALL.len()].fill(hmm, &mut readings, &mut seeded(seed as u64));
    let (name, oracle) = ((N, WIDTH, seed), Oracle::new(hmm));
    let (contract, best) = (Contract::new(&name, N, length as u64), oracle.best_score(&readings));
    let outcome = chains::Viterbi::new(hmm).decode(&readings, &mut path, &mut Workspace::<16_384>::new());
    assert_eq!(outcome.is_ok(), best.is_finite(), "{name:?}: {outcome:?}");
    if let Ok(score) = outcome {
        contract.near(&"the path's score", oracle.score(&path, &readings), best, contract.path_nats);
        contract.near(&"the reported score", score.ln_f64(), best, contract.path_nats);
    }
    outcome.is_ok()
}

fn decodes_every_family<const N: usize>(length: usize) {
    let mut possible = 0;
    for (seed, family) in Family::ALL.repeat(2).into_iter().enumerate() {
        let hmm = family.model::<N, 4>(seed >= Family::ALL.len(), &mut seeded(seed as u64));
        possible += usize::from(decodes(&hmm, length, seed));
    }
    for (seed, (_, hmm, _)) in models::<N, 4, 4, 5>(24).enumerate() {
        possible += usize::from(decodes(&hmm, length, seed));
    }
    assert!(possible >= 36, "only {possible} cases were possible");
}

#[test]
fn thirty_two_states() {
    decodes_every_family::<32>(600);
}

#[test]
fn thirty_three_states() {
    decodes_every_family::<33>(600);
}

#[test]
fn the_most_states() {
    // The test holds several whole models on its stack, and their oracles.
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    thread.spawn(|| decodes_every_family::<256>(140)).unwrap().join().unwrap();
}
