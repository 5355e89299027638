//! Keeps a model that is far too sticky for its source from merging its states.
//!
//! Such a model would rather misread a short visit than move twice. The state that it stays in then
//! learns the readings of the others as its own, and EM never parts them again. But if the emissions
//! wait, the transitions catch up, and the readings go to the right states. So a window teaches no
//! emissions if a *restless* rival, which emits as the model does but moves often, explains it better.

use core::f32::consts::LOG2_E;

use crate::{
    Emissions, Model, Observation, Transitions, kernel,
    model::Stored,
    number::{exponent_of, shifted},
};

/// Each rival's chance to stay: one is for visits of a single reading, and one for visits of a few.
/// Neither is zero, so that a model that has learnt to move can match them.
const STAYS: [f32; 2] = [1.0 / 32.0, 0.5];
/// A rival gives up once it is this many bits behind the model's mean rate. On a sticky source, that is soon.
const HOPELESS_LEAD: f32 = -12.0;

/// Whether a rival wins on `readings`. Those that are `present` got this many `nats` from `hmm`.
#[inline(never)]
pub fn wins<'a, const N: usize, T: Transitions<N>, E: Emissions<N, Reading: 'a>>(
    hmm: &Model<N, T, E>,
    readings: impl Iterator<Item = &'a Stored<E::Reading>> + Clone,
    present: usize,
    nats: f32,
) -> bool {
    // No learning would let such a model move as the rivals do.
    if N == 1 || hmm.transitions().shape().has_forbidden_move {
        return false;
    }
    let pace = nats * LOG2_E / present.max(1) as f32;
    // Chance gives a lead of k bits over a right model once in 2ᵏ windows at most. A short one cannot show many.
    let margin = (present / 4).clamp(2, 6) as f32;
    STAYS.iter().any(|&stay| lead(hmm, readings.clone(), stay, pace).is_some_and(|lead| lead > margin))
}

/// The bits by which the rival with this `stay` beats a `pace` in bits a reading, unless it gives up.
#[inline(never)]
fn lead<'a, const N: usize, T: Transitions<N>, E: Emissions<N, Reading: 'a>>(
    hmm: &Model<N, T, E>,
    readings: impl Iterator<Item = &'a Stored<E::Reading>>,
    stay: f32,
    pace: f32,
) -> Option<f32> {
    let (transitions, to_each_other) = (hmm.transitions(), (1.0 - stay) / (N - 1) as f32);
    // α is kept near one, and its powers of two go into the lead.
    let (mut alpha, mut lead) = ([1.0 / N as f32; N], 0.0);
    for reading in readings {
        let (evidence, mut scratch) = (Observation::<N, _>::evidence(reading), None);
        let (weights, all) = (evidence.weights(hmm.emissions(), &mut scratch)?, kernel::sum(&alpha));
        for (alpha, end) in alpha.iter_mut().zip(transitions.ending()) {
            *alpha = *alpha * stay + (all - *alpha) * to_each_other;
            if transitions.shape().has_end {
                *alpha *= 1.0 - end;
            }
        }
        kernel::weigh(&mut alpha, weights.values);
        let exponent = exponent_of(kernel::sum(&alpha));
        alpha.iter_mut().for_each(|alpha| *alpha = shifted(*alpha, -exponent));
        if !evidence.says_nothing::<E>() {
            lead += exponent.saturating_add(weights.exponent) as f32 - pace;
        }
        if lead < HOPELESS_LEAD {
            return None;
        }
    }
    Some(lead)
}
