//! `train --report`: what training found, as one HTML page that needs no other file and runs no script.

mod chart;
#[cfg(test)]
mod tests;

use anyhow::Result;
use chart::{Band, Line};
use minijinja::{Environment, UndefinedBehavior, context, value::Serde};

use crate::findings::Findings;

/// The page. Its name ends in `.html`, so every value that goes into it is escaped.
pub fn html(findings: &Findings) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_template("page.html", include_str!("page.html"))?;
    environment.add_filter("line", |values: Vec<f64>| minijinja::Value::from(Serde(Line::through(&values))));
    environment.add_filter("bands", |shares: Vec<f64>| minijinja::Value::from(Serde(Band::all_of(&shares))));
    let score = findings.confusion.as_ref().map(|confusion| (confusion.accuracy(), confusion.total()));
    let version = env!("CARGO_PKG_VERSION");
    Ok(environment
        .get_template("page.html")?
        .render(context! { found => Serde(findings), score => Serde(score), version })?)
}
