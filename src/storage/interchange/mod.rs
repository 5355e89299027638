//! serde, for exchange with other programs. Whatever is read is checked, as its constructor checks it.

mod emissions;
mod list;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::{Chains, Codebook, Dense, Measurement, Model, Quantiser, ScaledCodebook};
use emissions::Interchange;
use list::List;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Hmm", deny_unknown_fields, expecting = "a model: initial, transition, emission and end")]
struct ModelFields<const N: usize, F> {
    initial: List<f32, N>,
    transition: List<List<f32, N>, N>,
    emission: F,
    end: Option<List<f32, N>>,
}

#[derive(Serialize, Deserialize)]
#[serde(
    rename = "Hmm",
    deny_unknown_fields,
    expecting = "a model: initial, chains, moves, links, emission and end"
)]
struct ChainFields<const N: usize, const WIDTH: usize, const K: usize, F> {
    initial: List<f32, N>,
    chains: List<u16, K>,
    moves: List<List<f32, WIDTH>, N>,
    links: List<List<f32, K>, K>,
    emission: F,
    end: Option<List<f32, N>>,
}

/// With the feature `serde`: the fields of an [`hmm!`](crate::hmm!) literal.
impl<const N: usize, const WIDTH: usize, const K: usize, E: Interchange<N>> Serialize
    for Model<N, Chains<N, WIDTH, K>, E>
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (initial, emission, end) =
            (List(self.initial()), self.emissions.to_fields(), self.end().map(List));
        if WIDTH == 0 {
            return ModelFields { initial, transition: List::of_rows(self.transition()), emission, end }
                .serialize(serializer);
        }
        let chains = List(self.transitions.lengths().map(|length| length as u16));
        let (moves, links) =
            (List::of_rows(self.transitions.moves()), List::of_rows(self.transitions.links()));
        ChainFields { initial, chains, moves, links, emission, end }.serialize(serializer)
    }
}

/// With the feature `serde`: checked as [`hmm!`](crate::hmm!) checks. `end` may be null or left out.
///
/// The model is built on the stack. On a device, [`Model::load`] works in place.
///
/// ```
/// use microhmm::Hmm;
///
/// let json = r#"{"initial":[1.0],"transition":[[1.0]],"emission":[[0.9,0.1]],"end":null}"#;
/// let hmm: Hmm<1, 2> = serde_json::from_str(json)?;
/// assert_eq!(serde_json::to_string(&hmm)?, json);
///
/// let error = serde_json::from_str::<Hmm<1, 2>>(&json.replace("0.9", "0.4")).unwrap_err();
/// assert_eq!(error.to_string(), "emission row 0 sums to 0.5, not 1");
/// # Ok::<(), serde_json::Error>(())
/// ```
impl<'de, const N: usize, const WIDTH: usize, const K: usize, E: Interchange<N>> Deserialize<'de>
    for Model<N, Chains<N, WIDTH, K>, E>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (transitions, emission) = if WIDTH == 0 {
            let ModelFields { initial, transition, emission, end } = ModelFields::deserialize(deserializer)?;
            let dense = Dense::from_matrix(initial.0, transition.rows(), end.map(|end| end.0));
            (dense.and_then(|dense| dense.convert()), emission)
        } else {
            let ChainFields { initial, chains, moves, links, emission, end } =
                ChainFields::deserialize(deserializer)?;
            (
                Chains::joined(
                    initial.0,
                    chains.0.map(usize::from),
                    moves.rows(),
                    links.rows(),
                    end.map(|end| end.0),
                ),
                emission,
            )
        };
        transitions
            .and_then(|transitions| Ok(Self::from_parts(transitions, E::from_fields(emission)?)))
            .map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Quantiser", deny_unknown_fields, expecting = "a quantiser: cuts and hysteresis")]
struct QuantiserFields<R, const CUTS: usize> {
    cuts: List<R, CUTS>,
    hysteresis: Option<R>,
}

/// With the feature `serde`: `cuts` and `hysteresis`.
impl<R: Measurement + Serialize, const CUTS: usize> Serialize for Quantiser<R, CUTS> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        QuantiserFields { cuts: List(self.cuts), hysteresis: Some(self.hysteresis) }.serialize(serializer)
    }
}

/// With the feature `serde`: checked as [`Quantiser::new`] checks. `hysteresis` may be left out.
impl<'de, R: Measurement + Deserialize<'de>, const CUTS: usize> Deserialize<'de> for Quantiser<R, CUTS> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let QuantiserFields { cuts, hysteresis } = QuantiserFields::deserialize(deserializer)?;
        Self::new(cuts.0)
            .and_then(|quantiser| quantiser.with_hysteresis(hysteresis.unwrap_or(R::ZERO)))
            .map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Codebook", deny_unknown_fields, expecting = "a codebook: centres")]
struct CodebookFields<R, const M: usize, const AXES: usize> {
    centres: List<List<R, AXES>, M>,
}

/// With the feature `serde`: `centres`.
impl<R: Measurement + Serialize, const M: usize, const AXES: usize> Serialize for Codebook<R, M, AXES> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        CodebookFields { centres: List::of_rows(self.centres) }.serialize(serializer)
    }
}

/// With the feature `serde`: checked as [`Codebook::new`] checks.
impl<'de, R: Measurement + Deserialize<'de>, const M: usize, const AXES: usize> Deserialize<'de>
    for Codebook<R, M, AXES>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(CodebookFields::deserialize(deserializer)?.centres.rows()).map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "ScaledCodebook", deny_unknown_fields, expecting = "a scaled codebook: centres and scales")]
struct ScaledCodebookFields<R, const M: usize, const AXES: usize> {
    centres: List<List<R, AXES>, M>,
    scales: List<f32, AXES>,
}

/// With the feature `serde`: `centres` and `scales`.
impl<R: Measurement + Serialize, const M: usize, const AXES: usize> Serialize for ScaledCodebook<R, M, AXES> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ScaledCodebookFields { centres: List::of_rows(*self.centres()), scales: List(self.scales) }
            .serialize(serializer)
    }
}

/// With the feature `serde`: checked as [`Codebook::new`] and [`Codebook::with_scales`] check.
impl<'de, R: Measurement + Deserialize<'de>, const M: usize, const AXES: usize> Deserialize<'de>
    for ScaledCodebook<R, M, AXES>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ScaledCodebookFields { centres, scales } = ScaledCodebookFields::deserialize(deserializer)?;
        Codebook::new(centres.rows())
            .and_then(|codebook| codebook.with_scales(scales.0))
            .map_err(D::Error::custom)
    }
}
