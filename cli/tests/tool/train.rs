//! What `train` chooses, and what it refuses.

use crate::{Folder, accuracy, column, number_after, simulated};

fn fan() -> Folder {
    Folder::new().with("fan.csv", simulated::fan(900))
}

fn bytes(output: &str) -> f64 {
    number_after("On a device: ", output) + number_after("for the model and ", output)
}

#[test]
fn with_no_file_it_finds_the_simulated_model() {
    let output = Folder::new().run("train --restarts 2");
    assert!(output.contains("simulated") && output.contains("States: 3, the lowest BIC"), "{output}");
    assert!(accuracy(&output) >= 95.0);
}

#[test]
fn it_finds_states_that_take_turns() {
    let folder = Folder::new().with("two.csv", include_str!("../logs/alternating.csv"));
    let output = folder.run("train two.csv --column x --states 2");
    // The best that hmmlearn finds, less what the pseudo-counts keep for the two empty bins.
    assert!(number_after("to log-likelihood ", &output) > -416.43 - 0.1, "{output}");
}

#[test]
fn it_finds_a_cycle_whose_parts_do_not_pay() {
    let folder = Folder::new().with("six.csv", include_str!("../logs/six_cycle.csv"));
    let output = folder.run("train six.csv --column x");
    assert!(output.contains("States: 6, the lowest BIC"), "{output}");
    // As hmmlearn, but for the pseudo-counts.
    assert!((number_after("  6  BIC ", &output) - 1625.9).abs() < 1.0, "{output}");
}

#[test]
fn it_spends_no_state_on_a_single_value_of_rounded_readings() {
    let log =
        simulated::log("counts", 1500, |t, noise| format!("{:.0}", [20.0, 40.0][t / 50 % 2] + 2.0 * noise()));
    let output = Folder::new().with("log.csv", log).run("train log.csv --column counts --restarts 3");
    assert!(output.contains("States: 2,") && output.contains("Emissions: Gaussians,"), "{output}");
}

#[test]
fn one_seed_gives_one_model_on_any_number_of_cores() {
    let folder = fan();
    for job in ["--states 4", "--label speed", "--class speed"] {
        let model = |threads: &str| {
            let mut command = folder.command(&format!("train fan.csv --column amps,door {job} -o fan.json"));
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            folder.read("fan.json")
        };
        assert_eq!(model("1"), model("3"), "{job}");
    }
}

#[test]
fn a_column_that_misleads_is_left_out_unless_all_are_asked_for() {
    // The drift follows the labels in training, but at a level that never comes back.
    let log = |rows| {
        simulated::log("amps,drift,on", rows, |t, noise| {
            let on = t / 100 % 2;
            format!(
                "{:.3},{:.3},{on}",
                on as f64 + 0.2 * noise(),
                [0.0, t as f64][on] * (t % 400 / 300) as f64 + noise()
            )
        })
    };
    let folder = Folder::new().with("log.csv", log(1200));
    let output = folder.run("train log.csv --column drift,amps --label on -o log.json");
    assert!(output.contains("Columns: amps,"), "{output}");
    assert!(
        folder
            .run("train log.csv --column drift,amps --label on --all-columns")
            .contains("It reads drift, amps")
    );

    let later = simulated::log("on,amps", 400, |t, noise| {
        format!("{},{:.3}", t / 50 % 2, (t / 50 % 2) as f64 + 0.2 * noise())
    });
    assert!(accuracy(&folder.with("later.csv", later).run("test log.json later.csv")) > 98.0);
}

#[test]
fn classes_are_learnt_from_a_few_long_recordings() {
    let log = |length: usize| {
        simulated::log("take,bearing,x", 4 * length, |t, noise| {
            let (name, size) = [("good", 1.0), ("worn", 1.3)][t / length % 2];
            format!("{},{name},{:.3}", t / length, size * noise())
        })
    };
    let folder = Folder::new().with("log.csv", log(16_000)).with("later.csv", log(500));
    folder.run(
        "train log.csv --column x --class bearing --sequence take --emission gaussian --states 2 -o log.json",
    );
    assert_eq!(accuracy(&folder.run("test log.json later.csv")), 100.0);
}

#[test]
fn a_budget_limits_every_job() {
    let folder = fan().with("strokes.csv", simulated::strokes(30));
    let jobs = [
        "fan.csv --column amps --restarts 1",
        "strokes.csv --column x --label shape --emission gaussian",
        "strokes.csv --column x --class shape --sequence sample",
    ];
    for job in jobs {
        let refusal = folder.command(&format!("train {job} --bytes 50")).output().unwrap();
        let least = number_after(
            "the smallest model with these settings takes ",
            &String::from_utf8_lossy(&refusal.stderr),
        );
        assert_eq!(bytes(&folder.run(&format!("train {job} --bytes {least}"))), least, "{job}");
        assert!(bytes(&folder.run(&format!("train {job}"))) > least, "{job}");
    }
}

#[test]
fn what_is_over_the_budget_is_marked_and_hides_nothing_within_it() {
    let folder = Folder::new().with("strokes.csv", simulated::strokes(30));
    for (job, budget) in [("--label shape", 450.0), ("--class shape --sequence sample", 900.0)] {
        let output =
            folder.run(&format!("train strokes.csv --column x --emission gaussian {job} --bytes {budget}"));
        assert!(output.contains("over the budget"), "{output}");
        for line in output.lines().filter(|line| line.contains("% right, ")) {
            assert_eq!(line.contains("over the budget"), number_after("right, ", line) > budget, "{output}");
        }
        assert!(output.rsplit_once("over the budget").unwrap().1.contains("← chosen"), "{output}");
    }
}

#[test]
fn what_looks_like_a_slip_gets_a_remark() {
    let folder = fan()
        .with("typo.csv", simulated::fan(900).replacen("slow", "slow.", 1))
        .with("once.csv", simulated::fan(90));
    let remarks =
        |arguments| folder.run_with_remarks(&format!("train --column amps --states 1 {arguments}")).1;
    let cases = [
        ("typo.csv --label speed", r#"may be misspelt ("slow.")"#),
        ("once.csv --class speed", r#"cannot be tested on another ("fast" and 2 more)"#),
        ("once.csv --sequence drift,door --sequence amps", "every sequence has one reading"),
        ("once.csv --least-duration 91", "the longest has 90 readings"),
    ];
    for (arguments, expected) in cases {
        assert!(remarks(arguments).contains(expected), "{arguments}");
    }
    for arguments in ["fan.csv --label speed", "fan.csv --class speed", "once.csv --least-duration 90"] {
        assert!(!remarks(arguments).contains("note:"), "{arguments}");
    }
}

#[test]
fn no_stay_is_shorter_than_the_least_duration() {
    let folder = fan();
    for job in ["--states 3", "--label speed"] {
        folder.run(&format!("train fan.csv --column amps {job} --least-duration 25 -o fan.json"));
        let states = column("state", &folder.run("decode fan.json fan.csv"));
        let stays: Vec<_> = states.chunk_by(String::eq).map(<[_]>::len).collect();
        assert!(stays.len() > 20 && stays.iter().all(|&stay| stay >= 25), "{stays:?}");
    }
}

#[test]
fn a_reading_far_outside_the_log_is_more_surprising_than_any_in_it() {
    let folder = fan().with("faults.csv", simulated::fan(900) + "5,0,shut,off\n-3,0,shut,off\n");
    for kind in ["--bins 2", "--bins 32", "--emission gaussian"] {
        folder.run(&format!("train fan.csv --column amps --states 3 {kind} -o fan.json"));
        let surprises = column("surprise", &folder.run("decode fan.json faults.csv"));
        let surprises: Vec<f64> = surprises.iter().map(|cell| cell.parse().unwrap()).collect();
        assert!(surprises[..900].iter().all(|&usual| usual < surprises[900].min(surprises[901])), "{kind}");
    }
}

#[test]
fn it_serves_its_limits_and_refuses_more() {
    let names = |count| Vec::from_iter((0..count).map(|axis| format!("c{axis}"))).join(",");
    let row = |t: usize, noise: &mut dyn FnMut() -> f64| {
        format!(
            "{},w{},l{},k{}",
            Vec::from_iter((0..33).map(|_| noise().to_string())).join(","),
            t % 256,
            t / 4,
            t / 5
        )
    };
    let folder = Folder::new().with("log.csv", simulated::log(&(names(33) + ",word,many,most"), 320, row));
    let train = |rest: &str| format!("train log.csv --restarts 0 -o log.json --column {rest}");
    for most in [
        names(32) + ",word --states 64",
        "c0 --bins 254 --states 2".into(),
        "c0,c1 --class most --states 256".into(),
        "c0,c1 --label most --states 2 --weight 1 --all-columns".into(),
    ] {
        folder.run(&train(&most));
        assert!(!folder.run("decode log.json log.csv").contains("NaN"));
    }
    folder.refuses(&train(&names(33)), "33 columns of numbers, and the limit is 32");
    folder.refuses(&train("c0 --states 65"), "the limit is 64 states");
    folder.refuses(&train("c0 --class most --states 257"), "1 to 256 states");
    folder.refuses(&train("c0 --label many"), "80 labels, and the limit is 64");
    folder.refuses(&train("c0 --label most --states 3"), "limit of 128 states in all");
    folder.refuses(&train("c0 --bins 255"), "2..=254");
    folder.refuses(&train("word,most"), "the limit is 256");
}

#[test]
fn settings_that_cannot_work_are_refused_with_the_cause() {
    let folder = fan().with("flat.csv", "v,on\n1,a\n1,b\n1,a\n").with("one.csv", "v,on\n1,a\n2,a\n");
    let cases = [
        ("fan.csv --column amps --cuts 2,1", "1 follows 2"),
        ("fan.csv --column amps --cuts 100", "every reading falls in one bin"),
        ("fan.csv --column amps --cuts 1 --hysteresis 100", "--hysteresis"),
        ("fan.csv --column amps --cuts 1 --hysteresis -1", "hysteresis"),
        ("fan.csv --column amps,drift --cuts 1", "one column of numbers"),
        ("fan.csv --column door --bins 3", "need a column of numbers"),
        ("fan.csv --column amps --bins 3 --emission gaussian", "Gaussians take no"),
        ("fan.csv --column amps --weight 0", "weight"),
        ("fan.csv --column amps -o fan.csv", "one of the files to read"),
        ("fan.csv --column amps -o no/fan.json", "no such folder"),
        ("fan.csv", "--column"),
        ("--column amps", "no file to read"),
        ("flat.csv --column v", "never change"),
        ("one.csv --column v --label on", "every label is the same"),
    ];
    for (arguments, reason) in cases {
        folder.refuses(&format!("train {arguments}"), reason);
    }
    assert_eq!(folder.read("fan.csv"), simulated::fan(900));
}

#[test]
fn tiny_and_extreme_logs_give_models_that_decode() {
    let logs =
        ["v,on\n1,a\n2,b\n", "v,on\n-3e38,a\n,b\n3e38,a\n1e-40,b\n0,\n", "v,on\n1,a\n,b\n2,c\n3,a\n4,a\n"];
    for log in logs {
        let folder = Folder::new().with("log.csv", log);
        for job in
            ["", "--states 9 --emission gaussian", "--label on", "--label on --states 3 --emission gaussian"]
        {
            let output = folder.run(&format!("train log.csv --column v -o log.json {job}"))
                + &folder.run("decode log.json log.csv");
            assert!(!output.contains("NaN") && !output.contains("inf"), "{log:?} {job}: {output}");
        }
    }
}
