use microhmm::{Bank, Classifier, Error, Hmm, Location, Setting, hmm};

use crate::{
    problem::Model,
    support::{
        assert_near,
        contract::Contract,
        data::Data,
        families::{Family, seeded},
        oracle::{Oracle, ln_sum, normalised},
    },
};

static LOW: Hmm<1, 4> = hmm! { initial: [1], transition: [[1]], emission: [[0.75, 0.25, 0, 0]] };
static HIGH: Hmm<1, 4> = hmm! { initial: [1], transition: [[1]], emission: [[0, 0.5, 0.5, 0]] };

#[test]
fn posteriors_match_the_oracle_whole_and_as_they_stream() {
    const PRIORS: [f32; 3] = [5.0, 1e-3, 20.0];
    let mut classifier = Classifier::new();
    for (seed, family) in (0..120).zip(Family::ALL.into_iter().cycle()) {
        let mut rng = seeded(seed);
        let models: [Model; 3] = [true, false, true].map(|ends| family.model(ends, &mut rng));
        let bank = Bank::new(models.each_ref()).priors(PRIORS).unwrap();
        let mut readings = vec![None; [1, 5, 30, 600][seed as usize / 30]];
        Data::Gappy.fill(&models[1], &mut readings, &mut rng);

        readings.iter().for_each(|&reading| classifier.update(&bank, reading).unwrap());
        let verdicts = [
            (classifier.verdict(&bank), false),
            (classifier.finish(&bank), true),
            (bank.classify(&readings).unwrap(), true),
        ];
        for (verdict, ended) in verdicts {
            let oracles = models
                .each_ref()
                .map(Oracle::new)
                .map(|oracle| if ended { oracle } else { oracle.unended() });
            let fits = oracles.map(|oracle| oracle.ln_likelihood(&readings));
            let joint = [0, 1, 2].map(|class| fits[class] + f64::from(PRIORS[class]).ln());
            assert!(ln_sum(&joint).is_finite());
            let contract = Contract::new(&seed, 4, readings.len() as u64);
            contract.probabilities(&"posteriors", &verdict.posteriors, &normalised(&joint));

            let best = (0..3).max_by(|&a, &b| joint[a].total_cmp(&joint[b])).unwrap();
            let present = readings.iter().flatten().count();
            assert_eq!(verdict.class, (present > 0).then_some(best));
        }
    }
}

#[test]
fn a_class_that_cannot_produce_the_sequence_is_out_until_the_next() {
    let (bank, mut classifier) = (Bank::new([&LOW, &HIGH]), Classifier::new());
    [1, 0, 1, 1].into_iter().for_each(|symbol| classifier.update(&bank, symbol).unwrap());
    assert_eq!(classifier.finish(&bank).posteriors, [1.0, 0.0]);
    classifier.update(&bank, 1).unwrap();
    assert_near(&classifier.finish(&bank).posteriors, &[1.0 / 3.0, 2.0 / 3.0], 1e-6);

    let verdict = bank.classify(&[0, 2]).unwrap();
    assert_eq!((verdict.class, verdict.posteriors, verdict.score), (None, [0.0; 2], f32::NEG_INFINITY));
}

#[test]
fn a_reading_that_is_invalid_or_fits_no_class_changes_nothing() {
    let (bank, mut classifier) = (Bank::new([&LOW, &HIGH]), Classifier::new());
    let at = Location { sequence: None, position: 1 };
    classifier.update(&bank, 1).unwrap();
    assert_eq!(classifier.update(&bank, 3), Err(Error::Impossible { at }));
    assert_eq!(classifier.update(&bank, 4), Err(Error::Symbol { value: 4, symbols: 4, at }));
    classifier.update(&bank, 1).unwrap();
    assert_eq!(Ok(classifier.finish(&bank)), bank.classify(&[1, 1]));
    assert_eq!(bank.classify(&[3, 4]), Err(Error::Symbol { value: 4, symbols: 4, at }));
}

#[test]
fn the_threshold_is_for_each_reading_that_is_present() {
    let bank = Bank::new([&LOW, &HIGH]).reject_below(-0.5).unwrap();
    for length in [1, 1000] {
        assert_eq!(bank.classify(&[Some(0), None].repeat(length)).unwrap().class, Some(0));
        let rejected = bank.classify(&[Some(2), None].repeat(length)).unwrap();
        assert_eq!((rejected.class, rejected.posteriors), (None, [0.0, 1.0]));
        assert_near(&[rejected.score], &[0.5f32.ln()], 1e-6);
    }
}

#[test]
fn without_a_reading_there_is_no_class_and_the_priors_stand() {
    let bank = Bank::new([&LOW, &HIGH]).priors([1.0, 3.0]).unwrap();
    for verdict in [
        bank.classify(&[0; 0]).unwrap(),
        bank.classify(&[None::<i32>]).unwrap(),
        Classifier::new().finish(&bank),
    ] {
        assert_eq!((verdict.class, verdict.posteriors, verdict.score), (None, [0.25, 0.75], 0.0));
    }
}

#[test]
fn priors_may_be_of_any_size_but_must_be_numbers() {
    let bank = Bank::new([&LOW, &LOW]);
    let judge =
        |priors| bank.priors(priors).unwrap().classify(&[0]).map(|v| (v.class, v.posteriors)).unwrap();
    assert_eq!(judge([f32::MAX; 2]), (Some(0), [0.5; 2]));
    assert_eq!(judge([-0.0, 1e-44]), (Some(1), [0.0, 1.0]));
    assert_eq!(judge([0.0; 2]), (None, [0.0; 2]));
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        assert!(matches!(bank.priors([1.0, bad]), Err(Error::Setting { setting: Setting::Weight, .. })));
    }
    assert!(matches!(bank.reject_below(f32::NAN), Err(Error::Setting { setting: Setting::Threshold, .. })));
}
