//! What training found, as plain data for the terminal and the report to draw.
//!
//! Its strings may hold a user's text as it is, so whatever draws them must escape them.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    /// What was read: a title, and then a few facts.
    pub summary: Vec<String>,
    pub choices: Vec<Choice>,
    /// The log-likelihood at the start, and after each iteration. It is empty if there were none.
    pub curve: Vec<f64>,
    /// The model's parameters, and what each state is like.
    pub tables: Vec<Table>,
    /// A bank of classes has none.
    pub timeline: Option<Timeline>,
    /// Without labels there is none.
    pub confusion: Option<Confusion>,
    pub memory: Memory,
}

/// A setting that training chose.
#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    /// Such as "States".
    pub setting: String,
    pub chosen: String,
    /// Such as "the lowest BIC".
    pub reason: String,
    /// Each value that was tried, with its score.
    pub tried: Vec<(String, String)>,
}

/// Cells of text. The first row is the header, and the first cell of a row is its name.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    pub title: String,
    pub rows: Vec<Vec<String>>,
}

/// The log from its first reading to its last, squeezed into equal spans. All series have the same length.
#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    /// How many readings it covers.
    pub readings: usize,
    /// The mean of each axis in each span, or NaN if it has none.
    pub axes: Vec<Series>,
    /// For each state or label, the share of each span that was decoded as it.
    pub decoded: Vec<Series>,
    /// The same for the true labels, if there are any.
    pub truth: Vec<Series>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Series {
    pub name: String,
    pub values: Vec<f64>,
}

/// How often each label or class was given to each.
#[derive(Clone, Debug, Serialize)]
pub struct Confusion {
    /// What was counted, such as "held-out readings".
    pub counted: String,
    pub names: Vec<String>,
    /// As `[true][given]`. One more column counts those that were given none.
    pub counts: Vec<Vec<usize>>,
}

/// The bytes that a device needs, apart from code and stack.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Memory {
    /// For the parameters, which stay in flash.
    pub flash: usize,
    /// For following one stream.
    pub ram: usize,
}

impl Confusion {
    pub fn right(&self) -> usize {
        self.counts.iter().enumerate().map(|(label, given)| given[label]).sum()
    }

    pub fn total(&self) -> usize {
        self.counts.iter().flatten().sum()
    }
}
