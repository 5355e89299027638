//! Tells the `microhmm` tool where this crate's source is, so that it can put a copy in what it exports for C.

fn main() {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let root = std::path::Path::new(&root).display();
    println!("cargo::metadata=root={root}");
    println!("cargo::rerun-if-changed={root}/build.rs");
}
