//! Watches one column of readings, with no model and no threshold, and draws its alarms.
//!
//! ```text
//! cargo run --release --example monitor                          # a simulated dishwasher
//! cargo run --release --example monitor -- FILE --column NAME    # a CSV file; an empty cell is a gap
//! ```
//!
//! Two monitors watch side by side. One goes on learning, and follows slow change. The other is frozen, and reports it.

#[path = "../common/draw.rs"]
mod draw;
mod machine;
#[path = "../common/table.rs"]
mod table;

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::Parser;
use draw::{Chart, Lines};
use microhmm::{Alarm, gaussian::Monitor};
use table::Table;

const COLUMNS: usize = 100;
const MOST_LISTED: usize = 12;

/// Raises alarms on one column of readings.
#[derive(Parser)]
struct Options {
    /// A CSV file [default: a simulated dishwasher]
    file: Option<PathBuf>,
    /// The column to watch
    #[arg(long, default_value = "value")]
    column: String,
    /// The rows that the frozen monitor learns from [default: a third of them]
    #[arg(long, value_name = "ROWS")]
    freeze_after: Option<usize>,
}

/// A monitor that has seen every reading, and its alarms with their rows.
struct Watch {
    monitor: Monitor<8, 1>,
    alarms: Vec<(usize, Alarm)>,
}

fn main() -> ExitCode {
    let outcome = run(Options::parse());
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn run(Options { file, column, freeze_after }: Options) -> Result<(), Box<dyn Error>> {
    let (title, readings) = match &file {
        Some(path) => {
            (format!("{column} in {}", path.display()), Table::open(path, &[&column])?.numbers(&column)?)
        }
        None => (machine::STORY.to_owned(), machine::readings()),
    };
    let healthy = freeze_after.unwrap_or(if file.is_some() { readings.len() / 3 } else { machine::HEALTHY });
    let (learning, frozen) = (Watch::over(&readings, None)?, Watch::over(&readings, Some(healthy))?);
    if !learning.monitor.is_ready() {
        return Err("the readings ran out before the monitor had learnt enough: it needs at least 200".into());
    }

    let means = draw::resample(readings.iter().map(|&reading| reading.into()), COLUMNS);
    let mut chart = Chart::spanning(&means, 6).draw(&means);
    chart.extend([learning.lane("learning", readings.len()), frozen.lane("frozen", readings.len())]);
    chart.extend(draw::axis(COLUMNS, "row 1", &readings.len().to_string()));
    let frozen_title = format!("Frozen after row {healthy}");
    Ok(draw::print(&[vec![title], chart, learning.report("Learning"), frozen.report(&frozen_title)])?)
}

impl Watch {
    fn over(readings: &[f32], freeze_after: Option<usize>) -> Result<Self, microhmm::Error> {
        let (mut monitor, mut alarms) = (Monitor::<8, 1>::new(), Vec::new());
        for (index, &reading) in readings.iter().enumerate() {
            if Some(index) == freeze_after {
                monitor.freeze();
            }
            alarms.extend(monitor.update([reading])?.map(|alarm| (index + 1, alarm)));
        }
        Ok(Self { monitor, alarms })
    }

    fn lane(&self, name: &str, rows: usize) -> String {
        let mut marks = [0.0; COLUMNS];
        self.alarms.iter().for_each(|(row, _)| marks[(row - 1) * COLUMNS / rows] = 1.0);
        draw::lane(name, &marks)
    }

    fn report(&self, title: &str) -> Lines {
        let mut lines = vec![format!("{title}: {} alarms", self.alarms.len())];
        for (row, Alarm { reason, severity, .. }) in self.alarms.iter().take(MOST_LISTED) {
            lines.push(format!("  row {row:>6}, severity {severity:4.1}: {reason}"));
        }
        if self.alarms.len() > MOST_LISTED {
            lines.push(format!("  and {} more", self.alarms.len() - MOST_LISTED));
        }
        for level in self.monitor.levels() {
            lines.push(format!(
                "  state {} is {:.2} ± {:.2}",
                level.state, level.means[0], level.deviations[0]
            ));
        }
        lines
    }
}
