//! Where sequences start and end.

use super::*;

fn classes(log: &Log) -> Vec<&str> {
    log.sequences
        .iter()
        .map(|sequence| sequence.class.map_or("", |class| &log.format.labels[usize::from(class)]))
        .collect()
}

#[test]
fn each_file_and_each_repeat_of_the_header_starts_a_sequence() {
    let log =
        in_files(&["x,y\n1,7\n2,8\nx,y\n3,9\n", "y,x\n7,4\n"], |files| read(files, &parse("--column x")))
            .unwrap();
    assert_eq!((shown(&log), &log.rows[..]), ("1 2 | 3 | 4".into(), &[1, 2, 3, 1][..]));
    assert_eq!(log.sequences.iter().map(|sequence| sequence.file).collect::<Vec<_>>(), [0, 0, 1]);
}

#[test]
fn columns_split_sequences_where_they_change() {
    let text = "person,trial,x\nann,1,1\nann,1.0,2\nann,2,3\nbob,2,4\n,,5\n,1,6\n";
    assert_eq!(shown(&log(text, "--column x --sequence person,trial")), "1 2 | 3 | 4 5 | 6");
    assert_eq!(shown(&log(text, "--column x --sequence trial")), "1 2 | 3 4 5 | 6");
}

#[test]
fn sequences_that_take_turns_are_gathered() {
    let rows: String = (0..4).map(|time| format!("{time},a,{time}\n{time},b,1{time}\n")).collect();
    let text = format!("time,name,x\n{rows}");
    let gathered = log(&text, "--column x --sequence name --time time");
    assert_eq!(
        (shown(&gathered), &gathered.rows[..5]),
        ("0 1 2 3 | 10 11 12 13".into(), &[1, 3, 5, 7, 2][..])
    );
    assert_refused(try_log(&text, "--column x"), "several series");
}

#[test]
fn a_column_that_changes_as_the_time_goes_back_tells_series_apart() {
    assert_refused(
        try_log("t,node,x\n0,7,1\n1,7,2\n2,7,3\n3,7,3\n0,8,4\n1,8,4\n2,8,4\n", "--column x"),
        "--where \"node=7\"",
    );
}

#[test]
fn a_class_belongs_to_a_whole_sequence() {
    let text = "sample,word,x\n1,up,1\n1,,2\n2,up,3\n2,down,4\n";
    let log = log(text, "--column x --class word --sequence sample");
    assert_eq!(
        (shown(&log), classes(&log), log.labels.len()),
        ("1 2 | 3 | 4".into(), vec!["up", "up", "down"], 0)
    );
}

#[test]
fn a_cell_may_be_a_string_of_symbols() {
    let text = "Split,digit,symbols\ntrain,1,0000000000000000000000001\ntrain,1,1aA\ntest,0,a1\n";
    let trained = log(text, "--column symbols --class digit --where split=train");
    assert_eq!(trained.format.axes[0].words, ["0", "1", "A", "a"]);
    assert_eq!((trained.sequences[1].range.clone(), &trained.rows[24..]), (25..28, &[1, 2, 2, 2][..]));
    let test = later(&trained, text, "--where split=test").unwrap();
    assert_eq!((shown(&test), classes(&test)), ("3 1".into(), vec!["0"]));
    assert_eq!(shown(&later(&trained, "symbols\n0\na\n1\n", "").unwrap()), "0 3 1");
    assert_eq!(shown(&log("x\n12\n21\n", "--column x --characters")), "0 1 | 1 0");
}

#[test]
fn differences_start_afresh_in_each_sequence_and_skip_a_reset() {
    assert_eq!(
        shown(&log("s,x\n1,5\n1,7\n1,6\n2,50\n2,51\n", "--column x --difference x --sequence s")),
        "_ 2 -1 | _ 1"
    );
    let totals: String = (0..12).map(|step| format!("{}\n", 4_000_000_000_u64 + step)).collect();
    let meter = log(format!("kwh\n{totals}0\n3\n"), "--column kwh --difference kwh");
    assert_eq!(shown(&meter), "_ 1 1 1 1 1 1 1 1 1 1 1 _ 3");
    assert_remarks(&meter, &["taken as reset"]);
    assert_eq!(shown(&later(&meter, "kwh\n5\n0\n2\n", "").unwrap()), "_ _ 2");
}
