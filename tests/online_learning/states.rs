//! Whether an adapted model gets the states right, on sources that no model of its size could make.

use microhmm::{Adaptation, Filter, Hmm};

use crate::{
    device::Device,
    support::{
        families::seeded,
        sources::{cycle, levels, noise, spells, with_outages},
    },
};

/// Off, running and fault lie this many deviations apart.
const SPACING: f32 = 4.0;
const OFF: u8 = 0;
const RUNNING: u8 = 1;
const FAULT: u8 = 2;
const BINS: usize = 12;

type Machine = Hmm<3, BINS>;

fn bin(level: f32) -> u8 {
    (level + 2.0).clamp(0.0, BINS as f32 - 1.0) as u8
}

/// Emissions counted from labelled readings, as a factory would.
fn factory(stay: f32) -> Machine {
    let emission = [OFF, RUNNING, FAULT].map(|state| {
        let mut counts = [0.1; BINS];
        for noise in noise(0.0, seeded(state.into())).take(3_000) {
            counts[usize::from(bin(SPACING * f32::from(state) + noise))] += 1.0;
        }
        counts.map(|count| count / counts.iter().sum::<f32>())
    });
    let leave = (1.0 - stay) / 2.0;
    let transition = [[stay, leave, leave], [leave, stay, leave], [leave, leave, stay]];
    Hmm::new([1.0 / 3.0; 3], transition, emission).unwrap()
}

fn correlated(states: impl Iterator<Item = u8>) -> impl Iterator<Item = (u8, Option<f32>)> {
    levels(states, SPACING, noise(0.8, seeded(7))).map(|(state, level)| (state, Some(level)))
}

/// An adapting model beside the one that it started from.
struct Rivals<const WINDOW: usize = 64> {
    device: Device<3, BINS, WINDOW>,
    start: Machine,
    filter: Filter<3>,
}

impl<const WINDOW: usize> Rivals<WINDOW> {
    fn new(start: Machine, half_life: u32) -> Self {
        Self {
            device: Device::new(&start, Adaptation::new().half_life(half_life)),
            start,
            filter: Filter::new(),
        }
    }

    /// The percentages of the readings that are there whose state the adapting and the starting model get wrong.
    fn errors(&mut self, readings: impl Iterator<Item = (u8, Option<f32>)>) -> [f32; 2] {
        let (mut wrong, mut present) = ([0u32; 2], 0u32);
        for (state, level) in readings {
            self.device.push(level.map(bin)).unwrap();
            self.filter.update(&self.start, level.map(bin)).unwrap();
            present += u32::from(level.is_some());
            for (wrong, belief) in wrong.iter_mut().zip([self.device.adapter.belief(), self.filter.belief()])
            {
                *wrong +=
                    u32::from(level.is_some() && belief.iter().any(|&p| p > belief[usize::from(state)]));
            }
        }
        wrong.map(|wrong| 100.0 * wrong as f32 / present as f32)
    }

    /// The most points by which adapting does worse, over any of `stretches` of 100,000 readings.
    fn worst_loss(&mut self, mut readings: impl Iterator<Item = (u8, Option<f32>)>, stretches: usize) -> f32 {
        let losses = (0..stretches).map(|_| self.errors(readings.by_ref().take(100_000)));
        losses.map(|[adapted, start]| adapted - start).fold(f32::MIN, f32::max)
    }
}

#[test]
fn a_state_that_never_occurs_is_not_captured() {
    for half_life in [2_000, 10_000] {
        for in_use in [&[OFF, RUNNING][..], &[OFF], &[RUNNING]] {
            let mut rivals = <Rivals>::new(factory(0.99), half_life);
            let loss = rivals.worst_loss(correlated(spells(in_use, 300, seeded(1))), 10);
            let [missed, missed_by_start] =
                rivals.errors(correlated(spells(&[OFF, RUNNING, FAULT], 100, seeded(2))).take(3_000));
            println!(
                "half-life {half_life}, states {in_use:?}: {loss} points, then {missed} against {missed_by_start}"
            );
            assert!(loss <= 3.0 && missed <= missed_by_start + 3.0);
        }
    }
}

#[test]
fn nor_is_it_with_other_windows_half_lives_and_starts() {
    let running = || correlated(spells(&[RUNNING], 300, seeded(1)));
    let losses = [
        Rivals::<8>::new(factory(0.99), 2_000).worst_loss(running(), 2),
        Rivals::<256>::new(factory(0.99), 2_000).worst_loss(running(), 2),
        <Rivals>::new(factory(0.99), 200).worst_loss(running(), 2),
        <Rivals>::new(factory(0.99), 1_000_000).worst_loss(running(), 2),
        <Rivals>::new(factory(0.9), 10_000).worst_loss(running(), 2),
        <Rivals>::new(factory(0.999), 10_000).worst_loss(running(), 2),
    ];
    println!("{losses:?}");
    assert!(losses.iter().all(|&loss| loss <= 3.0));
}

#[test]
fn nor_is_it_across_outages_and_restarts() {
    let readings = levels(spells(&[OFF, RUNNING], 300, seeded(1)), SPACING, noise(0.8, seeded(7)));
    let through_outages =
        <Rivals>::new(factory(0.99), 2_000).worst_loss(with_outages(readings, 5_000, 2_000), 3);

    let (mut rivals, mut readings) =
        (<Rivals>::new(factory(0.99), 2_000), correlated(spells(&[OFF], 300, seeded(1))));
    let mut wake = |_| {
        let image = rivals.device.image();
        rivals.device.adapter.load(&mut rivals.device.hmm, &image).unwrap();
        let [adapted, start] = rivals.errors(readings.by_ref().take(200));
        rivals.device.interrupt().unwrap();
        adapted - start
    };
    let through_restarts = (0..1_000).map(&mut wake).sum::<f32>() / 1_000.0;
    println!("{through_outages} and {through_restarts}");
    assert!(through_outages <= 3.0 && through_restarts <= 3.0);
}

#[test]
fn a_drift_is_followed_while_a_state_is_unused() {
    let mut rivals = <Rivals>::new(factory(0.99), 2_000);
    let mut drifted = correlated(spells(&[OFF, RUNNING], 300, seeded(1)))
        .map(|(state, level)| (state, level.map(|level| level - 1.5 * f32::from(state))));
    rivals.errors(drifted.by_ref().take(20_000));
    let [adapted, start] = rivals.errors(drifted.take(100_000));
    println!("{adapted} against {start}");
    assert!(adapted < 0.7 * start);
}

#[test]
fn a_rare_state_that_does_occur_is_learnt() {
    // One reading in 50 is a fault, which lies nearer to running than the factory found.
    let states = spells(&[OFF, RUNNING], 300, seeded(1))
        .enumerate()
        .map(|(t, state)| if t % 5_000 < 100 { FAULT } else { state });
    let mut readings = levels(states, SPACING, noise(0.0, seeded(7)))
        .map(|(state, level)| (state, Some(if state == FAULT { level - 1.7 } else { level })));
    let mut rivals = <Rivals>::new(factory(0.99), 10_000);
    rivals.errors(readings.by_ref().take(100_000));
    let [adapted, start] = rivals.errors(readings.take(100));
    println!("{adapted} against {start}");
    assert!(adapted < 0.5 * start);
}

#[test]
fn cycling_and_alternating_sources_are_learnt_from_a_sticky_start() {
    fn check<const WINDOW: usize>(states: u8, stay: f32, half_life: u32) {
        let mut rivals = Rivals::<WINDOW>::new(factory(stay), half_life);
        let mut readings = correlated(cycle(states));
        rivals.errors(readings.by_ref().take(20_000));
        let [adapted, start] = rivals.errors(readings.take(50_000));
        println!("{states} states, stay {stay}, window {WINDOW}: {adapted} against {start}");
        assert!(adapted < 1.0 && adapted < start);
    }
    for states in [2, 3] {
        for stay in [0.8, 0.9, 0.99, 0.999] {
            check::<64>(states, stay, 2_000);
            check::<64>(states, stay, 10_000);
            check::<8>(states, stay, 10_000);
        }
    }
}

#[test]
fn short_visits_are_learnt_from_the_start_or_after_long_ones() {
    let patterns: [&[u8]; 4] = [&[0, 1], &[0, 0, 1], &[0, 0, 1, 1], &[0, 0, 0, 1, 1, 1]];
    for (pattern, seed) in patterns.into_iter().zip(20..) {
        for (stay, calm) in [(0.9, 0), (0.999, 0), (0.99, 20_000)] {
            let calm_spells = spells(&[OFF, RUNNING, FAULT], 100, seeded(seed)).take(calm);
            let states = calm_spells.chain(pattern.iter().copied().cycle());
            let readings = levels(states, SPACING, noise(0.8, seeded(seed)));
            let mut readings = with_outages(readings, 1_000, 50);
            let mut rivals = <Rivals>::new(factory(stay), 10_000);
            rivals.errors(readings.by_ref().take(calm + 50_000));
            let [adapted, start] = rivals.errors(readings.take(20_000));
            println!("{pattern:?} after {calm}, stay {stay}: {adapted} against {start}");
            assert!(adapted < start);
        }
    }
}

#[test]
fn the_first_few_windows_do_no_harm() {
    let loss = |seed| {
        let readings = levels(
            spells(&[OFF, RUNNING, FAULT], 100, seeded(seed)),
            SPACING,
            noise(0.8, seeded(seed + 500)),
        );
        let [adapted, start] = <Rivals>::new(factory(0.99), 10_000)
            .errors(readings.map(|(state, level)| (state, Some(level))).take(512));
        adapted - start
    };
    let mean = (0..100).map(loss).sum::<f32>() / 100.0;
    println!("{mean} points");
    assert!(mean < 0.5);
}
