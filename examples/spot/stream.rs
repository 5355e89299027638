//! Streams with known gestures in them, and how well a spotter's reports match those.

use std::{mem, ops::Range};

use microhmm::{Emissions, Error, Gesture, Spotter, Spotting, StreamObservation, Transitions, generic::Bank};
use rand_xoshiro::rand_core::Rng;

/// About the length of a gesture.
pub const DELAY: usize = 32;
/// The paths to keep for each class, with which ten classes fit 2.5 KiB.
pub const PATHS: usize = 22;
const HELD_READINGS: Range<usize> = 20..100;

/// What a stretch of a stream is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    Gesture(usize),
    Held,
    Shuffled,
}

pub struct Stream<R> {
    pub readings: Vec<R>,
    pub stretches: Vec<(Truth, Range<usize>)>,
}

impl<R: Copy> Stream<R> {
    /// The samples, with nothing between them.
    pub fn run_together(samples: &[(usize, &[R])]) -> Self {
        let mut stream = Self { readings: Vec::new(), stretches: Vec::new() };
        samples.iter().for_each(|&(class, readings)| stream.push(Truth::Gesture(class), readings));
        stream
    }

    /// After each sample comes either one reading of some sample, held, or all of them, shuffled.
    pub fn with_junk(samples: &[(usize, &[R])], rng: &mut impl Rng) -> Self {
        let (mut stream, mut below) = (Self::run_together(&[]), |limit| rng.next_u32() as usize % limit);
        for &(class, readings) in samples {
            stream.push(Truth::Gesture(class), readings);
            let mut junk = samples[below(samples.len())].1.to_vec();
            (1..junk.len()).for_each(|last| junk.swap(last, below(last + 1)));
            if below(2) == 0 {
                stream.push(Truth::Shuffled, &junk);
            } else {
                stream.push(Truth::Held, &vec![junk[0]; HELD_READINGS.start + below(HELD_READINGS.len())]);
            }
        }
        stream
    }

    fn push(&mut self, truth: Truth, readings: &[R]) {
        self.stretches.push((truth, self.readings.len()..self.readings.len() + readings.len()));
        self.readings.extend(readings);
    }

    pub fn classes(&self) -> Vec<usize> {
        let class = |(truth, _): &(_, _)| if let Truth::Gesture(class) = *truth { Some(class) } else { None };
        self.stretches.iter().filter_map(class).collect()
    }
}

/// All that a spotter reports.
pub fn spot<const N: usize, E: Emissions<N>, const K: usize>(
    bank: &Bank<'_, N, impl Transitions<N>, E, K>,
    spotting: &Spotting<K>,
    readings: &[impl StreamObservation<E::Reading> + Copy],
) -> Result<Vec<Gesture>, Error> {
    let (mut spotter, mut found) = (Spotter::<N, K, DELAY, PATHS>::new(), Vec::new());
    for &reading in readings {
        found.extend(spotter.update(bank, spotting, reading)?);
    }
    spotter.finish(spotting, |gesture| found.push(gesture));
    Ok(found)
}

/// A report is right if it is the first of its class whose middle is in a gesture of that class. Any other is false.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    gestures: usize,
    edits: usize,
    right: usize,
    /// By the stretch that they are in: a gesture, a held reading, or a shuffled sample.
    false_events: [usize; 3],
}

impl Tally {
    pub fn add<R: Copy>(&mut self, stream: &Stream<R>, found: &[Gesture]) {
        let (classes, mut is_found) = (stream.classes(), vec![false; stream.stretches.len()]);
        self.gestures += classes.len();
        self.edits += edit_distance(&classes, &Vec::from_iter(found.iter().map(|gesture| gesture.class)));
        for gesture in found {
            let middle = gesture.start.midpoint(gesture.end) as usize;
            let index = stream.stretches.partition_point(|(_, range)| range.end <= middle);
            match stream.stretches[index].0 {
                Truth::Gesture(class)
                    if class == gesture.class && !mem::replace(&mut is_found[index], true) =>
                {
                    self.right += 1;
                }
                Truth::Gesture(_) => self.false_events[0] += 1,
                Truth::Held => self.false_events[1] += 1,
                Truth::Shuffled => self.false_events[2] += 1,
            }
        }
    }

    /// 1 - edit distance / gestures, in percent.
    pub fn spotted(&self) -> f64 {
        100.0 - self.per_hundred(self.edits)
    }

    pub fn missed(&self) -> f64 {
        100.0 - self.per_hundred(self.right)
    }

    /// For 100 gestures: those in a gesture, in a held reading, and in a shuffled sample.
    pub fn false_events(&self) -> [f64; 3] {
        self.false_events.map(|count| self.per_hundred(count))
    }

    fn per_hundred(&self, count: usize) -> f64 {
        100.0 * count as f64 / self.gestures as f64
    }
}

fn edit_distance(a: &[usize], b: &[usize]) -> usize {
    let mut row = Vec::from_iter(0..=b.len());
    for (done, a) in a.iter().enumerate() {
        let mut diagonal = mem::replace(&mut row[0], done + 1);
        for (index, b) in b.iter().enumerate() {
            let least = (diagonal + usize::from(a != b)).min(row[index].min(row[index + 1]) + 1);
            diagonal = mem::replace(&mut row[index + 1], least);
        }
    }
    row[b.len()]
}
