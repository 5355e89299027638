//! The integer arithmetic against the host's own, on seeded inputs.

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use super::{
    dot,
    scalar::{Bytes, Unpacked, Whole, add, exponent, mul},
};

/// Numbers within 2^±`spread`, many of them with significands at the edges of rounding.
fn numbers(seed: u64, spread: u32) -> impl FnMut() -> f32 {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(seed);
    move || {
        let fraction = match rng.next_u32() % 4 {
            0 => rng.next_u32() % 3,
            1 => 0x7f_ffff - rng.next_u32() % 3,
            _ => rng.next_u32() >> 9,
        };
        f32::from_bits((127 - spread + rng.next_u32() % (2 * spread + 1)) << 23 | fraction)
    }
}

#[track_caller]
fn assert_within(units: f64, got: f32, exact: f64) {
    let unit = f64::from(got.next_up() - got);
    assert!((f64::from(got) - exact).abs() <= units * unit, "{got:e} is not {exact:e}");
}

#[test]
fn products_and_sums_are_rounded_to_nearest() {
    for spread in [1, 14, 60] {
        let mut next = numbers(1, spread);
        for _ in 0..100_000 {
            let (a, b, c) = (next(), next(), next());
            let product = f64::from(a) * f64::from(b);
            assert_eq!(Bytes::of(a).high_product(b), Whole::of(a).high_product(b));
            assert_within(0.5, mul(a, b), product);
            assert_within(0.5, add(a, b), f64::from(a) + f64::from(b));
            assert_within(1.0, Unpacked::new(a).mul_add(b, exponent(b), c), product + f64::from(c));
        }
    }
}

#[test]
fn the_ends_of_the_range_flush_and_saturate() {
    assert_eq!([mul(0.0, f32::MAX), mul(1e-30, 1e-30), mul(1e-40, 1e10)], [0.0; 3]);
    assert_eq!(mul(1e30, 1e30), f32::INFINITY);
    assert_eq!([add(0.0, 0.0), add(0.0, 1e-37), add(1e-37, 0.0)], [0.0, 1e-37, 1e-37]);
    assert_eq!(Unpacked::exact(0.0).mul_add(1e30, exponent(1e30), 0.0), 0.0);
}

#[test]
fn dot_products_are_as_good_as_the_hardware_s() {
    fn check<const N: usize>() {
        for spread in [1, 8, 30] {
            let mut next = numbers(N as u64, spread);
            for _ in 0..5_000 {
                let (a, b): ([f32; N], [f32; N]) =
                    (core::array::from_fn(|_| next()), core::array::from_fn(|_| next()));
                let exact = a.iter().zip(&b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
                assert_within(0.5 + N as f64 / 2.0, dot(&a.map(Unpacked::new), &b), exact);
            }
        }
    }
    check::<1>();
    check::<3>();
    check::<8>();
    check::<32>();
    check::<40>();
}
