//! Recognises handwritten digits with one left-right model each, and then adapts to each writer.
//!
//! ```text
//! cargo run --release --example digits            # four simulated gestures
//! cargo run --release --example digits -- FILE    # pen tracks, in the format below
//! ```
//!
//! # The file
//! A CSV file with the columns `split` (`train` or `test`), `writer`, `sample`, `digit` and
//! `symbols`. `symbols` is one hex digit for each move of the pen: 0 to 7 is its direction, from
//! right and anticlockwise, and 8 to f is a jump in that direction with the pen lifted. The settings
//! suit the tracks of E. Alpaydin and F. Alimoglu (UCI data set 81, CC BY 4.0), with a symbol for
//! every 12 units.
//!
//! # The method
//! Each model starts from an equal split of its digit's training samples. Every sample of the test
//! writers is then classified, which gives `unseen writers`. Next, the models adapt to a test
//! writer's first three samples of each digit, and that writer's other samples give
//! `after adaptation`.
//!
//! The settings were chosen on the 30 training writers alone, holding out each third of them in
//! turn; `--hold-out` does that for the settings in `recogniser.rs`. They had the best accuracy on
//! held-out writers among 40 trials, with 10 to 24 states, 1 to 4 skips, pseudo-counts from 0 to 2
//! and 5 to 60 iterations. Prior strengths from 5 to 20 did about equally well there. The 14 test
//! writers were scored with the chosen settings only.

mod command;
mod gestures;
mod recogniser;
mod samples;
mod scores;
#[path = "../common/table.rs"]
mod table;

use std::{error::Error, process::ExitCode};

use samples::Samples;
use scores::Scores;

/// Enough for one simulated gesture to look like another, until the models adapt.
const MOST_SLANT: f32 = 1.0;

fn main() -> ExitCode {
    command::main("Recognises handwritten digits, and then adapts to each writer", MOST_SLANT, run, run)
}

fn run<const K: usize>(names: [&str; K], samples: &Samples, hold_out: bool) -> Result<(), Box<dyn Error>> {
    let (mut unseen, mut adapted) = (Scores::new(names), Scores::new(names));
    for (train, test) in &samples.rounds(hold_out) {
        println!("Training on {} samples, and testing on {} by other writers.", train.len(), test.len());
        let generic = recogniser::train(names, train)?;
        unseen.add(&generic, test)?;
        for writer in test.chunk_by(|a, b| a.writer == b.writer) {
            let (lessons, rest) = recogniser::split_off_lessons::<K>(writer);
            adapted.add(&recogniser::adapt(&generic, &lessons)?, &rest)?;
        }
    }
    let unseen_accuracy = unseen.percent_right().ok_or("no row is in the split \"test\"")?;
    let adapted_accuracy = adapted
        .percent_right()
        .ok_or("adaptation takes a writer's first three samples of each digit, and none are left to score")?;
    println!("\nUnseen writers\n{unseen}\nAfter adapting to each writer\n{adapted}");
    println!("unseen writers: {unseen_accuracy:.1}%");
    println!("after adaptation: {adapted_accuracy:.1}%");
    Ok(())
}
