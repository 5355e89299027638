//! From a model at its true size to one of the library's at a larger size, and back.
//!
//! The states that are added stay where they are, and nothing starts in them or leads to them. Training keeps zeros.

use std::array::from_fn;

use anyhow::{Result, bail, ensure};
use microhmm::{Chains, Model};

use super::{Readings, emissions::AnyEmissions};
use crate::model::hmm::{Hmm, Transitions};

pub type Padded<'a, const N: usize, const WIDTH: usize, const K: usize> =
    Model<N, Chains<N, WIDTH, K>, AnyEmissions<'a, N>>;

/// `values`, and then as many of `rest` as fill the array.
pub fn filled<T: Copy, const LENGTH: usize>(values: &[T], rest: T) -> [T; LENGTH] {
    from_fn(|index| values.get(index).copied().unwrap_or(rest))
}

/// The `lengths` of some chains, and a last one with the rest of the `N` states.
pub fn padded_lengths<const N: usize, const K: usize>(lengths: &[usize]) -> Result<[usize; K]> {
    let states: usize = lengths.iter().sum();
    ensure!(states <= N, "the model has {states} states, and the tool serves at most {N} for this job");
    ensure!(
        K == 1 || lengths.len() < K,
        "the model has {} labels, and the tool serves {}",
        lengths.len(),
        K - 1
    );
    let mut padded = filled(lengths, 0);
    padded[K - 1] += N - states;
    Ok(padded)
}

/// A dense size takes any model, and a size of one chain any that is left-right. Others keep the model's own chains.
#[inline(never)]
pub fn pad<'a, const N: usize, const WIDTH: usize, const K: usize>(
    hmm: &Hmm,
    readings: &'a Readings<'a>,
    pseudo_count: f32,
) -> Result<Box<Padded<'a, N, WIDTH, K>>> {
    let lengths: [usize; K] = match (WIDTH, K) {
        (0, _) => padded_lengths::<N, 1>(&[hmm.states()]).map(|_| [1; K])?,
        (_, 1) => padded_lengths::<N, K>(&[hmm.states()])?,
        _ => padded_lengths::<N, K>(&hmm.chains())?,
    };
    let (mut moves, mut links) = ([[0.0; WIDTH]; N], [[0.0; K]; K]);
    place_moves(hmm, &lengths, moves.as_flattened_mut(), links.as_flattened_mut())?;
    let end = hmm.end.as_ref().map(|end| filled(end, 0.0));
    let transitions = Chains::joined(filled(&hmm.initial, 0.0), lengths, moves, links, end)?;
    Ok(Box::new(Model::from_parts(transitions, AnyEmissions::new(&hmm.emission, readings, pseudo_count)?)))
}

/// Puts each move of `hmm`, and the stay of each added state, into the `moves` or `links` of chains of these `lengths`.
fn place_moves(hmm: &Hmm, lengths: &[usize], moves: &mut [f32], links: &mut [f32]) -> Result<()> {
    let chain_of: Vec<_> =
        lengths.iter().enumerate().flat_map(|(chain, &length)| vec![chain; length]).collect();
    let width = moves.len() / chain_of.len();
    let are_apart = |state: usize, other: usize| chain_of.get(other) != Some(&chain_of[state]);
    for (from, to, probability) in
        hmm.moves().chain((hmm.states()..chain_of.len()).map(|added| (added, added, 1.0)))
    {
        if !are_apart(from, to) && to.wrapping_sub(from) < width {
            moves[from * width + to - from] = probability;
        } else if are_apart(from, from + 1) && are_apart(to, to.wrapping_sub(1)) {
            links[chain_of[from] * lengths.len() + chain_of[to]] = probability;
        } else {
            bail!("the tool has no room for the model's move from state {from} to state {to} in this job");
        }
    }
    Ok(())
}

/// The first states of a `model`. They are in chains of these `lengths` and this `width`, or dense if that is 0.
pub fn unpad<const N: usize, const WIDTH: usize, const K: usize>(
    model: &Padded<'_, N, WIDTH, K>,
    lengths: &[usize],
    width: usize,
) -> Hmm {
    let (states, chains) = (lengths.iter().sum(), model.transitions());
    let links = chains.links()[..lengths.len()].iter().map(|row| row[..lengths.len()].to_vec()).collect();
    let transitions = if width == 0 {
        Transitions::Dense(links)
    } else {
        let moves = chains.moves()[..states].iter().map(|row| row[..width].to_vec()).collect();
        Transitions::Chains { lengths: lengths.to_vec(), moves, links }
    };
    Hmm {
        initial: model.initial()[..states].to_vec(),
        transitions,
        end: model.end().map(|end| end[..states].to_vec()),
        emission: model.emissions().unpadded(),
    }
}
