//! Writing files without replacing any that an export did not write.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::MARK;

/// A file to be written.
pub struct File {
    pub path: PathBuf,
    pub contents: Vec<u8>,
    /// What is at `path` now may be replaced if the file at this path has these bytes near its start.
    pub proof: (PathBuf, Vec<u8>),
}

impl File {
    /// One whose first line has the mark of an export.
    pub fn marked(path: PathBuf, text: String) -> Self {
        Self { proof: (path.clone(), MARK.into()), path, contents: text.into() }
    }

    fn may_be_written(&self) -> io::Result<bool> {
        let (path, mark) = &self.proof;
        // Unlike `exists`, this also finds a link that leads nowhere.
        if self.path.symlink_metadata().is_err() {
            return Ok(true);
        }
        Ok(path.is_file() && start_of(path, mark.len() + 3)?.windows(mark.len()).any(|part| part == mark))
    }

    fn write(&self) -> io::Result<()> {
        // Cargo and make go by dates, so a file that would not change is left alone.
        if fs::read(&self.path).is_ok_and(|old| old == self.contents) {
            return Ok(());
        }
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&self.path, &self.contents)
    }
}

fn start_of(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    fs::File::open(path)?.take(length as u64).read_to_end(&mut start)?;
    Ok(start)
}

/// Writes none of them if any would replace a file of the user's.
pub fn write_all(files: &[File]) -> Result<()> {
    for file @ File { path, .. } in files {
        let is_free = file.may_be_written().with_context(|| format!("cannot read {path:?}"))?;
        ensure!(
            is_free,
            "{path:?} is not from an earlier export of this kind: move it, or choose another --output"
        );
    }
    files.iter().try_for_each(|file| file.write().with_context(|| format!("cannot write {:?}", file.path)))
}
