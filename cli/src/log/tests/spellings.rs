//! The many ways to save one table, and the files that cannot be read for sure.

use super::*;

const PLAIN: &str = "time,light,door\n1,0.5,shut\n2,,shut\n3,1200,open\n4,-7.25,\n";
const OPTIONS: &str = "--column light --label door";

#[test]
fn files_as_people_save_them_read_alike() {
    let semicolons = PLAIN.replace(',', ";");
    let files = [
        PLAIN.into(),
        semicolons.clone(),
        semicolons.replace('.', ","),
        format!("sep=;\n{semicolons}"),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', "\t").replace('.', ","),
        PLAIN.replace("0.5", "\"0,5\"").replace("-7.25", "\"−7,25\""),
        "\u{feff}light,door\n0.5,shut\n,shut\n1.2E+3,open\n-7.25,".into(),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', "\n\n,,\n  \n"),
        PLAIN.replace('\n', ",\n"),
        PLAIN.replace("open\n", "open\n# moved, at last\n"),
        format!("# {PLAIN}"),
        format!("Light, door and more; first floor\nLight,,\n\n{PLAIN}"),
        PLAIN.replace("door\n", "door\ns,lx,\n"),
        PLAIN.replace("door\n", "door\ns,-,-\n"),
        PLAIN.to_uppercase(),
        PLAIN.replace(',', " , "),
        PLAIN.replace(",,", ",NA,").replace(",\n", ",#N/A\n"),
    ];
    for file in files {
        for options in
            [OPTIONS, "--column 2 --label 3"].into_iter().take(1 + usize::from(!file.starts_with('\u{feff}')))
        {
            let log = try_log(&file, options).unwrap_or_else(|error| panic!("{file:?} {options}: {error}"));
            assert_eq!(shown(&log), "0.5 _ 1200 -7.25", "{file:?} {options}");
            assert_eq!(log.labels, [Some(1), Some(1), Some(0), None], "{file:?} {options}");
            assert_eq!(log.format.labels.join(" ").to_lowercase(), "open shut", "{file:?} {options}");
        }
    }
}

#[test]
fn one_column_may_have_decimal_commas_and_quoted_gaps() {
    assert_eq!(shown(&log("light\n1,5\n\"\"\n2\n", "--column light")), "1.5 _ 2");
}

#[test]
fn a_file_that_cannot_be_read_for_sure_names_the_cause_the_place_and_the_value() {
    let cases = [
        ("", "0.csv: there are no rows"),
        ("light,door\n", "there are no rows"),
        ("Title\nlux;door\n1;a\n", r#"no column is named "light": the header has ["lux", "door"]"#),
        ("light,Light,door\n1,2,a\n", r#"two columns are named "light""#),
        (
            "\u{feff}light,door\r\n\r\n1,a\r\n5 lx,a\r\n",
            r#"row 2 (line 4), column light: "5 lx" is not a plain"#,
        ),
        ("light,door\n4 lx,a\n5 lx,a\n", r#"row 1 (line 2), column light: "4 lx" is not a plain"#),
        ("light,door\n1,\"a\nb\"\n1e40,a\n", r#"row 2 (line 4), column light: "1e40" is too large"#),
        ("light,door\n1,5,a\n", "row 1 (line 2): 2 cells are expected, but this row has 3"),
        ("light,door\n1,a\n2\n3,a", "row 2 (line 3): 2 cells are expected, but this row has 1"),
        ("light,door\n1,a\n1,\"a\n2,b\n3,c\n", "line 3: a quotation mark is never closed"),
        ("light,door\n950,a\n\"1,200\",a\n", r#"(line 3), column light: "1,200" could be a fraction"#),
        ("light;door\n950;a\n1.200;a\n", r#"(line 3), column light: "1.200" could be a fraction"#),
        ("light;door\n1;a\n1.200;a\n", r#"(line 3), column light: "1.200" could be a fraction"#),
        ("light;door\n1.200;a\n0,5;a\n", r#""0,5" has a decimal comma, and "1.200" a point"#),
        ("time,light,door\n1,2,a\nTotal,2,\n", r#"(line 3): "Total" starts a summary row"#),
        ("time,light,door\n10:00,ERR,a\n10:01,2,a\n", r#"(line 2), column light: "ERR" is not a number"#),
        ("light,door\n1,a\n2,a\nERR,a\n", r#"(line 4), column light: "ERR" is not a number"#),
        ("light,door\n1,\n", "column door: every value is missing"),
        ("light,door\n,a\n", "column light: every value is missing"),
        ("light,door\n11,a\n\u{1b}[2J,a\n", r#""\u{1b}[2J" is not a plain"#),
    ];
    for (file, message) in cases {
        assert_refused(try_log(file, OPTIONS), message);
    }
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    assert_refused(try_log(PLAIN, ""), "name the columns of readings");
    assert_refused(try_log(PLAIN, "--column light --label 2"), "column light: it is named twice");
    assert_refused(try_log(PLAIN, "--column light --difference time"), "not one of --column");
    assert_refused(try_log(PLAIN, "--column door --difference door"), "it holds words");
    assert_refused(try_log(PLAIN, "--column light --where door=ajar"), "no row has door=ajar");
}

#[test]
fn a_last_row_that_is_cut_short_is_left_out() {
    let log = log("light,door\n10,a\n20,a\n3", OPTIONS);
    assert_eq!(shown(&log), "10 20");
    assert_remarks(&log, &["row 3 (line 4): the last row is cut short"]);
}

#[test]
fn a_first_row_of_data_is_not_lost_as_units_nor_a_word_as_a_summary() {
    assert_eq!(log("t,x\nERR,off\n1,on\n2,on\n3,on\n4,off\n", "--column x").len(), 5);
    assert_refused(try_log("x\n#DIV/0!\n10\n20\n", "--column x"), "row 1 (line 2)");
    assert_eq!(log("t,x\n-,\n0,off\n1,on\n", "--column x").len(), 2);
    assert_eq!(log("grade,x\ngood,1\naverage,2\ngood,3\naverage,4\n", "--column x").len(), 4);
    assert_refused(try_log("grade,x\ngood,1\nbad,2\nTotal,3\n", "--column x"), "starts a summary row");
}

#[test]
fn empty_rows_among_other_columns_get_a_remark() {
    assert_remarks(&log("y,x\n\n5,1\n\n,\n5,2\n\n", "--column x"), &["empty rows are left out (2 in all)"]);
    assert_eq!(shown(&log("x,\n1,\n,\n\n2,\n", "--column x")), "1 _ _ 2");
}

#[test]
fn labels_are_alike_in_any_spelling_and_sorted_by_value() {
    let log = log("light,door\n1,10\n1,2\n1,2.0\n1,None\n1,none\n1,NA\n", OPTIONS);
    assert_eq!(log.format.labels, ["2", "10", "None"]);
    assert_eq!(log.labels, [Some(1), Some(0), Some(0), Some(2), Some(2), None]);
}

#[test]
fn a_column_shows_whether_it_holds_numbers_or_words() {
    let words = |text: &str, options: &str| log(text, options).format.axes.swap_remove(0).words.join(" ");
    assert_eq!(words("x\n1\n0\n1\n", "--column x"), "");
    assert_eq!(words("x\n1\n0\nf\n9\n", "--column x"), "0 1 9 f");
    assert_eq!(words("x\nnone\nN\nNE\nnone\n", "--column x"), "N NE none");
    assert_eq!(words("x\n10\noff\n2\n", "--column x --words x"), "2 10 off");
    assert_eq!(shown(&log("x\nnone\nlow\nnone\n", "--column x")), "1 0 1");
    assert_eq!(shown(&log("x\nnone\n3\nnone\n25\n", "--column x")), "_ 3 _ 25");
    assert_remarks(&log("x\n1\n0\nE\n1\n", "--column x"), &[r#""E" makes its digits categories"#]);
    let many: String = (0..300).map(|word| format!("w{word}\n")).collect();
    assert_refused(
        try_log(format!("x\n{many}"), "--column x"),
        r#"row 257 (line 258), column x: "w256" is one"#,
    );
}

#[test]
fn a_later_file_is_read_as_training_was() {
    let trained =
        log("a,b,door,cycle\n1,on,shut,1\n2,off,open,1\n", "--column 1,2 --label door --sequence cycle");
    let reordered = later(&trained, "door;B;cycle;a\najar;ON;1;5\nshut;broken;2;6\n", "").unwrap();
    assert_eq!(shown(&reordered), "5 1 | 6 _");
    assert_eq!(
        (&reordered.labels[..], reordered.format.labels.join(" ")),
        (&[Some(2), Some(1)][..], "open shut ajar".into())
    );
    assert_remarks(&reordered, &[r#"row 2 (line 3), column B: the model does not know "broken""#]);

    let bare = later(&trained, "a,b\n5,on\n,\n6,off\n", "").unwrap();
    assert_eq!((shown(&bare), bare.labels.len()), ("5 1 _ _ 6 0".into(), 0));
    assert_refused(later(&trained, "a,door\n5,shut\n", ""), r#"no column is named "b""#);
    assert_refused(later(&trained, "a,b\n5,on\n", "--where x=1"), r#"no column is named "x""#);
}
