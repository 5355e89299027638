//! Turns the header's numbers into Rust constants, so that the two languages cannot disagree.

use std::{env, fs, io, path::Path};

const HEADER: &str = "include/microhmm.h";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={HEADER}");
    let constants: String = fs::read_to_string(HEADER)?.lines().filter_map(constant).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("Cargo sets this")).join("header.rs"), constants)
}

fn constant(line: &str) -> Option<String> {
    let mut words = line.strip_prefix("#define MICROHMM_")?.split_whitespace();
    let (name, value) = (words.next()?, words.next()?.trim_matches(['(', ')']));
    Some(format!("pub const {name}: i32 = {value};\n"))
}
