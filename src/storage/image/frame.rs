//! What every image has around its body: a header before it and a CRC after.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};

use super::fields::{Reader, Word, Writer};
use crate::{
    Error,
    error::{EmissionKind, ImageFault, fitted},
};

const MAGIC: Word = *b"uHMM";
const VERSION: u16 = 1;
/// Every header has the magic, then the version and the kind, then N and M.
const SHORTEST_HEADER: usize = 3;
const MOST_PARTS: usize = 16;

/// What an image holds, and its code.
#[derive(Clone, Copy)]
pub enum Kind {
    Model = 1,
    Counts = 2,
    Adaptation = 3,
    Quantiser = 4,
    ScaledCodebook = 9,
    Codebook = 5,
    SymbolMonitor = 20,
    GaussianMonitor = 21,
    Spotter = 24,
    Activity = 28,
}

/// What the code of a model, counts or an adaptation gains if the transitions are chains.
const OF_CHAINS: u16 = 5;

/// The kind and size of some emissions, and then those of the emissions inside them. For constants only.
#[derive(Clone, Copy)]
pub struct Description {
    parts: [[u16; 2]; MOST_PARTS],
    count: usize,
}

impl Description {
    pub const fn new(kind: EmissionKind, size: usize) -> Self {
        Self { parts: [[kind as u16, half(size)]; MOST_PARTS], count: 1 }
    }

    pub const fn around(mut self, inner: Self) -> Self {
        assert!(self.count + inner.count <= MOST_PARTS, "the emissions in an image have at most 16 parts");
        let mut part = 0;
        while part < inner.count {
            (self.parts[self.count], self.count, part) = (inner.parts[part], self.count + 1, part + 1);
        }
        self
    }
}

/// What is known of an image from the type that it holds.
pub struct Frame {
    header: [Word; SHORTEST_HEADER + MOST_PARTS],
    header_words: usize,
    /// The length of the whole image, in bytes.
    pub length: usize,
}

impl Frame {
    /// For constants only, where a shape that is too large does not compile.
    pub const fn new(kind: Kind, n: usize, m: usize, body_words: usize) -> Self {
        Self::start(kind as u16, [half(n), half(m)], body_words)
    }

    /// The same for a model, counts or an adaptation. The outermost emissions give the kind its high byte, and M.
    pub const fn of_model(
        kind: Kind,
        [states, width, chains]: [usize; 3],
        Description { parts, count }: Description,
        body_words: usize,
    ) -> Self {
        // An activity has one code, and gives its width even if that is 0.
        let is_activity = matches!(kind, Kind::Activity);
        let code = kind as u16 + if width > 0 && !is_activity { OF_CHAINS } else { 0 } + (parts[0][0] << 8);
        let mut frame = Self::start(code, [half(states), parts[0][1]], body_words);
        if width > 0 || is_activity {
            frame.push(joined([half(width), half(chains)]));
        }
        let mut part = 1;
        while part < count {
            frame.push(joined(parts[part]));
            part += 1;
        }
        frame
    }

    /// The same for several models. Dense ones have a width of 0, and the number of classes follows the chains.
    pub const fn of_bank(
        kind: Kind,
        [states, width, chains, classes]: [usize; 4],
        Description { parts, count }: Description,
        body_words: usize,
    ) -> Self {
        let mut frame =
            Self::start(kind as u16 + (parts[0][0] << 8), [half(states), parts[0][1]], body_words);
        frame.push(joined([half(width), half(chains)]));
        frame.push(joined([half(classes), 0]));
        let mut part = 1;
        while part < count {
            frame.push(joined(parts[part]));
            part += 1;
        }
        frame
    }

    const fn start(code: u16, shape: [u16; 2], body_words: usize) -> Self {
        let length = (body_words + 1) * size_of::<Word>();
        let mut frame = Self { header: [[0; 4]; SHORTEST_HEADER + MOST_PARTS], header_words: 0, length };
        frame.push(MAGIC);
        frame.push(joined([VERSION, code]));
        frame.push(joined(shape));
        frame
    }

    const fn push(&mut self, word: Word) {
        self.header[self.header_words] = word;
        (self.header_words, self.length) = (self.header_words + 1, self.length + size_of::<Word>());
    }

    fn header(&self) -> &[Word] {
        self.header.get(..self.header_words).unwrap_or_default()
    }

    /// Makes an image at the start of `buffer`, with the body that `write` gives.
    #[inline(always)]
    pub fn save<'a>(
        &self,
        buffer: &'a mut [u8],
        write: impl FnOnce(&mut Writer<'_>),
    ) -> Result<&'a [u8], Error> {
        let image = fitted(buffer, self.length)?;
        if let [words @ .., crc] = image.as_chunks_mut().0 {
            let mut writer = Writer::new(words);
            self.header().iter().for_each(|&word| writer.word(u32::from_le_bytes(word)));
            write(&mut writer);
            *crc = self.checksum(words);
        }
        Ok(image)
    }

    /// A reader at the body of the image that `bytes` begin with. It has a fault unless the image is whole and
    /// has this frame.
    #[inline(always)]
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Reader<'a> {
        let mut body = Reader::new(bytes);
        body.at = self.header_words;
        if let Some(fault) = self.fault(bytes) {
            body.refuse(fault.into());
        }
        body
    }

    fn fault(&self, bytes: &[u8]) -> Option<ImageFault> {
        let truncated = ImageFault::Truncated { needed: self.length, given: bytes.len() };
        let mismatch = self.mismatch(bytes.as_chunks().0);
        let [words @ .., crc] = bytes.get(..self.length).unwrap_or_default().as_chunks().0 else {
            return mismatch.or(Some(truncated));
        };
        // If the CRC fits the header that was expected, another header is damage and not, say, a
        // newer version, which firmware might take care to preserve.
        if mismatch.is_some() == (*crc == self.checksum(words)) {
            Some(ImageFault::Checksum)
        } else {
            mismatch
        }
    }

    /// Whether `bytes` claim to hold this frame's kind of thing, with whatever transitions and emissions.
    pub fn has_kind_of(&self, bytes: &[u8]) -> bool {
        let kind = |code: u8| if u16::from(code) > OF_CHAINS { code - OF_CHAINS as u8 } else { code };
        bytes.get(6).is_some_and(|&code| kind(code) == kind(self.header[1][2]))
    }

    /// The first field of a header that is not as expected.
    fn mismatch(&self, words: &[Word]) -> Option<ImageFault> {
        let &[magic, format, shape] = words.first_chunk()?;
        let (index, (&found, &expected)) =
            words.iter().zip(self.header()).enumerate().find(|(_, (found, expected))| found != expected)?;
        let (found, expected) = (halves(found), halves(expected));
        Some(match index {
            0 if (magic == [0; 4] || magic == [0xff; 4]) && format == magic && shape == magic => {
                ImageFault::Erased
            }
            0 => ImageFault::Magic,
            1 if found[0] != VERSION => ImageFault::Version { found: found[0] },
            1 => ImageFault::Kind { found: found[1], expected: expected[1] },
            2 => ImageFault::Shape { found, expected },
            3 if u16::from(format[2]) > OF_CHAINS => ImageFault::Chains { found, expected },
            4 if format[2] == Kind::Spotter as u8 => {
                ImageFault::Classes { found: found[0], expected: expected[0] }
            }
            _ => ImageFault::Emissions { found, expected },
        })
    }

    /// The CRC of `words`, as if they began with this frame's header.
    #[inline(never)]
    fn checksum(&self, words: &[Word]) -> Word {
        // Bit by bit: a table would take 1 KiB of flash to speed up something rare.
        const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
        let mut digest = CRC.digest();
        for (index, word) in words.iter().enumerate() {
            digest.update(self.header().get(index).unwrap_or(word));
        }
        digest.finalize().to_le_bytes()
    }
}

const fn half(size: usize) -> u16 {
    assert!(size <= u16::MAX as usize, "an image's N and M are at most 65,535");
    size as u16
}

fn halves([a, b, c, d]: Word) -> [u16; 2] {
    [u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d])]
}

const fn joined([first, second]: [u16; 2]) -> Word {
    (first as u32 | (second as u32) << 16).to_le_bytes()
}
