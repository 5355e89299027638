//! The caller's scratch memory, and its division into rows.

use core::fmt;

use crate::Error;

/// Fewer slots than this would take time that grows with the square of the length.
const LEAST_SLOTS: usize = 3;

/// `BYTES` of scratch memory for training, smoothing and Viterbi, on any model and any length.
///
/// A row takes 4N + 4 bytes, or 8N + 4 if the model has a tiny entry or a zero among its
/// transitions or ends, or emissions in logarithms, as Gaussians are. When the rows of a sequence do not all fit, some are computed again; the
/// size changes the time taken and never a bit of the result. The least size for a long sequence
/// is 24N + 28 bytes.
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
#[derive(Clone, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Workspace<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Workspace<BYTES> {
    /// All zero bytes, so that a `static` one costs no flash.
    pub const fn new() -> Self {
        Self([0; BYTES])
    }

    /// The fewest bytes that serve a sequence of `length` on `states` states.
    pub(crate) fn least(states: usize, length: usize) -> usize {
        // The widest row sets the limit, so that whether a call fits never depends on a model's values.
        (length.min(LEAST_SLOTS) * (2 * states + 2) + 1) * size_of::<u32>()
    }

    /// The memory for a sequence of `length` on `states` states.
    pub(crate) fn claim(&mut self, states: usize, length: usize) -> Result<&mut [u32], Error> {
        if u32::try_from(length).is_err() {
            return Err(Error::TooLong { length });
        }
        let needed = Self::least(states, length);
        match self.stamped() {
            Some((stamp, memory)) if BYTES >= needed => {
                *stamp = 0;
                Ok(memory)
            }
            _ => Err(Error::Workspace { needed, given: BYTES }),
        }
    }

    /// The stamp, and the memory. Paused training leaves a stamp that names its rows, and any other
    /// use sets it to zero.
    pub(crate) fn stamped(&mut self) -> Option<(&mut u32, &mut [u32])> {
        let words: &mut [[u8; 4]] = self.0.as_chunks_mut().0;
        bytemuck::try_cast_slice_mut(words).ok()?.split_last_mut()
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
