//! What a person wants to know of a monitor's body. Its working sums are passed over.

use microhmm::gaussian;

use super::fields::{Fields, Result, Word, transposed};
use crate::model::hmm::{Gaussian, Matrix};

const WARM_UP_OVER: usize = 1000;
/// A set of states is one field.
const MOST_STATES: usize = 32;

/// The fields of one state on one axis, which begin with its mean and deviation.
pub const STATE_WORDS: usize = axis_words::<2>() - axis_words::<1>();
/// The fields of an axis that come before its states.
pub const ENVELOPE_WORDS: usize = axis_words::<1>() - STATE_WORDS;

const fn axis_words<const N: usize>() -> usize {
    (gaussian::Monitor::<N, 2>::IMAGE_LEN - gaussian::Monitor::<N, 1>::IMAGE_LEN) / size_of::<Word>()
}

/// What a monitor has learnt.
#[derive(Debug)]
pub struct Monitor {
    pub readings: u64,
    pub is_warm: bool,
    pub is_frozen: bool,
    /// The states in use, or the symbols that it has seen.
    pub known: Vec<usize>,
    /// For each state, in readings.
    pub longest_stays: Vec<u32>,
    /// The counts of moves, as `[from][to]`.
    pub moves: Matrix,
    /// For a monitor of real numbers.
    pub levels: Option<Gaussian>,
}

impl Monitor {
    /// A monitor of symbols has no `axes`.
    pub fn read(fields: &mut Fields, states: usize, axes: Option<usize>) -> Result<Self> {
        fields.require(states <= MOST_STATES)?;
        let readings = u64::from(fields.word()?) | u64::from(fields.word()?) << 32;
        let is_warm = fields.up_to(WARM_UP_OVER)? == WARM_UP_OVER;
        fields.skip(2)?;
        let is_frozen = fields.flag()?;
        // The present event, the present stay, and the sources of findings.
        fields.skip(15)?;
        let routine = fields.list(states, |fields| {
            let longest_stay = fields.word()?;
            fields.skip(3)?;
            Ok((longest_stay, fields.list(states, Fields::amount)?))
        })?;
        let (longest_stays, moves) = routine.into_iter().unzip();
        let set = fields.word()?;
        fields.skip(1)?;
        let known = (0..states).filter(|state| set >> state & 1 == 1).collect();
        let levels = axes.map(|axes| read_levels(fields, states, axes)).transpose()?;
        Ok(Self { readings, is_warm, is_frozen, known, longest_stays, moves, levels })
    }
}

fn read_levels(fields: &mut Fields, states: usize, axes: usize) -> Result<Gaussian> {
    fields.skip(1 + states)?;
    let by_axis = fields.list(axes, |fields| {
        fields.skip(ENVELOPE_WORDS)?;
        let cells = fields.list(states, |fields| fields.list(STATE_WORDS, Fields::number))?;
        Ok(cells.iter().map(|state| (state[0], state[1])).unzip())
    })?;
    let (means, deviations) = by_axis.into_iter().unzip();
    Ok(Gaussian { means: transposed(&means), deviations: transposed(&deviations) })
}
