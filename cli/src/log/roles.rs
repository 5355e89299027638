//! Finds the columns that the options name in one file.

use super::{
    Error, Fault, Options,
    cells::are_alike,
    table::{Layout, Table},
    time::Clock,
};

/// What each column of a file is for.
pub struct Roles {
    pub readings: Vec<usize>,
    /// The labels or the classes.
    pub truth: Option<usize>,
    pub sequence: Vec<usize>,
    /// The times that the user named, or else any that were found.
    pub clock: Option<Clock>,
    /// Each column with the values that it may have.
    conditions: Vec<(usize, Vec<String>)>,
    /// The columns with no role.
    pub spare: Vec<usize>,
}

impl Roles {
    /// The file must have the readings, the times, and the `required` columns. It may lack the others.
    pub fn find(table: &Table, options: &Options, required: &[&str]) -> Result<Self, Error> {
        let roles =
            Self::in_layout(&table.layout, options, required).map_err(|fault| fault.at(table.file()))?;
        let used: Vec<_> = roles.readings.iter().chain(&roles.truth).collect();
        match (1..used.len()).find(|&index| used[..index].contains(&used[index])) {
            Some(index) => {
                Err(Fault::UsedTwice.at(table.file().in_column(&table.layout.name_of(*used[index]))))
            }
            None => Ok(roles),
        }
    }

    fn in_layout(layout: &Layout, options: &Options, required: &[&str]) -> Result<Self, Fault> {
        let all =
            |names: &[String]| names.iter().map(|name| layout.index_of(name)).collect::<Result<Vec<_>, _>>();
        let (readings, time) = (all(&options.columns)?, all(&options.time)?);
        required.iter().try_for_each(|name| layout.index_of(name).map(drop))?;

        let mut conditions: Vec<(usize, Vec<String>)> = Vec::new();
        for condition in &options.conditions {
            let Ok(column) = layout.index_of(&condition.column) else { continue };
            match conditions.iter_mut().find(|(known, _)| *known == column) {
                Some((_, values)) => values.push(condition.value.clone()),
                None => conditions.push((column, vec![condition.value.clone()])),
            }
        }
        let used: Vec<_> =
            options.named_columns().into_iter().flat_map(|name| layout.index_of(name)).collect();
        let mut spare: Vec<_> = (0..layout.width).filter(|column| !used.contains(column)).collect();
        let format = options.time_format.as_deref();
        let clock = if time.is_empty() {
            Clock::find(&spare, format, layout)
        } else {
            Some(Clock::new(time, format, layout))
        };
        spare.retain(|column| !clock.as_ref().is_some_and(|clock| clock.columns.contains(column)));
        Ok(Self {
            readings,
            truth: options.truth().and_then(|name| layout.index_of(name).ok()),
            sequence: options.sequence.iter().flat_map(|name| layout.index_of(name)).collect(),
            clock,
            conditions,
            spare,
        })
    }

    /// Whether the table's row meets the conditions.
    pub fn admits(&self, table: &Table) -> bool {
        self.conditions
            .iter()
            .all(|(column, values)| values.iter().any(|value| are_alike(table.cell(*column), value)))
    }
}

/// Fills in what the first file of training shows: the columns' own names, and whether cells are sequences.
///
/// A later file may then have its columns in another order, even if the user gave numbers.
pub fn settle(options: &mut Options, layout: &Layout) -> Result<(), Fault> {
    let Options { columns, label, class, sequence, time, conditions, difference, words, .. } = options;
    if columns.is_empty() {
        *columns = (0..layout.width).map(|index| layout.name_of(index)).collect();
        if layout.width > 1 {
            return Err(Fault::WhichColumns(columns.clone()));
        }
    }
    let lists = [&mut *columns, sequence, time, &mut *difference, &mut *words].into_iter().flatten();
    let names =
        lists.chain(label).chain(class).chain(conditions.iter_mut().map(|condition| &mut condition.column));
    for name in names {
        *name = layout.name_of(layout.index_of(name)?);
    }
    for (option, names) in [("difference", &*difference), ("words", &*words)] {
        if let Some(name) = names.iter().find(|name| !columns.contains(name)) {
            return Err(Fault::NotAReading { option, name: name.clone() });
        }
    }
    match &columns[..] {
        [name] if words.is_empty() && options.time.is_empty() => {
            options.characters |= holds_sequences(layout, layout.index_of(name)?)
        }
        [_] => {}
        _ if options.characters => return Err(Fault::CharactersInColumns),
        _ => {}
    }
    Ok(())
}

/// Whether the cells are strings of symbols: mostly different, and some too long for a number or a word.
fn holds_sequences(layout: &Layout, column: usize) -> bool {
    const LONGEST_NUMBER: usize = 20;
    let mut cells: Vec<_> = layout.sample_of(column).collect();
    let count = cells.len();
    cells.sort_unstable();
    cells.dedup();
    2 * cells.len() > count
        && cells.iter().all(|cell| cell.chars().all(char::is_alphanumeric))
        && cells.iter().any(|cell| cell.len() > LONGEST_NUMBER)
}
