//! A [`Run`] as one step after another, for the chips that gain nothing by more.

use super::{Run, Tallies, add_products, chip::band};

/// Takes `vector` forward through `run`. If it `KEEPS` rows, and there are any in `kept`, each step fills one.
#[inline(always)]
pub fn forward_run<const N: usize, const KEEPS: bool>(
    vector: &mut [f32; N],
    band: &[[f32; N]],
    run: &Run<'_, N>,
    kept: &mut [[f32; N]],
) {
    let mut row = *vector;
    for (step, &offset) in run.offsets.iter().enumerate() {
        band::forward_step(&{ row }, &mut row, band, run.weights(offset));
        if KEEPS && let Some(kept) = kept.get_mut(step) {
            *kept = row;
        }
    }
    *vector = row;
}

/// Takes `vector` and `beta` backward through `run`. Its last step is against the last of `alphas`.
#[inline(always)]
pub fn backward_run<const N: usize>(
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    run: &Run<'_, N>,
    alphas: &[[f32; N]],
    mut tallies: Option<Tallies<'_, N>>,
) {
    for (&offset, alpha) in run.offsets.iter().rev().zip(alphas.iter().rev()) {
        let weights = run.weights(offset);
        let Some(tallies) = &mut tallies else {
            band::backward_step::<N, false>(vector, beta, band, weights, alpha, &mut []);
            continue;
        };
        band::backward_step::<N, true>(vector, beta, band, weights, alpha, tallies.moves);
        let factor = tallies.factor;
        if let Some(states) = tallies.states_at(offset) {
            add_products(states, alpha, beta, factor);
        }
    }
}
