//! The figures of docs/spotting.md.

use microhmm::{Spotter, Spotting, Trainer, Workspace, gaussian, generic::Bank};

use crate::{
    models,
    samples::{Sample, Samples},
    stream::{DELAY, PATHS, Stream, Tally, spot},
    strokes::{borrowed, of_class},
    support::{
        data_file,
        families::{below, seeded},
        manual::assert_published,
    },
    table::Table,
    trial::{Curve, DEFAULT},
};

/// Prints the curve, and holds the manual's row for the default setting to it.
fn print_and_check(curve: &Curve, heading: &str) {
    curve.rows().for_each(|row| println!("| {} |", row.join(" | ")));
    let [together, junk] = curve.0[DEFAULT];
    let figures = Vec::from_iter([together.spotted(), junk.missed()].into_iter().chain(junk.false_events()));
    assert_published("spotting.md", heading, "0.01, the default", &figures);
}

#[test]
fn the_state_for_ten_digits_fits_two_and_a_half_kibibytes() {
    println!(
        "{} bytes, and {} of models",
        size_of::<Spotter<64, 10, DELAY, PATHS>>(),
        size_of::<[models::Model; 10]>()
    );
    assert!(size_of::<Spotter<64, 10, DELAY, PATHS>>() <= 2560);
}

fn with_classes(samples: &[Sample]) -> Vec<(usize, &[u8])> {
    samples.iter().map(|sample| (sample.class, &sample.symbols[..])).collect()
}

/// Makes some readings of a sample missing, or adds some that are.
type Loss = fn(&mut Vec<Option<u8>>);

fn lose_middle(percent: usize, readings: &mut [Option<u8>]) {
    let lost = readings.len() * percent / 100;
    let kept = readings.len() - lost;
    readings[kept / 2..][..lost].fill(None);
}

/// Each with the least that must still be spotted.
const LOSSES: [(&str, Loss, f64); 5] = [
    ("3 after each digit", |readings| readings.extend([None; 3]), 87.0),
    ("10 after each digit", |readings| readings.extend([None; 10]), 87.0),
    ("100 after each digit", |readings| readings.extend([None; 100]), 87.0),
    ("the middle 20% of each digit", |readings| lose_middle(20, readings), 87.0),
    ("the middle 40% of each digit", |readings| lose_middle(40, readings), 70.0),
];

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn digits_by_unseen_writers() {
    let Samples { train, test } = Samples::read(&data_file("pendigits_chaincodes.csv")).unwrap();
    let (models, spotting) = models::train(["digit"; 10], &with_classes(&train)).unwrap();
    let bank = Bank::new(models.each_ref());
    let (mut curve, mut lossy) = (Curve::default(), LOSSES.map(|_| Tally::default()));
    for writer in test.chunk_by(|a, b| a.writer == b.writer) {
        curve.add(&bank, &spotting, &with_classes(writer), writer[0].writer.into()).unwrap();
        for (tally, (_, lose, _)) in lossy.iter_mut().zip(LOSSES) {
            let spoilt = Vec::from_iter(writer.iter().take(60).map(|sample| {
                let mut readings = sample.symbols.iter().copied().map(Some).collect();
                lose(&mut readings);
                (sample.class, readings)
            }));
            let stream = Stream::run_together(&borrowed(&spoilt));
            tally.add(&stream, &spot(&bank, &spotting, &stream.readings).unwrap());
        }
    }
    lossy.iter().zip(LOSSES).for_each(|(tally, (name, ..))| println!("| {name} | {:.1}% |", tally.spotted()));
    print_and_check(&curve, "### Pen digits");
    let [together, junk] = curve.0[DEFAULT];
    assert!(together.spotted() >= 91.5 && junk.missed() <= 10.0);
    assert!(junk.false_events()[1..].iter().all(|&in_junk| in_junk <= 1.0));
    assert!(lossy.iter().zip(LOSSES).all(|(tally, (.., least))| tally.spotted() >= least));

    for idle in (0..16u8).map(Some).chain([None]) {
        assert_eq!(spot(&bank, &spotting, &[idle; 5000]).unwrap(), [], "{idle:?}");
    }
    for one_in in [1, 3, 5] {
        let rng = &mut seeded(1);
        let noise =
            Vec::from_iter((0..20_000).map(|_| (below(one_in, rng) == 0).then(|| below(8, rng) as u8)));
        let false_events = spot(&bank, &spotting, &noise).unwrap().len();
        println!("random directions, one in {one_in} present: {false_events} false events in 20,000");
        assert!(false_events <= 4);
    }
}

/// The samples of each speaker, in random order.
fn vowels(name: &str) -> Vec<(usize, Vec<[f32; 12]>)> {
    let table = Table::open(&data_file(name), &[]).unwrap();
    let [numbers, speakers] = ["sample", "speaker"].map(|column| table.numbers(column).unwrap());
    let axes: [_; 12] = std::array::from_fn(|axis| table.numbers(&format!("c{}", axis + 1)).unwrap());
    let frame = |&row: &usize| axes.each_ref().map(|axis| axis[row]);
    let sample = |rows: &[usize]| (speakers[rows[0]] as usize - 1, rows.iter().map(frame).collect());
    let rows = Vec::from_iter(0..numbers.len());
    let mut samples = Vec::from_iter(rows.chunk_by(|&a, &b| numbers[a] == numbers[b]).map(sample));
    let rng = &mut seeded(1);
    (1..samples.len()).for_each(|last| samples.swap(last, below(last + 1, rng)));
    samples
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn speakers_by_gaussians() {
    let (train, test) = (vowels("vowels_train.csv"), vowels("vowels_test.csv"));
    let models: [_; 9] = std::array::from_fn(|speaker| {
        let sequences = of_class(speaker, &train);
        let mut model = gaussian::chains::Hmm::<4, 12, 2>::equal_split(0, true, &sequences).unwrap();
        Trainer::new().fit(&mut model, &sequences, &mut Workspace::<4096>::new()).unwrap();
        model
    });
    let (bank, mut curve) = (Bank::new(models.each_ref()), Curve::default());
    curve.add(&bank, &Spotting::learn(&bank, borrowed(&train)).unwrap(), &borrowed(&test), 1).unwrap();
    print_and_check(&curve, "### Vowels");
    let [together, junk] = curve.0[DEFAULT];
    assert!(together.spotted() >= 95.0 && junk.missed() <= 7.0);
}
