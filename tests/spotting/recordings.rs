//! The figures of docs/spotting.md.

use microhmm::{Spotter, Spotting, Trainer, Workspace, gaussian, generic::Bank};

use crate::{
    recogniser,
    samples::Samples,
    stream::{DELAY, Stream, Tally, spot},
    strokes::{borrowed, of_class},
    support::{
        data_file,
        families::{below, seeded},
    },
    table::Table,
    trial::{Curve, DEFAULT},
};

fn print(curve: &Curve) {
    curve.rows().for_each(|row| println!("| {} |", row.join(" | ")));
}

#[test]
fn the_state_for_ten_digits_fits_two_and_a_half_kibibytes() {
    assert!(size_of::<Spotter<20, 10, DELAY>>() <= 2560);
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn digits_by_unseen_writers() {
    let Samples { train, test } = Samples::read(&data_file("pendigits_chaincodes.csv")).unwrap();
    let models = recogniser::train(["digit"; 10], &Vec::from_iter(&train)).unwrap();
    let bank = Bank::new(models.each_ref());
    let spotting =
        Spotting::learn(&bank, train.iter().map(|sample| (sample.class, &sample.symbols[..]))).unwrap();
    let (mut curve, mut adapted) = (Curve::default(), Curve::default());
    for writer in test.chunk_by(|a, b| a.writer == b.writer) {
        let samples = Vec::from_iter(writer.iter().map(|sample| (sample.class, &sample.symbols[..])));
        curve.add(&bank, &spotting, &samples, writer[0].writer.into()).unwrap();

        let (lessons, rest) = recogniser::split_off_lessons::<10>(&Vec::from_iter(writer));
        let personal = recogniser::adapt(&models, &lessons).unwrap();
        let rest = Vec::from_iter(rest.iter().map(|sample| (sample.class, &sample.symbols[..])));
        adapted.add(&Bank::new(personal.each_ref()), &spotting, &rest, writer[0].writer.into()).unwrap();
    }
    print(&curve);
    let adapted = adapted.0[DEFAULT][0].spotted();
    println!("after adaptation: {adapted:.1}%, in {} bytes", size_of::<Spotter<20, 10, DELAY>>());
    let [together, junk] = curve.0[DEFAULT];
    assert!(together.spotted() >= 84.5 && adapted >= 89.5 && junk.missed() <= 16.0);
    assert!(junk.false_events()[1..].iter().all(|&in_junk| in_junk <= 1.0));

    for gap in [0, 3, 10, 100] {
        let mut tally = Tally::default();
        for writer in test.chunk_by(|a, b| a.writer == b.writer) {
            let padded = Vec::from_iter(writer.iter().map(|sample| {
                (
                    sample.class,
                    Vec::from_iter(sample.symbols.iter().copied().map(Some).chain(vec![None; gap])),
                )
            }));
            let stream = Stream::run_together(&borrowed(&padded));
            tally.add(&stream, &spot(&bank, &spotting, &stream.readings).unwrap());
        }
        println!("with {gap} missing readings after each: {:.1}%", tally.spotted());
        assert!(tally.spotted() >= if gap == 10 { 83.0 } else { 84.5 });
    }

    for idle in (0..16u8).map(Some).chain([None]) {
        assert_eq!(spot(&bank, &spotting, &[idle; 5000]).unwrap(), [], "{idle:?}");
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
    print(&curve);
    let [together, junk] = curve.0[DEFAULT];
    assert!(together.spotted() >= 95.0 && junk.missed() <= 7.0);
}
