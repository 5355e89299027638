//! Resampling, and times that are not as they should be.

use super::*;

const OPTIONS: &str = "--column x --time t";

/// Row k has the kth time, and the value k.
fn at<T: ToString>(times: impl IntoIterator<Item = T>) -> String {
    let rows = times.into_iter().zip(1..).map(|(time, value)| format!("{},{value}\n", time.to_string()));
    format!("t,x\n{}", rows.collect::<String>())
}

#[test]
fn jitter_and_drift_leave_each_row_a_reading() {
    let log = log(at((0..500).map(|row| f64::from(row) * 1.004 + f64::from(row % 3) * 0.01)), OPTIONS);
    assert!(log.rows.iter().copied().eq(1..=500));
    assert_remarks(&log, &[]);
}

#[test]
fn an_outage_is_missing_and_a_very_long_one_ends_the_sequence() {
    let text = at([0, 1, 2, 3, 7, 8, 9, 1_000_000_000, 1_000_000_001]);
    let log = log(&text, OPTIONS);
    assert_eq!(shown(&log), "1 2 3 4 _ _ _ 5 6 7 | 8 9");
    assert_eq!(log.rows[3..8], [4, 4, 4, 4, 5]);
    assert_remarks(&log, &["uneven", "3 are in gaps", "row 5: this follows a gap (2 in all)"]);
    assert_eq!(shown(&super::log(&text, "--column x --time t --hold 4")), "1 2 3 4 4 4 4 5 6 7 | 8 9");
    assert_eq!(shown(&super::log(&text, "--column x --time t --gap 3s")), "1 2 3 4 | 5 6 7 | 8 9");
    assert_refused(try_log(&text, "--column x --time t --gap 1e10"), "use a longer --step");
}

#[test]
fn a_label_stands_as_long_as_its_row() {
    let log = log("t,x,y\n0,1,a\n1,1,a\n3,1,b\n6,1,a\n", "--column x --label y --time t --step 1 --hold 2");
    assert_eq!(log.labels, [Some(0), Some(0), Some(0), Some(1), None, None, Some(0)]);
}

#[test]
fn a_longer_step_keeps_the_last_value_of_each_column() {
    assert_eq!(shown(&log(at(0..9), "--column x --time t --step 3")), "2 5 8 9");
    assert_eq!(shown(&log("t,x,y\n0,1,\n0,,2\n1,3,\n1,,4\n", "--column x,y --time t --step 1")), "1 2 3 4");
}

#[test]
fn a_total_rises_evenly_while_its_row_stands() {
    let log = log("t,x\n0,10\n1,11\n5,19\n", "--column x --time t --step 1 --hold 9 --difference x");
    assert_eq!(shown(&log), "_ 1 2 2 2 2");
}

#[test]
fn repeated_and_backward_times_are_never_passed_over() {
    let repeated = at([0, 1, 1, 2, 3]);
    assert_remarks(&log(&repeated, OPTIONS), &["from 0 to 1", "1 rows gave way"]);
    assert_remarks(&log(&repeated, "--column x"), &["from 0 to 1"]);
    assert_refused(
        try_log(at([0, 0, 0, 1, 1, 1]), OPTIONS),
        "column t: most rows have the time of the row before",
    );

    let reset = at([5, 6, 7, 8, 0, 1, 2]);
    assert_eq!(shown(&log(&reset, OPTIONS)), "1 2 3 4 | 5 6 7");
    assert_remarks(&log(&reset, OPTIONS), &["row 5: the time goes back"]);
    assert_remarks(&log(&reset, "--column x"), &["row 5: the time goes back"]);
}

#[test]
fn a_log_with_its_newest_row_first_is_turned_round() {
    for options in [OPTIONS, "--column x"] {
        let log = log(at(["10:30", "10:20", "10:10"]), options);
        assert_eq!((shown(&log), &log.rows[..]), ("3 2 1".into(), &[3, 2, 1][..]));
        assert_remarks(&log, &["the newest row comes first"]);
    }
}

#[test]
fn times_may_be_written_in_many_ways() {
    let cases = [
        (["2030-03-31T00:59:00Z", "2030-03-31T02:00:00+01:00"], "", 60.0),
        (["2030-01-01 23:59:59.98", "2030-01-02 00:00:00"], "", 0.02),
        (["2030-01-31", "2030-02-01"], "", 86_400.0),
        (["09:59", "10:00"], "", 60.0),
        (["1900000000.01", "1900000000.02"], "", 0.01),
        (["47484.0", "47484.00011574"], "", 0.0001157),
        (["31/01/2030 23:00", "01/02/2030 01:00"], "--time-format %d/%m/%Y~%H:%M", 7200.0),
        (["11:59 AM", "12:01 PM"], "--time-format %I:%M~%p", 120.0),
    ];
    for (times, format, step) in cases {
        assert_eq!(log(at(times), &format!("{OPTIONS} {format}")).format.step(), Some(step), "{times:?}");
    }
    let two_columns =
        "day,hour,x\n2030-01-01,23:59,1\n2030-01-02,00:00,2\n2030-01-02,00:01,2\n2030-01-02,00:05,2\n";
    assert_eq!(log(two_columns, "--column x --time day,hour").len(), 7);
    assert_remarks(&log(two_columns, "--column x"), &["--time \"day,hour\""]);
    assert_refused(
        try_log(at(["01/02/2030"]), OPTIONS),
        r#"row 1 (line 2), column t: "01/02/2030" is not a number or"#,
    );
}

#[test]
fn unnamed_times_that_cannot_be_read_get_a_remark_and_other_columns_are_not_taken_for_times() {
    let text = at(["01/02/2030", "02/02/2030", "03/02/2030", "09/02/2030"]);
    assert_remarks(&log(&text, "--column x"), &["column t: to check that these times are even"]);
    assert_remarks(&log(&text, "--column x --time-format %d/%m/%Y"), &["the times are uneven"]);
    for other in ["T,x\n90,1\n70,2\n65,3\n", "response time,x\n9,1\n70,2\n6,3\n"] {
        let log = log(other, "--column x");
        assert_eq!((shown(&log), log.remarks), ("1 2 3".into(), vec![]));
    }
}

#[test]
fn a_later_file_gets_the_step_of_training() {
    let trained = log(at([0, 10, 20]), OPTIONS);
    assert_eq!(shown(&later(&trained, &at([0, 20, 40]), "").unwrap()), "1 1 2 2 3");
}
