//! Spots handwritten digits in a stream with no pauses, and again with junk between them.
//!
//! ```text
//! cargo run --release --example spot            # four simulated gestures
//! cargo run --release --example spot -- FILE    # pen tracks, as for the digits example
//! ```
//!
//! Each test writer's samples make one stream. docs/spotting.md says how the figures are counted.

#[path = "../digits/command.rs"]
mod command;
#[path = "../common/draw.rs"]
mod draw;
#[path = "../digits/gestures.rs"]
mod gestures;
mod models;
#[path = "../digits/samples.rs"]
mod samples;
mod stream;
#[path = "../common/table.rs"]
mod table;
mod trial;

use std::{error::Error, ops::Range, process::ExitCode};

use draw::{Chart, Lines, MARGIN};
use microhmm::{Gesture, chains::Bank};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
use samples::{Sample, Samples};
use stream::{Stream, Truth};
use trial::Curve;

const MOST_SLANT: f32 = 0.25;
const WIDTH: usize = 96;
const READINGS_A_COLUMN: usize = 3;

fn main() -> ExitCode {
    command::main("Spots handwritten digits in a stream", MOST_SLANT, run, |names, samples, hold_out| {
        println!();
        run(names, samples, hold_out)
    })
}

fn run<const K: usize>(names: [&str; K], samples: &Samples, hold_out: bool) -> Result<(), Box<dyn Error>> {
    let (mut curve, mut picture) = (Curve::default(), None);
    for (train, test) in samples.rounds(hold_out) {
        let (models, spotting) = models::train(names, &with_classes(&train))?;
        let bank = Bank::new(models.each_ref());
        for writer in test.chunk_by(|a, b| a.writer == b.writer) {
            let (samples, seed) = (with_classes(writer), writer[0].writer.into());
            curve.add(&bank, &spotting, &samples, seed)?;
            if picture.is_none() {
                let stream = Stream::with_junk(&samples, &mut Xoshiro128PlusPlus::seed_from_u64(seed));
                picture = Some(drawn(&names, &stream, &stream::spot(&bank, &spotting, &stream.readings)?));
            }
        }
    }
    let picture = picture.ok_or("no row is in the split \"test\"")?;
    let result = format!("spotted: {:.1}%", curve.0[trial::DEFAULT][0].spotted());
    Ok(draw::print(&[picture, draw::table(curve.rows()), vec![result]])?)
}

fn with_classes<'a>(samples: &[&'a Sample]) -> Vec<(usize, &'a [u8])> {
    samples.iter().map(|sample| (sample.class, &sample.symbols[..])).collect()
}

/// The start of a stream: its symbols, what was in it, and what was reported.
fn drawn(names: &[&str], stream: &Stream<u8>, found: &[Gesture]) -> Lines {
    let shown = stream.readings.len().min(WIDTH * READINGS_A_COLUMN);
    let symbols = Vec::from_iter(stream.readings[..shown].chunks(READINGS_A_COLUMN).map(|few| few[0].into()));
    let truth = stream.stretches.iter().map(|(truth, range)| match *truth {
        Truth::Gesture(class) => (names[class], '━', range.clone()),
        Truth::Held => ("held", '·', range.clone()),
        Truth::Shuffled => ("shuffled", '·', range.clone()),
    });
    let reports =
        found.iter().map(|found| (names[found.class], '━', found.start as usize..found.end as usize));
    let lanes = vec![lane("written", truth), lane("spotted", reports)];
    [Chart::spanning(&symbols, 4).draw(&symbols), lanes, draw::axis(WIDTH, "reading 0", &shown.to_string())]
        .concat()
}

fn lane<'a>(title: &str, spans: impl Iterator<Item = (&'a str, char, Range<usize>)>) -> String {
    let mut cells = [' '; WIDTH];
    for (name, fill, range) in spans {
        let columns = range.start / READINGS_A_COLUMN..(range.end / READINGS_A_COLUMN).saturating_sub(1);
        let marks = name.chars().chain(std::iter::repeat(fill));
        cells
            .iter_mut()
            .take(columns.end)
            .skip(columns.start)
            .zip(marks)
            .for_each(|(cell, mark)| *cell = mark);
    }
    format!("{title:>room$} │{}", String::from_iter(cells), room = MARGIN - 2)
}
