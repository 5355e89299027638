//! Expected times, against sums of the chance of going on.

use std::array::from_fn;

use microhmm::{
    Filter,
    activity::{Activity, Tracker},
    hmm,
};

use crate::{Hmm, LABEL_OF, random_model, support::families::seeded};

/// Σₙ P(n more readings, by moves that `go_on`), from a `belief`.
fn summed(hmm: &Hmm, belief: [f32; 6], go_on: impl Fn(usize, usize) -> bool) -> f32 {
    let (transition, mut chances, mut sum) = (hmm.transition(), belief.map(f64::from), 0.0);
    while chances.iter().sum::<f64>() > 1e-9 {
        let into = |to| {
            (0..6)
                .filter(|&from| go_on(from, to))
                .map(|from| chances[from] * f64::from(transition[from][to]))
                .sum()
        };
        chances = from_fn(into);
        sum += chances.iter().sum::<f64>();
    }
    sum as f32
}

#[test]
fn times_are_the_sums_of_the_chances_of_going_on() {
    let rng = &mut seeded(2);
    for _ in 0..30 {
        let hmm = random_model(0.3, true, rng);
        let (activity, mut filter, mut tracker) =
            (Activity::from_model(hmm.clone()), Filter::new(), Tracker::new());
        for symbol in [0, 3, 1, 1, 2] {
            filter.update(&hmm, symbol).unwrap();
            tracker.update(&activity, symbol).unwrap();
            for (found, expected) in [
                (filter.time_to_change(&hmm), summed(&hmm, filter.belief(), |from, to| from == to)),
                (
                    tracker.time_to_change(&activity),
                    summed(&hmm, filter.belief(), |from, to| LABEL_OF[from] == LABEL_OF[to]),
                ),
                (tracker.time_to_end(&activity), summed(&hmm, filter.belief(), |_, _| true)),
            ] {
                assert!((found / expected - 1.0).abs() < 1e-4, "{found} {expected}");
            }
        }
    }
}

#[test]
fn sticky_and_endless_states_give_long_times_and_never_nan() {
    let rare = hmm! { initial: [1, 0], transition: [[0, 1], [1, 0]], emission: [[1], [1]], end: [0, 1e-20] };
    assert!(rare.times_to_end().iter().all(|time| (time / 2e20 - 1.0).abs() < 1e-5));

    // The first two states take turns for ever, the third may join them, and the last cannot.
    let trapped = hmm! {
        initial: [0, 0, 0, 1],
        transition: [[0, 1, 0, 0], [1, 0, 0, 0], [0.5, 0, 0, 0], [0, 0, 0, 0.5]],
        emission: [[1], [1], [1], [1]],
        end: [0, 0, 0.5, 0.5],
    };
    assert_eq!(trapped.times_to_end(), [f32::INFINITY, f32::INFINITY, f32::INFINITY, 1.0]);
    assert_eq!(Filter::new().time_to_end(&trapped), 2.0);
    assert_eq!(Filter::new().time_to_end(&random_model(0.3, false, &mut seeded(3))), f32::INFINITY);
}
