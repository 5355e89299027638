//! How far one model is from another of its shape, in the measure of the library's `moved_since`.

use anyhow::{Result, ensure};
use microhmm::gaussian;

use super::rows;
use crate::{
    image::{Model, Shape},
    model::hmm::{Gaussian, Hmm},
};

/// Each distance is the probability that has changed places within a row, from 0 to 1.
pub struct Movement {
    pub initial: f32,
    /// For each state.
    pub moves: Vec<f32>,
    /// For each state, on the axis or table that has moved most.
    pub emissions: Vec<f32>,
}

impl Movement {
    pub fn between(before: &Hmm, after: &Hmm) -> Result<Self> {
        Shape::of(after).expect(&Shape::of(before))?;
        ensure!(before.chains() == after.chains(), "its chains have other lengths than the model's");

        let distances = |before: &[Vec<f32>], after: &[Vec<f32>]| -> Vec<f32> {
            before.iter().zip(after).map(|(before, after)| distance(before, after)).collect()
        };
        let mut emissions = match before.emission.table.as_ref().zip(after.emission.table.as_ref()) {
            Some((before, after)) => distances(before, after),
            None => vec![0.0; before.states()],
        };
        if let Some((before, after)) = before.emission.gaussian.as_ref().zip(after.emission.gaussian.as_ref())
        {
            for (state, most) in emissions.iter_mut().enumerate() {
                for axis in 0..before.means[state].len() {
                    let mut page = [0; gaussian::Hmm::<1, 1>::IMAGE_LEN];
                    let image = alone(before, state, axis)?.save(&mut page)?;
                    *most = most.max(alone(after, state, axis)?.moved_since(image)?);
                }
            }
        }
        let moves = distances(&rows::copied(before), &rows::copied(after));
        Ok(Self { initial: distance(&before.initial, &after.initial), moves, emissions })
    }

    /// For the two models of an adaptation, whatever their emissions.
    pub fn of_every_channel(before: &Model, after: &Model) -> Result<Self> {
        let mut movement = Self::between(&before.hmm, &after.hmm)?;
        for channels in before.other_channels.iter().zip(&after.other_channels) {
            let [before, after] = [channels.0, channels.1]
                .map(|channel| Hmm { emission: channel.clone(), ..after.hmm.clone() });
            let distances = Self::between(&before, &after)?.emissions;
            movement
                .emissions
                .iter_mut()
                .zip(distances)
                .for_each(|(most, distance)| *most = most.max(distance));
        }
        Ok(movement)
    }

    /// What `moved_since` gives on the device.
    pub fn most(&self) -> f32 {
        self.moves.iter().copied().fold(self.initial.max(self.most_in_emissions()), f32::max)
    }

    pub fn most_in_emissions(&self) -> f32 {
        self.emissions.iter().copied().fold(0.0, f32::max)
    }
}

/// A row that lacks its last entry has no end.
fn distance(before: &[f32], after: &[f32]) -> f32 {
    let entry = |row: &[f32], index| row.get(index).copied().unwrap_or(0.0);
    (0..before.len().max(after.len()))
        .map(|index| (entry(before, index) - entry(after, index)).abs())
        .sum::<f32>()
        / 2.0
}

/// One axis of one state, as a model of its own.
fn alone(gaussian: &Gaussian, state: usize, axis: usize) -> Result<gaussian::Hmm<1, 1>> {
    let (mean, deviation) = (gaussian.means[state][axis], gaussian.deviations[state][axis]);
    Ok(gaussian::Hmm::new([1.0], [[1.0]], [[mean]], [[deviation]])?)
}
