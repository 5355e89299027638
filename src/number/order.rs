//! `f32::min` and `max` without the library routines that those call on a chip. A NaN in either place gives `b`.

#[inline]
pub const fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
pub const fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
