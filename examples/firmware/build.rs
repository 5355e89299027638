//! Gives the linker the board's memory map.

use std::env;

fn main() -> Result<(), env::VarError> {
    let board = match env::var("TARGET")?.as_str() {
        "thumbv6m-none-eabi" => "microbit",
        "riscv32imac-unknown-none-elf" => "virt",
        _ => "mps2-an386",
    };
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-link-search={}/memory/{board}", env!("CARGO_MANIFEST_DIR"));
    // cortex-m-rt includes the map by itself, and riscv-rt does not.
    if board == "virt" {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");
    Ok(())
}
