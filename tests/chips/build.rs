//! Links for the emulated board.

fn main() {
    let package = env!("CARGO_MANIFEST_DIR");
    let target = std::env::var("TARGET").unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(has_fpu)");
    if target.ends_with("eabihf") || target.contains("imafc") {
        println!("cargo::rustc-cfg=has_fpu");
    }
    if target.starts_with("thumbv8m") {
        println!("cargo::rustc-link-search={package}/memory/an505");
    } else if target.starts_with("thumb") {
        println!("cargo::rustc-link-search={package}/memory/arm");
    } else {
        println!("cargo::rustc-link-search={package}/memory/riscv");
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
}
