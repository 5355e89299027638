//! One number for each state, and what is done with such a vector between steps.

use crate::{
    Probability,
    kernel::{self, Wide},
    model::{Hmm, Observation},
    number::power_of_two,
};

/// β is scaled so that Σ α β is this, which keeps the products of a shared scale normal numbers.
pub const ANCHORED: f32 = power_of_two(20);

/// How the states of a vector are scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Not at all: no step has been taken.
    Empty = 0,
    /// All alike. Every level is zero.
    Shared,
    /// Each entry is a tidy [`Wide`].
    PerState,
}

impl Form {
    /// The quickest form that is right for all of `observations`.
    #[inline(always)]
    pub fn of<const N: usize, const M: usize>(hmm: &Hmm<N, M>, observations: &[impl Observation<N>]) -> Self {
        let shared = hmm.shares_scale() && observations.iter().all(|each| each.evidence().shares_scale());
        if shared { Self::Shared } else { Self::PerState }
    }
}

/// α, β, or w = b β, up to a power of two that the caller keeps.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Vector<const N: usize> {
    pub values: [f32; N],
    pub levels: [i32; N],
    pub form: Form,
}

/// A vector, wherever it is stored.
#[derive(Clone, Copy)]
pub struct View<'a, const N: usize> {
    pub values: &'a [f32; N],
    pub levels: &'a [i32; N],
}

impl<'a, const N: usize> View<'a, N> {
    #[inline(always)]
    pub const fn plain(values: &'a [f32; N]) -> Self {
        Self { values, levels: const { &[0; N] } }
    }

    #[inline(always)]
    pub fn entry(self, state: usize) -> Wide {
        match (self.values.get(state), self.levels.get(state)) {
            (Some(&value), Some(&level)) => Wide { value, level },
            _ => Wide::ZERO,
        }
    }

    /// Σᵢ self(i) other(i), as a tidy number.
    #[inline(never)]
    pub fn dot(self, other: Self) -> Wide {
        let mut sum = Wide::ZERO;
        for state in 0..N {
            sum = sum.plus_unaligned(self.entry(state).times_wide(other.entry(state)).tidy());
        }
        sum.tidy()
    }
}

impl<const N: usize> Vector<N> {
    pub const EMPTY: Self = Self { values: [0.0; N], levels: [0; N], form: Form::Empty };

    #[inline(always)]
    pub const fn view(&self) -> View<'_, N> {
        View { values: &self.values, levels: &self.levels }
    }

    /// Takes any finite `values` that are not negative.
    #[inline(always)]
    pub fn set(&mut self, values: &[f32; N]) {
        (self.values, self.levels) = (*values, [0; N]);
        self.separate();
    }

    /// Gives each state a scale of its own.
    #[inline(always)]
    pub fn separate(&mut self) {
        self.shift(0);
    }

    /// Goes from a scale for each state to `form`. Sharing a scale flushes states that are far
    /// behind, which is safe where one is in use, since the next transition refills them.
    #[inline(always)]
    pub fn settle(&mut self, form: Form) {
        if form == Form::Shared {
            self.flatten();
        }
    }

    #[inline(never)]
    fn flatten(&mut self) {
        (0..N).for_each(|state| self.put(state, Wide { value: self.view().entry(state).to_f32(), level: 0 }));
        self.form = Form::Shared;
    }

    /// A copy that makes no call to `memcpy`, which takes several times as long.
    #[inline(always)]
    pub fn copy(&self) -> Self {
        Self { values: self.values, levels: self.levels, form: self.form }
    }

    /// Multiplies by 2^(64 `levels`), and gives each state a scale of its own.
    #[inline(never)]
    pub fn shift(&mut self, levels: i32) {
        for state in 0..N {
            let entry = self.view().entry(state).tidy();
            self.put(state, if levels == 0 { entry } else { entry.raised(levels) });
        }
        self.form = Form::PerState;
    }

    /// Scales this so that Σ α β comes to [`ANCHORED`], where it is now `joint`.
    #[inline(never)]
    pub fn anchor(&mut self, joint: Wide) {
        let (factor, form) = (anchoring(joint), core::mem::replace(&mut self.form, Form::PerState));
        (0..N).for_each(|state| self.put(state, self.view().entry(state).times_wide(factor).tidy()));
        self.settle(form);
    }

    /// Becomes β of a sequence's last step, `finish`, anchored against its `alpha`.
    #[inline(always)]
    pub fn set_ending(&mut self, finish: &[f32; N], alpha: View<'_, N>) {
        self.set(finish);
        self.anchor(alpha.dot(self.view()));
    }

    /// Becomes zero but for `state`, and anchored as if that entry had been one.
    #[inline]
    pub fn set_unit(&mut self, state: usize, joint: Wide, form: Form) {
        let flat =
            |entry: Wide| if form == Form::Shared { Wide { value: entry.to_f32(), level: 0 } } else { entry };
        let (zero, factor) = (flat(Wide::ZERO), flat(anchoring(joint)));
        (0..N).for_each(|other| self.put(other, if other == state { factor } else { zero }));
        self.form = form;
    }

    /// Σᵢ self(i) weights(i) × 2^`exponent`
    #[inline(never)]
    pub fn total(&self, weights: &[f32; N], exponent: i64) -> Probability {
        if self.form == Form::Shared {
            // Less than this may have lost terms to underflow: a filter can finish under any model.
            let total = kernel::sum(&kernel::times(&self.values, weights));
            if total.to_bits() >= power_of_two(-60).to_bits() {
                return Probability::new(total, exponent);
            }
        }
        let mut wide = self.copy();
        wide.set(weights);
        self.view().dot(wide.view()).to_probability(exponent)
    }

    /// self(i) / Σ self, or zeros, for a vector whose highest level is zero. An empty one is uniform.
    #[inline]
    pub fn normalised(&self) -> [f32; N] {
        let mut plain = [0.0; N];
        for (state, value) in plain.iter_mut().enumerate() {
            *value = if self.form == Form::Empty { 1.0 } else { self.view().entry(state).to_f32() };
        }
        kernel::normalised(&plain)
    }

    /// Whether every entry is within 2e-5 of the other's, relative to itself.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let close = self.values.iter().zip(&other.values).all(|(&a, &b)| kernel::are_close(a, b));
        close && self.levels.iter().zip(&other.levels).all(|(a, b)| a == b)
    }

    #[inline(always)]
    pub(super) fn put(&mut self, state: usize, entry: Wide) {
        if let (Some(value), Some(level)) = (self.values.get_mut(state), self.levels.get_mut(state)) {
            Wide { value: *value, level: *level } = entry;
        }
    }
}

/// The tidy factor that takes `joint` to [`ANCHORED`].
#[inline(always)]
fn anchoring(joint: Wide) -> Wide {
    let factor = joint.reciprocal();
    Wide { value: kernel::mul(factor.value, ANCHORED), ..factor }.tidy()
}
