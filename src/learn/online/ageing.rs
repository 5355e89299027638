//! Forgetting, which spares the other states while one state holds the stream.
//!
//! Otherwise every state forgets, visited or not. One that a changed source or a stuck sensor has
//! left useless then fades to the starting model, and can be taken up again.

use micromath::F32;

use crate::{
    Model, Transitions, kernel,
    learn::{Counts, Learnable, counts::faded},
    model::Distribution,
};

/// Shares of the visits are judged over 1/8 of the half-life, up to the most that an f32 average can follow.
const LONGEST_USAGE_HALF_LIFE: u32 = 1_000_000;
/// While the states behind the busiest have less than this share together, they age in proportion more slowly.
const QUIET_SHARE: f32 = 0.125;
/// Ageing waits for 1/128 of a half-life, since an f32 cannot hold a factor much nearer one, but no
/// longer than this, since it could then no longer add up the wait.
const LONGEST_WAIT: u32 = 16_384;

/// What is left of a count after `symbols`.
#[inline(never)]
pub fn survival(symbols: f32, half_life: u32) -> f32 {
    F32(-core::f32::consts::LN_2 * symbols / half_life as f32).exp().0
}

/// What is left of the recent visits to a state after `symbols`.
pub fn usage_kept(symbols: f32, half_life: u32) -> f32 {
    survival(symbols, (half_life / 8).min(LONGEST_USAGE_HALF_LIFE))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ageing<const N: usize> {
    /// The recent visits to each state.
    pub usage: [f32; N],
    /// The symbols by which each state's counts have yet to be aged.
    pub owed: [f32; N],
    pub owed_by_initial: f32,
}

impl<const N: usize> Ageing<N> {
    pub const NEW: Self = Self { usage: [0.0; N], owed: [0.0; N], owed_by_initial: 0.0 };

    /// Has the next [`age`](Self::age) take about `excess` more counts from each state.
    #[inline(never)]
    pub fn hasten<T: Transitions<N>, E: Learnable<N>>(
        &mut self,
        transitions: &T,
        counts: &Counts<N, T, E>,
        excess: &[f32; N],
        half_life: u32,
    ) {
        for (state, (owed, &excess)) in self.owed.iter_mut().zip(excess).enumerate() {
            if excess.to_bits() != 0 {
                let total = counts.total_of(transitions, Distribution::Moves { from: state, with_end: true });
                *owed += excess / total.max(1.0) * core::f32::consts::LOG2_E * half_life as f32;
            }
        }
    }

    /// Has the next [`age`](Self::age) take most of the counts of each state that is `lost`, which hands it back to the pull.
    pub fn recall(&mut self, lost: impl Iterator<Item = bool>, half_life: u32) {
        for (owed, _) in self.owed.iter_mut().zip(lost).filter(|&(_, is_lost)| is_lost) {
            *owed += 2.0 * half_life as f32;
        }
    }

    /// Ages `counts` for a window that had these `visits`.
    #[inline(never)]
    pub fn age<T: Transitions<N>, E: Learnable<N>>(
        &mut self,
        Model { transitions, emissions }: &Model<N, T, E>,
        counts: &mut Counts<N, T, E>,
        visits: &[f32; N],
        half_life: u32,
    ) {
        let symbols = kernel::sum(visits);
        let kept = usage_kept(symbols, half_life);
        let mut busiest = 0;
        for (usage, &visits) in self.usage.iter_mut().zip(visits) {
            *usage = kernel::add(faded(*usage, kept), visits);
            busiest = busiest.max(usage.to_bits());
        }
        let all = kernel::sum(&self.usage);
        let (others, enough) = (all - f32::from_bits(busiest), all * QUIET_SHARE);
        let pace = if others < enough { others.max(0.0) / enough } else { 1.0 };

        let wait = (half_life / 128).min(LONGEST_WAIT) as f32;
        let mut charge = |owed: &mut f32, symbols: f32, of: Distribution| {
            *owed += symbols;
            if *owed >= wait {
                let share = survival(core::mem::take(owed), half_life);
                counts.decay_cells(transitions.entries(of).map(|entry| entry.cell), share);
                if let Distribution::Moves { from, .. } = of {
                    counts.decay_emissions(emissions, from, share, &self.usage);
                }
            }
        };
        charge(&mut self.owed_by_initial, symbols, Distribution::Initial);
        for (state, (owed, usage)) in self.owed.iter_mut().zip(&self.usage).enumerate() {
            let symbols = if usage.to_bits() == busiest { symbols } else { symbols * pace };
            charge(owed, symbols, Distribution::Moves { from: state, with_end: true });
        }
    }
}
