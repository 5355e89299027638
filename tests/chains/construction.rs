//! Chains from literals, from numbers at run time, and as starts for training.

use microhmm::{Chains, Error, Group, Hmm, chains, hmm};

use crate::{
    cases::{DENSE_PAIR, M, N, PAIR, Usual, assert_valid},
    support::{assert_near, contract::as_matrix, families::seeded, parameters},
};

/// The numbers of [`PAIR`], to spoil.
struct Numbers {
    lengths: [usize; 2],
    moves: [[f32; 2]; 3],
    links: [[f32; 2]; 2],
    end: Option<[f32; 3]>,
}

fn joined(change: impl FnOnce(&mut Numbers)) -> Result<Chains<3, 2, 2>, Error> {
    let chains = *PAIR.transitions();
    let mut numbers =
        Numbers { lengths: chains.lengths(), moves: chains.moves(), links: chains.links(), end: PAIR.end() };
    change(&mut numbers);
    Chains::joined(PAIR.initial(), numbers.lengths, numbers.moves, numbers.links, numbers.end)
}

#[test]
fn a_literal_gives_back_its_numbers() {
    let chains = *PAIR.transitions();
    assert_eq!(chains.lengths(), [2, 1]);
    assert_eq!(chains.moves(), [[0.5, 0.5], [0.25, 0.0], [0.625, 0.0]]);
    assert_eq!(chains.links(), [[0.125, 0.5], [0.25, 0.0]]);
    assert_eq!(parameters(&PAIR), parameters(&DENSE_PAIR));
    assert_eq!(as_matrix(chains.lengths(), &chains.moves(), &chains.links()), PAIR.transition());
    assert_eq!(joined(|_| ()), Ok(chains));
}

#[test]
fn a_model_prints_as_a_literal_that_reads_back() {
    macro_rules! with_text {
        ($($literal:tt)*) => { ($($literal)*, stringify!($($literal)*)) };
    }
    let (read, text) = with_text!(hmm! {
        initial: [0.75, 0.0, 0.25],
        chains: [2, 1],
        moves: [[0.5, 0.5], [0.25, 0.0], [0.625, 0.0],],
        links: [[0.125, 0.5], [0.25, 0.0],],
        emission: [[0.75, 0.25], [0.5, 0.5], [0.125, 0.875],],
        end: [0.0, 0.125, 0.125],
    });
    assert_eq!(read, PAIR);
    assert_eq!(
        String::from_iter(PAIR.to_string().split_whitespace()),
        String::from_iter(text.split_whitespace())
    );
}

#[test]
fn lengths_must_sum_to_the_states() {
    for (lengths, sum) in [([2, 0], 2), ([2, 2], 4), ([65_538, 1], 65_539), ([usize::MAX, 4], usize::MAX)] {
        assert_eq!(joined(|n| n.lengths = lengths), Err(Error::Lengths { sum, states: 3 }));
    }
}

#[test]
fn a_move_without_a_place_is_refused() {
    let no_move = |from, to| Err(Error::NoSuchMove { from, to });
    assert_eq!(joined(|n| n.moves[1] = [0.125, 0.125]), no_move(1, 2));
    assert_eq!(joined(|n| n.moves[2] = [0.5, 0.125]), no_move(2, 3));
    assert_eq!(joined(|n| n.moves[2][1] = f32::NAN), no_move(2, 3));
    assert_eq!(joined(|n| n.links[1] = [0.125, 0.125]), no_move(2, 2));
    // A link leaves from the last state of its chain.
    assert_eq!(joined(|n| n.lengths = [3, 0]), no_move(2, 3));
    assert_eq!(joined(|n| n.lengths = [0, 3]), no_move(0, 0));
}

#[test]
fn negative_zero_is_zero() {
    let found = joined(|n| (n.moves[1][1], n.links[1][1]) = (-0.0, -0.0)).unwrap();
    assert_eq!(format!("{found:?}"), format!("{:?}", PAIR.transitions()));
}

#[test]
fn moves_links_and_end_sum_to_one_together() {
    let row_sum = |row, sum| Err(Error::RowSum { group: Group::Transition, row, sum });
    assert_eq!(joined(|n| n.links[0][1] = 0.25), row_sum(1, 0.75));
    assert_eq!(joined(|n| n.end = None), row_sum(1, 0.875));
    assert_eq!(joined(|n| n.moves[0][0] = 1.0), row_sum(0, 1.5));
    for value in [-0.5, f32::INFINITY] {
        let is_refused =
            |outcome| matches!(outcome, Err(Error::Entry { group: Group::Transition, row: 1, .. }));
        assert!(
            is_refused(joined(|n| n.links[0][1] = value)) && is_refused(joined(|n| n.moves[1][0] = value))
        );
    }
    let scaled = joined(|n| n.links[0][1] = 0.52).unwrap();
    assert_near(&[scaled.moves()[1][0], scaled.links()[0][1]], &[0.25 / 1.02, 0.52 / 1.02], 1e-7);
}

#[test]
fn starts_are_those_of_a_dense_model_as_far_as_the_width_allows() {
    let sequences = [&[0u8, 0, 1, 1, 2, 2, 3, 3, 4, 4, 0, 1][..], &[0, 1, 2, 3, 4], &[0, 4]];
    for (skips, ends) in [(0, false), (1, true), (5, false), (usize::MAX, true)] {
        let random = Usual::left_right(skips, ends, seeded(1));
        assert_eq!(random.convert(), Ok(Hmm::<N, M>::left_right(skips.min(1), ends, seeded(1))));
        let split = Usual::equal_split(skips, ends, &sequences).unwrap();
        let densely = Hmm::<N, M>::equal_split(skips.min(1), ends, &sequences).unwrap();
        assert_near(&parameters(&split), &parameters(&densely), 1e-6);
        for start in [random, split] {
            assert_valid(&start);
            assert_eq!(start.transitions().lengths(), [N, 0, 0]);
        }
    }
    assert_eq!(chains::Hmm::<1, 2, 1>::left_right(3, false, seeded(1)).transition(), [[1.0]]);
}
