//! `Filter::skip`, against powers of the matrix in log-domain f64.

use std::array::from_fn;

use microhmm::{Error, Filter, Workspace, hmm};

use crate::{
    random_model,
    support::{families::seeded, oracle::ln_sum},
};

type Logs = [f64; 6];

fn times(row: &Logs, matrix: &[Logs; 6]) -> Logs {
    from_fn(|to| ln_sum(&from_fn::<_, 6, _>(|from| row[from] + matrix[from][to])))
}

#[test]
fn a_gap_of_any_length_keeps_the_accuracy_contract() {
    let (rng, workspace) = (&mut seeded(1), &mut Workspace::<580>::new());
    for case in 0..120 {
        let hmm = random_model([0.3, 1e-2, 1e-5, 1e-30][case % 4], case % 3 == 0, rng);
        let ln = |row: [f32; 6]| row.map(|entry| f64::from(entry).ln());
        for gap in [0, 1, 384, 385, 386, 1_026, 65_537, 3_000_001, 100_000_000, u32::MAX] {
            let mut filter = Filter::new();
            filter.update(&hmm, 2).unwrap();
            filter.skip(&hmm, gap, workspace).unwrap();
            let mut alpha = ln(from_fn(|state| hmm.initial()[state] * hmm.emission()[state][2]));
            let mut power = hmm.transition().map(ln);
            for bit in 0..32 {
                alpha = if gap >> bit & 1 == 1 { times(&alpha, &power) } else { alpha };
                power = power.map(|row| times(&row, &power));
            }
            let (total, length) = (ln_sum(&alpha), f64::from(gap) + 1.0);
            assert_eq!(filter.position() as f64, length);
            assert!((filter.likelihood().ln_f64() - total).abs() <= 1e-4 + 5e-7 * length, "{case} {gap}");
            // A model that soon forgets has to be right however long the gap is.
            let memory = if case % 4 < 2 { length.min(1e3) } else { length };
            for (belief, alpha) in filter.belief().into_iter().zip(alpha) {
                assert!(
                    (f64::from(belief) - (alpha - total).exp()).abs() <= 1e-4 + 1e-7 * memory,
                    "{case} {gap}"
                );
            }
            filter.update(&hmm, 1).unwrap();
        }
    }
}

#[test]
fn a_state_left_far_behind_can_still_be_the_answer() {
    let hmm = hmm! { initial: [1, 0], transition: [[0.5, 0.5], [0, 1]], emission: [[0.5, 0.5], [1, 0]] };
    let mut filter = Filter::new();
    filter.skip(&hmm, 1_000_000, &mut Workspace::<68>::new()).unwrap();
    filter.update(&hmm, 1).unwrap();
    assert_eq!(filter.belief(), [1.0, 0.0]);
    assert!((filter.likelihood().ln_f64() - 1_000_001.0 * 0.5f64.ln()).abs() < 1e-3);
}

#[test]
fn a_refused_gap_changes_nothing() {
    let hmm =
        hmm! { initial: [1, 0], transition: [[0, 1], [0, 0]], emission: [[0.5, 0.5], [1, 0]], end: [0, 1] };
    let mut filter = Filter::new();
    assert_eq!(
        filter.skip(&hmm, 1, &mut Workspace::<67>::new()),
        Err(Error::Workspace { needed: 68, given: 67 })
    );
    for gap in [3, 1_000] {
        let error = filter.skip(&hmm, gap, &mut Workspace::<68>::new());
        assert!(matches!(error, Err(Error::Impossible { at }) if at.position == u64::from(gap) - 1));
    }
    filter.skip(&hmm, 2, &mut Workspace::<68>::new()).unwrap();
    assert_eq!((filter.position(), filter.belief()), (2, [0.0, 1.0]));
}
