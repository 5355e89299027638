//! Made-up files, each in the shape of a real logger's export.

use super::*;

fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/logs/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

const EIGHTEEN: &str = "1 1 1 9 9 9 1 1 1 9 9 9 1 1 1 9 9 9";

#[test]
fn rows_written_on_change_are_idle_three_quarters_of_the_time() {
    let log = log(sample("on_change"), "--column watts --time time");
    let idle = log.axis(0).filter(|&watts| watts == 1.0).count();
    assert_eq!((idle, log.len(), log.missing(), log.format.step()), (2700, 3600, 0, Some(10.0)));
    assert_eq!((log.rows[53], log.rows[54], log.rows[3599]), (1, 2, 950));
    assert_remarks(&log, &["the times are uneven", "950 rows became 3600 readings, 10 apart"]);
}

#[test]
fn uneven_times_get_a_remark_even_when_they_are_not_named() {
    let log = log(sample("on_change"), "--column watts");
    assert_remarks(
        &log,
        &["50 of 949 intervals are not about 10, and they run from 10 to 540, but each row"],
    );
}

#[test]
fn stacked_sensors_are_refused_until_one_is_picked_or_they_are_kept_apart() {
    for options in ["--column state", "--column state --time last_changed"] {
        let refusal = r#"row 31 (line 32): the file holds several series, "sensor.a" and then "sensor.b": pick one with --where "entity_id=sensor.a""#;
        assert_refused(try_log(sample("two_sensors"), options), refusal);
    }
    let picked = log(sample("two_sensors"), "--column state --where entity_id=sensor.b");
    assert_eq!((picked.len(), picked.readings[0], picked.rows[0]), (30, 900.0, 31));
    assert_eq!(log(sample("two_sensors"), "--column state --sequence entity_id").sequences.len(), 2);
}

#[test]
fn a_file_without_a_header_is_read_by_column_number() {
    assert_eq!(shown(&log(sample("no_header"), "--column 2")), EIGHTEEN);
    assert_refused(
        try_log(sample("no_header"), "--column v"),
        "there is no header: give a number from 1 to 2",
    );
}

#[test]
fn blank_rows_of_one_column_are_missing_readings() {
    let text = String::from_utf8(sample("blank_rows")).unwrap();
    for line_end in ["\n", "\r\n", "\r"] {
        let log = log(format!("{text}\n\n").replace('\n', line_end), "--column v");
        assert_eq!((shown(&log), log.rows), ("1 _ _ 2 1 _ 9 9 8".into(), (1..=9).collect()));
    }
}

#[test]
fn rows_of_units_are_left_out() {
    let log = log(sample("two_unit_rows"), "--column temp");
    assert_eq!((shown(&log), log.rows[0]), (EIGHTEEN.into(), 1));
    assert_remarks(&log, &["line 2: taken as units", "line 3: taken as units"]);
}

#[test]
fn unavailable_and_unknown_are_missing() {
    assert_eq!(shown(&log(sample("unavailable"), "--column state")), "1 1 1 9 _ 9 1 _ 1 9 9 9 1 1 1 9 9 9");
}

#[test]
fn a_marker_gets_a_remark_until_it_is_named() {
    assert_remarks(
        &log(sample("marker"), "--column temp"),
        &["(2 in all): if it marks a gap, add --missing -999"],
    );
    let named = log(sample("marker"), "--column temp --missing -999.0");
    assert_eq!(shown(&named), "1 1 1 9 _ 9 1 1 1 9 9 9 1 _ 1 9 9 9");
    assert_remarks(&named, &[]);
}

#[test]
fn latin_1_and_utf_16_are_read() {
    let latin_1 = sample("latin1");
    let units = || [0xfeff].into_iter().chain(latin_1.iter().map(|&byte| u16::from(byte)));
    let utf_16 =
        [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| units().flat_map(bytes).collect::<Vec<_>>());
    for text in [&latin_1, &utf_16[0], &utf_16[1]] {
        assert_eq!(shown(&log(text, "--column lux")), EIGHTEEN);
    }
    assert_refused(try_log(&latin_1, "--column temp~°C"), "--encoding latin1");
    assert_eq!(log(&latin_1, "--column temp~°C --encoding latin1").readings, [20.0; 18]);
    assert_refused(try_log(b"x\nferm\xe9\n", "--column x"), "--encoding latin1");
    assert_refused(try_log(&utf_16[0][2..], "--column lux"), "--encoding utf-16le");
}

#[test]
fn words_are_categories() {
    let log = log(sample("on_off"), "--column state");
    assert_eq!(log.format.axes[0].words, ["off", "on"]);
    assert_eq!(shown(&log), EIGHTEEN.replace('1', "0").replace('9', "1"));
}

#[test]
fn large_integers_keep_their_last_digits() {
    let text = String::from_utf8(sample("large_offset")).unwrap();
    let log = log(&text, "--column light_lux");
    let raw = text.lines().skip(1).map(|line| line.split_once(',').unwrap().1.parse::<f64>().unwrap());
    assert!(log.axis(0).map(|reading| f64::from(reading) + log.format.axes[0].offset).eq(raw));
    assert_eq!(shown(&later(&log, "light_lux\n1700000041\n", "").unwrap()), "41");
    assert_eq!(super::log("pascals\n101322.5\n101334.25\n", "--column pascals").format.axes[0].offset, 0.0);
}
