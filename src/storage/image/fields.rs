//! The body of an image, as one little-endian 32-bit field after another.
//!
//! A frame gives a body exactly the room that it needs, so neither of these runs off its end.

use core::slice;

use crate::{Error, ImageFault, model::StoredRow};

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

    /// Writes a matrix that has this many `columns`, one column after another.
    #[inline(never)]
    pub fn columns(&mut self, cells: &[f32], columns: usize) {
        for mut cell in 0..columns {
            while let Some(&value) = cells.get(cell) {
                self.float(value);
                cell += columns;
            }
        }
    }

    pub fn rows(&mut self, cells: &[f32], rows: impl Iterator<Item = StoredRow>) {
        for row in rows {
            row.for_each(|cell| self.float(cells.get(cell).map_or(0.0, |&value| value)));
        }
    }

    /// Writes bytes, four to a field, with zeros to fill the last.
    pub fn bytes(&mut self, mut bytes: impl ExactSizeIterator<Item = u8>) {
        while bytes.len() > 0 {
            self.word(u32::from_le_bytes(core::array::from_fn(|_| bytes.next().unwrap_or(0))));
        }
    }
}

/// Keeps the first fault that it meets and reads on, which takes far less flash than a `?` at every field.
#[derive(Clone)]
pub struct Reader<'a> {
    image: &'a [Word],
    /// The index of the next field in the image.
    pub at: usize,
    fault: Option<Error>,
}

impl<'a> Reader<'a> {
    pub fn new(image: &'a [u8]) -> Self {
        Self { image: image.as_chunks().0, at: 0, fault: None }
    }

    #[inline(never)]
    pub fn refuse(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }

    pub fn require(&mut self, result: Result<(), Error>) {
        result.unwrap_or_else(|fault| self.refuse(fault));
    }

    /// Goes through the fields with `check`, and back to the first of them. Gives the first fault so far.
    pub fn check(&mut self, check: impl FnOnce(&mut Self)) -> Result<(), Error> {
        let start = self.at;
        check(self);
        self.at = start;
        self.fault.map_or(Ok(()), Err)
    }

    pub fn word_at(&self, index: usize) -> u32 {
        self.image.get(index).map_or(0, |&word| u32::from_le_bytes(word))
    }

    #[inline(never)]
    pub fn word(&mut self) -> u32 {
        self.at += 1;
        self.word_at(self.at - 1)
    }

    pub fn float(&mut self) -> f32 {
        f32::from_bits(self.word())
    }

    /// The reverse of [`Writer::columns`].
    #[inline(never)]
    pub fn columns(&mut self, cells: &mut [f32], columns: usize) {
        for mut cell in 0..columns {
            while let Some(value) = cells.get_mut(cell) {
                (*value, cell) = (self.float(), cell + columns);
            }
        }
    }

    pub fn rows(&mut self, cells: &mut [f32], rows: impl Iterator<Item = StoredRow>) {
        for row in rows {
            row.for_each(|cell| cells.get_mut(cell).into_iter().for_each(|value| *value = self.float()));
        }
    }

    /// The reverse of [`Writer::bytes`].
    pub fn bytes(&mut self, count: usize) -> &'a [u8] {
        let rest = self.image.get(self.at..).unwrap_or_default().as_flattened();
        self.at += count.div_ceil(size_of::<Word>());
        if rest.iter().take(count.next_multiple_of(size_of::<Word>())).skip(count).any(|&filler| filler != 0)
        {
            self.refuse_field(self.at - 1);
        }
        rest.get(..count).unwrap_or_default()
    }

    #[inline(never)]
    pub fn refuse_field(&mut self, index: usize) {
        self.refuse(
            ImageFault::Field { offset: index * size_of::<Word>(), value: self.word_at(index) }.into(),
        );
    }

    /// A field that must be `most` or less. Any other reads as zero.
    #[inline(never)]
    pub fn up_to(&mut self, most: u32) -> u32 {
        let value = self.word();
        if value <= most {
            return value;
        }
        self.refuse_field(self.at - 1);
        0
    }

    pub fn flag(&mut self) -> bool {
        self.up_to(1) == 1
    }

    /// The size of the finite number at `index`. Unless it `is_signed`, its sign bit must be clear, as the
    /// kernels need.
    #[inline(never)]
    pub fn size_at(&mut self, index: usize, is_signed: bool) -> f32 {
        let value = f32::from_bits(self.word_at(index));
        let size = if is_signed { value.abs() } else { value };
        if size.to_bits() > f32::MAX.to_bits() {
            self.refuse(ImageFault::Number { offset: index * size_of::<Word>(), value }.into());
        }
        size
    }
}
