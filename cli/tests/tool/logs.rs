//! Awkward logs, from the file to the result. The reading itself is tested in src/log.

use crate::{Folder, column, number_after};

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
    folder.run("train lux.csv --column light_lux --states 2 --output lux.json");
    let level = |lux: &String| u8::from(lux.parse::<u32>().unwrap() >= 1_700_000_040).to_string();
    let levels: Vec<_> = column("light_lux", log).iter().map(level).collect();
    assert_eq!(column("state", &folder.run("decode lux.json lux.csv")), levels);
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
