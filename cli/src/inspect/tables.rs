//! Parameters and counts as tables, each with a row for a state.

use std::iter::once;

use super::Names;
use crate::{
    findings::Table,
    fleet::Movement,
    image::{Counts, Monitor},
    model::hmm::{Emission, Gaussian, Hmm, Matrix, Transitions},
    train,
};

/// A heading, and a cell for each row.
type Column = (String, Vec<String>);

pub fn facts(title: &str, facts: impl IntoIterator<Item = String>) -> Table {
    Table { title: title.into(), rows: facts.into_iter().map(|fact| vec![fact]).collect() }
}

/// The first column names the rows.
pub fn table(title: &str, columns: impl IntoIterator<Item = Column>) -> Table {
    let (header, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let rows = (0..columns[0].len()).map(|row| columns.iter().map(|cells| cells[row].clone()).collect());
    Table { title: title.into(), rows: once(header).chain(rows).collect() }
}

pub fn column<T: ToString>(heading: &str, cells: impl IntoIterator<Item = T>) -> Column {
    (heading.into(), cells.into_iter().map(|cell| cell.to_string()).collect())
}

/// Probabilities or counts. What is possible never shows as 0.
pub fn amounts(heading: &str, values: &[f32]) -> Column {
    let cell = |&value: &f32| match value {
        0.0 => "0".into(),
        ..0.001 => format!("{value:.0e}"),
        ..10.0 => format!("{value:.3}"),
        _ => format!("{value:.1}"),
    };
    column(heading, values.iter().map(cell))
}

fn matrix(rows: &Matrix, heading: impl Fn(usize) -> String) -> impl Iterator<Item = Column> {
    let cells = move |index| amounts(&heading(index), &rows.iter().map(|row| row[index]).collect::<Vec<_>>());
    (0..rows.first().map_or(0, Vec::len)).map(cells)
}

fn states(count: usize) -> impl Iterator<Item = Column> {
    once(column("state", 0..count))
}

/// `name` gives that of a chain, if the chains are labels.
pub fn parameters(hmm: &Hmm, names: &Names, name: impl Fn(usize) -> String) -> Vec<Table> {
    let (moves, links) = match &hmm.transitions {
        Transitions::Dense(links) => (&Vec::new(), links),
        Transitions::Chains { moves, links, .. } => (moves, links),
    };
    let chains = hmm.chains().into_iter().enumerate().flat_map(|(chain, length)| vec![name(chain); length]);
    let chains = (hmm.width() > 0 && links.len() > 1).then(|| column("chain", chains));
    let mut tables = transitions(&hmm.initial, moves, links, hmm.end.as_deref(), chains, name);
    tables.extend(emission(&hmm.emission, names));
    tables
}

fn transitions(
    initial: &[f32],
    moves: &Matrix,
    links: &Matrix,
    end: Option<&[f32]>,
    chains: Option<Column>,
    name: impl Fn(usize) -> String,
) -> Vec<Table> {
    let to_each = || matrix(links, |to| format!("to {}", name(to)));
    let step = |distance| if distance == 0 { "stay".into() } else { format!("on {distance}") };
    let mut columns: Vec<_> =
        states(initial.len()).chain(chains).chain([amounts("initial", initial)]).collect();
    if moves.is_empty() {
        columns.extend(to_each())
    } else {
        columns.extend(matrix(moves, step))
    }
    columns.extend(end.map(|end| amounts("end", end)));
    let has_links = !moves.is_empty() && links.iter().flatten().any(|&link| link > 0.0);
    let from = || once(column("from", (0..links.len()).map(&name)));
    let links = has_links.then(|| table("Links between chains", from().chain(to_each())));
    once(table("Transitions", columns)).chain(links).collect()
}

pub fn emission(Emission { weight, gaussian, table: symbols }: &Emission, names: &Names) -> Vec<Table> {
    let weighted = if *weight == 1.0 { String::new() } else { format!(", with a weight of {weight}") };
    let levels = gaussian.as_ref().map(|gaussian| {
        table(
            &format!("Means and deviations{weighted}"),
            states(gaussian.means.len()).chain(levels(gaussian, names)),
        )
    });
    let symbols = symbols.as_ref().map(|rows| {
        table(
            &format!("Symbols{weighted}"),
            states(rows.len()).chain(matrix(rows, |symbol| names.symbol(symbol))),
        )
    });
    levels.into_iter().chain(symbols).collect()
}

fn levels(Gaussian { means, deviations }: &Gaussian, names: &Names) -> impl Iterator<Item = Column> {
    (0..means[0].len()).map(move |axis| {
        let cells = means.iter().zip(deviations).map(|(means, deviations)| {
            let number = |value, offset| train::number(value, offset, deviations[axis]);
            format!("{} ± {}", number(means[axis], names.offset(axis)), number(deviations[axis], 0.0))
        });
        column(&names.axis(axis), cells)
    })
}

pub fn counts(counts: &Counts, names: &Names) -> Vec<Table> {
    let Counts { initial, moves, links, end, tables, axes } = counts;
    let mut all = transitions(initial, moves, links, Some(end), None, |chain| chain.to_string());
    for rows in tables {
        all.push(table("Symbols", states(rows.len()).chain(matrix(rows, |symbol| names.symbol(symbol)))));
    }
    // Tied channels may differ in their number of states.
    let mut index = 0..;
    for alike in axes.chunk_by(|a, b| a.len() == b.len()) {
        let readings = alike.iter().zip(&mut index).map(|(moments, axis)| {
            amounts(
                &names.axis(axis),
                &moments.iter().map(|[first, second]| first[0] + second[0]).collect::<Vec<_>>(),
            )
        });
        all.push(table("Readings", states(alike[0].len()).chain(readings)));
    }
    all.iter_mut().for_each(|table| table.title += ", counted");
    all
}

pub fn movement(since: &str, movement: &Movement) -> Table {
    let title = format!("Moved since {since}: {:.3}, on a scale of 0 to 1", movement.most());
    let Movement { moves, emissions, .. } = movement;
    table(&title, states(moves.len()).chain([amounts("transitions", moves), amounts("emissions", emissions)]))
}

/// Only the states that it uses.
pub fn monitor(monitor: &Monitor, names: &Names) -> Table {
    let Monitor { known, longest_stays, moves, .. } = monitor;
    let name = |state: usize| if monitor.levels.is_some() { state.to_string() } else { names.symbol(state) };
    let mut columns = vec![column("state", (0..moves.len()).map(name))];
    columns.extend(monitor.levels.iter().flat_map(|gaussian| levels(gaussian, names)));
    columns.push(column("longest stay", longest_stays));
    let counts = matrix(moves, |to| format!("to {}", name(to))).enumerate();
    columns.extend(counts.filter(|(to, _)| known.contains(to)).map(|(_, column)| column));
    let in_use = |(heading, cells): Column| column(&heading, known.iter().map(|&state| &cells[state]));
    table("States in use, and the counts of their moves", columns.into_iter().map(in_use))
}
