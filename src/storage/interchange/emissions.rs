//! The `emission` field of a model, for each kind of emissions. It has the form of an `hmm!` literal.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::list::List;
use crate::{
    Categorical, Channels, Compact, Emissions, Error, Gaussian, Likelihoods, LogLikelihoods, Tied, Weighted,
};

/// Emissions that go through serde. Other crates cannot name this.
pub trait Interchange<const N: usize>: Emissions<N> {
    /// Plain data, which may not be valid.
    type Fields: Serialize + DeserializeOwned;

    fn to_fields(&self) -> Self::Fields;

    fn from_fields(fields: Self::Fields) -> Result<Self, Error>;
}

impl<const N: usize, const M: usize> Interchange<N> for Categorical<N, M> {
    type Fields = List<List<f32, M>, N>;

    fn to_fields(&self) -> Self::Fields {
        List::of_rows(self.probabilities())
    }

    fn from_fields(fields: Self::Fields) -> Result<Self, Error> {
        Self::new(fields.rows())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Gaussian", deny_unknown_fields, expecting = "Gaussians: means and deviations")]
pub struct GaussianFields<const N: usize, const D: usize> {
    means: List<List<f32, D>, N>,
    deviations: List<List<f32, D>, N>,
}

impl<const N: usize, const D: usize> Interchange<N> for Gaussian<N, D> {
    type Fields = GaussianFields<N, D>;

    fn to_fields(&self) -> Self::Fields {
        GaussianFields { means: List::of_rows(self.means()), deviations: List::of_rows(self.deviations()) }
    }

    fn from_fields(GaussianFields { means, deviations }: Self::Fields) -> Result<Self, Error> {
        Self::new(means.rows(), deviations.rows())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Compact", deny_unknown_fields, expecting = "a compact table: compact")]
pub struct CompactFields<const N: usize, const M: usize> {
    compact: List<List<u8, M>, N>,
}

impl<const N: usize, const M: usize> Interchange<N> for Compact<N, M> {
    type Fields = CompactFields<N, M>;

    fn to_fields(&self) -> Self::Fields {
        CompactFields { compact: List::of_rows(self.codes()) }
    }

    fn from_fields(fields: Self::Fields) -> Result<Self, Error> {
        Self::from_codes(fields.compact.rows())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Channels", deny_unknown_fields, expecting = "two channels: channels")]
pub struct ChannelFields<A, B> {
    channels: (A, B),
}

impl<const N: usize, A: Interchange<N>, B: Interchange<N>> Interchange<N> for Channels<A, B> {
    type Fields = ChannelFields<A::Fields, B::Fields>;

    fn to_fields(&self) -> Self::Fields {
        ChannelFields { channels: (self.0.to_fields(), self.1.to_fields()) }
    }

    fn from_fields(ChannelFields { channels: (a, b) }: Self::Fields) -> Result<Self, Error> {
        Ok(Self(A::from_fields(a)?, B::from_fields(b)?))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tied", deny_unknown_fields, expecting = "tied states: ties and emission")]
pub struct TiedFields<const N: usize, F> {
    ties: List<u8, N>,
    emission: F,
}

impl<const N: usize, const G: usize, E: Interchange<G>> Interchange<N> for Tied<N, G, E> {
    type Fields = TiedFields<N, E::Fields>;

    fn to_fields(&self) -> Self::Fields {
        TiedFields { ties: List(self.ties), emission: self.inner.to_fields() }
    }

    fn from_fields(TiedFields { ties, emission }: Self::Fields) -> Result<Self, Error> {
        Self::new(ties.0, E::from_fields(emission)?)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Weighted", deny_unknown_fields, expecting = "weighted emissions: weight and emission")]
pub struct WeightedFields<F> {
    weight: f32,
    emission: F,
}

impl<const N: usize, E: Interchange<N>> Interchange<N> for Weighted<E> {
    type Fields = WeightedFields<E::Fields>;

    fn to_fields(&self) -> Self::Fields {
        WeightedFields { weight: self.weight, emission: self.inner.to_fields() }
    }

    fn from_fields(WeightedFields { weight, emission }: Self::Fields) -> Result<Self, Error> {
        Self::new(weight, E::from_fields(emission)?)
    }
}

macro_rules! by_name {
    ($($kind:ident as $name:ident;)*) => {$(
        #[derive(Serialize, Deserialize)]
        pub enum $name {
            $kind,
        }

        impl<const N: usize> Interchange<N> for $kind {
            type Fields = $name;

            fn to_fields(&self) -> $name {
                $name::$kind
            }

            fn from_fields(_: $name) -> Result<Self, Error> {
                Ok(Self)
            }
        }
    )*};
}
by_name! {
    Likelihoods as LikelihoodsName;
    LogLikelihoods as LogLikelihoodsName;
}
