//! The backward recursion under a shared scale.

use super::Beta;
use crate::{
    kernel::{self, Matrix},
    model::{Emissions, Observation, Transitions},
    number::power_of_two,
    trellis::{
        Gamma, Moves, Segment, Sink, StoredRows,
        row::{Step, Tag},
    },
};

/// Goes back through the last of `rows`, which end at step `end`, for as long as the forward pass
/// kept a shared scale. Returns how many steps that was.
#[inline(never)]
pub fn run<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    matrix: Matrix<'_, N>,
    end: usize,
    rows: &mut StoredRows<'_, N>,
    beta: &mut Beta<N>,
    sink: &mut S,
) -> Option<usize> {
    let mut one_row = [beta.weighted.values];
    let aheads = if rows.spare.is_empty() { &mut one_row[..] } else { &mut *rows.spare };
    let count =
        if S::MOVES == Moves::Summed { rows.values.len().min(aheads.len()) } else { rows.values.len() };
    let (first, skipped) = (end - count, rows.values.len() - count);
    let (alphas, tags) = (rows.values.get(skipped..)?.get(..count)?, rows.tags.get(skipped..)?.get(..count)?);
    let observations = segment.observations.get(first..)?.get(..count)?;
    let aheads = aheads.get_mut(..if S::MOVES == Moves::Summed { count } else { 0 })?;
    let emissions = segment.model.emissions();
    let stop = steps(emissions, matrix.transposed(), first, observations, alphas, tags, aheads, beta, sink);
    if let Some(pending) = sink.pending() {
        let sums = pending.moves.as_chunks_mut().0.first_chunk_mut()?;
        kernel::add_outer(sums, alphas.get(stop..)?, aheads.get(stop..)?);
    }
    Some(count - stop)
}

/// The loop of [`run`], which keeps each w in `aheads`. Returns the index of the last step taken.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "as arguments, the slices are known not to overlap")]
fn steps<T: Transitions<N>, E: Emissions<N>, const N: usize>(
    emissions: &E,
    reversed: Matrix<'_, N>,
    first: usize,
    observations: &[impl Observation<N, E::Reading>],
    alphas: &[[f32; N]],
    tags: &[Tag],
    aheads: &mut [[f32; N]],
    beta: &mut Beta<N>,
    sink: &mut impl Sink<T, E::Reading, N>,
) -> usize {
    let (mut weighted, mut values) = (beta.weighted.values, beta.values);
    let mut index = alphas.len().min(tags.len()).min(observations.len());
    while index > 0 {
        index -= 1;
        if let Some(ahead) = aheads.get_mut(index) {
            *ahead = weighted;
        }
        let (evidence, mut scratch) = (observations[index].evidence(), None);
        // Without plain weights this step was an extended one, and its w is worked out afterwards.
        let weights =
            evidence.weights(emissions, &mut scratch).map_or(const { &[1.0; N] }, |weights| weights.values);
        kernel::backward_step(&mut weighted, &mut values, reversed, weights);
        sink.state(first + index, evidence, Gamma { alpha: &alphas[index], beta: &values });
        if tags[index] != Tag::SHARED_PLAIN {
            kernel::rarely();
            let Step::Plain { shift } = tags[index].step() else { break };
            kernel::scale(&mut weighted, power_of_two(shift));
        }
    }
    beta.values = values;
    index
}
