//! The ways in which a model might read a log's columns.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::{Settings, settings::Kind};
use crate::{
    engine::{MOST_SYMBOLS, Readings, even_cuts},
    log::Log,
    model::{Input, Job, Memory, ModelFile},
};

/// The numbers of bins that are tried for a single column.
const BINS: [usize; 3] = [6, 12, 24];
/// A single column with no more different values than this gets a bin for each, since a Gaussian would shrink onto one.
const FEW_VALUES: usize = 16;
/// Cuts are chosen from about this many values, and from the least and the greatest.
const MOST_SORTED: usize = 1 << 20;

/// The axes of a log that a model reads, each with its input.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs(pub Vec<(usize, Input)>);

impl Inputs {
    /// The ways to read some `axes` that the `settings` leave open. There is at least one.
    pub fn on_offer(log: &Log, axes: &[usize], settings: &Settings) -> Result<Vec<Self>> {
        let numbers: Vec<_> =
            axes.iter().copied().filter(|&axis| log.format.axes[axis].words.is_empty()).collect();
        let has_bin_options =
            settings.cuts.is_some() || settings.bins.is_some() || settings.hysteresis.is_some();
        ensure!(
            !has_bin_options || !numbers.is_empty(),
            "--cuts, --bins and --hysteresis need a column of numbers"
        );
        ensure!(
            !has_bin_options || settings.emission != Some(Kind::Gaussian),
            "Gaussians take no --cuts, --bins or --hysteresis"
        );
        ensure!(
            axes.iter().any(|&axis| range(log, axis).is_some()),
            "the readings never change, so there is nothing to learn"
        );
        let levels = Self::with(log, axes, |_| Ok(Input::Level))?;
        let hysteresis = settings.hysteresis.unwrap_or(0.0);
        let even = |bins| Self::with(log, axes, |axis| even_bins(log, axis, bins, hysteresis));

        let must_bin = has_bin_options || settings.emission == Some(Kind::Bins);
        let mut offer = match (&numbers[..], &settings.cuts, settings.bins) {
            (&[axis], Some(cuts), _) => {
                vec![Self::with(log, axes, |_| given_bins(log, axis, cuts, hysteresis))?]
            }
            (_, Some(_), _) => bail!("--cuts is for one column of numbers, and there are {}", numbers.len()),
            (_, _, Some(bins)) => vec![even(bins.into())?],
            _ if settings.emission == Some(Kind::Gaussian) => vec![levels],
            (&[axis], ..) if axes.len() == 1 && has_few_values(log, axis) => vec![even(FEW_VALUES)?],
            ([_], ..) if axes.len() == 1 => {
                let binned = BINS.into_iter().map(even).collect::<Result<Vec<_>>>()?;
                Some(levels).filter(|_| !must_bin).into_iter().chain(binned).collect()
            }
            // The bins of several columns multiply.
            _ if must_bin => {
                vec![even(((MOST_SYMBOLS as f64).powf(1.0 / axes.len() as f64) as usize).clamp(4, 8) - 2)?]
            }
            _ => vec![levels],
        };
        offer.dedup();
        Ok(offer)
    }

    fn with(log: &Log, axes: &[usize], for_numbers: impl Fn(usize) -> Result<Input>) -> Result<Self> {
        let input = |&axis: &usize| match log.format.axes[axis].words.len() {
            0 => Ok((axis, for_numbers(axis)?)),
            count => Ok((axis, Input::Words { count })),
        };
        axes.iter().map(input).collect::<Result<_>>().map(Self)
    }

    pub fn readings<'a>(&self, log: &'a Log) -> Result<Readings<'a>> {
        Readings::new(log, self.0.iter().map(|(axis, input)| (*axis, input)))
    }

    pub fn memory(&self, job: &Job) -> Memory {
        Memory::of(job, self.0.iter().map(|(_, input)| input))
    }

    pub fn bytes(&self, job: &Job) -> usize {
        self.memory(job).total()
    }

    /// Such as "Gaussians" or "8 bins".
    pub fn kind(&self) -> String {
        let name = |(_, input): &(usize, Input)| match input {
            Input::Level => "Gaussians".into(),
            Input::Bins { cuts, .. } => format!("{} bins", cuts.len() + 1),
            Input::Words { count } => format!("{count} words"),
        };
        let mut names: Vec<String> = self.0.iter().map(name).collect();
        names.dedup_by(|name, before| name == before && name == "Gaussians");
        names.join(" and ")
    }

    /// What turns the log-likelihood of the bins of one column into that of a density, as a Gaussian's is.
    pub fn log_density(&self, readings: &Readings, sequences: &[Range<usize>]) -> f64 {
        let [(_, Input::Bins { cuts, .. })] = &self.0[..] else { return 0.0 };
        let width = |bin: usize| Some(f64::from(*cuts.get(bin)?) - f64::from(cuts[bin.checked_sub(1)?]));
        readings
            .known(sequences)
            .filter_map(|index| width(readings.symbol(index)?))
            .map(|width| -width.ln())
            .sum()
    }

    /// The model file, which names only the columns that these read.
    pub fn into_model(self, log: &Log, job: Job) -> ModelFile {
        let (axes, inputs): (Vec<_>, _) = self.0.into_iter().unzip();
        let mut format = log.format.clone();
        format.axes = axes.iter().map(|&axis| format.axes[axis].clone()).collect();
        let options = &mut format.options;
        options.columns = axes.iter().map(|&axis| options.columns[axis].clone()).collect();
        for names in [&mut options.difference, &mut options.words] {
            names.retain(|name| options.columns.contains(name));
        }
        if matches!(job, Job::States { .. }) {
            format.labels.clear();
        }
        ModelFile::new(format, inputs, job)
    }
}

/// The least and the greatest value of an axis, unless it never changes.
pub fn range(log: &Log, axis: usize) -> Option<[f32; 2]> {
    let [least, greatest] = [f32::min, f32::max].map(|pick| log.axis(axis).fold(f32::NAN, pick));
    (least < greatest).then_some([least, greatest])
}

fn has_few_values(log: &Log, axis: usize) -> bool {
    let mut seen = Vec::new();
    log.axis(axis).filter(|value| !value.is_nan()).all(|value| {
        seen.extend((!seen.contains(&value)).then_some(value));
        seen.len() <= FEW_VALUES
    })
}

fn even_bins(log: &Log, axis: usize, bins: usize, hysteresis: f32) -> Result<Input> {
    let Some(ends) = range(log, axis) else {
        bail!("the column {:?} never changes, so it cannot be cut into bins", log.format.axes[axis].name)
    };
    // A sample keeps every change of a column of few values, and so each value however rare.
    let (stride, has_few, mut last) = (log.len().div_ceil(MOST_SORTED), has_few_values(log, axis), f32::NAN);
    let is_kept = |&(index, value): &(usize, f32)| {
        index % stride == 0 || has_few && std::mem::replace(&mut last, value) != value
    };
    let mut values: Vec<_> = log.axis(axis).enumerate().filter(is_kept).map(|(_, value)| value).collect();
    values.extend(ends.iter().filter(|_| stride > 1));
    Ok(Input::Bins { cuts: even_cuts(&mut values, bins), hysteresis })
}

fn given_bins(log: &Log, axis: usize, cuts: &[f64], hysteresis: f32) -> Result<Input> {
    let offset = log.format.axes[axis].offset;
    if let Some(pair) = cuts.windows(2).find(|pair| pair[0] >= pair[1]) {
        bail!("--cuts must rise, but {} follows {}", pair[1], pair[0]);
    }
    let cuts: Vec<_> = cuts.iter().map(|cut| (cut - offset) as f32).collect();
    let [least, greatest] = range(log, axis).unwrap_or_default();
    ensure!(
        cuts.iter().any(|&cut| least < cut
            && cut <= greatest
            && (least < cut - hysteresis || cut + hysteresis <= greatest)),
        "every reading falls in one bin: they run from {} to {}, so check --cuts and any --hysteresis",
        super::describe::number(least, offset, greatest - least),
        super::describe::number(greatest, offset, greatest - least),
    );
    Ok(Input::Bins { cuts, hysteresis })
}
