//! Labels that were recorded as clips: sequences of one stay, which show no change of label.
//!
//! Each clip is learnt as one pass through its chain. Afterwards the chains are joined, as if the clips had come
//! in any order.

use core::array::from_fn;

use super::{Learnable, Trainer};
use crate::{
    Chains, Model, StreamObservation, Transitions,
    model::{Distribution, Entry},
};

/// Clips do not show where a stream ends, so each of their states gets this chance of it.
const ENDING: f32 = 1e-3;

/// What some sequences show of each chain's label.
pub struct Clips<const K: usize> {
    /// Whether most of its stays are clips.
    pub is_clipped: [bool; K],
    is_seen: [bool; K],
}

impl<const K: usize> Clips<K> {
    pub fn of<const N: usize, const WIDTH: usize, E: Learnable<N>, O: StreamObservation<E::Reading>>(
        model: &Model<N, Chains<N, WIDTH, K>, E>,
        sequences: &[impl AsRef<[O]>],
    ) -> Self {
        let mut leads = [None; K];
        for sequence in sequences.iter().map(AsRef::as_ref) {
            model.labelled_stays(sequence, &mut |_, stay| {
                if let Some(lead) = leads.get_mut(stay.chain) {
                    *lead = Some(lead.unwrap_or(0i32).saturating_add(if stay.is_clip { 1 } else { -1 }));
                }
            });
        }
        Self { is_clipped: leads.map(|lead| lead > Some(0)), is_seen: leads.map(|lead| lead.is_some()) }
    }

    /// Whether there are labels, and each is clipped.
    pub fn are_all(&self) -> bool {
        self.is_seen.contains(&true) && self.is_clipped == self.is_seen
    }

    /// Whether there are clipped labels, and others for each to be joined to.
    pub fn can_be_joined(&self) -> bool {
        self.is_clipped.contains(&true) && count(&self.is_seen) > 1.0
    }

    /// Lets a clipped label follow any other, and lead to any other where its clips ended. A stream may start
    /// and end anywhere in it.
    pub fn join<const N: usize, const WIDTH: usize>(
        &self,
        chains: &mut Chains<N, WIDTH, K>,
        trainer: &Trainer<impl Sized, impl Sized, impl Sized>,
    ) {
        let (others, clipped) = (count(&self.is_seen) - 1.0, count(&self.is_clipped));
        let chain_of: [usize; N] = from_fn(|state| chains.layout.chain(state));
        let is_clipped = |state: usize| self.is_clipped[chain_of[state % N] % K];
        let are_together = |a: usize, b: usize| b < N && chain_of[a % N] == chain_of[b % N];
        let starts: [f32; N] = from_fn(|state| {
            let chain =
                (0..N).filter(|&other| other == state || is_clipped(state) && are_together(state, other));
            let (sum, states) = chain
                .fold((0.0, 0.0), |(sum, states), other| (sum + chains.starts()[other % N], states + 1.0));
            sum / states
        });
        trainer.settings.m_step.set_transitions(chains, |chains, of| {
            let from = if let Distribution::Moves { from, .. } = of { Some(from) } else { None };
            let end = from.map_or(0.0, |from| chains.cell(Chains::<N, WIDTH, K>::END + from));
            let is_link = move |to: usize| to < N && from.is_some_and(|from| !are_together(from, to));
            let links = chains.entries(of).filter(|entry| is_link(entry.to));
            let linked: f32 = links.map(|entry| chains.cell(entry.cell)).sum();
            Some(move |Entry { to, .. }, old: f32| match from {
                None => starts[to % N],
                Some(from) if is_clipped(from) => match to {
                    _ if to >= N => ENDING,
                    _ if is_link(to) => old + end / others,
                    _ if to == from + 1 => old + end,
                    _ => old,
                },
                Some(_) if is_link(to) => {
                    old * (1.0 - clipped / others) + if is_clipped(to) { linked / others } else { 0.0 }
                }
                Some(_) => old,
            })
        });
    }
}

fn count(flags: &[bool]) -> f32 {
    flags.iter().filter(|&&flag| flag).count() as f32
}
