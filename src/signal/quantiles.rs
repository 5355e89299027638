//! Choosing cuts from data.

use super::{Measurement, Quantiser};
use crate::{
    Error, SignalFault,
    number::{greater, lesser},
};

impl<R: Measurement, const CUTS: usize> Quantiser<R, CUTS> {
    /// Chooses cuts that share `readings` evenly among the symbols, as far as ties allow.
    ///
    /// With 3 or more cuts, the first and last symbols get no share. They are kept for readings beyond the
    /// range of the data, so that a model trained on it finds those surprising. The range has a margin at
    /// each end, about as wide as the outermost √n of n readings, which healthy noise rarely passes. The
    /// type's greatest value always has the last symbol, even if it is in the data. With 1 or 2 cuts,
    /// every symbol gets a share, and the outer ones take whatever lies beyond.
    ///
    /// A value that is commoner than one share counts as one share, and the other readings divide the
    /// other shares evenly. No share is empty, and each cut between two lies midway between two readings.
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
    ///
    /// // Two more cuts give the same three shares, and a symbol for each side of them.
    /// let guarded = Quantiser::<_, 4>::from_readings(&mut lux)?;
    /// assert_eq!([0, 100, 440, 2000].map(|lux| guarded.symbol(lux)), [1, 2, 3, 4].map(Some));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`SignalFault::TooFewValues`] if there are fewer different readings than shares.
    pub fn from_readings(readings: &mut [R]) -> Result<Self, Error> {
        let mut cuts = [R::ZERO; CUTS];
        choose_cuts(readings, &mut cuts)?;
        Ok(Self::unchecked(cuts, R::ZERO))
    }
}

/// [`Quantiser::from_readings`] for the tool, whose number of `cuts` is not known at compile time.
#[inline(always)]
pub fn choose_cuts<R: Measurement>(readings: &mut [R], cuts: &mut [R]) -> Result<(), SignalFault> {
    heapsort(readings);
    let sorted = trimmed(readings, |reading| reading.is_bounded());
    match cuts {
        [lowest, inner @ .., highest] if !inner.is_empty() => {
            // No cut can lie above the greatest value, so that has the last symbol and needs no share.
            let shared = trimmed(sorted, |reading| reading.rank() < R::GREATEST.rank());
            share_out(shared, inner, usize::from(shared.len() < sorted.len()))?;
            (*lowest, *highest) = outer_cuts(sorted);
            Ok(())
        }
        all => share_out(sorted, all, 0),
    }
}

/// `sorted` without the readings at either end that are not `wanted`.
fn trimmed<R>(mut sorted: &[R], wanted: impl Fn(&R) -> bool) -> &[R] {
    loop {
        sorted = match sorted {
            [first, rest @ ..] if !wanted(first) => rest,
            [rest @ .., last] if !wanted(last) => rest,
            _ => return sorted,
        };
    }
}

/// Sets `cuts` to divide `sorted` into equal shares. An error also counts the values that the caller `set_aside`.
fn share_out<R: Measurement>(sorted: &[R], cuts: &mut [R], set_aside: usize) -> Result<(), SignalFault> {
    let (needed, found) = (cuts.len() + 1, runs(sorted).count());
    if found < needed {
        return Err(SignalFault::TooFewValues { needed: needed + set_aside, found: found + set_aside });
    }
    let share = Share::of(sorted, needed as u64);

    // Lay the runs end to end, and give each to the share that its middle lies in. None is longer
    // than a share, so no share is passed over.
    let mut unset = cuts.iter_mut();
    let (mut start, mut boundary, mut below) = (0, share.readings, R::ZERO);
    for (value, count) in runs(sorted) {
        let length = (count * share.symbols).min(share.readings);
        if 2 * start + length >= 2 * boundary
            && let Some(cut) = unset.next()
        {
            *cut = between(below, value);
            boundary += share.readings;
        }
        (start, below) = (start + length, value);
    }
    Ok(())
}

/// The cuts below and above all of `sorted`, each a margin away or at the end of the type's range.
///
/// Each margin follows the noise at its own end. A fraction of the whole range would not, since the
/// levels of a signal can be any number of deviations apart.
fn outer_cuts<R: Measurement>(sorted: &[R]) -> (R, R) {
    let [least, .., greatest] = *sorted else { return (R::LEAST, R::GREATEST) };
    let gaps = || sorted.iter().zip(sorted.iter().skip(1)).map(|(&low, high)| high.offset_from(low));
    // Where the outermost readings all tie, noise may still add one step of the sensor's resolution. Steps
    // of over an eighth of the range are those between levels, and say nothing about noise.
    let resolution = gaps().filter(|&gap| gap > 0.0).fold(greatest.offset_from(least) / 8.0, lesser);
    let tail = (1..).take_while(|&count: &usize| count.saturating_mul(count) <= sorted.len()).count();
    let low = least.moved(-greater(spread(gaps().take(tail)), resolution));
    let high = greatest.moved(greater(spread(gaps().rev().take(tail)), resolution));
    // One value more at each end, for margins that round to nothing. A cut is the first value of its symbol.
    (low.below(), high.above().above())
}

/// The sum of `gaps` without the widest, which may be the way to an outlier or to a rare level.
fn spread(gaps: impl Iterator<Item = f32>) -> f32 {
    gaps.fold((0.0, 0.0), |(sum, widest), gap| (sum + lesser(gap, widest), greater(gap, widest))).0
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

/// Each different value, and how often it occurs.
fn runs<R: Measurement>(sorted: &[R]) -> impl Iterator<Item = (R, u64)> {
    let mut readings = sorted.iter().peekable();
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
