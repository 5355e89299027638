//! The tool as it is used: each test runs the binary, in a folder of its own.

mod commands;
mod devices;
mod export;
mod golden;
mod logs;
mod recordings;
mod simulated;
mod train;

use std::{
    fs,
    process::{Command, Output},
};

use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The `arguments` are parted by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_microhmm"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        self.run_with_remarks(arguments).0
    }

    /// The same, and its standard error.
    #[track_caller]
    fn run_with_remarks(&self, arguments: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
        (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// A command must fail, print no result, and give this `reason`.
    #[track_caller]
    fn refuses(&self, arguments: &str, reason: &str) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(
            matches!(status.code(), Some(1 | 2)) && stdout.is_empty(),
            "{arguments}: {status}, {message}"
        );
        assert!(message.contains(reason), "{arguments}: {message}");
    }
}

/// The number that follows the first `prefix` in some `output`.
#[track_caller]
fn number_after(prefix: &str, output: &str) -> f64 {
    let (_, rest) = output.split_once(prefix).unwrap_or_else(|| panic!("no {prefix:?} in {output}"));
    rest.split([' ', '%', ',', '\n']).next().unwrap().parse().unwrap()
}

/// In percent, from the counts on the line that gives it.
#[track_caller]
fn accuracy(output: &str) -> f64 {
    let line = output.lines().find(|line| line.starts_with("accuracy: ")).unwrap();
    100.0 * number_after("(", line) / number_after(" of ", line)
}

/// One column of some CSV, by its name.
#[track_caller]
fn column(name: &str, csv: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].into()).collect()
}
