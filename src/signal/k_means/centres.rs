//! A list of centres, and the distances from a point to all of them.

use core::array::from_fn;

use super::axes::Point;
use crate::Measurement;

/// Up to `M` centres, stored axis by axis, so that a host measures several at once.
pub struct Centres<R, const M: usize, const AXES: usize> {
    coordinates: [[R; M]; AXES],
    len: usize,
}

impl<R: Measurement, const M: usize, const AXES: usize> Centres<R, M, AXES> {
    pub const EMPTY: Self = Self { coordinates: [[R::ZERO; M]; AXES], len: 0 };

    pub fn len(&self) -> usize {
        self.len.min(M)
    }

    pub fn get(&self, index: usize) -> [R; AXES] {
        from_fn(|axis| self.coordinates[axis].get(index).copied().unwrap_or(R::ZERO))
    }

    /// Puts a centre at `index`, and lengthens the list to hold it.
    pub fn set(&mut self, index: usize, centre: [R; AXES]) {
        if index < M {
            self.coordinates.iter_mut().zip(centre).for_each(|(axis, value)| axis[index] = value);
            self.len = self.len.max(index + 1);
        }
    }

    /// The squared distance from `point` to each centre, in the first part of `squares`.
    pub fn squares<'a>(&self, point: &Point<R, AXES>, squares: &'a mut [f32; M]) -> &'a [f32] {
        for (square, index) in squares.iter_mut().zip(0..self.len()) {
            *square = (0..AXES).fold(0.0, |total, axis| {
                let offset = point.offset_from(self.coordinates[axis][index], axis);
                total + offset * offset
            });
        }
        &squares[..self.len()]
    }

    /// The first of the nearest centres, and its squared distance, which is huge if there are none.
    pub fn nearest(&self, point: &Point<R, AXES>) -> (usize, f32) {
        // The bits of squares are in their order, and are quicker to compare on every chip.
        let mut squares = [0.0; M];
        let mut bits = self.squares(point, &mut squares).iter().map(|square| square.to_bits() as i32);
        let least = bits.clone().fold(f32::MAX.to_bits() as i32, i32::min);
        (bits.position(|square| square == least).unwrap_or(0), f32::from_bits(least as u32))
    }
}
