//! Keeping every learnt probability at or above a floor, in a row that still sums to what it should.

use crate::{kernel, number::Sum};

/// Raising entries to the floor by less than this, in all, needs no renormalising.
pub const NEGLIGIBLE_MASS: f32 = 1e-7;

/// One pass over a row, which scales the entries that are above the floor and raises the others to it.
pub struct FloorPass {
    floor: f32,
    scale: f32,
    /// The sum of the entries that are left above the floor.
    above: Sum,
    /// How many entries are not zero, and how many of those are at the floor.
    live: u32,
    raised: u32,
}

impl FloorPass {
    #[inline(never)]
    pub fn take(&mut self, entry: &mut f32) {
        if entry.to_bits() == 0 {
            return;
        }
        self.live += 1;
        if entry.to_bits() != self.floor.to_bits() {
            *entry = kernel::mul(*entry, self.scale);
        }
        if entry.to_bits() > self.floor.to_bits() {
            self.above.add(*entry);
        } else {
            (*entry, self.raised) = (self.floor, self.raised + 1);
        }
    }
}

/// Takes what the floor added to a row from the entries above it, which may bring more of them down to it.
/// That gives the best row that keeps the floor, so the objective still rises. `visit_row` must give each
/// entry to the pass.
#[cold]
#[inline(never)]
pub fn pay_for_floor(mass: f32, mut floor: f32, visit_row: &mut dyn FnMut(&mut FloorPass)) {
    let (mut scale, mut paid_for) = (1.0, 0);
    loop {
        let mut pass = FloorPass { floor, scale, above: Sum::ZERO, live: 0, raised: 0 };
        visit_row(&mut pass);
        let added = kernel::mul(floor, pass.raised as f32);
        if pass.raised == paid_for || added.to_bits() <= NEGLIGIBLE_MASS.to_bits() {
            return;
        }
        (scale, paid_for) = if kernel::mul(floor, pass.live as f32).to_bits() > mass.to_bits() {
            // The row is too long for the floor, and becomes uniform.
            floor = mass / pass.live as f32;
            (0.0, pass.live)
        } else {
            ((mass - added).abs() / pass.above.value(), pass.raised)
        };
    }
}
