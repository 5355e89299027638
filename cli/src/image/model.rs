//! The body of a model, and that of its counts.

use microhmm::ImageFault;

use super::{
    fields::{Fields, Result, transposed},
    header::{Part, Shape},
};
use crate::model::hmm::{Emission, Gaussian, Hmm, Matrix, Transitions};

/// Ties are undone by copying rows, so a small image could otherwise ask for any amount of memory.
const MOST_UNTIED_CELLS: usize = 1 << 20;

/// A model with any of the library's emissions. Tied states get a copy each, and compact tables are expanded.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub hmm: Hmm,
    /// The channels that an [`Emission`] has no room for: a second table, or one with another weight.
    pub other_channels: Vec<Emission>,
}

/// How often a model was expected to have used each parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    pub initial: Vec<f32>,
    /// As `[from][distance]`. Dense transitions have none.
    pub moves: Matrix,
    /// As `[from][to]`, between chains, or between the states of dense transitions.
    pub links: Matrix,
    pub end: Vec<f32>,
    /// For each table among the emissions, as `[state][symbol]`.
    pub tables: Vec<Matrix>,
    /// For each Gaussian axis, those of each state.
    pub axes: Vec<Vec<Moments>>,
}

/// The library's statistics of one axis in one state, in their two parts.
pub type Moments = [[f32; 5]; 2];

impl Model {
    pub fn read(fields: &mut Fields, shape: &Shape) -> Result<Self> {
        let has_end = fields.flag()?;
        let lengths = fields
            .list(if shape.width > 0 { shape.chains } else { 0 }, |fields| fields.up_to(shape.states))?;
        fields.require(shape.width == 0 || lengths.iter().sum::<usize>() == shape.states)?;
        let Counts { initial, moves, links, end, .. } = read_transitions(fields, shape)?;
        let transitions = if shape.width == 0 {
            Transitions::Dense(links)
        } else {
            Transitions::Chains { lengths, moves, links }
        };

        let mut channels = read_channels(fields, &shape.emissions, shape.states)?.into_iter();
        let mut emission = channels.next().unwrap_or(NO_PARAMETERS);
        let other_channels = channels.filter_map(|channel| join(&mut emission, channel)).collect();
        Ok(Self { hmm: Hmm { initial, transitions, end: has_end.then_some(end), emission }, other_channels })
    }
}

impl Counts {
    pub fn read(fields: &mut Fields, shape: &Shape) -> Result<Self> {
        fields.skip(1)?;
        let (mut counts, second) = (Self::read_part(fields, shape)?, Self::read_part(fields, shape)?);
        for (count, second) in counts.cells().zip(second.clone().cells()) {
            *count += *second;
        }
        for (moments, second) in counts.axes.iter_mut().flatten().zip(second.axes.iter().flatten()) {
            moments[1] = second[0];
        }
        Ok(counts)
    }

    /// How many readings were counted: each either starts a sequence or follows a move.
    pub fn readings(&self) -> f64 {
        self.moves.iter().chain(&self.links).chain([&self.initial]).flatten().copied().map(f64::from).sum()
    }

    /// Every count but the Gaussians'.
    fn cells(&mut self) -> impl Iterator<Item = &mut f32> {
        let rows = self.moves.iter_mut().chain(&mut self.links).chain(self.tables.iter_mut().flatten());
        rows.chain([&mut self.initial, &mut self.end]).flatten()
    }

    fn read_part(fields: &mut Fields, shape: &Shape) -> Result<Self> {
        let mut part = read_transitions(fields, shape)?;
        match shape.emissions {
            Part::Table(symbols) => part.tables.push(fields.amounts(shape.states, symbols)?),
            ref emissions => part.read_statistics(fields, emissions, shape.states)?,
        }
        Ok(part)
    }

    fn read_statistics(&mut self, fields: &mut Fields, part: &Part, states: usize) -> Result<()> {
        match part {
            Part::Table(symbols) => self.tables.push(transposed(&fields.amounts(*symbols, states)?)),
            Part::Gaussian(axes) => {
                let moments = |fields: &mut Fields| {
                    Ok([
                        [
                            fields.amount()?,
                            fields.number()?,
                            fields.number()?,
                            fields.number()?,
                            fields.number()?,
                        ],
                        [0.0; 5],
                    ])
                };
                let rows = fields.list(states, |fields| fields.list(*axes, moments))?;
                self.axes.extend((0..*axes).map(|axis| rows.iter().map(|row| row[axis]).collect()));
            }
            Part::Channels(first, second) => {
                self.read_statistics(fields, first, states)?;
                self.read_statistics(fields, second, states)?;
            }
            Part::Tied(shared, inner) => self.read_statistics(fields, inner, *shared)?,
            Part::Weighted(inner) => self.read_statistics(fields, inner, states)?,
            Part::Compact(_) | Part::Likelihoods | Part::LogLikelihoods => {}
        }
        Ok(())
    }
}

/// A number for each parameter of the transitions.
fn read_transitions(fields: &mut Fields, &Shape { states, width, chains, .. }: &Shape) -> Result<Counts> {
    let initial = fields.list(states, Fields::amount)?;
    let mut rows = fields.amounts(states, 1 + if width == 0 { states } else { width })?;
    let end = rows.iter_mut().filter_map(Vec::pop).collect();
    let (moves, links) =
        if width == 0 { (Vec::new(), rows) } else { (rows, fields.amounts(chains, chains)?) };
    Ok(Counts { initial, moves, links, end, tables: Vec::new(), axes: Vec::new() })
}

const NO_PARAMETERS: Emission = Emission { weight: 1.0, gaussian: None, table: None };

/// Each has a table or Gaussians, or neither if the firmware gives its likelihoods.
fn read_channels(fields: &mut Fields, part: &Part, states: usize) -> Result<Vec<Emission>> {
    let table = |table| vec![Emission { table: Some(table), ..NO_PARAMETERS }];
    Ok(match part {
        Part::Table(symbols) => table(fields.amounts(states, *symbols)?),
        Part::Compact(symbols) => table(fields.list(states, |fields| fields.bytes(*symbols).map(expanded))?),
        Part::Gaussian(axes) => {
            let pairs =
                |fields: &mut Fields| fields.list(*axes, |fields| Ok((fields.number()?, fields.amount()?)));
            let (means, deviations) =
                fields.list(states, pairs)?.into_iter().map(|row| row.into_iter().unzip()).unzip();
            vec![Emission { gaussian: Some(Gaussian { means, deviations }), ..NO_PARAMETERS }]
        }
        Part::Channels(first, second) => {
            [read_channels(fields, first, states)?, read_channels(fields, second, states)?].concat()
        }
        Part::Tied(shared, inner) => {
            let (offset, ties) = (fields.offset, fields.bytes(states)?);
            if let Some(state) = ties.iter().position(|&tie| usize::from(tie) >= *shared) {
                return Err(ImageFault::Field { offset: offset + state, value: ties[state].into() });
            }
            let mut channels = read_channels(fields, inner, *shared)?;
            for rows in channels.iter_mut().flat_map(matrices) {
                fields.require(states * rows[0].len() <= MOST_UNTIED_CELLS)?;
                *rows = ties.iter().map(|&tie| rows[usize::from(tie)].clone()).collect();
            }
            channels
        }
        Part::Weighted(inner) => {
            let (weight, channels) = (fields.amount()?, read_channels(fields, inner, states)?);
            channels
                .into_iter()
                .map(|channel| Emission { weight: weight * channel.weight, ..channel })
                .collect()
        }
        Part::Likelihoods | Part::LogLikelihoods => vec![NO_PARAMETERS],
    })
}

fn matrices(channel: &mut Emission) -> impl Iterator<Item = &mut Matrix> {
    channel
        .gaussian
        .iter_mut()
        .flat_map(|gaussian| [&mut gaussian.means, &mut gaussian.deviations])
        .chain(&mut channel.table)
}

/// The probabilities that a row of compact codes stands for, scaled to sum to one.
fn expanded(codes: &[u8]) -> Vec<f32> {
    let value = |&code: &u8| if code == 0 { 0.0 } else { (-f32::from(255 - code).powi(2) / 2048.0).exp2() };
    let total = codes.iter().map(value).sum::<f32>().max(f32::MIN_POSITIVE);
    codes.iter().map(|code| value(code) / total).collect()
}

/// Adds a `channel` to an `emission`, or gives it back if there is no room.
fn join(emission: &mut Emission, channel: Emission) -> Option<Emission> {
    if emission.weight != channel.weight || emission.gaussian.is_none() && emission.table.is_none() {
        return Some(channel);
    }
    match (&mut emission.gaussian, channel) {
        (Some(known), Emission { gaussian: Some(more), .. }) => {
            let rows = known.means.iter_mut().chain(&mut known.deviations);
            rows.zip(more.means.iter().chain(&more.deviations)).for_each(|(row, more)| row.extend(more));
        }
        (none, Emission { gaussian: gaussian @ Some(_), .. }) => *none = gaussian,
        (_, Emission { table: table @ Some(_), .. }) if emission.table.is_none() => emission.table = table,
        (_, channel) => return Some(channel),
    }
    None
}
