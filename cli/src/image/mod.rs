//! Images of any shape, in the format of docs/image-format.md.
//!
//! The library's own `load` serves one type, whose sizes are compiled in, and checks an image where it lies to spare
//! a chip's RAM. Here the header gives the sizes. The tests hold the two together, kind by kind.

mod fields;
mod header;
mod model;
mod monitor;
#[cfg(test)]
pub mod tests;
mod write;

use std::{fs::File, io::Read, path::Path, slice};

use anyhow::{Context, ensure};
use crc::{CRC_32_ISO_HDLC, Crc};
use fields::{Fields, Result, Word};
pub use header::{Header, Kind, MAGIC, Shape, VERSION};
use microhmm::ImageFault;
pub use model::{Counts, Model, Moments};
pub use monitor::Monitor;
pub use write::of_job;

use crate::model::Spotter;

pub const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
/// More than any chip's flash, or any model file.
const MOST_BYTES: u64 = 1 << 30;

/// An image whose header has been read.
pub struct Image<'a> {
    pub header: Header,
    /// The length that the header calls for.
    pub length: usize,
    bytes: &'a [u8],
    body_offset: usize,
}

/// What is in an image's body.
#[derive(Debug)]
pub enum Content {
    Model(Model),
    Counts(Counts),
    /// It has no `start` until it has learnt something. `visits` are the recent ones to each state.
    Adaptation {
        model: Model,
        start: Option<Box<Model>>,
        counts: Counts,
        visits: Vec<f32>,
    },
    Activity {
        model: Model,
        least_durations: Vec<u16>,
    },
    /// The spotter's delay is not in an image, and is 0 here.
    Bank {
        models: Vec<Model>,
        priors: Vec<f32>,
        threshold: f32,
        spotter: Spotter,
    },
    Monitor(Monitor),
    /// `reading` is the name of the type of reading.
    Quantiser {
        reading: &'static str,
        hysteresis: f64,
        cuts: Vec<f64>,
    },
    Codebook {
        reading: &'static str,
        scales: Option<Vec<f32>>,
        centres: Vec<Vec<f64>>,
    },
}

/// The bytes of an image or a model file.
pub fn read_file(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    ensure!(
        result.with_context(|| format!("cannot read {path:?}"))? < MOST_BYTES as usize,
        "{path:?} is over 1 GiB"
    );
    Ok(bytes)
}

/// The header and the content of the image that a file begins with.
pub fn read(path: &Path) -> anyhow::Result<(Header, Content)> {
    let bytes = read_file(path)?;
    let read = Image::open(&bytes).and_then(|image| Ok((image.header.clone(), image.content()?)));
    read.map_err(microhmm::Error::from).with_context(|| format!("cannot read the image {path:?}"))
}

impl<'a> Image<'a> {
    /// Reads the header. Any bytes after the image are ignored, as on a device.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut fields = Fields::new(bytes);
        let header = Header::read(&mut fields)?;
        Ok(Self { length: header.image_length(), header, bytes, body_offset: fields.offset })
    }

    /// Reads the body, if the image is whole and its CRC matches.
    pub fn content(&self) -> Result<Content> {
        let truncated = ImageFault::Truncated { needed: self.length, given: self.bytes.len() };
        let (bytes, crc): (_, &Word) =
            self.bytes.get(..self.length).and_then(<[u8]>::split_last_chunk).ok_or(truncated)?;
        if CRC.checksum(bytes).to_le_bytes() != *crc {
            return Err(ImageFault::Checksum);
        }
        let mut fields = Fields::new(bytes);
        fields.offset = self.body_offset;
        let content = read_body(&mut fields, &self.header)?;
        debug_assert_eq!(fields.offset, bytes.len());
        Ok(content)
    }
}

impl Content {
    /// The models in it, but for an adaptation's starting one.
    pub fn models(&self) -> &[Model] {
        match self {
            Self::Model(model) | Self::Adaptation { model, .. } | Self::Activity { model, .. } => {
                slice::from_ref(model)
            }
            Self::Bank { models, .. } => models,
            _ => &[],
        }
    }
}

fn read_body(fields: &mut Fields, Header { kind, shape, classes }: &Header) -> Result<Content> {
    let (n, m) = (shape.states, shape.emissions.code_and_size()[1]);
    Ok(match kind {
        Kind::Model => Content::Model(Model::read(fields, shape)?),
        Kind::Counts => Content::Counts(Counts::read(fields, shape)?),
        Kind::Adaptation => read_adaptation(fields, shape)?,
        Kind::Activity => Content::Activity {
            model: Model::read(fields, shape)?,
            least_durations: fields.list(shape.chains, |fields| Ok(fields.up_to(u16::MAX.into())? as u16))?,
        },
        Kind::Bank => read_bank(fields, shape, *classes)?,
        Kind::SymbolMonitor => Content::Monitor(Monitor::read(fields, n, None)?),
        Kind::GaussianMonitor => Content::Monitor(Monitor::read(fields, n, Some(m))?),
        Kind::Quantiser => {
            let (reading, values) = read_measurements(fields, n * m)?;
            Content::Quantiser { reading, hysteresis: values[0], cuts: values[1..].to_vec() }
        }
        Kind::Codebook | Kind::ScaledCodebook => {
            let scales =
                (*kind == Kind::ScaledCodebook).then(|| fields.list(n, Fields::amount)).transpose()?;
            let (reading, values) = read_measurements(fields, n * m)?;
            Content::Codebook { reading, scales, centres: values.chunks(n).map(<[f64]>::to_vec).collect() }
        }
    })
}

fn read_adaptation(fields: &mut Fields, shape: &Shape) -> Result<Content> {
    let (model, has_start, start) =
        (Model::read(fields, shape)?, fields.flag()?, Model::read(fields, shape)?);
    let (counts, visits) = (Counts::read(fields, shape)?, fields.list(shape.states, Fields::amount)?);
    // The ageing that is due.
    fields.skip(shape.states + 1)?;
    Ok(Content::Adaptation { model, start: has_start.then(|| start.into()), counts, visits })
}

fn read_bank(fields: &mut Fields, shape: &Shape, classes: usize) -> Result<Content> {
    // Settings may be infinite.
    let setting = |fields: &mut Fields| fields.word().map(f32::from_bits);
    let (threshold, switch, least_confidence) = (setting(fields)?, setting(fields)?, setting(fields)?);
    let figures = fields.list(classes, |fields| {
        let (prior, is_reported) = (fields.amount()?, fields.flag()?);
        let figures = [setting(fields)?, setting(fields)?, setting(fields)?, setting(fields)?];
        Ok((prior, is_reported.then_some(figures)))
    })?;
    let models = fields.list(classes, |fields| Model::read(fields, shape))?;
    let (priors, classes) = figures.into_iter().unzip();
    Ok(Content::Bank {
        models,
        priors,
        threshold,
        spotter: Spotter { delay: 0, switch, classes, least_confidence },
    })
}

/// The name of a type of reading, and `count` values of it.
fn read_measurements(fields: &mut Fields, count: usize) -> Result<(&'static str, Vec<f64>)> {
    const TYPES: [&str; 7] = ["u8", "i8", "u16", "i16", "u32", "i32", "f32"];
    let code = fields.up_to(TYPES.len())?;
    fields.require(code > 0 && count > 0)?;
    let name = TYPES[code - 1];
    let values = fields.list(count, |fields| match &name[..1] {
        "u" => fields.word().map(f64::from),
        "i" => fields.word().map(|word| word.cast_signed().into()),
        _ => fields.number().map(f64::from),
    })?;
    Ok((name, values))
}
