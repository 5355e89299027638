//! From dense transitions to chains, and back.

use microhmm::{Error, Hmm, chains, hmm};

use crate::{
    cases::{DENSE_PAIR, K, M, N, PAIR, Usual, WIDTH, assert_valid, dense, usual_models},
    support::{
        families::{Family, build, seeded},
        grid, parameters,
    },
};

#[test]
fn chains_become_dense_and_come_back_bit_for_bit() {
    for (name, hmm, _) in usual_models(400) {
        let dense = dense(&hmm);
        assert_eq!(dense, build(hmm.initial(), hmm.transition(), hmm.emission(), hmm.end()), "{name:?}");
        let back: Usual = dense.convert().unwrap_or_else(|error| panic!("{name:?}: {error}"));
        let wider: chains::Hmm<N, M, 5, 4> =
            hmm.convert().unwrap_or_else(|error| panic!("{name:?}: {error}"));
        assert_valid(&back);
        assert_eq!([parameters(&back), parameters(&wider)], [parameters(&hmm), parameters(&hmm)], "{name:?}");
    }
}

#[test]
fn any_model_fits_chains_of_one_state_each() {
    for (hmm, _) in grid::models::<N, M>(2) {
        let chained: chains::Hmm<N, M, 2, N> = hmm.convert().unwrap();
        assert_eq!(chained.convert(), Ok(hmm));
    }
}

#[test]
fn a_conversion_works_at_compile_time() {
    static CONVERTED: Result<chains::Hmm<3, 2, 2, 2>, Error> = DENSE_PAIR.convert();
    assert_eq!(CONVERTED, Ok(PAIR));
    assert_eq!(const { PAIR.convert() }, Ok(DENSE_PAIR));
}

#[test]
fn chains_are_cut_only_where_a_move_calls_for_it() {
    for family in [Family::LeftRight, Family::Loop] {
        let chained: Usual = family.model::<N, M>(true, &mut seeded(1)).convert().unwrap();
        assert_eq!(chained.transitions().lengths(), [N, 0, 0]);
        assert_eq!(chained.transitions().links()[0][0] > 0.0, family == Family::Loop);
    }
}

#[test]
fn a_move_that_does_not_fit_is_named() {
    let skipping: Hmm<3, 1> = hmm! { initial: [1, 0, 0], transition: [[0.5, 0.25, 0.25], [0, 0.5, 0.5], [0, 0, 1]], emission: [[1], [1], [1]] };
    assert_eq!(skipping.convert::<2, 1>(), Err(Error::NoSuchMove { from: 0, to: 2 }));
    assert_eq!(skipping.convert::<2, 3>().unwrap().transitions().lengths(), [1, 1, 1]);
    assert_eq!(PAIR.convert::<3, 1>(), Err(Error::NoSuchMove { from: 1, to: 0 }));

    let mut refused = 0;
    for (hmm, _) in grid::models::<N, M>(2) {
        match hmm.convert::<WIDTH, K>() {
            Ok(chained) => assert_eq!(parameters(&chained), parameters(&hmm)),
            Err(Error::NoSuchMove { from, to }) if hmm.transition()[from][to] > 0.0 => refused += 1,
            Err(error) => panic!("{error} for {hmm}"),
        }
    }
    assert!(refused > 30);
}
