//! A model's emissions as costs.

use core::mem::MaybeUninit;

use super::cost::CAP;
use crate::{
    Emissions, Error, Likelihoods, Location, Reading,
    kernel::Log2,
    model::{Evidence, Parts, SymbolIndex},
};

/// Where a [`Decoder`](super::Decoder) gets the cost of each reading. Other crates cannot name this.
pub trait EmissionCosts<const N: usize> {
    type Reading: Reading;
    /// Whether a reading's costs are a row of a table.
    const IS_TABLE: bool;

    /// The largest entry that any reading has in any state, if that is known and under [`CAP`].
    fn largest(&self) -> Option<u32>;

    /// The entries of a valid observation that has a row in a table. Its label is not applied.
    fn entries(&self, evidence: Evidence<'_, Self::Reading, N>) -> Option<&[u32; N]>;

    /// Writes the logarithms of any other observation, likewise. `None` if it is invalid.
    fn logarithms(&self, evidence: Evidence<'_, Self::Reading, N>, out: &mut [Log2; N]) -> Option<()>;

    /// As [`Emissions::quick_depths`], for an observation with no label.
    fn depths<'a>(
        &self,
        evidence: Evidence<'_, Self::Reading, N>,
        out: &'a mut MaybeUninit<[u32; N]>,
    ) -> Option<(&'a [u32; N], i32)>;

    /// What is wrong with the observation itself, if anything.
    fn check(&self, evidence: Evidence<'_, Self::Reading, N>, position: u64) -> Result<(), Error>;

    /// Why a step failed on this observation: it is either invalid or impossible.
    fn fault(&self, evidence: Evidence<'_, Self::Reading, N>, position: u64) -> Error {
        self.check(evidence, position).err().unwrap_or(Error::Impossible { at: Location::at(position) })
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
    const IS_TABLE: bool = true;

    fn largest(&self) -> Option<u32> {
        (self.largest < CAP).then_some(self.largest)
    }

    fn entries(&self, evidence: Evidence<'_, SymbolIndex, N>) -> Option<&[u32; N]> {
        match evidence {
            Evidence::Parts(Parts { reading: Some(symbol), .. }) => {
                self.entries.get(usize::try_from(symbol.0).ok()?)
            }
            Evidence::Parts(_) => Some(const { &[0; N] }),
            Evidence::Likelihoods(_) => None,
        }
    }

    fn logarithms(&self, evidence: Evidence<'_, SymbolIndex, N>, out: &mut [Log2; N]) -> Option<()> {
        let Evidence::Likelihoods(own) = evidence else { return None };
        Likelihoods.log2_likelihoods(own, out)
    }

    #[inline(always)]
    fn depths<'a>(
        &self,
        evidence: Evidence<'_, SymbolIndex, N>,
        out: &'a mut MaybeUninit<[u32; N]>,
    ) -> Option<(&'a [u32; N], i32)> {
        let Evidence::Likelihoods(own) = evidence else { return None };
        Likelihoods.quick_depths(own, out)
    }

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
    const IS_TABLE: bool = false;

    fn largest(&self) -> Option<u32> {
        None
    }

    fn entries(&self, _: Evidence<'_, E::Reading, N>) -> Option<&[u32; N]> {
        None
    }

    #[inline(always)]
    fn logarithms(&self, evidence: Evidence<'_, E::Reading, N>, out: &mut [Log2; N]) -> Option<()> {
        match (evidence, evidence.reading::<E>()) {
            (Evidence::Likelihoods(own), _) => Likelihoods.log2_likelihoods(own, out),
            (_, Some(reading)) => self.0.as_ref()?.log2_likelihoods(&reading, out),
            (_, None) => {
                *out = [Log2::OF_ONE; N];
                Some(())
            }
        }
    }

    #[inline(always)]
    fn depths<'a>(
        &self,
        evidence: Evidence<'_, E::Reading, N>,
        out: &'a mut MaybeUninit<[u32; N]>,
    ) -> Option<(&'a [u32; N], i32)> {
        let Evidence::Parts(Parts { reading: Some(reading), label: None }) = evidence else { return None };
        self.0.as_ref()?.quick_depths(&reading, out)
    }

    fn check(&self, evidence: Evidence<'_, E::Reading, N>, position: u64) -> Result<(), Error> {
        evidence.check(self.0.as_ref().ok_or(Error::NoModel)?, position)
    }
}
