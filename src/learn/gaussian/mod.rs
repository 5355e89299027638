//! How Gaussians are learnt.

mod estimate;
mod origin;
mod start;

use core::array::from_fn;

pub use estimate::Estimate;
use estimate::adopt;
use origin::{MOST_Z, Origin, held};

use super::{Dice, Learnable, acceleration::extrapolated, counts::faded, m_step::MStep};
use crate::{
    Gaussian,
    kernel::gaussian::{Moments, add_moments},
    model::{StartKind, Z_PER_DEVIATION},
    number::Sum,
};

/// An adapter takes a reading that is further from a state than four deviations as being that far.
const MOST_Z_ONLINE: f32 = 4.0 * Z_PER_DEVIATION;
/// An axis is stuck if it has one value throughout a window, and at least this many times.
const LEAST_REPEATS: usize = 8;
/// An adapter's state that has fewer readings than this moves only part of the way to them.
const LEAST_COUNT_ONLINE: f32 = 4.0;
/// The mean distance of a normal distribution from its mean, in deviations.
const MEAN_SIZE: f32 = 0.797_884_6;
/// The width of a uniform distribution, in deviations.
const UNIFORM_WIDTH: f32 = 3.46;

impl<const N: usize, const D: usize> Learnable<N> for Gaussian<N, D> {
    type Statistics = [[Moments; D]; N];

    #[inline(always)]
    fn count(&self, reading: &[f32; D], gamma: &[f32; N], moments: &mut Self::Statistics) {
        add_moments(reading, &self.axes, gamma, MOST_Z, moments);
    }

    fn expected(&self) -> Self::Statistics {
        [[[1.0, 0.0, Z_PER_DEVIATION * Z_PER_DEVIATION, MEAN_SIZE * Z_PER_DEVIATION, 0.0]; D]; N]
    }

    fn reestimate(&mut self, moments: &Self::Statistics) {
        self.m_step(&MStep::DEFAULT, [moments, const { &[[[0.0; 5]; D]; N] }], None);
    }

    fn m_step(&mut self, settings: &MStep, counts: [&Self::Statistics; 2], prior: Option<&Self>) {
        for axis in 0..D {
            let mut estimates = Estimate::of_each(self, axis, counts);
            for (state, estimate) in estimates.iter_mut().enumerate() {
                let pull =
                    prior.and_then(|prior| Estimate::expected(prior, state, axis, settings.prior_strength));
                let lack = |own: Estimate| LEAST_COUNT_ONLINE - own.count - settings.prior_strength;
                let inertia = (estimate.filter(|_| settings.is_online))
                    .and_then(|own| Estimate::expected(self, state, axis, lack(own)));
                if settings.frozen_states.contains(state) {
                    *estimate = None;
                } else if pull.is_some() || inertia.is_some() {
                    *estimate = Estimate::pooled(&[*estimate, pull, inertia]);
                }
            }
            adopt(self, axis, &estimates);
        }
        self.refresh();
    }

    /// The mean log density of the prior's readings, over what the prior itself gives them.
    fn log_prior(&self, settings: &MStep, prior: Option<&Self>) -> f32 {
        let (Some(prior), mut sum) = (prior, Sum::ZERO) else { return 0.0 };
        for (state, axis) in Self::cells() {
            let deviation = self.deviation(state, axis);
            let ratio = held(prior.deviation(state, axis) / deviation).max(f32::MIN_POSITIVE);
            let gap = held((prior.mean(state, axis) - self.mean(state, axis)) / deviation);
            sum.add(libm::logf(ratio) - 0.5 * (ratio * ratio - 1.0 + gap * gap));
        }
        (settings.prior_strength * sum.value()).max(f32::MIN)
    }

    fn count_online(
        &self,
        reading: &[f32; D],
        window: impl Iterator<Item = [f32; D]> + Clone,
        gamma: &[f32; N],
        moments: &mut Self::Statistics,
    ) {
        // A state that learnt from a stuck axis would shrink onto it, and lose every later reading to the others.
        let mut live = *reading;
        for (axis, value) in live.iter_mut().enumerate().filter(|(_, value)| !value.is_nan()) {
            let mut others = window.clone().map(|other| other[axis % D]).filter(|other| !other.is_nan());
            let repeats = others
                .try_fold(0, |repeats, other| (other.to_bits() == value.to_bits()).then_some(repeats + 1));
            if repeats >= Some(LEAST_REPEATS) {
                *value = f32::NAN;
            }
        }
        add_moments(&live, &self.axes, gamma, MOST_Z_ONLINE, moments);
    }

    fn is_sum(cell: usize) -> bool {
        cell % 5 < 4
    }

    // Inlined, it keeps its caller from being inlined at every reading.
    #[inline(never)]
    fn align(&self, [total, recent]: [&mut Self::Statistics; 2]) {
        for (state, (total, recent)) in total.iter_mut().zip(recent).enumerate() {
            for ((total, recent), [means, factors]) in total.iter_mut().zip(recent).zip(&self.axes) {
                Origin { mean: means[state % N], factor: factors[state % N] }.impose(total, recent);
            }
        }
    }

    fn align_with([total, recent]: [&mut Self::Statistics; 2], others: [&Self::Statistics; 2]) {
        let halves = total.as_flattened_mut().iter_mut().zip(recent.as_flattened_mut());
        let others = others[0].as_flattened().iter().zip(others[1].as_flattened());
        for ((total, recent), other) in halves.zip(others) {
            Origin::of(other.into()).inspect(|origin| origin.impose(total, recent));
        }
    }

    fn decay(&self, moments: &mut Self::Statistics, state: usize, share: f32, _: &[f32; N]) {
        for [sums @ .., _] in &mut moments[state % N] {
            sums.iter_mut().for_each(|sum| *sum = faded(sum.abs(), share).copysign(*sum));
        }
    }

    fn emits_within(&self, limit: f32) -> Option<bool> {
        let difference = |state: usize, [means, factors]: &[[f32; N]; 2]| {
            let (own, first) = (factors[state % N].abs(), factors[0].abs());
            (means[state % N] - means[0]).abs() * first + (own - first).abs() / first
        };
        Some((1..N).all(|state| self.axes.iter().map(|axis| difference(state, axis)).sum::<f32>() < limit))
    }

    fn stretch(&mut self, _: &MStep, update: &Self, times: f32) {
        for (state, axis) in Self::cells() {
            let (mean, deviation) = (update.mean(state, axis), update.deviation(state, axis));
            // A narrower state gains on equal readings without limit, so no check would undo a leap that way.
            let further = extrapolated(self.deviation(state, axis), deviation, times).max(0.5 * deviation);
            self.set(state, axis, mean + times * (mean - self.mean(state, axis)), further);
        }
        self.refresh();
    }

    /// Every state gets the deviation of all the readings, and a mean among them.
    fn redraw(&mut self, settings: &MStep, counts: [&Self::Statistics; 2], dice: &mut Dice) {
        let sources = dice.roll();
        for axis in 0..D {
            let (estimates, roll) = (Estimate::of_each(self, axis, counts), dice.roll());
            let Some(all) = Estimate::pooled(&estimates).filter(Estimate::has_spread) else { continue };
            let means: [f32; N] = from_fn(|state| {
                let (source, place) = match dice.kind {
                    StartKind::Flat => (None, roll.uniform(state)),
                    StartKind::Levels => (None, (state as f32 + roll.uniform(state)) / N as f32),
                    StartKind::Sticky => (estimates[state % N], roll.uniform(state)),
                    StartKind::Cyclic => (estimates[sources.word(state) as usize % N], roll.uniform(state)),
                };
                let Estimate { mean, deviation, .. } = source.unwrap_or(all);
                mean + (place - 0.5) * UNIFORM_WIDTH * deviation
            });
            for (state, mean) in
                means.into_iter().enumerate().filter(|&(state, _)| !settings.frozen_states.contains(state))
            {
                self.set(state, axis, mean, all.deviation);
            }
        }
        self.refresh();
    }
}

impl<const N: usize, const D: usize> Gaussian<N, D> {
    /// Each state with each axis.
    fn cells() -> impl Iterator<Item = (usize, usize)> {
        (0..N * D).map(|cell| (cell % N, cell / N))
    }
}
