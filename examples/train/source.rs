//! The Rust to paste into firmware.
//!
//! An `Hmm` prints its own literal, but the one that was trained here is padded with unused symbols.

use crate::{draw::Lines, learn::Model, symbols::Symbols};

pub fn lines(symbols: &Symbols, model: &Model) -> Lines {
    let Model { initial, transition, emission, .. } = model;
    let (states, bins, cuts, quantiser) =
        (model.states(), symbols.bins(), symbols.cuts.len(), &symbols.literal);
    let rows =
        |matrix: &[Vec<f32>]| matrix.iter().map(|row| format!("        {row:?},\n")).collect::<String>();
    let (transition, emission) = (rows(transition), rows(emission));
    let symbol = if symbols.has_hysteresis {
        "latch.update(&QUANTISER, reading)"
    } else {
        "QUANTISER.symbol(reading)"
    };
    let source = format!(
        "\
// Paste into firmware. For each reading, call
//     filter.update(&MODEL, {symbol})?;
// To adapt the model on the device, make it a `const`, and start a copy in RAM from it.
use microhmm::{{Hmm, Quantiser, hmm, quantiser}};

static QUANTISER: Quantiser<f32, {cuts}> =
    {quantiser};

static MODEL: Hmm<{states}, {bins}> = hmm! {{
    initial: {initial:?},
    transition: [
{transition}    ],
    emission: [
{emission}    ],
}};"
    );
    source.lines().map(String::from).collect()
}
