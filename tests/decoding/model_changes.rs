//! `FixedLag` under a model that gains a zero in the middle of a stream.

use microhmm::{FixedLag, Hmm, hmm};

use crate::support::assert_near;

/// γ of every reading, where state 0 gives way to state 1 two readings before the model forbids that move.
fn smoothed(emission: [[f32; 2]; 2], keeps_changing: bool) -> Vec<[f32; 2]> {
    let free = Hmm::new([1.0, 0.0], [[0.9, 0.1], [0.1, 0.9]], emission).unwrap();
    let stuck = [[1.0, 0.0], [0.5, 0.5]]
        .map(|initial| Hmm::new(initial, [[1.0, 0.0], [0.0, 1.0]], emission).unwrap());
    let (mut smoother, mut gammas) = (FixedLag::<2, 4>::new(), Vec::new());
    for t in 0..40 {
        let hmm = if t < 3 { &free } else { &stuck[usize::from(keeps_changing) * t % 2] };
        gammas.extend(smoother.push(hmm, u8::from(t > 0)).unwrap());
    }
    smoother.finish(&stuck[0], |gamma| gammas.push(gamma)).unwrap();
    gammas
}

#[test]
fn a_new_zero_leaves_no_state_behind() {
    for emission in [[[1.0, 0.0], [0.0, 1.0]], [[0.9, 0.1], [0.1, 0.9]]] {
        for keeps_changing in [false, true] {
            let gammas = smoothed(emission, keeps_changing);
            gammas.iter().for_each(|gamma| assert_near(&[gamma[0] + gamma[1]], &[1.0], 1e-6));
            assert!(gammas[0][0] > 0.99 && gammas[2..].iter().all(|gamma| gamma[1] > 0.99), "{gammas:?}");
        }
    }
}

#[test]
fn the_model_given_to_finish_decides_where_the_sequence_may_end() {
    let free = hmm! { initial: [1, 0], transition: [[0.5, 0.5], [0.5, 0.5]], emission: [[1], [1]] };
    let ended = hmm! { initial: [1, 0], transition: [[1, 0], [0, 0.5]], emission: [[1], [1]], end: [0, 0.5] };
    let (mut smoother, mut gammas) = (FixedLag::<2, 4>::new(), Vec::new());
    (0..2).for_each(|_| assert_eq!(smoother.push(&free, 0), Ok(None)));
    smoother.finish(&ended, |gamma| gammas.push(gamma)).unwrap();
    assert_near(gammas.as_flattened(), &[1.0, 0.0, 0.0, 1.0], 1e-6);
}
