//! Reads one file, puts its rows in order, and parts them into sequences.

use super::{
    Error, Fault, Options, Place, Sequence,
    keys::Keys,
    roles::Roles,
    rows::{Rows, reorder},
    stacked::Watch,
    table::Table,
    time::{Clock, Intervals},
};

/// A file as it is added to the rows.
pub struct File<'a> {
    table: Table<'a>,
    roles: Roles,
    options: &'a Options,
    rows: &'a mut Rows,
    /// Where this file's rows start among them all.
    start: usize,
    /// The sequence of each of its rows.
    keys: Vec<u32>,
    /// The time of each, if it has a clock. One that cannot be read is NaN, without `--time`.
    times: Vec<f64>,
}

impl<'a> File<'a> {
    pub fn new(mut table: Table<'a>, roles: Roles, options: &'a Options, rows: &'a mut Rows) -> Self {
        table.keeps_empty_rows = roles.readings.len() == table.layout.filled_width;
        Self { table, roles, options, start: rows.len(), rows, keys: Vec::new(), times: Vec::new() }
    }

    /// Adds the file, which is the `index`th.
    pub fn read(mut self, index: usize) -> Result<(), Error> {
        let take_turns = self.read_rows()?;
        self.check_rows()?;
        self.put_in_order(take_turns);
        let first_sequence = self.rows.sequences.len();
        self.split(index);
        if self.options.time.is_empty() {
            self.remark_on_unused_times(first_sequence);
        } else {
            self.rows.times.append(&mut self.times);
        }
        Ok(())
    }

    /// Returns whether the sequences take turns.
    fn read_rows(&mut self) -> Result<bool, Error> {
        let (mut keys, mut watch) = (Keys::default(), Watch::new(&self.roles.spare, &self.table.layout));
        let (is_by_class, mut above) = (self.options.class.is_some(), None);
        let is_by_row = self.options.characters && self.roles.sequence.is_empty() && self.has_strings();
        while self.table.advance()? {
            if self.table.is_restart || is_by_row {
                keys.restart();
            }
            if !self.roles.admits(&self.table) {
                continue;
            }
            let key = keys.of(&self.table, &self.roles.sequence);
            let mut truth = self.rows.truth_of(&self.table, &self.roles)?;
            // A named sequence need give its class only once.
            if is_by_class && !self.roles.sequence.is_empty() {
                truth = truth.or(above.filter(|&(above, _)| above == key).and_then(|(_, class)| class));
            }
            let (sequence, time) = ((key, truth.filter(|_| is_by_class)), self.read_time()?);
            let rising = time.map(|time| if self.runs_backward() { -time } else { time });
            if above.replace(sequence) == Some(sequence) {
                watch.check(&self.table, rising)?;
            } else {
                watch.start(&self.table, rising);
            }
            self.rows.push(&self.table, &self.roles, truth)?;
            let length = self.rows.len() - self.start;
            self.keys.resize(length, key);
            time.inspect(|&time| self.times.resize(length, time));
        }
        Ok(keys.take_turns(&self.keys))
    }

    /// Whether the file's cells are strings of symbols. A model of such strings also takes a symbol a row.
    fn has_strings(&self) -> bool {
        self.table.layout.sample_of(self.roles.readings[0]).any(|cell| cell.chars().nth(1).is_some())
    }

    fn read_time(&mut self) -> Result<Option<f64>, Error> {
        match self.roles.clock.as_mut().map(|clock| clock.read(&self.table)).transpose() {
            Err(_) if self.options.time.is_empty() => Ok(Some(f64::NAN)),
            time => time,
        }
    }

    fn runs_backward(&self) -> bool {
        self.roles.clock.as_ref().is_some_and(|clock| clock.runs_backward)
    }

    fn check_rows(&mut self) -> Result<(), Error> {
        let conditions: Vec<_> = self.options.conditions.iter().map(ToString::to_string).collect();
        let (conditions, read) =
            (conditions.join(", "), self.rows.numbers[self.start..].chunk_by(u32::eq).count());
        if read == 0 {
            let is_empty = self.table.row == 0 || conditions.is_empty();
            return Err(
                if is_empty { Fault::NoRows } else { Fault::NoRowMatches(conditions) }.at(self.table.file())
            );
        }
        self.rows.remarks.append(&mut self.table.remarks);
        if !conditions.is_empty() && read < self.table.row as usize {
            self.remark(None, format!("read the {read} of {} rows that have {conditions}", self.table.row));
        }
        if self.roles.sequence.len() < self.options.sequence.len() {
            self.remark(
                None,
                format!("it is not split by {}, for lack of a column", self.options.sequence.join(",")),
            );
        }
        for column in &mut self.rows.columns {
            self.rows.remarks.extend(column.end_file(self.table.layout.separator == b';')?);
        }
        Ok(())
    }

    fn put_in_order(&mut self, take_turns: bool) {
        if !take_turns && !self.runs_backward() {
            return;
        }
        let mut order: Vec<_> = (0..self.keys.len() as u32).collect();
        if self.runs_backward() {
            // The characters of one cell stay in their order.
            let numbers = &self.rows.numbers[self.start..];
            order.sort_by_key(|&row| !numbers[row as usize]);
            self.remark(None, "the newest row comes first, so the rows are read from the bottom up".into());
        }
        if take_turns {
            order.sort_by_key(|&row| self.keys[row as usize]);
        }
        self.rows.reorder(&order);
        reorder(&mut self.keys, &order);
        reorder(&mut self.times, &order);
    }

    /// A sequence ends where its key or class changes, and with `--time`, where the time goes back.
    fn split(&mut self, file: usize) {
        let truths = &self.rows.truths[self.start..];
        let class = |row: usize| truths[row].filter(|_| self.options.class.is_some());
        let (mut first, mut went_back) = (0, Vec::new());
        for row in 1..=self.keys.len() {
            let mut ends =
                row == self.keys.len() || (self.keys[row], class(row)) != (self.keys[first], class(first));
            if !ends && self.times.get(row) < self.times.get(row - 1) {
                went_back.push(row);
                ends = !self.options.time.is_empty();
            }
            if ends {
                let range = self.start + first..self.start + row;
                self.rows.sequences.push(Sequence { file, range, class: class(first) });
                first = row;
            }
        }
        if let Some(&row) = went_back.first() {
            let remedy = if self.options.time.is_empty() { "--time would start" } else { "each starts" };
            let count = went_back.len();
            self.remark(Some(row), format!("the time goes back ({count} in all); {remedy} a new sequence"));
        }
    }

    fn remark_on_unused_times(&mut self, first_sequence: usize) {
        if self.options.characters {
            return;
        }
        let Some(clock) = &self.roles.clock else {
            if let Some(column) = Clock::find_unreadable(&self.roles.spare, &self.table.layout) {
                let place = self.table.file().in_column(&self.table.layout.name_of(column));
                self.rows.remarks.push(
                    place.remark("to check that these times are even, give their form with --time-format"),
                );
            }
            return;
        };
        let names: Vec<_> = clock.columns.iter().map(|&column| self.table.layout.name_of(column)).collect();
        let ranges = self.rows.sequences[first_sequence..].iter().map(|sequence| &sequence.range);
        let intervals =
            Intervals::of(&self.times, ranges.map(|range| range.start - self.start..range.end - self.start));
        if let Some(fault) = intervals.unevenness() {
            let name = names.join(",");
            self.remark(
                None,
                format!("{fault}, but each row counts as one step: to resample, add --time {name:?}"),
            );
        }
    }

    /// About the file, or one of its rows.
    fn remark(&mut self, row: Option<usize>, remark: String) {
        let place = Place { row: row.map(|row| self.rows.numbers[self.start + row]), ..self.table.file() };
        self.rows.remarks.push(place.remark(remark));
    }
}
