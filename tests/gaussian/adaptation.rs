//! Following a stream, through drift, wild readings and stuck sensors.

use microhmm::{Adaptation, gaussian};

use crate::{
    source::{Hmm, MEANS, Reading, assert_valid, assert_within, readings, shifted, truth},
    support::families::{seeded, uniform},
};

struct Stream {
    hmm: Hmm,
    adapter: gaussian::Adapter<3, 2, 64>,
    settings: Adaptation,
}

impl Stream {
    fn new(settings: Adaptation) -> Self {
        Self { hmm: truth(), adapter: gaussian::Adapter::new(), settings }
    }

    fn take(&mut self, readings: impl IntoIterator<Item = Reading>) {
        readings
            .into_iter()
            .for_each(|reading| self.adapter.push(&mut self.hmm, &self.settings, reading).unwrap());
        assert_valid(&self.hmm);
    }
}

#[test]
fn four_states_on_three_axes_take_at_most_4_kib() {
    assert!(size_of::<gaussian::Adapter<4, 3, 64>>() <= 4096, "{}", size_of::<gaussian::Adapter<4, 3, 64>>());
}

#[test]
fn it_follows_a_drift_and_goes_back() {
    let mut stream = Stream::new(Adaptation::new().half_life(2000));
    for step in 1..=6 {
        stream.take(readings(&shifted(step as f32 / 4.0), 4000, step));
    }
    stream.take(readings(&shifted(1.5), 10_000, 7));
    assert_within(&stream.hmm, &shifted(1.5), 0.15);
    stream.adapter.revert(&mut stream.hmm);
    assert_eq!(stream.hmm, truth());
}

#[test]
fn without_forgetting_it_settles_on_the_source() {
    let mut stream = Stream::new(Adaptation::new().no_forgetting());
    stream.take(readings(&shifted(0.5), 1_000_000, 1));
    assert_within(&stream.hmm, &shifted(0.5), 0.01);
}

#[test]
fn one_wild_reading_hardly_moves_a_state() {
    for wild in [[1e6, 1e-6], [MEANS[0][0], -1.0], [f32::MAX, f32::MIN]] {
        for position in [0, 100, 3000] {
            let settings = Adaptation::new();
            let (mut calm, mut hit, mut data) =
                (Stream::new(settings), Stream::new(settings), readings(&truth(), position + 1000, 1));
            calm.take(data.iter().copied());
            data[position] = wild;
            hit.take(data);
            assert_within(&hit.hmm, &calm.hmm, 0.05);
        }
    }
}

#[test]
fn it_recovers_from_a_stuck_sensor() {
    let usual = Adaptation::new().half_life(2000);
    for settings in [usual, usual.pull(0.0).unwrap()] {
        for stuck in [MEANS[0], [101_333.0, 1.2e-6], [0.0, 0.0], [101_400.0, f32::NAN]] {
            // The last bit of a stuck converter may still flicker.
            for flicker in [0.0, 1e-7] {
                let (mut stream, mut rng) = (Stream::new(settings), seeded(1));
                stream.take(readings(&truth(), 5000, 1));
                stream.take(
                    (0..30_000)
                        .map(|_| stuck.map(|value| value + (value + 1e-6) * flicker * uniform(&mut rng))),
                );
                stream.take(readings(&truth(), 20_000, 2));
                assert_within(&stream.hmm, &truth(), 0.15);
            }
        }
    }
}
