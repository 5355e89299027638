//! Checks that the data stayed the same through a pass that paused, without reading it all at every call.
//!
//! Each step adds the hash of the observation that it reads, times a weight, to a sum. Checkpointing
//! reads some observations more often than others, but the weights of each one's reads have a known
//! total. So the final sum follows from the data alone, and differs if any read saw something else.
//!
//! In a sequence of length T, the observation at t is read on the way to a kept row r₁ ≥ t. Once r₁
//! is used, it is read again on the way to an earlier row r₂, and so on until row t is kept. Those
//! reads weigh T - r₁, r₁ - r₂, and so on, and the backward step weighs 1, which makes T - t + 1.

use crate::{
    Emissions, Observation, Reading, Transitions,
    learn::data_pass::Guard,
    model::{Evidence, Parts},
    number::hashed,
    trellis::{Schedule, Segment, StoredRows, Task},
};

#[derive(Clone, Debug)]
pub struct Checksum {
    sum: u32,
    /// The sum when the sequence in hand began.
    sum_at_start: u32,
    /// A hash of the index and the length of the sequence in hand.
    key: u32,
    length: usize,
    /// It keeps in step with the schedule of the pass, and so knows what that reads next.
    schedule: Schedule,
}

impl Checksum {
    pub const NEW: Self = Self { sum: 0, sum_at_start: 0, key: 0, length: 0, schedule: Schedule::new(0) };

    /// A hash of what has been read, and so also of how far the pass has come.
    pub fn so_far(&self) -> u32 {
        self.sum
    }

    /// The hash of `sequences`, if a complete pass read them and nothing else.
    pub fn verify<R: Reading, O: Observation<N, R>, const N: usize>(
        &self,
        sequences: &[impl AsRef<[O]>],
    ) -> Option<u32> {
        let mut expected = Self::NEW;
        for (index, observations) in sequences.iter().map(AsRef::as_ref).enumerate() {
            expected.begin(index, observations.len());
            expected.add(0, observations, (0, observations.len() + 1));
        }
        (expected.sum == self.sum).then_some(self.sum)
    }

    /// Adds the `observations` from step `first` on. The one at t weighs `end` - max(t, `row`).
    #[inline(never)]
    fn add<R: Reading, const N: usize>(
        &mut self,
        first: usize,
        observations: &[impl Observation<N, R>],
        (row, end): (usize, usize),
    ) {
        for (observation, t) in observations.iter().zip(first..) {
            let hash = hash_of_observation(mix(self.key, t as u32), observation);
            self.sum = self.sum.wrapping_add(hash.wrapping_mul(end.wrapping_sub(t.max(row)) as u32));
        }
    }
}

impl Guard for Checksum {
    fn begin(&mut self, index: usize, length: usize) {
        self.key = hash_of([index as u32, length as u32]);
        // So that an empty sequence counts too.
        (self.sum_at_start, self.length) = (self.sum.wrapping_add(self.key), length);
        self.rewind();
    }

    fn rewind(&mut self) {
        (self.sum, self.schedule) = (self.sum_at_start, Schedule::new(self.length));
    }

    /// Admits one task at a time, since both schedules keep their checkpoints' gaps in `memory`.
    #[inline(never)]
    fn admit<T: Transitions<N>, E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
        &mut self,
        segment: &Segment<'_, T, E, O, N>,
        memory: &mut [u32],
        budget: usize,
    ) -> Option<usize> {
        let (observations, unused) = (segment.observations, self.schedule.unused());
        if observations.len() != self.length {
            return None;
        }
        if unused == 0 {
            return Some(budget);
        }
        let (rows, gaps) = StoredRows::<N>::carve(memory, segment.model, self.length)?;
        let slots = rows.slots();
        // The budget may stop a forward task short of the first row that it is to keep.
        let weights = match next_task(&mut self.schedule.clone(), slots, gaps, usize::MAX)? {
            Task::Forward(leg) => (leg.steps.end - leg.kept.len(), unused),
            Task::Backward { .. } => (unused, unused + 1),
        };
        let steps = match next_task(&mut self.schedule, slots, gaps, budget)? {
            Task::Forward(leg) => leg.steps,
            Task::Backward { steps, .. } => steps,
        };
        self.add(steps.start, observations.get(steps.clone())?, weights);
        Some(steps.len())
    }
}

/// One copy of [`Schedule::next`], which is otherwise inlined.
#[inline(never)]
fn next_task(schedule: &mut Schedule, slots: usize, gaps: &mut [u32], mut budget: usize) -> Option<Task> {
    schedule.next(slots, gaps, &mut budget)
}

#[inline(always)]
fn hash_of_observation<R: Reading, const N: usize>(key: u32, observation: &impl Observation<N, R>) -> u32 {
    let (hash, label) = match observation.evidence() {
        Evidence::Parts(Parts { reading, label }) => {
            (reading.map_or(!key, |reading| reading.add_to_hash(key)), label)
        }
        Evidence::Likelihoods(own) => {
            (own.iter().fold(key, |hash, value| hashed(hash, value.to_bits())), None)
        }
    };
    // A label that is valid fits 16 bits. Invalid ones need only differ from those, and from `None`.
    mix(
        mix(1, hash),
        label.map_or(0, |label| label.first.min(u16::MAX.into()) as u32 + 1 + (u32::from(label.more) << 17)),
    )
}

pub fn hash_of(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(1, mix)
}

/// Adds a word to a hash. Different words always give different results.
#[inline(always)]
fn mix(hash: u32, word: u32) -> u32 {
    let product = (hash ^ word).wrapping_mul(0x9e37_79b9);
    product ^ product >> 15
}
