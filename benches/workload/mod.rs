//! The workload of `baseline/textbook.c`: the same generator, and so the same model and symbols.

use core::array;

use microhmm::{Error, Hmm};

/// A model's rows, as `Hmm::new` takes them, and the generator that drew them.
pub struct Workload<const N: usize, const M: usize> {
    pub initial: [f32; N],
    pub transition: [[f32; N]; N],
    pub emission: [[f32; M]; N],
    generator: Generator,
}

impl<const N: usize, const M: usize> Workload<N, M> {
    pub fn new() -> Self {
        let mut generator = Generator(1);
        Self {
            initial: generator.row(),
            transition: array::from_fn(|_| generator.row()),
            emission: array::from_fn(|_| generator.row()),
            generator,
        }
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
            emission: array::from_fn(|_| generator.row()),
            generator,
        }
    }

    /// Sets one move, and gives the difference to the stay of its state.
    pub fn set_move(&mut self, from: usize, to: usize, probability: f32) {
        self.transition[from][from] +=
            core::mem::replace(&mut self.transition[from][to], probability) - probability;
    }

    pub fn model(&self) -> Result<Hmm<N, M>, Error> {
        Hmm::new(self.initial, self.transition, self.emission)
    }

    /// A new sequence, as pairs of a state and its symbol.
    pub fn sample(&mut self) -> impl Iterator<Item = (usize, u8)> {
        let mut next = self.generator.draw(&self.initial);
        core::iter::repeat_with(move || {
            let (state, symbol) = (next, self.generator.draw(&self.emission[next]));
            next = self.generator.draw(&self.transition[state]);
            (state, symbol as u8)
        })
    }
}

fn normalised<const LENGTH: usize>(weights: [f32; LENGTH]) -> [f32; LENGTH] {
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

struct Generator(u32);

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
