//! Literals and serde.

use microhmm::{Dense, LogLikelihoods, Model, hmm};

use crate::cases::*;

/// A literal as a model, and as the text that was typed, without its spaces.
macro_rules! typed {
    ($($literal:tt)*) => { ($($literal)*, squeezed(stringify!($($literal)*))) };
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn every_kind_prints_the_literal_that_made_it() {
    let (model, text): (Model<2, Dense<2>, _>, _) = typed!(hmm! {
        initial: [0.5, 0.5],
        transition: [[0.9, 0.1], [0.2, 0.8],],
        emission: {
            channels: [
                { weight: 0.05, emission: { ties: [0, 0], emission: { means: [[-1e-7, 101325.1],], deviations: [[1e-30, 3.3],], }, }, },
                { channels: [{ compact: [[255, 0], [210, 210],], }, { channels: [[[1.0], [1.0],], (microhmm::Likelihoods),], },], },
            ],
        },
    });
    assert_eq!(squeezed(&model.to_string()), text);
}

#[test]
fn a_nested_literal_is_indented() {
    let model: Model<1, Dense<1>, _> =
        hmm! { initial: [1], transition: [[1]], emission: { weight: 2, emission: (LogLikelihoods) } };
    let expected =
        "    emission: {\n        weight: 2.0,\n        emission: (microhmm::LogLikelihoods),\n    },\n}";
    assert!(model.to_string().ends_with(expected), "{model}");
}

#[cfg(feature = "serde")]
mod serde {
    use super::*;
    use crate::support::families::{Family, seeded};

    const MIXED_JSON: &str = concat!(
        r#"{"initial":[0.5,0.0,0.5,0.0],"chains":[2,2],"moves":[[0.75,0.25],[0.875,0.0],[0.5,0.5],[0.9375,0.0]],"#,
        r#""links":[[0.0,0.125],[0.0625,0.0]],"emission":{"weight":0.5,"emission":{"ties":[0,0,1,1],"emission":"#,
        r#"{"channels":[{"means":[[101325.0,0.0,-2.0],[101340.0,0.25,3.0]],"#,
        r#""deviations":[[3.0,0.125,1.0],[4.0,0.0625,2.0]]},[[0.875,0.125],[0.25,0.75]]]}}},"end":null}"#,
    );

    #[test]
    fn json_has_the_fields_of_a_literal_and_keeps_every_bit() {
        assert_eq!(serde_json::to_string(&MIXED).unwrap(), MIXED_JSON);
        assert!(serde_json::to_string(&SYMBOLS).unwrap().contains(r#"{"compact":[[210,210,0],"#));
        for (family, seed) in Family::OF_VALUES.into_iter().cycle().zip(0..80) {
            let models = (random_mixed(family, &mut seeded(seed)), random_symbols(family, &mut seeded(seed)));
            let json = serde_json::to_string(&models).unwrap();
            assert_eq!(serde_json::from_str::<(Mixed, Symbols)>(&json).unwrap(), models);
        }
    }

    #[test]
    fn bad_json_gets_its_cause() {
        for (good, bad, cause) in [
            ("\"weight\":0.5", "\"weight\":0", "the weight of a reading must be over 0"),
            ("[0,0,1,1]", "[0,0,1,7]", "state 3 is tied to emission 7"),
            ("[4.0,0.0625", "[4.0,-1", "the deviation of state 1, axis 1 is -1"),
            ("[0.25,0.75]", "[25,75]", "emission row 1 sums to 100"),
            ("0.25,3.0]", "0.25]", "invalid length 2, expected a list of length 3"),
            ("deviations", "variances", "unknown field `variances`"),
        ] {
            let error =
                serde_json::from_str::<Mixed>(&MIXED_JSON.replace(good, bad)).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
