//! Parts of a log: a sample that a search can afford, and folds to hold out in turn.

use std::{collections::BTreeMap, ops::Range};

use crate::log::{Log, Sequence};

pub const FOLDS: usize = 3;
/// Long recordings are cut into at least this many pieces, so that every fold has a share of each label.
const PIECES: usize = 12;
/// A sample is taken from about this many places.
const PLACES: usize = 32;

/// Cuts each of the `sequences` into equal pieces of at most `length` readings.
fn cut(sequences: &[Range<usize>], length: usize) -> Vec<Range<usize>> {
    let pieces = |range: &Range<usize>| {
        let (start, all, count) = (range.start, range.len(), range.len().div_ceil(length.max(1)));
        (0..count).map(move |piece| start + all * piece / count..start + all * (piece + 1) / count)
    };
    sequences.iter().flat_map(pieces).collect()
}

pub fn readings_in(sequences: &[Range<usize>]) -> usize {
    sequences.iter().map(Range::len).sum()
}

/// So many of the `items`, evenly spread.
pub fn spread<T: Clone>(items: &[T], count: usize) -> Vec<T> {
    let count = count.min(items.len());
    (0..count).map(|index| items[index * items.len() / count].clone()).collect()
}

/// About `most` readings from all over some `sequences`, or all of them if they are no more.
pub fn sample(sequences: &[Range<usize>], most: usize) -> Vec<Range<usize>> {
    let all = readings_in(sequences);
    if all <= most {
        return sequences.to_vec();
    }
    let pieces = cut(sequences, most / PLACES);
    spread(&pieces, (pieces.len() * most).div_ceil(all))
}

/// The same, from the stretches that have `labels`. It has some of every label, however rare.
pub fn labelled_sample(sequences: &[Range<usize>], labels: &[Option<u8>], most: usize) -> Vec<Range<usize>> {
    let has = |piece: &Range<usize>, label: u8| labels[piece.clone()].contains(&Some(label));
    let mut pieces =
        if readings_in(sequences) <= most { sequences.to_vec() } else { cut(sequences, most / PLACES) };
    pieces.retain(|piece| labels[piece.clone()].iter().any(Option::is_some));
    let mut chosen = sample(&pieces, most);
    for label in 0..=labels.iter().flatten().copied().max().unwrap_or(0) {
        if chosen.iter().filter(|piece| has(piece, label)).count() < FOLDS {
            let others: Vec<_> =
                pieces.iter().filter(|piece| has(piece, label) && !chosen.contains(piece)).cloned().collect();
            chosen.extend(spread(&others, FOLDS));
        }
    }
    chosen.sort_by_key(|piece| piece.start);
    chosen
}

/// A log of some whole `sequences`, with only every so many of their readings if they have over `most`. Those that
/// are missing are then left out first.
pub fn thinned(log: &Log, sequences: &[Range<usize>], most: usize) -> Log {
    let (axes, stride) = (log.format.axes.len(), readings_in(sequences).div_ceil(most));
    let mut thinned = Log { format: log.format.clone(), ..Log::default() };
    for range in sequences {
        let (start, all) = (thinned.len(), log.readings[range.start * axes..range.end * axes].chunks(axes));
        let kept = all
            .zip(&log.rows[range.clone()])
            .filter(|(reading, _)| stride == 1 || reading.iter().any(|value| !value.is_nan()));
        for (reading, &row) in kept.step_by(stride) {
            thinned.readings.extend(reading);
            thinned.rows.push(row);
        }
        thinned.sequences.push(Sequence { file: 0, range: start..thinned.len(), class: None });
    }
    thinned
}

/// Sequences that are held out in turn.
pub struct Folds([Vec<Range<usize>>; FOLDS]);

impl Folds {
    /// Shares out each of some `groups` of sequences, such as those of one class. Neighbours stay together, since
    /// they are often of one person or one day.
    pub fn of_groups(groups: impl IntoIterator<Item = Vec<Range<usize>>>) -> Self {
        let mut folds = Self(Default::default());
        for group in groups {
            for (index, sequence) in group.iter().enumerate() {
                folds.0[index * FOLDS / group.len()].push(sequence.clone());
            }
        }
        folds
    }

    /// For `sequences` whose readings have `labels`. Those of a single label are shared out by that label.
    pub fn of_labels(sequences: &[Range<usize>], labels: &[Option<u8>]) -> Self {
        let pieces = cut(sequences, readings_in(sequences).div_ceil(PIECES));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for piece in pieces {
            let mut known = labels[piece.clone()].iter().flatten();
            let only = known.next().filter(|first| known.all(|label| label == *first));
            groups.entry(only).or_default().push(piece);
        }
        let enough = |group: Vec<_>| {
            if group.len() < FOLDS { cut(&group, readings_in(&group) / FOLDS) } else { group }
        };
        Self::of_groups(groups.into_values().map(enough))
    }

    pub fn held_out(&self, fold: usize) -> &[Range<usize>] {
        &self.0[fold]
    }

    /// The other folds, unless the log is too small to have any.
    pub fn training(&self, fold: usize) -> Vec<Range<usize>> {
        let others: Vec<_> =
            (0..FOLDS).filter(|&other| other != fold).flat_map(|other| self.0[other].clone()).collect();
        if others.is_empty() { self.0[fold].clone() } else { others }
    }
}
