//! A confusion matrix.

use std::fmt;

use microhmm::chains::Bank;

use crate::{recogniser::Model, samples::Sample};

pub struct Scores<'a, const K: usize> {
    names: [&'a str; K],
    /// `[written][read]`
    counts: [[u32; K]; K],
    samples: usize,
}

impl<'a, const K: usize> Scores<'a, K> {
    pub fn new(names: [&'a str; K]) -> Self {
        Self { names, counts: [[0; K]; K], samples: 0 }
    }

    pub fn add(&mut self, models: &[Model; K], samples: &[&Sample]) -> Result<(), microhmm::Error> {
        let bank = Bank::new(models.each_ref());
        for sample in samples {
            if let Some(read) = bank.classify(&sample.symbols)?.class {
                self.counts[sample.class][read] += 1;
            }
        }
        self.samples += samples.len();
        Ok(())
    }

    pub fn percent_right(&self) -> Option<f64> {
        let right: u32 = (0..K).map(|class| self.counts[class][class]).sum();
        (self.samples > 0).then(|| 100.0 * f64::from(right) / self.samples as f64)
    }
}

impl<const K: usize> fmt::Display for Scores<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CORNER: &str = "written \\ read";
        let width = self.names.iter().fold(4, |width, name| width.max(name.len())) + 2;
        f.write_str(CORNER)?;
        self.names.iter().try_for_each(|name| write!(f, "{name:>width$}"))?;
        for (name, row) in self.names.iter().zip(&self.counts) {
            write!(f, "\n{name:<0$}", CORNER.len())?;
            for &count in row {
                if count == 0 { write!(f, "{:>width$}", '.')? } else { write!(f, "{count:>width$}")? }
            }
        }
        writeln!(f)
    }
}
