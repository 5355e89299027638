//! `inspect`, `import` and `merge`, on images that the library saves as firmware does.

use microhmm::{Adaptation, Quantiser, Spotting, Workspace, activity::Activity, gaussian, hmm};

use crate::{Folder, column, number_after};

type Hmm = gaussian::Hmm<2, 1>;

const FACTORY: Hmm = hmm! {
    initial: [0.5, 0.5],
    transition: [[0.9, 0.1], [0.1, 0.9]],
    emission: { means: [[0], [10]], deviations: [[1], [1]] },
};

/// Stays of ten readings, at 0 and then at `high`.
fn readings(high: f32) -> Vec<[f32; 1]> {
    (0..2000).map(|step| [(step / 10 % 2) as f32 * high + [-1.0, 1.0][step % 2]]).collect()
}

/// A page of flash that begins with an image.
fn page(save: impl FnOnce(&mut [u8]) -> Result<&[u8], microhmm::Error>) -> [u8; 4096] {
    let mut page = [0xff; 4096];
    save(&mut page).unwrap();
    page
}

fn adapted(mut hmm: Hmm, high: f32) -> (Hmm, [u8; 4096]) {
    let mut adapter = gaussian::Adapter::<2, 1, 64>::new();
    for reading in readings(high) {
        adapter.push(&mut hmm, &Adaptation::new(), reading).unwrap();
    }
    let page = page(|page| adapter.save(&hmm, page));
    (hmm, page)
}

/// With the factory's model in factory.json.
fn factory() -> Folder {
    let folder = Folder::new().with("factory.img", page(|page| FACTORY.save(page)));
    folder.run("import factory.img --column amps --output factory.json");
    folder
}

/// The mean of the upper state, in a model file.
fn upper_mean(json: &str) -> f32 {
    let file: serde_json::Value = serde_json::from_str(json).unwrap();
    file.pointer("/job/states/hmm/emission/gaussian/means/1/0").unwrap().as_f64().unwrap() as f32
}

#[test]
fn an_adaptation_is_explained_and_becomes_a_model_file() {
    let (hmm, image) = adapted(FACTORY, 11.0);
    let folder = factory().with("device.img", image).with("log.csv", "amps\n0\n11\n11\n");
    let output = folder.run("inspect device.img --model factory.json");
    for part in ["An image of an adaptation", "Model<2, Dense<2>, Gaussian<2, 1>>", "damage: none", "amps"] {
        assert!(output.contains(part), "{output}");
    }
    let moved = f64::from(hmm.moved_since(&page(|page| FACTORY.save(page))).unwrap());
    assert!(
        moved > 0.3 && (number_after("Moved since its start: ", &output) - moved).abs() < 1e-3,
        "{output}"
    );

    folder.run("import device.img --model factory.json --output adapted.json");
    assert_eq!(upper_mean(&folder.read("adapted.json")), hmm.means()[1][0]);
    assert_eq!(column("state", &folder.run("decode adapted.json log.csv")), ["0", "1", "1"]);
    let compared = folder.run("inspect adapted.json --model factory.json");
    assert!((number_after("Moved since the model file: ", &compared) - moved).abs() < 1e-3, "{compared}");
}

#[test]
fn a_fleet_merges_by_its_readings() {
    let mut counts = gaussian::Counts::<2, 1>::new();
    counts.add_weighted(&FACTORY, &readings(9.0), 3.0, &mut Workspace::<8192>::new()).unwrap();
    let folder =
        factory().with("a.img", page(|page| counts.save(page))).with("b.img", adapted(FACTORY, 11.0).1);
    folder.run("merge factory.json a.img --prior 0 --output one.json");
    assert!((upper_mean(&folder.read("one.json")) - 9.0).abs() < 1e-3);
    folder.run("merge factory.json a.img --prior 3000 --output half.json");
    assert!((upper_mean(&folder.read("half.json")) - 9.5).abs() < 1e-3);
    // The adapter has forgotten a little, and has a few readings in its window.
    folder.run("merge factory.json a.img b.img --output both.json");
    assert!((9.45..9.5).contains(&upper_mean(&folder.read("both.json"))));
    folder.refuses("merge factory.json a.img b.img a.img -o twice.json", "would count twice");
}

#[test]
fn every_other_kind_is_explained_and_those_with_models_are_imported() {
    let mut monitor = gaussian::Monitor::<4, 1>::new();
    readings(10.0).into_iter().for_each(|reading| _ = monitor.update(reading).unwrap());
    let (activity, spotting) =
        (Activity::<2, 2, _, 0>::from_model(FACTORY), Spotting::new(1.0, [None; 2], 0.0).unwrap());
    let cases = [
        (page(|page| monitor.save(page)), "It has had 2000 readings, and is past its warm-up", None),
        (page(|page| gaussian::Counts::<2, 1>::new().save(page)), "Readings, counted", None),
        (page(|page| Quantiser::new([-4i16, 7]).unwrap().save(page)), "cuts: [-4.0, 7.0]", None),
        (page(|page| activity.save(page)), "least duration", Some("2 labels")),
        (
            page(|page| gaussian::Bank::new([&FACTORY; 2]).save(&spotting, page)),
            "Class 1: Means",
            Some("2 classes"),
        ),
    ];
    for (image, part, job) in cases {
        let folder = Folder::new().with("device.img", image);
        let output = folder.run("inspect device.img");
        assert!(output.contains(part), "{output}");
        match job {
            Some(job) => {
                folder.run("import device.img --output model.json");
                let output = folder.run("inspect model.json");
                assert!(output.contains(job) && output.contains("10 ± 1"), "{output}");
            }
            None => folder.refuses("import device.img --output model.json", "it holds"),
        }
    }
}

#[test]
fn damage_is_named_after_what_the_header_says() {
    let whole = page(|page| FACTORY.save(page));
    let (mut flipped, mut unfinished) = (whole, whole);
    flipped[30] ^= 1;
    unfinished[40..].fill(0xff);
    let cases = [
        (&flipped[..], "CRC does not match"),
        (&unfinished, "from byte 40 on it is erased"),
        (&whole[..50], "50 of its 68 bytes"),
    ];
    for (image, damage) in cases {
        let folder = Folder::new().with("device.img", image);
        let output = folder.command("inspect device.img").output().unwrap();
        let shown = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.code() == Some(1) && shown.contains("Dense<2>") && shown.contains(damage),
            "{shown}"
        );
        folder.refuses("import device.img --output model.json", "the image is");
    }
    Folder::new().with("blank.img", [0xff; 64]).refuses("inspect blank.img", "the memory is erased");
    Folder::new()
        .with("dump.img", [&[7; 8], &whole[..]].concat())
        .refuses("inspect dump.img", "begin at byte 8");
}

#[test]
fn an_image_that_is_not_of_this_model_is_refused() {
    let swapped = Hmm::new([0.5; 2], FACTORY.transition(), [[10.0], [0.0]], [[1.0]; 2]).unwrap();
    let folder = factory()
        .with("wider.img", page(|page| gaussian::Counts::<2, 3>::new().save(page)))
        .with("empty.img", page(|page| gaussian::Counts::<2, 1>::new().save(page)))
        .with("swapped.img", adapted(swapped, 10.0).1)
        .with(
            "symbols.img",
            page(|page| hmm! { initial: [1], transition: [[1]], emission: [[1]] }.save(page)),
        );
    folder.refuses("merge factory.json wider.img -o new.json", "Gaussian<2, 3>>, and the model is a");
    folder.refuses("merge factory.json swapped.img -o new.json", "started from another model");
    folder.refuses("merge factory.json empty.img -o new.json", "no counts yet");
    folder.refuses("merge factory.json factory.img -o new.json", "it holds a model, and no counts");
    folder.refuses(
        "import symbols.img --model factory.json -o new.json",
        "Categorical<1, 1>>, and the model is a",
    );
    folder.refuses("import factory.img --column a,b -o new.json", "--column names 2");
    folder.refuses("import factory.img -o factory.img", "cannot write");
}
