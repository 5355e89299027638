//! What an image holds, and at what size.

use std::fmt;

use microhmm::ImageFault;

use super::{
    fields::{Fields, Result, Word},
    monitor::{ENVELOPE_WORDS, STATE_WORDS},
};
use crate::model::Hmm;

pub const MAGIC: Word = *b"uHMM";
pub const VERSION: u16 = 1;
/// What the code of a model, counts or an adaptation gains if the transitions are chains.
const OF_CHAINS: usize = 5;
const MOST_PARTS: usize = 16;

/// What an image holds, and its code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Model = 1,
    Counts = 2,
    Adaptation = 3,
    Quantiser = 4,
    Codebook = 5,
    ScaledCodebook = 9,
    SymbolMonitor = 20,
    GaussianMonitor = 21,
    Bank = 24,
    Activity = 28,
}

const KINDS: [(Kind, &str); 10] = [
    (Kind::Model, "a model"),
    (Kind::Counts, "counts"),
    (Kind::Adaptation, "an adaptation"),
    (Kind::Quantiser, "a quantiser"),
    (Kind::Codebook, "a codebook"),
    (Kind::ScaledCodebook, "a scaled codebook"),
    (Kind::SymbolMonitor, "a monitor of symbols"),
    (Kind::GaussianMonitor, "a monitor of real numbers"),
    (Kind::Bank, "a bank of classes"),
    (Kind::Activity, "an activity"),
];

/// The fields before an image's body.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub kind: Kind,
    /// For a kind that has no model, `states` is N, and the emissions are a table of M symbols.
    pub shape: Shape,
    /// The models of a bank. Any other kind has 1.
    pub classes: usize,
}

/// The const generics of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub states: usize,
    /// 0 if it is dense.
    pub width: usize,
    /// As many as the states, if it is dense.
    pub chains: usize,
    pub emissions: Part,
}

/// A type of emissions, with its size and the types inside it.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Table(usize),
    Gaussian(usize),
    Compact(usize),
    Channels(Box<Part>, Box<Part>),
    Tied(usize, Box<Part>),
    Weighted(Box<Part>),
    Likelihoods,
    LogLikelihoods,
}

impl Header {
    pub fn read(fields: &mut Fields) -> Result<Self> {
        let magic = fields.word()?.to_le_bytes();
        if magic != MAGIC {
            return Err(if magic == [0; 4] || magic == [0xff; 4] {
                ImageFault::Erased
            } else {
                ImageFault::Magic
            });
        }
        let [version, codes] = fields.halves()?;
        if version != usize::from(VERSION) {
            return Err(ImageFault::Version { found: version as u16 });
        }
        let (code, has_chains) = (codes & 0xff, matches!(codes & 0xff, 6..=8));
        let known =
            KINDS.iter().find(|(kind, _)| *kind as usize + if has_chains { OF_CHAINS } else { 0 } == code);
        fields.require(known.is_some())?;
        let kind = known.map_or(Kind::Model, |&(kind, _)| kind);

        let [states, size] = fields.halves()?;
        fields.require(states > 0)?;
        let [width, chains] =
            if has_chains || kind.always_gives_width() { fields.halves()? } else { [0, states] };
        fields.require(if width > 0 { chains > 0 } else { chains == states })?;
        let classes = if kind == Kind::Bank { fields.up_to(u16::MAX.into())? } else { 1 };
        fields.require(classes > 0)?;
        let emissions = Part::read([codes >> 8, size], fields, &mut 0)?;
        Ok(Self { kind, shape: Shape { states, width, chains, emissions }, classes })
    }

    /// The reverse of [`read`](Self::read).
    pub fn bytes(&self) -> Vec<u8> {
        let Self { kind, shape: Shape { states, width, chains, ref emissions }, classes } = *self;
        let ([code, size], mut inner) = (emissions.code_and_size(), Vec::new());
        emissions.list_inner(&mut inner);
        let of_chains = if width > 0 && !kind.always_gives_width() { OF_CHAINS } else { 0 };
        let mut pairs = vec![[VERSION.into(), kind as usize + of_chains + (code << 8)], [states, size]];
        pairs.extend((width > 0 || kind.always_gives_width()).then_some([width, chains]));
        pairs.extend((kind == Kind::Bank).then_some([classes, 0]));
        let halves = pairs.into_iter().chain(inner).flatten();
        MAGIC.into_iter().chain(halves.flat_map(|half| (half as u16).to_le_bytes())).collect()
    }

    /// The length of the whole image, in bytes.
    pub fn image_length(&self) -> usize {
        let Shape { states: n, width, chains, ref emissions } = self.shape;
        let (m, [fields, statistics]) = (emissions.code_and_size()[1], emissions.words(n));
        let transitions = n * (width + 2) + chains * chains;
        let model = 1 + if width > 0 { chains } else { 0 } + transitions + fields;
        let (counts, routine) = (1 + 2 * (transitions + statistics), 21 + n * (4 + n));
        let body = match self.kind {
            Kind::Model => model,
            Kind::Counts => counts,
            Kind::Adaptation => 2 * model + 1 + counts + 2 * n + 1,
            Kind::Activity => model + chains,
            Kind::Bank => 3 + self.classes * (6 + model),
            Kind::Quantiser | Kind::Codebook => 1 + n * m,
            Kind::ScaledCodebook => n + 1 + n * m,
            Kind::SymbolMonitor => routine + 2,
            Kind::GaussianMonitor => routine + 3 + n + m * (ENVELOPE_WORDS + STATE_WORDS * n),
        };
        self.bytes().len() + (body + 1) * size_of::<Word>()
    }
}

impl Kind {
    fn always_gives_width(self) -> bool {
        matches!(self, Self::Bank | Self::Activity)
    }
}

impl Shape {
    /// That of the type which an exported model has.
    pub fn of(hmm: &Hmm) -> Self {
        let (states, width, chains, emission) =
            (hmm.states(), hmm.width(), hmm.chains().len(), &hmm.emission);
        let gaussian = emission.gaussian.as_ref().map(|_| Part::Gaussian(emission.axes()));
        let parts =
            gaussian.into_iter().chain(emission.table.as_ref().map(|_| Part::Table(emission.symbols())));
        let inner = parts
            .reduce(|first, second| Part::Channels(first.into(), second.into()))
            .unwrap_or(Part::Likelihoods);
        let emissions = if emission.weight == 1.0 { inner } else { Part::Weighted(inner.into()) };
        Self { states, width, chains, emissions }
    }

    /// Refuses an image of this shape, unless it is the `model`'s.
    pub fn expect(&self, model: &Self) -> anyhow::Result<()> {
        anyhow::ensure!(self == model, "it is for a {self}, and the model is a {model}");
        Ok(())
    }
}

impl Part {
    /// `count` is how many parts came before this one.
    fn read([code, size]: [usize; 2], fields: &mut Fields, count: &mut usize) -> Result<Self> {
        *count += 1;
        fields.require(*count <= MOST_PARTS && code <= 7 && (size > 0) == matches!(code, 0..=2 | 4))?;
        let mut inner = || Self::read(fields.halves()?, fields, count).map(Box::new);
        Ok(match code {
            0 => Self::Table(size),
            1 => Self::Gaussian(size),
            2 => Self::Compact(size),
            3 => Self::Channels(inner()?, inner()?),
            4 => Self::Tied(size, inner()?),
            5 => Self::Weighted(inner()?),
            6 => Self::Likelihoods,
            _ => Self::LogLikelihoods,
        })
    }

    pub fn code_and_size(&self) -> [usize; 2] {
        match *self {
            Self::Table(symbols) => [0, symbols],
            Self::Gaussian(axes) => [1, axes],
            Self::Compact(symbols) => [2, symbols],
            Self::Channels(..) => [3, 0],
            Self::Tied(shared, _) => [4, shared],
            Self::Weighted(_) => [5, 0],
            Self::Likelihoods => [6, 0],
            Self::LogLikelihoods => [7, 0],
        }
    }

    /// Adds the code and size of each part inside this one.
    fn list_inner(&self, list: &mut Vec<[usize; 2]>) {
        let inner = match self {
            Self::Channels(first, second) => vec![first, second],
            Self::Tied(_, inner) | Self::Weighted(inner) => vec![inner],
            _ => Vec::new(),
        };
        for part in inner {
            list.push(part.code_and_size());
            part.list_inner(list);
        }
    }

    /// The fields that it has in a model of these `states`, and in each part of their counts.
    fn words(&self, states: usize) -> [usize; 2] {
        let sum = |[a, b]: [usize; 2], [c, d]: [usize; 2]| [a + c, b + d];
        match self {
            Self::Table(symbols) => [states * symbols; 2],
            Self::Gaussian(axes) => [2 * states * axes, 5 * states * axes],
            Self::Compact(symbols) => [states * symbols.div_ceil(4), 0],
            Self::Channels(first, second) => sum(first.words(states), second.words(states)),
            Self::Tied(shared, inner) => sum([states.div_ceil(4), 0], inner.words(*shared)),
            Self::Weighted(inner) => sum([1, 0], inner.words(states)),
            Self::Likelihoods | Self::LogLikelihoods => [0, 0],
        }
    }

    /// Its name in the library, for these `states`.
    fn name(&self, states: usize) -> String {
        match self {
            Self::Table(symbols) => format!("Categorical<{states}, {symbols}>"),
            Self::Gaussian(axes) => format!("Gaussian<{states}, {axes}>"),
            Self::Compact(symbols) => format!("Compact<{states}, {symbols}>"),
            Self::Channels(first, second) => {
                format!("Channels<{}, {}>", first.name(states), second.name(states))
            }
            Self::Tied(shared, inner) => format!("Tied<{states}, {shared}, {}>", inner.name(*shared)),
            Self::Weighted(inner) => format!("Weighted<{}>", inner.name(states)),
            Self::Likelihoods | Self::LogLikelihoods => format!("{self:?}"),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(KINDS.iter().find(|(kind, _)| kind == self).map_or("", |(_, name)| name))
    }
}

/// As the type is written in Rust.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { states, width, chains, .. }, emissions) = (self, self.emissions.name(self.states));
        match width {
            0 => write!(f, "Model<{states}, Dense<{states}>, {emissions}>"),
            _ => write!(f, "Model<{states}, Chains<{states}, {width}, {chains}>, {emissions}>"),
        }
    }
}
