//! The backward recursion, βₜ(i) = Σⱼ aᵢⱼ wₜ₊₁(j) with w = b β, against stored rows of α.
//!
//! It keeps one w, and hands γ and ξ to a [`Sink`] as it goes. w takes the shifts that α took, so
//! that Σ α β stays put.

use core::ops::Range;

use super::{Course, Form, Gamma, Rows, Sink, Vector, View, Xi, forward::Advance};
use crate::model::{Chain, Hmm, Observation};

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

/// Goes back through the `steps` of `course`, whose rows end just before slot `slots_end`. `ahead`
/// is the w of the step after them, and becomes that of their first. If it is empty, they end the course.
/// `beta` is scratch.
///
/// `None` only if the rows or the observations are not all there.
#[inline(never)]
pub fn run<S: Sink<N>, const N: usize, const M: usize>(
    course: &Course<'_, impl Observation<N>, N, M>,
    rows: &mut Rows<'_, N>,
    steps: Range<usize>,
    slots_end: usize,
    ahead: &mut Vector<N>,
    beta: &mut Vector<N>,
    sink: &mut S,
) -> Option<()> {
    let (mut t, mut slot) = (steps.end, slots_end);
    while t > steps.start {
        let mut count = 1;
        if ahead.form == Form::Shared {
            count = (t - steps.start).min((t - 1) % ANCHOR_PERIOD + 1);
            count = if S::TAKES_MOVES { count.min(rows.spare.len().max(1)) } else { count };
            (t, slot) = (t - count, slot.wrapping_sub(count));
            let (alphas, shifts) = (rows.values.get(slot..)?.get(..count)?, rows.shifts.get(slot..)?);
            let observations = course.observations.get(t..)?;
            run_plain(
                course.hmm,
                t,
                alphas,
                shifts,
                observations,
                rows.spare,
                &mut ahead.values,
                beta,
                sink,
            )?;
        } else {
            (t, slot) = (t - 1, slot.wrapping_sub(1));
            run_one(course, t, rows.get(slot)?, *rows.shifts.get(slot)?, ahead, beta, sink)?;
        }
        if t.is_multiple_of(ANCHOR_PERIOD) && t > 0 {
            ahead.anchor(rows.get(slot)?.dot(beta.view()));
        }
        sink.passed(t, count);
    }
    Some(())
}

/// One step in general form, which is also how every sequence ends.
#[inline(never)]
fn run_one<S: Sink<N>, const N: usize, const M: usize>(
    course: &Course<'_, impl Observation<N>, N, M>,
    t: usize,
    alpha: View<'_, N>,
    shift: i32,
    ahead: &mut Vector<N>,
    beta: &mut Vector<N>,
    sink: &mut S,
) -> Option<()> {
    let is_last = ahead.form == Form::Empty;
    if S::TAKES_MOVES && !is_last {
        sink.one_move(t, &Xi { alpha, ahead: ahead.view() });
    }
    let chain = Chain { start: course.finish, ..course.hmm.backwards() };
    step(course.hmm, &chain, t, alpha, shift, course.observations.get(t)?, ahead, beta, sink)?;
    if is_last {
        sink.last(Gamma { alpha, beta: beta.view(), is_plain: false });
    }
    ahead.settle(course.form);
    Some(())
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
) -> Option<()> {
    let count = alphas.len();
    let (shifts, observations) = (shifts.get(..count)?, observations.get(..count)?);
    let aheads = spare.get_mut(..if S::TAKES_MOVES { count } else { 0 })?;
    let (mut w, mut beta) = (*ahead, *ahead);
    for index in (0..count).rev() {
        if let Some(kept) = aheads.get_mut(index) {
            *kept = w;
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
        )?;
    }
    (*ahead, earliest.values, earliest.levels) = (w, beta, [0; N]);
    sink.moves(first, alphas, aheads);
    Some(())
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
) -> Option<()> {
    let (evidence, mut scratch) = (observation.evidence(), None);
    let emission = evidence.emission(&hmm.table().emission, &mut scratch)?;
    w.retreat(beta, &chain.under(evidence), alpha, emission.likelihoods, shift);
    sink.state(t, evidence, Gamma { alpha, beta: beta.view(), is_plain: W::IS_PLAIN });
    Some(())
}
