//! What can be wrong with a stored image.

use core::fmt;

/// Why an image was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ImageFault {
    /// The header is all `0xFF` or all zeros: nothing has been saved here.
    Erased,
    /// The bytes do not begin as an image does.
    Magic,
    /// This release does not know the image's format version.
    Version {
        /// The version of the image.
        found: u16,
    },
    /// The image holds another kind of thing.
    Kind {
        /// The code of the kind that it holds, which `Display` turns into a name.
        found: u16,
        /// The code of the kind that was asked for.
        expected: u16,
    },
    /// The image was saved from a type of another size. For a quantiser or a codebook, N is the
    /// number of axes and M the number of symbols.
    Shape {
        /// N and M in the image.
        found: [u16; 2],
        /// N and M of the type that was to be loaded.
        expected: [u16; 2],
    },
    /// The image was saved from chains of another width, or from another number of them.
    Chains {
        /// `WIDTH` and `K` in the image.
        found: [u16; 2],
        /// `WIDTH` and `K` of the type that was to be loaded.
        expected: [u16; 2],
    },
    /// The image was saved from a bank with another number of classes.
    Classes {
        /// The classes in the image.
        found: u16,
        /// Those of the type that was to be loaded.
        expected: u16,
    },
    /// Within channels, tied states or a weight, the image has emissions of another kind or size.
    Emissions {
        /// The code and the size of the first that differs, which `Display` puts into words.
        found: [u16; 2],
        /// Those of the type that was to be loaded.
        expected: [u16; 2],
    },
    /// The quantiser or codebook in the image is for another type of reading.
    ReadingType {
        /// The code of its type, which `Display` turns into a name.
        found: u32,
        /// The code of the type that was asked for.
        expected: u32,
    },
    /// The bytes stop before the image does.
    Truncated {
        /// The length of the whole image.
        needed: usize,
        /// The bytes that there are.
        given: usize,
    },
    /// The CRC does not match: the image is damaged, or was never written to its end.
    Checksum,
    /// A count or a statistic is NaN or infinite, or a count is negative (negative zero too).
    Number {
        /// Where it stands, in bytes from the start of the image.
        offset: usize,
        /// What was found there.
        value: f32,
    },
    /// A field has a value that the format does not allow there.
    Field {
        /// Where it stands, in bytes from the start of the image.
        offset: usize,
        /// What was found there.
        value: u32,
    },
}

/// The code of each kind of emissions in an image.
#[derive(Clone, Copy)]
pub enum EmissionKind {
    Symbols = 0,
    Gaussians = 1,
    Compact = 2,
    Channels = 3,
    Tied = 4,
    Weighted = 5,
    Likelihoods = 6,
    LogLikelihoods = 7,
}

impl From<ImageFault> for super::Error {
    fn from(fault: ImageFault) -> Self {
        Self::Image(fault)
    }
}

impl fmt::Display for ImageFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Erased => f.write_str("there is no image here: the memory is erased"),
            Self::Magic => f.write_str("this is not an image: it does not begin with the magic \"uHMM\""),
            Self::Version { found } => {
                write!(f, "the image has format version {found}, which this release cannot read")
            }
            Self::Kind { found, expected } => {
                // Symbols go without saying, unless the emissions are what differs.
                let is_named = found >> 8 != expected >> 8;
                write!(f, "the image holds {}, not {}", Held(found, is_named), Held(expected, is_named))
            }
            Self::Shape { found: [n, m], expected: [own_n, own_m] } => {
                write!(f, "the image has the shape ({n}, {m}), not ({own_n}, {own_m})")
            }
            Self::Chains { found: [width, count], expected: [own_width, own_count] } => {
                write!(
                    f,
                    "the image has {count} chains of width {width}, not {own_count} of width {own_width}"
                )
            }
            Self::Classes { found, expected } => write!(f, "the image has {found} classes, not {expected}"),
            Self::Emissions { found, expected } => {
                write!(f, "the emissions in the image include {}, not {}", Part(found), Part(expected))
            }
            Self::ReadingType { found, expected } => {
                write!(f, "the image is for {} readings, not {}", type_name(found), type_name(expected))
            }
            Self::Truncated { needed, given } => {
                write!(f, "the image is truncated: there are {given} of its {needed} bytes")
            }
            Self::Checksum => f.write_str("the image is damaged: its CRC does not match"),
            Self::Number { offset, value } => {
                write!(f, "the image has {value} at byte {offset}: it must be finite, with no minus sign")
            }
            Self::Field { offset, value } => {
                write!(f, "the image has {value:#x} at byte {offset}, which the format does not allow there")
            }
        }
    }
}

/// The code of what an image holds, and whether to name its emissions even if they are symbols.
struct Held(u16, bool);

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [kind, emissions] = self.0.to_le_bytes();
        f.write_str(kind_name(kind))?;
        if matches!(kind, 1..=3 | 6..=8 | 24 | 28) && (self.1 || emissions != 0) {
            write!(f, " with {}", emission_names(emissions.into()).0)?;
        }
        Ok(())
    }
}

/// The code of some emissions, and their size.
struct Part([u16; 2]);

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self([code, size]) = *self;
        match emission_names(code) {
            (name, "") => f.write_str(name),
            (name, letter) => write!(f, "{name} ({letter} = {size})"),
        }
    }
}

/// The name of an [`EmissionKind`], and that of its size if it has one.
fn emission_names(code: u16) -> (&'static str, &'static str) {
    let names = [
        ("symbols", "M"),
        ("Gaussians", "D"),
        ("a compact table", "M"),
        ("channels", ""),
        ("tied states", "G"),
        ("a weight", ""),
        ("likelihoods", ""),
        ("log-likelihoods", ""),
    ];
    names.get(usize::from(code)).map_or(("unknown emissions", ""), |&names| names)
}

fn kind_name(code: u8) -> &'static str {
    match code {
        1 => "a model",
        2 => "counts",
        3 => "an adaptation",
        4 => "a quantiser",
        5 => "a codebook",
        6 => "a model of chains",
        7 => "counts of chains",
        8 => "an adaptation of chains",
        9 => "a scaled codebook",
        20 => "a monitor of symbols",
        21 => "a monitor of real numbers",
        24 => "a bank for spotting",
        28 => "an activity",
        _ => "an unknown kind of thing",
    }
}

fn type_name(code: u32) -> &'static str {
    ["unknown", "u8", "i8", "u16", "i16", "u32", "i32", "f32"].get(code as usize).unwrap_or(&"unknown")
}
