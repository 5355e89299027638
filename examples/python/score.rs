//! The Rust half of test_convert.py, which writes the four files that this includes.

use microhmm::{Dense, Model, Trainer, Workspace, hmm};

include!("types.rs");
type Hmm = Model<3, Dense<3>, Emissions>;

static LITERAL: Hmm = include!("literal.rs");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let read: Hmm = serde_json::from_str(include_str!("model.json"))?;
    assert_eq!(read, LITERAL);

    let sequences: Vec<Vec<Reading>> = serde_json::from_str(include_str!("sequences.json"))?;
    let mut trained = read.clone();
    Trainer::new().max_iterations(3).fit(&mut trained, &sequences, &mut Workspace::<4096>::new())?;

    let mut results = Vec::new();
    for hmm in [read, trained] {
        let scores = sequences.iter().map(|sequence| hmm.likelihood(sequence).map(|p| p.ln_f64()));
        results.push(serde_json::json!({ "model": hmm, "scores": scores.collect::<Result<Vec<_>, _>>()? }));
    }
    println!("{}", serde_json::to_string(&results)?);
    Ok(())
}
