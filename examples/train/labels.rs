//! The true states of a log, and how well the decoded ones agree with them.

use crate::table::Table;

const MOST_LABELS: usize = 32;

pub struct Labels {
    pub names: Vec<String>,
    /// For each reading, an index into `names`, if it has a label.
    pub rows: Vec<Option<u8>>,
}

/// How often each state was decoded under each label, as `[state][label]`.
pub struct Agreement(Vec<Vec<usize>>);

impl Labels {
    pub fn read(table: &Table, column: &str) -> Result<Self, String> {
        let (mut names, mut rows) = (Vec::new(), Vec::new());
        for cell in table.column(column)? {
            // "On" is "on", and 1.0 is 1.
            let number = cell.number().ok().filter(|number| !number.is_nan());
            let name = number.map_or_else(|| cell.text().to_lowercase(), |number| number.to_string());
            // Among readings "none" marks a gap, but it is a fair name for a state.
            if cell.is_missing() && name != "none" {
                rows.push(None);
                continue;
            }
            let index = names.iter().position(|known| *known == name).unwrap_or(names.len());
            if index == MOST_LABELS {
                return Err(cell.error(&format!("is one label too many: the limit is {MOST_LABELS}")));
            } else if index == names.len() {
                names.push(name);
            }
            rows.push(Some(index as u8));
        }
        if names.is_empty() {
            return Err(format!("column {column} has no labels: every cell is empty"));
        }
        Ok(Self { names, rows }.sorted())
    }

    fn sorted(self) -> Self {
        let mut names = self.names.clone();
        names.sort();
        let new_index = |old: u8| names.partition_point(|name| *name < self.names[usize::from(old)]) as u8;
        Self { rows: self.rows.iter().map(|row| row.map(new_index)).collect(), names }
    }
}

impl Agreement {
    pub fn of(path: &[u8], states: usize, labels: &Labels) -> Self {
        let mut counts = vec![vec![0; labels.names.len()]; states];
        for (&state, label) in path.iter().zip(&labels.rows) {
            if let &Some(label) = label {
                counts[usize::from(state)][usize::from(label)] += 1;
            }
        }
        Self(counts)
    }

    /// A state stands for the label that it meets most, so several may stand for one.
    pub fn label_of(&self, state: usize) -> Option<usize> {
        let counts = &self.0[state];
        (0..counts.len()).filter(|&label| counts[label] > 0).max_by_key(|&label| counts[label])
    }

    /// The labelled readings whose state stands for their label.
    pub fn right(&self) -> usize {
        self.0.iter().filter_map(|counts| counts.iter().max()).sum()
    }

    /// The readings that always guessing the commonest label would get right.
    pub fn commonest(&self) -> usize {
        (0..self.0[0].len()).map(|label| self.0.iter().map(|counts| counts[label]).sum()).max().unwrap_or(0)
    }

    pub fn labelled(&self) -> usize {
        self.0.iter().flatten().sum()
    }
}
