//! Bad input names its cause, however deep the emissions that refuse it.

use microhmm::{
    Categorical, Channels, Compact, Dense, Emissions, Error, Filter, Likelihoods, Model, Tied, Weighted,
};

use crate::cases::*;

#[test]
fn bad_ties_weights_and_codes_are_refused() {
    let table = Categorical::new([[1.0], [1.0]]).unwrap();
    let message = |error: Error| error.to_string();
    assert_eq!(
        message(Tied::new([0, 1, 2], table).unwrap_err()),
        "state 2 is tied to emission 2, which is outside 0..2"
    );
    for weight in [0.0, -0.0, -1.0, 1001.0, f32::NAN, f32::INFINITY] {
        let expected = format!("the weight of a reading must be over 0, and at most 1,000, not {weight}");
        assert_eq!(message(Weighted::new(weight, table).unwrap_err()), expected);
    }
    assert_eq!(
        message(Compact::from_codes([[255, 0], [255, 255]]).unwrap_err()),
        "emission row 1 sums to 2, not 1"
    );
    assert_eq!(message(Compact::from_codes([[0, 0]]).unwrap_err()), "emission row 0 sums to 0, not 1");
}

#[test]
fn a_bad_part_of_a_reading_is_named_and_changes_nothing() {
    let mut filter = Filter::new();
    filter.update(&MIXED, ([101_330.0, 0.1, f32::NAN], 1u8)).unwrap();
    let belief = filter.belief();
    for (reading, expected) in [
        (
            ([0.0, f32::INFINITY, 0.0], 1),
            "axis 1 of the reading at position 1 is inf: it must be finite, or NaN if missing",
        ),
        (([f32::NAN; 3], 2u8), "symbol 2 at position 1 is outside 0..2"),
    ] {
        assert_eq!(filter.update(&MIXED, reading).unwrap_err().to_string(), expected);
        assert_eq!(filter.belief(), belief);
    }
}

#[test]
fn a_bad_likelihood_of_the_callers_is_named() {
    let emissions = Channels(
        Weighted::new(0.5, Likelihoods).unwrap(),
        Tied::<2, 2, _>::new([0, 0], Likelihoods).unwrap(),
    );
    let model = Model::from_parts(Dense::from_matrix([0.5; 2], [[0.5; 2]; 2], None).unwrap(), emissions);
    // In the second, no state has the emission that is bad.
    for reading in [([1.0, -2.0], [1.0, 1.0]), ([1.0, 1.0], [1.0, -2.0])] {
        let error = Filter::new().update(&model, reading).unwrap_err();
        assert!(matches!(error, Error::Likelihood { value: -2.0, state: 1, .. }), "{error}");
    }
}

#[test]
fn any_weight_keeps_a_wild_reading_possible_and_a_zero_impossible() {
    for weight in [f32::from_bits(1), 1e-20, 0.05, 1.0, 3.0, 1000.0] {
        let wild = Weighted::new(weight, *MIXED.emissions().inner()).unwrap();
        let ln = wild.likelihoods(&(Some([f32::MAX, f32::MIN, 1e30]), None));
        assert!(ln.iter().all(|ln| ln.is_finite() && *ln <= 0.0), "{weight}: {ln:?}");

        let table = Weighted::new(weight, Categorical::new([[0.25, 0.75, 0.0]]).unwrap()).unwrap();
        let model = Model::from_parts(Dense::from_matrix([1.0], [[1.0]], None).unwrap(), table);
        let [possible, impossible] = [0, 2].map(|symbol| model.likelihood(&[symbol]).unwrap().ln_f64());
        assert!((possible - f64::from(weight) * 0.25f64.ln()).abs() < 1e-6 * f64::from(weight.max(1.0)));
        assert_eq!(impossible, f64::NEG_INFINITY);
    }
}
