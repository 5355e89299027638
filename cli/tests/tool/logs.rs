//! Awkward logs, from the file to the result. The reading itself is tested in src/log.

use crate::{Folder, accuracy, column, number_after, simulated};

#[test]
fn a_plug_that_writes_on_change_is_idle_three_quarters_of_the_time() {
    let folder = Folder::new().with("plug.csv", include_str!("../logs/on_change.csv"));
    let output = folder.run("train plug.csv --column watts --time time --states 2 --output plug.json");
    assert_eq!(number_after("3600 readings, ", &output), 0.0);
    let decoded = folder.run("decode plug.json plug.csv");
    let (rows, states) = (column("row", &decoded), column("state", &decoded));
    assert_eq!((states.iter().filter(|state| *state == "0").count(), states.len()), (2700, 3600));
    assert_eq!([&rows[53], &rows[54], &rows[3599]], ["1", "2", "950"]);
}

#[test]
fn two_levels_that_are_40_apart_near_two_billion_are_told_apart() {
    let log = include_str!("../logs/large_offset.csv");
    let folder = Folder::new().with("lux.csv", log);
    folder.run("train lux.csv --column light_lux --output lux.json");
    let level = |lux: &String| u8::from(lux.parse::<u32>().unwrap() >= 1_700_000_040).to_string();
    let levels: Vec<_> = column("light_lux", log).iter().map(level).collect();
    assert_eq!(column("state", &folder.run("decode lux.json lux.csv")), levels);
}

#[test]
fn a_few_wild_values_take_no_state_and_spoil_no_column() {
    let wild = |t| [(100, "4294967295"), (101, "-812"), (700, "3e38")].into_iter().find(|wild| wild.0 == t);
    let log = simulated::log("amps,hum,on", 900, |t, noise| {
        let amps = format!("{:.3}", (t / 50 % 2) as f64 + 0.2 * noise());
        format!("{},{:.3},{}", wild(t).map_or(&amps[..], |wild| wild.1), noise(), t / 50 % 2)
    });
    let folder = Folder::new().with("log.csv", log);
    for job in ["--restarts 1", "--label on --all-columns --states 1", "--class on --states 1"] {
        let (output, remarks) =
            folder.run_with_remarks(&format!("train log.csv --column amps,hum {job} -o log.json"));
        assert!(
            remarks.contains("row 101, column amps: a lone value far from the rest (3 in all)"),
            "{remarks}"
        );
        assert!(job.contains("--states") || output.contains("States: 2,"), "{output}");
        // The device still meets the glitches, which may cost it their own sequences.
        let least = if job.contains("--class") { 88.0 } else { 99.0 };
        assert!(accuracy(&folder.run("test log.json log.csv --label on")) > least, "{job}");
    }
    for option in ["--keep-glitches", "--cuts 0.5,100"] {
        let output = folder.run(&format!("train log.csv --column amps --states 2 {option}"));
        assert!(output.contains("900 readings, 0 missing"), "{output}");
    }
}

#[test]
fn rare_values_that_are_the_signal_are_no_glitch() {
    let log = simulated::log("kettle,knock,tip,pulse,event", 900, |t, noise| {
        let [kettle, knock, pulse] = [(500..503).contains(&t), t % 300 == 9, t % 50 == 0]
            .map(|is_high| f64::from(is_high) * 2e3 + noise());
        format!("{kettle:.2},{knock:.2},{},{pulse:.2},{}", u8::from(t == 70), u8::from(t % 300 == 9))
    });
    let (_, remarks) = Folder::new()
        .with("log.csv", log)
        .run_with_remarks("train log.csv --column kettle,knock,tip,pulse --label event --states 1");
    assert!(!remarks.contains("glitch"), "{remarks}");
}

#[test]
fn the_only_column_needs_no_name_and_several_are_listed() {
    let folder =
        Folder::new().with("one.csv", "v\n1\n9\n1\n").with("two.csv", "Pump 7\nt;v\n0;1\n1;9\n2;1\n");
    let output = folder.run("train one.csv");
    assert!(
        output.contains("3 readings") && output.contains("It reads v ") && output.contains("under 0 "),
        "{output}"
    );
    for command in ["train", "monitor"] {
        folder.refuses(&format!("{command} two.csv"), r#"--column: the file has ["t", "v"]"#);
    }
}

#[test]
fn names_and_labels_stay_text_in_the_report_and_in_inspect() {
    let rows = "1,<script>\n1,<script>\n9,\u{1b}[2J\n9,\u{1b}[2J\n".repeat(20);
    let folder = Folder::new().with("log.csv", format!("<img>,label\n{rows}"));
    folder.run("train log.csv --column 1 --label label --states 1 --report page.html --output model.json");
    let page = folder.read("page.html");
    assert!(page.contains("&lt;script&gt;") && page.contains("&lt;img&gt;"), "{page}");
    assert!(!page.contains("<script") && !page.contains("<img") && !page.contains("http:"), "{page}");
    let inspected = folder.run("inspect model.json");
    assert!(inspected.contains(r"\u{1b}[2J") && !inspected.contains('\u{1b}'), "{inspected}");
}
