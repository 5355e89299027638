//! The columns in use, gathered row by row from every file.

use super::{
    Error, Fault, Format, MOST_VALUES, Options, Sequence,
    cells::{Column, Markers, Vocabulary},
    roles::Roles,
    table::Table,
};

/// The rows so far. With `--characters`, each character is a row.
pub struct Rows {
    pub columns: Vec<Column>,
    /// Each row's number in its file.
    pub numbers: Vec<u32>,
    /// Each row's label or class.
    pub truths: Vec<Option<u8>>,
    pub truth_names: Vocabulary,
    /// Each row's time, with `--time`.
    pub times: Vec<f64>,
    pub sequences: Vec<Sequence>,
    pub remarks: Vec<String>,
    markers: Markers,
    is_characters: bool,
}

impl Rows {
    /// For training, where the cells show what each column holds.
    pub fn new(options: &Options) -> Self {
        let column =
            |name| Column::new(options.characters || options.words.contains(name), options.characters);
        Self::of(options.columns.iter().map(column).collect(), &[], options)
    }

    /// For a model that knows its columns.
    pub fn like(format: &Format) -> Self {
        let columns = format.axes.iter().map(|axis| Column::like(axis, format.options.characters));
        Self::of(columns.collect(), &format.labels, &format.options)
    }

    fn of(columns: Vec<Column>, truth_names: &[String], options: &Options) -> Self {
        Self {
            columns,
            numbers: Vec::new(),
            truths: Vec::new(),
            truth_names: Vocabulary::new(truth_names, false),
            times: Vec::new(),
            sequences: Vec::new(),
            remarks: Vec::new(),
            markers: Markers::new(&options.missing),
            is_characters: options.characters,
        }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// The label or class of the table's row.
    pub fn truth_of(&mut self, table: &Table, roles: &Roles) -> Result<Option<u8>, Error> {
        let Some(column) = roles.truth.filter(|&column| !self.markers.contains(table.cell(column))) else {
            return Ok(None);
        };
        self.truth_names.add(table.cell(column)).map(Some).map_err(|fault| fault.at(table.place_of(column)))
    }

    /// Adds the readings of the table's row.
    pub fn push(&mut self, table: &Table, roles: &Roles, truth: Option<u8>) -> Result<(), Error> {
        for (column, &index) in self.columns.iter_mut().zip(&roles.readings) {
            let (cell, place) = (table.cell(index), || table.place_of(index));
            if !self.is_characters {
                column.push(cell, &self.markers, place)?;
            } else if cell.len() == 1 || !self.markers.contains(cell) {
                for character in cell.matches(|c: char| !c.is_whitespace()) {
                    column.push(character, &self.markers, place)?;
                }
            }
        }
        let length = self.columns[0].values.len();
        self.numbers.resize(length, table.row);
        self.truths.resize(length, truth);
        if length * self.columns.len() > MOST_VALUES { Err(Fault::TooLong.at(table.place())) } else { Ok(()) }
    }

    /// Puts the last rows in a new order, given as indices among them.
    pub fn reorder(&mut self, order: &[u32]) {
        self.columns.iter_mut().for_each(|column| reorder(&mut column.values, order));
        reorder(&mut self.numbers, order);
        reorder(&mut self.truths, order);
    }

    /// Ends training's last file: every column's kind is now known, and words and labels are put in order.
    pub fn settle(&mut self) {
        self.columns.iter_mut().for_each(Column::settle);
        let new_indices = self.truth_names.sort();
        let classes = self.sequences.iter_mut().map(|sequence| &mut sequence.class);
        for truth in self.truths.iter_mut().chain(classes).flatten() {
            *truth = new_indices[usize::from(*truth)];
        }
    }
}

/// Puts the last items, if there are any, in a new order.
pub fn reorder<T: Copy>(items: &mut Vec<T>, order: &[u32]) {
    if !items.is_empty() {
        let old = items.split_off(items.len() - order.len());
        items.extend(order.iter().map(|&index| old[index as usize]));
    }
}
