//! β and w of one step, and the ways from one to the other that serve every scaling.

use crate::{
    kernel::{self, ExtendedF32},
    model::{Emissions, Entry, ExtendedWeights, Observation, Transitions},
    number::{power_of_two, shifted},
    trellis::{
        Gamma, Row, RowRef, Scaling,
        posteriors::ANCHOR,
        row::{Step, Tag},
    },
};

/// Where a backward pass stands: β and w of the step that it took last.
#[derive(Clone, Debug)]
pub struct Beta<const N: usize> {
    pub(super) values: [f32; N],
    /// Empty before the last step of a segment. If it is folded, its exponents are those of α.
    pub(super) weighted: Row<N>,
    /// Whether the forward pass came to that step on plain numbers.
    pub(super) is_plain: bool,
}

impl<const N: usize> Beta<N> {
    /// Before the last step of a segment. It is all zero bytes.
    pub const EMPTY: Self = Self { values: [0.0; N], weighted: Row::EMPTY, is_plain: false };

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.weighted.tag, self.is_plain) = (Tag::EMPTY, false);
    }

    pub fn is_empty(&self) -> bool {
        self.weighted.is_empty()
    }

    /// γ of the step whose `alpha` this has reached.
    #[inline(always)]
    pub fn gamma<'a>(&'a self, alpha: &'a [f32; N]) -> Gamma<'a, N> {
        Gamma { alpha, beta: &self.values }
    }

    /// β(i) = `ending`(i), for the last step.
    #[inline(never)]
    pub fn set_ending(&mut self, alpha: RowRef<'_, N>, ending: &[f32; N]) {
        let factor = anchoring(alpha.dot(ending));
        for (state, (value, &end)) in self.values.iter_mut().zip(ending).enumerate() {
            *value = if alpha.values[state].to_bits() == 0 {
                0.0
            } else {
                alpha.times_unit(state, factor.times(end))
            };
        }
    }

    /// Starts from knowing that the step after `alpha` is in `state`. `arrivals` are the moves into it.
    pub fn set_next_state(&mut self, state: usize, alpha: RowRef<'_, N>, arrivals: &[f32; N], next: Tag) {
        self.weighted.set_impossible();
        self.weighted.put(state, anchoring(alpha.dot(arrivals)));
        self.is_plain = matches!(next.step(), Step::Plain { .. });
    }

    /// β(i) = Σⱼ aᵢⱼ w(j) for the step of `alpha`, on extended numbers. `each_move` is given α(i) times each term.
    #[inline(always)]
    pub fn step_back(
        &mut self,
        transitions: &impl Transitions<N>,
        alpha: RowRef<'_, N>,
        mut each_move: impl FnMut(usize, Entry, f32),
    ) {
        if self.weighted.tag.scaling() == Scaling::Shared {
            self.weighted.extend();
        }
        for (from, value) in self.values.iter_mut().enumerate() {
            *value = 0.0;
            if alpha.values[from].to_bits() == 0 {
                continue;
            }
            transitions.for_each_target(from, |entry, probability| {
                let ahead = self.weighted.as_ref().get(entry.to);
                if !alpha.vanishes_with(from, ahead) {
                    let onward = alpha.times_unit(from, ahead.times(probability));
                    *value = kernel::add(*value, onward);
                    each_move(from, entry, kernel::mul(alpha.values[from], onward));
                }
            });
        }
    }

    /// Scales β so that Σ α β is [`ANCHOR`] again.
    #[inline(always)]
    pub(super) fn anchor(&mut self, alpha: &[f32; N]) {
        let joint = kernel::sum(&kernel::times(alpha, &self.values));
        kernel::scale(&mut self.values, ANCHOR / f32::from_bits(joint.to_bits().max(1f32.to_bits())));
    }

    /// w = b β, in the scale that the step into `alpha` began with.
    #[inline(never)]
    pub(super) fn weigh<E: Emissions<N>>(
        &mut self,
        emissions: &E,
        observation: &impl Observation<N, E::Reading>,
        alpha: RowRef<'_, N>,
    ) -> Option<()> {
        let (evidence, step, mut scratch) = (observation.evidence(), alpha.tag.step(), (None, None));
        self.is_plain = !matches!(step, Step::Extended { .. });
        let weights = if self.is_plain {
            ExtendedWeights::plain(evidence.weights(emissions, &mut scratch.0)?.values)
        } else {
            evidence.extended_weights(emissions, &mut scratch)?
        };
        match (step, alpha.tag.scaling()) {
            (Step::Plain { shift }, Scaling::Shared) => {
                (self.weighted.values, self.weighted.tag) =
                    (kernel::times(&self.values, weights.values), Tag::SHARED_PLAIN);
                if shift != 0 {
                    kernel::scale(&mut self.weighted.values, power_of_two(shift));
                }
            }
            (Step::Plain { shift }, _) => {
                self.weigh_shifted(alpha.values, weights.values, shift);
                kernel::copy(&mut self.weighted.exponents, alpha.exponents);
                self.weighted.tag = Tag::FOLDED_PLAIN;
            }
            (Step::Refolded, _) => self.weigh_extended(alpha, weights, 0),
            (Step::Extended { shift }, _) => self.weigh_extended(alpha, weights, shift),
        }
        Some(())
    }

    /// w = b β 2^`shift`, for a folded row of `alpha` that was shifted after its step.
    #[inline(never)]
    pub(super) fn weigh_shifted(&mut self, alpha: &[f32; N], weights: &[f32; N], shift: i32) {
        for state in 0..N {
            // The shift comes first, or the product might underflow. Where α is zero it might overflow.
            let value = match shift {
                0 => self.values[state],
                _ if alpha[state].to_bits() == 0 => 0.0,
                _ => shifted(self.values[state], shift),
            };
            self.weighted.values[state] = kernel::mul(value, weights[state]);
        }
    }

    #[inline(never)]
    fn weigh_extended(&mut self, alpha: RowRef<'_, N>, weights: ExtendedWeights<'_, N>, shift: i32) {
        for (state, &value) in self.values.iter().enumerate() {
            let (levels, bits) = alpha.unit(state);
            let mut weighted = ExtendedF32::ZERO;
            if alpha.values[state].to_bits() != 0 && value.to_bits() != 0 {
                let beta = if bits == 0 {
                    ExtendedF32::new(value)
                } else {
                    ExtendedF32::with_exponent(value, -bits)
                };
                weighted = weights.weigh(state, beta).raised(shift.saturating_sub(levels));
            }
            self.weighted.put(state, weighted);
        }
        self.weighted.tag = Tag::extended(0);
    }

    /// Turns an extended w into plain numbers, for a plain step back to `alpha`.
    #[inline(never)]
    pub(super) fn take_scaling_of(&mut self, alpha: RowRef<'_, N>) {
        for state in 0..N {
            self.weighted.values[state] = alpha.times_unit(state, self.weighted.as_ref().get(state));
        }
        let is_folded = alpha.tag.scaling() == Scaling::Folded;
        kernel::copy(&mut self.weighted.exponents, alpha.exponents);
        self.weighted.tag = if is_folded { Tag::FOLDED_PLAIN } else { Tag::SHARED_PLAIN };
    }

    /// Whether w is within 2e-5 of the other's in every state, relative to itself.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let (own, other) = (&self.weighted, &other.weighted);
        let is_close = own.values.iter().zip(&other.values).all(|(&a, &b)| kernel::are_close(a, b));
        let mut levels = own.exponents.iter().zip(&other.exponents);
        is_close && (own.tag.scaling() == Scaling::Shared || levels.all(|(a, b)| a == b))
    }
}

/// The normalised factor that takes `joint` to [`ANCHOR`].
#[inline(always)]
fn anchoring(joint: ExtendedF32) -> ExtendedF32 {
    let factor = joint.reciprocal();
    ExtendedF32 { value: kernel::mul(factor.value, ANCHOR), ..factor }.normalised()
}
