//! Runs of steps through a dense matrix, for the chips that gain nothing by them. There, no runner can be made.

use core::{convert::Infallible, marker::PhantomData};

use super::{DenseRun, Matrix, RunLimits};

/// A matrix that the chip can take a whole [`DenseRun`] through.
#[derive(Clone, Copy)]
pub struct DenseRunner<'a, const N: usize>(Infallible, PhantomData<Matrix<'a, N>>);

impl<'a, const N: usize> DenseRunner<'a, N> {
    #[inline(always)]
    pub fn new(_: Matrix<'a, N>) -> Option<Self> {
        None
    }

    /// Takes the first vector through the run as `forward_step` would, up to a symbol that is not in the table. Returns
    /// how many steps it took. If it `KEEPS` rows and is given enough, each step fills one, and marks it with `TAG`.
    ///
    /// A step passes if the bits of its size are among the `SIZES` from `LOWEST`, and it is within the limits. One
    /// that passes only after the test of each entry is copied to the second vector. One that fails is the last, and
    /// its size is returned too.
    pub fn forward<S, const KEEPS: bool, const LOWEST: u32, const SIZES: u32, const TAG: u32>(
        self,
        _: [&mut [f32; N]; 2],
        _: DenseRun<'_, S, N>,
        _: RunLimits,
        _rows_and_tags: (&mut [[f32; N]], &mut [u32]),
    ) -> (usize, Option<f32>) {
        match self.0 {}
    }

    /// Takes w and β back through the run as `backward_step` would, until it has taken a step that is not marked
    /// with `TAG`. Returns the index of the step that it took last. `None` if a step lacks any of its rows.
    ///
    /// Each step has a row of α, a tag, and a row to keep w in as it finds it. α β × the factor is added to the
    /// sums, which are laid out as the run's table is.
    pub fn backward<S, const TAG: u32>(
        self,
        _: &mut [[f32; N]; 2],
        _: DenseRun<'_, S, N>,
        _alphas_tags_and_aheads: (&[[f32; N]], &[u32], &mut [[f32; N]]),
        _sums_and_factor: (&mut [[f32; N]], f32),
    ) -> Option<usize> {
        match self.0 {}
    }
}
