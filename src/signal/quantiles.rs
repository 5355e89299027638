//! Choosing cuts from data.

use super::{Measurement, Quantiser};
use crate::{Error, SignalFault};

impl<R: Measurement, const CUTS: usize> Quantiser<R, CUTS> {
    /// Chooses cuts that give the symbols equal shares of `readings`, as far as ties allow.
    ///
    /// A value that is commoner than one share counts as one share, and the other readings divide the
    /// other symbols evenly. Every symbol gets some reading, and each cut lies midway between two.
    /// NaN and infinite readings are passed over.
    ///
    /// This **sorts `readings` in place**: give it a copy if you need their order.
    ///
    /// ```
    /// use microhmm::Quantiser;
    ///
    /// // A light sensor that is in the dark most of the time.
    /// let mut lux = [0u16, 0, 0, 0, 80, 420, 440, 100, 0, 0, 0, 0];
    /// assert_eq!(Quantiser::<_, 2>::from_readings(&mut lux)?.cuts(), &[40, 260]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`SignalFault::TooFewValues`].
    pub fn from_readings(readings: &mut [R]) -> Result<Self, Error> {
        heapsort(readings);
        let found = runs(readings).count();
        if found < Self::SYMBOLS {
            return Err(SignalFault::TooFewValues { needed: Self::SYMBOLS, found }.into());
        }
        let share = Share::of(readings, Self::SYMBOLS as u64);

        // Lay the runs end to end, and give each to the share that its middle lies in. None is longer
        // than a share, so no share is passed over.
        let mut cuts = [R::ZERO; CUTS];
        let mut unset = cuts.iter_mut();
        let (mut start, mut boundary, mut below) = (0, share.readings, R::ZERO);
        for (value, count) in runs(readings) {
            let length = (count * share.symbols).min(share.readings);
            if 2 * start + length >= 2 * boundary
                && let Some(cut) = unset.next()
            {
                *cut = between(below, value);
                boundary += share.readings;
            }
            (start, below) = (start + length, value);
        }
        Ok(Self::unchecked(cuts, R::ZERO))
    }
}

/// The readings that one symbol should get, as a fraction.
#[derive(Clone, Copy, PartialEq)]
struct Share {
    readings: u64,
    symbols: u64,
}

impl Share {
    /// Sets aside a symbol for each value that overfills one. That shrinks the share, so it repeats.
    fn of<R: Measurement>(sorted: &[R], symbols: u64) -> Self {
        let mut share = Self { readings: sorted.len() as u64, symbols };
        loop {
            let mut rest = Self { readings: 0, symbols };
            for (_, count) in runs(sorted) {
                if count * share.symbols > share.readings {
                    rest.symbols -= 1;
                } else {
                    rest.readings += count;
                }
            }
            if rest == share {
                return share;
            }
            share = rest;
        }
    }
}

/// Each different finite value, and how often it occurs.
fn runs<R: Measurement>(sorted: &[R]) -> impl Iterator<Item = (R, u64)> {
    let mut readings = sorted.iter().filter(|reading| reading.is_bounded()).peekable();
    core::iter::from_fn(move || {
        let (&value, mut count) = (readings.next()?, 1);
        while readings.next_if(|next| next.rank() == value.rank()).is_some() {
            count += 1;
        }
        Some((value, count))
    })
}

/// A cut that parts two readings: their middle, unless rounding or overflow spoils it.
fn between<R: Measurement>(low: R, high: R) -> R {
    let middle = high.moved(0.5 * low.offset_from(high));
    if middle.rank() > low.rank() { middle } else { high }
}

/// The sorts in `core` link a panic.
fn heapsort<R: Measurement>(mut heap: &mut [R]) {
    for root in (0..heap.len() / 2).rev() {
        sift_down(heap, root);
    }
    while let [rest @ .., last] = heap
        && let Some(largest) = rest.first_mut()
    {
        core::mem::swap(largest, last);
        heap = rest;
        sift_down(heap, 0);
    }
}

fn sift_down<R: Measurement>(heap: &mut [R], mut parent: usize) {
    loop {
        let rank = |index: usize| heap.get(index).map(|reading| reading.rank());
        let left = 2 * parent + 1;
        let child = if rank(left + 1) > rank(left) { left + 1 } else { left };
        match heap.get_disjoint_mut([parent, child]) {
            Ok([upper, lower]) if upper.rank() < lower.rank() => core::mem::swap(upper, lower),
            _ => return,
        }
        parent = child;
    }
}
