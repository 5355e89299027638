//! An alarm made by hand: cuts and a model from healthy readings, and a threshold on surprise.

use microhmm::{Filter, Group, Hmm, Quantiser, Trainer, Workspace};

use crate::support::{
    families::seeded,
    sources::{levels, noise, spells},
};

pub struct Monitor {
    pub quantiser: Quantiser<f32, 6>,
    pub hmm: Hmm<2, 7>,
}

impl Monitor {
    pub fn train(healthy: &[f32], pseudo_count: f32) -> Self {
        let quantiser = Quantiser::from_readings(&mut healthy.to_vec()).unwrap();
        let symbols: Vec<_> = healthy.iter().map(|&reading| quantiser.symbol(reading)).collect();
        let mut hmm = Hmm::fully_connected(seeded(1));
        let trainer =
            Trainer::new().pseudo_count(pseudo_count).unwrap().freeze(Group::Initial).restarts(4, 1);
        trainer.fit(&mut hmm, &[&symbols], &mut Workspace::<65_536>::new()).unwrap();
        Self { quantiser, hmm }
    }

    /// The surprise of each reading, and of `fault` had it come in its place.
    pub fn surprises(&self, readings: &[f32], fault: f32) -> (Vec<f32>, Vec<f32>) {
        let mut filter = Filter::new();
        let surprises = readings.iter().map(|&reading| {
            let surprise = |reading| filter.surprise(&self.hmm, self.quantiser.symbol(reading)).unwrap();
            let both = (surprise(reading), surprise(fault));
            filter.update(&self.hmm, self.quantiser.symbol(reading)).unwrap();
            both
        });
        surprises.unzip()
    }

    pub fn is_outside(&self, reading: f32) -> bool {
        matches!(self.quantiser.symbol(reading), Some(0 | 6))
    }
}

pub fn extremes(values: &[f32]) -> [f32; 2] {
    [f32::min, f32::max].map(|pick| values.iter().copied().fold(f32::NAN, pick))
}

fn healthy(spacing: f32, correlation: f32, seed: u64) -> impl Iterator<Item = f32> {
    levels(spells(&[0, 1], 100, seeded(seed)), spacing, noise(correlation, seeded(seed + 100)))
        .map(|(_, level)| level)
}

#[test]
fn a_reading_well_outside_the_healthy_range_is_more_surprising_than_any_in_it() {
    for (spacing, correlation) in [(4.0, 0.0), (4.0, 0.8), (1000.0, 0.0)] {
        let readings: Vec<_> = healthy(spacing, correlation, 1).take(2000).collect();
        let [least, greatest] = extremes(&readings);
        for pseudo_count in [0.0, 0.1] {
            let monitor = Monitor::train(&readings, pseudo_count);
            for fault in [least - 3.0, least - 9.0, greatest + 3.0, greatest + 9.0, f32::INFINITY] {
                let (usual, faulty) = monitor.surprises(&readings, fault);
                let (usual, faulty) = (extremes(&usual)[1], extremes(&faulty)[0]);
                assert!(
                    faulty > usual,
                    "{spacing} {correlation} {pseudo_count} {fault}: {faulty} against {usual}"
                );
            }
        }
    }
}

#[test]
fn healthy_noise_rarely_reaches_the_outer_symbols() {
    for correlation in [0.0, 0.8] {
        let count_outside = |seed| {
            let mut readings = healthy(8.0, correlation, seed);
            let quantiser =
                Quantiser::<f32, 3>::from_readings(&mut Vec::from_iter(readings.by_ref().take(2000)))
                    .unwrap();
            readings.take(50_000).filter(|&reading| matches!(quantiser.symbol(reading), Some(0 | 3))).count()
        };
        let outside: usize = (0..20).map(count_outside).sum();
        println!("correlation {correlation}: {outside} in a million");
        assert!(outside <= 500, "correlation {correlation}: {outside} in a million");
    }
}
