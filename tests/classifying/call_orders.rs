//! Random orders of all the calls of a `Classifier`, against the reference.

use std::array::from_fn;

use microhmm::{Bank, Classifier, Error, Hmm, Location, Verdict, hmm};
use rand_core::Rng;

use crate::{
    reference::Class,
    support::{
        contract::Contract,
        families::{Family, below, seeded},
        oracle::{LN_ZERO, normalised},
    },
};

const N: usize = 3;
const M: usize = 4;
const K: usize = 3;

/// It lasts exactly three readings.
const FINITE: Hmm<N, M> = hmm! {
    initial: [1, 0, 0], transition: [[0, 1, 0], [0, 0, 1], [0, 0, 0]],
    emission: [[0.6, 0.3, 0.1, 0], [0.2, 0.7, 0.1, 0], [0.1, 0.1, 0.8, 0]], end: [0, 0, 1],
};

struct Settings {
    models: [Hmm<N, M>; K],
    priors: [f32; K],
    threshold: f32,
}

impl Settings {
    fn draw(rng: &mut impl Rng) -> Self {
        Self {
            models: from_fn(|_| model(rng)),
            priors: from_fn(|_| [0.0, 1.0, 3.0][below(3, rng)]),
            threshold: [f32::NEG_INFINITY, -2.0][below(2, rng)],
        }
    }

    fn bank(&self) -> Bank<'_, N, M, K> {
        Bank::new(self.models.each_ref()).priors(self.priors).unwrap().reject_below(self.threshold).unwrap()
    }
}

fn model(rng: &mut impl Rng) -> Hmm<N, M> {
    use Family::*;
    let families = [Dense, Sticky, LeftRight, BlockDiagonal, Tiny, ZeroEmissions, Sparse, Sparse];
    families
        .get(below(families.len() + 2, rng))
        .map_or(FINITE, |family| family.model(below(2, rng) == 0, rng))
}

/// How often the run met what it is meant to test.
#[derive(Debug, Default)]
struct Met {
    refusals: u32,
    dead_ends: u32,
    cannot_end: u32,
    scores: u32,
}

struct Run {
    seed: u64,
    settings: Settings,
    classifier: Classifier<N, K>,
    classes: [Class<N>; K],
    taken: Vec<Option<u8>>,
    has_same_models: bool,
}

impl Run {
    fn update(&mut self, reading: Option<u8>, met: &mut Met) {
        let Settings { models, priors, .. } = &self.settings;
        let after = |reading| from_fn::<_, K, _>(|class| self.classes[class].after(&models[class], reading));
        let is_possible = |classes: &[Class<N>; K]| (0..K).any(|k| priors[k] > 0.0 && classes[k].is_in());
        let (next, at) = (after(reading), Location { sequence: None, position: self.taken.len() as u64 });
        let outcome = self.classifier.update(&self.settings.bank(), reading);
        // A reading may be refused only while some other one would be taken.
        if !is_possible(&next) && is_possible(&after(None)) {
            assert_eq!(outcome, Err(Error::Impossible { at }), "seed {}", self.seed);
            met.refusals += 1;
        } else {
            assert_eq!(outcome, Ok(()), "seed {}", self.seed);
            met.dead_ends += u32::from(is_possible(&self.classes) && !is_possible(&next));
            self.classes = next;
            self.taken.push(reading);
        }
    }

    fn check(&self, verdict: Verdict<K>, is_ended: bool, met: &mut Met) {
        let Settings { models, priors, threshold } = &self.settings;
        let joint: [f64; K] =
            from_fn(|k| self.classes[k].ln_likelihood(&models[k], is_ended) + f64::from(priors[k]).ln());
        let contract = Contract::new(&self.seed, N, self.taken.len() as u64);
        contract.probabilities(&"posteriors", &verdict.posteriors, &normalised(&joint));

        let best = (0..K).max_by(|&a, &b| joint[a].total_cmp(&joint[b])).unwrap();
        if joint[best] == LN_ZERO {
            assert_eq!((verdict.class, verdict.score), (None, f32::NEG_INFINITY), "seed {}", self.seed);
        } else if (0..K).all(|other| other == best || joint[best] - joint[other] > 1e-3) {
            let is_accepted = self.classes[best].readings > 0 && verdict.score >= *threshold;
            assert_eq!(verdict.class, is_accepted.then_some(best), "seed {}", self.seed);
            if let Some(score) = self.classes[best].score(&models[best], is_ended) {
                contract.near(&"score", verdict.score.into(), score, 1e-3 * score.abs().clamp(1.0, 1e3));
                met.scores += 1;
            }
        }
    }

    fn finish(&mut self, met: &mut Met) {
        let bank = self.settings.bank();
        let (so_far, verdict) = (self.classifier.verdict(&bank), self.classifier.finish(&bank));
        self.check(verdict, true, met);
        met.cannot_end += u32::from(so_far.posteriors != [0.0; K] && verdict.posteriors == [0.0; K]);
        if self.has_same_models {
            let whole = bank.classify(&self.taken).unwrap();
            self.check(whole, true, met);
            assert_eq!((whole.class, whole.score), (verdict.class, verdict.score), "seed {}", self.seed);
        }
        (self.classes, self.taken, self.has_same_models) = (from_fn(|_| Class::new()), Vec::new(), true);
    }
}

#[test]
fn any_order_of_calls_agrees_with_the_reference() {
    let met = &mut Met::default();
    for seed in 0..200 {
        let rng = &mut seeded(seed);
        let mut run = Run {
            seed,
            settings: Settings::draw(rng),
            classifier: Classifier::new(),
            classes: from_fn(|_| Class::new()),
            taken: Vec::new(),
            has_same_models: true,
        };
        for _ in 0..150 {
            match below(200, rng) {
                0 => (0..300).for_each(|_| run.update(None, met)),
                1..6 => {
                    run.settings.models[below(K, rng)] = model(rng);
                    run.has_same_models &= run.taken.is_empty();
                }
                6..14 => run.settings = Settings { models: run.settings.models, ..Settings::draw(rng) },
                14..22 => {
                    let bank = run.settings.bank();
                    assert!(matches!(run.classifier.update(&bank, M), Err(Error::Symbol { .. })));
                    let outcome = run.classifier.update(&bank, [1.0, f32::NAN, 1.0]);
                    assert!(matches!(outcome, Err(Error::Likelihood { .. })));
                }
                22..42 => run.finish(met),
                42..62 => run.check(run.classifier.verdict(&run.settings.bank()), false, met),
                62..80 => run.update(None, met),
                _ => run.update(Some(below(M, rng) as u8), met),
            }
            assert_eq!(run.classifier.position(), run.taken.len() as u64);
        }
    }
    assert!(met.refusals > 50 && met.dead_ends > 50 && met.cannot_end > 50 && met.scores > 2000, "{met:?}");
}

#[test]
fn a_class_that_is_never_chosen_cannot_put_the_others_out() {
    let wanted = hmm! { initial: [1], transition: [[1]], emission: [[1, 0]] };
    let unwanted = hmm! { initial: [1], transition: [[1]], emission: [[0, 1]] };
    let (bank, mut classifier) =
        (Bank::new([&wanted, &unwanted]).priors([1.0, 0.0]).unwrap(), Classifier::new());
    assert!(matches!(classifier.update(&bank, 1), Err(Error::Impossible { .. })));
    classifier.update(&bank, 0).unwrap();
    assert_eq!(classifier.finish(&bank).class, Some(0));
}

#[test]
fn a_sequence_that_is_too_short_or_too_long_for_every_class_has_none() {
    let (bank, mut classifier) = (Bank::new([&FINITE]), Classifier::new());
    for (length, class) in [(2, None), (3, Some(0)), (10, None), (3, Some(0))] {
        (0..length).for_each(|t| classifier.update(&bank, t % 3).unwrap());
        assert_eq!(classifier.finish(&bank).class, class);
    }
}
