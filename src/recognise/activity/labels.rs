//! A model whose chains are labels, and how long each must last.

use crate::{Chains, Emissions, Error, Model, kernel};

/// `K` labels, each of which stands for a chain of states. There are `N` states in all, with emissions `E`.
///
/// ```
/// use microhmm::{Categorical, Trainer, Workspace, activity::{Activity, Tracker}};
///
/// // Waving (label 0) goes up and then down; resting (label 1) does neither.
/// let mut activity = Activity::<3, 2, _>::new([2, 1], Categorical::new([[1.0 / 3.0; 3]; 3])?)?;
/// let log = [(0, 0), (0, 0), (1, 0), (1, 0), (2, 1), (2, 1), (2, 1)].repeat(4);
/// let rows = log.iter().map(|&(symbol, label)| activity.row(symbol, Some(label))).collect::<Result<Vec<_>, _>>()?;
/// activity.fit(&Trainer::new().pseudo_count(0.1)?, &[rows], &mut Workspace::<1024>::new())?;
///
/// let mut tracker = Tracker::new();
/// assert_eq!(tracker.update(&activity, 1)?.label, 0);
/// assert_eq!(tracker.update(&activity, 2)?.label, 1);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Activity<const N: usize, const K: usize, E, const WIDTH: usize = 2> {
    pub(crate) model: Model<N, Chains<N, WIDTH, K>, E>,
    /// Each is at least 1.
    pub(crate) least: [u16; K],
}

impl<const N: usize, const K: usize, E: Emissions<N>, const WIDTH: usize> Activity<N, K, E, WIDTH> {
    /// An activity to [`fit`](Self::fit) or [`load`](Self::load), with this many states for each label. A label
    /// with none is never given. This and `fit` need a `WIDTH` of at least 2, as it is by default.
    ///
    /// Any `emissions` of the right kind will do, since `fit` sets their values. It keeps a weight, ties and zeros.
    ///
    /// # Errors
    /// [`Error::Lengths`] unless they sum to `N`.
    pub const fn new(lengths: [usize; K], emissions: E) -> Result<Self, Error> {
        match open_chains(lengths, &[true; K], true) {
            Ok(transitions) => Ok(Self::from_model(Model::from_parts(transitions, emissions))),
            Err(error) => Err(error),
        }
    }

    /// Takes each chain of a `model` as a label. In a dense model, each state is one.
    pub const fn from_model(model: Model<N, Chains<N, WIDTH, K>, E>) -> Self {
        Self { model, least: [1; K] }
    }

    /// The model, whose results are by state and know nothing of least durations.
    pub const fn model(&self) -> &Model<N, Chains<N, WIDTH, K>, E> {
        &self.model
    }

    /// The model, for an [`Adapter`](crate::generic::Adapter) to change.
    pub const fn model_mut(&mut self) -> &mut Model<N, Chains<N, WIDTH, K>, E> {
        &mut self.model
    }

    /// Makes each label last at least this many readings, in all that [`decode`](Self::decode), a
    /// [`Tracker`](super::Tracker) or a [`DelayedTracker`](super::DelayedTracker) gives. 0 means 1, which is no limit.
    pub const fn set_least_durations(&mut self, readings: [u16; K]) {
        let mut label = 0;
        while label < K {
            self.least[label] = if readings[label] == 0 { 1 } else { readings[label] };
            label += 1;
        }
    }

    /// How many readings each label lasts at least.
    pub const fn least_durations(&self) -> [u16; K] {
        self.least
    }

    /// The probability of each label, from that of each state.
    pub(super) fn by_label(&self, states: &[f32; N]) -> [f32; K] {
        let mut labels = [0.0; K];
        for (state, &probability) in states.iter().enumerate() {
            let label = &mut labels[self.model.transitions.layout.chain(state)];
            *label = kernel::add(*label, probability);
        }
        kernel::capped(labels)
    }
}

/// Chains of these `lengths` in which all moves are alike. A sequence may end anywhere. It enters only the chains
/// that are `used`, and starts in their first states, or in any if it `may_start_within`.
pub(super) const fn open_chains<const N: usize, const WIDTH: usize, const K: usize>(
    lengths: [usize; K],
    used: &[bool; K],
    may_start_within: bool,
) -> Result<Chains<N, WIDTH, K>, Error> {
    const { assert!(WIDTH >= 2, "to be fitted, an activity needs a width of at least 2") };
    let (mut sum, mut targets, mut starts, mut chain) = (0usize, 0usize, 0usize, 0);
    while chain < K {
        if used[chain] && lengths[chain] > 0 {
            targets += 1;
            starts = starts.saturating_add(if may_start_within { lengths[chain] } else { 1 });
        }
        (sum, chain) = (sum.saturating_add(lengths[chain]), chain + 1);
    }
    if sum != N {
        return Err(Error::Lengths { sum, states: N });
    }
    let (mut initial, mut moves, mut links, mut end) = ([0.0; N], [[0.0; WIDTH]; N], [[0.0; K]; K], [0.0; N]);
    let (mut state, mut chain, mut place) = (0, 0, 0);
    while state < N && chain < K {
        if place >= lengths[chain] {
            (chain, place) = (chain + 1, 0);
            continue;
        }
        let ahead = lengths[chain] - place;
        let in_band = if ahead < WIDTH { ahead } else { WIDTH };
        let linked = if ahead == 1 { targets - used[chain] as usize } else { 0 };
        let share = 1.0 / (in_band + linked + 1) as f32;
        let mut way = 0;
        while way < in_band && way < WIDTH {
            (moves[state][way], way) = (share, way + 1);
        }
        way = 0;
        while way < K {
            if ahead == 1 && way != chain && used[way] && lengths[way] > 0 {
                links[chain][way] = share;
            }
            way += 1;
        }
        if used[chain] && (may_start_within || place == 0) {
            initial[state] = 1.0 / starts as f32;
        }
        (end[state], state, place) = (share, state + 1, place + 1);
    }
    Chains::joined(initial, lengths, moves, links, Some(end))
}
