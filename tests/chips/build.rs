//! Links for the emulated board.

fn main() {
    let package = env!("CARGO_MANIFEST_DIR");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "arm") {
        println!("cargo::rustc-link-search={package}/memory/arm");
    } else {
        println!("cargo::rustc-link-search={package}/memory/riscv");
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
}
