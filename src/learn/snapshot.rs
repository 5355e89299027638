//! The parameters of a model, kept to go back to or to pull towards.

use core::slice;

use crate::{Emissions, Model, Transitions, model::Table};

/// A model without what follows from its parameters, and so smaller than the model.
#[derive(Clone, Debug)]
pub struct Snapshot<const N: usize, T: Transitions<N>, E> {
    pub table: Table<T, N>,
    pub has_end: bool,
    /// `None` until a model has been taken.
    pub emissions: Option<E>,
}

/// A model's parameters, wherever they are kept.
pub struct Parameters<'a, const N: usize, T: Transitions<N>, E> {
    pub table: &'a Table<T, N>,
    pub emissions: &'a E,
}

impl<const N: usize, T: Transitions<N>, E> Clone for Parameters<'_, N, T, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<const N: usize, T: Transitions<N>, E> Copy for Parameters<'_, N, T, E> {}

impl<'a, const N: usize, T: Transitions<N>, E> Parameters<'a, N, T, E> {
    pub fn of(model: &'a Model<N, T, E>) -> Self {
        Self { table: model.transitions.table(), emissions: &model.emissions }
    }
}

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Snapshot<N, T, E> {
    pub const EMPTY: Self = Self { table: bytemuck::zeroed(), has_end: false, emissions: None };

    pub fn take(&mut self, model: &Model<N, T, E>) {
        copy(&mut self.table, model.transitions.table());
        self.has_end = model.transitions.shape().has_end;
        model.emissions.occupy(&mut self.emissions);
        if let Some(emissions) = &mut self.emissions {
            copy(emissions, &model.emissions);
        }
    }

    /// Forgets the model that was taken.
    pub fn clear(&mut self) {
        self.emissions = None;
    }

    /// Sets `model`, which has the chains of the one that was taken, back to that one.
    pub fn restore(&self, model: &mut Model<N, T, E>) {
        if let Some(emissions) = &self.emissions {
            model.transitions.rebuild(self.has_end, |table| copy(table, &self.table));
            copy(&mut model.emissions, emissions);
        }
    }

    pub fn parameters(&self) -> Option<Parameters<'_, N, T, E>> {
        Some(Parameters { table: &self.table, emissions: self.emissions.as_ref()? })
    }
}

/// `*to = *from`, which without optimisation would go through the stack.
#[inline(always)]
fn copy<X: Copy>(to: &mut X, from: &X) {
    slice::from_mut(to).copy_from_slice(slice::from_ref(from));
}
