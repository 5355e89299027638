//! One row of the trellis: a number for each state, and how those numbers are scaled.

use crate::{
    kernel::{self, ExtendedF32},
    number::power_of_two,
};

/// What the values of a row mean. All are relative to a power of two that the caller keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    /// Each value is the number itself.
    Shared,
    /// Each number is its value times 2^exponent. The exponents hold for a stretch of steps.
    Folded,
    /// Each value and exponent are a normalised [`ExtendedF32`] and its level.
    Extended,
}

/// How a row came from the one before it. The backward pass goes back the same way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// On plain numbers, after which every value was multiplied by 2^`shift`.
    Plain { shift: i32 },
    /// On plain numbers, after which the exponents were chosen again.
    Refolded,
    /// On extended numbers, after which every level was raised by `shift`.
    Extended { shift: i32 },
}

/// What is left of a stretch of folded rows: steps, and quarters of a bit for weights to take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    pub steps: u32,
    pub quarter_bits: u32,
}

impl Budget {
    pub const MOST_STEPS: u32 = 63;

    /// How many steps it pays for, if the weights of each take `cost`.
    #[inline(always)]
    pub fn steps_at(self, cost: u32) -> usize {
        self.steps.min(self.quarter_bits / cost.max(1)) as usize
    }

    /// What is left after `steps` that it pays for. It ends once it would not pay for another such.
    #[inline(always)]
    pub fn after(self, steps: u32, cost: u32) -> Self {
        let quarter_bits = self.quarter_bits - steps * cost;
        Self { steps: if quarter_bits < cost { 0 } else { self.steps - steps }, quarter_bits }
    }
}

/// The [`Scaling`], [`Step`] and [`Budget`] of a row, in the one word that a stored row has for them.
///
/// The low two bits are the kind. A folded row has 2 bits for its step above those, then 6 and 10 for
/// its budget, and 12 for its shift. Any other has a one, so that it is not empty, and then its shift.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Tag(u32);

impl Tag {
    const EXTENDED: u32 = 0;
    const SHARED_AFTER_EXTENDED: u32 = 1;
    const SHARED_AFTER_PLAIN: u32 = 2;
    const FOLDED: u32 = 3;

    /// Before the first step.
    pub const EMPTY: Self = Self(0);
    /// A plain step within a stretch, with nothing else to note.
    pub const SHARED_PLAIN: Self = Self::shifted(Self::SHARED_AFTER_PLAIN, 0);
    pub const FOLDED_PLAIN: Self = Self(Self::FOLDED);

    const fn shifted(kind: u32, shift: i32) -> Self {
        Self((shift << 3) as u32 | 1 << 2 | kind)
    }

    pub const fn extended(shift: i32) -> Self {
        Self::shifted(Self::EXTENDED, shift)
    }

    #[inline(always)]
    pub const fn shared(step: Step) -> Self {
        match step {
            Step::Plain { shift } => Self::shifted(Self::SHARED_AFTER_PLAIN, shift),
            Step::Extended { shift } => Self::shifted(Self::SHARED_AFTER_EXTENDED, shift),
            Step::Refolded => Self::SHARED_PLAIN,
        }
    }

    /// Whether a folded row has the bits for the shift of this `step`.
    #[inline(always)]
    pub const fn can_fold(step: Step) -> bool {
        matches!(step, Step::Plain { .. } | Step::Refolded | Step::Extended { shift: -2048..2048 })
    }

    #[inline(always)]
    pub const fn folded(step: Step, budget: Budget) -> Self {
        let (step, shift) = match step {
            Step::Plain { shift } => (0, shift),
            Step::Refolded => (1, 0),
            Step::Extended { shift } => (2, shift),
        };
        Self((shift << 20) as u32 | budget.quarter_bits << 10 | budget.steps << 4 | step << 2 | Self::FOLDED)
    }

    #[inline(always)]
    pub const fn scaling(self) -> Scaling {
        match self.0 & 3 {
            Self::EXTENDED => Scaling::Extended,
            Self::FOLDED => Scaling::Folded,
            _ => Scaling::Shared,
        }
    }

    #[inline(always)]
    pub const fn step(self) -> Step {
        let shift = self.0 as i32 >> 3;
        match (self.0 & 3, self.0 >> 2 & 3) {
            (Self::SHARED_AFTER_PLAIN, _) => Step::Plain { shift },
            (Self::FOLDED, 0) => Step::Plain { shift: self.0 as i32 >> 20 },
            (Self::FOLDED, 1) => Step::Refolded,
            (Self::FOLDED, _) => Step::Extended { shift: self.0 as i32 >> 20 },
            _ => Step::Extended { shift },
        }
    }

    /// Only a folded row has any.
    #[inline(always)]
    pub const fn budget(self) -> Budget {
        let word = if self.0 & 3 == Self::FOLDED { self.0 } else { 0 };
        Budget { steps: word >> 4 & Budget::MOST_STEPS, quarter_bits: word >> 10 & 0x3ff }
    }

    /// Whether a folded row came by a plain step with no shift, whatever its budget.
    #[inline(always)]
    pub const fn continues_stretch(self) -> bool {
        self.0 & 0xfff0_000f == Self::FOLDED
    }
}

/// α, β, or w = b β.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Row<const N: usize> {
    pub values: [f32; N],
    /// Of no meaning under a shared scale.
    pub exponents: [i32; N],
    pub tag: Tag,
}

/// A row, wherever it is stored.
#[derive(Clone, Copy)]
pub struct RowRef<'a, const N: usize> {
    pub values: &'a [f32; N],
    pub exponents: &'a [i32; N],
    pub tag: Tag,
}

impl<const N: usize> Row<N> {
    /// All zero bytes.
    pub const EMPTY: Self = Self { values: [0.0; N], exponents: [0; N], tag: Tag::EMPTY };

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.tag == Tag::EMPTY
    }

    #[inline(always)]
    pub const fn as_ref(&self) -> RowRef<'_, N> {
        RowRef { values: &self.values, exponents: &self.exponents, tag: self.tag }
    }

    #[inline(always)]
    pub fn set(&mut self, source: RowRef<'_, N>) {
        kernel::copy(&mut self.values, source.values);
        kernel::copy(&mut self.exponents, source.exponents);
        self.tag = source.tag;
    }

    /// Sets one number of an extended row.
    #[inline(always)]
    pub fn put(&mut self, state: usize, number: ExtendedF32) {
        if let (Some(value), Some(level)) = (self.values.get_mut(state), self.exponents.get_mut(state)) {
            ExtendedF32 { value: *value, level: *level } = number;
        }
    }

    #[inline(always)]
    pub fn copied(&self) -> Self {
        let mut copy = Self::EMPTY;
        copy.set(self.as_ref());
        copy
    }

    /// Becomes an extended row of the same numbers.
    #[inline(never)]
    pub fn extend(&mut self) {
        (0..N).for_each(|state| self.put(state, self.as_ref().number(state)));
        self.tag = Tag::extended(0);
    }

    /// Becomes a row of zeros, which no step can leave.
    pub fn set_impossible(&mut self) {
        (0..N).for_each(|state| self.put(state, ExtendedF32::ZERO));
        self.tag = Tag::extended(0);
    }
}

impl<'a, const N: usize> RowRef<'a, N> {
    /// Any finite `values` that are not negative.
    #[inline(always)]
    pub const fn plain(values: &'a [f32; N]) -> Self {
        Self { values, exponents: const { &[0; N] }, tag: Tag::SHARED_PLAIN }
    }

    /// One number of an extended row.
    #[inline(always)]
    pub fn get(self, state: usize) -> ExtendedF32 {
        match (self.values.get(state), self.exponents.get(state)) {
            (Some(&value), Some(&level)) => ExtendedF32 { value, level },
            _ => ExtendedF32::ZERO,
        }
    }

    /// One number of a row of any scaling, normalised.
    #[inline(always)]
    pub fn number(self, state: usize) -> ExtendedF32 {
        let stored = self.get(state);
        match self.tag.scaling() {
            Scaling::Extended => stored,
            Scaling::Shared => ExtendedF32::new(stored.value),
            Scaling::Folded => ExtendedF32::with_exponent(stored.value, stored.level),
        }
    }

    /// What a value of one stands for in `state`, as 2^(64 levels + bits).
    #[inline(always)]
    pub fn unit(self, state: usize) -> (i32, i32) {
        let exponent = self.get(state).level;
        match self.tag.scaling() {
            Scaling::Extended => (exponent, 0),
            Scaling::Shared => (0, 0),
            Scaling::Folded => {
                (exponent.div_euclid(ExtendedF32::LEVEL_BITS), exponent.rem_euclid(ExtendedF32::LEVEL_BITS))
            }
        }
    }

    /// `number` times the [`unit`](Self::unit) of `state`, as a plain value.
    #[inline(always)]
    pub fn times_unit(self, state: usize, number: ExtendedF32) -> f32 {
        let (levels, bits) = self.unit(state);
        let number = ExtendedF32 { level: number.level.wrapping_add(levels), ..number };
        if bits == 0 { number.to_f32() } else { number.to_f32_shifted(bits) }
    }

    /// Whether [`times_unit`](Self::times_unit) is sure to be too small for an f32.
    #[inline(always)]
    pub fn vanishes_with(self, state: usize, number: ExtendedF32) -> bool {
        number.is_zero() || number.level.wrapping_add(self.unit(state).0) < -3
    }

    /// self(i) other(i), scaled to sum to one. `None` if all are zero.
    #[inline(never)]
    pub fn shares_with(self, other: Self) -> Option<[f32; N]> {
        let (mut products, mut top) = (Row::EMPTY, ExtendedF32::ZERO.level);
        for state in 0..N {
            let product = self.number(state).times_extended(other.number(state)).normalised();
            products.put(state, product);
            top = top.max(product.level);
        }
        for state in 0..N {
            products.values[state] = products.as_ref().get(state).raised(-top).to_f32();
        }
        (top != ExtendedF32::ZERO.level).then(|| kernel::normalised::<N>(&products.values))
    }

    /// Σᵢ self(i) weights(i), normalised.
    #[inline(never)]
    pub fn dot(self, weights: &[f32; N]) -> ExtendedF32 {
        if self.tag.scaling() == Scaling::Shared {
            // Less than this may have lost terms to underflow.
            let total = kernel::sum(&kernel::times(self.values, weights));
            if total.to_bits() >= power_of_two(-50).to_bits() {
                return ExtendedF32::new(total);
            }
        }
        let mut sum = ExtendedF32::ZERO;
        for (state, &weight) in weights.iter().enumerate().filter(|(_, weight)| weight.to_bits() != 0) {
            self.number(state).add_product_to(&mut sum.value, &mut sum.level, weight);
        }
        sum.normalised()
    }
}
