//! A reading and its label, as an observation that allows every state of the label's chain.

use super::Activity;
use crate::{
    Emissions, Error, StreamObservation, Transitions,
    model::{Label, Parts},
};

/// A reading whose label may be known, from [`Activity::row`].
///
/// It is an observation like any other, so [`Training`](crate::generic::Training), an
/// [`Adapter`](crate::generic::Adapter) and the rest take it too, with the activity's [`model`](Activity::model).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Row<S> {
    reading: S,
    /// The first state of the label, and how many it has. Without a label, that is 0.
    first: u8,
    states: u8,
}

impl<R, S: StreamObservation<R>> StreamObservation<R> for Row<S> {
    fn parts(&self) -> Parts<R> {
        let label = self.states.checked_sub(1).map(|more| Label { first: self.first.into(), more });
        Parts { label, ..self.reading.parts() }
    }
}

impl<const N: usize, const K: usize, E: Emissions<N>, const WIDTH: usize> Activity<N, K, E, WIDTH> {
    /// A `reading`, with its `label` if that is known. It serves any activity whose chains have the same lengths.
    ///
    /// # Errors
    /// [`Error::NoSuchLabel`]
    pub fn row<S: StreamObservation<E::Reading>>(
        &self,
        reading: S,
        label: Option<usize>,
    ) -> Result<Row<S>, Error> {
        let Some(label) = label else { return Ok(Row { reading, first: 0, states: 0 }) };
        let transitions = &self.model.transitions;
        match transitions.layout.length_of(label) {
            states @ 1..=Label::MOST_STATES if label < K => {
                Ok(Row { reading, first: transitions.ends_of(label).0 as u8, states: states as u8 })
            }
            _ => Err(Error::NoSuchLabel { value: label, labels: K }),
        }
    }
}
