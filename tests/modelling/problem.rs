//! Seeded training problems, all of one shape so that training is compiled once.

use microhmm::{Acceleration, Hmm, Prior, Report, Starts, Status, Trainer, Training, Workspace};

use crate::support::{
    families::{Family, seeded},
    oracle::Oracle,
    sampled,
};

pub type Model = Hmm<4, 8>;
pub type Memory = Workspace<16_384>;

pub struct Problem {
    pub source: Model,
    pub sequences: Vec<Vec<u8>>,
    pub start: Model,
}

impl Problem {
    /// `count` sequences of `length` from a model of the `family`, and a fully connected start.
    pub fn new(family: Family, count: usize, length: usize, seed: u64) -> Self {
        let mut rng = seeded(seed);
        let source = family.model(false, &mut rng);
        let sequences = (0..count).map(|_| sampled(&source, length, &mut rng)).collect();
        Self { source, sequences, start: Model::fully_connected(rng) }
    }

    /// Short sequences, and a left-right start with ends.
    pub fn left_right(seed: u64) -> Self {
        Self { start: Model::left_right(1, true, seeded(seed)), ..Self::new(Family::LeftRight, 8, 25, seed) }
    }

    /// One small problem of each starting shape.
    pub fn of_both_shapes(seed: u64) -> [Self; 2] {
        [Self::new(Family::Sticky, 2, 100, seed), Self::left_right(seed)]
    }

    pub fn ln_likelihood(&self, hmm: &Model) -> f64 {
        let oracle = Oracle::new(hmm);
        self.sequences.iter().map(|sequence| oracle.ln_likelihood(sequence)).sum()
    }

    pub fn fit(
        &self,
        trainer: &Trainer<impl Prior<4, 8> + Copy, impl Acceleration<4, 8>, impl Starts<4, 8>>,
    ) -> (Model, Report) {
        let mut hmm = self.start.clone();
        let report = trainer.fit(&mut hmm, &self.sequences, &mut Memory::new()).unwrap();
        (hmm, report)
    }

    /// The model and the report after each pass of one run of `training`.
    pub fn passes<A: Acceleration<4, 8>, R: Starts<4, 8>>(
        &self,
        trainer: &Trainer<impl Prior<4, 8>, A, R>,
        training: &mut Training<4, 8, A, R>,
        budget: usize,
    ) -> Vec<(Model, Report)> {
        let (mut hmm, mut workspace) = (self.start.clone(), Memory::new());
        let mut passes: Vec<(Model, Report)> = Vec::new();
        while passes.last().is_none_or(|(_, report)| report.status == Status::Running) {
            let report = training.step(trainer, &mut hmm, &self.sequences, &mut workspace, budget).unwrap();
            passes.extend(report.map(|report| (hmm.clone(), report)));
        }
        passes
    }
}
