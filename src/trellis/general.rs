//! The step with a scale for each state, which is right for every model.

use super::{Form, Vector, View, backward::Retreat, forward::Advance};
use crate::{
    kernel::Wide,
    model::{Band, Chain, Span},
};

impl<const N: usize> Advance<N> for Vector<N> {
    #[inline(always)]
    fn advance(&mut self, chain: &Chain<'_, N>, weights: &[f32; N]) -> Option<i32> {
        let columns = chain.links.matrix.columns;
        let top = match chain.links.band.filter(|_| self.form == Form::PerState) {
            Some(Band::Rising) => self.advance_in_band::<true>(columns, weights),
            Some(Band::Falling) => self.advance_in_band::<false>(columns, weights),
            None => self.advance_anywhere(chain.start, columns, chain.links.spans, weights),
        };
        if top == Wide::ZERO.level {
            return None;
        }
        if top != 0 {
            self.shift(-top);
        }
        Some(-top)
    }

    #[inline(always)]
    fn view(&self) -> View<'_, N> {
        self.view()
    }
}

impl<const N: usize> Retreat<N> for Vector<N> {
    const IS_PLAIN: bool = false;

    #[inline(always)]
    fn retreat(
        &mut self,
        beta: &mut Self,
        chain: &Chain<'_, N>,
        alpha: View<'_, N>,
        weights: &[f32; N],
        shift: i32,
    ) {
        if self.form == Form::Empty {
            beta.set_ending(chain.start, alpha);
            self.form = Form::PerState;
            self.set_weighted(beta, weights);
        } else if chain.links.band.is_some() {
            self.retreat_in_band(beta, chain.links.matrix.columns, weights);
        } else {
            beta.set_product(self, chain.links.matrix.columns, chain.links.spans);
            self.set_weighted(beta, weights);
        }
        if shift != 0 {
            self.shift(shift);
        }
    }
}

impl<const N: usize> Vector<N> {
    /// self(j) = weights(j) Σᵢ self(i) matrix(i, j), or weights(j) start(j) if this is empty.
    /// Returns the highest level.
    #[inline(never)]
    fn advance_anywhere(
        &mut self,
        start: &[f32; N],
        columns: &[[f32; N]; N],
        spans: &[Span; N],
        weights: &[f32; N],
    ) -> i32 {
        let mut predicted = Self { values: *start, levels: [0; N], form: Form::Empty };
        if self.form == Form::Empty {
            predicted.separate();
        } else {
            if self.form == Form::Shared {
                self.separate();
            }
            predicted.set_product(self, columns, spans);
        }
        self.form = Form::PerState;
        self.set_weighted(&predicted, weights)
    }

    /// self(j) = source(j) weights(j). Returns the highest level.
    #[inline(never)]
    fn set_weighted(&mut self, source: &Self, weights: &[f32; N]) -> i32 {
        let mut top = Wide::ZERO.level;
        for (state, &weight) in weights.iter().enumerate() {
            let entry = source.view().entry(state).times(weight).tidy();
            top = top.max(entry.level);
            self.put(state, entry);
        }
        top
    }

    /// self(j) = Σᵢ source(i) matrix(i, j), passing over the zeros at either end of each column.
    #[inline(never)]
    fn set_product(&mut self, source: &Self, columns: &[[f32; N]; N], spans: &[Span; N]) {
        for (to, (column, span)) in columns.iter().zip(spans).enumerate() {
            let mut sum = Wide::ZERO;
            // Last first, as in a band, so that both give the same bits.
            for from in span.within::<N>().rev() {
                sum = sum.plus(source.view().entry(from).times(column[from]));
            }
            self.put(to, sum);
        }
    }
}
