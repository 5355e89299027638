use clap::Parser;
use microhmm::{Filter, Hmm, Quantiser};

use crate::{
    Options,
    labels::{Agreement, Labels},
    learn::{self, Search},
    log::Log,
    report, simulation,
    symbols::{Bins, Symbols},
    table::Table,
};

const PLAIN: &str = "time,light,door\n1,0.5,shut\n2,,shut\n3,1200,open\n4,-7.25,\n";

/// The readings and labels of a file, as text, since NaN equals nothing.
fn read(text: &str) -> Result<String, String> {
    let table = Table::parse(text.into(), &["light", "door"])?;
    let (readings, Labels { names, rows }) = (table.numbers("light")?, Labels::read(&table, "door")?);
    let labels: Vec<_> = rows.iter().map(|row| row.map_or("", |index| &names[usize::from(index)])).collect();
    Ok(format!("{readings:?} {labels:?}"))
}

fn rows<const K: usize>(matrix: &[Vec<f32>]) -> [[f32; K]; 2] {
    [0, 1].map(|row| matrix[row][..].try_into().unwrap())
}

fn simulated(seed: u32) -> (Log, Symbols) {
    let log = simulation::log(seed);
    let symbols = Symbols::of(&log.readings, Some(Bins::Cuts(simulation::CUTS.to_vec())), 0.0).unwrap();
    (log, symbols)
}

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
        format!("Light, door and more; first floor\nLight,,\n\n{PLAIN}"),
        PLAIN.replace("door\n", "door\ns,lx,\n"),
        PLAIN.replace("door\n", "door\ns,-,-\n"),
        PLAIN.to_uppercase(),
        PLAIN.replace(',', " , "),
        PLAIN.replace(",,", ",NA,").replace(",\n", ",#N/A\n"),
    ];
    for file in files {
        assert_eq!(
            read(&file).unwrap(),
            r#"[0.5, NaN, 1200.0, -7.25] ["shut", "shut", "open", ""]"#,
            "{file:?}"
        );
    }
}

#[test]
fn one_column_may_have_decimal_commas_and_quoted_gaps() {
    let table = Table::parse("light\n1,5\n\"\"\n2\n".into(), &["light"]).unwrap();
    assert_eq!(format!("{:?}", table.numbers("light").unwrap()), "[1.5, NaN, 2.0]");
}

#[test]
fn a_file_that_cannot_be_read_for_sure_names_the_cause_the_line_and_the_value() {
    let cases = [
        ("", "the file is empty"),
        ("light,door\n", "no rows under the header"),
        (
            "Title\nlux;door\n1;a\n",
            r#"no column is named "light": the header, on line 2, has ["lux", "door"]"#,
        ),
        ("light,Light,door\n1,2,a\n", r#"line 1 names two columns "light""#),
        (
            "\u{feff}light,door\r\n\r\n1,a\r\n5 lx,a\r\n",
            r#"line 4, column light: "5 lx" is not a plain number"#,
        ),
        ("light,door\n1e40,a\n", r#"line 2, column light: "1e40" is too large"#),
        ("light,door\n1,5,a\n", "line 2: the header has 2 cells, but this row has 3"),
        ("light,door\n1,a\n2", "line 3: the header has 2 cells, but this row has 1"),
        ("light,door\n1,\"a\n2,b\n3,c\n", "line 2: a quotation mark is never closed"),
        (
            "light,door\n950,a\n\"1,200\",a\n",
            r#"line 3, column light: "1,200" could be a fraction or thousands"#,
        ),
        ("light;door\n950;a\n1.200;a\n", r#"line 3, column light: "1.200" could be a fraction or thousands"#),
        ("light;door\n1.200;a\n0,5;a\n", r#"line 3, column light: "0,5" has a comma, and line 2 a point"#),
        ("time,light,door\n1,2,a\nTotal,2,\n", r#"line 3: "Total" starts a summary row"#),
        ("time,light,door\n10:00,ERR,a\n10:01,2,a\n", r#"line 2, column light: "ERR" is not a plain number"#),
        ("light,door\n1,\n", "column door has no labels"),
    ];
    for (file, message) in cases {
        let error = read(file).unwrap_err();
        assert!(error.contains(message), "{file:?} gave {error}");
    }
}

#[test]
fn labels_are_alike_in_any_spelling_and_several_states_may_share_one() {
    let table = Table::parse("door\n1\n1.0\n1\nNone\nnone\nNA\n1\n".into(), &["door"]).unwrap();
    let labels = Labels::read(&table, "door").unwrap();
    assert_eq!(labels.names, ["1", "none"]);
    let agreement = Agreement::of(&[0, 0, 2, 1, 1, 1, 1], 4, &labels);
    assert_eq!([0, 1, 2, 3].map(|state| agreement.label_of(state)), [Some(0), Some(1), Some(0), None]);
    assert_eq!((agreement.right(), agreement.commonest(), agreement.labelled()), (5, 4, 6));
}

#[test]
fn bins_suit_the_readings_or_say_why_not() {
    let readings = [0.0, 0.0, 1.0, f32::NAN, 0.0];
    assert_eq!(
        Symbols::of(&readings, None, 0.0).unwrap().sequence,
        [Some(1), Some(1), Some(2), None, Some(1)]
    );
    let refusal = |bins| Symbols::of(&readings, Some(bins), 0.0).err().unwrap();
    assert!(refusal(Bins::Even(3)).ends_with("use --bins 2"));
    assert!(refusal(Bins::Cuts(vec![2.0, 1.0])).ends_with("1 follows 2"));
    assert!(refusal(Bins::Cuts(vec![100.0])).contains("from 0 to 1"));
    assert!(refusal(Bins::Cuts(vec![0.0; 32])).contains("at most 31 cuts"));
}

#[test]
fn the_command_line_takes_negative_cuts_and_refuses_what_is_past_a_limit() {
    let parse = |rest: &str| Options::try_parse_from(format!("train log.csv --column x {rest}").split(' '));
    assert_eq!(parse("--cuts -5,0.5 --states 8").unwrap().cuts, Some(vec![-5.0, 0.5]));
    for rest in ["--states 0", "--states 9", "--bins 1", "--bins 33", "--bins 3 --cuts 1"] {
        assert!(parse(rest).is_err(), "{rest}");
    }
}

#[test]
fn bic_finds_the_simulated_model_from_any_seed() {
    for seed in 1..=4 {
        let (log, symbols) = simulated(seed);
        let fits = Search { symbols: &symbols, restarts: 2, seed }.fit_every_size().unwrap();
        let (fit, truth) = (learn::best(&fits), log.truth.as_ref().unwrap());
        assert_eq!(fit.model.states(), 3);
        for (learnt, truth) in fit.model.emission.concat().into_iter().zip(truth.emission.concat()) {
            assert!((learnt - truth).abs() < 0.05, "seed {seed}: {learnt} for {truth}");
        }
        let agreement = Agreement::of(&fit.path, 3, log.labels.as_ref().unwrap());
        assert!(agreement.right() * 100 >= 95 * agreement.labelled());
    }
}

#[test]
fn bic_finds_a_cycle_whose_parts_do_not_pay() {
    let table = Table::parse(include_str!("../../tests/training/six_cycle.csv").into(), &["x"]).unwrap();
    let symbols = Symbols::of(&table.numbers("x").unwrap(), None, 0.0).unwrap();
    let fits = Search { symbols: &symbols, restarts: 7, seed: 1 }.fit_every_size().unwrap();
    assert_eq!(learn::best(&fits).model.states(), 6);
}

#[test]
fn with_chosen_cuts_a_reading_far_outside_the_log_is_more_surprising_than_any_in_it() {
    fn check<const CUTS: usize, const M: usize>(bins: Option<Bins>) {
        let readings = simulation::log(1).readings;
        let symbols = Symbols::of(&readings, bins, 0.0).unwrap();
        let model = Search { symbols: &symbols, restarts: 1, seed: 1 }.fit(2).unwrap().model;
        let hmm = Hmm::<2, M>::new([0.5; 2], rows(&model.transition), rows(&model.emission)).unwrap();
        let quantiser = Quantiser::<f32, CUTS>::new(symbols.cuts[..].try_into().unwrap()).unwrap();
        let [low, high] = [f32::min, f32::max].map(|pick| readings.iter().copied().fold(f32::NAN, pick));

        let (mut filter, mut usual, mut faulty) = (Filter::new(), 0f32, f32::INFINITY);
        for reading in readings {
            let surprise = |reading| filter.surprise(&hmm, quantiser.symbol(reading)).unwrap();
            usual = usual.max(surprise(reading));
            faulty = faulty.min(surprise(low - (high - low) / 2.0)).min(surprise(high + (high - low) / 2.0));
            filter.update(&hmm, quantiser.symbol(reading)).unwrap();
        }
        println!("{M} symbols: {faulty} against {usual}");
        assert!(faulty > usual);
    }
    check::<3, 4>(Some(Bins::Even(2)));
    check::<7, 8>(None);
    check::<33, 34>(Some(Bins::Even(32)));
}

#[test]
fn padding_leaves_no_trace_in_the_model_or_its_scores() {
    let (_, symbols) = simulated(1);
    let fit = Search { symbols: &symbols, restarts: 1, seed: 1 }.fit(2).unwrap();
    let hmm = Hmm::<2, 5>::new([0.5; 2], rows(&fit.model.transition), rows(&fit.model.emission)).unwrap();
    let ln = hmm.likelihood(&symbols.sequence).unwrap().ln_f64();
    assert!((ln - fit.report.likelihood.ln_f64()).abs() < 0.01);
    // Two transitions and eight emissions are free.
    assert!((f64::from(fit.bic) - (10.0 * (symbols.known() as f64).ln() - 2.0 * ln)).abs() < 0.05);
}

#[test]
fn every_number_of_states_reports_tidily_even_on_a_tiny_log() {
    let log = Log { title: "Tiny".into(), readings: vec![-3e38, f32::NAN, 2.0], labels: None, truth: None };
    let symbols = Symbols::of(&log.readings, Some(Bins::Cuts(vec![0.0])), 0.0).unwrap();
    for states in 1..=learn::MOST_STATES {
        let fits = [Search { symbols: &symbols, restarts: 1, seed: 1 }.fit(states).unwrap()];
        let mut paragraphs = report::paragraphs(&log, &symbols, &fits);
        assert!(paragraphs.pop().unwrap().contains(&format!("static MODEL: Hmm<{states}, 2> = hmm! {{")));
        for line in paragraphs.concat() {
            assert!(line.chars().count() <= 80 && !line.contains("NaN"), "{line}");
        }
    }
}
