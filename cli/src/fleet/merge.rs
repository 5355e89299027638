//! One M step on the pooled counts of many devices.
//!
//! Each row of probabilities and each Gaussian axis is estimated apart from the rest. So the library's M step
//! serves a model of any shape, a piece at a time.

use std::array::from_fn;

use anyhow::{Result, ensure};
use microhmm::{Categorical, Gaussian, Learnable};

use super::rows;
use crate::{
    image::{Counts, Moments},
    model::hmm::{self, Hmm, Transitions},
};

const LONGEST_ROW: usize = 512;
const MOST_STATES: usize = 256;

/// Re-estimates `model` from the counts of a `fleet`, which must have its shape. The model itself counts as
/// `strength` readings in each state.
pub fn merge(model: &Hmm, fleet: &[Counts], strength: f32) -> Result<Hmm> {
    let mut merged = model.clone();
    let initial = fleet.iter().map(|counts| &counts.initial[..]);
    reestimate_row(merged.initial.iter_mut().collect(), initial, strength)?;

    let moves: Vec<_> = fleet.iter().map(|counts| rows::copied(&laid_out_as(model, counts))).collect();
    for (state, row) in rows::of_states(&mut merged).into_iter().enumerate() {
        reestimate_row(row, moves.iter().map(|rows| &rows[state][..]), strength)?;
    }
    for (state, row) in merged.emission.table.iter_mut().flatten().enumerate() {
        reestimate_row(
            row.iter_mut().collect(),
            fleet.iter().map(|counts| &counts.tables[0][state][..]),
            strength,
        )?;
    }
    if let Some(gaussian) = &mut merged.emission.gaussian {
        for axis in 0..gaussian.means[0].len() {
            reestimate_axis(gaussian, axis, fleet.iter().map(|counts| &counts.axes[axis][..]), strength)?;
        }
    }
    Ok(merged)
}

/// The `model`, with counts in place of its transitions. Counts alone do not say where their chains end.
fn laid_out_as(model: &Hmm, counts: &Counts) -> Hmm {
    let (moves, links) = (counts.moves.clone(), counts.links.clone());
    let transitions = match &model.transitions {
        Transitions::Dense(_) => Transitions::Dense(links),
        Transitions::Chains { lengths, .. } => Transitions::Chains { lengths: lengths.clone(), moves, links },
    };
    Hmm { transitions, end: model.end.as_ref().map(|_| counts.end.clone()), ..model.clone() }
}

fn reestimate_row<'a>(
    row: Vec<&mut f32>,
    fleet: impl Iterator<Item = &'a [f32]>,
    strength: f32,
) -> Result<()> {
    ensure!(row.len() <= LONGEST_ROW, "a row of the model has over {LONGEST_ROW} entries");
    let mut table =
        Categorical::<1, LONGEST_ROW>::new([from_fn(|index| row.get(index).map_or(0.0, |entry| **entry))])?;
    let mut sums = table.expected().map(|[share]| f64::from(strength * share));
    for counts in fleet {
        sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += f64::from(count));
    }
    table.reestimate(&sums.map(|sum| [sum as f32]));
    row.into_iter().zip(table.probabilities()[0]).for_each(|(entry, new)| *entry = new);
    Ok(())
}

fn reestimate_axis<'a>(
    model: &mut hmm::Gaussian,
    axis: usize,
    fleet: impl Iterator<Item = &'a [Moments]>,
    strength: f32,
) -> Result<()> {
    let states = model.means.len();
    ensure!(states <= MOST_STATES, "the model has over {MOST_STATES} states");
    // The states that are added get no counts, and so take no part.
    let padded = |rows: &hmm::Matrix| from_fn(|state| [rows[state % states][axis]]);
    let mut gaussian = Gaussian::<MOST_STATES, 1>::new(padded(&model.means), padded(&model.deviations))?;
    let mut sums = vec![gaussian.expected()[0][0].map(|moment| f64::from(strength * moment)); states];
    for moments in fleet {
        let part = |part: usize| from_fn(|state| [moments.get(state).map_or([0.0; 5], |parts| parts[part])]);
        let (mut first, mut second) = (part(0), part(1));
        // Each device measured its moments from its own means.
        gaussian.align([&mut first, &mut second]);
        for (sums, moments) in sums.iter_mut().zip(first.iter().zip(&second)) {
            // The last number is the origin, and no sum.
            (0..4).for_each(|sum| sums[sum] += f64::from(moments.0[0][sum]) + f64::from(moments.1[0][sum]));
        }
    }
    gaussian
        .reestimate(&from_fn(|state| [sums.get(state).map_or([0.0; 5], |sums| sums.map(|sum| sum as f32))]));
    for (rows, new) in [(&mut model.means, gaussian.means()), (&mut model.deviations, gaussian.deviations())]
    {
        rows.iter_mut().zip(new).for_each(|(row, [new])| row[axis] = new);
    }
    Ok(())
}
