//! A model as costs: -log₂ of each probability, in fixed point.
//!
//! A table entry is a cost above a tag. A transition's tag is the state that it leaves, so the least
//! sum names its own predecessor, the lowest one if several tie.

use crate::{
    Error, Hmm, Probability,
    kernel::{CostMatrix, TAG_BITS, TAG_MASK},
    model::{Evidence, SHARED_LEAST, Span},
    number::{LOG_PLACES, log2_of_mantissa, mantissa_of_log2, split},
};

/// A cost has this many binary places, which keeps the rounding of two paths' steps under 7e-6 nats.
pub const PLACES: u32 = 18;
/// The table entry for probability zero. The least f32 costs 149.
pub const FORBIDDEN: u32 = 160 << (PLACES + TAG_BITS);

/// A model made ready for decoding. Making one takes a logarithm of every parameter, so keep it
/// for as long as the model stays the same.
///
/// Where paths tie, each state keeps its lowest-numbered predecessor, and the lowest-numbered
/// final state wins. The arithmetic is integer, so a host and a chip find the same path.
///
/// ```
/// use microhmm::{Viterbi, Workspace, hmm};
///
/// let weather = hmm! {
///     initial: [0.6, 0.4],
///     transition: [[0.7, 0.3], [0.4, 0.6]],
///     emission: [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
/// };
/// let mut path = [0; 3];
/// let p = Viterbi::new(&weather).decode(&[0, 1, 2], &mut path, &mut Workspace::<256>::new())?;
/// assert_eq!(path, [1, 0, 0]);
/// assert!((p.to_f32() - 0.01344).abs() < 1e-6);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Viterbi<const N: usize, const M: usize> {
    pub(super) initial: [u32; N],
    /// `[to][from]`
    pub(super) arrivals: [[u32; N]; N],
    /// The same, for the kernel.
    pub(super) dense: CostMatrix<N>,
    /// `[symbol][state]`
    pub(super) emission: [[u32; N]; M],
    pub(super) end: [u32; N],
    pub(super) sources: [Span; N],
    /// Whether no state can fall further behind than 32 bits hold.
    pub(super) is_narrow: bool,
    /// Whether every state can stay, and moves only to the next two.
    pub(super) is_banded: bool,
    has_model: bool,
}

impl<const N: usize, const M: usize> Viterbi<N, M> {
    /// All zero bytes, for a `static` that [`set`](Self::set) fills. Until then, decoding with it
    /// gives [`Error::NoModel`].
    pub const BLANK: Self = Self {
        initial: [0; N],
        arrivals: [[0; N]; N],
        dense: CostMatrix::ZERO,
        emission: [[0; N]; M],
        end: [0; N],
        sources: [Span::NONE; N],
        is_narrow: false,
        is_banded: false,
        has_model: false,
    };

    /// A decoder for `hmm`.
    pub fn new(hmm: &Hmm<N, M>) -> Self {
        let mut viterbi = Self::BLANK;
        viterbi.set(hmm);
        viterbi
    }

    /// Makes this the decoder for `hmm`, in place.
    pub fn set(&mut self, hmm: &Hmm<N, M>) {
        let table = hmm.table();
        fill(&mut self.initial, &table.initial);
        fill(self.emission.as_flattened_mut(), table.emission.as_flattened());
        fill(&mut self.end, hmm.ending());
        let links = hmm.forwards().links;
        for (entries, column) in self.arrivals.iter_mut().zip(links.matrix.columns) {
            fill(entries, column);
            entries.iter_mut().zip(0..).for_each(|(entry, from)| *entry |= from & TAG_MASK);
        }
        self.dense.set(&self.arrivals);
        self.sources = *links.spans;
        self.is_banded = links.band.is_some();
        self.is_narrow = N <= 1 << TAG_BITS
            && hmm.shares_scale()
            && table.emission.as_flattened().iter().all(|entry| entry.to_bits() >= SHARED_LEAST.to_bits());
        self.has_model = true;
    }

    /// Refuses a decoder that is still [`BLANK`](Self::BLANK).
    #[inline(always)]
    pub(super) fn check_model(&self) -> Result<(), Error> {
        if self.has_model { Ok(()) } else { Err(Error::NoModel) }
    }

    /// Whether the transition is above zero.
    #[inline(always)]
    pub(super) fn may_move(&self, from: u8, to: u8) -> bool {
        let entry = self.arrivals.get(usize::from(to)).and_then(|column| column.get(usize::from(from)));
        entry.is_some_and(|&entry| !is_forbidden(entry))
    }

    /// The states that may move to `to`.
    #[inline(always)]
    pub(super) fn predecessors(&self, to: usize) -> impl Iterator<Item = usize> {
        let span = self.sources.get(to).map_or(0..0, |span| span.within::<N>());
        span.filter(move |&from| self.may_move(from as u8, to as u8))
    }

    /// The table entry of each state for an observation, or `None` if that is invalid.
    #[inline(always)]
    pub(super) fn emission<'a>(
        &'a self,
        evidence: Evidence<'_, N>,
        scratch: &'a mut [u32; N],
    ) -> Option<&'a [u32; N]> {
        match evidence {
            Evidence::Reading { symbol, state } => {
                let costs = match symbol {
                    Some(symbol) => self.emission.get(usize::try_from(symbol).ok()?)?,
                    None => const { &[0; N] },
                };
                let Some(state) = state else { return Some(costs) };
                *scratch = [FORBIDDEN; N];
                *scratch.get_mut(state)? = *costs.get(state)?;
            }
            Evidence::Likelihoods(own) => {
                evidence.check(M, 0).ok()?;
                fill(scratch, own);
            }
        }
        Some(scratch)
    }
}

fn fill(entries: &mut [u32], probabilities: &[f32]) {
    for (out, &probability) in entries.iter_mut().zip(probabilities) {
        *out = entry(probability);
    }
}

/// The table entry for a probability. Read as an i32, it is negative for a likelihood over one.
fn entry(probability: f32) -> u32 {
    let (mantissa, exponent) = split(probability.abs());
    // Only zero is below 2⁻¹⁴⁹. A test of its bits compiles to a float comparison, which a processor
    // that flushes subnormals to zero would get wrong.
    if exponent < -149 {
        return FORBIDDEN;
    }
    let fraction = ((log2_of_mantissa(mantissa) >> (LOG_PLACES - PLACES - 1)) + 1) >> 1;
    ((-(exponent << PLACES) - fraction) << TAG_BITS) as u32
}

#[inline(always)]
pub fn is_forbidden(entry: u32) -> bool {
    entry as i32 >= FORBIDDEN as i32
}

/// The probability that has this cost.
pub fn probability(cost: i64) -> Probability {
    let log = cost.wrapping_neg();
    Probability::new(mantissa_of_log2((log as u32 % (1 << PLACES)) << (LOG_PLACES - PLACES)), log >> PLACES)
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize> defmt::Format for Viterbi<N, M> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Viterbi<{=usize}, {=usize}>", N, M);
    }
}
