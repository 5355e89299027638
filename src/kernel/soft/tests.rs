//! The integer arithmetic against the host's own, on seeded inputs.

use core::array::from_fn;

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use super::{
    add_products, band,
    scalar::{Bytes, Unpacked, Whole, add, exponent, mul},
    step,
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
    let mut sums = [[0.0]];
    super::add_outer(&mut sums, &[[1e30]], &[[0.0]]);
    assert_eq!(sums, [[0.0]]);
}

#[test]
fn dot_products_are_as_good_as_the_hardware_s() {
    fn check<const N: usize>() {
        for spread in [1, 8, 30] {
            let mut next = numbers(N as u64, spread);
            for _ in 0..5_000 / N.div_ceil(8) {
                let (a, b): ([f32; N], [f32; N]) = (from_fn(|_| next()), from_fn(|_| next()));
                let exact = a.iter().zip(&b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
                let (mut weighted, mut sums, weight) = (a, [0.0; N], next().min(1.0));
                step(&mut weighted, Some(&mut sums), &[b; N], &[weight; N], true);
                assert_within(0.5 + N as f64 / 2.0, sums[N - 1], exact);
                assert_within(1.0 + N as f64 / 2.0, weighted[N - 1], exact * f64::from(weight));
            }
        }
    }
    check::<1>();
    check::<3>();
    check::<8>();
    check::<32>();
    check::<40>();
}

/// [`numbers`], of which one in five is zero.
fn sparse_numbers(seed: u64, spread: u32) -> impl FnMut() -> f32 {
    let (mut next, mut rng) = (numbers(seed, spread), Xoshiro128PlusPlus::seed_from_u64(!seed));
    move || if rng.next_u32() % 5 == 0 { 0.0 } else { next() }
}

fn random_band<const N: usize, const WIDTH: usize>(next: &mut impl FnMut() -> f32) -> [[f32; N]; WIDTH] {
    from_fn(|distance| from_fn(|from| if from + distance < N { next() } else { 0.0 }))
}

/// `got` has had one rounding, after a sum of `terms`. Zero is exact, and the ends of the range flush and saturate.
#[track_caller]
fn assert_rounded(got: f32, exact: f64, terms: usize) {
    if exact == 0.0 {
        assert_eq!(got.to_bits(), 0);
    } else if exact < f64::from(f32::MIN_POSITIVE) {
        assert!(got <= f32::MIN_POSITIVE, "{got:e} is not {exact:e}");
    } else if got >= f32::MAX {
        assert!(exact >= f64::from(f32::MAX.next_down()), "{got:e} is not {exact:e}");
    } else if got >= f32::MIN_POSITIVE || exact > f64::from(f32::MIN_POSITIVE.next_up()) {
        assert_within(0.6 + terms as f64 / 32.0, got, exact);
    }
}

#[test]
fn band_steps_round_once_over_the_whole_range() {
    fn check<const N: usize, const WIDTH: usize>() {
        for spread in [0, 1, 8, 40, 126] {
            let mut next = sparse_numbers(N as u64, spread);
            for _ in 0..20_000 / (N * WIDTH) {
                let [vector, weights, alpha]: [[f32; N]; 3] = from_fn(|_| from_fn(|_| next()));
                let [moves, old_sums] = from_fn(|_| random_band::<N, WIDTH>(&mut next));
                let [mut forward, mut weighted, mut beta] = [vector; 3];
                let mut sums = old_sums;
                band::forward_step(&vector, &mut forward, &moves, &weights);
                band::backward_step::<N, true>(&mut weighted, &mut beta, &moves, &weights, &alpha, &mut sums);

                let term =
                    |d: usize, from: usize, at: usize| f64::from(moves[d][from]) * f64::from(vector[at]);
                for i in 0..N {
                    let inflow: f64 = (0..WIDTH.min(i + 1)).map(|d| term(d, i - d, i - d)).sum();
                    assert_rounded(forward[i], inflow * f64::from(weights[i]), WIDTH);
                    let mut outflow = 0.0;
                    for d in 0..WIDTH.min(N - i) {
                        outflow += term(d, i, i + d);
                        let xi = f64::from(alpha[i]) * term(d, i, i + d);
                        assert_rounded(sums[d][i], f64::from(old_sums[d][i]) + xi, 2);
                    }
                    assert_rounded(beta[i], outflow, WIDTH);
                    assert_rounded(weighted[i], outflow * f64::from(weights[i]), WIDTH);
                }

                let [mut again, mut beta_again] = [vector; 2];
                band::backward_step::<N, false>(
                    &mut again,
                    &mut beta_again,
                    &moves,
                    &weights,
                    &alpha,
                    &mut [],
                );
                assert_eq!((again, beta_again), (weighted, beta));
            }
        }
    }
    check::<1, 1>();
    check::<5, 2>();
    check::<8, 8>();
    check::<70, 3>();
}

#[test]
#[cfg(not(microhmm_soft_float))]
fn band_steps_agree_with_the_plain_kernel() {
    use crate::kernel::{are_close, band as plain};

    let mut next = sparse_numbers(2, 30);
    for _ in 0..1_000 {
        let [vector, weights, alpha]: [[f32; 7]; 3] = from_fn(|_| from_fn(|_| next()));
        let [moves, sums] = from_fn(|_| random_band::<7, 3>(&mut next));
        let (mut got, mut expected) = ([[vector; 3], sums], [[vector; 3], sums]);
        let [[forward, weighted, beta], sums] = &mut got;
        band::forward_step(&vector, forward, &moves, &weights);
        band::backward_step::<7, true>(weighted, beta, &moves, &weights, &alpha, sums);
        let [[forward, weighted, beta], sums] = &mut expected;
        plain::forward_step(&vector, forward, &moves, &weights);
        plain::backward_step::<7, true>(weighted, beta, &moves, &weights, &alpha, sums);
        let mut pairs = got.iter().flatten().flatten().zip(expected.iter().flatten().flatten());
        assert!(pairs.all(|(&a, &b)| are_close(a, b)), "{got:?} is not {expected:?}");
    }
}

#[test]
fn products_are_added_with_one_rounding() {
    for spread in [0, 1, 14, 126] {
        let mut next = sparse_numbers(3, spread);
        for factor in [1.0, 0.25, f32::MIN_POSITIVE, 1048576.0].into_iter().cycle().take(2_000) {
            let [a, b, old]: [[f32; 5]; 3] = from_fn(|_| from_fn(|_| next()));
            let mut sums = old;
            add_products(&mut sums, &a, &b, factor);
            for i in 0..5 {
                let term = f64::from(a[i]) * f64::from(b[i]) * f64::from(factor);
                assert_rounded(sums[i], f64::from(old[i]) + term, 2);
            }
        }
    }
}

#[test]
fn square_roots_are_rounded_to_nearest() {
    for x in (f32::MIN_POSITIVE.to_bits()..=f32::MAX.to_bits()).step_by(9973).map(f32::from_bits) {
        assert_eq!(super::sqrt(x), libm::sqrtf(x), "{x}");
    }
    assert_eq!(super::sqrt(0.0), 0.0);
}
