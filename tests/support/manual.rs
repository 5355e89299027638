//! Holds the figures in the manual to what the tests measure.

/// Half a point covers a few near ties that another processor's rounding decides the other way.
const TOLERANCE: f64 = 0.5;

/// Asserts that the first table row called `row` after `heading` in docs/`page` begins with the `measured` figures.
#[track_caller]
pub fn assert_published(page: &str, heading: &str, row: &str, measured: &[f64]) {
    let text = std::fs::read_to_string(format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (_, section) = text.split_once(heading).expect("the page must have this heading");
    let start = format!("| {row} |");
    let cells =
        section.lines().find_map(|line| line.strip_prefix(&start)).expect("the page must have this row");
    let words = cells.split([' ', '%', '|']);
    let published: Vec<f64> = words.filter_map(|word| word.parse().ok()).take(measured.len()).collect();
    let is_near = |(published, measured): (&f64, &f64)| (published - measured).abs() <= TOLERANCE;
    assert!(
        published.len() == measured.len() && published.iter().zip(measured).all(is_near),
        "docs/{page} gives {published:?} for \"{row}\", but the test measures {measured:.2?}"
    );
}
