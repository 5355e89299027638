//! Emissions that are real numbers: a normal distribution on each axis, in each state.

use core::{array::from_fn, fmt, mem::MaybeUninit};

use rand_core::Rng;

use super::Emissions;
use crate::{
    Error, Location,
    kernel::{
        Log2, Powers,
        gaussian::{Axis, Peak, Peaks, is_missing, log2_densities, quick_depths, quick_powers},
    },
    model::{Sampleable, validate::check},
    number::{greater, hashed, lesser, power_of_two},
};

/// A mean and a standard deviation for each of `D` axes in each of `N` states. `D` is 1 to 256.
///
/// A reading is `[f32; D]`, in any unit and at any offset. Its density is the product of those of its axes.
/// A NaN axis is missing, and an infinite one is an [`Error::Reading`]. Any other reading, however
/// wild, has a likelihood above zero.
///
/// ```
/// use microhmm::{Dense, Filter, Gaussian, Model};
///
/// // Pascals and amperes.
/// let levels = Gaussian::new([[101_325.0, 2e-6], [101_340.0, 8e-3]], [[3.0, 1e-7], [3.0, 1e-3]])?;
/// let model = Model::from_parts(Dense::from_matrix([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], None)?, levels);
/// let mut filter = Filter::new();
/// filter.update(&model, [101_339.0, f32::NAN])?;
/// assert!(filter.belief()[1] > 0.99);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq)]
pub struct Gaussian<const N: usize, const D: usize> {
    pub(crate) axes: [Axis<N>; D],
    // These follow from the axes.
    peaks: Peaks<N>,
    fingerprint: u32,
}

/// √(log₂ e / 2), which is a factor times its deviation.
pub const Z_PER_DEVIATION: f32 = 0.849_321_8;
/// Between these, both a deviation and its factor are normal numbers.
const LEAST_DEVIATION: f32 = f32::MIN_POSITIVE;
const MOST_DEVIATION: f32 = 1e37;

/// The factor that the kernel multiplies by. Two neighbouring deviations may round to one factor. Its sign
/// changes no density, so that holds the deviation's last bit, and the deviation need not be stored.
const fn factor_of(deviation: f32) -> f32 {
    f32::from_bits((Z_PER_DEVIATION / deviation).to_bits() | deviation.to_bits() << 31)
}

/// The deviation that [`factor_of`] was given, bit for bit.
const fn deviation_of(factor: f32) -> f32 {
    let near = (Z_PER_DEVIATION / factor.abs()).to_bits();
    f32::from_bits(if near & 1 == factor.to_bits() >> 31 {
        near
    } else if factor_of(f32::from_bits(near + 1)).to_bits() == factor.to_bits() {
        near + 1
    } else {
        near.wrapping_sub(1)
    })
}

impl<const N: usize, const D: usize> Gaussian<N, D> {
    /// All zeros, and so not valid until every axis is set.
    pub(crate) const BLANK: Self = {
        assert!(D >= 1 && D <= 256, "a Gaussian has 1 to 256 axes");
        Self { axes: [[[0.0; N]; 2]; D], peaks: Peaks::new(&[Log2::OF_ONE; N]), fingerprint: 0 }
    };

    /// Gaussians from `means[state][axis]` and `deviations[state][axis]`.
    ///
    /// # Errors
    /// [`Error::Mean`] or [`Error::Deviation`].
    pub const fn new(means: [[f32; D]; N], deviations: [[f32; D]; N]) -> Result<Self, Error> {
        let (mut gaussian, mut cell) = (Self::BLANK, 0);
        while cell < N * D {
            let (state, axis) = (cell / D, cell % D);
            check!(Self::check_axis(state, axis, means[state][axis], deviations[state][axis]));
            gaussian.set(state, axis, means[state][axis], deviations[state][axis]);
            cell += 1;
        }
        gaussian.refresh();
        Ok(gaussian)
    }

    /// The mean of each axis, as `[state][axis]`.
    pub const fn means(&self) -> [[f32; D]; N] {
        let (mut means, mut cell) = ([[0.0; D]; N], 0);
        while cell < N * D {
            (means[cell / D][cell % D], cell) = (self.mean(cell / D, cell % D), cell + 1);
        }
        means
    }

    /// The standard deviation of each axis, as `[state][axis]`.
    pub const fn deviations(&self) -> [[f32; D]; N] {
        let (mut deviations, mut cell) = ([[0.0; D]; N], 0);
        while cell < N * D {
            (deviations[cell / D][cell % D], cell) = (self.deviation(cell / D, cell % D), cell + 1);
        }
        deviations
    }

    /// Refuses a mean or a deviation that [`set`](Self::set) would not keep as it is.
    pub(crate) const fn check_axis(
        state: usize,
        axis: usize,
        mean: f32,
        deviation: f32,
    ) -> Result<(), Error> {
        if !mean.is_finite() {
            Err(Error::Mean { state, axis, value: mean })
        } else if deviation.to_bits() < LEAST_DEVIATION.to_bits()
            || deviation.to_bits() > MOST_DEVIATION.to_bits()
        {
            Err(Error::Deviation { state, axis, value: deviation })
        } else {
            Ok(())
        }
    }

    pub(crate) const fn mean(&self, state: usize, axis: usize) -> f32 {
        self.axes[axis % D][0][state % N]
    }

    pub(crate) const fn deviation(&self, state: usize, axis: usize) -> f32 {
        deviation_of(self.axes[axis % D][1][state % N])
    }

    /// Sets one axis of one state to the nearest valid values. [`refresh`](Self::refresh) must follow.
    pub(crate) const fn set(&mut self, state: usize, axis: usize, mean: f32, deviation: f32) {
        let [means, factors] = &mut self.axes[axis % D];
        means[state % N] = if mean.is_finite() { mean } else { f32::MAX.copysign(mean) };
        factors[state % N] = factor_of(lesser(greater(deviation, LEAST_DEVIATION), MOST_DEVIATION));
    }

    /// Works out all that follows from the axes.
    pub(crate) const fn refresh(&mut self) {
        let (mut peaks, mut state) = ([Log2::OF_ONE; N], 0);
        self.fingerprint = 0;
        while state < N {
            let (mut peak, mut axes) = (Peak::NO_AXES, self.axes.as_slice());
            while let [[means, factors], rest @ ..] = axes {
                self.fingerprint =
                    hashed(hashed(self.fingerprint, means[state].to_bits()), factors[state].to_bits());
                (peak, axes) = (peak.with_axis(factors[state]), rest);
            }
            (peaks[state], state) = (peak.log2(), state + 1);
        }
        self.peaks = Peaks::new(&peaks);
    }

    /// Refuses a reading with an infinite axis.
    pub(crate) fn check_reading(reading: &[f32; D], at: Location) -> Result<(), Error> {
        match reading.iter().enumerate().find(|(_, value)| value.is_infinite()) {
            Some((axis, &value)) => Err(Error::Reading { value, axis, at }),
            None => Ok(()),
        }
    }
}

impl<const N: usize, const D: usize> Emissions<N> for Gaussian<N, D> {
    type Reading = [f32; D];
    const IN_LOGARITHMS: bool = true;
    const CAN_GIVE_INVALID: bool = false;

    fn likelihoods(&self, reading: &[f32; D]) -> [f32; N] {
        super::natural_logarithms(self, reading)
    }

    #[inline(never)]
    fn log2_likelihoods(&self, reading: &[f32; D], out: &mut [Log2; N]) -> Option<()> {
        log2_densities(reading, &self.axes, &self.peaks, out)
    }

    #[cfg_attr(microhmm_small, inline(never))]
    #[cfg_attr(not(microhmm_small), inline(always))]
    fn quick_powers<'a>(
        &self,
        reading: &[f32; D],
        out: &'a mut MaybeUninit<Powers<N>>,
    ) -> Option<&'a Powers<N>> {
        quick_powers(reading, &self.axes, &self.peaks, out)
    }

    #[inline(always)]
    fn quick_depths<'a>(
        &self,
        reading: &[f32; D],
        out: &'a mut MaybeUninit<[u32; N]>,
    ) -> Option<(&'a [u32; N], i32)> {
        quick_depths(reading, &self.axes, &self.peaks, out)
    }

    fn parameters(&self) -> &[[f32; N]] {
        self.axes.as_flattened()
    }

    fn check(&self, reading: &[f32; D], at: Location) -> Result<(), Error> {
        Self::check_reading(reading, at)
    }

    #[inline(always)]
    fn is_missing(reading: &[f32; D]) -> bool {
        reading.iter().all(|&value| is_missing(value))
    }

    fn occupy(&self, slot: &mut Option<Self>) {
        // Without optimisation, `Some(*self)` would put two copies on the stack.
        *slot = const { Some(Self::BLANK) };
    }

    fn fingerprint(&self) -> u32 {
        self.fingerprint
    }
}

impl<const N: usize, const D: usize> Sampleable<N> for Gaussian<N, D> {
    type Drawn = [f32; D];

    fn draw(&self, state: usize, rng: &mut impl Rng) -> [f32; D] {
        let drawn = |axis| self.mean(state, axis) + self.deviation(state, axis) * standard_normal(rng);
        from_fn(drawn).map(|value| value.clamp(f32::MIN, f32::MAX))
    }
}

/// Marsaglia's polar method, which needs no cosine and so no f64.
fn standard_normal(rng: &mut impl Rng) -> f32 {
    // Only a broken generator misses the circle this often.
    for _ in 0..64 {
        let [x, y] = [(); 2].map(|()| rng.next_u32() as i32 as f32 * power_of_two(-31));
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            return x * libm::sqrtf(-2.0 * libm::logf(square) / square);
        }
    }
    0.0
}

impl<const N: usize, const D: usize> fmt::Debug for Gaussian<N, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gaussian")
            .field("means", &self.means())
            .field("deviations", &self.deviations())
            .finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const D: usize> defmt::Format for Gaussian<N, D> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Gaussian {{ means: {}, deviations: {} }}", self.means(), self.deviations());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_deviation_comes_back_from_its_factor() {
        let (least, most) = (LEAST_DEVIATION.to_bits(), MOST_DEVIATION.to_bits());
        for bits in (1f32.to_bits()..=2f32.to_bits()).chain(least..least + 99).chain(most - 99..=most) {
            assert_eq!(deviation_of(factor_of(f32::from_bits(bits))).to_bits(), bits);
        }
    }
}
