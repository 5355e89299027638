//! What can go wrong, and where.

mod image;
mod signal;

use core::fmt;

pub(crate) use image::EmissionKind;
pub use image::ImageFault;
pub use signal::SignalFault;

/// Why a call failed.
///
/// A call that fails changes no model, counts or stream state, except so that the next call can work:
///
/// - `finish` ends its sequence and starts the next, whatever it returns.
/// - [`Disturbed`](Self::Disturbed) drops the sequence or the training run in progress.
/// - [`StatesAlike`](Self::StatesAlike) comes after the call has done its work.
/// - [`DeadEnd`](Self::DeadEnd) lets a decoder leave the path that it has emitted so far.
/// - After an error in its data, a [`Training`](crate::Training) begins its pass again.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// An entry of a matrix is negative, NaN or infinite.
    Entry {
        /// The matrix.
        group: Group,
        /// The state that the row belongs to; 0 for the initial row.
        row: usize,
        /// The place in the row.
        column: usize,
        /// What was found there.
        value: f32,
    },
    /// A row of probabilities does not sum to one.
    RowSum {
        /// The matrix. A transition row includes its end probability.
        group: Group,
        /// The state that the row belongs to; 0 for the initial row.
        row: usize,
        /// What it sums to.
        sum: f32,
    },
    /// The mean of a Gaussian is NaN or infinite.
    Mean {
        /// The state that it belongs to.
        state: usize,
        /// The axis, from 0.
        axis: usize,
        /// What was found there.
        value: f32,
    },
    /// The deviation of a Gaussian is not a positive normal f32 of at most 1e37.
    Deviation {
        /// The state that it belongs to.
        state: usize,
        /// The axis, from 0.
        axis: usize,
        /// What was found there.
        value: f32,
    },
    /// The lengths of a model's chains do not sum to its number of states.
    Lengths {
        /// What they sum to.
        sum: usize,
        /// N, the number of states that the model has.
        states: usize,
    },
    /// A move is neither within the width of a chain nor a link from the end of one to the start of one.
    NoSuchMove {
        /// The state that it leaves.
        from: usize,
        /// The state that it leads to.
        to: usize,
    },
    /// A state is tied to an emission outside `0..G`.
    Tie {
        /// The state.
        state: usize,
        /// The emission that it is tied to.
        value: usize,
        /// G, the number of emissions that the states share.
        emissions: usize,
    },
    /// A symbol is outside `0..M`.
    Symbol {
        /// The symbol.
        value: i64,
        /// M, the number of symbols that the model has.
        symbols: usize,
        /// Where it stands.
        at: Location,
    },
    /// An axis of a reading is infinite.
    Reading {
        /// What was found there.
        value: f32,
        /// The axis, from 0.
        axis: usize,
        /// Where it stands.
        at: Location,
    },
    /// A label names a state outside `0..N`.
    Label {
        /// The label.
        value: usize,
        /// N, the number of states that the model has.
        states: usize,
        /// Where it stands.
        at: Location,
    },
    /// A row's label is outside an [`Activity`](crate::activity::Activity)'s `0..K`, or does not have 1 to 127 states.
    NoSuchLabel {
        /// The label.
        value: usize,
        /// K, the number of labels that the activity has.
        labels: usize,
    },
    /// A sample names a class outside `0..K`.
    Class {
        /// The class.
        value: usize,
        /// K, the number of classes that the bank has.
        classes: usize,
        /// The index of the sample.
        sequence: usize,
    },
    /// A likelihood is negative, NaN or infinite; or its logarithm is NaN or +∞.
    Likelihood {
        /// The likelihood.
        value: f32,
        /// The state that it is for.
        state: usize,
        /// Where it stands.
        at: Location,
    },
    /// The model cannot produce this observation after the ones before it.
    Impossible {
        /// Where it stands.
        at: Location,
    },
    /// No state that the model can be in after the last observation may end a sequence.
    CannotEnd {
        /// The last observation.
        at: Location,
    },
    /// [`OnlineViterbi`](crate::OnlineViterbi) was forced into a state with no move out, and the readings go on.
    /// Push this one again: it is taken, and the next state that is emitted is on the best path.
    DeadEnd {
        /// The observation that was not taken.
        at: Location,
    },
    /// There is nothing to learn from: no readings, or only missing ones.
    NoData,
    /// A sequence has more than `u32::MAX` observations, which only the streaming types take.
    TooLong {
        /// Its length.
        length: usize,
    },
    /// An output buffer is too short.
    Buffer {
        /// The elements that it must hold.
        needed: usize,
        /// The elements that it holds.
        given: usize,
    },
    /// The workspace is too small.
    Workspace {
        /// The smallest size that is enough, in bytes.
        needed: usize,
        /// Its size, in bytes.
        given: usize,
    },
    /// A setting is out of its range.
    Setting {
        /// Which one.
        setting: Setting,
        /// What was asked for.
        value: f32,
    },
    /// A row of counts would pass 1e30.
    CountsOverflow,
    /// The adapter's window is full, and must be learnt from before it takes another reading.
    WindowFull,
    /// The model, the data, the settings or the workspace changed in the middle of work that spans calls.
    /// That work is dropped, and the next call begins anew.
    Disturbed,
    /// All states of an adapting model emitted alike from the start, and learning has not separated them.
    /// The call has done its work, so do not push its reading again.
    StatesAlike,
    /// A decoder is still [`Viterbi::BLANK`](crate::Viterbi::BLANK), and has no model to decode with.
    NoModel,
    /// A stored image is damaged, or is not what was asked for.
    Image(ImageFault),
    /// A quantiser, a codebook or their input is invalid.
    Signal(SignalFault),
}

/// The place of an observation in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Location {
    /// The index of the sequence, for calls that take several.
    pub sequence: Option<usize>,
    /// The index in the sequence or stream, from 0.
    pub position: u64,
}

/// One of a model's four groups of parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Group {
    /// π, the probability of starting in each state.
    Initial,
    /// A, the probability of moving from each state to each state.
    Transition,
    /// B, the probability of each symbol in each state.
    Emission,
    /// e, the probability that the sequence ends in each state.
    End,
}

/// A setting that [`Error::Setting`] can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Setting {
    /// The weight of a sequence or a class: finite, and 0 or more.
    Weight,
    /// A pseudo-count or the strength of a prior: 0 to 1e25.
    PseudoCount,
    /// The least probability that training gives: 0 to 1.
    Floor,
    /// The gain at which training stops: finite, and 0 or more.
    Tolerance,
    /// The half-life of adaptation: 100 to 1e9 readings.
    HalfLife,
    /// The share of counts to keep: 0 to 1.
    Share,
    /// The work allowed in one call: 1 step or more.
    Budget,
    /// The score below which a sequence is rejected: not NaN.
    Threshold,
    /// The confidence below which a gesture is not reported: 0 to 1.
    Confidence,
    /// A figure of a [`Spotting`](crate::Spotting): within the range that [`new`](crate::Spotting::new) gives.
    Spotting,
    /// The states to freeze: under 256, and one range from state 32 on.
    FrozenStates,
    /// The power that the likelihood of a reading is raised to: over 0, and at most 1,000.
    ReadingWeight,
}

impl Setting {
    /// Returns `value` if it lies between 0 and `most`.
    pub(crate) const fn check(self, value: f32, most: f32) -> Result<f32, Error> {
        if is_within(value, most) {
            // The kernels read bit patterns, so -0.0 must not get through.
            Ok(value.abs())
        } else {
            Err(Error::Setting { setting: self, value })
        }
    }

    pub(crate) const fn rule(self) -> &'static str {
        match self {
            Self::Weight => "a weight must be finite, and 0 or more",
            Self::PseudoCount => "a pseudo-count or prior strength must be from 0 to 1e25",
            Self::Floor => "the floor must be from 0 to 1",
            Self::Tolerance => "the tolerance must be finite, and 0 or more",
            Self::HalfLife => "the half-life must be from 100 to 1e9 symbols",
            Self::Share => "the share of counts to keep must be from 0 to 1",
            Self::Threshold => "the threshold must be a number",
            Self::FrozenStates => "a frozen state must be under 256, and from 32 on, next to the others",
            Self::ReadingWeight => "the weight of a reading must be over 0, and at most 1,000",
            Self::Confidence => "the least confidence must be from 0 to 1",
            Self::Spotting => "a figure for spotting must be within its range",
            Self::Budget => "the budget must be 1 step or more",
        }
    }
}

impl Group {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Initial => "initial",
            Self::Transition => "transition",
            Self::Emission => "emission",
            Self::End => "end",
        }
    }
}

impl Location {
    pub(crate) const fn at(position: u64) -> Self {
        Self { sequence: None, position }
    }
}

impl Error {
    /// Names the sequence in an error that has a position.
    pub(crate) fn in_sequence(mut self, index: usize) -> Self {
        if let Self::Symbol { at, .. }
        | Self::Reading { at, .. }
        | Self::Label { at, .. }
        | Self::Likelihood { at, .. }
        | Self::Impossible { at }
        | Self::CannotEnd { at } = &mut self
        {
            at.sequence = Some(index);
        }
        self
    }
}

/// Whether `value` is from 0 to `most`, or -0.0. It compares bits, since a processor that is set to
/// flush subnormals to zero would take a negative one for zero.
#[inline]
pub(crate) const fn is_within(value: f32, most: f32) -> bool {
    value.to_bits() <= most.to_bits() || value.to_bits() == (-0f32).to_bits()
}

/// The first `needed` elements of an output buffer.
pub(crate) fn fitted<T>(buffer: &mut [T], needed: usize) -> Result<&mut [T], Error> {
    let given = buffer.len();
    buffer.get_mut(..needed).ok_or(Error::Buffer { needed, given })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Entry { group, row, column, value } => {
                write!(
                    f,
                    "{group} row {row}, column {column} is {value}: entries must be finite, and 0 or more"
                )
            }
            Self::RowSum { group: Group::Transition, row, sum } => {
                write!(
                    f,
                    "transition row {row} sums to {sum}, not 1, counting its end probability if it has one"
                )
            }
            Self::RowSum { group, row, sum } => write!(f, "{group} row {row} sums to {sum}, not 1"),
            Self::Mean { state, axis, value } => {
                write!(f, "the mean of state {state}, axis {axis} is {value}: it must be finite")
            }
            Self::Deviation { state, axis, value } => {
                write!(
                    f,
                    "the deviation of state {state}, axis {axis} is {value}: it must be positive, from 1.2e-38 to 1e37"
                )
            }
            Self::Reading { value, axis, at } => {
                write!(
                    f,
                    "axis {axis} of the reading at {at} is {value}: it must be finite, or NaN if missing"
                )
            }
            Self::Lengths { sum, states } => {
                write!(f, "the lengths of the chains sum to {sum}, and the model has {states} states")
            }
            Self::NoSuchMove { from, to } => {
                write!(f, "the chains have no room for the move from state {from} to state {to}")
            }
            Self::Tie { state, value, emissions } => {
                write!(f, "state {state} is tied to emission {value}, which is outside 0..{emissions}")
            }
            Self::Symbol { value, symbols, at } => {
                write!(f, "symbol {value} at {at} is outside 0..{symbols}")
            }
            Self::Label { value, states, at } => {
                write!(f, "state label {value} at {at} is outside 0..{states}")
            }
            Self::NoSuchLabel { value, labels } => {
                write!(f, "label {value} must be in 0..{labels}, and have 1 to 127 states")
            }
            Self::Class { value, classes, sequence } => {
                write!(f, "class {value} of sequence {sequence} is outside 0..{classes}")
            }
            Self::Likelihood { value, state, at } => {
                write!(
                    f,
                    "the likelihood of state {state} at {at} is {value}: it must be finite, and 0 or more"
                )
            }
            Self::Impossible { at } => write!(f, "the model cannot produce the observation at {at}"),
            Self::CannotEnd { at } => write!(f, "the model cannot end a sequence at {at}"),
            Self::DeadEnd { at } => {
                write!(f, "the forced path has no move left: push the reading at {at} again")
            }
            Self::Image(fault) => fault.fmt(f),
            Self::Signal(fault) => fault.fmt(f),
            Self::NoData => f.write_str("there is no data to learn from"),
            Self::TooLong { length } => {
                write!(f, "a sequence of {length} observations is past the limit of {}: stream it", u32::MAX)
            }
            Self::Buffer { needed, given } => {
                write!(f, "the output buffer holds {given} elements, and {needed} are needed")
            }
            Self::Workspace { needed, given } => {
                write!(f, "the workspace has {given} bytes, and {needed} are needed")
            }
            Self::Setting { setting, value } => write!(f, "{}, not {value}", setting.rule()),
            Self::CountsOverflow => f.write_str("a row of counts would pass 1e30"),
            Self::WindowFull => f.write_str("the adapter's window is full: call `learn` first"),
            Self::StatesAlike => {
                f.write_str("the states emit alike, and cannot be learnt apart: seed the model")
            }
            Self::NoModel => f.write_str("the decoder is blank: call `set` first"),
            Self::Disturbed => f.write_str("the model, data, settings or workspace changed between calls"),
        }
    }
}

impl core::error::Error for Error {}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "position {}", self.position)?;
        self.sequence.map_or(Ok(()), |index| write!(f, " of sequence {index}"))
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
