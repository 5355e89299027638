//! Rejection on real pen tracks.

use microhmm::chains::Bank;

use crate::{
    recogniser::{self, Model},
    samples::{Sample, Samples},
    support::{
        data_file,
        families::{below, seeded},
    },
};

fn percent<T>(items: &[T], counts: impl Fn(&T) -> bool) -> f64 {
    100.0 * items.iter().filter(|item| counts(item)).count() as f64 / items.len() as f64
}

fn is_right(models: &[Model; 10], sample: &Sample) -> bool {
    Bank::new(models.each_ref()).classify(&sample.symbols).unwrap().class == Some(sample.class)
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn a_threshold_that_keeps_real_digits_rejects_held_symbols_padded_junk_and_shuffled_digits() {
    let Samples { train, test } = Samples::read(&data_file("pendigits_chaincodes.csv")).unwrap();
    let models = recogniser::train(["digit"; 10], &Vec::from_iter(&train)).unwrap();
    let bank = Bank::new(models.each_ref());
    let mut scores = Vec::from_iter(test.iter().map(|sample| bank.classify(&sample.symbols).unwrap().score));
    scores.sort_by(f32::total_cmp);
    let threshold = scores[scores.len() / 20];
    let bank = bank.reject_below(threshold).unwrap();

    let rng = &mut seeded(1);
    let lengths = [20, 30, 50, 75, 100, 150, 200];
    let held = Vec::from_iter((0..16).flat_map(|symbol| lengths.map(|length| vec![symbol; length])));
    let padded = Vec::from_iter((0..1200).map(|trial| {
        // Without pen lifts, junk is more like a digit.
        let symbols = [8, 16][trial % 2];
        let junk = Vec::from_iter((0..5 + below(36, rng)).map(|_| below(symbols, rng) as u8));
        let padding = vec![below(symbols, rng) as u8; 20 + below(181, rng)];
        let (before, after) = padding.split_at(padding.len() * (trial % 3) / 2);
        [before, &junk, after].concat()
    }));
    let shuffled = Vec::from_iter(test.iter().map(|sample| {
        let mut symbols = sample.symbols.clone();
        (1..symbols.len()).for_each(|last| symbols.swap(last, below(last + 1, rng)));
        symbols
    }));
    let [held, padded, shuffled] = [held, padded, shuffled]
        .map(|sequences| percent(&sequences, |symbols| bank.classify(symbols).unwrap().class.is_some()));
    println!("at {threshold:.2}, these pass: {held:.2}% held, {padded:.2}% padded, {shuffled:.2}% shuffled");
    assert!(held <= 2.0 && padded <= 1.0 && shuffled <= 10.0);

    let mut outcomes = Vec::new();
    for writer in test.chunk_by(|a, b| a.writer == b.writer) {
        let (lessons, rest) = recogniser::split_off_lessons::<10>(&Vec::from_iter(writer));
        let personal = recogniser::adapt(&models, &lessons).unwrap();
        outcomes.extend(rest.iter().map(|sample| is_right(&personal, sample)));
    }
    let (unseen, adapted) =
        (percent(&test, |sample| is_right(&models, sample)), percent(&outcomes, |&right| right));
    println!("unseen writers: {unseen:.2}%, after adaptation: {adapted:.2}%");
    assert!(unseen >= 94.2 && adapted >= 97.4);
}
