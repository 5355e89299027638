//! The backward recursion on folded moves.

use super::Beta;
use crate::{
    kernel::{Run, Tallies},
    model::{Emissions, Observation, Transitions},
    trellis::{
        Pending, Segment, Sink, StoredRows,
        row::{Step, Tag},
        scaling::folded::FoldedMoves,
        unanchored,
    },
};

/// Goes back through the last of `rows`, which end at step `end`, for as long as the forward pass
/// kept the same exponents. Returns how many steps that was.
#[inline(never)]
pub fn run<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    moves: &FoldedMoves<'_, N>,
    end: usize,
    rows: &mut StoredRows<'_, N>,
    beta: &mut Beta<N>,
    sink: &mut S,
) -> Option<usize> {
    let (transitions, emissions) = (segment.model.transitions(), segment.model.emissions());
    let (count, links) = (rows.values.len(), if T::WIDTH > 0 { T::CHAINS * T::CHAINS } else { 0 });
    let (first, mut index) = (end - count, count);
    let (tags, observations) = (rows.tags.get(..count)?, segment.observations.get(first..)?.get(..count)?);
    while let Some(observation) = observations.get(index.wrapping_sub(1)) {
        let (mut scratch, mut run, mut unused) = (None, Run::new(emissions.parameters()), None);
        // Where γ is simply summed for each symbol, the kernel can do that too, and so take many steps at once.
        if S::SUMS_BY_SYMBOL && moves.longest_run::<T>() > 1 {
            let (steps, mut later) =
                (observations.get(..index)?.iter().zip(tags.get(..index)?), Tag::FOLDED_PLAIN);
            run.gather(steps.rev(), |(observation, &tag)| {
                let goes_on = core::mem::replace(&mut later, tag).continues_stretch();
                observation.evidence().table_row(emissions).filter(|_| goes_on)
            });
        }
        let (evidence, is_alone) = (observation.evidence(), run.len() == 0);
        if is_alone {
            // Without plain weights this step was an extended one, and its w is worked out afterwards.
            let weights = evidence.weights(emissions, &mut scratch);
            run.set_one(weights.map_or(const { &[1.0; N] }, |weights| weights.values));
        }
        let alphas = rows.values.get(..index)?;
        let tallies = sink.pending().and_then(|Pending { moves, symbols, weight }| {
            let (links, band) = moves.split_at_mut_checked(links)?;
            let states = if is_alone { unused.insert([[0.0; N]]) } else { symbols };
            Some((links, Tallies { moves: band.as_chunks_mut().0, states, factor: unanchored(weight) }))
        });
        moves.backward(transitions, [&mut beta.weighted.values, &mut beta.values], &run, alphas, tallies);
        index = index.wrapping_sub(run.len());
        let alpha = rows.values.get(index)?;
        if is_alone {
            sink.state(first + index, evidence, beta.gamma(alpha));
        }
        match tags.get(index)?.step() {
            Step::Plain { shift: 0 } => {}
            Step::Plain { shift } => beta.weigh_shifted(alpha, run.last(), shift),
            _ => break,
        }
    }
    rows.store_exponents(index, &beta.weighted.exponents);
    Some(count - index)
}
