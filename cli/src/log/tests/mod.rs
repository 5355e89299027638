mod samples;
mod sequences;
mod spellings;
mod times;

use std::{fs, path::PathBuf};

use clap::Parser;

use super::*;

#[derive(Parser)]
struct Command<A: clap::Args> {
    #[command(flatten)]
    arguments: A,
}

/// In `arguments`, a tilde stands for a space within one.
fn parse<A: clap::Args>(arguments: &str) -> A {
    let arguments = arguments.split_whitespace().map(|argument| argument.replace('~', " "));
    Command::parse_from(["microhmm".into()].into_iter().chain(arguments)).arguments
}

fn in_files<T>(
    texts: &[impl AsRef<[u8]>],
    read: impl FnOnce(&[PathBuf]) -> Result<T, Error>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let files: Vec<_> = (0..texts.len()).map(|index| folder.path().join(format!("{index}.csv"))).collect();
    files.iter().zip(texts).for_each(|(file, text)| fs::write(file, text).unwrap());
    read(&files).map_err(|error| error.to_string())
}

fn try_log(text: impl AsRef<[u8]>, options: &str) -> Result<Log, String> {
    in_files(&[text], |files| read(files, &parse(options)))
}

#[track_caller]
fn log(text: impl AsRef<[u8]>, options: &str) -> Log {
    try_log(text, options).unwrap()
}

/// Reads `text` in the format of `trained`, as that comes back from a model file.
fn later(trained: &Log, text: &str, overrides: &str) -> Result<Log, String> {
    let format = serde_json::from_str(&serde_json::to_string(&trained.format).unwrap()).unwrap();
    in_files(&[text], |files| read_as(files, &format, &parse(overrides)))
}

/// The values, with "_" for a missing one and "|" between sequences.
fn shown(log: &Log) -> String {
    let value = |value: &f32| if value.is_nan() { "_".into() } else { value.to_string() };
    let sequence = |sequence| log.readings_of(sequence).iter().map(value).collect::<Vec<_>>().join(" ");
    log.sequences.iter().map(sequence).collect::<Vec<_>>().join(" | ")
}

#[track_caller]
fn assert_remarks(log: &Log, expected: &[&str]) {
    let match_up = log.remarks.iter().zip(expected).all(|(remark, expected)| remark.contains(expected));
    assert!(match_up && log.remarks.len() == expected.len(), "{:#?}", log.remarks);
}

#[track_caller]
fn assert_refused(result: Result<Log, String>, expected: &str) {
    let error = result.map(|log| shown(&log)).expect_err(expected);
    assert!(error.contains(expected), "{error}");
}
