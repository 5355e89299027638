//! Chains through serde.

use microhmm::{Hmm, chains};

use crate::cases::{PAIR, Usual, usual_models};

const JSON: &str = concat!(
    r#"{"initial":[0.75,0.0,0.25],"chains":[2,1],"moves":[[0.5,0.5],[0.25,0.0],[0.625,0.0]],"#,
    r#""links":[[0.125,0.5],[0.25,0.0]],"emission":[[0.75,0.25],[0.5,0.5],[0.125,0.875]],"end":[0.0,0.125,0.125]}"#
);

fn read(json: &str) -> Result<chains::Hmm<3, 2, 2, 2>, String> {
    serde_json::from_str(json).map_err(|error| error.to_string())
}

#[test]
fn the_fields_are_those_of_a_literal() {
    assert_eq!(serde_json::to_string(&PAIR).unwrap(), JSON);
    assert_eq!(read(JSON), Ok(PAIR));
}

#[test]
fn every_model_comes_back_bit_for_bit() {
    for (name, hmm, _) in usual_models(96) {
        let json = serde_json::to_string(&hmm).unwrap();
        assert_eq!(serde_json::from_str::<Usual>(&json).unwrap(), hmm, "{name:?}");
        assert_eq!(serde_json::from_str::<Usual>(&json.replace(r#","end":null"#, "")).unwrap(), hmm);
    }
}

#[test]
fn what_is_read_is_checked() {
    for (good, bad, complaint) in [
        ("[2,1]", "[2,2]", "4"),
        ("[2,1]", "[2,1,0]", "length"),
        ("[2,1]", "[4,-1]", "-1"),
        ("[0.625,0.0]", "[0.5,0.125]", "state 2"),
        ("[0.125,0.5]", "[0.125,0.25]", "transition row 1 sums to 0.75"),
        ("[0.125,0.875]", "[0.125,0.5]", "emission row 2 sums to 0.625"),
        ("links", "transition", "unknown field `transition`"),
    ] {
        let error = read(&JSON.replace(good, bad)).unwrap_err();
        assert!(error.contains(complaint), "{bad}: {error}");
    }
    assert!(
        serde_json::from_str::<Hmm<3, 2>>(JSON).unwrap_err().to_string().contains("unknown field `chains`")
    );
}
