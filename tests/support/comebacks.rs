//! A left-right model with emissions at the floor, and readings on which a state that is far behind comes back.

use core::{array::from_fn, iter::repeat_n};

use microhmm::Hmm;

use super::families::build;

const FLOOR: f32 = 1e-10;

/// Each of three states has a symbol of its own, and all share symbol 3. Any more states or symbols are left unused.
pub fn strokes<const N: usize, const M: usize>(end: Option<f32>) -> Hmm<N, M> {
    let last_stay = 1.0 - end.unwrap_or(0.0);
    let probability = |from, to| match from {
        _ if to == from && from < 2 => 0.75,
        _ if to == from => last_stay,
        ..2 if to == from + 1 => 0.25,
        _ => 0.0,
    };
    build(
        from_fn(|state| if state == 0 { 1.0 } else { 0.0 }),
        from_fn(|from| from_fn(|to| probability(from, to))),
        from_fn(|state| from_fn(|symbol| if symbol == state.min(2) || symbol == 3 { 0.5 } else { FLOOR })),
        end.map(|end| from_fn(|state| if state < 2 { 0.0 } else { end })),
    )
}

/// After a `lead` that says nothing, the last state gets ahead for `behind` steps, and the first catches up for `back`.
pub fn comeback(lead: usize, behind: usize, back: usize) -> impl Iterator<Item = u8> {
    let runs = [(0, 1), (3, lead), (1, 1), (2, behind), (3, 20), (0, back), (3, 2)];
    runs.into_iter().flat_map(|(symbol, count)| repeat_n(symbol, count))
}
