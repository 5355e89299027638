//! The geometry of the page's charts. Along each, value k fills the span from k to k + 1.

use serde::Serialize;

/// A line in a chart that is 100 high.
#[derive(Serialize)]
pub struct Line {
    /// For SVG. It breaks at missing values.
    path: String,
    /// The values at the bottom and at the top.
    low: String,
    high: String,
}

/// A run of spans in which a state has one share.
#[derive(Serialize)]
pub struct Band {
    start: usize,
    length: usize,
    percent: u8,
}

impl Line {
    pub fn through(values: &[f64]) -> Self {
        let known = || values.iter().copied().filter(|value| value.is_finite());
        let (low, high) = (known().reduce(f64::min).unwrap_or(0.0), known().reduce(f64::max).unwrap_or(0.0));
        let depth = |value: f64| if high > low { 100.0 * (high - value) / (high - low) } else { 50.0 };
        let step = |(index, &value): (usize, &f64)| {
            let (x, y) = (index as f64 + 0.5, depth(value));
            let is_joined = index > 0 && values[index - 1].is_finite();
            // A stroke of no length shows a lone value as a dot.
            value
                .is_finite()
                .then(|| if is_joined { format!("L{x} {y:.1}") } else { format!("M{x} {y:.1}h0") })
        };
        // Three figures of the difference tell the two ends apart.
        let range = if high > low { high - low } else { high.abs().max(1.0) };
        let decimals = (2.0 - range.log10().floor()).clamp(0.0, 15.0) as usize;
        let path = values.iter().enumerate().filter_map(step).collect();
        Self { path, low: format!("{low:.decimals$}"), high: format!("{high:.decimals$}") }
    }
}

impl Band {
    /// Leaves out the spans in which the state has no share.
    pub fn all_of(shares: &[f64]) -> Vec<Self> {
        let (percents, mut end): (Vec<_>, _) =
            (shares.iter().map(|share| (100.0 * share).ceil() as u8).collect(), 0);
        let bands = percents.chunk_by(u8::eq).map(|run| {
            end += run.len();
            Self { start: end - run.len(), length: run.len(), percent: run[0] }
        });
        bands.filter(|band| band.percent > 0).collect()
    }
}
