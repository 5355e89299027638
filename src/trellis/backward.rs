//! The backward recursion, βₜ(i) = Σⱼ aᵢⱼ wₜ₊₁(j) with w = b β, against stored α rows.
//!
//! It keeps one w, called `ahead`, and hands γ's and ξ's factors to a [`Sink`] as it goes. β takes
//! the shifts that α took, so that Σ α β stays put.

use super::Vector;
use crate::{
    kernel,
    model::{Evidence, Hmm, Observation},
};

/// Rounding makes Σ α β drift, so β is scaled against α this often. The places depend on t alone,
/// which is why the size of the workspace and pauses change no bit.
const ANCHOR_PERIOD: usize = 64;

/// What is done with the posteriors, from the last step to the first.
pub trait Sink<const N: usize> {
    /// Whether [`pairs`](Self::pairs) is to be called.
    const TAKES_PAIRS: bool = false;

    /// γₜ = α β
    #[inline(always)]
    fn state<V: Vector<N>>(&mut self, _t: usize, _evidence: Evidence<'_, N>, _alpha: &V, _beta: &V) {}

    /// ξₜ = α A w for the steps from `first` on.
    #[inline(always)]
    fn pairs<V: Vector<N>>(&mut self, _first: usize, _alphas: &[V], _aheads: &mut [V]) {}

    /// γ of the last step, once more.
    #[inline(always)]
    fn last<V: Vector<N>>(&mut self, _alpha: &V, _beta: &V) {}

    /// The pass is complete, and `ahead` is w of the first step.
    #[inline(always)]
    fn close<V: Vector<N>>(&mut self, _ahead: &V) {}
}

impl<const N: usize> Sink<N> for () {}

/// Consecutive steps whose α rows are in memory.
pub struct Stretch<'a, V, O> {
    /// The position of the first of them.
    pub first: usize,
    pub alphas: &'a [V],
    pub shifts: &'a [i16],
    pub observations: &'a [O],
}

impl<V, O> Clone for Stretch<'_, V, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V, O> Copy for Stretch<'_, V, O> {}

impl<'a, V, O> Stretch<'a, V, O> {
    /// The first `length` of these steps, placed so that [`run`] begins by anchoring.
    #[inline]
    pub fn anchored(alphas: &'a [V], shifts: &'a [i16], observations: &'a [O], length: usize) -> Self {
        let mut stretch = Self { first: length.wrapping_neg() % ANCHOR_PERIOD, alphas, shifts, observations };
        stretch.split_off(stretch.first + length);
        stretch
    }

    /// The position after the last step.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.first + self.alphas.len()
    }

    /// Cuts off the steps from position `t` on, and returns them.
    #[inline(always)]
    pub fn split_off(&mut self, t: usize) -> Self {
        #[inline(always)]
        fn tail<'a, T>(slice: &mut &'a [T], at: usize) -> &'a [T] {
            slice.split_off(at..).unwrap_or_default()
        }
        let kept = t.saturating_sub(self.first);
        Self {
            first: self.first + kept,
            alphas: tail(&mut self.alphas, kept),
            shifts: tail(&mut self.shifts, kept),
            observations: tail(&mut self.observations, kept),
        }
    }
}

/// Takes the last step off `stretch`, which ends the sequence with β_T = `finish`. Returns its w.
#[inline(never)]
pub fn begin<V: Vector<N>, O: Observation<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    stretch: &mut Stretch<'_, V, O>,
    finish: &[f32; N],
    sink: &mut impl Sink<N>,
) -> V {
    let last = stretch.split_off(stretch.end().saturating_sub(1));
    let mut beta = V::from_plain(finish);
    let ([alpha], [shift], [observation]) = (last.alphas, last.shifts, last.observations) else {
        return beta;
    };
    V::anchor(alpha, &mut beta, &mut V::from_plain(&[0.0; N]));
    sink.last(alpha, &beta);
    let mut w = beta;
    visit(hmm, last.first, alpha, *shift, observation, &mut w, sink, |w, weights| {
        w.weigh(weights);
        beta
    });
    w
}

/// Scales `ahead`, the w of the step after `alpha`, so that their posteriors sum to one.
#[inline(never)]
fn anchor<V: Vector<N>, const N: usize, const M: usize>(hmm: &Hmm<N, M>, alpha: &V, ahead: &mut V) {
    V::anchor(alpha, &mut ahead.through(hmm.backwards().links), ahead);
}

/// Goes back through `stretch`. `ahead` is the w of the step after it, and becomes that of its first.
#[inline(never)]
pub fn run<V: Vector<N>, O: Observation<N>, S: Sink<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    mut stretch: Stretch<'_, V, O>,
    ahead: &mut V,
    sink: &mut S,
) {
    V::with_chunk(
        #[inline(always)]
        |aheads| {
            let period = if S::TAKES_PAIRS { aheads.len() } else { ANCHOR_PERIOD };
            while let Some(alpha) = stretch.alphas.last() {
                let end = stretch.end();
                if end.is_multiple_of(ANCHOR_PERIOD) {
                    anchor(hmm, alpha, ahead);
                }
                let steps = stretch.split_off((end - 1) & !(period - 1));
                retreat(hmm, steps, ahead, aheads, sink);
                if let Some(aheads) = aheads.get_mut(..steps.alphas.len()).filter(|_| S::TAKES_PAIRS) {
                    sink.pairs(steps.first, steps.alphas, aheads);
                }
            }
        },
    );
}

/// Goes back through `steps`, and keeps the w after each in `aheads` if the sink wants them.
#[inline(always)]
fn retreat<V: Vector<N>, S: Sink<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    steps: Stretch<'_, V, impl Observation<N>>,
    ahead: &mut V,
    aheads: &mut [V],
    sink: &mut S,
) {
    let Stretch { first, alphas, shifts, observations } = steps;
    let length = alphas.len();
    if shifts.len() != length || observations.len() != length || (S::TAKES_PAIRS && aheads.len() < length) {
        return;
    }
    let mut w = *ahead;
    for index in (0..length).rev() {
        if S::TAKES_PAIRS {
            aheads[index] = w;
        }
        let links = hmm.backwards().links;
        let step = core::convert::identity(
            #[inline(always)]
            |w: &mut V, weights: &[f32; N]| w.retreat(links, weights),
        );
        visit(hmm, first + index, &alphas[index], shifts[index], &observations[index], &mut w, sink, step);
    }
    *ahead = w;
}

/// Makes `w` that of step `t` and reports γₜ. `step` weighs it by the emission, and returns βₜ.
#[inline(always)]
#[expect(clippy::too_many_arguments)]
fn visit<V: Vector<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    t: usize,
    alpha: &V,
    shift: i16,
    observation: &impl Observation<N>,
    w: &mut V,
    sink: &mut impl Sink<N>,
    step: impl FnOnce(&mut V, &[f32; N]) -> V,
) {
    let mut scratch = [0.0; N];
    let evidence = observation.evidence();
    // The forward pass has refused every invalid observation.
    let Some(emission) = evidence.emission(&hmm.table().emission, &mut scratch) else { return };
    sink.state(t, evidence, alpha, &step(w, emission.likelihoods));
    if shift != 0 {
        kernel::rarely();
        w.shift(shift);
    }
}
