//! An image, as one little-endian 32-bit field after another.

use microhmm::ImageFault;

use crate::model::hmm::Matrix;

pub type Word = [u8; 4];
pub type Result<T> = std::result::Result<T, ImageFault>;

/// The fields that are still to be read.
pub struct Fields<'a> {
    bytes: &'a [u8],
    /// Where the next one starts.
    pub offset: usize,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0 }
    }

    /// Goes past `count` bytes, and the padding that fills their last field.
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let (start, needed) = (self.offset, self.offset + count.next_multiple_of(size_of::<Word>()));
        let fields =
            self.bytes.get(start..needed).ok_or(ImageFault::Truncated { needed, given: self.bytes.len() })?;
        self.offset = needed;
        Ok(&fields[..count])
    }

    pub fn skip(&mut self, words: usize) -> Result<()> {
        self.bytes(words * size_of::<Word>()).map(drop)
    }

    pub fn word(&mut self) -> Result<u32> {
        Ok(u32::from_le_bytes(self.bytes(size_of::<Word>())?.as_chunks().0[0]))
    }

    /// A field of two `u16`s.
    pub fn halves(&mut self) -> Result<[usize; 2]> {
        self.word().map(|word| [word & 0xffff, word >> 16].map(|half| half as usize))
    }

    /// A whole number that must be `most` or less.
    pub fn up_to(&mut self, most: usize) -> Result<usize> {
        let value = self.word()? as usize;
        self.require(value <= most).map(|()| value)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.up_to(1)? == 1)
    }

    /// A finite number.
    pub fn number(&mut self) -> Result<f32> {
        let (offset, value) = (self.offset, f32::from_bits(self.word()?));
        if value.is_finite() { Ok(value) } else { Err(ImageFault::Number { offset, value }) }
    }

    /// A finite number that has no minus sign.
    pub fn amount(&mut self) -> Result<f32> {
        let (offset, value) = (self.offset, self.number()?);
        if value.is_sign_positive() { Ok(value) } else { Err(ImageFault::Number { offset, value }) }
    }

    /// Reads `count` things in a row.
    pub fn list<T>(&mut self, count: usize, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }

    pub fn amounts(&mut self, rows: usize, columns: usize) -> Result<Matrix> {
        self.list(rows, |fields| fields.list(columns, Self::amount))
    }

    /// Refuses the field that was just read, unless it `is_valid`.
    pub fn require(&mut self, is_valid: bool) -> Result<()> {
        if is_valid {
            return Ok(());
        }
        self.offset -= size_of::<Word>();
        Err(ImageFault::Field { offset: self.offset, value: self.word()? })
    }
}

/// The columns of some rows, as rows.
pub fn transposed(rows: &Matrix) -> Matrix {
    let columns = rows.first().map_or(0, Vec::len);
    (0..columns).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}
