//! Where paths tie, each state keeps its lowest predecessor, and the lowest final state wins.

use std::array::from_fn;

use microhmm::{Hmm, Viterbi, Workspace};
use rand_core::Rng;

use crate::{
    grid::{Room, decoded, with_trial},
    support::{
        families::{below, seeded},
        sampled,
    },
};

/// A row of `used` powers of two, and zeros. Products of those are exact, so ties are too.
fn halves<const K: usize>(used: usize, rng: &mut impl Rng) -> [f32; K] {
    let mut row = [0.0; K];
    row[0] = 1.0;
    for next in 1..used {
        let split = below(next, rng).max(below(next, rng));
        let split =
            if row[split] < 1e-3 { (0..next).max_by_key(|&i| f32::to_bits(row[i])).unwrap() } else { split };
        row[split] /= 2.0;
        row[next] = row[split];
    }
    row.rotate_left(below(K, rng));
    row
}

/// The rule, on costs that are whole numbers of bits.
fn path_by_the_rule<const N: usize, const M: usize>(hmm: &Hmm<N, M>, readings: &[Option<u8>]) -> Vec<u8> {
    let lowest_best = |costs: [f32; N]| (0..N).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap();
    let cost = |probability: f32| 0.0 - probability.log2().round();
    let (moves, emission) = (hmm.transition().map(|row| row.map(cost)), hmm.emission());
    let (mut arriving, mut costs, mut origins) = (hmm.initial().map(cost), [0.0; N], Vec::new());
    for reading in readings {
        costs =
            from_fn(|j| arriving[j] + reading.map_or(0.0, |symbol| cost(emission[j][usize::from(symbol)])));
        let from: [usize; N] = from_fn(|j| lowest_best(from_fn(|i| costs[i] + moves[i][j])));
        arriving = from_fn(|j| costs[from[j]] + moves[from[j]][j]);
        origins.push(from);
    }
    let mut path = vec![lowest_best(costs) as u8; readings.len()];
    for t in (1..path.len()).rev() {
        path[t - 1] = origins[t - 1][usize::from(path[t])] as u8;
    }
    path
}

fn follows_the_rule<const N: usize, const M: usize>(seeds: u64) {
    for seed in 0..seeds {
        let (mut rng, zeros) = (seeded(seed), seed as usize % 2);
        let (initial, transition) = (halves(N - zeros, &mut rng), from_fn(|_| halves(N - zeros, &mut rng)));
        let hmm = Hmm::<N, M>::new(initial, transition, from_fn(|_| halves(M, &mut rng))).unwrap();
        let symbols = sampled(&hmm, 300, &mut rng);
        let readings: Vec<_> =
            symbols.into_iter().map(|symbol| (below(3, &mut rng) > 0).then_some(symbol)).collect();

        let (expected, mut tight) = (path_by_the_rule(&hmm, &readings), vec![0; readings.len()]);
        assert_eq!(decoded(&hmm, &readings).unwrap().0, expected, "seed {seed}");
        Viterbi::new(&hmm).decode(&readings, &mut tight, &mut Workspace::<1000>::new()).unwrap();
        assert_eq!(tight, expected, "seed {seed}");
        with_trial(&seed, &hmm, &readings, |trial| assert_eq!(trial.online_viterbi::<300>(), Some(0)));
    }
}

#[test]
fn viterbi_follows_one_rule_in_any_workspace_and_online() {
    follows_the_rule::<2, 3>(20);
    follows_the_rule::<4, 8>(20);
    follows_the_rule::<7, 5>(10);
    follows_the_rule::<8, 16>(10);
    follows_the_rule::<35, 4>(2);
}

#[test]
fn the_lowest_state_wins_where_all_are_alike() {
    let alike = Hmm::new([0.25; 4], [[0.25; 4]; 4], [[0.125; 8]; 4]).unwrap();
    let (readings, mut states) = ([Some(3u8); 100], [9; 100]);
    alike.most_likely_states(&readings, &mut states, &mut Room::new()).unwrap();
    assert_eq!(states, [0; 100]);
    assert_eq!(decoded(&alike, &readings).unwrap().0, states);
}
