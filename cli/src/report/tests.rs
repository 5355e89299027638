use super::html;
use crate::findings::{Choice, Confusion, Findings, Memory, Series, Table, Timeline};

/// Findings with this `text` wherever a user's text can be.
fn findings(text: &str) -> Findings {
    let text = || text.to_owned();
    let series = |values: &[f64]| vec![Series { name: text(), values: values.to_vec() }];
    Findings {
        summary: vec![text(), text()],
        choices: vec![Choice {
            setting: text(),
            chosen: text(),
            reason: text(),
            tried: vec![(text(), text())],
        }],
        curve: vec![-30.0, -20.0, -10.0],
        tables: vec![Table { title: text(), rows: vec![vec![text(), text()]; 2] }],
        timeline: Some(Timeline {
            readings: 40,
            axes: series(&[1.0, f64::NAN, 3.0, 2.0]),
            decoded: series(&[1.0, 1.0, 0.0, 0.5]),
            truth: series(&[0.0; 4]),
        }),
        confusion: Some(Confusion {
            counted: text(),
            names: vec![text(), text()],
            counts: vec![vec![5, 1, 0], vec![0, 2, 0]],
        }),
        memory: Memory { flash: 1234, ram: 56 },
    }
}

#[test]
fn the_page_draws_what_was_found() {
    let page = html(&findings("name")).unwrap();
    for part in [
        r#"d="M0.5 100.0h0L1.5 50.0L2.5 0.0""#,
        r#"d="M0.5 100.0h0M2.5 0.0h0L3.5 50.0""#,
        r#"<rect x="0" width="2" height="1" opacity="100%"/><rect x="3" width="1" height="1" opacity="50%"/>"#,
        "<b>87.5%</b> of 8 name",
        "1234 bytes of flash",
        "56 bytes of RAM",
    ] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn the_text_of_a_user_adds_no_markup() {
    let markup = |text| html(&findings(text)).unwrap().matches(['<', '>', '"', '\'']).collect::<String>();
    assert_eq!(markup(r#"</title><script>alert(1)</script>" onload='x' {{ 1 }}"#), markup("name"));
}

#[test]
fn parts_that_training_has_none_of_are_left_out() {
    let bare = Findings {
        choices: vec![],
        curve: vec![],
        tables: vec![],
        timeline: None,
        confusion: None,
        ..findings("name")
    };
    assert_eq!(html(&bare).unwrap().matches("<h2>").count(), 1);
}
