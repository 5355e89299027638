//! Forgetting that follows the visits to each state.

use micromath::F32;

use super::Counts;
use crate::{kernel, model::Row};

/// Shares of the visits are judged over the half-life, up to the most that an f32 average can follow.
const LONGEST_USAGE_HALF_LIFE: u32 = 1_000_000;
/// Ageing waits for 1/128 of a half-life, since an f32 cannot hold a factor much nearer one, but no
/// longer than this, since it could then no longer add up the wait.
const LONGEST_WAIT: u32 = 16_384;

/// What is left of a count after `symbols`.
#[inline(never)]
pub fn survival(symbols: f32, half_life: u32) -> f32 {
    F32(-core::f32::consts::LN_2 * symbols / half_life as f32).exp().0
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

    /// Ages `counts` for a window that had these `visits`.
    #[inline(never)]
    pub fn age<const M: usize>(&mut self, counts: &mut Counts<N, M>, visits: &[f32; N], half_life: u32) {
        let symbols = kernel::sum(visits);
        self.usage = kernel::scaled(&self.usage, survival(symbols, half_life.min(LONGEST_USAGE_HALF_LIFE)));
        kernel::accumulate(&mut self.usage, visits);
        let all_usage = kernel::sum(&self.usage);

        let wait = (half_life / 128).min(LONGEST_WAIT) as f32;
        let mut charge = |owed: &mut f32, symbols: f32, rows: &[Row]| {
            *owed += symbols;
            if *owed >= wait {
                let share = survival(core::mem::take(owed), half_life);
                rows.iter().for_each(|&row| counts.decay_row(row, share));
            }
        };
        charge(&mut self.owed_by_initial, symbols, &[Row::Initial]);
        for (state, ((owed, &usage), &visits)) in
            self.owed.iter_mut().zip(&self.usage).zip(visits).enumerate()
        {
            // A state with a third of the visits has to age by three symbols at each.
            let symbols_per_visit = if usage * N as f32 > all_usage { all_usage / usage } else { N as f32 };
            charge(
                owed,
                visits * symbols_per_visit,
                &[Row::Transition { state, with_end: true }, Row::Emission { state }],
            );
        }
    }
}
