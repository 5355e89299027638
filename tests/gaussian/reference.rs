//! Ten iterations from a fixed start, against hmmlearn 0.3.3. reference.py prints its results.

use microhmm::Trainer;

use crate::{
    source::{Hmm, Reading, Room, Table, assert_within, with},
    support::assert_near,
};

const LN_LIKELIHOOD: f64 = -13091.9380;
const INITIAL: [f32; 3] = [0.65514, 0.34486, 0.0];
const TRANSITION: [[f32; 3]; 3] =
    [[0.91761, 0.05222, 0.03016], [0.04549, 0.93019, 0.02432], [0.05066, 0.05464, 0.89471]];
const MEANS: Table = [[-0.0767, 499.419], [2.0074, 541.5618], [3.0099, 467.7138]];
const DEVIATIONS: Table = [[0.991, 32.5636], [0.9907, 31.1036], [0.9263, 32.2086]];

fn readings(length: usize) -> Vec<Reading> {
    const LEVELS: Table = [[0.0, 500.0], [2.0, 540.0], [3.0, 470.0]];
    let (mut word, mut state) = (1u32, 0);
    let mut draw = || {
        word = word.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (word >> 24) as usize
    };
    let reading = |_| {
        if draw() < 32 {
            state = draw() % 3;
        }
        let noise = [(); 2].map(|()| ((draw() + draw() + draw()) as f32 - 382.0) / 128.0);
        [LEVELS[state][0] + noise[0], LEVELS[state][1] + 32.0 * noise[1]]
    };
    (0..length).map(reading).collect()
}

#[test]
fn ten_iterations_match_hmmlearn() {
    let transition = [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]];
    let means = [[-1.0, 480.0], [1.0, 560.0], [4.0, 500.0]];
    let (mut hmm, data) =
        (Hmm::new([0.5, 0.25, 0.25], transition, means, [[2.0, 50.0]; 3]).unwrap(), readings(2000));
    let sequences = [&data[..700], &data[700..1600], &data[1600..]];
    Trainer::new().max_iterations(10).tolerance(0.0).fit(&mut hmm, &sequences, &mut Room::new()).unwrap();

    assert_near(&hmm.initial(), &INITIAL, 2e-5);
    assert_near(hmm.transition().as_flattened(), TRANSITION.as_flattened(), 2e-5);
    assert_within(&hmm, &with(MEANS, DEVIATIONS), 1e-4);
    let ln_likelihood: f64 =
        sequences.iter().map(|sequence| hmm.likelihood(sequence).unwrap().ln_f64()).sum();
    assert!((ln_likelihood - LN_LIKELIHOOD).abs() < 0.01, "{ln_likelihood}");
}
