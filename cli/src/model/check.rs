//! What makes a model file valid, so that no command need doubt one.

use anyhow::{Context, Result, ensure};
use microhmm::{Likelihoods, Quantiser, Spotting, Weighted};

use super::{
    Input, Job, ModelFile, Spotter,
    hmm::{Emission, Hmm, Matrix, Transitions},
};

/// The library's limit on states and on axes, and the most values of a symbol of one byte.
const MOST: usize = 256;
/// How far the library lets a row sum from one, less a little for rounding.
const SLACK: f32 = 0.024;

impl ModelFile {
    pub fn check(&self) -> Result<()> {
        let (axes, names) = (&self.format.axes, self.format.labels.len());
        ensure!(!axes.is_empty(), "it has no columns");
        count("inputs", self.inputs.len(), axes.len())?;
        for (input, axis) in self.inputs.iter().zip(axes) {
            input.check(axis.words.len()).with_context(|| format!("the input for {:?}", axis.name))?;
        }
        let shape = (self.levels(), self.symbols().unwrap_or(0));
        ensure!(shape.0.max(shape.1) <= MOST, "its inputs make over {MOST} levels or symbols");
        for (index, hmm) in self.job.hmms().iter().enumerate() {
            hmm.check(shape).with_context(|| format!("model {index}"))?;
        }
        match &self.job {
            Job::States { hmm, least_duration } => {
                ensure!(*least_duration <= 1 || hmm.width() == 0, "a least duration needs a dense model")
            }
            Job::Labels { hmm, least_durations } => {
                count("chains", hmm.chains().len(), names)?;
                count("least durations", least_durations.len(), names)?;
            }
            Job::Classes { hmms, priors, spotter } => {
                let kind =
                    |hmm: &Hmm| (hmm.states(), hmm.width(), hmm.chains().len(), hmm.emission.weight == 1.0);
                ensure!((1..=MOST).contains(&names), "it must have 1 to {MOST} classes");
                count("models", hmms.len(), names)?;
                ensure!(hmms.iter().all(|hmm| kind(hmm) == kind(&hmms[0])), "its models differ in shape");
                count("priors", priors.len(), names)?;
                ensure!(priors.iter().all(|prior| (0.0..=f32::MAX).contains(prior)), "a prior is negative");
                spotter.iter().try_for_each(|spotter| spotter.check(names)).context("the spotter")?;
            }
            &Job::Monitor { states } => {
                ensure!((1..=32).contains(&states), "a monitor has 1 to 32 states");
                ensure!(
                    shape.1 == 0 || shape == (0, states),
                    "a monitor reads levels, or a symbol for each state"
                );
            }
        }
        Ok(())
    }
}

impl Input {
    fn check(&self, words: usize) -> Result<()> {
        match self {
            Self::Words { count: given } => {
                ensure!(words > 0, "its column has no words");
                return count("words", *given, words);
            }
            Self::Bins { cuts, hysteresis } => {
                ensure!(!cuts.is_empty() && cuts.is_sorted_by(|low, high| low < high), "its cuts must rise");
                for &cut in cuts {
                    Quantiser::new([cut])?.with_hysteresis(*hysteresis)?;
                }
            }
            Self::Level => {}
        }
        ensure!(words == 0, "its column has words");
        Ok(())
    }
}

impl Spotter {
    fn check(&self, classes: usize) -> Result<()> {
        ensure!((1..=65_535).contains(&self.delay), "its delay must be 1 to 65,535");
        count("classes", self.classes.len(), classes)?;
        let each = |&class| Spotting::new(self.switch, [class], self.least_confidence).map(drop);
        Ok(self.classes.iter().try_for_each(each)?)
    }
}

impl Hmm {
    fn check(&self, shape: (usize, usize)) -> Result<()> {
        let states = self.states();
        ensure!((1..=MOST).contains(&states), "it must have 1 to {MOST} states");
        distribution(self.initial.iter().copied()).context("initial")?;
        self.check_layout()?;
        let end = self.end.clone().unwrap_or(vec![0.0; states]);
        count("ends", end.len(), states)?;
        let mut rows: Matrix = end.into_iter().map(|end| vec![end]).collect();
        self.moves().for_each(|(from, _, probability)| rows[from].push(probability));
        distributions("transition", &rows)?;
        self.emission.check(states, shape)
    }

    /// The sizes of the transitions, and that each move has states to be between.
    fn check_layout(&self) -> Result<()> {
        let (states, width) = (self.states(), self.width());
        let (lengths, moves, links) = match &self.transitions {
            Transitions::Dense(matrix) => return size("transition", matrix, states, states),
            Transitions::Chains { lengths, moves, links } => (lengths, moves, links),
        };
        count("states in the chains", lengths.iter().copied().fold(0, usize::saturating_add), states)?;
        ensure!(
            width >= 1 && width.max(lengths.len()) <= states,
            "its width and its chains must be 1 to {states}"
        );
        size("moves", moves, states, width)?;
        size("links", links, lengths.len(), lengths.len())?;
        let room = lengths.iter().flat_map(|&length| (1..=length).rev());
        for (state, (moves, room)) in moves.iter().zip(room).enumerate() {
            ensure!(
                moves.iter().skip(room).all(|&way| way == 0.0),
                "state {state} moves past the end of its chain"
            );
        }
        for (from, to) in (0..lengths.len()).flat_map(|from| (0..lengths.len()).map(move |to| (from, to))) {
            let can_link = lengths[from].min(lengths[to]) > usize::from(from == to);
            ensure!(can_link || links[from][to] == 0.0, "chain {from} cannot have a link to chain {to}");
        }
        Ok(())
    }
}

impl Emission {
    fn check(&self, states: usize, (axes, symbols): (usize, usize)) -> Result<()> {
        Weighted::new(self.weight, Likelihoods)?;
        count("axes", self.axes(), axes)?;
        count("symbols", self.symbols(), symbols)?;
        if let Some(gaussian) = &self.gaussian {
            size("means", &gaussian.means, states, axes.max(1))?;
            size("deviations", &gaussian.deviations, states, axes)?;
            for (cell, (mean, deviation)) in
                gaussian.means.concat().into_iter().zip(gaussian.deviations.concat()).enumerate()
            {
                let (is_valid, state) =
                    (microhmm::Gaussian::new([[mean]], [[deviation]]).is_ok(), cell / axes);
                ensure!(
                    is_valid,
                    "state {state} cannot have a mean of {mean} and a deviation of {deviation}"
                );
            }
        }
        if let Some(table) = &self.table {
            size("table", table, states, symbols)?;
            distributions("table", table)?;
        }
        Ok(())
    }
}

fn count(name: &str, found: usize, needed: usize) -> Result<()> {
    ensure!(found == needed, "the number of {name} is {found}, and must be {needed}");
    Ok(())
}

fn size(name: &str, matrix: &Matrix, rows: usize, columns: usize) -> Result<()> {
    let is_right = matrix.len() == rows && matrix.iter().all(|row| row.len() == columns);
    ensure!(is_right, "{name} must have {rows} rows of {columns}");
    Ok(())
}

fn distributions(name: &str, rows: &Matrix) -> Result<()> {
    let mut rows = rows.iter().enumerate();
    rows.try_for_each(|(index, row)| {
        distribution(row.iter().copied()).with_context(|| format!("{name} row {index}"))
    })
}

fn distribution(row: impl Iterator<Item = f32> + Clone) -> Result<()> {
    ensure!(row.clone().all(|probability| probability >= 0.0), "it has a negative probability");
    let sum: f32 = row.sum();
    ensure!((sum - 1.0).abs() <= SLACK, "it sums to {sum}, not 1");
    Ok(())
}
