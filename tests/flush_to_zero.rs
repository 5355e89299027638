//! Subnormal numbers give the same results on a processor that is set to flush them to zero.

#![cfg(target_arch = "x86_64")]

use std::{arch::asm, fmt::Debug, hint::black_box};

use microhmm::{Counts, Filter, Hmm, Trainer, Viterbi, Workspace};

const TINY: f32 = 1e-40;
type Model = Hmm<2, 3>;

/// Replaces this thread's floating-point control register, and returns what it held.
#[allow(unsafe_code, reason = "only assembly can set the register")]
fn replace_mxcsr(value: u32) -> u32 {
    let mut old = 0;
    // SAFETY: both pointers are to live words, and the callers set no reserved bit. The compiler
    // assumes the default mode, as it does in firmware that sets this one: that is what is tested.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const value) };
    old
}

#[track_caller]
fn assert_same_when_flushing<T: Debug>(work: impl Fn() -> T) {
    const DEFAULT: u32 = 0x1f80;
    const FLUSH_TO_ZERO: u32 = 1 << 15;
    const DENORMALS_ARE_ZERO: u32 = 1 << 6;

    let work: &dyn Fn() -> T = &work;
    let expected = format!("{:?}", black_box(work)());
    for mode in [FLUSH_TO_ZERO, DENORMALS_ARE_ZERO, FLUSH_TO_ZERO | DENORMALS_ARE_ZERO] {
        let old = replace_mxcsr(DEFAULT | mode);
        let (doubled, found) = (black_box(black_box(TINY) * 2.0), black_box(black_box(work)()));
        replace_mxcsr(old);
        assert_eq!(doubled, 0.0);
        assert_eq!(format!("{found:?}"), expected, "mode {mode:#x}");
    }
}

/// Symbol 2, state 1 and ending in state 0 all need a subnormal. Each row sums to `sum`.
fn model(sum: f32) -> Model {
    let (tiny, half) = black_box((TINY, sum / 2.0));
    let emission = [[half, half, tiny], [sum, tiny, 0.0]];
    Hmm::with_end([sum, tiny], [[sum, tiny], [0.0, half]], emission, [tiny, half]).unwrap()
}

const SYMBOLS: [u8; 5] = [0, 2, 1, 0, 0];

fn likelihoods() -> [[f32; 2]; 3] {
    black_box([[TINY, 0.0], [TINY, 1.0], [TINY, 2e-40]])
}

#[test]
fn making_and_loading_a_model() {
    assert_eq!(model(1.0).initial()[1], TINY);
    assert!((f64::from(model(0.98).initial()[1]) * 0.98 / 1e-40 - 1.0).abs() < 1e-4);
    for sum in [1.0, 0.98, 1.02] {
        assert_same_when_flushing(|| model(sum));
        assert_same_when_flushing(|| {
            let (mut hmm, mut image) = (model(1.01), [0; Model::IMAGE_LEN]);
            (hmm.load(model(sum).save(&mut image).unwrap()), hmm.free_parameters(), hmm.stationary(), hmm)
        });
    }
}

#[test]
fn a_negative_subnormal_is_refused() {
    assert_same_when_flushing(|| {
        let negative = black_box(-TINY);
        let entry = Hmm::new([1.0], [[1.0]], [[1.0, negative]]);
        (entry, Trainer::new().pseudo_count(negative), model(1.0).likelihood(&[[1.0, negative]]))
    });
}

#[test]
fn likelihood_and_filtering() {
    assert!(!model(1.0).likelihood(&SYMBOLS).unwrap().is_zero());
    assert_same_when_flushing(|| (model(1.0).likelihood(&SYMBOLS), model(1.0).likelihood(&likelihoods())));
    assert_same_when_flushing(|| {
        let (hmm, mut filter) = (model(1.0), Filter::new());
        SYMBOLS
            .map(|symbol| (filter.surprise(&hmm, symbol), filter.update(&hmm, symbol), filter.likelihood()))
    });
}

#[test]
fn viterbi() {
    assert_same_when_flushing(|| {
        let (viterbi, workspace) = (Viterbi::new(&model(1.0)), &mut Workspace::<512>::new());
        let (mut path, mut own_path) = ([0; 5], [0; 3]);
        let best = viterbi.decode(&SYMBOLS, &mut path, workspace);
        (best, path, viterbi.decode(&likelihoods(), &mut own_path, workspace), own_path)
    });
}

#[test]
fn the_m_step_and_training() {
    for trainer in [Trainer::new(), Trainer::new().pseudo_count(0.1).unwrap()] {
        assert_same_when_flushing(|| {
            let (mut hmm, mut counts, workspace) = (model(1.0), Counts::new(), &mut Workspace::<512>::new());
            let added = (counts.add(&hmm, &SYMBOLS, workspace), counts.add(&hmm, &likelihoods(), workspace));
            trainer.reestimate(&mut hmm, &counts);
            (added, hmm)
        });
        assert_same_when_flushing(|| {
            let mut hmm = model(1.0);
            (trainer.fit(&mut hmm, &[SYMBOLS], &mut Workspace::<512>::new()), hmm)
        });
    }
}
