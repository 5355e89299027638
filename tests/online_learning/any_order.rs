//! Every call of the two learners, in seeded random orders, against a plain reference.

use microhmm::{Accumulator, Adaptation, Counts, Error, Filter, Location, Setting};
use rand_core::Rng;

use crate::{
    device::{ALIKE, CHAIN, Device, ENDING, Model, STICKY},
    reference::{Reading, Reference},
    support::{
        assert_same_zeros,
        contract::Contract,
        families::{below, seeded},
        oracle::{Expected, Oracle},
    },
};

const MODELS: [Model; 5] = [STICKY, ENDING, CHAIN, CHAIN, ALIKE];
const WINDOW: usize = 16;
/// The default one, at these half-lives.
const PULL: f64 = 32.0;

/// A few readings, some of them bad, or a long stretch, or an outage.
fn burst(rng: &mut impl Rng) -> Vec<Reading> {
    match below(20, rng) {
        0 => vec![None; 30 + below(150, rng)],
        1 => (0..below(400, rng)).map(|_| Some(below(2, rng) as u8)).collect(),
        _ => {
            let length = [1, 3, 8, WINDOW][below(4, rng)];
            let draw =
                |_| [Some(0), Some(1), Some(0), Some(1), Some(0), None, Some(2), Some(3)][below(8, rng)];
            (0..length).map(draw).collect()
        }
    }
}

/// An adapter and its reference, which are given the same calls.
struct Pair {
    device: Device<2, 3, WINDOW>,
    reference: Reference,
    /// The model as the adapter last left it.
    known: Model,
    forgets: bool,
    is_paused: bool,
}

impl Pair {
    /// Makes a call, and checks what holds for every call.
    fn call<T>(&mut self, call: impl FnOnce(&mut Device) -> Result<T, Error>) -> Result<Option<T>, Error> {
        let before = self.device.hmm.clone();
        let outcome = call(&mut self.device);
        assert!(!self.is_paused || self.device.hmm == before);
        let [first, second] = self.reference.start.emission();
        let is_alike = first.iter().zip(second).all(|(a, b)| (a - b).abs() < 1e-3);
        match outcome {
            Err(Error::StatesAlike) if is_alike => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn notice_the_model(&mut self) {
        if self.device.hmm != self.known {
            (self.reference, self.known) = (Reference::new(&self.device.hmm), self.device.hmm.clone());
        }
    }

    fn take(&mut self, reading: Reading, learns: bool) {
        let (hmm, is_replaced) = (self.device.hmm.clone(), self.device.hmm != self.known);
        let is_full = !is_replaced && self.reference.window.len() == WINDOW;
        let expected = match () {
            () if is_replaced => Reference::new(&hmm).check(&hmm, reading),
            () if is_full && !learns => Err(Error::WindowFull),
            () => self.reference.check(&hmm, reading),
        };
        let call = |device: &mut Device| if learns { device.push(reading) } else { device.record(reading) };
        if expected.is_err() {
            return self.refuses(call, expected);
        }
        self.notice_the_model();
        if is_full {
            self.reference.close_window(&hmm, false);
        }
        self.call(call).unwrap();
        self.reference.record(if is_full { &self.device.hmm } else { &hmm }, reading, self.is_paused);
        if learns && self.reference.window.len() == WINDOW {
            self.reference.close_window(&hmm, false);
        }
        self.compare();
    }

    /// A call that fails, and changes nothing that can be seen.
    fn refuses(&mut self, call: impl FnOnce(&mut Device) -> Result<(), Error>, expected: Result<(), Error>) {
        let seen = |device: &Device| {
            (device.image(), device.adapter.belief(), device.adapter.score(), device.adapter.room())
        };
        let before = seen(&self.device);
        assert_eq!(call(&mut self.device), expected);
        assert_eq!(seen(&self.device), before);
    }

    fn finish(&mut self) {
        let hmm = self.device.hmm.clone();
        match (self.call(Device::finish), self.reference.ended(&hmm)) {
            (Ok(found), Ok(expected)) => {
                assert!(found.is_none_or(|found| (found.ln_f64() - expected).abs() < 1e-3));
                self.reference.close_window(&hmm, true);
                self.reference.begin_sequence();
            }
            (found, expected) => {
                assert_eq!(found.err(), expected.err());
                self.reference.drop_sequence(500);
            }
        }
    }

    /// Any call but those that take a reading.
    fn other_call(&mut self, choice: usize) {
        self.notice_the_model();
        let hmm = self.device.hmm.clone();
        match choice {
            0..3 => {
                self.call(Device::learn).unwrap();
                if self.reference.window.len() >= 8 {
                    self.reference.close_window(&hmm, false);
                }
            }
            3..5 => {
                self.call(Device::interrupt).unwrap();
                self.reference.close_window(&hmm, false);
                self.reference.begin_sequence();
                self.reference.gap = 0;
            }
            5..11 => self.finish(),
            11 => {
                self.device.adapter.revert(&mut self.device.hmm);
                assert_eq!(self.device.hmm, self.reference.start);
                self.reference = Reference::new(&self.device.hmm);
            }
            12 => {
                self.device.adapter.reset();
                self.reference = Reference::new(&hmm);
            }
            _ => {
                let image = self.device.image();
                self.device.hmm = STICKY;
                self.device.adapter.load(&mut self.device.hmm, &image).unwrap();
                assert_eq!(self.device.hmm, hmm);
                self.reference.restore();
            }
        }
        self.compare();
    }

    fn compare(&mut self) {
        let (Device { hmm, adapter, .. }, reference) = (&self.device, &self.reference);
        let contract = Contract::new(&"the adapter", 2, reference.position);
        assert_eq!(
            (adapter.filter().position(), adapter.room()),
            (reference.position, WINDOW - reference.window.len())
        );
        contract.probabilities(&"the belief", &adapter.belief(), &reference.belief.unwrap_or([0.5; 2]));
        contract.near(&"the score", adapter.score().into(), reference.score(), 1e-3);
        if !self.forgets {
            contract.counts(adapter.counts(), &reference.learnt.counts);
        }
        if *hmm != self.known {
            assert_same_zeros(hmm, &reference.start);
            let rows =
                hmm.emission().into_iter().zip(adapter.counts().emission()).zip(reference.start.emission());
            for ((found, counts), start) in rows {
                let total = f64::from(counts.iter().sum::<f32>()) + PULL;
                let expected = [0, 1, 2].map(|k| (f64::from(counts[k]) + PULL * f64::from(start[k])) / total);
                contract.probabilities(&"the emissions", &found, &expected);
            }
            self.known = hmm.clone();
        }
    }
}

#[test]
fn an_adapter_keeps_its_rules_in_any_order_of_calls() {
    for seed in 0..200 {
        println!("seed {seed}");
        let (rng, forgets) = (&mut seeded(seed), seed % 3 == 0);
        let settings = if forgets { Adaptation::new() } else { Adaptation::new().no_forgetting() };
        let start = MODELS[below(MODELS.len(), rng)].clone();
        let (device, reference) = (Device::new(&start, settings), Reference::new(&start));
        let mut pair = Pair { device, reference, known: start, forgets, is_paused: false };
        for _ in 0..150 {
            match below(40, rng) {
                choice @ 0..14 => pair.other_call(choice),
                14 => pair.device.hmm = MODELS[below(MODELS.len(), rng)].clone(),
                15..18 => {
                    pair.is_paused = below(3, rng) == 0;
                    pair.device.settings = settings.paused(pair.is_paused);
                }
                18 => {
                    let calls = [Device::learn, Device::interrupt, |device: &mut Device| device.push(0)];
                    pair.device.settings = settings.half_life(1);
                    pair.refuses(
                        calls[below(3, rng)],
                        Err(Error::Setting { setting: Setting::HalfLife, value: 1.0 }),
                    );
                    pair.device.settings = settings.paused(pair.is_paused);
                }
                19 => {
                    let erased = Err(microhmm::ImageFault::Erased.into());
                    pair.refuses(|device| device.adapter.load(&mut device.hmm, &[0xff; 512]), erased);
                }
                choice => burst(rng).into_iter().for_each(|reading| pair.take(reading, choice >= 26)),
            }
        }
    }
}

#[test]
fn an_accumulator_keeps_its_rules_in_any_order_of_calls() {
    for seed in 0..200 {
        let rng = &mut seeded(seed);
        let (mut accumulator, mut counts, mut expected) =
            (Accumulator::<2, 3, 8>::new(), Counts::new(), Expected::ZERO);
        // The sequence in hand, with a filter on it and the model that it began under.
        let (mut sequence, mut filter, mut known, mut hmm) = (Vec::new(), Filter::new(), STICKY, STICKY);
        for _ in 0..100 {
            match below(12, rng) {
                0 => hmm = MODELS[below(MODELS.len(), rng)].clone(),
                1 => {
                    accumulator.reset();
                    (sequence, filter) = (Vec::new(), Filter::new());
                }
                2..5 => {
                    let (oracle, rows) = (Oracle::new(&hmm), &mut vec![[[0.0; 2]; 2]; sequence.len()]);
                    let (truth, contract) =
                        (oracle.smooth(&sequence, rows), Contract::new(&seed, 2, sequence.len() as u64));
                    let outcome = accumulator.finish(&hmm, &mut counts);
                    if hmm != known && !sequence.is_empty() {
                        assert_eq!(outcome, Err(Error::Disturbed));
                    } else if truth.ln_likelihood.is_finite() {
                        contract.likelihood(&"the likelihood", outcome.unwrap(), truth.ln_likelihood);
                        truth.count(1.0, &mut expected);
                    } else {
                        let at = Location { sequence: None, position: sequence.len() as u64 - 1 };
                        assert_eq!(outcome, Err(Error::CannotEnd { at }));
                    }
                    contract.counts(&counts, &expected);
                    (sequence, filter) = (Vec::new(), Filter::new());
                }
                _ => {
                    for reading in burst(rng) {
                        let outcome = accumulator.push(&hmm, reading);
                        if hmm != known && !sequence.is_empty() {
                            assert_eq!(outcome, Err(Error::Disturbed));
                            (sequence, filter) = (Vec::new(), Filter::new());
                        } else {
                            assert_eq!(outcome, filter.update(&hmm, reading));
                            sequence.extend(outcome.is_ok().then_some(reading));
                            known = hmm.clone();
                        }
                    }
                }
            }
        }
    }
}
