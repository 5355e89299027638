//! The workload of `baseline/textbook.c`: the same generator, and so the same model and readings.

#![allow(dead_code, reason = "a firmware uses one kind of emissions")]

use core::array;

use microhmm::{Error, Hmm, gaussian};

/// What one state emits.
pub trait Source {
    type Reading;

    fn random(generator: &mut Generator) -> Self;

    fn emit(&self, generator: &mut Generator) -> Self::Reading;
}

/// The probability of each symbol.
impl<const M: usize> Source for [f32; M] {
    type Reading = u8;

    fn random(generator: &mut Generator) -> Self {
        generator.row()
    }

    fn emit(&self, generator: &mut Generator) -> u8 {
        generator.draw(self) as u8
    }
}

/// The mean and the deviation of each axis, as `-DGAUSSIAN` makes them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Normal<const D: usize>([[f32; 2]; D]);

impl<const D: usize> Source for Normal<D> {
    type Reading = [f32; D];

    fn random(generator: &mut Generator) -> Self {
        Self(array::from_fn(|_| [6.0 * generator.uniform() - 3.0, 0.4 + generator.uniform()]))
    }

    fn emit(&self, generator: &mut Generator) -> [f32; D] {
        self.0.map(|[mean, deviation]| {
            let noise = (0..3).fold(-1.5, |sum, _| sum + generator.uniform());
            mean + 2.0 * noise * deviation
        })
    }
}

/// A model's rows, as `Hmm::new` takes them, and the generator that drew them.
pub struct Workload<const N: usize, S> {
    pub initial: [f32; N],
    pub transition: [[f32; N]; N],
    pub emission: [S; N],
    generator: Generator,
}

impl<const N: usize, S: Source> Workload<N, S> {
    pub fn new() -> Self {
        let mut generator = Generator(1);
        Self {
            initial: generator.row(),
            transition: array::from_fn(|_| generator.row()),
            emission: array::from_fn(|_| S::random(&mut generator)),
            generator,
        }
    }

    pub fn given(initial: [f32; N], transition: [[f32; N]; N], emission: [S; N]) -> Self {
        Self { initial, transition, emission, generator: Generator(1) }
    }

    /// As `-DREACH` makes it: a state moves on by at most `reach`, and the last is due after about `length` steps.
    pub fn left_right(reach: usize, length: usize) -> Self {
        let mut generator = Generator(1);
        let weight = |from: usize, to: usize| match to.checked_sub(from) {
            Some(0) => length as f32 / N as f32,
            Some(distance) if distance <= reach => 1.0 / reach as f32,
            _ => 0.0,
        };
        Self {
            initial: array::from_fn(|state| if state == 0 { 1.0 } else { 0.0 }),
            transition: array::from_fn(|from| normalised(array::from_fn(|to| weight(from, to)))),
            emission: array::from_fn(|_| S::random(&mut generator)),
            generator,
        }
    }

    /// Sets one move, and gives the difference to the stay of its state.
    pub fn set_move(&mut self, from: usize, to: usize, probability: f32) {
        self.transition[from][from] +=
            core::mem::replace(&mut self.transition[from][to], probability) - probability;
    }

    /// A new sequence, as pairs of a state and its reading.
    pub fn sample(&mut self) -> impl Iterator<Item = (usize, S::Reading)> {
        let mut next = self.generator.draw(&self.initial);
        core::iter::repeat_with(move || {
            let (state, reading) = (next, self.emission[next].emit(&mut self.generator));
            next = self.generator.draw(&self.transition[state]);
            (state, reading)
        })
    }
}

impl<const N: usize, const M: usize> Workload<N, [f32; M]> {
    pub fn model(&self) -> Result<Hmm<N, M>, Error> {
        Hmm::new(self.initial, self.transition, self.emission)
    }
}

impl<const N: usize, const D: usize> Workload<N, Normal<D>> {
    pub fn model(&self) -> Result<gaussian::Hmm<N, D>, Error> {
        let means = self.emission.each_ref().map(|state| state.0.map(|axis| axis[0]));
        let deviations = self.emission.each_ref().map(|state| state.0.map(|axis| axis[1]));
        gaussian::Hmm::<N, D>::new(self.initial, self.transition, means, deviations)
    }
}

fn normalised<const LENGTH: usize>(weights: [f32; LENGTH]) -> [f32; LENGTH] {
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

pub struct Generator(u32);

impl Generator {
    fn uniform(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 8) as f32 / 16_777_216.0
    }

    fn row<const LENGTH: usize>(&mut self) -> [f32; LENGTH] {
        normalised(array::from_fn(|_| self.uniform()).map(|u| 0.01 + u * u * u))
    }

    fn draw(&mut self, row: &[f32]) -> usize {
        let mut rest = self.uniform();
        let chosen = row.iter().position(|probability| {
            rest -= probability;
            rest < 0.0
        });
        chosen.unwrap_or(row.len() - 1)
    }
}
