//! A model's transitions, as one distribution for each state.

use crate::model::hmm::{Hmm, Transitions};

/// For each state, the entries that sum to one: its moves, its links if it ends a chain, and its end.
pub fn of_states(hmm: &mut Hmm) -> Vec<Vec<&mut f32>> {
    let mut rows: Vec<Vec<_>> = match &mut hmm.transitions {
        Transitions::Dense(matrix) => matrix.iter_mut().map(|row| row.iter_mut().collect()).collect(),
        Transitions::Chains { lengths, moves, links } => {
            let mut rows: Vec<Vec<_>> = moves.iter_mut().map(|row| row.iter_mut().collect()).collect();
            let mut states = 0;
            for (length, links) in lengths.iter().zip(links).filter(|(length, _)| **length > 0) {
                states += length;
                rows[states - 1].extend(links);
            }
            rows
        }
    };
    rows.iter_mut().zip(hmm.end.iter_mut().flatten()).for_each(|(row, end)| row.push(end));
    rows
}

/// The same, as a copy.
pub fn copied(hmm: &Hmm) -> Vec<Vec<f32>> {
    of_states(&mut hmm.clone()).into_iter().map(|row| row.into_iter().map(|entry| *entry).collect()).collect()
}
