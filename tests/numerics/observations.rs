//! Labels and the caller's own likelihoods, everywhere that they are accepted.

use microhmm::{Accumulator, Adaptation, Adapter, Hmm, Labelled, Trainer};

use crate::{
    grid::{Room, check_inference, decoded, expected_counts, models, with_trial},
    support::{
        assert_near, assert_same_zeros,
        data::{Choice, Scale, walk},
        families::{Family, below, seeded},
        oracle::{Oracle, Reading},
        parameters,
    },
};

const N: usize = 4;
const M: usize = 8;

/// Returns whether the readings were possible.
fn check_everywhere(name: &dyn std::fmt::Debug, hmm: &Hmm<N, M>, readings: &[impl Reading<N>]) -> bool {
    with_trial(&(name, hmm), hmm, readings, |trial| {
        check_inference(trial);
        if trial.is_possible() {
            trial.fixed_lag::<3>();
            assert_eq!(trial.online_viterbi::<300>(), Some(0));
        }
        trial.is_possible()
    })
}

#[test]
fn labels_meet_the_contract() {
    let (mut accumulator, mut possible) = (Accumulator::<N, M, 16>::new(), 0);
    for (hmm, mut rng) in models::<N, M>(2) {
        for (choice, one_in, length) in
            [(Choice::Likely, 1, 70), (Choice::Rare, 1, 70), (Choice::Even, 3, 70), (Choice::Rare, 40, 270)]
        {
            let steps: Vec<_> = walk(&hmm, choice, &mut rng).take(length).collect();
            let label = |(state, symbol): (u8, u8)| Labelled {
                symbol: (below(8, &mut rng) > 0).then_some(symbol),
                state: (below(one_in, &mut rng) == 0).then_some(state.into()),
            };
            let readings: Vec<_> = steps.into_iter().map(label).collect();
            possible += usize::from(check_everywhere(&(choice, one_in), &hmm, &readings));
            with_trial(&hmm, &hmm, &readings, |trial| trial.accumulate(&mut accumulator));
        }
    }
    assert!(possible > 120, "only {possible} of 160 cases were possible");
}

#[test]
fn full_labels_give_plain_frequencies() {
    let source = Family::Dense.model::<N, M>(false, &mut seeded(1));
    let steps: Vec<_> = walk(&source, Choice::Even, seeded(2)).take(500).collect();
    let (mut moves, mut symbols) = ([[0.0; N]; N], [[0.0; M]; N]);
    steps.windows(2).for_each(|pair| moves[usize::from(pair[0].0)][usize::from(pair[1].0)] += 1.0);
    steps.iter().for_each(|&(state, symbol)| symbols[usize::from(state)][usize::from(symbol)] += 1.0);
    let label = |&(state, symbol): &(u8, u8)| Labelled { symbol: Some(symbol), state: Some(state.into()) };
    let readings: Vec<_> = steps.iter().map(label).collect();
    assert!(decoded(&source, &readings).unwrap().0.into_iter().eq(steps.iter().map(|step| step.0)));

    let mut hmm = Family::Sticky.model::<N, M>(false, &mut seeded(3));
    let mut adapted = hmm.clone();
    Trainer::new().max_iterations(1).fit(&mut hmm, &[&readings], &mut Room::new()).unwrap();
    for state in 0..N {
        assert_near(&hmm.transition()[state], &shares(moves[state]), 1e-6);
        assert_near(&hmm.emission()[state], &shares(symbols[state]), 1e-6);
    }
    assert_near(&[hmm.initial()[usize::from(steps[0].0)]], &[1.0], 1e-6);

    let (mut adapter, settings) =
        (Adapter::<N, M, 64>::new(), Adaptation::new().no_forgetting().pull(0.0).unwrap());
    readings.iter().for_each(|reading| adapter.push(&mut adapted, &settings, *reading).unwrap());
    adapter.finish(&mut adapted, &settings).unwrap();
    assert_near(&parameters(&adapted), &parameters(&hmm), 1e-5);
}

fn shares<const K: usize>(counts: [f64; K]) -> [f32; K] {
    counts.map(|count| (count / counts.iter().sum::<f64>()) as f32)
}

/// Likelihoods under which some path of `hmm` is possible.
fn own(hmm: &Hmm<N, M>, scale: Scale, length: usize, rng: &mut impl rand_core::Rng) -> Vec<[f32; N]> {
    let path: Vec<_> = walk(hmm, Choice::Even, &mut *rng).take(length).collect();
    path.into_iter().map(|(state, _)| scale.likelihoods(state.into(), rng)).collect()
}

#[test]
fn likelihoods_at_any_scale_meet_the_contract() {
    let mut possible = 0;
    for (hmm, mut rng) in models::<N, M>(2) {
        for (scale, length) in Scale::ALL.into_iter().flat_map(|scale| [(scale, 1), (scale, 6), (scale, 140)])
        {
            possible += usize::from(check_everywhere(&scale, &hmm, &own(&hmm, scale, length, &mut rng)));
        }
    }
    assert!(possible > 500, "only {possible} of 600 cases were possible");
}

#[test]
fn states_far_apart_at_the_ends_of_the_range_come_back() {
    let (least, most) = (f32::from_bits(1), f32::MAX);
    for (hmm, _) in models::<N, M>(1) {
        // A state can gain or lose 277 bits a step, and the leader 128.
        let runs = [[most, least, 1.0, least], [least, -0.0, least, most], [least, most, 1.0, least]];
        let readings: Vec<_> = runs.into_iter().flat_map(|likelihoods| [likelihoods; 400]).collect();
        with_trial(&hmm, &hmm, &readings, |trial| check_inference(trial));
        for size in [least, most] {
            with_trial(&(size, &hmm), &hmm, &[[size; N]; 400], |trial| check_inference(trial));
        }
    }
}

#[test]
fn likelihoods_teach_everything_but_the_emissions() {
    for (start, mut rng) in models::<N, M>(1).filter(|(hmm, _)| hmm.end().is_none()) {
        for scale in Scale::ALL {
            let (sequences, mut hmm) =
                ([90, 30].map(|length| own(&start, scale, length, &mut rng)), start.clone());
            let report =
                Trainer::new().max_iterations(1).fit(&mut hmm, &sequences, &mut Room::new()).unwrap();
            assert_same_zeros(&hmm, &start);
            assert_eq!(hmm.emission(), start.emission());

            let expected: f64 = sequences.iter().map(|own| Oracle::new(&start).ln_likelihood(own)).sum();
            assert!((report.likelihood.ln_f64() - expected).abs() < 1e-4);
            let counts = expected_counts(&start, &sequences);
            assert_near(&hmm.initial(), &shares(counts.initial), 1e-4);
            for (row, counts) in hmm.transition().into_iter().zip(counts.transition) {
                if counts.iter().sum::<f64>() > 1e-20 {
                    assert_near(&row, &shares(counts), 1e-4);
                }
            }
        }
    }
}
