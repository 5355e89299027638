//! What the M step adds to the counts.

use super::{Counts, Learnable, m_step::MStep, snapshot::Parameters};
use crate::{
    Transitions,
    kernel::{self, cells},
    model::{Distribution, Entry},
};

/// The pseudo-counts of all shortcuts may add up to this share of the sequences, or else to one pseudo-count.
const SHORTCUT_SHARE: f32 = 0.01;

/// What is added to each count: the settings' pseudo-count, and a share of the prior.
///
/// In a model with ends, the *shortcuts* that cut a sequence short have a limit on their total. They are the
/// ends, and a left-right model's skips. Otherwise the chance of taking some shortcut that the data never
/// showed would grow with the number of states.
pub struct PseudoCounts<'a> {
    pub are_any: bool,
    usual: f32,
    of_shortcut: f32,
    /// Whether skips are shortcuts.
    is_left_right: bool,
    /// The number of states, which is where an end leads.
    states: usize,
    prior_strength: f32,
    prior_moves: &'a [f32],
    prior_symbols: &'a [f32],
}

impl<'a> PseudoCounts<'a> {
    #[inline(never)]
    pub fn new<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        settings: &MStep,
        transitions: &T,
        counts: &Counts<N, T, E>,
        prior: Option<Parameters<'a, N, T, E>>,
    ) -> Self {
        let (usual, prior_strength) = (settings.pseudo_count, settings.prior_strength);
        let mut added = Self {
            are_any: usual.to_bits() | prior_strength.to_bits() != 0,
            usual,
            of_shortcut: usual,
            is_left_right: transitions.shape().is_left_right,
            states: N,
            prior_strength,
            prior_moves: prior.map_or(&[], |prior| cells(prior.table)),
            prior_symbols: prior.map_or(&[], |prior| prior.emissions.parameters().as_flattened()),
        };
        if usual.to_bits() != 0 && transitions.shape().has_end {
            let mut shortcuts = 0u32;
            for from in 0..N {
                for entry in transitions.entries(Distribution::Moves { from, with_end: true }) {
                    shortcuts += u32::from(
                        added.is_shortcut(from, entry.to) && transitions.cell(entry.cell).to_bits() != 0,
                    );
                }
            }
            let in_all = usual
                .to_bits()
                .max((SHORTCUT_SHARE * counts.total_of(transitions, Distribution::Initial)).to_bits());
            added.of_shortcut = f32::from_bits(
                usual.to_bits().min((f32::from_bits(in_all) / shortcuts.max(1) as f32).to_bits()),
            );
        }
        added
    }

    #[inline(always)]
    fn is_shortcut(&self, from: usize, to: usize) -> bool {
        // The end of a left-right model's last state is where the next state would be, and so no shortcut.
        to >= if self.is_left_right { from + 2 } else { self.states }
    }

    /// The `count` of a move, with what is added to it.
    #[inline(always)]
    pub fn to_move(&self, count: f32, of: Distribution, entry: Entry) -> f32 {
        if self.are_any { kernel::add(count, self.of_move(of, entry)) } else { count }
    }

    /// Adds to the `counts` of one symbol in each state.
    #[inline(never)]
    pub fn add_to_symbol<const N: usize>(&self, counts: &mut [f32; N], symbol: usize) {
        for (state, count) in counts.iter_mut().enumerate() {
            *count = kernel::add(*count, self.of_symbol(symbol * N + state));
        }
    }

    #[inline(always)]
    pub fn of_move(&self, of: Distribution, entry: Entry) -> f32 {
        // A start is no shortcut, and neither is a move from a state that is past all others.
        let from = if let Distribution::Moves { from, .. } = of { from } else { self.states };
        self.of_cell(from, entry.to, entry.cell)
    }

    /// Out of line, which keeps the loops of the M step small and their variables in registers.
    #[inline(never)]
    fn of_cell(&self, from: usize, to: usize, cell: usize) -> f32 {
        let pseudo_count = if self.is_shortcut(from, to) { self.of_shortcut } else { self.usual };
        self.with_prior(pseudo_count, self.prior_moves, cell)
    }

    #[inline]
    pub fn of_symbol(&self, cell: usize) -> f32 {
        self.with_prior(self.usual, self.prior_symbols, cell)
    }

    #[inline(always)]
    fn with_prior(&self, pseudo_count: f32, prior: &[f32], cell: usize) -> f32 {
        prior
            .get(cell)
            .map_or(pseudo_count, |&prior| kernel::add(pseudo_count, kernel::mul(self.prior_strength, prior)))
    }
}
