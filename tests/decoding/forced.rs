//! What `OnlineViterbi` emits when its buffer fills before the paths agree.

use std::array::from_fn;

use microhmm::{Error, Hmm, Location, OnlineViterbi, Probability, Quantiser, Viterbi, Workspace, hmm};

use crate::{
    scoring::{batch, filtered, lagged, online, percent_right},
    support::{
        families::seeded,
        sources::{cycle, levels, noise, spells, with_outages},
    },
};

fn runs(runs: &[(u8, usize)]) -> Vec<Option<u8>> {
    runs.iter().flat_map(|&(symbol, count)| vec![Some(symbol); count]).collect()
}

/// Each state shows its own number as the symbol nine times in ten.
fn telling<const N: usize>() -> [[f32; N]; N] {
    from_fn(|state| from_fn(|symbol| if symbol == state { 0.9 } else { 0.1 / (N - 1) as f32 }))
}

#[test]
fn evidence_that_builds_up_slower_than_the_delay_still_wins() {
    let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.999, 0.001], [0.001, 0.999]], emission: [[0.6, 0.4], [0.4, 0.6]] };
    let readings = runs(&[(0, 100), (1, 100_000)]);
    for path in [online::<1, 2, 2>(&hmm, &readings), online::<16, 2, 2>(&hmm, &readings)] {
        assert!(path[..100].iter().all(|&state| state == 0) && path[120..].iter().all(|&state| state == 1));
    }
}

#[test]
fn the_way_back_to_the_best_path_takes_allowed_moves() {
    let ring = from_fn(|from| from_fn(|to| [0.999, 0.001, 0.0, 0.0, 0.0, 0.0][(to + 6 - from) % 6]));
    let hmm = Hmm::<6, 6>::new([1.0, 0.0, 0.0, 0.0, 0.0, 0.0], ring, telling()).unwrap();
    // A burst forces state 1, from which state 0 is five moves away.
    let path = online::<1, 6, 6>(&hmm, &runs(&[(0, 10), (1, 4), (0, 30)]));
    assert!(path.contains(&5) && path[28..].iter().all(|&state| state == 0), "{path:?}");
}

#[test]
fn a_left_right_path_that_ran_ahead_waits_for_the_best_one() {
    let moves = [[0.99, 0.01, 0.0], [0.0, 0.99, 0.01], [0.0, 0.0, 0.99]];
    let hmm = Hmm::<3, 3>::with_end([1.0, 0.0, 0.0], moves, telling(), [0.0, 0.0, 0.01]).unwrap();
    let path = online::<1, 3, 3>(&hmm, &runs(&[(0, 10), (1, 3), (0, 20), (1, 10), (2, 10)]));
    assert!(
        path[12..43].iter().all(|&state| state == 1) && path[44..].iter().all(|&state| state == 2),
        "{path:?}"
    );
}

#[test]
fn a_path_in_the_wrong_branch_follows_the_readings_within_it() {
    let moves = [[0.9, 0.1, 0.0], [0.1, 0.9, 0.0], [0.0, 0.0, 1.0]];
    let hmm = Hmm::<3, 3>::new([0.5, 0.0, 0.5], moves, telling()).unwrap();
    let readings = runs(&[(0, 5), (2, 100), (1, 10), (0, 10)]);
    let path = online::<3, 3, 3>(&hmm, &readings);
    assert_eq!(batch(&hmm, &readings), [2; 125]);
    assert_eq!(path[105..], [[1; 10], [0; 10]].concat());
}

#[test]
fn a_reading_that_only_an_overruled_path_explains_is_taken() {
    let hmm = hmm! { initial: [0.5, 0.5], transition: [[1, 0], [0.1, 0.9]], emission: [[1, 0], [0.5, 0.5]] };
    assert_eq!(online::<1, 2, 2>(&hmm, &runs(&[(0, 5), (1, 5)])), [0; 10]);
}

#[test]
fn a_path_forced_into_a_dead_end_says_so_once_and_loses_no_reading() {
    let moves = [[0.0, 1.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.9]];
    let hmm = Hmm::<3, 3>::with_end([0.5, 0.0, 0.5], moves, telling(), [0.0, 1.0, 0.1]).unwrap();
    let (viterbi, mut decoder, mut path) = (Viterbi::new(&hmm), OnlineViterbi::<3, 1>::new(), Vec::new());
    let outcomes =
        [0, 1, 2, 2, 2, 2].map(|symbol| decoder.push(&viterbi, symbol, |decision| path.push(decision.state)));
    let dead_end = Err(Error::DeadEnd { at: Location { sequence: None, position: 3 } });
    assert_eq!(outcomes, [Ok(()), Ok(()), Ok(()), dead_end, Ok(()), Ok(())]);
    decoder.finish(&viterbi, |decision| path.push(decision.state)).unwrap();
    assert_eq!(path, [0, 1, 2, 2, 2]);
}

#[test]
fn finish_reaches_an_end_or_says_that_it_cannot() {
    let moves = from_fn(|from| {
        from_fn(|to| {
            if to == from {
                0.9
            } else if to == from + 1 {
                0.1
            } else {
                0.0
            }
        })
    });
    let hmm = Hmm::<4, 4>::with_end([1.0, 0.0, 0.0, 0.0], moves, telling(), [0.0, 0.0, 0.0, 0.1]).unwrap();
    let readings = runs(&[(0, 8)]);
    assert_eq!(online::<3, 4, 4>(&hmm, &readings), [0, 0, 0, 0, 0, 1, 2, 3]);

    // Two readings are left to emit, and the end is three moves away.
    let (viterbi, mut decoder) = (Viterbi::new(&hmm), OnlineViterbi::<4, 2>::new());
    readings.iter().for_each(|&reading| decoder.push(&viterbi, reading, |_| ()).unwrap());
    let outcome = decoder.finish(&viterbi, |_| panic!("no state leads to an end"));
    assert_eq!(outcome, Err(Error::CannotEnd { at: Location { sequence: None, position: 7 } }));
    assert_eq!(format!("{decoder:?}"), format!("{:?}", OnlineViterbi::<4, 2>::new()));
}

#[test]
fn a_blank_decoder_has_no_model() {
    let (mut viterbi, mut decoder) = (Viterbi::<1, 2>::BLANK, OnlineViterbi::<1, 4>::new());
    let workspace = &mut Workspace::<256>::new();
    for readings in [&[][..], &[0], &[0, 1]] {
        assert_eq!(viterbi.decode(readings, &mut [0; 2], workspace), Err(Error::NoModel));
    }
    assert_eq!(decoder.push(&viterbi, 0, |_| ()), Err(Error::NoModel));
    assert_eq!(decoder.finish(&viterbi, |_| ()), Err(Error::NoModel));
    viterbi.set(&hmm! { initial: [1], transition: [[1]], emission: [[1, 0]] });
    assert_eq!(viterbi.decode(&[0], &mut [0], workspace), Ok(Probability::ONE));
}

/// Judges the decoders on three levels, 1.5 deviations apart, under a model that takes noise to be independent.
fn judge(transition: [[f32; 3]; 3], states: impl Iterator<Item = u8>, correlation: f32, lost: usize) {
    let emission = [
        [0.5, 0.27, 0.16, 0.06, 0.009, 0.001],
        [0.07, 0.16, 0.27, 0.27, 0.16, 0.07],
        [0.001, 0.009, 0.06, 0.16, 0.27, 0.5],
    ];
    let hmm = Hmm::new([1.0 / 3.0; 3], transition, emission).unwrap();
    let quantiser = Quantiser::new([0.0, 0.75, 1.5, 2.25, 3.0]).unwrap();
    let source = with_outages(levels(states, 1.5, noise(correlation, seeded(1))), 1000, lost);
    let (truth, readings): (Vec<_>, Vec<_>) = source
        .map(|(state, level)| (state, level.and_then(|level| quantiser.symbol(level))))
        .take(20_000)
        .unzip();

    let right = |path: Vec<u8>| percent_right(&path, &truth);
    let (filter, whole) = (right(filtered(&hmm, &readings)), right(batch(&hmm, &readings)));
    let smoothed = right(lagged::<8, 3, 6>(&hmm, &readings));
    let delayed = [online::<1, 3, 6>, online::<4, 3, 6>, online::<16, 3, 6>, online::<256, 3, 6>];
    let delayed = delayed.map(|decode| right(decode(&hmm, &readings)));
    let name = format!("correlation {correlation}, {lost} lost: {filter} {smoothed} {delayed:?} {whole}");
    println!("{name}");
    assert!(filter > 70.0 && smoothed >= filter - 0.1, "{name}");
    assert!(delayed.iter().all(|&right| right >= filter - 1.5) && (delayed[3] - whole).abs() < 0.2, "{name}");
}

#[test]
fn states_come_out_right_on_sources_that_are_not_the_model() {
    let moving = |by: [f32; 3]| from_fn(|from| from_fn(|to| by[(to + 3 - from) % 3]));
    let (sticky, ring) = (moving([0.998, 0.001, 0.001]), moving([0.99, 0.01, 0.0]));
    for (correlation, lost) in [(0.0, 0), (0.8, 0), (0.5, 150)] {
        judge(sticky, spells(&[0, 1, 2], 100, seeded(2)), correlation, lost);
        judge(sticky, spells(&[0, 1], 100, seeded(3)), correlation, lost);
        judge(ring, spells(&[0, 1, 2], 100, seeded(4)), correlation, lost);
        judge(moving([0.01, 0.98, 0.01]), cycle(3), correlation, lost);
    }
}

#[test]
fn a_left_right_model_nears_batch_viterbi_as_the_delay_grows() {
    let moves = from_fn(|from| {
        from_fn(|to| {
            if to == from {
                0.98
            } else if to == from + 1 {
                0.02
            } else {
                0.0
            }
        })
    });
    let emission = [
        [0.77, 0.21, 0.019, 0.001],
        [0.22, 0.55, 0.21, 0.02],
        [0.02, 0.21, 0.55, 0.22],
        [0.001, 0.019, 0.21, 0.77],
    ];
    let hmm = Hmm::<4, 4>::with_end([1.0, 0.0, 0.0, 0.0], moves, emission, [0.0, 0.0, 0.0, 0.02]).unwrap();
    let quantiser = Quantiser::new([0.75, 2.25, 3.75]).unwrap();
    let decoders = [filtered, online::<1, 4, 4>, online::<4, 4, 4>, online::<16, 4, 4>, batch];
    let mut right = [0.0; 5];
    for seed in 0..100 {
        let states = (0..4).flat_map(|state| vec![state; 30 + (seed * 7 + 13 * usize::from(state)) % 40]);
        let source = levels(states, 1.5, noise(0.3, seeded(seed as u64)));
        let (truth, readings): (Vec<_>, Vec<_>) =
            source.map(|(state, level)| (state, quantiser.symbol(level))).unzip();
        for (right, decode) in right.iter_mut().zip(decoders) {
            *right += percent_right(&decode(&hmm, &readings), &truth) / 100.0;
        }
    }
    println!("left-right: {right:?}");
    let [filter, one, four, sixteen, whole] = right;
    // The filter can take back a move that came too early, which no allowed path can. That shows at a delay of 1.
    assert!(one >= filter - 3.5 && four >= filter - 1.5 && sixteen >= whole - 1.0, "{right:?}");
}
