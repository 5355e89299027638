//! The body of an image, as one little-endian 32-bit field after another.
//!
//! A frame gives a body exactly the room that it needs, so neither of these runs off its end.

use core::slice;

use crate::error::ImageFault;

/// One field, at any alignment.
pub type Word = [u8; 4];

pub struct Writer<'a>(slice::IterMut<'a, Word>);

impl<'a> Writer<'a> {
    pub fn new(body: &'a mut [Word]) -> Self {
        Self(body.iter_mut())
    }

    #[inline(never)]
    pub fn word(&mut self, value: u32) {
        if let Some(word) = self.0.next() {
            *word = value.to_le_bytes();
        }
    }

    pub fn float(&mut self, value: f32) {
        self.word(value.to_bits());
    }
}

#[derive(Clone)]
pub struct Reader<'a> {
    rest: &'a [Word],
    /// Where the next field stands in the image.
    offset: usize,
}

impl<'a> Reader<'a> {
    pub fn new(body: &'a [Word], offset: usize) -> Self {
        Self { rest: body, offset }
    }

    #[inline(never)]
    pub fn word(&mut self) -> u32 {
        self.offset += size_of::<Word>();
        self.rest.split_off_first().map_or(0, |&word| u32::from_le_bytes(word))
    }

    pub fn float(&mut self) -> f32 {
        f32::from_bits(self.word())
    }

    pub fn skip(&mut self, words: usize) {
        self.offset += words * size_of::<Word>();
        self.rest = self.rest.get(words..).unwrap_or_default();
    }

    /// A field that `decode` must accept.
    pub fn field<T>(&mut self, decode: impl FnOnce(u32) -> Option<T>) -> Result<T, ImageFault> {
        let (offset, value) = (self.offset, self.word());
        decode(value).ok_or(ImageFault::Field { offset, value })
    }

    pub fn flag(&mut self) -> Result<bool, ImageFault> {
        self.field(|word| (word <= 1).then_some(word == 1))
    }

    /// A number that the kernels can take: finite, with its sign bit clear.
    pub fn amount(&mut self) -> Result<f32, ImageFault> {
        let (offset, value) = (self.offset, self.float());
        if value.to_bits() <= f32::MAX.to_bits() {
            Ok(value)
        } else {
            Err(ImageFault::Number { offset, value })
        }
    }
}
