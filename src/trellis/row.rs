//! One row of the trellis: a number for each state, and how those numbers are scaled.

use bytemuck::{Pod, Zeroable};

use crate::{
    kernel::{self, ExtendedF32},
    number::power_of_two,
};

/// Levels stop this far below the highest, 3e10 bits, so that no stream is long enough to wrap them.
pub const LOWEST_LEVEL: i32 = -0x3c00_0000;

/// What a `level` becomes when the level `top` is made zero.
#[inline(always)]
pub fn lowered_level(level: i32, top: i32) -> i32 {
    level.saturating_sub(top).max(LOWEST_LEVEL)
}

/// The number of each state is its value × 2^(32 × its level), times a power of two that the caller keeps.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Row<const N: usize> {
    pub values: [f32; N],
    /// In a row that has no levels, this may hold the weights of its step, which are slow to work out again.
    pub levels: [i32; N],
    pub tag: Tag,
}

/// How a row was made. The backward pass goes back the same way.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Tag {
    pub kind: Kind,
    /// A plain step multiplied every value by 2 to this power.
    pub shift: i8,
    /// How many folded steps came before this one in its run.
    pub steps_before: u8,
    /// How many more can be taken before the values must be looked at.
    pub safe_steps: u8,
}

/// It is no `enum`, since a workspace may hold any bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Kind(u8);

impl Kind {
    const IS_PLAIN: u8 = 1;
    const HAS_LEVELS: u8 = 2;
    const IS_FOLDED: u8 = 4;
    const IS_SHARED: u8 = 8;

    /// Before the first step.
    pub const EMPTY: Self = Self(0);
    /// Made by a step on extended numbers, and so normalised. Its highest level is zero, and a zero has the lowest.
    pub const EXTENDED: Self = Self(Self::HAS_LEVELS);
    /// The same, and then given a shared scale.
    pub const FIRST_SHARED: Self = Self(Self::IS_SHARED);
    /// Made by a plain step under a shared scale.
    pub const SHARED: Self = Self(Self::IS_SHARED | Self::IS_PLAIN);
    /// Made by a folded step, with other levels than the row before it has.
    pub const FIRST_FOLDED: Self = Self(Self::HAS_LEVELS | Self::IS_FOLDED);
    /// Made by a folded step, with the same levels.
    pub const FOLDED: Self = Self(Self::HAS_LEVELS | Self::IS_FOLDED | Self::IS_PLAIN);

    /// Whether plain f32 arithmetic leads from the values of the row before to those of this one.
    pub const fn is_plain(self) -> bool {
        self.0 & Self::IS_PLAIN != 0
    }

    /// If not, every level is zero.
    pub const fn has_levels(self) -> bool {
        self.0 & Self::HAS_LEVELS != 0
    }

    pub const fn is_shared(self) -> bool {
        self.0 & Self::IS_SHARED != 0
    }

    pub const fn is_folded(self) -> bool {
        self.0 & Self::IS_FOLDED != 0
    }
}

impl PartialEq for Tag {
    /// One comparison, in place of four.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        bytemuck::must_cast_ref::<_, u32>(self) == bytemuck::must_cast_ref(other)
    }
}

impl Tag {
    pub const fn of(kind: Kind) -> Self {
        Self { kind, shift: 0, steps_before: 0, safe_steps: 0 }
    }
}

/// A row, wherever it is stored.
#[derive(Clone, Copy)]
pub struct RowRef<'a, const N: usize> {
    pub values: &'a [f32; N],
    pub levels: &'a [i32; N],
}

impl<const N: usize> Row<N> {
    /// All zero bytes.
    pub const EMPTY: Self = Self { values: [0.0; N], levels: [0; N], tag: Tag::of(Kind::EMPTY) };
    /// A row of zeros, which no step can leave.
    pub const IMPOSSIBLE: Self = Self { tag: Tag::of(Kind::EXTENDED), ..Self::EMPTY };

    pub fn is_empty(&self) -> bool {
        self.tag.kind == Kind::EMPTY
    }

    pub fn numbers(&self) -> RowRef<'_, N> {
        if self.tag.kind.has_levels() {
            RowRef { values: &self.values, levels: &self.levels }
        } else {
            RowRef::plain(&self.values)
        }
    }

    /// self(i) other(i), scaled to sum to one. `None` if all are zero.
    #[inline(always)]
    pub fn shares_with(&self, other: &Self) -> Option<[f32; N]> {
        if self.tag.kind.is_shared() && other.tag.kind.is_shared() {
            let products = kernel::times(&self.values, &other.values);
            // Beside this much, a product that underflows is negligible.
            if kernel::sum(&products).to_bits() >= power_of_two(-90).to_bits() {
                return Some(kernel::normalised(&products));
            }
        }
        self.numbers().shares_with(other.numbers())
    }

    /// `*self = *source`, which would link `memmove`.
    pub fn set(&mut self, source: &Self) {
        kernel::copy(&mut self.values, &source.values);
        kernel::copy(&mut self.levels, &source.levels);
        self.tag = source.tag;
    }
}

impl<'a, const N: usize> RowRef<'a, N> {
    /// Any finite `values` that are not negative.
    pub const fn plain(values: &'a [f32; N]) -> Self {
        Self { values, levels: const { &[0; N] } }
    }

    /// The number of a state. It is not normalised.
    pub fn get(self, state: usize) -> ExtendedF32 {
        match (self.values.get(state), self.levels.get(state)) {
            (Some(&value), Some(&level)) => ExtendedF32 { value, level },
            _ => ExtendedF32::ZERO,
        }
    }

    /// Σᵢ self(i) weights(i)
    #[inline(never)]
    pub fn dot(self, weights: &[f32; N]) -> ExtendedF32 {
        let terms = weights.iter().enumerate().map(|(state, &weight)| self.get(state).times(weight));
        terms.fold(ExtendedF32 { value: 0.0, level: 0 }, ExtendedF32::plus)
    }

    /// As [`Row::shares_with`], on extended numbers.
    #[inline(never)]
    pub fn shares_with(self, other: Self) -> Option<[f32; N]> {
        let products: [_; N] = core::array::from_fn(|state| self.get(state).times_extended(other.get(state)));
        let total = products.iter().copied().fold(ExtendedF32::ZERO, ExtendedF32::plus);
        (!total.is_zero()).then(|| kernel::normalised(&products.map(|product| product.value_at(total.level))))
    }
}
