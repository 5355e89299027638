//! The part of an image that holds emissions, for each kind of them.

use super::{
    fields::{Reader, Writer},
    frame::Description,
};
use crate::{
    Categorical, Compact, Emissions, Gaussian, Group, Likelihoods, LogLikelihoods, error::EmissionKind,
};

/// Emissions that have images: every kind in this crate, nested in any way. It is sealed.
pub trait Storable<const N: usize>: Emissions<N> {
    // Other crates cannot name `Description`, `Writer` or `Reader`, which seals the trait.
    #[doc(hidden)]
    const DESCRIPTION: Description;
    /// The fields that each method goes through.
    #[doc(hidden)]
    const WORDS: usize;

    #[doc(hidden)]
    fn write(&self, body: &mut Writer<'_>);

    #[doc(hidden)]
    fn check_fields(body: &mut Reader<'_>);

    /// Takes fields that have been checked.
    #[doc(hidden)]
    fn read(&mut self, body: &mut Reader<'_>);

    /// How far the state that has moved most is from fields that have been checked, as a total variation distance.
    #[doc(hidden)]
    fn moved(&self, body: &mut Reader<'_>) -> f32;
}

impl<const N: usize, const M: usize> Storable<N> for Categorical<N, M> {
    const DESCRIPTION: Description = Description::new(EmissionKind::Symbols, M);
    const WORDS: usize = N * M;

    fn write(&self, body: &mut Writer<'_>) {
        body.columns(self.by_symbol.as_flattened(), N);
    }

    fn check_fields(body: &mut Reader<'_>) {
        body.distributions(Group::Emission, N, M);
    }

    fn read(&mut self, body: &mut Reader<'_>) {
        self.edit(|table| body.columns(table.as_flattened_mut(), N));
    }

    fn moved(&self, body: &mut Reader<'_>) -> f32 {
        (0..N).fold(0.0, |most, state| body.moved(self.row(state)).max(most))
    }
}

impl<const N: usize, const M: usize> Storable<N> for Compact<N, M> {
    const DESCRIPTION: Description = Description::new(EmissionKind::Compact, M);
    const WORDS: usize = N * M.div_ceil(4);

    fn write(&self, body: &mut Writer<'_>) {
        (0..N).for_each(|state| body.bytes(self.row(state)));
    }

    fn check_fields(body: &mut Reader<'_>) {
        for state in 0..N {
            let codes = body.bytes(M);
            body.require(Self::check_row(state, codes));
        }
    }

    fn read(&mut self, body: &mut Reader<'_>) {
        (0..N).for_each(|state| self.set_row(state, body.bytes(M)));
        self.take_values();
    }

    fn moved(&self, body: &mut Reader<'_>) -> f32 {
        (0..N).fold(0.0, |most, state| {
            let pairs = self.row(state).zip(body.bytes(M));
            let changes = pairs.map(|(now, &then)| (Self::probability(now) - Self::probability(then)).abs());
            (changes.sum::<f32>() / 2.0).max(most)
        })
    }
}

impl<const N: usize, const D: usize> Storable<N> for Gaussian<N, D> {
    const DESCRIPTION: Description = Description::new(EmissionKind::Gaussians, D);
    const WORDS: usize = 2 * N * D;

    fn write(&self, body: &mut Writer<'_>) {
        for_each_axis(N, D, |state, axis| {
            body.float(self.mean(state, axis));
            body.float(self.deviation(state, axis));
        });
    }

    fn check_fields(body: &mut Reader<'_>) {
        for_each_axis(N, D, |state, axis| {
            let (mean, deviation) = (body.float(), body.float());
            body.require(Self::check_axis(state, axis, mean, deviation));
        });
    }

    fn read(&mut self, body: &mut Reader<'_>) {
        for_each_axis(N, D, |state, axis| self.set(state, axis, body.float(), body.float()));
        self.refresh();
    }

    fn moved(&self, body: &mut Reader<'_>) -> f32 {
        // The distance that a small change of the mean, and of the deviation, gives for each deviation of it.
        const SLOPES: [f32; 2] = [0.399, 0.484];
        let mut most = 0f32;
        for_each_axis(N, D, |state, axis| {
            let (mean, deviation, now) = (body.float(), body.float(), self.deviation(state, axis));
            let change =
                SLOPES[0] * (self.mean(state, axis) - mean).abs() + SLOPES[1] * (now - deviation).abs();
            most = most.max(2.0 * change / (now + deviation));
        });
        most
    }
}

fn for_each_axis(states: usize, axes: usize, mut visit: impl FnMut(usize, usize)) {
    (0..states).for_each(|state| (0..axes).for_each(|axis| visit(state, axis)));
}

macro_rules! no_fields {
    ($($kind:ident)*) => {$(
        impl<const N: usize> Storable<N> for $kind {
            const DESCRIPTION: Description = Description::new(EmissionKind::$kind, 0);
            const WORDS: usize = 0;

            fn write(&self, _: &mut Writer<'_>) {}

            fn check_fields(_: &mut Reader<'_>) {}

            fn read(&mut self, _: &mut Reader<'_>) {}

            fn moved(&self, _: &mut Reader<'_>) -> f32 {
                0.0
            }
        }
    )*};
}
no_fields!(Likelihoods LogLikelihoods);
