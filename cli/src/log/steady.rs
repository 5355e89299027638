//! Replaces the rows with readings at a steady rate.

use std::{mem, path::PathBuf};

use super::{
    Error, MOST_VALUES, Options, Place,
    rows::Rows,
    time::{Intervals, Rate, Resampler, Slot, Source},
};

/// Resamples the rows by their times, and returns the step.
pub fn resample(rows: &mut Rows, options: &Options, files: &[PathBuf]) -> Result<f64, Error> {
    let times = mem::take(&mut rows.times);
    let intervals = Intervals::of(&times, rows.sequences.iter().map(|sequence| sequence.range.clone()));
    let place = Place::among(files).in_column(&options.time.join(","));
    let rate = Rate::choose(options, &intervals).map_err(|fault| fault.at(place.clone()))?;
    rows.remarks.extend(intervals.unevenness().map(|remark| place.remark(remark)));
    drop(intervals);

    let mut resampler = Resampler::new(rate, MOST_VALUES / rows.columns.len());
    for sequence in &rows.sequences {
        resampler.add(sequence, &times).map_err(|fault| fault.at(place.clone()))?;
    }
    drop(times);
    rows.remarks.extend(summary(&resampler, rows.len(), rate).map(|remark| place.remark(remark)));
    if let Some(&first) = resampler.after_gaps.first() {
        let (first, count, Rate { hold, gap, .. }) = (first as usize, resampler.after_gaps.len(), rate);
        let file = rows.sequences.iter().find(|sequence| sequence.range.contains(&first));
        let file = file.map(|sequence| files[sequence.file].clone());
        rows.remarks.push(Place { file, row: Some(rows.numbers[first]), ..Place::default() }.remark(format!(
            "this follows a gap ({count} in all): a wait over {hold} is missing readings (--hold), and one over {gap} ends a sequence (--gap)"
        )));
    }

    let Resampler { slots, sequences, .. } = resampler;
    for (column, name) in rows.columns.iter_mut().zip(&options.columns) {
        column.values = values_in(&slots, &column.values, options.difference.contains(name));
    }
    let stands = |slot: &Slot| slot.source != Source::Missing;
    rows.truths = slots.iter().map(|slot| rows.truths[slot.row as usize].filter(|_| stands(slot))).collect();
    rows.numbers = slots.iter().map(|slot| rows.numbers[slot.row as usize]).collect();
    rows.sequences = sequences;
    Ok(rate.step)
}

/// What resampling did, unless each row simply became a reading.
fn summary(resampler: &Resampler, rows: usize, rate: Rate) -> Option<String> {
    let count = |source| resampler.slots.iter().filter(|slot| slot.source == source).count();
    let (held, missing, replaced) = (count(Source::Held), count(Source::Missing), resampler.replaced);
    let (readings, step) = (resampler.slots.len(), rate.step);
    (held + missing + replaced > 0).then(|| {
        format!(
            "{rows} rows became {readings} readings, {step} apart: {held} hold an earlier row, {missing} are in gaps, and {replaced} rows gave way to a later one in their step"
        )
    })
}

/// A reading is the last value written in its step. A running total rises evenly between its rows.
fn values_in(slots: &[Slot], values: &[f64], is_total: bool) -> Vec<f64> {
    let (mut readings, mut unread) = (Vec::with_capacity(slots.len()), 0);
    for same_row in slots.chunk_by(|a, b| a.row == b.row) {
        let row = same_row[0].row as usize;
        let value = values[unread..=row].iter().copied().rfind(|value| !value.is_nan()).unwrap_or(f64::NAN);
        let slope = || (values[row + 1] - value) / same_row.len() as f64;
        readings.extend(same_row.iter().enumerate().map(|(steps, slot)| match slot.source {
            Source::Held if is_total => value + slope() * steps as f64,
            Source::Written | Source::Held => value,
            Source::Missing => f64::NAN,
        }));
        unread = row + 1;
    }
    readings
}
