//! Makes of the gathered rows the readings that a model takes.

use std::path::PathBuf;

use super::{Axis, Error, Fault, Format, Log, Place, numbers, rows::Rows, steady};

/// In training, the `format` has no axes yet, and gets them here.
pub fn of(mut rows: Rows, mut format: Format, files: &[PathBuf]) -> Result<Log, Error> {
    let is_training = format.axes.is_empty();
    let place = Place::among(files);
    check_columns(&mut rows, &format, &place)?;
    if !format.options.time.is_empty() {
        format.options.step = Some(steady::resample(&mut rows, &format.options, files)?);
    }
    for (index, (column, name)) in rows.columns.iter_mut().zip(&format.options.columns).enumerate() {
        let (values, difference) = (&mut column.values, format.options.difference.contains(name));
        if difference {
            numbers::take_differences(values, &rows.sequences);
        }
        if is_training {
            let (words, offset) = (column.vocabulary.words().to_vec(), numbers::offset_for(values));
            let is_total = difference && numbers::are_of_a_total(values);
            format.axes.push(Axis { name: name.clone(), words, difference, is_total, offset });
        }
        let resets = if format.axes[index].is_total { numbers::drop_resets(values) } else { 0 };
        if resets > 0 {
            let remark = format!(
                "where the total falls ({resets} in all), it is taken as reset: that reading is missing"
            );
            rows.remarks.push(place.clone().in_column(name).remark(remark));
        }
    }
    format.labels = rows.truth_names.words().to_vec();
    let has_labels = format.options.label.is_some() && rows.truths.iter().any(Option::is_some);
    Ok(Log {
        readings: interleaved(&rows, &format.axes),
        format,
        rows: rows.numbers,
        labels: if has_labels { rows.truths } else { Vec::new() },
        sequences: rows.sequences,
        remarks: rows.remarks,
    })
}

/// Training needs values in every column, and a later log in at least one.
fn check_columns(rows: &mut Rows, format: &Format, place: &Place) -> Result<(), Error> {
    let (is_training, options) = (format.axes.is_empty(), &format.options);
    let is_empty = |values: &[f64]| values.iter().all(|value| value.is_nan());
    let are_all_empty = rows.columns.iter().all(|column| is_empty(&column.values));
    for (column, name) in rows.columns.iter().zip(&options.columns) {
        let place = place.clone().in_column(name);
        if is_empty(&column.values) {
            if is_training || are_all_empty {
                return Err(Fault::AllMissing.at(place));
            }
            rows.remarks.push(place.remark(Fault::AllMissing));
        } else if options.difference.contains(name) && !column.vocabulary.words().is_empty() {
            return Err(Fault::DifferenceOfWords.at(place));
        } else if let Some(letter) = column.letter_among_digits() {
            let remark = format!(
                "{letter:?} makes its digits categories: if that marks a gap, name it with --missing"
            );
            rows.remarks.push(place.remark(remark));
        } else if let Some((marker, count)) = numbers::unnamed_marker(&column.values) {
            rows.remarks.push(place.remark(format!(
                "{marker} is far from the other values ({count} in all): if it marks a gap, add --missing {marker}"
            )));
        }
    }
    match options.truth() {
        Some(name) if is_training && rows.truth_names.words().is_empty() => {
            Err(Fault::AllMissing.at(place.clone().in_column(name)))
        }
        _ => Ok(()),
    }
}

fn interleaved(rows: &Rows, axes: &[Axis]) -> Vec<f32> {
    let mut readings = Vec::with_capacity(rows.len() * axes.len());
    for row in 0..rows.len() {
        let values = rows.columns.iter().zip(axes).map(|(column, axis)| column.values[row] - axis.offset);
        readings.extend(values.map(|value| (value as f32).clamp(f32::MIN, f32::MAX)));
    }
    readings
}
