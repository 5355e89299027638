//! A simulated wearer, whose band sits askew on the wrist.

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::{DIRECTIONS, STROKES};

/// The cosine and sine of the band's twist, 25 degrees, in thousandths.
const TWIST: (i32, i32) = (906, 423);

pub struct Wearer(Xoshiro128PlusPlus);

impl Wearer {
    pub fn new() -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(1))
    }

    /// The two-axis readings of one gesture, with 3 to 6 for each stroke.
    pub fn perform(&mut self, strokes: [usize; STROKES]) -> impl Iterator<Item = [i16; 2]> {
        let lengths = strokes.map(|_| 3 + self.0.next_u32() as usize % 4);
        let directions =
            strokes.into_iter().zip(lengths).flat_map(|(stroke, n)| core::iter::repeat_n(stroke, n));
        directions.map(|direction| self.reading(direction))
    }

    /// Movement that is no gesture.
    pub fn fidget(&mut self) -> impl Iterator<Item = [i16; 2]> {
        (0..20).map(|_| {
            let direction = self.0.next_u32() as usize % DIRECTIONS.centres().len();
            self.reading(direction)
        })
    }

    fn reading(&mut self, direction: usize) -> [i16; 2] {
        let ([x, y], (cos, sin)) = (DIRECTIONS.centres()[direction].map(i32::from), TWIST);
        [x * cos - y * sin, x * sin + y * cos].map(|axis| (axis / 1000) as i16 + self.noise())
    }

    fn noise(&mut self) -> i16 {
        (self.0.next_u32() % 1001) as i16 - 500
    }
}
