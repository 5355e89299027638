//! The few states of a class that are worth keeping from one reading to the next.

use core::hint::black_box;

use super::track::Path;
use crate::recognise::paths::UNREACHED;

/// The paths into up to `ROOM` of `N` states. If there is room for all, each state has a slot of its own.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shortlist<const N: usize, const ROOM: usize> {
    paths: [Path; ROOM],
    states: [u8; ROOM],
}

impl<const N: usize, const ROOM: usize> Shortlist<N, ROOM> {
    /// All zero bytes. It is of no use until it is [cleared](Self::clear).
    pub const BLANK: Self = Self { paths: [Path::BLANK; ROOM], states: [0; ROOM] };

    pub fn clear(&mut self) {
        self.paths_mut().for_each(|path| path.cost = UNREACHED);
    }

    /// The path into each state.
    #[inline(always)]
    pub fn spread(&self) -> [Path; N] {
        if let Some(&all) = self.paths.first_chunk() {
            return all;
        }
        let mut all = [Path::NONE; N];
        for (state, path) in self.iter() {
            if path.cost != UNREACHED && state < N {
                all[state] = *path;
            }
        }
        all
    }

    /// Becomes the cheapest of the paths into each state.
    #[inline(always)]
    pub fn refill(&mut self, mut path_into: impl FnMut(usize) -> Path) {
        if N <= ROOM {
            // A count that the compiler cannot see keeps it from unrolling so long a body.
            return (0..black_box(N).min(N))
                .zip(&mut self.paths)
                .for_each(|(state, path)| *path = path_into(state));
        }
        self.clear();
        let (mut taken, mut dearest) = (0, 0);
        for state in 0..N {
            let path = path_into(state);
            if dearest < ROOM && path.cost < self.paths[dearest].cost {
                (self.paths[dearest], self.states[dearest], taken) = (path, state as u8, taken + 1);
                dearest = if taken < ROOM { taken } else { self.dearest() };
            }
        }
    }

    fn dearest(&self) -> usize {
        self.paths.iter().enumerate().max_by_key(|(_, path)| path.cost).map_or(0, |(slot, _)| slot)
    }

    /// The state and the path in each slot. Some may be no path.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Path)> {
        (0..N.min(ROOM))
            .map(|slot| (if N <= ROOM { slot } else { self.states[slot].into() }, &self.paths[slot]))
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut Path> {
        self.paths.iter_mut()
    }
}
