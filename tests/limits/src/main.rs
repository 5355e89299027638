//! Runs each call that works in place on the largest models, in a thread with a 2 MB stack.
//! A call that needs more aborts the process, and the message names its thread.

use std::{hint::black_box, sync::Mutex, thread};

use microhmm::{
    Accelerated, Adaptation, Classifier, Error, Filter, FixedLag, OnlineViterbi, Restarts, ScaledRow, Status,
    Trainer, Workspace, chains, hmm,
};

const STACK: usize = 2_000_000;
const READINGS: [u16; 10] = [0, 1, 1, 2, 3, 3, 2, 1, 0, 2];
const LENGTH: usize = READINGS.len();

fn run(name: String, call: impl FnOnce() -> Result<(), Error> + Send) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().name(name.clone()).stack_size(STACK);
        assert_eq!(thread.spawn_scoped(scope, call).unwrap().join().unwrap(), Ok(()), "{name}");
    });
}

/// A `&mut` to a new static, so that its value is never on the stack.
macro_rules! in_static {
    ($type:ty = $value:expr) => {{
        static STATE: Mutex<$type> = Mutex::new($value);
        &mut *Box::leak(Box::new(STATE.lock().unwrap())) as &mut $type
    }};
    ($type:ty) => {
        in_static!($type = <$type>::new())
    };
}

macro_rules! check {
    ($name:ident, $n:literal, $m:literal, $width:literal, $k:literal $(, $accumulator:ident)?) => {{
        type Hmm = chains::Hmm<$n, $m, $width, $k>;
        type Viterbi = chains::Viterbi<$n, $m, $width, $k>;
        type Counts = chains::Counts<$n, $m, $width, $k>;
        type Adapter = chains::Adapter<$n, $m, 8, $width, $k>;
        const LITERAL: Hmm = include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
        static MODEL: Hmm = LITERAL;

        let (hmm, viterbi) = (in_static!(Hmm = LITERAL), in_static!(Viterbi = Viterbi::BLANK));
        let (counts, other_counts, adapter) = (in_static!(Counts), in_static!(Counts), in_static!(Adapter));
        let training = in_static!(chains::Training<$n, $m, $width, $k, Accelerated, Restarts>);
        let (workspace, image) = (in_static!(Workspace<16_384>), &mut vec![0; Adapter::IMAGE_LEN]);
        let (path, settings) = (&mut [0; LENGTH], Adaptation::new());
        macro_rules! call {
            ($call:expr) => {
                run(format!("{}: {}", stringify!($name), stringify!($call)), || {
                    black_box($call);
                    Ok(())
                })
            };
        }

        call!(assert!(!MODEL.likelihood(&READINGS)?.is_zero()));
        call!(MODEL.forward(&READINGS, &mut vec![ScaledRow::new(); LENGTH])?);
        call!(MODEL.backward(&READINGS, &mut vec![ScaledRow::new(); LENGTH])?);
        call!(MODEL.posteriors(&READINGS, &mut vec![[0.0; $n]; LENGTH], workspace)?);
        call!(MODEL.most_likely_states(&READINGS, path, workspace)?);
        let xi = in_static!([[[f32; $n]; $n]; LENGTH] = [[[0.0; $n]; $n]; LENGTH]);
        call!(MODEL.transition_posteriors(&READINGS, xi, workspace)?);
        call!((MODEL.stationary(), MODEL.dwell_times(), MODEL.free_parameters()));
        call!(assert!(MODEL.to_string().len() > $n * $m));

        let (filter, fixed_lag) = (in_static!(Filter<$n>), in_static!(FixedLag<$n, 4>));
        call!(READINGS.iter().try_for_each(|&reading| filter.update(&MODEL, reading))?);
        call!((filter.predict_state(&MODEL, 2)?, filter.surprise(&MODEL, 0u16)?, filter.finish(&MODEL)?));
        call!(filter.predict_symbol(&MODEL, 1)?[0]);
        call!(READINGS.iter().try_for_each(|&reading| fixed_lag.push(&MODEL, reading).map(drop))?);
        call!(fixed_lag.finish(&MODEL, drop)?);

        let online = in_static!(OnlineViterbi<$n, 4>);
        call!(viterbi.set(&MODEL));
        call!(viterbi.decode(&READINGS, path, workspace)?);
        call!(READINGS.iter().try_for_each(|&reading| online.push(viterbi, reading, drop))?);
        call!(online.finish(viterbi, drop)?);

        let (bank, classifier) = (chains::Bank::new([&MODEL; 2]), in_static!(Classifier<$n, 2>));
        call!(bank.classify(&READINGS)?);
        call!((classifier.update(&bank, 0u16)?, classifier.finish(&bank)));

        call!(counts.add(&MODEL, &READINGS, workspace)?);
        call!(other_counts.add_weighted(&MODEL, &READINGS, 0.5, workspace)?);
        call!(other_counts.add_equal_split(&READINGS)?);
        call!((counts.merge(other_counts)?, counts.decay(0.5)?));
        call!((other_counts.load(counts.save(image)?)?, other_counts.clear()));
        call!(Trainer::new().prior(&MODEL, 1.0)?.reestimate(hmm, counts));
        let trainer = Trainer::new().max_iterations(3).accelerated().restarts(2, 1);
        let is_running = |report: microhmm::Report| report.status == Status::Running;
        call!(while training.step(&trainer, hmm, &[READINGS], workspace, 100)?.is_none_or(is_running) {});
        call!((training.stop(hmm), training.reset()));
        call!(assert!(hmm.moved_since(MODEL.save(image)?)? > 0.0));
        call!((hmm.load(image)?, assert!(*hmm == MODEL)));

        call!(READINGS.iter().try_for_each(|&reading| adapter.push(hmm, &settings, reading))?);
        call!((adapter.interrupt(hmm, &settings)?, adapter.push(hmm, &settings, 0u16)?));
        call!(adapter.finish(hmm, &settings)?);
        call!((adapter.save(hmm, image)?.len(), adapter.load(hmm, image)?));
        call!((adapter.revert(hmm), adapter.reset(), assert!(*hmm == MODEL)));

        $(
            let $accumulator = in_static!(chains::Accumulator<$n, $m, 8, $width, $k>);
            call!(READINGS.iter().try_for_each(|&reading| $accumulator.push(&MODEL, reading))?);
            call!(($accumulator.finish(&MODEL, counts)?, $accumulator.reset()));
        )?
        println!("{}: every call fits", stringify!($name));
    }};
}

fn main() {
    // Clippy would take a minute over the large literals, to see the same macro again.
    #[cfg(not(clippy))]
    {
        // An accumulator has counts for each state, which for 256 dense ones is hundreds of megabytes.
        check!(most_states, 256, 1024, 0, 256);
        check!(most_symbols, 4, 65_535, 0, 4, accumulator);
        check!(left_right, 256, 4, 0, 256);
    }
    check!(chains, 256, 4, 3, 8, accumulator);
}
