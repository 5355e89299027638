// Written by `microhmm export`.

//! Compiles the model, and makes an archive and a header for C out of the object files.
//!
//! Usage, in the exported folder: pack NAME FOLDER [TARGET], which writes libNAME.a and NAME.h in that folder.
//!
//! Rust's own static libraries carry a `memcpy` and maths functions, which would replace the firmware's. This
//! archive defines only names that begin with NAME.

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::Cursor,
    path::Path,
    process::{Command, ExitCode},
};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::{
    build::elf::{Builder, SectionData},
    elf,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The numbers that the header and the archive must agree on, by the names of their `#define`s.
type Numbers = BTreeMap<String, u32>;

/// Each is an object of its own, as src/lib.rs explains.
const PARTS: [&str; 2] = ["factory", "rest"];

/// The lines of the header between which this program writes.
const BEGIN: &str = "/* The build writes from here... */";
const END: &str = "/* ...to here. */";

fn main() -> ExitCode {
    let outcome = match &env::args().collect::<Vec<_>>()[..] {
        [_, name, folder, target @ ..] if target.len() <= 1 => pack(name, Path::new(folder), target.first()),
        _ => Err("usage: pack NAME FOLDER [TARGET]".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn pack(name: &str, folder: &Path, target: Option<&String>) -> Result<()> {
    let (mut numbers, mut names, mut members) = (Numbers::new(), Vec::new(), Vec::new());
    for part in PARTS {
        let object = compile(part, target)?;
        let mut object =
            Builder::read(&*object).map_err(|error| format!("the target must use ELF: {error}"))?;
        numbers = take_numbers(&mut object)?;
        names.extend(mark_names(&mut object, name, &numbers));
        drop_sections_that_upset_linkers(&mut object);
        members.push(NewArchiveMember::new(
            bytes_of(object)?,
            &DEFAULT_OBJECT_READER,
            format!("{name}_{part}.o"),
        ));
    }
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)?;

    let header = fs::read_to_string(format!("{name}.h"))?;
    let parts = header.split_once(BEGIN).zip(header.split_once(END));
    let ((before, _), (_, after)) = parts.ok_or("the header has been changed: export it again")?;
    let header = format!("{before}{BEGIN}\n{}{END}{after}", definitions(name, &numbers, &names));
    write_if_changed(&folder.join(format!("{name}.h")), header.as_bytes())?;
    write_if_changed(&folder.join(format!("lib{name}.a")), archive.get_ref())
}

fn compile(part: &str, target: Option<&String>) -> Result<Vec<u8>> {
    // Cargo writes an object only when it compiles, so each folder, target and setting needs a name of its own.
    let is_setting = |name: &str| name.starts_with("RUST") || name.starts_with("CARGO_PROFILE");
    let settings: BTreeMap<_, _> =
        env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())).collect();
    let unique = BuildHasherDefault::<DefaultHasher>::new().hash_one((env::current_dir()?, target, settings));
    let object = env::current_exe()?.with_file_name(format!("{unique:x}-{part}.o"));
    let mut cargo = Command::new(env::var_os("CARGO").ok_or("start this with `cargo run`")?);
    cargo.args(["rustc", "--quiet", "--release", "--lib"]);
    cargo.args(target.map(|target| format!("--target={target}")));
    cargo.args(["--", &format!("--cfg=part={part:?}"), &format!("--emit=obj={}", object.display())]);
    if cargo.status()?.success() { Ok(fs::read(object)?) } else { Err("the model did not compile".into()) }
}

/// Removes the `static`s whose names begin with `number.`, and returns their values.
fn take_numbers(object: &mut Builder<'_>) -> Result<Numbers> {
    let mut numbers = Numbers::new();
    for symbol in &object.symbols {
        let Some(name) = symbol.name.strip_prefix(b"number.") else { continue };
        let section = object.sections.get_mut(symbol.section.ok_or("a number is not defined")?);
        let SectionData::Data(bytes) = &section.data else { return Err("a number has no value".into()) };
        numbers.insert(String::from_utf8(name.into())?, u32::from_le_bytes(bytes[..].try_into()?));
        section.delete = true;
    }
    Ok(numbers)
}

/// Appends the numbers to each of the model's names, and makes every other name private. Returns the plain names.
fn mark_names(object: &mut Builder<'_>, name: &str, numbers: &Numbers) -> Vec<String> {
    let suffix: String = numbers.values().map(|number| format!("_{number}")).collect();
    let mut names = Vec::new();
    for symbol in &mut object.symbols {
        if symbol.st_bind() == elf::STB_LOCAL || symbol.section.is_none() {
            continue;
        }
        if symbol.name.starts_with(format!("{name}_").as_bytes()) {
            names.push(symbol.name.to_string());
            symbol.name.to_mut().extend(suffix.bytes());
        } else {
            symbol.name = format!("{name}_{}", symbol.name).into_bytes().into();
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
    names.sort();
    names
}

/// The sizes, and macros that append the header's own numbers to each name. So another header does not link.
fn definitions(name: &str, numbers: &Numbers, names: &[String]) -> String {
    let prefix = name.to_uppercase();
    let parameters: Vec<_> = (0..numbers.len()).map(|index| format!("n{index}")).collect();
    let arguments: Vec<_> = numbers.keys().map(|number| format!("{prefix}_{number}")).collect();
    let sizes = numbers.iter().filter(|(number, _)| number.ends_with("_BYTES"));

    let mut lines: Vec<_> = sizes.map(|(size, bytes)| format!("{prefix}_{size} {bytes}")).collect();
    lines.push(format!("{prefix}_PASTE(f, {}) f##_##{}", parameters.join(", "), parameters.join("##_##")));
    lines.push(format!("{prefix}_EXPAND(...) {prefix}_PASTE(__VA_ARGS__)"));
    lines.push(format!("{prefix}_LINK(f) {prefix}_EXPAND(f, {})", arguments.join(", ")));
    lines.extend(names.iter().map(|name| format!("{name} {prefix}_LINK({name})")));
    lines.iter().map(|line| format!("#define {line}\n")).collect()
}

/// Nothing here unwinds, and a firmware's linker script may have no place for the tables. GNU ld warns if one object
/// has a note about the stack and another has none, and the C libraries for chips have none.
fn drop_sections_that_upset_linkers(object: &mut Builder<'_>) {
    let is_for_chip = matches!(object.header.e_machine, elf::EM_ARM | elf::EM_RISCV);
    for section in &mut object.sections {
        let name = section.name.to_string();
        section.delete |= is_for_chip && (name.contains(".ARM.exidx") || name == ".note.GNU-stack");
    }
}

fn bytes_of(mut object: Builder<'_>) -> Result<Vec<u8>> {
    // LLVM keeps the names of sections among those of symbols, and this writer keeps them apart.
    let names = object.sections.add();
    (names.name, names.sh_type, names.data) =
        (".shstrtab".into(), elf::SHT_STRTAB, SectionData::SectionString);
    let mut bytes = Vec::new();
    object.write(&mut bytes)?;
    Ok(bytes)
}

/// A file that keeps its date does not make the firmware compile again.
fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { Ok(fs::write(path, bytes)?) }
}
