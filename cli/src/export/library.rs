//! The copy of the library that a folder for C builds with, so that it needs no published one.

use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use super::{File, MARK, templates::files_in};

/// Each version has a folder of its own, so that no file of another stays among its files.
pub const FOLDER: &str = concat!("microhmm-", env!("CARGO_PKG_VERSION"));

macro_rules! source {
    ($name:literal) => {
        ($name, include_str!(concat!(env!("MICROHMM_SOURCE"), "/", $name)))
    };
}

const MANIFEST: (&str, &str) = source!("Cargo.toml");
const FILES: [(&str, &str); 4] =
    [source!("build.rs"), source!("README.md"), source!("LICENSE-APACHE"), source!("LICENSE-MIT")];
/// The source includes some pages of the manual.
static FOLDERS: [(&str, Dir); 2] =
    [("src", include_dir!("$MICROHMM_SOURCE/src")), ("docs", include_dir!("$MICROHMM_SOURCE/docs"))];

/// The tables of the manifest that the library itself needs, without its tests, examples and workspace.
const TABLES: [&str; 6] = ["package", "lib", "features", "dependencies", "target", "lints"];

pub fn copy(folder: &Path) -> Result<Vec<File>> {
    let mut tables: toml::Table = MANIFEST.1.parse()?;
    tables.retain(|name, _| TABLES.contains(&name));
    let manifest = File::marked(folder.join(MANIFEST.0), format!("# {MARK}\n\n{tables}"));

    // The others are as they were, so the manifest's mark stands for them.
    let proof = manifest.proof.clone();
    let file = |path: &Path, contents: &[u8]| File {
        path: folder.join(path),
        contents: contents.into(),
        proof: proof.clone(),
    };
    let mut files = vec![manifest];
    files.extend(FILES.map(|(name, text)| file(name.as_ref(), text.as_bytes())));
    for (name, dir) in &FOLDERS {
        files.extend(
            files_in(dir).iter().map(|each| file(&Path::new(name).join(each.path()), each.contents())),
        );
    }
    Ok(files)
}
