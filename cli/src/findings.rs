//! What training found, as plain data for the terminal and the report to draw.
//!
//! Its strings may hold a user's text as it is, so whatever draws them must escape them.

use serde::Serialize;

pub use crate::model::Memory;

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

impl Confusion {
    pub fn new(counted: &str, names: &[String]) -> Self {
        Self {
            counted: counted.into(),
            names: names.to_vec(),
            counts: vec![vec![0; names.len() + 1]; names.len()],
        }
    }

    pub fn add(&mut self, truth: usize, given: Option<usize>) {
        self.counts[truth][given.unwrap_or(self.names.len())] += 1;
    }

    /// With each reading that has a true label added.
    pub fn with_path(mut self, truths: &[Option<u8>], given: &[u8]) -> Self {
        for (truth, &given) in truths.iter().zip(given) {
            truth.inspect(|&truth| self.add(truth.into(), Some(given.into())));
        }
        self
    }

    /// For a `path` of states that were learnt without labels. Each stands for the label that it meets most.
    pub fn of_states(names: &[String], truths: &[Option<u8>], path: &[u8]) -> Self {
        let mut meetings = vec![vec![0; names.len()]; 256];
        for (truth, &state) in truths.iter().zip(path) {
            truth.inspect(|&truth| meetings[usize::from(state)][usize::from(truth)] += 1);
        }
        let mut confusion = Self::new("readings, with each state taken as its commonest label", names);
        for counts in meetings {
            let commonest = (0..names.len()).max_by_key(|&label| counts[label]).unwrap_or(0);
            confusion.counts.iter_mut().zip(counts).for_each(|(given, count)| given[commonest] += count);
        }
        confusion
    }

    pub fn wrong(&self) -> usize {
        self.total() - self.right()
    }

    /// Such as "87.6%".
    pub fn accuracy(&self) -> String {
        percent(self.right(), self.total())
    }

    pub fn right(&self) -> usize {
        self.counts.iter().enumerate().map(|(label, given)| given[label]).sum()
    }

    pub fn total(&self) -> usize {
        self.counts.iter().flatten().sum()
    }
}

pub fn percent(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
