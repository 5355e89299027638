//! Chooses the kernel for the target's processor, whatever its operating system. Stable Rust has no `cfg` for
//! the FPU of a RISC-V chip or for the kind of Thumb, so this reads the target's name.
//!
//! It also tells the `microhmm` tool where this crate's source is, for the copy in what it exports for C.

use std::env::var;

fn main() {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let root = std::path::Path::new(&root).display();
    println!("cargo::metadata=root={root}");
    println!("cargo::rerun-if-changed={root}/build.rs");

    let (kernel, instructions) = choose(&var("TARGET").unwrap_or_default());
    println!("cargo::rustc-cfg=microhmm_kernel=\"{kernel}\"");
    if let Some(instructions) = instructions {
        println!("cargo::rustc-cfg=microhmm_instructions=\"{instructions}\"");
    }
    // A build for size calls a few large functions that others inline.
    if var("OPT_LEVEL").is_ok_and(|level| level == "s" || level == "z") {
        println!("cargo::rustc-cfg=microhmm_small");
    }
}

/// The module of src/kernel for a target, and the instructions that its assembly may use.
fn choose(target: &str) -> (&'static str, Option<&'static str>) {
    let setting = |name: &str| var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let has = |feature: &str| setting("FEATURE").split(',').any(|each| each == feature);
    let (processor, is_hard_float) =
        (target.split('-').next().unwrap_or_default(), setting("ABI") == "eabihf");
    match (setting("ARCH").as_str(), processor) {
        (_, "thumbv6m" | "thumbv8m.base") => ("soft", Some("thumb_1")),
        (_, "thumbv7em") if is_hard_float => ("cortex_fpu", Some("dsp")),
        (_, "thumbv8m.main") if is_hard_float => ("cortex_fpu", None),
        // Android passes floats in integer registers, but computes with an FPU.
        ("arm", _) if !is_hard_float && setting("OS") != "android" => ("soft", None),
        ("riscv32" | "riscv64", _) if processor.contains(['f', 'g']) => ("scalar", Some("riscv_f")),
        // A name that lists no extensions is that of a large processor.
        ("riscv32" | "riscv64", _) if processor.contains(['m', 'e']) || processor.ends_with('i') => {
            ("soft", None)
        }
        ("xtensa", _) if target.contains("esp32s2") => ("soft", None),
        ("x86" | "x86_64", _) if has("sse2") => ("simd", None),
        ("aarch64", _) if has("neon") => ("simd", None),
        ("wasm32", _) if has("simd128") => ("simd", None),
        ("x86_64" | "aarch64", _) => ("soft", None),
        _ => ("scalar", None),
    }
}
