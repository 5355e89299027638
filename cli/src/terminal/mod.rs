//! Draws [`Findings`] as plain text, which reads the same in a terminal and in a file.

mod draw;

use std::{
    io::{self, Write},
    iter::once,
};

use draw::Lines;

use crate::{
    findings::{Choice, Confusion, Findings, Table, Timeline, percent},
    text,
};

/// The axes of a timeline that are drawn.
const MOST_AXES: usize = 3;
/// With more labels than this, a confusion matrix gives only each one's share right.
const MOST_CONFUSED: usize = 12;

pub fn print_findings(findings: &Findings) -> io::Result<()> {
    let Findings { summary, choices, curve, tables, timeline, confusion, memory } = findings;
    let mut paragraphs =
        vec![titled(&summary[0], draw::table(summary[1..].iter().map(|fact| vec![fact.clone()])))];
    paragraphs.extend(choices.iter().map(choice));
    paragraphs.extend((curve.len() > 1).then(|| learning_curve(curve)));
    paragraphs.extend(tables.iter().map(table));
    paragraphs.extend(timeline.as_ref().map(lanes));
    paragraphs.extend(confusion.as_ref().map(matrix));
    paragraphs.push(vec![format!(
        "On a device: {} bytes of flash for the model and {} of RAM, beside code and stack",
        memory.flash, memory.ram
    )]);
    print(&paragraphs)
}

pub fn print_tables(tables: &[Table]) -> io::Result<()> {
    print(&tables.iter().map(table).collect::<Vec<_>>())
}

/// Its last line gives the accuracy.
pub fn print_confusion(confusion: &Confusion) -> io::Result<()> {
    print(&[matrix(confusion)])
}

fn print(paragraphs: &[Lines]) -> io::Result<()> {
    let lines = paragraphs.join(&String::new());
    lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", line.trim_end()))
}

fn titled(title: &str, lines: Lines) -> Lines {
    once(text::terminal(title).into()).chain(lines).collect()
}

fn table(table: &Table) -> Lines {
    titled(&table.title, draw::table(table.rows.clone()))
}

fn choice(Choice { setting, chosen, reason, tried }: &Choice) -> Lines {
    let width = tried.iter().map(|(_, score)| score.len()).max().unwrap_or(0);
    let row = |(value, score): &(String, String)| {
        vec![value.clone(), format!("{score:width$}"), if value == chosen { "← chosen" } else { "" }.into()]
    };
    titled(&format!("{setting}: {chosen}, {reason}"), draw::table(tried.iter().map(row)))
}

fn learning_curve(curve: &[f64]) -> Lines {
    let (last, iterations) = (curve[curve.len() - 1], format!("iteration {}", curve.len() - 1));
    titled(
        &format!("Learning curve, to log-likelihood {last:.1}"),
        [draw::chart(curve, 6), draw::axis("first guess", &iterations)].concat(),
    )
}

fn lanes(Timeline { readings, axes, decoded, truth }: &Timeline) -> Lines {
    let mut lines = vec!["Timeline".into()];
    for axis in axes.iter().take(MOST_AXES) {
        lines.push(draw::heading(&axis.name));
        lines.extend(draw::chart(&axis.values, 3));
    }
    for (name, all) in [("decoded", decoded), ("true", truth)].into_iter().filter(|(_, all)| !all.is_empty())
    {
        lines.push(draw::heading(name));
        lines.extend(all.iter().map(|series| draw::lane(&series.name, &series.values)));
    }
    [lines, draw::axis("reading 1", &readings.to_string())].concat()
}

fn matrix(confusion: &Confusion) -> Lines {
    let Confusion { counted, names, counts } = confusion;
    let has_none = counts.iter().any(|given| given[names.len()] > 0);
    let columns = if names.len() <= MOST_CONFUSED { names.len() + usize::from(has_none) } else { 0 };
    let given = names.iter().cloned().chain(["none".into()]).take(columns);
    let header = once("true \\ given".into()).chain(given).chain(["right".into()]).collect();
    let row = |label: usize| {
        let right = percent(counts[label][label], counts[label].iter().sum());
        once(names[label].clone())
            .chain(counts[label].iter().take(columns).map(usize::to_string))
            .chain([right])
            .collect()
    };
    let met = (0..names.len()).filter(|&label| counts[label].iter().any(|&count| count > 0));
    let mut lines = titled("Confusion matrix", draw::table(once(header).chain(met.map(row))));
    lines.push(format!(
        "accuracy: {} ({} of {} {counted})",
        confusion.accuracy(),
        confusion.right(),
        confusion.total()
    ));
    lines
}
