//! What to call the axes, symbols and labels of a model.

use crate::{log::Axis, model::ModelFile, train};

/// Whatever has no name goes by its number.
#[derive(Default)]
pub struct Names {
    levels: Vec<Axis>,
    symbols: Vec<String>,
    labels: Vec<String>,
}

impl Names {
    pub fn of(model: &ModelFile) -> Self {
        let axes = model.format.axes.iter().zip(&model.inputs);
        let (levels, digits): (Vec<_>, Vec<_>) = axes.partition(|(_, input)| input.symbols().is_none());
        Self {
            levels: levels.into_iter().map(|(axis, _)| axis.clone()).collect(),
            symbols: train::symbol_names(digits.into_iter()),
            labels: model.format.labels.clone(),
        }
    }

    pub fn axis(&self, index: usize) -> String {
        self.levels.get(index).map_or_else(|| format!("axis {index}"), |axis| axis.name.clone())
    }

    /// What was taken off the readings of an axis.
    pub fn offset(&self, index: usize) -> f64 {
        self.levels.get(index).map_or(0.0, |axis| axis.offset)
    }

    pub fn symbol(&self, index: usize) -> String {
        self.symbols.get(index).cloned().unwrap_or_else(|| index.to_string())
    }

    pub fn label(&self, index: usize) -> String {
        self.labels.get(index).cloned().unwrap_or_else(|| index.to_string())
    }
}
