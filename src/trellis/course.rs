//! What a pass runs over.

use super::{Form, Vector};
use crate::model::{Hmm, Observation};

/// Observations under a model, and what lies on either side of them.
pub struct Course<'a, O, const N: usize, const M: usize> {
    pub hmm: &'a Hmm<N, M>,
    pub observations: &'a [O],
    pub form: Form,
    /// α before the first observation; empty if that starts a sequence.
    pub before: &'a Vector<N>,
    /// β of the last observation.
    pub finish: &'a [f32; N],
}

impl<'a, O: Observation<N>, const N: usize, const M: usize> Course<'a, O, N, M> {
    /// A sequence from its start to its end.
    #[inline(always)]
    pub fn whole(hmm: &'a Hmm<N, M>, observations: &'a [O], form: Form) -> Self {
        Self { hmm, observations, form, before: const { &Vector::EMPTY }, finish: hmm.ending() }
    }
}
