use std::array::from_fn;

use microhmm::{Hmm, Probability, Trainer, Workspace, hmm};

use crate::{
    problem::{Model, Problem},
    support::{
        assert_near,
        families::{Family, build, seeded},
        sampled,
    },
};

fn chain<const N: usize>(initial: [f32; N], transition: [[f32; N]; N], end: Option<[f32; N]>) -> Hmm<N, 1> {
    build(initial, transition, [[1.0]; N], end)
}

#[test]
fn zeros_are_not_parameters() {
    assert_eq!(Model::fully_connected(seeded(0)).free_parameters(), 3 + 4 * 3 + 4 * 7);
    assert_eq!(Model::left_right(0, false, seeded(0)).free_parameters(), 3 + 4 * 7);
    assert_eq!(Model::left_right(1, true, seeded(0)).free_parameters(), (3 + 3 + 2 + 1) + 4 * 7);
    assert_eq!(chain([1.0], [[1.0]], None).free_parameters(), 0);
}

#[test]
fn the_criteria_follow_their_formulas() {
    let problem = Problem::new(Family::Sticky, 1, 500, 0);
    let (hmm, ln) = (&problem.source, problem.ln_likelihood(&problem.source) as f32);
    let likelihood = hmm.likelihood(&problem.sequences[0]).unwrap();
    let expected = [2.0 * 43.0 - 2.0 * ln, 43.0 * 500f32.ln() - 2.0 * ln];
    assert_near(&[hmm.aic(likelihood), hmm.bic(likelihood, 500)], &expected, 2e-3);
    assert_eq!((hmm.aic(Probability::ZERO), hmm.bic(Probability::ONE, 0)), (f32::INFINITY, 0.0));
}

#[test]
fn bic_finds_the_number_of_states() {
    fn bic<const N: usize>(symbols: &[u8]) -> f32 {
        let mut hmm = Hmm::<N, 2>::fully_connected(seeded(0));
        let report = Trainer::new().fit(&mut hmm, &[symbols], &mut Workspace::<4096>::new()).unwrap();
        hmm.bic(report.likelihood, symbols.len())
    }
    let source =
        hmm! { initial: [1, 0], transition: [[0.95, 0.05], [0.1, 0.9]], emission: [[0.9, 0.1], [0.2, 0.8]] };
    let symbols = sampled(&source, 2000, seeded(0));
    assert!(bic::<2>(&symbols) < bic::<1>(&symbols).min(bic::<3>(&symbols)));
}

#[test]
fn dwell_times_keep_their_digits_when_staying_rounds_to_one() {
    let transition = [[1.0, 1e-12, 3e-12], [0.25, 0.0, 0.25], [0.0, 0.0, 1.0]];
    let [sticky, fleeting, ending] =
        chain([1.0, 0.0, 0.0], transition, Some([0.0, 0.5, 1e-30])).dwell_times();
    assert_near(&[sticky / 2.5e11, fleeting, ending / 1e30], &[1.0; 3], 1e-6);
    assert_eq!(chain([1.0], [[1.0]], None).dwell_times(), [f32::INFINITY]);
}

#[test]
fn stationary_distributions_with_closed_forms() {
    let first = [1.0, 0.0, 0.0];
    let cases = [
        ("periodic", first, [[0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 1.0, 0.0]], None, [0.25, 0.5, 0.25]),
        ("left-right", first, [[0.9, 0.1, 0.0], [0.0, 0.9, 0.1], [0.0, 0.0, 1.0]], None, [0.0, 0.0, 1.0]),
        ("two traps", [0.2, 0.8, 0.0], [first, [0.1, 0.6, 0.3], [0.0, 0.0, 1.0]], None, [0.4, 0.0, 0.6]),
        ("out of reach", first, [[0.7, 0.0, 0.3], [0.0, 1.0, 0.0], [0.1, 0.0, 0.9]], None, [0.25, 0.0, 0.75]),
        (
            "a leak of 1e-60",
            [0.0, 1.0, 0.0],
            [[0.0, 1.0, 1e-30], [1e-30, 1.0, 0.0], [0.0, 0.0, 1.0]],
            None,
            [0.0, 0.0, 1.0],
        ),
        (
            "ends",
            first,
            [[0.5, 0.5, 0.0], [0.0, 0.8, 0.2], [0.0; 3]],
            Some([0.0, 0.0, 1.0]),
            [0.25, 0.625, 0.125],
        ),
    ];
    for (name, initial, transition, end, expected) in cases {
        println!("{name}");
        assert_near(&chain(initial, transition, end).stationary(), &expected, 1e-6);
    }
    assert_eq!(chain([1.0], [[0.0]], Some([1.0])).stationary(), [1.0]);
}

/// π L^(2^1100) in f64, where L is the chain with a pause added so that it has no period.
fn by_squaring<const N: usize, const M: usize>(hmm: &Hmm<N, M>) -> [f64; N] {
    let (initial, end) = (hmm.initial().map(f64::from), hmm.end().unwrap_or([0.0; N]).map(f64::from));
    let mut power: [[f64; N]; N] =
        from_fn(|i| from_fn(|j| f64::from(hmm.transition()[i][j]) + end[i] * initial[j] + f64::from(i == j)));
    let through = |row: [f64; N], matrix: &[[f64; N]; N]| {
        let next: [f64; N] = from_fn(|j| (0..N).map(|i| row[i] * matrix[i][j]).sum());
        next.map(|entry| entry / next.iter().sum::<f64>())
    };
    for _ in 0..1100 {
        power = power.map(|row| through(row, &power));
    }
    through(initial, &power)
}

#[test]
fn every_stationary_share_is_accurate_relative_to_itself() {
    for family in Family::ALL {
        for seed in 0..30 {
            let hmm: Hmm<6, 1> = family.model(seed % 2 == 0, &mut seeded(seed));
            for (found, expected) in hmm.stationary().into_iter().zip(by_squaring(&hmm)) {
                let error = (f64::from(found) - expected).abs();
                assert!(error <= 2e-6 * expected + 1e-37, "{found} is not {expected} in {hmm:?}");
            }
        }
    }
}
