//! Expected times: how many more readings come before the model takes a move of some kind, or ends.
//!
//! They solve rᵢ = Σⱼ aᵢⱼ (1 + rⱼ), summed over the moves that go on. As in `stationary`, the elimination
//! never subtracts, so each time is accurate relative to itself however sticky the states are.

use crate::{Emissions, Model, Transitions, model::Distribution};

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Model<N, T, E> {
    /// How many more readings a sequence is expected to have, after one in each state. It is ∞ where the
    /// sequence may never end.
    ///
    /// A left-right model takes one pass over its moves. Any other takes up to N³/3 multiplications, and 4N²
    /// bytes of stack.
    ///
    /// ```
    /// use microhmm::hmm;
    ///
    /// let hmm = hmm! { initial: [1, 0], transition: [[0.75, 0.25], [0, 0.5]], emission: [[1], [1]], end: [0, 0.5] };
    /// assert_eq!(hmm.times_to_end(), [5.0, 1.0]);
    /// ```
    pub fn times_to_end(&self) -> [f32; N] {
        if !self.transitions.shape().has_end {
            return [f32::INFINITY; N];
        }
        self.times_while(|_, _| true)
    }

    /// How many more readings are expected after one in each state, by moves `(from, to)` that `go_on`.
    pub(crate) fn times_while(&self, go_on: impl Fn(usize, usize) -> bool) -> [f32; N] {
        let mut times = [0.0; N];
        for from in (0..N).rev() {
            let mut moves = [0.0; N];
            let mut equation = self.equation(from, &go_on, &mut moves);
            if moves.iter().take(from).any(|earlier| earlier.to_bits() != 0) {
                return self.eliminate(&go_on);
            }
            equation.leave(from, &mut moves);
            times[from] = equation.solved(&moves, &times);
        }
        times
    }

    /// A frame of its own, so that only a model with moves back takes the stack for a matrix.
    #[inline(never)]
    fn eliminate(&self, go_on: &impl Fn(usize, usize) -> bool) -> [f32; N] {
        let (mut moves, mut equations) = ([[0.0; N]; N], [Equation { readings: 0.0, stop: 0.0 }; N]);
        for from in 0..N {
            let Some((earlier, [own, ..])) = moves.split_at_mut_checked(from) else { break };
            let mut equation = self.equation(from, go_on, own);
            for (state, (onward, known)) in earlier.iter().zip(&equations).enumerate() {
                let chance = core::mem::take(&mut own[state % N]);
                equation.readings += share(chance, known.readings);
                equation.stop += chance * known.stop;
                own.iter_mut().zip(onward).for_each(|(own, onward)| *own += chance * onward);
            }
            equation.leave(from, own);
            equations[from] = equation;
        }
        let mut times = [0.0; N];
        (0..N).rev().for_each(|state| times[state] = equations[state].solved(&moves[state], &times));
        times
    }

    /// The equation of one state. Its moves that go on are added to `moves`.
    fn equation(&self, from: usize, go_on: &impl Fn(usize, usize) -> bool, moves: &mut [f32; N]) -> Equation {
        let mut equation = Equation { readings: 0.0, stop: 0.0 };
        for entry in self.transitions.entries(Distribution::Moves { from, with_end: true }) {
            let probability = self.transitions.cell(entry.cell);
            match moves.get_mut(entry.to).filter(|_| go_on(from, entry.to)) {
                Some(onward) => {
                    (*onward, equation.readings) = (*onward + probability, equation.readings + probability)
                }
                None => equation.stop += probability,
            }
        }
        equation
    }
}

/// r = `readings` + Σⱼ movesⱼ rⱼ, where the moves and `stop` sum to one.
#[derive(Clone, Copy)]
struct Equation {
    readings: f32,
    stop: f32,
}

impl Equation {
    /// Takes out the state's move to itself, so that the others say where it goes once it leaves.
    fn leave<const N: usize>(&mut self, state: usize, moves: &mut [f32; N]) {
        moves[state % N] = 0.0;
        let leaving = self.stop + moves.iter().sum::<f32>();
        if leaving > 0.0 {
            (self.readings, self.stop) = (self.readings / leaving, self.stop / leaving);
            moves.iter_mut().for_each(|onward| *onward /= leaving);
        } else {
            // As a stop, it does not make the states that lead here look as if they were never left.
            *self = Self { readings: f32::INFINITY, stop: 1.0 };
        }
    }

    fn solved<const N: usize>(self, moves: &[f32; N], times: &[f32; N]) -> f32 {
        self.readings + mean_time(moves, times)
    }
}

/// Σ `chances` × `times`, where some times may be ∞.
pub fn mean_time<const N: usize>(chances: &[f32; N], times: &[f32; N]) -> f32 {
    chances.iter().zip(times).map(|(&chance, &time)| share(chance, time)).sum()
}

/// `chance` × `time`, where no chance of ∞ is 0.
fn share(chance: f32, time: f32) -> f32 {
    if chance > 0.0 { chance * time } else { 0.0 }
}
