//! The part of an image that holds emissions with others inside them.

use super::{
    Storable,
    fields::{Reader, Writer},
    frame::Description,
};
use crate::{Channels, Tied, Weighted, error::EmissionKind};

impl<const N: usize, A: Storable<N>, B: Storable<N>> Storable<N> for Channels<A, B> {
    const DESCRIPTION: Description =
        Description::new(EmissionKind::Channels, 0).around(A::DESCRIPTION).around(B::DESCRIPTION);
    const WORDS: usize = A::WORDS + B::WORDS;

    fn write(&self, body: &mut Writer<'_>) {
        self.0.write(body);
        self.1.write(body);
    }

    fn check_fields(body: &mut Reader<'_>) {
        A::check_fields(body);
        B::check_fields(body);
    }

    fn read(&mut self, body: &mut Reader<'_>) {
        self.0.read(body);
        self.1.read(body);
    }

    fn moved(&self, body: &mut Reader<'_>) -> f32 {
        self.0.moved(body).max(self.1.moved(body))
    }
}

impl<const N: usize, const G: usize, E: Storable<G>> Storable<N> for Tied<N, G, E> {
    const DESCRIPTION: Description = Description::new(EmissionKind::Tied, G).around(E::DESCRIPTION);
    const WORDS: usize = N.div_ceil(4) + E::WORDS;

    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(self.ties.iter().copied());
        self.inner.write(body);
    }

    fn check_fields(body: &mut Reader<'_>) {
        let ties = body.bytes(N);
        body.require(Self::check_ties(ties));
        E::check_fields(body);
    }

    fn read(&mut self, body: &mut Reader<'_>) {
        self.ties = *body.bytes(N).first_chunk().unwrap_or(&self.ties);
        self.inner.read(body);
    }

    fn moved(&self, body: &mut Reader<'_>) -> f32 {
        f32::from(body.bytes(N) != self.ties).max(self.inner.moved(body))
    }
}

impl<const N: usize, E: Storable<N>> Storable<N> for Weighted<E> {
    const DESCRIPTION: Description = Description::new(EmissionKind::Weighted, 0).around(E::DESCRIPTION);
    const WORDS: usize = 1 + E::WORDS;

    fn write(&self, body: &mut Writer<'_>) {
        body.float(self.weight);
        self.inner.write(body);
    }

    fn check_fields(body: &mut Reader<'_>) {
        let weight = body.float();
        body.require(Self::check_weight(weight));
        E::check_fields(body);
    }

    fn read(&mut self, body: &mut Reader<'_>) {
        self.weight = body.float();
        self.inner.read(body);
    }

    fn moved(&self, body: &mut Reader<'_>) -> f32 {
        f32::from(body.word() != self.weight.to_bits()).max(self.inner.moved(body))
    }
}
