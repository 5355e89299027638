//! `test`, `decode`, `spot` and `monitor`, on simulated logs.

use std::process::Stdio;

use crate::{Folder, accuracy, column, simulated};

fn trained(log: String, arguments: &str) -> Folder {
    let folder = Folder::new().with("log.csv", log);
    folder.run(&format!("train log.csv --output model.json {arguments}"));
    folder
}

#[test]
fn labels_are_tested_and_decoded_by_name() {
    let later = simulated::fan(500);
    let folder = trained(simulated::fan(900), "--column amps,door --label speed --all-columns")
        .with("later.csv", &later);
    let (tested, decoded) =
        (folder.run("test model.json later.csv"), folder.run("decode model.json later.csv"));
    assert!(tested.lines().last().unwrap().starts_with("accuracy: ") && accuracy(&tested) > 98.0, "{tested}");

    let right =
        column("state", &decoded).into_iter().zip(column("speed", &later)).filter(|(a, b)| a == b).count();
    assert_eq!(100.0 * right as f64 / 500.0, accuracy(&tested));
    assert!(column("row", &decoded).into_iter().eq((1..=500).map(|row| row.to_string())));
}

#[test]
fn states_rise_with_their_readings_and_are_tested_against_any_labels() {
    let folder = trained(simulated::fan(900), "--column amps --states 3");
    let states = column("state", &folder.run("decode model.json log.csv"));
    assert_eq!([10, 35, 70].map(|row| &states[row][..]), ["0", "1", "2"]);
    assert!(accuracy(&folder.run("test model.json log.csv --label speed")) > 98.0);
    folder.refuses("test model.json log.csv", "--label");
    folder.refuses("test model.json log.csv --label pace", "\"pace\" is absent or empty");
    folder.refuses("spot model.json log.csv", "--class");
}

#[test]
fn a_label_that_training_never_met_counts_as_wrong() {
    let folder = trained(simulated::fan(900), "--column amps --label speed");
    let (tested, remarks) = folder
        .with("later.csv", simulated::fan(90).replace("off", "broken"))
        .run_with_remarks("test model.json later.csv");
    assert!(remarks.contains(r#"training never met ["broken"]"#), "{remarks}");
    assert!(tested.contains("broken") && accuracy(&tested) <= 100.0 * 70.0 / 90.0, "{tested}");
}

#[test]
fn classes_are_named_when_cut_apart_and_spotted_when_run_together() {
    let later = simulated::strokes(20);
    let truths: Vec<_> = column("shape", &later).into_iter().step_by(12).collect();
    let folder = trained(simulated::strokes(60), "--column x --class shape --sequence sample");
    let folder = folder
        .with("stream.csv", format!("x\n{}\n", column("x", &later).join("\n")))
        .with("later.csv", later);
    assert_eq!(accuracy(&folder.run("test model.json later.csv")), 100.0);
    assert_eq!(column("class", &folder.run("decode model.json later.csv")), truths);

    let spotted = folder.run("spot model.json stream.csv");
    assert_eq!(column("class", &spotted), truths);
    for (name, first) in [("first_row", 1), ("last_row", 12)] {
        let mut rows = column(name, &spotted).into_iter().zip((first..).step_by(12));
        assert!(rows.all(|(row, truth)| row.parse::<u32>().unwrap().abs_diff(truth) <= 2), "{spotted}");
    }
    assert_eq!(folder.run("spot model.json later.csv"), spotted, "the marks between samples are no help");
    assert!(column("class", &folder.run("spot model.json stream.csv --reject-below 0.9")).len() < 10);
}

#[test]
fn a_monitor_names_the_row_and_the_cause_of_each_alarm() {
    let log = simulated::log("amps,heat,step", 2000, |t, noise| {
        let heat = if [1200, 1700].contains(&t) { 90.0 } else { 20.0 + (t % 7) as f64 };
        let step = if t == 1505 { "fill" } else { ["fill", "wash", "drain"][t / 10 % 3] };
        format!("{:.2},{heat},{}", noise().clamp(-2.0, 2.0), if t == 1512 { "fill" } else { step })
    });
    let folder = Folder::new().with("log.csv", log);
    let frozen = folder.run("monitor --column amps,heat log.csv --freeze-after 1000 -o monitor.json");
    assert_eq!(column("row", &frozen), ["1201", "1701"]);
    assert!(frozen.starts_with("row,") && column("detail", &frozen)[0].ends_with("in heat"));
    let words = folder.run("monitor --column step log.csv");
    assert!(words.contains("\n1513,order,") && words.contains("from wash to fill"), "{words}");
    folder.refuses("monitor --column amps,step log.csv", "one column of words alone");
    folder.refuses("decode monitor.json log.csv", "microhmm monitor");
}

#[test]
fn a_monitor_says_when_it_could_raise_no_alarm() {
    let remarks = |rows, options| {
        let folder = Folder::new().with("log.csv", simulated::fan(rows));
        folder.run_with_remarks(&format!("monitor log.csv --column amps {options}")).1
    };
    assert!(remarks(150, "").contains("the log ended while the monitor was still learning"));
    assert!(remarks(2000, "--freeze-after 1500").contains("the first 1500 readings"));
}

#[test]
fn text_from_a_log_stays_text() {
    let log = simulated::fan(900).replace("off", "=1+1").replace("slow", "\"a,\u{1b}[2Jb\"");
    let folder = trained(log, "--column amps --label speed --states 1");
    let decoded = folder.run("decode model.json log.csv");
    assert_eq!([10, 35].map(|row| column("state", &decoded)[row].clone()), ["'=1+1", r"a,\u{1b}[2Jb"]);
    let shown = folder.run("train log.csv --column amps --label speed --states 1")
        + &folder.run("test model.json log.csv");
    assert!(!shown.contains('\u{1b}'));
}

#[test]
fn a_reader_that_stops_early_is_no_fault() {
    let folder =
        trained(simulated::fan(900), "--column amps --states 3").with("long.csv", simulated::fan(20_000));
    let mut child = folder.command("decode model.json long.csv").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}
