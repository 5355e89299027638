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
/// A row takes 4N + 2 bytes, or 8N + 2 if the model has zeros or tiny entries. When the rows of a
/// sequence do not all fit, some are computed again; the size changes the time taken and never a
/// bit of the result. The least size for a long sequence is 24N + 22 bytes.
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

fn claim(bytes: &mut [u8], states: usize, length: usize) -> Result<(&mut [u8], u32), Error> {
    if u32::try_from(length).is_err() {
        return Err(Error::TooLong { length });
    }
    // The widest row sets the limit, so that whether a call fits never depends on a model's values.
    let row = states * size_of::<Wide>() + size_of::<i16>();
    let needed = length.saturating_mul(row).min(LEAST_SLOTS * (row + size_of::<u32>())) + STAMP_BYTES;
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

/// Memory as slots for rows of type `R`, each with its shift and its gap to the checkpoint below.
pub struct Slots<'a, R> {
    pub rows: &'a mut [R],
    pub gaps: &'a mut [u32],
    pub shifts: &'a mut [i16],
}

impl<'a, R: Pod> Slots<'a, R> {
    /// Divides aligned `memory` for a sequence of `length`.
    #[inline]
    pub fn new(mut memory: &'a mut [u8], length: usize) -> Self {
        let row = size_of::<R>() + size_of::<i16>();
        let (slots, gaps) = if length <= memory.len() / row {
            (length, 0)
        } else {
            let slots = memory.len() / (row + size_of::<u32>());
            (slots, slots)
        };
        Self {
            rows: take(&mut memory, slots),
            gaps: take(&mut memory, gaps),
            shifts: take(&mut memory, slots),
        }
    }
}

#[inline(always)]
fn take<'a, T: Pod>(memory: &mut &'a mut [u8], count: usize) -> &'a mut [T] {
    let bytes = memory.split_off_mut(..count * size_of::<T>()).unwrap_or_default();
    bytemuck::try_cast_slice_mut(bytes).unwrap_or_default()
}
