//! What the M step adds to the counts of moves.

use super::{Counts, Learnable, m_step::MStep, snapshot::Parameters};
use crate::{
    Transitions,
    kernel::cells,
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
    settings: MStep,
    of_shortcut: f32,
    /// Whether skips are shortcuts.
    is_left_right: bool,
    /// The number of states, which is where an end leads.
    states: usize,
    prior_moves: &'a [f32],
}

impl<'a> PseudoCounts<'a> {
    #[inline(never)]
    pub fn new<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        settings: MStep,
        transitions: &T,
        counts: &Counts<N, T, E>,
        prior: Option<Parameters<'a, N, T, E>>,
    ) -> Self {
        let usual = settings.pseudo_count;
        let mut added = Self {
            settings,
            of_shortcut: usual,
            is_left_right: transitions.shape().is_left_right,
            states: N,
            prior_moves: prior.map_or(&[], |prior| cells(prior.table)),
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

    fn is_shortcut(&self, from: usize, to: usize) -> bool {
        // The end of a left-right model's last state is where the next state would be, and so no shortcut.
        to >= if self.is_left_right { from + 2 } else { self.states }
    }

    pub fn of_move(&self, of: Distribution, entry: Entry) -> f32 {
        // A start is no shortcut, and neither is a move from a state that is past all others.
        let from = if let Distribution::Moves { from, .. } = of { from } else { self.states };
        self.of_cell(from, entry.to, entry.cell)
    }

    /// Out of line, which keeps the loops of the M step small and their variables in registers.
    #[inline(never)]
    fn of_cell(&self, from: usize, to: usize, cell: usize) -> f32 {
        let pseudo_count =
            if self.is_shortcut(from, to) { self.of_shortcut } else { self.settings.pseudo_count };
        self.settings.added(pseudo_count, self.prior_moves, cell)
    }
}
