//! Notices a file that holds several series, such as one sensor's rows and then another's.

use super::{
    Error, Fault,
    cells::{are_alike, is_word},
    table::{Layout, Table},
};

/// What exports call the column that says which sensor a row is from.
const NAMES: [&str; 10] = [
    "entity_id",
    "entity",
    "statistic_id",
    "sensor",
    "sensor_id",
    "sensor_name",
    "device",
    "device_id",
    "topic",
    "_field",
];

/// Watches the columns that are not in use, for one that tells series apart.
pub struct Watch {
    /// Each column, and whether its name says that it does.
    spare: Vec<(usize, bool)>,
    /// Those that have had one value throughout this sequence, with that value.
    constant: Vec<(usize, bool, String)>,
    first_time: Option<f64>,
    last_time: Option<f64>,
}

impl Watch {
    pub fn new(spare: &[usize], layout: &Layout) -> Self {
        let is_named = |column| {
            let name = layout.name_of(column).to_lowercase().replace(' ', "_");
            // A column named "sensor" may as well hold the sensor's readings.
            NAMES.contains(&&*name) && (name.ends_with("_id") || layout.sample_of(column).any(is_word))
        };
        let spare = spare.iter().map(|&column| (column, is_named(column))).collect();
        Self { spare, constant: Vec::new(), first_time: None, last_time: None }
    }

    /// The table's row starts a sequence. Its `time` rises down the file.
    pub fn start(&mut self, table: &Table, time: Option<f64>) {
        self.constant =
            self.spare.iter().map(|&(column, named)| (column, named, table.cell(column).into())).collect();
        (self.first_time, self.last_time) = (time, time);
    }

    /// Refuses the table's row if it belongs to another series than the rows above it.
    pub fn check(&mut self, table: &Table, time: Option<f64>) -> Result<(), Error> {
        let went_back = time.zip(self.last_time).is_some_and(|(time, last)| time < last);
        let never_moved = time.is_some() && time == self.first_time;
        self.last_time = time;
        let has_changed = |column: usize, first: &str| {
            !table.cell(column).is_empty() && !are_alike(table.cell(column), first)
        };
        while let Some(index) =
            self.constant.iter().position(|(column, _, first)| has_changed(*column, first))
        {
            let (column, is_named, first) = self.constant.remove(index);
            if !first.is_empty() && (is_named || went_back || never_moved && is_word(&first)) {
                let (column, second) = (table.layout.name_of(column), table.cell(column).into());
                return Err(Fault::Stacked { column, first, second }.at(table.place()));
            }
        }
        Ok(())
    }
}
