//! A start for chains that stand for labels: each stay of a label is split equally among the states of its chain.

use core::array::from_fn;

use super::{Counts, Learnable, Prior, Trainer, equal_split::PSEUDO_COUNT};
use crate::{
    Chains, Error, Model, Observation, StreamObservation, Transitions, kernel::cells_mut, model::Label,
};

/// Some statistics are exact only about parameters that are near, as a Gaussian's are about its mean. Each pass
/// comes at least 1e5 times nearer, so this many reach any f32.
const PASSES: usize = 8;
/// Each reading counts this much in every state of its chain, so that sparse labels leave none with nothing.
pub const LEAST_SHARE: f32 = 1e-6;

/// What is known of the two ends of a stay.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub chain: usize,
    /// Whether it is the only one in its sequence, and spans most of that.
    pub is_clip: bool,
    is_first: bool,
    /// The chain that follows, unless the sequence ends.
    next: Option<usize>,
    /// If so, only the labelled readings are known to be in it, and the recording may have cut it short.
    is_labelled: bool,
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Learnable<N>> Model<N, Chains<N, WIDTH, K>, E> {
    /// Fits the model to valid `sequences`, as if each stay spent equal time in each state of its chain. Unless
    /// the data `has_labels`, each sequence goes through all the states in order. A clip of a chain that is
    /// `to_be_joined` starts in its first state and ends in its last.
    pub(crate) fn split_stays<O: StreamObservation<E::Reading>>(
        &mut self,
        trainer: &Trainer<impl Prior<N, Chains<N, WIDTH, K>, E> + Copy, impl Copy, impl Copy>,
        sequences: &[impl AsRef<[O]>],
        has_labels: bool,
        to_be_joined: &[bool; K],
    ) -> Result<(), Error> {
        let (trainer, mut counts) = (trainer.pseudo_count(PSEUDO_COUNT)?, const { Counts::new() });
        // A state with no reading on some axis keeps what it has there, so each starts from all the readings.
        for pass in 0..2 * PASSES {
            counts.clear();
            self.emissions.align(counts.statistics_mut());
            for sequence in sequences.iter().map(AsRef::as_ref) {
                let mut add = |steps: &[O], stay: Stay| {
                    let is_clip = stay.is_clip && to_be_joined.get(stay.chain) == Some(&true);
                    self.add_stay(&mut counts, steps, Stay { is_clip, ..stay })
                };
                if pass < PASSES {
                    self.add_to_every_state(&mut counts, sequence)
                } else if has_labels {
                    self.labelled_stays(sequence, &mut add)
                } else {
                    self.equal_stays(sequence, &mut add)
                }
            }
            trainer.reestimate(self, &counts);
        }
        Ok(())
    }

    /// Visits each stay, from the first reading that has its label to the last.
    pub(super) fn labelled_stays<O: StreamObservation<E::Reading>>(
        &self,
        sequence: &[O],
        visit: &mut impl FnMut(&[O], Stay),
    ) {
        let chain_of = |Label { first, .. }| self.transitions.layout.chain(first);
        let steps = sequence.iter().enumerate();
        let mut labelled = steps.filter_map(|(t, step)| Some((t, chain_of(step.parts().label?)))).peekable();
        let mut is_first = true;
        while let Some((start, chain)) = labelled.next() {
            let mut last = start;
            while let Some((t, _)) = labelled.next_if(|&(_, next)| next == chain) {
                last = t;
            }
            let next = labelled.peek().map(|&(_, next)| next);
            let is_clip = is_first && next.is_none() && last - start >= sequence.len() / 2;
            visit(
                sequence.get(start..=last).unwrap_or_default(),
                Stay { chain, is_clip, is_first, next, is_labelled: true },
            );
            is_first = false;
        }
    }

    /// Visits one stay in each chain, as long as its share of the states.
    fn equal_stays<O>(&self, sequence: &[O], visit: &mut impl FnMut(&[O], Stay)) {
        let lengths = self.transitions.lengths();
        let mut chains = (0..K).filter(|&chain| lengths[chain] > 0 && !sequence.is_empty()).peekable();
        let time = |state: usize| sequence.len() / N * state + sequence.len() % N * state / N;
        while let Some(chain) = chains.next() {
            let (first, last) = self.transitions.ends_of(chain);
            let stay = Stay {
                chain,
                is_clip: false,
                is_first: first == 0,
                next: chains.peek().copied(),
                is_labelled: false,
            };
            visit(sequence.get(time(first)..time(last + 1)).unwrap_or_default(), stay);
        }
    }

    fn add_to_every_state<O: StreamObservation<E::Reading>>(
        &self,
        counts: &mut Counts<N, Chains<N, WIDTH, K>, E>,
        steps: &[O],
    ) {
        for reading in steps.iter().filter_map(|step| Observation::<N, _>::evidence(step).reading::<E>()) {
            self.add_reading(counts, &reading, &[1.0; N]);
        }
    }

    fn add_reading(
        &self,
        counts: &mut Counts<N, Chains<N, WIDTH, K>, E>,
        reading: &E::Reading,
        gamma: &[f32; N],
    ) {
        self.emissions.count(reading, gamma, &mut counts.recent.1);
        counts.uncarried += 1;
        counts.carry_if_due();
    }

    fn add_stay<O: StreamObservation<E::Reading>>(
        &self,
        counts: &mut Counts<N, Chains<N, WIDTH, K>, E>,
        steps: &[O],
        stay: Stay,
    ) {
        let (first, last) = self.transitions.ends_of(stay.chain);
        let (states, duration) = ((last + 1 - first) as f32, steps.len() as f32);
        for (t, step) in steps.iter().enumerate() {
            let evidence = Observation::<N, _>::evidence(step);
            let is_known = evidence.label().is_some() || !stay.is_labelled;
            let Some(reading) = evidence.reading::<E>().filter(|_| is_known) else { continue };
            // A state gets as much of the reading as falls within its part of the stay.
            let gamma = from_fn(|state| {
                let start = (state as f32 - first as f32) * duration / states - t as f32;
                let overlap = (start + duration / states).min(1.0) - start.max(0.0);
                if (first..=last).contains(&state) { overlap.max(LEAST_SHARE) } else { 0.0 }
            });
            self.add_reading(counts, &reading, &gamma);
        }
        let mut add = |cell: Option<usize>, count: f32| {
            cell.and_then(|cell| cells_mut(&mut counts.recent.0).get_mut(cell))
                .into_iter()
                .for_each(|sum| *sum += count);
        };
        let may_be_cut = stay.is_labelled && !stay.is_clip;
        for state in first..last + 1 {
            let share = |end| if may_be_cut { 1.0 / states } else { f32::from(u8::from(state == end)) };
            add(Chains::<N, WIDTH, K>::cell_in_one_chain(state, state), (duration / states - 1.0).max(0.0));
            add(Chains::<N, WIDTH, K>::cell_in_one_chain(state, state + 1).filter(|_| state < last), 1.0);
            add(stay.is_first.then_some(Chains::<N, WIDTH, K>::INITIAL + state), share(first));
            add(stay.next.is_none().then_some(Chains::<N, WIDTH, K>::END + state), share(last));
        }
        add(stay.next.map(|next| stay.chain * K + next), 1.0);
    }
}
