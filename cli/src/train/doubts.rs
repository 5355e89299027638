//! Signs that a log or the settings are not what the user meant, though a model can be trained.

use super::Settings;
use crate::log::Log;

/// A label on one reading alone is taken for a slip if the others have at least this many each, on average.
const USUAL_READINGS: usize = 10;

/// As lines for the terminal.
pub fn doubts(log: &Log, settings: &Settings) -> Vec<String> {
    let (mut doubts, names) = (Vec::new(), &log.format.labels);
    let longest = log.sequences.iter().map(|sequence| sequence.range.len()).max().unwrap_or(0);
    if longest == 1 {
        doubts.push(
            "every sequence has one reading, so there is no order to learn: check --sequence, --class and --gap"
                .into(),
        );
    } else if longest < settings.least_duration.into() {
        doubts.push(format!(
            "--least-duration is longer than any sequence, so no state can change: the longest has {longest} readings"
        ));
    }
    if let Some(alone) = used_once(names, log.sequences.iter().filter_map(|sequence| sequence.class)) {
        doubts.push(format!(
            "a class with one sequence cannot be tested on another ({alone}): if its rows hold several samples, \
             part them with --sequence"
        ));
    }
    let labels = || log.labels.iter().flatten().copied();
    if let Some(alone) = used_once(names, labels())
        && labels().count() >= USUAL_READINGS * names.len()
    {
        doubts.push(format!("a label that only one reading has may be misspelt ({alone})"));
    }
    doubts
}

/// The first of the `names` that has just one of the `uses`, and how many such there are.
fn used_once(names: &[String], uses: impl Iterator<Item = u8>) -> Option<String> {
    let mut counts = vec![0_usize; names.len()];
    uses.for_each(|index| counts[usize::from(index)] += 1);
    let mut alone = names.iter().zip(counts).filter(|&(_, count)| count == 1);
    let (first, _) = alone.next()?;
    Some(match alone.count() {
        0 => format!("{first:?}"),
        more => format!("{first:?} and {more} more"),
    })
}
