//! Symbols, and labels for readings of any kind.

/// A reading that is one of a model's `M` symbols, or missing.
///
/// The integer types implement it, and so does `Option` of any symbol, where `None` is a missing
/// reading. Implement it to use your own names:
///
/// ```
/// use microhmm::{Symbol, hmm};
///
/// #[derive(Clone, Copy)]
/// enum Door { Shut, Open }
///
/// impl Symbol for Door {
///     fn index(&self) -> Option<i64> {
///         Some(*self as i64)
///     }
/// }
///
/// let hmm = hmm! { initial: [1], transition: [[1]], emission: [[0.75, 0.25]] };
/// let p = hmm.likelihood(&[Some(Door::Shut), None, Some(Door::Open)])?;
/// assert_eq!(p.to_f32(), 0.75 * 0.25);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub trait Symbol {
    /// The symbol's number, or `None` for a missing reading. Outside `0..M` it is an error.
    fn index(&self) -> Option<i64>;

    /// The state that is known to have produced the reading. See [`Labelled`].
    #[inline(always)]
    fn state(&self) -> Option<usize> {
        None
    }

    /// The bytes of some symbols, if they are plain integers. A chip may then read them in assembly.
    #[doc(hidden)]
    #[inline(always)]
    fn integer_bytes(_: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }
}

macro_rules! integer_symbols {
    ($($integer:ty)*) => {$(
        impl Symbol for $integer {
            #[inline(always)]
            fn index(&self) -> Option<i64> {
                Some(i64::try_from(*self).unwrap_or(i64::MAX))
            }

            #[inline(always)]
            fn integer_bytes(symbols: &[Self]) -> Option<&[u8]> {
                Some(bytemuck::must_cast_slice(symbols))
            }
        }
    )*};
}
integer_symbols!(u8 u16 u32 usize i32);

impl<S: Symbol> Symbol for Option<S> {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        self.as_ref()?.index()
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        self.as_ref()?.state()
    }
}

impl<S: Symbol> Symbol for &S {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        S::index(self)
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        S::state(self)
    }
}

/// A reading whose state may be known. Train on these to learn from full or partial labels.
///
/// ```
/// use microhmm::{Labelled, Trainer, Workspace, hmm};
///
/// let mut hmm = hmm! {
///     initial: [0.5, 0.5],
///     transition: [[0.5, 0.5], [0.5, 0.5]],
///     emission: [[0.5, 0.5], [0.5, 0.5]],
/// };
/// let log = [(0, Some(1)), (0, None), (0, Some(1)), (1, Some(0)), (1, None), (1, Some(0))];
/// let log = log.map(|(symbol, state)| Labelled { symbol, state });
/// Trainer::new().fit(&mut hmm, &[log], &mut Workspace::<512>::new())?;
/// assert!(hmm.emission()[1][0] > 0.99 && hmm.emission()[0][1] > 0.99);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Labelled<S> {
    /// The reading.
    pub symbol: S,
    /// The state that produced it, if that is known.
    pub state: Option<usize>,
}

impl<S: Symbol> Symbol for Labelled<S> {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        self.symbol.index()
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        self.state
    }
}
