//! Quantisers and codebooks as source code: their macros, and the `Display`s that write them.

use core::fmt;

use super::{Codebook, Measurement, Quantiser, ScaledCodebook, measurement::LARGEST_COORDINATE};

/// A [`Quantiser`] that is checked at compile time. `hysteresis` is optional.
///
/// ```
/// use microhmm::{Quantiser, quantiser};
///
/// static LEVEL: Quantiser<u16, 3> = quantiser! { reading: u16, cuts: [100, 200, 400], hysteresis: 5 };
/// assert_eq!(LEVEL.to_string(), "quantiser! { reading: u16, cuts: [100, 200, 400], hysteresis: 5 }");
/// ```
///
/// Cuts that do not rise, or are not finite, do not compile. Nor does a negative hysteresis.
///
/// ```compile_fail,E0080
/// let unsorted = microhmm::quantiser! { reading: u16, cuts: [200, 100] };
/// ```
/// ```compile_fail,E0080
/// let not_a_number = microhmm::quantiser! { reading: f32, cuts: [f32::NAN] };
/// ```
/// ```compile_fail,E0080
/// let negative = microhmm::quantiser! { reading: i16, cuts: [0], hysteresis: -1 };
/// ```
#[macro_export]
macro_rules! quantiser {
    (reading: $reading:ty, cuts: [$($cut:expr),* $(,)?] $(,)?) => {
        $crate::quantiser! { reading: $reading, cuts: [$($cut),*], hysteresis: 0 as $reading }
    };
    (reading: $reading:ty, cuts: [$($cut:expr),* $(,)?], hysteresis: $hysteresis:expr $(,)?) => {
        const { $crate::Quantiser::<$reading, 0>::literal([$($cut),*], $hysteresis) }
    };
}

/// A [`Codebook`] that is checked at compile time, or with `scales` a [`ScaledCodebook`].
///
/// ```
/// let signs = microhmm::codebook! { reading: f32, centres: [[-1.0, -1.0], [1.0, 1.0]] };
/// assert_eq!(signs.symbol(&[0.5, -0.1]), Some(1));
/// ```
///
/// A coordinate that is NaN, or beyond ±1e12, does not compile. Nor does a scale that is negative or not finite.
///
/// ```compile_fail,E0080
/// let not_a_number = microhmm::codebook! { reading: f32, centres: [[0.0, f32::NAN]] };
/// ```
/// ```compile_fail,E0080
/// let negative = microhmm::codebook! { reading: u8, centres: [[0]], scales: [-1.0] };
/// ```
#[macro_export]
macro_rules! codebook {
    (reading: $reading:ty, centres: [$($centre:expr),* $(,)?] $(,)?) => {
        const { $crate::Codebook::<$reading, 0, 0>::literal([$($centre),*]) }
    };
    (reading: $reading:ty, centres: [$($centre:expr),* $(,)?], scales: $scales:expr $(,)?) => {
        const {
            $crate::ScaledCodebook::literal($crate::Codebook::<$reading, 0, 0>::literal([$($centre),*]), $scales)
        }
    };
}

// A constant cannot call a trait's methods, so each type gets constructors of its own. Only the
// macros call them, and only in a constant, where a panic is a compile error. They hang on the empty
// shapes so that the macros need not count.
macro_rules! literals {
    ($($reading:ty)*) => {$(
        impl Quantiser<$reading, 0> {
            #[doc(hidden)]
            pub const fn literal<const CUTS: usize>(
                cuts: [$reading; CUTS],
                hysteresis: $reading,
            ) -> Quantiser<$reading, CUTS> {
                let mut index = 0;
                while index < CUTS {
                    assert!((cuts[index] as f32).is_finite(), "a cut is NaN or infinite");
                    assert!(index == 0 || cuts[index - 1] < cuts[index], "a cut is not above the one before it");
                    index += 1;
                }
                assert!(matches!(hysteresis as f32, 0.0..=f32::MAX), "the hysteresis must be finite, and 0 or more");
                Quantiser::unchecked(cuts, hysteresis)
            }
        }

        impl Codebook<$reading, 0, 0> {
            #[doc(hidden)]
            pub const fn literal<const M: usize, const AXES: usize>(
                centres: [[$reading; AXES]; M],
            ) -> Codebook<$reading, M, AXES> {
                let mut coordinates = centres.as_flattened();
                while let [first, rest @ ..] = coordinates {
                    assert!((*first as f32).abs() <= LARGEST_COORDINATE, "a coordinate is NaN, or beyond ±1e12");
                    coordinates = rest;
                }
                Codebook::unchecked(centres)
            }
        }
    )*};
}
literals!(u8 i8 u16 i16 u32 i32 f32);

impl<R, const M: usize, const AXES: usize> ScaledCodebook<R, M, AXES> {
    #[doc(hidden)]
    pub const fn literal(codebook: Codebook<R, M, AXES>, scales: [f32; AXES]) -> Self {
        let mut axis = 0;
        while axis < AXES {
            assert!(matches!(scales[axis], 0.0..=f32::MAX), "a scale must be finite, and 0 or more");
            axis += 1;
        }
        Self { codebook, scales }
    }
}

impl<R: Measurement, const CUTS: usize> fmt::Display for Quantiser<R, CUTS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "quantiser! {{ reading: {}, cuts: {:?}", R::NAME, self.cuts)?;
        if self.hysteresis != R::ZERO {
            write!(f, ", hysteresis: {:?}", self.hysteresis)?;
        }
        f.write_str(" }")
    }
}

impl<R: Measurement, const M: usize, const AXES: usize> fmt::Display for Codebook<R, M, AXES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        open_codebook(&self.centres, f)?;
        f.write_str("}")
    }
}

impl<R: Measurement, const M: usize, const AXES: usize> fmt::Display for ScaledCodebook<R, M, AXES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        open_codebook(self.centres(), f)?;
        write!(f, "    scales: {:?},\n}}", self.scales)
    }
}

/// Writes a codebook's literal as far as the end of its centres.
fn open_codebook<R: Measurement, const AXES: usize>(
    centres: &[[R; AXES]],
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    writeln!(f, "codebook! {{\n    reading: {},\n    centres: [", R::NAME)?;
    for centre in centres {
        writeln!(f, "        {centre:?},")?;
    }
    f.write_str("    ],\n")
}
