//! Adding the depths of a reading to Viterbi's scores, in 32 bits.
//!
//! A depth is rounded to a whole *unit*, which leaves its low bits free for a score's tag. Rounding up could overflow,
//! so each is made one unit too small, and the unit comes back when the least sum is taken out.

use super::{TAG_MASK, gaussian::DEPTH_PLACES, lanes};

const UNIT: u32 = TAG_MASK + 1;
/// What a depth loses before its low bits are cleared. Every depth is larger.
const ROUNDING: u32 = UNIT - TAG_MASK / 2;
/// A *beam* is the highest that a score may be. One DSP instruction can apply this one.
pub const QUICK_BEAM: u32 = (1 << 30) - UNIT;

/// Adds each depth to its score, takes a whole number of bits out of all, and returns it. A score that is then over
/// the `BEAM` becomes that, with a tag of all ones. `None`, with nothing changed, if a depth that did not fit its word
/// may be within the beam, or there is no bit to take out.
#[inline(always)]
pub fn add_depths<const N: usize, const BEAM: u32>(row: &mut [u32; N], depths: &[u32; N]) -> Option<i32> {
    let fits = |bits: &u32| (1..(u32::MAX - BEAM) >> DEPTH_PLACES).contains(bits);
    if const { cfg!(microhmm_instructions = "dsp") && BEAM == QUICK_BEAM } {
        // These chips saturate only signed sums, so the sums count from `i32::MIN`. No score reaches 2³¹.
        const ORIGIN: u32 = i32::MIN as u32;
        let (mut sums, mut least) = ([0; N], i32::MAX);
        lanes!(j in N => {
            let entry = depths[j].wrapping_sub(ORIGIN + ROUNDING) & !TAG_MASK;
            sums[j] = (row[j] as i32).saturating_add(entry as i32);
            least = least.min(sums[j]);
        });
        let bits = Some((least as u32 ^ ORIGIN) >> DEPTH_PLACES).filter(fits)?;
        let taken_out = (least >> DEPTH_PLACES << DEPTH_PLACES) - UNIT as i32;
        lanes!(j in N => row[j] = sums[j].saturating_sub(taken_out).clamp(0, (BEAM | TAG_MASK) as i32) as u32);
        return Some(bits as i32);
    }
    let (mut sums, mut least) = ([0; N], u32::MAX);
    lanes!(j in N => {
        sums[j] = row[j].saturating_add((depths[j] - ROUNDING) & !TAG_MASK);
        least = least.min(sums[j]);
    });
    let bits = Some(least >> DEPTH_PLACES).filter(fits)?;
    let taken_out = (bits << DEPTH_PLACES) - UNIT;
    lanes!(j in N => row[j] = (sums[j] - taken_out).min(BEAM | TAG_MASK));
    Some(bits as i32)
}
