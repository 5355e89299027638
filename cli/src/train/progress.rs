//! A progress bar on standard error, which hides itself when that is no terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {pos}/{len} {msg}").expect("the template is valid");
        Self(ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// Starts a stage of so many `steps`.
    pub fn begin(&self, stage: &str, steps: usize) {
        self.0.set_length(steps as u64);
        self.0.set_position(0);
        self.0.set_message(stage.to_owned());
    }

    /// Counts one step, which gave this `result`.
    pub fn step<T>(&self, result: T) -> T {
        self.0.inc(1);
        result
    }
}
