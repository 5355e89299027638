//! Passes on where the library's source is, so that the tool can carry a copy of it.

fn main() {
    let root = std::env::var("DEP_MICROHMM_0_2_ROOT").expect("the library's build script gives this");
    println!("cargo::rustc-env=MICROHMM_SOURCE={root}");
    println!("cargo::rerun-if-changed=templates");
}
