//! The caller's scratch memory, and its division into rows.

use core::fmt;

use bytemuck::Pod;

use crate::{Error, kernel::Wide};

/// Fewer slots than this would take time that grows with the square of the length.
const LEAST_SLOTS: usize = 3;
/// The last bytes count the uses of a workspace, so that paused training can tell if it was borrowed.
const STAMP_BYTES: usize = size_of::<u32>();

/// `BYTES` of scratch memory for training, smoothing and Viterbi, on any model and any length.
///
/// A row takes 4N + 4 bytes, or 8N + 4 if the model has zeros or tiny entries. When the rows of a
/// sequence do not all fit, some are computed again; the size changes the time taken and never a
/// bit of the result. The least size for a long sequence is 24N + 28 bytes.
///
/// ```
/// use microhmm::{Counts, Workspace, hmm};
///
/// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.2, 0.8]], emission: [[0.7, 0.3], [0.1, 0.9]] };
/// let symbols = [0, 0, 1, 1, 1].repeat(200);
/// let (mut tight, mut roomy) = (Counts::new(), Counts::new());
/// tight.add(&hmm, &symbols, &mut Workspace::<128>::new())?;
/// roomy.add(&hmm, &symbols, &mut Workspace::<16_384>::new())?;
/// assert_eq!(tight, roomy);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone)]
#[repr(C, align(16))]
pub struct Workspace<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Workspace<BYTES> {
    /// All zero bytes, so that a `static` one costs no flash.
    pub const fn new() -> Self {
        Self([0; BYTES])
    }

    /// The memory for a sequence of `length` on `states` states, and a stamp that tells this use from others.
    #[inline(always)]
    pub(crate) fn claim(&mut self, states: usize, length: usize) -> Result<(&mut [u8], u32), Error> {
        claim(&mut self.0, states, length)
    }

    /// The memory as the use that got `stamp` left it.
    #[inline(always)]
    pub(crate) fn resume(&mut self, stamp: u32) -> Option<&mut [u8]> {
        let (memory, latest) = self.0.split_last_chunk_mut()?;
        (u32::from_le_bytes(*latest) == stamp).then_some(memory)
    }
}

#[inline(always)]
fn claim(bytes: &mut [u8], states: usize, length: usize) -> Result<(&mut [u8], u32), Error> {
    if u32::try_from(length).is_err() {
        return Err(Error::TooLong { length });
    }
    // The widest row sets the limit, so that whether a call fits never depends on a model's values.
    let slot = states * size_of::<Wide>() + size_of::<i32>() + size_of::<u32>();
    let needed = length.min(LEAST_SLOTS) * slot + STAMP_BYTES;
    let given = bytes.len();
    match bytes.split_last_chunk_mut() {
        Some((memory, latest)) if given >= needed => {
            let stamp = u32::from_le_bytes(*latest).wrapping_add(1);
            *latest = stamp.to_le_bytes();
            Ok((memory, stamp))
        }
        _ => Err(Error::Workspace { needed, given }),
    }
}

impl<const BYTES: usize> Default for Workspace<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> fmt::Debug for Workspace<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Workspace<{BYTES}>")
    }
}

#[cfg(feature = "defmt")]
impl<const BYTES: usize> defmt::Format for Workspace<BYTES> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Workspace<{=usize}>", BYTES);
    }
}

/// Aligned memory, to be divided among the slots of one sequence.
pub struct Memory<'a> {
    bytes: &'a mut [u8],
    /// How many slots there is room for.
    pub slots: usize,
    /// Whether each slot has room for a gap as well, since some rows will not fit.
    pub has_gaps: bool,
}

impl<'a> Memory<'a> {
    /// For slots of `row_bytes`, which hold all rows if there are `enough` of them.
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8], row_bytes: usize, enough: usize) -> Self {
        let has_gaps = bytes.len() / row_bytes.max(1) < enough;
        let slots = bytes.len() / (row_bytes + if has_gaps { size_of::<u32>() } else { 0 }).max(1);
        Self { bytes, slots, has_gaps }
    }

    /// The next `count` values. Those of the widest alignment must be taken first.
    #[inline(always)]
    pub fn take<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        bytemuck::try_cast_slice_mut(self.take_bytes(count * size_of::<T>())).unwrap_or_default()
    }

    /// What [`Schedule::next`](super::Schedule::next) needs for this many slots.
    #[inline(always)]
    pub fn take_gaps(&mut self, slots: usize) -> &'a mut [u32] {
        self.take(if self.has_gaps { slots } else { 0 })
    }

    #[inline(always)]
    fn take_bytes(&mut self, count: usize) -> &'a mut [u8] {
        self.bytes.split_off_mut(..count).unwrap_or_default()
    }
}
