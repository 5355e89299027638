//! Keeps a model that is far too sticky for its source from merging its states.
//!
//! Such a model would rather misread a short visit than move twice. The state that it stays in then
//! learns the readings of the others as its own, and EM never parts them again. But if the emissions
//! wait, the transitions catch up, and the readings go to the right states. So a window teaches no
//! emissions if a *restless* rival, which emits as the model does but moves often, explains it better.

use core::f32::consts::LOG2_E;

use crate::{
    Emissions, Model, Observation, Transitions,
    kernel::{self, mul, signed_add, signed_mul},
    model::Stored,
    number::{exponent_of, power_of_two},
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
    // A step is α(j) = to_each_other Σ α + extra_stay α(j), which takes N multiplications in place of N².
    let extra_stay = stay - to_each_other;
    // Each step also takes the power of two out of Σ α, which has gone into the lead.
    let (mut alpha, mut all, mut lead) = ([1.0 / N as f32; N], 1.0, 0.0);
    for reading in readings {
        let (evidence, mut scratch) = (Observation::<N, _>::evidence(reading), None);
        let (weights, scale) =
            (evidence.weights(hmm.emissions(), &mut scratch)?, power_of_two(-exponent_of(all)));
        let (spread, own) = (mul(mul(all, scale), to_each_other), signed_mul(extra_stay, scale));
        kernel::lanes!(state in N => alpha[state] = signed_add(spread, signed_mul(own, alpha[state])));
        if transitions.shape().has_end {
            kernel::lanes!(state in N => alpha[state] = mul(alpha[state], signed_add(1.0, -transitions.ending()[state])));
        }
        kernel::weigh(&mut alpha, weights.values);
        all = kernel::sum(&alpha);
        if !evidence.says_nothing::<E>() {
            lead =
                signed_add(lead, signed_add(exponent_of(all).saturating_add(weights.exponent) as f32, -pace));
        }
        if lead < HOPELESS_LEAD {
            return None;
        }
    }
    Some(lead)
}
