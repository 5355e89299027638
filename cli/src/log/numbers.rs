//! What is done to a whole column of numbers: differences, an offset, and a look for unnamed markers.

use super::Sequence;

/// What loggers and sensors write in place of a reading.
const COMMON_MARKERS: [f64; 14] = [
    -99.0, -99.9, -127.0, -200.0, -999.0, -999.9, -9999.0, -99999.0, -32768.0, 999.0, 999.9, 9999.0, 32767.0,
    65535.0,
];

/// Replaces each value with its change from the one before. The first of a sequence has none.
pub fn take_differences(values: &mut [f64], sequences: &[Sequence]) {
    for sequence in sequences {
        let mut before = f64::NAN;
        for value in &mut values[sequence.range.clone()] {
            (*value, before) = (*value - before, *value);
        }
    }
}

/// Whether these are the changes of a running total, which hardly ever falls.
pub fn are_of_a_total(changes: &[f64]) -> bool {
    let count = |is_counted: fn(&f64) -> bool| known(changes).filter(is_counted).count();
    10 * count(|&change| change < 0.0) < count(|&change| change > 0.0)
}

/// Makes each fall of a running total a missing reading, and returns how many there were.
pub fn drop_resets(changes: &mut [f64]) -> usize {
    changes.iter_mut().filter(|change| **change < 0.0).fold(0, |count, change| {
        *change = f64::NAN;
        count + 1
    })
}

/// Zero, unless an `f32` would tell fewer than about 256 levels apart across the usual values.
pub fn offset_for(values: &[f64]) -> f64 {
    const SAMPLE: usize = 10_000;
    let mut sample: Vec<_> = known(values).step_by(known(values).count() / SAMPLE + 1).collect();
    sample.sort_unstable_by(f64::total_cmp);
    let tail = sample.len() / 20;
    let (low, high) = match sample[tail..sample.len() - tail] {
        [low, .., high] if low < high => (low, high),
        _ => range(known(values)),
    };
    let resolution = low.abs().max(high.abs()) * f64::from(f32::EPSILON);
    if low < high && high - low < 256.0 * resolution { low } else { 0.0 }
}

/// A common marker that lies further from the other values than those do from each other, and its count.
pub fn unnamed_marker(values: &[f64]) -> Option<(f64, usize)> {
    let (least, most) = range(known(values));
    [least, most].into_iter().filter(|end| COMMON_MARKERS.contains(end)).find_map(|marker| {
        let (low, high) = range(known(values).filter(|&value| value != marker));
        let is_apart = (low - marker).max(marker - high) > high - low;
        is_apart.then(|| (marker, known(values).filter(|&value| value == marker).count()))
    })
}

fn known(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// The least and the greatest, which are NaN if there are none.
fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::NAN, f64::NAN), |(low, high), value| (low.min(value), high.max(value)))
}
