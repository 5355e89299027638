//! Emissions that a user writes, with statistics that are signed.

use microhmm::{
    Adaptation, Chains, Emissions, Error, Filter, Group, Labelled, Learnable, Location, Model, Trainer,
    generic, hmm,
};

use crate::{
    cases::PAIR,
    support::{
        assert_near,
        data::{Choice, walk},
        families::seeded,
        grid::{Room, at},
        oracle::{Expected, Oracle},
        sources::normal,
        trial::Trial,
    },
};

/// Normal readings of deviation one, with a mean for each state. NaN is a missing one.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Levels([[f32; 3]; 1]);

const SENSOR_RANGE: f32 = 1000.0;

impl Emissions<3> for Levels {
    type Reading = f32;
    const IN_LOGARITHMS: bool = true;

    fn likelihoods(&self, reading: &f32) -> [f32; 3] {
        self.0[0].map(|mean| -0.5 * (reading - mean) * (reading - mean))
    }

    fn parameters(&self) -> &[[f32; 3]] {
        &self.0
    }

    fn check(&self, reading: &f32, at: Location) -> Result<(), Error> {
        if reading.abs() <= SENSOR_RANGE {
            Ok(())
        } else {
            Err(Error::Likelihood { value: *reading, state: 0, at })
        }
    }

    fn is_missing(reading: &f32) -> bool {
        reading.is_nan()
    }
}

impl Learnable<3> for Levels {
    type Statistics = [[f32; 3]; 2];

    fn count(&self, reading: &f32, gamma: &[f32; 3], [readings, sums]: &mut Self::Statistics) {
        for state in 0..3 {
            readings[state] += gamma[state];
            sums[state] += gamma[state] * reading;
        }
    }

    fn expected(&self) -> Self::Statistics {
        [[1.0; 3], self.0[0]]
    }

    fn reestimate(&mut self, [readings, sums]: &Self::Statistics) {
        for state in (0..3).filter(|&state| readings[state] > 0.0) {
            self.0[0][state] = sums[state] / readings[state];
        }
    }
}

type Own = Model<3, Chains<3, 2, 2>, Levels>;

const TRUE_MEANS: [f32; 3] = [-6.0, 0.5, 5.0];
const START: Own = Model::from_parts(*PAIR.transitions(), Levels([[-4.0, -1.0, 3.0]]));

fn means(model: &Own) -> [f32; 3] {
    model.emissions().0[0]
}

/// States and readings from a sticky loop, with every seventh reading missing.
fn source(length: usize) -> (Vec<u8>, Vec<f32>) {
    let sticky = hmm! { initial: [1, 0, 0], transition: [[0.9, 0.1, 0], [0, 0.9, 0.1], [0.1, 0, 0.9]], emission: [[1], [1], [1]] };
    let mut rng = seeded(2);
    let steps = walk(&sticky, Choice::Likely, seeded(1)).take(length).enumerate();
    let noisy = |(t, (state, _)): (usize, (u8, u8))| {
        (state, if t % 7 == 3 { f32::NAN } else { TRUE_MEANS[usize::from(state)] + normal(&mut rng) })
    };
    steps.map(noisy).unzip()
}

fn logarithms(readings: &[f32]) -> Vec<[f32; 3]> {
    readings.iter().map(|r| if r.is_nan() { [0.0; 3] } else { START.emissions().likelihoods(r) }).collect()
}

/// For each state of [`START`], the oracle's sums of γ and of γ times the reading.
fn statistics(readings: &[f32]) -> [[f64; 2]; 3] {
    let (oracle, logarithms) = (Oracle::new(&PAIR).taking_logarithms(), logarithms(readings));
    let rows = &mut vec![[[0.0; 3]; 2]; readings.len()];
    let (truth, mut sums) = (oracle.smooth(&logarithms, rows), [[0.0; 2]; 3]);
    for (t, &reading) in readings.iter().enumerate().filter(|(_, reading)| !reading.is_nan()) {
        for ([weight, sum], gamma) in sums.iter_mut().zip(truth.gamma(t)) {
            (*weight, *sum) = (*weight + gamma, *sum + gamma * f64::from(reading));
        }
    }
    sums
}

#[test]
fn inference_meets_the_contract() {
    let (mut readings, oracle) = (source(700).1, Oracle::new(&PAIR).taking_logarithms());
    readings[300] = -900.0;
    let (logarithms, rows) = (logarithms(&readings), &mut vec![[[0.0; 3]; 2]; 700]);
    let given = Model::from_parts(*PAIR.transitions(), microhmm::LogLikelihoods);
    let trial = Trial::new(&"levels", &given, oracle.smooth(&logarithms, rows));

    let (gamma, path, workspace) = (&mut [[0.0; 3]; 700], &mut [0; 700], &mut Room::new());
    assert!(trial.succeeded(START.likelihood(&readings)));
    trial.succeeded(START.posteriors(&readings, gamma, workspace));
    (0..700).for_each(|t| trial.contract.probabilities(&t, &gamma[t], &trial.truth.gamma(t)));
    trial.decoded(generic::Viterbi::new(&START).decode(&readings, path, workspace), path);

    let (mut counts, mut expected) = (generic::Counts::new(), Expected::<3, 2>::ZERO);
    trial.succeeded(counts.add(&START, &readings, workspace));
    trial.truth.count(1.0, &mut expected);
    trial.contract.transition_counts(&counts, [2, 1], &expected);
}

#[test]
fn every_way_of_counting_gives_the_weighted_means() {
    let (readings, workspace) = (source(3000).1, &mut Room::new());
    let expected = statistics(&readings).map(|[weight, sum]| (sum / weight) as f32);
    let [mut batch, mut streamed, mut merged] = [const { generic::Counts::new() }; 3];
    batch.add(&START, &readings, workspace).unwrap();
    let mut accumulator = generic::Accumulator::<3, _, _, 16>::new();
    readings.iter().for_each(|&reading| accumulator.push(&START, reading).unwrap());
    accumulator.finish(&START, &mut streamed).unwrap();
    merged.add_weighted(&START, &readings, 0.25, workspace).unwrap();
    merged.merge(&batch).unwrap();
    merged.decay(0.5).unwrap();
    for counts in [batch, streamed, merged] {
        let mut model = START;
        Trainer::new().reestimate(&mut model, &counts);
        assert_near(&means(&model), &expected, 1e-4);
    }
}

#[test]
fn a_prior_counts_as_that_many_readings_and_a_frozen_group_stays() {
    let (readings, mut counts) = (source(100).1, generic::Counts::new());
    counts.add(&START, &readings, &mut Room::new()).unwrap();
    let (prior, sums, mut model) = (START, statistics(&readings), START);
    Trainer::new().prior(&prior, 20.0).unwrap().reestimate(&mut model, &counts);
    let pulled = |i: usize| ((sums[i][1] + 20.0 * f64::from(means(&prior)[i])) / (sums[i][0] + 20.0)) as f32;
    assert_near(&means(&model), &[0, 1, 2].map(pulled), 1e-4);

    let mut model = START;
    Trainer::new().freeze(Group::Emission).reestimate(&mut model, &counts);
    assert!(means(&model) == means(&START) && model.transitions() != START.transitions());
}

#[test]
fn training_finds_the_source() {
    let ((states, readings), workspace) = (source(3000), &mut Room::new());
    let [mut plain, mut thorough, mut taught] = [START; 3];
    Trainer::new().fit(&mut plain, &[&readings], workspace).unwrap();
    Trainer::new().accelerated().restarts(3, 1).fit(&mut thorough, &[&readings], workspace).unwrap();
    let label = |(&state, &symbol)| Labelled { symbol, state: (state != 0).then(|| usize::from(state)) };
    let labelled: Vec<Labelled<f32>> = states.iter().zip(&readings).map(label).collect();
    let last = states.iter().rposition(|&state| state != 0).unwrap();
    Trainer::new().fit(&mut taught, &[&labelled[..=last]], workspace).unwrap();
    for model in [&plain, &taught] {
        assert_near(&means(model), &TRUE_MEANS, 0.15);
        assert_near(&model.transitions().moves().map(|[stay, _]| stay), &[0.9; 3], 0.04);
    }
    // A restart may number the states differently.
    assert!(thorough.likelihood(&readings).unwrap().ln_ratio(plain.likelihood(&readings).unwrap()) > -0.5);
}

#[test]
fn an_adapter_follows_the_source_and_reverts() {
    let (mut model, mut adapter) = (START, generic::Adapter::<3, _, _, 64>::new());
    let settings = Adaptation::new().half_life(1000);
    source(20_000).1.into_iter().for_each(|reading| adapter.push(&mut model, &settings, reading).unwrap());
    // The pull towards the start holds back a little of the gap of two.
    assert_near(&means(&model), &TRUE_MEANS, 0.3);
    adapter.revert(&mut model);
    assert_eq!(model, START);
}

#[test]
fn a_reading_that_the_emissions_refuse_is_reported_in_its_place() {
    let (readings, workspace) = ([0.0, f32::NAN, 2000.0], &mut Room::new());
    let refusal = Err(Error::Likelihood { value: 2000.0, state: 0, at: at(2) });
    assert_eq!(START.likelihood(&readings), refusal);
    assert_eq!(generic::Viterbi::new(&START).decode(&readings, &mut [0; 3], workspace), refusal);
    assert_eq!(generic::Counts::new().add(&START, &readings, workspace), refusal);
    let (mut filter, mut accumulator) = (Filter::new(), generic::Accumulator::<3, _, _, 16>::new());
    assert_eq!(readings.into_iter().try_for_each(|r| filter.update(&START, r)), refusal.map(drop));
    assert_eq!(readings.into_iter().try_for_each(|r| accumulator.push(&START, r)), refusal.map(drop));
}

#[test]
fn a_change_of_parameters_disturbs_work_that_spans_calls() {
    let mut accumulator = generic::Accumulator::<3, _, _, 16>::new();
    accumulator.push(&START, 1.0).unwrap();
    let other = Model::from_parts(*START.transitions(), Levels([TRUE_MEANS]));
    assert_eq!(accumulator.push(&other, 1.0), Err(Error::Disturbed));
}
