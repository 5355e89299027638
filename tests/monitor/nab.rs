//! The Numenta Anomaly Benchmark, by its standard profile.

use std::{
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use microhmm::Reason;

use crate::{
    manual::assert_published,
    signals::{Monitor, watch},
};

const FALSE_ALARM: f64 = 0.11;

/// Nearly 1 at the start of a window (-1), 0 at its end, and -1 long after it.
fn credit(position: f64) -> f64 {
    if position > 3.0 { -1.0 } else { 2.0 / (1.0 + (5.0 * position).exp()) - 1.0 }
}

fn folder() -> PathBuf {
    Path::new(&std::env::var_os("MICROHMM_DATA").expect("MICROHMM_DATA must name the data folder"))
        .join("nab")
}

/// Each reading, with the number of its fault or 0.
fn rows(path: &Path) -> Vec<(f32, usize)> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

/// The points, the faults caught, the faults, and the false alarms.
fn judge(path: &Path) -> [f64; 4] {
    let rows = rows(path);
    let window = |fault| {
        Some(rows.iter().position(|row| row.1 == fault)?..=rows.iter().rposition(|row| row.1 == fault)?)
    };
    let windows: Vec<RangeInclusive<usize>> = (1..).map_while(window).collect();
    let alarms = watch(&mut Monitor::new(), &rows.iter().map(|row| row.0).collect::<Vec<_>>());
    let probation = (rows.len() * 15 / 100).min(750);
    let alarms = || alarms.iter().map(|alarm| alarm.0).filter(|&row| row >= probation);

    let (mut points, mut caught, mut false_alarms) = (0.0, 0.0, 0.0);
    for window in &windows {
        if let Some(row) = alarms().find(|row| window.contains(row)) {
            let position = -((window.end() + 1 - row) as f64) / window.clone().count() as f64;
            (points, caught) = (points + 1.0 + credit(position) / credit(-1.0), caught + 1.0);
        }
    }
    for row in alarms().filter(|&row| rows[row].1 == 0) {
        let before = windows.iter().rfind(|window| *window.end() < row);
        let after = |window: &RangeInclusive<usize>| {
            (row - window.end()) as f64 / (window.end() - window.start()) as f64
        };
        (points, false_alarms) =
            (points + FALSE_ALARM * before.map(after).map_or(-1.0, credit), false_alarms + 1.0);
    }
    [points, caught, windows.len() as f64, false_alarms]
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn gaps_add_at_most_one_alarm_for_a_stay() {
    let readings: Vec<f32> =
        rows(&folder().join("ec2_disk_write_bytes_c0d644.csv")).iter().map(|row| row.0).collect();
    let counts = [0, 8, 30].map(|gap| {
        let mut readings = readings.clone();
        readings
            .chunks_mut(211)
            .for_each(|chunk| chunk.iter_mut().take(gap).for_each(|cell| *cell = f32::NAN));
        let alarms = watch(&mut Monitor::new(), &readings);
        let stays = alarms.iter().filter(|(_, alarm)| matches!(alarm.reason, Reason::Stay { .. })).count();
        println!("gaps of {gap}: {} alarms, {stays} for stays", alarms.len());
        stays
    });
    assert!(counts.iter().all(|&count| count <= counts[0] + 1), "{counts:?}");
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn the_defaults_score_at_least_60() {
    let mut paths: Vec<_> = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let results: Vec<_> = paths.iter().map(|path| judge(path)).collect();
    for (name, first, step) in [("all", 0, 1), ("odd", 0, 2), ("even", 1, 2)] {
        let [points, caught, faults, false_alarms] = [0, 1, 2, 3]
            .map(|column| results[first..].iter().step_by(step).map(|result| result[column]).sum::<f64>());
        let score = 50.0 * points / faults;
        println!("{name} files: {score:.1}, {caught} of {faults} faults, {false_alarms} false alarms");
        assert!(score >= 60.0);
        assert_published("monitor.md", "## Figures", name, &[score, caught, faults, false_alarms]);
    }
}
