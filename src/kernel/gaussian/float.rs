//! Densities on a processor that has floating point.

/// One axis of a reading.
#[derive(Clone, Copy)]
pub struct Value;

impl Value {
    #[inline(always)]
    pub fn of(_: f32) -> Self {
        Self
    }

    /// Never z² in fixed point, since floating point is quicker.
    #[inline(always)]
    pub fn square(self, _mean: f32, _factor: f32) -> Option<i64> {
        None
    }
}

/// The densities, if the reading has every axis and is not wild.
#[cfg(not(all(target_os = "none", target_arch = "arm")))]
#[inline(always)]
pub fn quick_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[super::Axis<N>; D],
    peaks: &[super::Log2; N],
    out: &mut [super::Log2; N],
) -> bool {
    let mut sums = [0f32; N];
    for (value, [means, factors]) in reading.iter().zip(axes) {
        for state in 0..N {
            let z = (value - means[state]) * factors[state];
            sums[state] += z * z;
        }
    }
    if !sums.iter().fold(true, |are_tame, &sum| are_tame & (sum < super::WILD)) {
        return false;
    }
    for state in 0..N {
        out[state].0 = peaks[state].0 - super::fixed(sums[state]);
    }
    true
}

/// Adds to the moments of one state, up to the first axis that is missing or beyond `limit`. Returns how many it added.
#[cfg(not(all(target_os = "none", target_arch = "arm")))]
#[inline(always)]
pub fn add_tame<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[super::Axis<N>; D],
    state: usize,
    weight: f32,
    limit: f32,
    moments: &mut [super::Moments; D],
) -> usize {
    for (axis, ((value, [means, factors]), moments)) in reading.iter().zip(axes).zip(moments).enumerate() {
        let z = (value - means[state % N]) * factors[state % N];
        if z.abs().to_bits() > limit.to_bits() {
            return axis;
        }
        super::moments::add_one(z, weight, moments);
    }
    D
}
