//! The jobs beyond those that the baseline has.

use core::{array, hint::black_box, ops::Range};

use microhmm::{
    activity::{Activity, DelayedTracker, Tracker},
    *,
};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

use crate::{
    LONGEST, M, N, ONE_ITERATION, State,
    inputs::{Inputs, Series},
};

const BLOCK: usize = 64;
const LAG: usize = 6;
const CLASSES: usize = 4;
const AXES: usize = 3;
/// The distance between the readings of neighbouring symbols.
const BIN: i16 = 100;

const ADAPTATION: Adaptation = Adaptation::new().half_life(2_000);
const FIVE_ITERATIONS: Trainer = ONE_ITERATION.max_iterations(5);

pub struct MoreInputs {
    classes: [Hmm<N, M>; CLASSES],
    gestures: [Hmm<N, M>; CLASSES],
    spotting: Spotting<CLASSES>,
    activity: Activity<N, 2, Categorical<N, M>>,
    quantiser: Quantiser<i16, { M - 1 }>,
    codebook: Codebook<i16, M, AXES>,
    likelihoods: Series<[f32; N]>,
    logarithms: Series<[f32; N]>,
    log_viterbi: generic::Viterbi<N, Dense<N>, LogLikelihoods>,
    gappy: Series<Option<u8>>,
    labelled: Series<Labelled<u8>>,
    points: Series<[i16; AXES]>,
}

impl MoreInputs {
    pub fn new(hmm: &Hmm<N, M>, samples: &[(usize, u8); LONGEST]) -> Self {
        let emission = hmm.emission();
        let logarithms: [_; M] = array::from_fn(|symbol| emission.map(|row| libm::logf(row[symbol])));
        let point = |symbol: usize| array::from_fn(|axis| (symbol * (2 * axis + 1) % M) as i16 * BIN);
        let noise = |t: usize| (t * 37 % BIN as usize) as i16 - BIN / 2;
        let cuts = array::from_fn(|cut| cut as i16 * BIN + BIN / 2);
        let symbols = samples.map(|(_, symbol)| symbol);
        let strokes: [_; CLASSES] = array::from_fn(|class| &symbols[class * 4 * N..][..4 * N]);
        let gestures = strokes.map(|stroke| Hmm::equal_split(1, true, &[stroke]).unwrap());
        Self {
            spotting: Spotting::learn(&Bank::new(gestures.each_ref()), strokes.into_iter().enumerate())
                .unwrap(),
            gestures,
            classes: array::from_fn(|class| Hmm::fully_connected(rng(class as u64))),
            activity: Activity::new([N / 2, N - N / 2], *hmm.emissions()).unwrap(),
            quantiser: Quantiser::new(cuts).unwrap().with_hysteresis(BIN / 10).unwrap(),
            codebook: Codebook::new(array::from_fn(point)).unwrap(),
            likelihoods: Series::new(|t| emission.map(|row| row[usize::from(samples[t].1)])),
            logarithms: Series::new(|t| logarithms[usize::from(samples[t].1)]),
            log_viterbi: generic::Viterbi::new(&Model::from_parts(*hmm.transitions(), LogLikelihoods)),
            gappy: Series::new(|t| (t % 100 != 99).then_some(samples[t].1)),
            labelled: Series::new(|t| Labelled {
                symbol: samples[t].1,
                state: (t % 2 == 0).then_some(samples[t].0),
            }),
            points: Series::new(|t| point(samples[t].1.into()).map(|centre| centre + noise(t))),
        }
    }

    pub fn select(&mut self, selection: Range<usize>) {
        self.likelihoods.select(selection.clone());
        self.logarithms.select(selection.clone());
        self.gappy.select(selection.clone());
        self.labelled.select(selection.clone());
        self.points.select(selection);
    }

    #[inline(always)]
    fn bank(&self) -> Bank<'_, N, M, CLASSES> {
        Bank::new(self.classes.each_ref())
    }
}

pub struct More {
    counts: Counts<N, M>,
    training: Training<N, M>,
    accumulator: Accumulator<N, M, BLOCK>,
    adapter: Adapter<N, M, BLOCK>,
    fixed_lag: FixedLag<N, LAG>,
    online: OnlineViterbi<N, BLOCK>,
    classifier: Classifier<N, CLASSES>,
    spotter: Spotter<N, CLASSES, 32>,
    tracker: Tracker<N>,
    delayed: DelayedTracker<N, LAG>,
    monitor: gaussian::Monitor<N, AXES>,
    symbol_monitor: Monitor<M>,
    latch: Latch,
    small: Workspace<1024>,
    image: [u8; Adapter::<N, M, BLOCK>::IMAGE_LEN],
    levels: [i16; LONGEST],
    rows: [ScaledRow<N>; LONGEST],
    gamma: [[f32; N]; LONGEST],
}

fn rng(seed: u64) -> Xoshiro128PlusPlus {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

/// The selected symbols, and as many outputs.
#[inline(always)]
fn paired<'a, T>(symbols: &'a Series<u8>, outputs: &'a mut [T]) -> (&'a [u8], &'a mut [T]) {
    (symbols.selected(), &mut outputs[..symbols.selected().len()])
}

#[inline(always)]
fn keep<T>(value: T) {
    black_box(&value);
}

// Whole sequences.
jobs! { |inputs, state|
    E_STEP => keep(state.more.counts.add(&inputs.hmm, inputs.readings.selected(), &mut state.workspace)?),
    SMALL_E_STEP => keep(state.more.counts.add(&inputs.hmm, inputs.readings.selected(), &mut state.more.small)?),
    GAPPY_E_STEP => keep(state.more.counts.add(&inputs.hmm, inputs.more.gappy.selected(), &mut state.workspace)?),
    LABELLED_E_STEP =>
        keep(state.more.counts.add(&inputs.hmm, inputs.more.labelled.selected(), &mut state.workspace)?),
    OWN_E_STEP => keep(state.more.counts.add(&inputs.hmm, inputs.more.likelihoods.selected(), &mut state.workspace)?),
    OWN_LIKELIHOOD => inputs.hmm.likelihood(inputs.more.likelihoods.selected())?.ln(),
    OWN_VITERBI => {
        let likelihoods = inputs.more.likelihoods.selected();
        inputs.viterbi.decode(likelihoods, &mut state.path[..likelihoods.len()], &mut state.workspace)?.ln()
    },
    LOG_VITERBI => {
        let MoreInputs { log_viterbi, logarithms, .. } = &inputs.more;
        log_viterbi.decode(logarithms.selected(), &mut state.path[..logarithms.selected().len()], &mut state.workspace)?.ln()
    },
    SMALL_VITERBI => {
        let (symbols, path) = paired(&inputs.readings, &mut state.path);
        inputs.viterbi.decode(symbols, path, &mut state.more.small)?.ln()
    },
    FORWARD => {
        let (symbols, alpha) = paired(&inputs.readings, &mut state.more.rows);
        keep(inputs.hmm.forward(symbols, alpha)?)
    },
    BACKWARD => {
        let (symbols, beta) = paired(&inputs.readings, &mut state.more.rows);
        keep(inputs.hmm.backward(symbols, beta)?)
    },
    POSTERIORS => {
        let (symbols, gamma) = paired(&inputs.readings, &mut state.more.gamma);
        keep(inputs.hmm.posteriors(symbols, gamma, &mut state.workspace)?)
    },
    ACTIVITY_DECODE => {
        let (symbols, path) = paired(&inputs.readings, &mut state.path);
        keep(inputs.more.activity.decode(symbols, path, &mut state.workspace)?)
    },
    CLASSIFY => keep(inputs.more.bank().classify(inputs.readings.selected())?),
    PLAIN_FIT => keep(FIVE_ITERATIONS.fit(&mut inputs.hmm, &[inputs.readings.selected()], &mut state.workspace)?),
    STEPPED_FIT => {
        let (training, sequences) = (&mut state.more.training, [inputs.readings.selected()]);
        while training
            .step(&FIVE_ITERATIONS, &mut inputs.hmm, &sequences, &mut state.workspace, black_box(100))?
            .is_none_or(|report| report.status == Status::Running)
        {}
    },
    ACCELERATED_FIT =>
        keep(FIVE_ITERATIONS.accelerated().fit(&mut inputs.hmm, &[inputs.readings.selected()], &mut state.workspace)?),
    RESTARTED_FIT =>
        keep(FIVE_ITERATIONS.restarts(1, 1).fit(&mut inputs.hmm, &[inputs.readings.selected()], &mut state.workspace)?),
    EQUAL_SPLIT => keep(Hmm::<N, M>::equal_split(1, true, &[inputs.readings.selected()])?),
    CHOOSE_CUTS => {
        let points = inputs.more.points.selected();
        let levels = &mut state.more.levels[..points.len()];
        levels.iter_mut().zip(points).for_each(|(level, point)| *level = point[0]);
        keep(Quantiser::<i16, { M - 1 }>::from_readings(levels)?)
    },
    K_MEANS => keep(Codebook::<i16, M, AXES>::from_readings(inputs.more.points.selected(), rng(1))?),
}

// One reading at a time.
jobs! { |inputs, state|
    OWN_FILTER_UPDATE => state.filter.update(&inputs.hmm, inputs.more.likelihoods.current)?,
    BELIEF => keep(state.filter.belief()),
    SURPRISE => state.filter.surprise(&inputs.hmm, inputs.readings.current)?,
    UPDATE_WITH_SURPRISE => state.filter.update_with_surprise(&inputs.hmm, inputs.readings.current)?,
    PREDICT_STATE => keep(state.filter.predict_state(&inputs.hmm, black_box(1))?),
    PREDICT_SYMBOL => keep(state.filter.predict_symbol(&inputs.hmm, black_box(10))?),
    FIXED_LAG => keep(state.more.fixed_lag.push(&inputs.hmm, inputs.readings.current)?),
    ONLINE_VITERBI => state.more.online.push(&inputs.viterbi, inputs.readings.current, keep)?,
    ACCUMULATE => state.more.accumulator.push(&inputs.hmm, inputs.readings.current)?,
    ACCUMULATOR_FINISH => keep(state.more.accumulator.finish(&inputs.hmm, &mut state.more.counts)?),
    ADAPT => state.more.adapter.push(&mut inputs.hmm, black_box(&ADAPTATION), inputs.readings.current)?,
    ADAPTER_RECORD => state.more.adapter.record(&inputs.hmm, black_box(&ADAPTATION), inputs.readings.current)?,
    LEARN => state.more.adapter.learn(&mut inputs.hmm, black_box(&ADAPTATION))?,
    LEARN_IF_FULL => if state.more.adapter.room() == 0 {
        state.more.adapter.learn(&mut inputs.hmm, black_box(&ADAPTATION))?
    },
    CLASSIFIER_UPDATE => state.more.classifier.update(&inputs.more.bank(), inputs.readings.current)?,
    SPOTTER_UPDATE => {
        let bank = Bank::new(inputs.more.gestures.each_ref());
        keep(state.more.spotter.update(&bank, &inputs.more.spotting, inputs.readings.current)?)
    },
    TRACKER_UPDATE => keep(state.more.tracker.update(&inputs.more.activity, inputs.readings.current)?),
    DELAYED_TRACKER => keep(state.more.delayed.push(&inputs.more.activity, inputs.readings.current)?),
    MONITOR => keep(state.more.monitor.update(inputs.more.points.current.map(f32::from))?),
    STEADY_MONITOR => {
        let level = 10 * BIN * i16::from(inputs.readings.current % 3);
        keep(state.more.monitor.update(inputs.more.points.current.map(|point| (level + (point + BIN / 2) % BIN).into()))?)
    },
    SYMBOL_MONITOR => keep(state.more.symbol_monitor.update(inputs.readings.current)?),
    QUANTISE => keep(inputs.more.quantiser.symbol(inputs.more.points.current[0])),
    LATCH => keep(state.more.latch.update(&inputs.more.quantiser, inputs.more.points.current[0])),
    NEAREST_CENTRE => keep(inputs.more.codebook.symbol(&inputs.more.points.current)),
}

// Calls whose cost has nothing to do with the length.
jobs! { |inputs, state|
    MAKE_TINY => inputs.more.likelihoods.first_selected()[0] = 1e-37,
    M_STEP => Trainer::new().reestimate(&mut inputs.hmm, &state.more.counts),
    VITERBI_NEW => keep(Viterbi::new(&inputs.hmm)),
    VERDICT => keep(state.more.classifier.verdict(&inputs.more.bank())),
    SHORT_GAP => state.filter.skip(&inputs.hmm, black_box(1_000), &mut state.workspace)?,
    LONG_GAP => state.filter.skip(&inputs.hmm, black_box(1_000_000), &mut state.workspace)?,
    TIME_TO_CHANGE => state.more.tracker.time_to_change(&inputs.more.activity),
    TIME_TO_END => state.more.tracker.time_to_end(&inputs.more.activity),
    STATIONARY => keep(inputs.hmm.stationary()),
    BIC => inputs.hmm.bic(state.filter.likelihood(), inputs.readings.selected().len()),
    SAVE_MODEL => keep(inputs.hmm.save(&mut state.more.image)?),
    LOAD_MODEL => inputs.hmm.load(&state.more.image)?,
    SAVE_ADAPTER => keep(state.more.adapter.save(&inputs.hmm, &mut state.more.image)?),
    LOAD_ADAPTER => state.more.adapter.load(&mut inputs.hmm, &state.more.image)?,
}
