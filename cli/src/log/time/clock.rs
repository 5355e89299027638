//! Finds and reads the times of a file's rows.

use std::borrow::Cow;

use jiff::{
    SignedDuration,
    civil::{Date, Time},
    fmt::{strtime, temporal::Pieces},
    tz::Offset,
};

use crate::log::{
    Error, Fault,
    cells::{is_numeric, number},
    table::{Layout, Table},
};

/// A column of rising numbers holds times if a part of its name is one of these, or has "time" in it.
const NAMES: [&str; 10] = ["t", "ts", "ms", "sec", "secs", "seconds", "millis", "micros", "epoch", "elapsed"];

/// The times of one file.
pub struct Clock {
    /// One column, or a date's and a time of day's.
    pub columns: Vec<usize>,
    format: Option<String>,
    /// Whether the newest row comes first.
    pub runs_backward: bool,
    /// Dates count from the first, so that an `f64` keeps their fractions of a second.
    origin: Option<SignedDuration>,
}

impl Clock {
    pub fn new(columns: Vec<usize>, format: Option<&str>, layout: &Layout) -> Self {
        let mut clock =
            Self { columns, format: format.map(String::from), runs_backward: false, origin: None };
        let (_, forward, backward) = clock.survey(layout);
        clock.runs_backward = backward > forward;
        clock
    }

    /// Looks for times among the `spare` columns, when the user has named none.
    pub fn find(spare: &[usize], format: Option<&str>, layout: &Layout) -> Option<Self> {
        let has_colons = |column: usize| layout.sample_of(column).any(|cell| cell.contains(':'));
        let pairs = spare.windows(2).filter(|pair| has_colons(pair[1])).map(<[_]>::to_vec);
        pairs.chain(spare.iter().map(|&column| vec![column])).find_map(|columns| {
            let name = layout.name_of(columns[0]).to_lowercase();
            let has_numbers = layout.sample_of(columns[0]).any(|cell| number(cell).is_some());
            let is_sure = !has_numbers || name.contains("time");
            if !is_sure && !name.split(|c: char| !c.is_alphabetic()).any(|part| NAMES.contains(&part)) {
                return None;
            }
            let mut clock = Self::new(columns, format, layout);
            let (read, forward, backward) = clock.survey(layout);
            // A response time goes down about as often as up, and a falling T is a temperature.
            let has_direction = forward > 4 * backward || is_sure && backward > 4 * forward;
            (2 * read > layout.sample.len() && has_direction).then_some(clock)
        })
    }

    /// The first of the `spare` columns that looks like times in a form which only the user can explain.
    pub fn find_unreadable(spare: &[usize], layout: &Layout) -> Option<usize> {
        let is_time = |cell: &str| is_numeric(cell) && cell.contains([':', '/']) && iso_8601(cell).is_none();
        spare.iter().copied().find(|&column| layout.sample_of(column).next().is_some_and(is_time))
    }

    /// The time of the table's current row.
    pub fn read(&mut self, table: &Table) -> Result<f64, Error> {
        let time = self.time_of(|column| table.cell(column));
        time.map_err(|fault| fault.at(table.place_of(self.columns[0])))
    }

    /// How many of the first rows have a time, and how often it goes forward and backward.
    fn survey(&mut self, layout: &Layout) -> (usize, usize, usize) {
        let times =
            layout.sample.iter().map(|row| self.time_of(|column| row.get(column).map_or("", |cell| cell)));
        let times: Vec<_> = times.flatten().collect();
        let count = |is_counted: fn(&f64, &f64) -> bool| {
            times.windows(2).filter(|pair| is_counted(&pair[0], &pair[1])).count()
        };
        (times.len(), count(f64::lt), count(f64::gt))
    }

    fn time_of<'a>(&mut self, cell: impl Fn(usize) -> &'a str) -> Result<f64, Fault> {
        let text: Cow<str> = match self.columns[..] {
            [column] => cell(column).into(),
            _ => self.columns.iter().map(|&column| cell(column)).collect::<Vec<_>>().join(" ").into(),
        };
        let time = match (&self.format, number(&text)) {
            (None, Some(time)) if time.is_finite() => return Ok(time),
            (None, _) => iso_8601(&text).ok_or_else(|| Fault::NotATime(text.into()))?,
            (Some(format), _) => formatted(&text, format).map_err(|cause| Fault::TimeFormat {
                text: text.into(),
                format: format.clone(),
                cause: cause.into(),
            })?,
        };
        Ok((time - *self.origin.get_or_insert(time)).as_secs_f64())
    }
}

fn iso_8601(text: &str) -> Option<SignedDuration> {
    match Pieces::parse(text) {
        Ok(pieces) => Some(since_1970(Some(pieces.date()), pieces.time(), pieces.to_numeric_offset())),
        // ISO 8601 lets a time of day drop its colons, but so written it is more likely something else.
        Err(_) if text.contains(':') => Some(since_1970(None, Some(text.parse().ok()?), None)),
        Err(_) => None,
    }
}

fn formatted(text: &str, format: &str) -> Result<SignedDuration, jiff::Error> {
    let fields = strtime::parse(format, text)?;
    let has_date = fields.day().is_some() || fields.hour().is_none();
    let date = has_date.then(|| fields.to_date()).transpose()?;
    Ok(since_1970(date, fields.to_time().ok(), fields.offset()))
}

fn since_1970(date: Option<Date>, time: Option<Time>, offset: Option<Offset>) -> SignedDuration {
    let epoch = Date::constant(1970, 1, 1);
    let local =
        date.unwrap_or(epoch).to_datetime(time.unwrap_or(Time::midnight())).duration_since(epoch.into());
    local - SignedDuration::from_secs(offset.map_or(0, |offset| offset.seconds().into()))
}
