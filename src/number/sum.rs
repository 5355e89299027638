//! A compensated sum.

/// A sum held in two f32s, so that small terms still count beside a large total.
#[derive(Clone, Copy, Debug)]
pub struct Sum {
    pub high: f32,
    pub low: f32,
}

impl Sum {
    pub const ZERO: Self = Self { high: 0.0, low: 0.0 };

    /// a + b, exactly (Knuth's two-sum).
    pub const fn of(a: f32, b: f32) -> Self {
        let high = a + b;
        let b_rounded = high - a;
        Self { high, low: (a - (high - b_rounded)) + (b - b_rounded) }
    }

    pub const fn add(&mut self, term: f32) {
        let step = Self::of(self.high, term);
        *self = Self { high: step.high, low: self.low + step.low };
    }

    pub const fn value(self) -> f32 {
        self.high + self.low
    }

    /// The same sum with as much as possible in `high`, and neither half negative, which is how
    /// the kernels need it. A sum below zero becomes zero.
    pub fn carried(self) -> Self {
        let Self { high, low } = Self::of(self.high, self.low);
        if high.to_bits() as i32 <= 0 {
            Self::ZERO
        } else if low.is_sign_negative() {
            let below = f32::from_bits(high.to_bits() - 1);
            Self { high: below, low: low + (high - below) }
        } else {
            Self { high, low }
        }
    }
}
