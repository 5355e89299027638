//! A model's emissions as costs.

use super::cost::{CAP, PLACES, cost_in};
use crate::{
    Emissions, Error, Likelihoods, Location, Reading,
    kernel::Log2,
    model::{Evidence, Parts, SymbolIndex},
};

/// Where a [`Decoder`](super::Decoder) gets the cost of each reading. Other crates cannot name this.
pub trait EmissionCosts<const N: usize> {
    type Reading: Reading;

    /// The largest entry that any reading has in any state, if that is known and under [`CAP`].
    fn largest(&self) -> Option<u32>;

    /// The costs of an observation, whose label is not applied. `None` if it is invalid.
    fn costs(&self, evidence: Evidence<'_, Self::Reading, N>) -> Option<Costs<'_, N>>;

    /// What is wrong with the observation itself, if anything.
    fn check(&self, evidence: Evidence<'_, Self::Reading, N>, position: u64) -> Result<(), Error>;

    /// Why a step failed on this observation: it is either invalid or impossible.
    #[inline(always)]
    fn fault(&self, evidence: Evidence<'_, Self::Reading, N>, position: u64) -> Error {
        self.check(evidence, position).err().unwrap_or(Error::Impossible { at: Location::at(position) })
    }
}

/// The cost of one reading in each state.
pub enum Costs<'a, const N: usize> {
    Table(&'a [u32; N]),
    /// Their costs may be too large for an entry.
    Logarithms([Log2; N]),
}

impl<'a, const N: usize> Costs<'a, N> {
    /// For a reading that is missing.
    const NONE: Self = Self::Table(const { &[0; N] });

    fn computed<E: Emissions<N>>(emissions: &E, reading: &E::Reading) -> Option<Self> {
        let mut logarithms = [Log2::OF_ONE; N];
        emissions.log2_likelihoods(reading, &mut logarithms)?;
        Some(Self::Logarithms(logarithms))
    }

    /// The entries, if they are a row of a table.
    #[inline(always)]
    pub fn table(self) -> Option<&'a [u32; N]> {
        if let Self::Table(entries) = self { Some(entries) } else { None }
    }

    /// The cost in `state`, unless the reading or a `label` rules that out.
    #[inline(always)]
    pub fn get(&self, state: usize, label: Option<usize>) -> Option<i64> {
        match self {
            _ if label.is_some_and(|label| label != state) => None,
            Self::Table(entries) => cost_in(*entries.get(state)?),
            Self::Logarithms(logarithms) => {
                let Log2(log) = logarithms.get(state).filter(|log| !log.is_of_zero())?;
                Some(-(((log >> (Log2::PLACES - PLACES - 1)) + 1) >> 1))
            }
        }
    }
}

/// The costs of a [`Categorical`](crate::Categorical), worked out once for each symbol.
#[derive(Clone, Debug)]
pub struct SymbolCosts<const N: usize, const M: usize> {
    /// `[symbol][state]`
    pub(super) entries: [[u32; N]; M],
    pub(super) largest: u32,
}

impl<const N: usize, const M: usize> EmissionCosts<N> for SymbolCosts<N, M> {
    type Reading = SymbolIndex;

    #[inline(always)]
    fn largest(&self) -> Option<u32> {
        (self.largest < CAP).then_some(self.largest)
    }

    #[inline(always)]
    fn costs(&self, evidence: Evidence<'_, SymbolIndex, N>) -> Option<Costs<'_, N>> {
        match evidence {
            Evidence::Parts(Parts { reading: Some(symbol), .. }) => {
                self.entries.get(usize::try_from(symbol.0).ok()?).map(Costs::Table)
            }
            Evidence::Parts(_) => Some(Costs::NONE),
            Evidence::Likelihoods(own) => Costs::computed(&Likelihoods, own),
        }
    }

    #[inline(always)]
    fn check(&self, evidence: Evidence<'_, SymbolIndex, N>, position: u64) -> Result<(), Error> {
        match evidence {
            Evidence::Parts(parts) => parts.check::<N>(M, position),
            Evidence::Likelihoods(own) => {
                Evidence::<[f32; N], N>::Likelihoods(own).check(&Likelihoods, position)
            }
        }
    }
}

/// The costs of any [`Emissions`], worked out for each reading as it comes.
#[derive(Clone, Debug)]
pub struct ComputedCosts<E>(pub(super) Option<E>);

impl<E: Emissions<N>, const N: usize> EmissionCosts<N> for ComputedCosts<E> {
    type Reading = E::Reading;

    #[inline(always)]
    fn largest(&self) -> Option<u32> {
        None
    }

    #[inline(always)]
    fn costs(&self, evidence: Evidence<'_, E::Reading, N>) -> Option<Costs<'_, N>> {
        match (evidence, evidence.reading::<E>()) {
            (Evidence::Likelihoods(own), _) => Costs::computed(&Likelihoods, own),
            (_, Some(reading)) => Costs::computed(self.0.as_ref()?, &reading),
            (_, None) => Some(Costs::NONE),
        }
    }

    fn check(&self, evidence: Evidence<'_, E::Reading, N>, position: u64) -> Result<(), Error> {
        evidence.check(self.0.as_ref().ok_or(Error::NoModel)?, position)
    }
}
