//! Default settings on real recordings, which are in the folder that `MICROHMM_DATA` names.

use std::{env, fs, path::PathBuf};

use crate::{Folder, accuracy, column};

fn data() -> PathBuf {
    env::var_os("MICROHMM_DATA").expect("MICROHMM_DATA must name the data folder").into()
}

fn recording(name: &str) -> String {
    fs::read_to_string(data().join(name)).unwrap()
}

/// The columns of a `log` from the one with this number on.
fn columns_from(first: usize, log: &str) -> String {
    Vec::from_iter(log.lines().next().unwrap().split(',').skip(first - 1)).join(",")
}

/// The accuracy on each of some `tests`, after `training` with these `arguments`.
fn accuracies<const TESTS: usize>(training: &str, arguments: &str, tests: [String; TESTS]) -> [f64; TESTS] {
    let folder = Folder::new().with("train.csv", training);
    folder.run(&format!("train train.csv --output model.json {arguments}"));
    let model = folder.read("model.json");
    tests.map(|log| {
        accuracy(
            &Folder::new().with("model.json", &model).with("test.csv", log).run("test model.json test.csv"),
        )
    })
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn activities_of_people_who_were_not_trained_on() {
    let log = recording("activities.csv");
    let arguments = format!("--column {} --sequence person,trial --label activity", columns_from(4, &log));
    for third in 0..3 {
        let part = |is_held_out: bool| {
            let person = |line: &str| line.split(',').next().unwrap().parse::<u32>();
            let is_kept =
                |line: &&str| person(line).ok().is_none_or(|person| (person % 3 == third) == is_held_out);
            Vec::from_iter(log.lines().filter(is_kept)).join("\n")
        };
        let [right] = accuracies(&part(false), &arguments, [part(true)]);
        println!("activities, third {third}: {right:.1}%");
        assert!(right >= 87.0);
    }
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn vowels() {
    let training = recording("vowels_train.csv");
    let arguments = format!("--column {} --sequence sample --class speaker", columns_from(3, &training));
    let [right] = accuracies(&training, &arguments, [recording("vowels_test.csv")]);
    println!("vowels: {right:.1}%");
    assert!(right >= 97.5);
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn occupancy_from_all_four_sensors() {
    let arguments = "--column temperature_c,humidity_pct,light_lux,co2_ppm --label occupied";
    let tests = ["occupancy_test1.csv", "occupancy_test2.csv"].map(recording);
    let right = accuracies(&recording("occupancy_train.csv"), arguments, tests);
    println!("occupancy: {right:.1?}%");
    assert!(right.iter().all(|&right| right >= 97.0));
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn occupancy_without_labels_from_any_seed() {
    let folder = Folder::new().with("log.csv", recording("occupancy_train.csv"));
    for seed in 1..=5 {
        folder.run(&format!(
            "train log.csv --column light_lux --states 3 --cuts 100,200,300,400 --seed {seed} -o model.json"
        ));
        assert!(accuracy(&folder.run("test model.json log.csv --label occupied")) >= 95.0, "seed {seed}");
    }
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn digits_that_run_together() {
    let log = recording("pendigits_chaincodes.csv");
    let folder = Folder::new().with("log.csv", &log);
    folder.run("train log.csv --column symbols --class digit --where split=train --output model.json");
    let samples = column("split", &log).into_iter().zip(column("digit", &log));
    let truths: Vec<_> = samples.filter(|(split, _)| split == "test").map(|(_, digit)| digit).collect();
    let spotted = column("class", &folder.run("spot model.json log.csv --where split=test"));
    let right = 100.0 * (1.0 - strsim::generic_levenshtein(&truths, &spotted) as f64 / truths.len() as f64);
    let cut_apart = accuracy(&folder.run("test model.json log.csv --where split=test"));
    println!("digits: {right:.1}% run together, {cut_apart:.1}% cut apart");
    assert!(right >= 88.0);
}

/// So it has the library's score.
#[test]
#[ignore = "needs MICROHMM_DATA"]
fn a_monitor_raises_the_librarys_alarms_on_the_numenta_benchmark() {
    let files: Vec<_> =
        fs::read_dir(data().join("nab")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 29);
    for file in files {
        let (log, mut monitor) =
            (fs::read_to_string(&file).unwrap(), microhmm::gaussian::Monitor::<8, 1>::new());
        let readings = column("value", &log).into_iter().zip(1..);
        let alarms =
            readings.filter(|(value, _)| monitor.update([value.parse().unwrap()]).unwrap().is_some());
        let rows: Vec<_> = alarms.map(|(_, row): (_, u32)| row.to_string()).collect();
        assert_eq!(
            column("row", &Folder::new().with("log.csv", log).run("monitor --column value log.csv")),
            rows,
            "{file:?}"
        );
    }
}
