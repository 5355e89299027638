//! Model files of version 1, which every later release must open. Never change the files in tests/golden.

use serde_json::{Value, json};

use crate::{Folder, column};

const LOG: &str = include_str!("../golden/log.csv");

macro_rules! golden {
    ($name:literal) => {
        (
            include_str!(concat!("../golden/", $name, ".json")),
            include_str!(concat!("../golden/", $name, ".csv")),
        )
    };
}

#[test]
fn each_job_opens_and_decodes_as_it_did() {
    for (model, expected) in [golden!("states"), golden!("labels"), golden!("classes")] {
        let decoded =
            Folder::new().with("model.json", model).with("log.csv", LOG).run("decode model.json log.csv");
        for name in expected.lines().next().unwrap().split(',') {
            let (now, then) = (column(name, &decoded), column(name, expected));
            let are_alike = |(now, then): (&String, &String)| {
                now == then || (now.parse::<f64>().unwrap() - then.parse::<f64>().unwrap()).abs() < 1e-3
            };
            assert!(now.len() == then.len() && now.iter().zip(&then).all(are_alike), "{name}: {decoded}");
        }
    }
}

#[test]
fn a_file_that_is_no_valid_model_is_refused_with_the_cause() {
    let [states, labels, classes] = [golden!("states").0, golden!("labels").0, golden!("classes").0];
    let cases = [
        (states, "/version", json!(2), "version 2"),
        (states, "/inputs", json!([]), "number of inputs is 0"),
        (states, "/inputs/0/bins/cuts", json!([2, 1]), "cuts must rise"),
        (states, "/inputs/0/bins/cuts", json!([1]), "number of symbols"),
        (states, "/job/states/hmm/initial/0", json!(5), "initial: it sums to"),
        (states, "/job/states/hmm/transitions/dense/1", json!([1]), "transition must have 3 rows of 3"),
        (states, "/job/states/hmm/emission/table/2/0", json!(-0.1), "table row 2: it has a negative"),
        (states, "/job/states/hmm/emission/weight", json!(0), "weight"),
        (labels, "/job/labels/hmm/emission/gaussian/deviations/1/0", json!(0), "state 1 cannot have"),
        (labels, "/job/labels/hmm/transitions/chains/lengths/0", json!(u64::MAX), "states in the chains"),
        (labels, "/job/labels/hmm/transitions/chains/moves/1/1", json!(0.01), "past the end of its chain"),
        (labels, "/job/labels/least_durations", json!([1]), "least durations"),
        (classes, "/job/classes/priors/0", json!(-1), "prior"),
        (classes, "/job/classes/hmms", json!([]), "number of models is 0"),
        (classes, "/job/classes/spotter/switch", json!(-1), "the spotter"),
    ];
    for (model, pointer, value, reason) in cases {
        let mut model: Value = serde_json::from_str(model).unwrap();
        *model.pointer_mut(pointer).unwrap() = value;
        Folder::new()
            .with("model.json", model.to_string())
            .with("log.csv", LOG)
            .refuses("decode model.json log.csv", reason);
    }
    Folder::new().with("log.csv", LOG).refuses("decode log.csv log.csv", "it is not a model file");
}
