//! An adaptation kept in NOR flash. This file needs no `std`, so firmware can take it as it is.
//!
//! sequential-storage appends each image to a log and erases a page only when nothing in it is the
//! latest. So a power cut leaves the last whole image, and wear is spread over the pages.

use core::ops::Range;

use embedded_storage_async::nor_flash::NorFlash;
use microhmm::{Adapter, Hmm};
use sequential_storage::{
    cache::{Cache, Uncached},
    map::{MapConfig, MapStorage, SerializationError, Value},
};

const KEY: u8 = 0;

type Failure<F> = sequential_storage::Error<<F as embedded_storage_async::nor_flash::ErrorType>::Error>;

/// `BYTES` is the size of its one buffer: [`buffer_len`] of the image's length.
pub struct Store<F: NorFlash, const BYTES: usize> {
    map: MapStorage<u8, F, Cache<Uncached, Uncached, Uncached, u8>>,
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
    /// `pages` is a range of addresses that covers two pages, or three if an image fills over half of one.
    pub const fn new(flash: F, pages: Range<u32>) -> Self {
        let map = MapStorage::new(flash, MapConfig::new(pages), Cache::new_uncached());
        Self { map, buffer: Aligned([0; BYTES]) }
    }

    /// The last image that was saved whole, if there is one.
    pub async fn latest(&mut self) -> Result<Option<&[u8]>, Failure<F>> {
        self.map.fetch_item(&mut self.buffer.0, &KEY).await
    }

    pub async fn save<const N: usize, const M: usize, const WINDOW: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        adapter: &Adapter<N, M, WINDOW>,
    ) -> Result<(), Failure<F>> {
        self.map.store_item(&mut self.buffer.0, &KEY, &Snapshot { hmm, adapter }).await
    }

    pub const fn flash(&mut self) -> &mut F {
        self.map.flash()
    }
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
