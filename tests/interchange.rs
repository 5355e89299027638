//! The `serde` feature.

#![cfg(feature = "serde")]

use microhmm::{Codebook, Hmm, Quantiser, hmm};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
use serde_json::{from_str, to_string};

type Model = Hmm<2, 3>;

const JSON: &str =
    r#"{"initial":[0.6,0.4],"transition":[[0.7,0.3],[0.4,0.6]],"emission":[[0.5,0.4,0.1],[0.1,0.3,0.6]]}"#;

#[test]
fn models_keep_their_bits() {
    let tiny =
        hmm! { initial: [1, 1e-45], transition: [[1, 0], [1e-38, 1]], emission: [[1, 1e-30, 0], [0, 0, 1]] };
    let seeded = (0..200).map(Xoshiro128PlusPlus::seed_from_u64);
    let seeded =
        seeded.flat_map(|rng| [Model::fully_connected(rng.clone()), Model::left_right(0, true, rng)]);
    for hmm in seeded.chain([tiny]) {
        assert_eq!(from_str::<Model>(&to_string(&hmm).unwrap()).unwrap(), hmm);
    }
}

#[test]
fn typed_rows_are_read_as_the_macro_reads_them() {
    let json = r#"{"emission": [[0.33, 0.33, 0.33], [-0.0, 1, 0]], "initial": [1, 0], "transition": [[1, 0], [0, 1]]}"#;
    let typed =
        hmm! { initial: [1, 0], transition: [[1, 0], [0, 1]], emission: [[0.33, 0.33, 0.33], [0, 1, 0]] };
    assert_eq!(from_str::<Model>(json).unwrap(), typed);
}

#[test]
fn a_bad_model_gets_a_message_that_names_the_cause() {
    for (good, bad, cause) in [
        ("[0.6,0.4]", "[60,40]", "initial row 0 sums to 100, not 1"),
        ("[0.4,0.6]", "[1.5,-0.5]", "transition row 1, column 1 is -0.5"),
        ("0.5,", "1e39,", "emission row 0, column 0 is inf"),
        ("]]}", r#"]],"end":[0,1]}"#, "transition row 1 sums to 2, not 1"),
        ("[0.6,0.4]", "[0.6,0.4,0,0]", "invalid length 4, expected a list of length 2 at line 1"),
        ("0.4,0.1]", "0.5]", "invalid length 2, expected a list of length 3 at line 1"),
        ("0.7", r#""0.7""#, r#"invalid type: string "0.7", expected f32"#),
        ("0.7", "null", "invalid type: null"),
        ("initial", "startprob", "unknown field `startprob`, expected one of `initial`"),
        ("transition", "initial", "duplicate field `initial`"),
        (r#""initial":[0.6,0.4],"#, "", "missing field `initial`"),
        (JSON, "3", "expected a model"),
    ] {
        let message = from_str::<Model>(&JSON.replace(good, bad)).unwrap_err().to_string();
        assert!(message.contains(cause), "{bad}: {message}");
    }
}

#[test]
fn quantisers_are_checked() {
    let read = |json| from_str::<Quantiser<i16, 2>>(json).map_err(|error| error.to_string());
    let json = r#"{"cuts":[-40,75],"hysteresis":5}"#;
    assert_eq!(to_string(&read(json).unwrap()).unwrap(), json);
    assert_eq!(read(r#"{"cuts":[1,2]}"#), Ok(Quantiser::new([1, 2]).unwrap()));
    assert_eq!(read(r#"{"cuts":[2,1]}"#).unwrap_err(), "cut 1 is not above the one before it");
    assert!(read(r#"{"cuts":[1,2],"hysteresis":-1}"#).unwrap_err().contains("hysteresis must be"));
    assert!(read(r#"{"cuts":[1,40000]}"#).unwrap_err().contains("expected i16"));
}

#[test]
fn codebooks_are_checked() {
    let read = |json| from_str::<Codebook<f32, 2, 1>>(json).map_err(|error| error.to_string());
    let json = r#"{"centres":[[-1.5],[2.0]]}"#;
    assert_eq!(to_string(&read(json).unwrap()).unwrap(), json);
    assert!(read(r#"{"centres":[[0],[1e20]]}"#).unwrap_err().contains("axis 0 of centre 1"));
}
