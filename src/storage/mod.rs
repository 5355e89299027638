//! Keeping models and what they have learnt: as images on a device, and through serde elsewhere.

mod image;
#[cfg(feature = "serde")]
mod interchange;

pub use image::Storable;
