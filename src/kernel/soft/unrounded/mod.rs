//! Products and their sums, kept in a word and rounded once. Zeros are exact, and factors may have any size.

cfg_if::cfg_if! {
    if #[cfg(target_arch = "arm")] {
        mod thumb;
        pub use thumb::{add_shifted_products, sum_into, sum_out_of};
    } else {
        mod plain;
        pub use plain::{add_shifted_products, sum_into, sum_out_of};
    }
}

/// A term with exponents more than this far below an f32's is under half of its last place.
const FELT_BITS: i32 = 24;
