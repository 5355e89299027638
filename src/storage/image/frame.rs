//! What every image has around its body: a header before it and a CRC after.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};

use super::fields::{Reader, Word, Writer};
use crate::{
    Error,
    error::{ImageFault, fitted},
};

const MAGIC: Word = *b"uHMM";
const VERSION: u16 = 1;

/// The magic, then the version and the kind, then N and M.
type Header = [Word; 3];

/// What an image holds, and its code.
#[derive(Clone, Copy)]
pub enum Kind {
    Model = 1,
    Counts = 2,
    Adaptation = 3,
    Quantiser = 4,
    ScaledCodebook = 9,
    Codebook = 5,
    ChainModel = 6,
    ChainCounts = 7,
    ChainAdaptation = 8,
}

/// What is known of an image from the type that it holds.
#[derive(Clone, Copy)]
pub struct Frame {
    kind: Kind,
    shape: [u16; 2],
    /// The width and the number of chains, which come first in the body of such an image.
    chains: Option<[u16; 2]>,
    /// The length of the whole image, in bytes.
    pub length: usize,
}

impl Frame {
    /// For constants only, where a shape that is too large does not compile.
    pub const fn new(kind: Kind, n: usize, m: usize, body_words: usize) -> Self {
        assert!(n <= u16::MAX as usize && m <= u16::MAX as usize, "an image's N and M are at most 65,535");
        let length = size_of::<Header>() + (body_words + 1) * size_of::<Word>();
        Self { kind, shape: [n as u16, m as u16], chains: None, length }
    }

    /// The frame of the same thing for a model with this `width` and this many `chains`, unless it is dense.
    pub const fn with_chains(self, width: usize, chains: usize) -> Self {
        let kind = match self.kind {
            _ if width == 0 => return self,
            Kind::Model => Kind::ChainModel,
            Kind::Counts => Kind::ChainCounts,
            _ => Kind::ChainAdaptation,
        };
        Self {
            kind,
            chains: Some([width as u16, chains as u16]),
            length: self.length + size_of::<Word>(),
            ..self
        }
    }

    /// Makes an image at the start of `buffer`, with the body that `write` gives.
    #[inline(always)]
    pub fn save<'a>(
        &self,
        buffer: &'a mut [u8],
        write: impl FnOnce(&mut Writer<'_>),
    ) -> Result<&'a [u8], Error> {
        let image = fitted(buffer, self.length)?;
        if let Some((header, [body @ .., crc])) = image.as_chunks_mut().0.split_first_chunk_mut() {
            *header = self.header();
            let mut writer = Writer::new(body);
            self.chains.into_iter().for_each(|chains| writer.word(u32::from_le_bytes(joined(chains))));
            write(&mut writer);
            *crc = checksum(header, body);
        }
        Ok(image)
    }

    /// The body of the image at the start of `bytes`, if it is whole and has this frame.
    #[inline(always)]
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Reader<'a>, ImageFault> {
        let mut body = self.open_header(bytes);
        let Some(expected) = self.chains else { return body };
        // Other chains give another length, so the CRC is not where this frame has it.
        if let Some(&[magic, format, shape, chains]) = bytes.as_chunks().0.first_chunk()
            && [magic, format, shape] == self.header()
            && halves(chains) != expected
        {
            // As with the header, it is damage if the CRC fits what was expected.
            let intact = [magic, format, shape, joined(expected)];
            return Err(
                match bytes.get(size_of_val(&intact)..self.length).unwrap_or_default().as_chunks().0 {
                    [body @ .., crc] if *crc == checksum(&intact, body) => ImageFault::Checksum,
                    _ => ImageFault::Chains { found: halves(chains), expected },
                },
            );
        }
        body.iter_mut().for_each(|body| body.skip(1));
        body
    }

    #[inline(never)]
    fn open_header<'a>(&self, bytes: &'a [u8]) -> Result<Reader<'a>, ImageFault> {
        let truncated = ImageFault::Truncated { needed: self.length, given: bytes.len() };
        let (header, expected) = (header_of(bytes).ok_or(truncated)?, self.header());
        let mismatch = self.mismatch(header);
        let words = bytes.get(size_of::<Header>()..self.length).unwrap_or_default().as_chunks().0;
        let [body @ .., crc] = words else { return Err(mismatch.unwrap_or(truncated)) };
        // If the CRC fits the header that was expected, another header is damage and not, say, a
        // newer version, which firmware might take care to preserve.
        match (mismatch, *crc == checksum(&expected, body)) {
            (None, true) => Ok(Reader::new(body, size_of::<Header>())),
            (Some(fault), false) => Err(fault),
            _ => Err(ImageFault::Checksum),
        }
    }

    /// Whether `bytes` claim to hold this frame's kind of thing.
    pub fn has_kind_of(&self, bytes: &[u8]) -> bool {
        header_of(bytes).is_some_and(|&[_, format, _]| halves(format)[1] == self.kind as u16)
    }

    fn header(&self) -> Header {
        [MAGIC, joined([VERSION, self.kind as u16]), joined(self.shape)]
    }

    fn mismatch(&self, &[magic, format, shape]: &Header) -> Option<ImageFault> {
        let [version, kind] = halves(format);
        Some(if magic != MAGIC {
            let is_erased = (magic == [0; 4] || magic == [0xff; 4]) && format == magic && shape == magic;
            if is_erased { ImageFault::Erased } else { ImageFault::Magic }
        } else if version != VERSION {
            ImageFault::Version { found: version }
        } else if kind != self.kind as u16 {
            ImageFault::Kind { found: kind, expected: self.kind as u16 }
        } else if halves(shape) != self.shape {
            ImageFault::Shape { found: halves(shape), expected: self.shape }
        } else {
            return None;
        })
    }
}

fn header_of(bytes: &[u8]) -> Option<&Header> {
    bytes.as_chunks().0.first_chunk()
}

fn halves([a, b, c, d]: Word) -> [u16; 2] {
    [u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d])]
}

fn joined([first, second]: [u16; 2]) -> Word {
    (u32::from(first) | u32::from(second) << 16).to_le_bytes()
}

#[inline(never)]
fn checksum<const WORDS: usize>(header: &[Word; WORDS], body: &[Word]) -> Word {
    // Bit by bit: a table would take 1 KiB of flash to speed up something rare.
    const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
    let mut digest = CRC.digest();
    header.iter().chain(body).for_each(|word| digest.update(word));
    digest.finalize().to_le_bytes()
}
