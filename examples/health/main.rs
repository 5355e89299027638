//! The textbook model of a patient who is healthy or has a fever, and says how they feel each day.
//!
//! ```text
//! cargo run --example health
//! ```
//!
//! It names its states and symbols, trains for ten iterations on four short diaries, and decodes them.
//!
//! # Why B's sums run to T
//!
//! A sequence of T days has T - 1 moves and T symbols. So the transitions A are counted from ξ over
//! t < T, but the emissions B from γ over every t, the last included. Leave the last day out here and
//! nobody is ever dizzy, since only last days are: the model would rule out its own training data.
//!
//! # Why a published notebook prints other numbers
//!
//! One notebook trains this model on these diaries and prints A = \[\[0.602, 0.398\], \[0.710, 0.290\]\].
//! It takes γ at T - 1 for γ at T, and takes it from another sequence's α and β. Its model has a
//! log-likelihood of -11.91. Baum-Welch reaches -9.48, with A = \[\[0.464, 0.536\], \[0, 1\]\], and
//! hmmlearn 0.3.3 agrees.

use microhmm::{Error, Hmm, Symbol, Trainer, Viterbi, Workspace, hmm};

use self::{
    Feeling::{Cold, Dizzy, Normal},
    Health::{Fever, Healthy},
};

/// The hidden states, in the order of the model's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Health {
    Healthy,
    Fever,
}

/// The symbols, in the order of the emission columns.
#[derive(Clone, Copy, Debug)]
enum Feeling {
    Normal,
    Cold,
    Dizzy,
}

impl Symbol for Feeling {
    fn index(&self) -> Option<i64> {
        Some(*self as i64)
    }
}

const STATES: [Health; 2] = [Healthy, Fever];

const GUESS: Hmm<2, 3> = hmm! {
    initial: [0.6, 0.4],
    transition: [[0.7, 0.3], [0.4, 0.6]],
    emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
};

const DIARIES: [[Feeling; 3]; 4] =
    [[Normal, Cold, Dizzy], [Normal, Cold, Cold], [Cold, Cold, Dizzy], [Normal, Normal, Normal]];

fn main() -> Result<(), Error> {
    show("Before training", &GUESS)?;
    let hmm = trained()?;
    show("After 10 iterations", &hmm)?;
    println!("The likeliest health behind each diary");
    for diary in &DIARIES {
        println!("  {:<24} → {:?}", format!("{diary:?}"), diagnose(&hmm, diary)?);
    }
    Ok(())
}

fn trained() -> Result<Hmm<2, 3>, Error> {
    let mut hmm = GUESS;
    Trainer::new().max_iterations(10).tolerance(0.0).fit(&mut hmm, &DIARIES, &mut Workspace::<256>::new())?;
    Ok(hmm)
}

fn diagnose(hmm: &Hmm<2, 3>, diary: &[Feeling; 3]) -> Result<[Health; 3], Error> {
    let mut path = [0; 3];
    Viterbi::new(hmm).decode(diary, &mut path, &mut Workspace::<256>::new())?;
    Ok(path.map(|state| STATES[usize::from(state)]))
}

fn log_likelihood(hmm: &Hmm<2, 3>) -> Result<f32, Error> {
    DIARIES.iter().map(|diary| Ok(hmm.likelihood(diary)?.ln())).sum()
}

fn show(title: &str, hmm: &Hmm<2, 3>) -> Result<(), Error> {
    println!("{title}: log-likelihood {:.4}", log_likelihood(hmm)?);
    let columns = ["at first", "→ Healthy", "→ Fever", "Normal", "Cold", "Dizzy"];
    println!("{:9}{}", "", columns.map(|name| format!("{name:>11}")).concat());
    for (row, state) in STATES.iter().enumerate() {
        let entries = [&[hmm.initial()[row]][..], &hmm.transition()[row], &hmm.emission()[row]].concat();
        let entries: String = entries.iter().map(|entry| format!("{entry:11.4}")).collect();
        println!("  {:7}{entries}", format!("{state:?}"));
    }
    println!();
    Ok(())
}

#[test]
fn training_agrees_with_hmmlearn() -> Result<(), Error> {
    let hmm = trained()?;
    let learnt = [&hmm.initial(), hmm.transition().as_flattened(), hmm.emission().as_flattened()].concat();
    let expected =
        [0.95579, 0.04421, 0.46449, 0.53551, 0.0, 1.0, 0.80088, 0.19912, 0.0, 0.0, 0.65259, 0.34741];
    assert!(learnt.iter().zip(expected).all(|(learnt, expected)| (learnt - expected).abs() < 2e-5), "{hmm}");
    assert!((log_likelihood(&hmm)? + 9.482465).abs() < 1e-4);
    assert_eq!(diagnose(&hmm, &[Normal, Cold, Dizzy])?, [Healthy, Fever, Fever]);
    Ok(())
}
