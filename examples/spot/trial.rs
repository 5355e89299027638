//! Scoring a spotter on streams of samples, at each of several settings.

use microhmm::{Emissions, Error, Spotting, StreamObservation, Transitions, generic::Bank};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

use crate::stream::{Stream, Tally, spot};

/// The values of `reject_below` on the curve, and the index of the default.
pub const SETTINGS: [f32; 7] = [0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];
pub const DEFAULT: usize = 1;

/// For each setting, the samples run together, and with junk between them.
#[derive(Default)]
pub struct Curve(pub [[Tally; 2]; SETTINGS.len()]);

impl Curve {
    pub fn add<const N: usize, E: Emissions<N>, R: StreamObservation<E::Reading> + Copy, const K: usize>(
        &mut self,
        bank: &Bank<'_, N, impl Transitions<N>, E, K>,
        spotting: &Spotting<K>,
        samples: &[(usize, &[R])],
        seed: u64,
    ) -> Result<(), Error> {
        let rng = &mut Xoshiro128PlusPlus::seed_from_u64(seed);
        for (kind, stream) in
            [Stream::run_together(samples), Stream::with_junk(samples, rng)].iter().enumerate()
        {
            // The setting only holds reports back, so one run serves the whole curve.
            let mut found = spot(bank, &spotting.reject_below(0.0)?, &stream.readings)?;
            for (tallies, setting) in self.0.iter_mut().zip(SETTINGS) {
                found.retain(|gesture| gesture.confidence >= setting);
                tallies[kind].add(stream, &found);
            }
        }
        Ok(())
    }

    /// A header, and a row for each setting.
    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let header =
            ["reject_below", "run together", "with junk: missed", "misread", "in held", "in shuffled"];
        let row = |([together, junk], setting): (&[Tally; 2], f32)| {
            let figures = [together.spotted(), junk.missed()].into_iter().chain(junk.false_events());
            [setting.to_string()].into_iter().chain(figures.map(|figure| format!("{figure:.1}%"))).collect()
        };
        [header.map(String::from).to_vec()].into_iter().chain(self.0.iter().zip(SETTINGS).map(row))
    }
}
