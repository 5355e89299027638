//! Writes the `hmm!` literals, which are megabytes long.

use std::{env, fs, path::Path};

/// A row of `length` entries whose first `used` share the probability.
fn row(length: usize, used: usize) -> Vec<f32> {
    (0..length).map(|column| if column < used { 1.0 / used as f32 } else { 0.0 }).collect()
}

/// Rows that each favour the column of their own state, and have no zeros.
fn rows(states: usize, length: usize) -> Vec<Vec<f32>> {
    let entry = |state, column| 0.5 / length as f32 + if column == state % length { 0.5 } else { 0.0 };
    (0..states).map(|state| (0..length).map(|column| entry(state, column)).collect()).collect()
}

fn write(name: &str, states: usize, transitions: &str, symbols: usize) {
    let (initial, emission) = (row(states, 1), rows(states, symbols));
    let literal = format!("hmm! {{ initial: {initial:?}, {transitions}, emission: {emission:?} }}");
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join(name), literal).unwrap();
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    write("most_states.rs", 256, &format!("transition: {:?}", rows(256, 256)), 1024);
    write("most_symbols.rs", 4, &format!("transition: {:?}", rows(4, 4)), 65_535);

    let onward = |from: usize| [vec![0.0; from], row(256 - from, 256 - from)].concat();
    write("left_right.rs", 256, &format!("transition: {:?}", Vec::from_iter((0..256).map(onward))), 4);

    let moves = Vec::from_iter((0..256).map(|from| match 32 - from % 32 {
        1 => vec![0.5, 0.0, 0.0],
        left => row(3, left.min(3)),
    }));
    let chains = format!("chains: {:?}, moves: {moves:?}, links: {:?}", [32; 8], [[0.0625; 8]; 8]);
    write("chains.rs", 256, &chains, 4);
}
