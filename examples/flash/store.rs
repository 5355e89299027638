//! An adaptation kept in NOR flash. This file needs no `std`, so firmware can take it as it is.
//!
//! sequential-storage appends each image to a log and erases a page only when nothing in it is the
//! latest. So a power cut leaves the last whole image, and wear is spread over the pages.
//!
//! The pages may hold something else: whatever the chip came with, or the larger images of older
//! firmware. That reads as no image, and the next save erases it. So keep nothing else in them.

use core::ops::Range;

use embedded_storage_async::nor_flash::NorFlash;
use microhmm::{Adapter, Hmm};
use sequential_storage::{
    Error,
    cache::{Cache, Uncached},
    map::{MapConfig, MapStorage, SerializationError, Value},
};

const KEY: u8 = 0;
const ERASED: u8 = 0xff;

type Map<F> = MapStorage<u8, F, Cache<Uncached, Uncached, Uncached, u8>>;
type Failure<F> = Error<<F as embedded_storage_async::nor_flash::ErrorType>::Error>;

/// `BYTES` is the size of its one buffer: [`buffer_len`] of the image's length.
pub struct Store<F: NorFlash, const BYTES: usize> {
    map: Map<F>,
    buffer: Aligned<BYTES>,
}

/// Many flash drivers write only from aligned memory.
#[repr(align(4))]
struct Aligned<const BYTES: usize>([u8; BYTES]);

/// Room for the key and an image, in whole words of any flash.
pub const fn buffer_len(image_len: usize) -> usize {
    (size_of_val(&KEY) + image_len).next_multiple_of(32)
}

impl<F: NorFlash, const BYTES: usize> Store<F, BYTES> {
    /// How many images an erase page holds, between the two words that mark its state.
    pub const IMAGES_PER_PAGE: usize = {
        let word = if F::WRITE_SIZE > F::READ_SIZE { F::WRITE_SIZE } else { F::READ_SIZE };
        F::ERASE_SIZE.saturating_sub(2 * word) / (Map::<F>::item_overhead_size() as usize + BYTES)
    };

    /// `pages` is a range of addresses that covers two pages, or three if an image fills over half of one.
    ///
    /// An image that is larger than a page does not compile. Wrap such a flash in a `NorFlash` that
    /// erases several pages as one.
    ///
    /// # Panics
    /// If `pages` is too short, or is not whole pages.
    pub const fn new(flash: F, pages: Range<u32>) -> Self {
        const {
            assert!(Self::IMAGES_PER_PAGE >= 1, "an image must fit in one erase page");
            assert!(BYTES <= u16::MAX as usize, "sequential-storage takes images under 64 KiB");
        }
        let least = if Self::IMAGES_PER_PAGE == 1 { 3 } else { 2 };
        assert!((pages.end - pages.start) as usize >= least * F::ERASE_SIZE, "too few pages for this image");
        let map = MapStorage::new(flash, MapConfig::new(pages), Cache::new_uncached());
        Self { map, buffer: Aligned([0; BYTES]) }
    }

    /// The last image that was saved whole, if there is one that fits the buffer.
    pub async fn latest(&mut self) -> Result<Option<&[u8]>, Failure<F>> {
        match self.map.fetch_item(&mut self.buffer.0, &KEY).await {
            Err(error) if is_foreign_data(&error) => Ok(None),
            outcome => outcome,
        }
    }

    pub async fn save<const N: usize, const M: usize, const WINDOW: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        adapter: &Adapter<N, M, WINDOW>,
    ) -> Result<(), Failure<F>> {
        const { assert!(buffer_len(Adapter::<N, M, WINDOW>::IMAGE_LEN) <= BYTES, "the buffer is too small") };
        // Foreign data can look like an empty log, and would spoil an image written over it.
        if self.latest().await?.is_none() && !self.is_erased().await {
            self.map.erase_all().await?;
        }
        let snapshot = Snapshot { hmm, adapter };
        match self.map.store_item(&mut self.buffer.0, &KEY, &snapshot).await {
            // It can also lie in an older page, and come to light when that page is reused.
            Err(error) if is_foreign_data(&error) => {
                self.map.erase_all().await?;
                self.map.store_item(&mut self.buffer.0, &KEY, &snapshot).await
            }
            outcome => outcome,
        }
    }

    async fn is_erased(&mut self) -> bool {
        let pages = self.map.flash_range();
        for address in pages.clone().step_by(BYTES) {
            let bytes = &mut self.buffer.0[..BYTES.min((pages.end - address) as usize)];
            // Flash with error correction may refuse to read what was never erased.
            if self.map.flash().read(address, bytes).await.is_err()
                || bytes.iter().any(|&byte| byte != ERASED)
            {
                return false;
            }
        }
        true
    }

    pub const fn flash(&mut self) -> &mut F {
        self.map.flash()
    }
}

/// Whether the pages hold something that this store did not write. A fault of the flash itself does
/// not count, since a good image may still be there.
fn is_foreign_data<E>(error: &Error<E>) -> bool {
    matches!(
        error,
        Error::Corrupted { .. }
            | Error::BufferTooSmall(_)
            | Error::SerializationError(_)
            | Error::FullStorage
    )
}

/// Writes the image straight into the store's buffer, which spares a second one.
struct Snapshot<'a, const N: usize, const M: usize, const WINDOW: usize> {
    hmm: &'a Hmm<N, M>,
    adapter: &'a Adapter<N, M, WINDOW>,
}

impl<const N: usize, const M: usize, const WINDOW: usize> Value<'_> for Snapshot<'_, N, M, WINDOW> {
    fn serialize_into(&self, buffer: &mut [u8]) -> Result<usize, SerializationError> {
        self.adapter.save(self.hmm, buffer).map(<[u8]>::len).or(Err(SerializationError::BufferTooSmall))
    }

    /// An image is fetched as bytes, and loaded in place.
    fn deserialize_from(_: &[u8]) -> Result<(Self, usize), SerializationError> {
        Err(SerializationError::InvalidFormat)
    }
}
