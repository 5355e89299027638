//! The backward recursion, βₜ(i) = Σⱼ aᵢⱼ wₜ₊₁(j) with w = b β, against stored rows of α.
//!
//! It keeps one w, and hands γ and ξ to a [`Sink`] as it goes. w takes the shifts that α took, so
//! that Σ α β stays put.

use super::{Form, Gamma, Rows, Vector, View, Xi, forward::Advance};
use crate::model::{Chain, Evidence, Hmm, Observation};

/// Rounding makes Σ α β drift, so w is scaled against α this often. The places depend on t alone,
/// which is why the size of the workspace and pauses change no bit.
const ANCHOR_PERIOD: usize = 64;

/// A w that can become the one before it.
pub trait Retreat<const N: usize>: Advance<N> {
    /// Whether every level is known to be zero.
    const IS_PLAIN: bool;

    /// beta(i) = Σⱼ aᵢⱼ self(j), and then self = weights × beta × 2^(64 `shift`). The last step of a
    /// sequence takes β from the chain's start instead, and anchors it against `alpha`.
    fn retreat(
        &mut self,
        beta: &mut Self,
        chain: &Chain<'_, N>,
        alpha: View<'_, N>,
        weights: &[f32; N],
        shift: i32,
    );
}

/// What is done with the posteriors, from the last step to the first.
pub trait Sink<const N: usize> {
    /// Whether ξ is wanted.
    const TAKES_MOVES: bool = false;

    #[inline(always)]
    fn state(&mut self, _t: usize, _evidence: Evidence<'_, N>, _gamma: Gamma<'_, N>) {}

    /// The move from step `t` to the next.
    #[inline(always)]
    fn one_move(&mut self, _t: usize, _xi: &Xi<'_, N>) {}

    /// The moves out of the steps from `first` on, under a shared scale.
    #[inline(always)]
    fn moves(&mut self, first: usize, alphas: &[[f32; N]], aheads: &mut [[f32; N]]) {
        for (index, (alpha, ahead)) in alphas.iter().zip(aheads).enumerate() {
            self.one_move(first + index, &Xi { alpha: View::plain(alpha), ahead: View::plain(ahead) });
        }
    }

    /// γ of the sequence's last step, once more.
    #[inline(always)]
    fn last(&mut self, _gamma: Gamma<'_, N>) {}

    /// The `count` steps from `first` on are done.
    #[inline(always)]
    fn passed(&mut self, _first: usize, _count: usize) {}

    /// The pass is complete, and `ahead` is w of the first step.
    #[inline(always)]
    fn close(&mut self, _ahead: &Vector<N>) {}
}

impl<const N: usize> Sink<N> for () {}

/// Consecutive steps whose rows are in memory.
pub struct Stretch<'a, O, const N: usize> {
    /// The position of the first of them.
    pub first: usize,
    pub alphas: Rows<'a, N>,
    pub observations: &'a [O],
    /// Room for a run of w under a shared scale: ξ is summed more quickly over several steps at once.
    pub spare: &'a mut [[f32; N]],
}

/// Goes back through `stretch`. `ahead` is the w of the step after it, and becomes that of its
/// first. If it is empty, the stretch ends a sequence, with β_T = `finish`.
#[inline(never)]
pub fn run<S: Sink<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    finish: &[f32; N],
    stretch: &mut Stretch<'_, impl Observation<N>, N>,
    ahead: &mut Vector<N>,
    sink: &mut S,
) {
    let (form, mut beta, mut least_spare) = (stretch.alphas.form(), Vector::EMPTY, [[0.0; N]]);
    let spare = if stretch.spare.is_empty() { &mut least_spare } else { &mut *stretch.spare };
    let mut left = stretch.observations.len();
    while left > 0 {
        let is_last = ahead.form == Form::Empty;
        let is_plain = form == Form::Shared && !is_last;
        let to_anchor = (stretch.first + left - 1) % ANCHOR_PERIOD + 1;
        let count = if is_plain {
            left.min(to_anchor).min(if S::TAKES_MOVES { spare.len() } else { left })
        } else {
            1
        };
        left -= count;
        let (t, alphas) = (stretch.first + left, stretch.alphas.part(left..left + count));
        let (Some(observations), Some((alpha, shift))) =
            (stretch.observations.get(left..left + count), alphas.get(0))
        else {
            return;
        };
        if is_plain {
            run_plain(
                hmm,
                t,
                alphas.values,
                alphas.shifts,
                observations,
                spare,
                &mut ahead.values,
                &mut beta,
                sink,
            );
        } else if let [observation] = observations {
            if S::TAKES_MOVES && !is_last {
                sink.one_move(t, &Xi { alpha, ahead: ahead.view() });
            }
            step(
                hmm,
                &Chain { start: finish, ..hmm.backwards() },
                t,
                alpha,
                shift,
                observation,
                ahead,
                &mut beta,
                sink,
            );
            if is_last {
                sink.last(Gamma { alpha, beta: beta.view(), is_plain: false });
                ahead.settle(form);
            }
        }
        if t.is_multiple_of(ANCHOR_PERIOD) && t > 0 {
            ahead.anchor(alpha.dot(beta.view()));
        }
        sink.passed(t, count);
    }
}

/// Goes back through steps that share a scale, and leaves β of the first of them in `earliest`.
#[inline(never)]
#[expect(clippy::too_many_arguments, reason = "as arguments, the slices are known not to overlap")]
fn run_plain<S: Sink<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    first: usize,
    alphas: &[[f32; N]],
    shifts: &[i32],
    observations: &[impl Observation<N>],
    spare: &mut [[f32; N]],
    ahead: &mut [f32; N],
    earliest: &mut Vector<N>,
    sink: &mut S,
) {
    let count = alphas.len();
    if shifts.len() < count || observations.len() < count || (S::TAKES_MOVES && spare.len() < count) {
        return;
    }
    let (mut w, mut beta) = (*ahead, *ahead);
    for index in (0..count).rev() {
        if S::TAKES_MOVES {
            spare[index] = w;
        }
        let (alpha, observation) = (View::plain(&alphas[index]), &observations[index]);
        step(
            hmm,
            &hmm.backwards(),
            first + index,
            alpha,
            shifts[index],
            observation,
            &mut w,
            &mut beta,
            sink,
        );
    }
    (*ahead, earliest.values, earliest.levels) = (w, beta, [0; N]);
    if S::TAKES_MOVES {
        sink.moves(first, alphas, &mut spare[..count]);
    }
}

/// Makes `w` and `beta` those of step `t`, and reports γₜ.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "it is always inlined")]
fn step<W: Retreat<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    chain: &Chain<'_, N>,
    t: usize,
    alpha: View<'_, N>,
    shift: i32,
    observation: &impl Observation<N>,
    w: &mut W,
    beta: &mut W,
    sink: &mut impl Sink<N>,
) {
    let (evidence, mut scratch) = (observation.evidence(), [0.0; N]);
    // The forward pass has refused every invalid observation.
    if let Some(emission) = evidence.emission(&hmm.table().emission, &mut scratch) {
        w.retreat(beta, chain, alpha, emission.likelihoods, shift);
        sink.state(t, evidence, Gamma { alpha, beta: beta.view(), is_plain: W::IS_PLAIN });
    }
}
