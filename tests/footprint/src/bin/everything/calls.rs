//! The public entry points, in an order in which each leaves the state fit for the next.

use core::{hint::black_box, ops::ControlFlow};

use microhmm::*;

use crate::{
    D, List, M, N,
    emissions::{Combined, Own, Read},
    state::{AXES, Annotated, Form, Inputs, Kind, Mixed, Sensed, State, Subject},
};

#[repr(C)]
pub struct Call {
    /// The entry points that it calls, each as `Type::method` or as a further `method` of that type.
    names: List<u8>,
    /// The size of what it takes or builds by value, if that is large. The limit is for calls that work in place.
    own_state: usize,
    /// Returns whether it succeeded.
    run: extern "C" fn(&mut State, &Inputs) -> bool,
}

pub const ALL: &[List<Call>] = if cfg!(feature = "gaussian") {
    &[own_emissions::<[f32; D]>(), gaussians::<[f32; D]>(), monitors::<u8>(), activity::ALL]
} else if cfg!(feature = "combined") {
    &[own_emissions::<Mixed>(), own_emissions::<u8>(), combined::<Mixed>()]
} else {
    MOST
};

const MOST: &[List<Call>] = &[
    models::<u8>(),
    observations::<u8>(),
    observations::<Annotated>(),
    observations::<[f32; N]>(),
    symbols::<u8>(),
    symbols::<Annotated>(),
    results::<u8>(),
    spotting::ALL,
    #[cfg(not(feature = "chains"))]
    dense_only::<u8>(),
    own_emissions::<[f32; N]>(),
    own_emissions::<Option<[f32; N]>>(),
    own_emissions::<Labelled<f32>>(),
    signals::<u8>(),
    signals::<i16>(),
    signals::<i32>(),
    signals::<f32>(),
];

/// Defines a list of calls for any kind of input `O`. In a call, `?` reports failure.
macro_rules! calls {
    ($list:ident<$O:ident: $bound:path>($state:ident, $input:ident) {
        $($names:literal $(+ $own:ty)? => $call:expr,)*
    }) => {
        const fn $list<$O: Kind + $bound>() -> List<Call> {
            List::of(const { &[$({
                #[allow(unused_variables)]
                extern "C" fn run<$O: Kind + $bound>($state: &mut State, inputs: &Inputs) -> bool {
                    #[inline(always)]
                    fn call<$O: Kind + $bound>($state: &mut State, $input: &[$O]) -> Result<(), Error> {
                        black_box(&$call);
                        Ok(())
                    }
                    black_box(&call($state, $O::sequence(inputs))).is_ok()
                }
                Call { names: List::of($names.as_bytes()), own_state: 0 $(+ size_of::<$own>())?, run: run::<$O> }
            },)*] })
        }
    };
}

pub mod activity;
pub mod spotting;

#[inline(always)]
fn keep<T>(value: T) {
    black_box(&value);
}

#[inline(always)]
fn any<T>(value: T) -> T {
    black_box(value)
}

#[inline(always)]
fn bank<E: Emissions<N>>(model: &Model<N, Form, E>) -> generic::Bank<'_, N, Form, E, 4> {
    any(generic::Bank::new([model; 4]))
}

fn is_running(report: Report) -> bool {
    report.status == Status::Running
}

type Parameters = ([f32; N], [[f32; N]; N], [[f32; M]; N]);

calls!(models<O: Symbol>(s, input) {
    "Hmm::new" + (Parameters, Hmm<N, M>) => Hmm::new(s.initial, s.transition, s.emission),
    "Hmm::with_end" + (Parameters, [f32; N], Hmm<N, M>) => Hmm::with_end(s.initial, s.transition, s.emission, s.end),
    "Hmm::fully_connected" + Hmm<N, M> => Hmm::<N, M>::fully_connected(&mut s.rng),
    "Hmm::left_right" + Hmm<N, M> => Subject::left_right(any(1), any(true), &mut s.rng),
    "Chains::from_matrix" + (Parameters, Dense<N>) => Dense::from_matrix(s.initial, s.transition, any(Some(s.end))),
    "Chains::joined lengths moves links" + (Form, Form) => {
        let chains = s.model.transitions();
        Form::joined(s.initial, any(chains.lengths()), any(chains.moves()), any(chains.links()), s.model.end())?
    },
    "Categorical::new" + (Parameters, Categorical<N, M>) => Categorical::new(s.emission)?,
    "Categorical::probabilities" + [[f32; M]; N] => s.model.emissions().probabilities(),
    "Categorical::expected reestimate" + (Parameters, Categorical<N, M>) =>
        any(*s.model.emissions()).reestimate(&any(s.model.emissions().expected())),
    "Hmm::from_parts transitions emissions" + Subject => Model::from_parts(*s.model.transitions(), *s.model.emissions()),
    "Hmm::convert" + (Hmm<N, M>, Subject) => (s.model.convert::<0, N>()?, s.model.convert::<2, 3>()),
    "Hmm::initial transition end" => (s.model.initial(), s.model.transition(), s.model.end()),
    "Hmm::emission" + [[f32; M]; N] => s.model.emission(),
    "Hmm::eq" => s.model == s.hmm,
    "Hmm::sample" => s.model.sample(&mut s.rng).take(input.len()).for_each(keep),
    "Hmm::free_parameters aic bic dwell_times" => (
        s.model.free_parameters(),
        s.model.aic(s.probability),
        s.model.bic(s.probability, input.len()),
        s.model.dwell_times(),
    ),
    "Hmm::times_to_end" => s.model.times_to_end(),
    "Trainer::freeze_states" => s.trainer.freeze_states(any(1..2))?,
    "Adaptation::freeze_states" => s.adaptation.freeze_states(any(1..2))?,
    "Trainer::check" => s.trainer.check()?,
    "Adaptation::check" => s.adaptation.check()?,
    "Hmm::stationary" => s.model.stationary(),
    "Bank::new priors reject_below priors_and_threshold" =>
        bank(&s.model).priors(any([1.0; 4]))?.reject_below(any(-2.0))?.priors_and_threshold(),
    "Viterbi::new" + Viterbi<N, M> => chains::Viterbi::new(&s.model),
    "Viterbi::set" => s.viterbi.set(&s.model),
    "Trainer::new max_iterations tolerance freeze pseudo_count floor" => Trainer::new()
        .max_iterations(any(2))
        .tolerance(any(0.0))
        .freeze(any(Group::End))
        .pseudo_count(any(0.1))?
        .floor(any(1e-6))?,
    "Adaptation::new no_forgetting half_life freeze paused pull floor" => any(Adaptation::new().no_forgetting())
        .half_life(any(100))
        .freeze(any(Group::End))
        .paused(any(false))
        .pull(any(1.0))?
        .floor(any(1e-6))?,
});

calls!(observations<O: Observation<N>>(s, input) {
    "Hmm::likelihood" => s.probability = s.model.likelihood(input)?,
    "Hmm::forward" => s.model.forward(input, any(&mut s.rows[..]))?,
    "Hmm::backward" => s.model.backward(input, any(&mut s.rows[..]))?,
    "Hmm::posteriors" => s.model.posteriors(input, any(&mut s.gamma[..]), &mut s.workspace)?,
    "Hmm::most_likely_states" => s.model.most_likely_states(input, any(&mut s.path[..]), &mut s.workspace)?,
    "Hmm::transition_posteriors" => s.model.transition_posteriors(input, any(&mut s.xi[..]), &mut s.workspace)?,
    "Viterbi::decode" => s.viterbi.decode(input, any(&mut s.path[..]), &mut s.workspace)?,
    "Filter::update" => for &o in input { s.filter.update(&s.model, o)? },
    "Filter::surprise" => for &o in input { keep(s.filter.surprise(&s.model, o)?) },
    "Filter::update_with_surprise" => for &o in input { keep(s.filter.update_with_surprise(&s.model, o)?) },
    "Filter::belief likelihood position" => (s.filter.belief(), s.filter.likelihood(), s.filter.position()),
    "Filter::predict_state" => s.filter.predict_state(&s.model, any(3))?,
    "Filter::time_to_change time_to_end" => (s.filter.time_to_change(&s.model), s.filter.time_to_end(&s.model)),
    "Filter::skip" => s.filter.skip(&s.model, any(600), &mut s.workspace)?,
    "Filter::predict_symbol" => s.filter.predict_symbol(&s.model, any(3))?,
    "Filter::finish" => s.filter.finish(&s.model)?,
    "FixedLag::push" => for &o in input { keep(s.fixed_lag.push(&s.model, o)?) },
    "FixedLag::finish" => s.fixed_lag.finish(&s.model, keep)?,
    "OnlineViterbi::push" => for &o in input { s.online.push(&s.viterbi, o, keep)? },
    "OnlineViterbi::finish" => s.online.finish(&s.viterbi, keep)?,
    "Bank::classify" => bank(&s.model).classify(input)?,
    "Classifier::update" => for &o in input { s.classifier.update(&bank(&s.model), o)? },
    "Classifier::verdict position" => (s.classifier.verdict(&bank(&s.model)), s.classifier.position()),
    "Classifier::finish" => s.classifier.finish(&bank(&s.model)),
    "Counts::add" => s.counts.add(&s.model, input, &mut s.workspace)?,
    "Counts::add_weighted" => s.other_counts.add_weighted(&s.model, input, any(0.5), &mut s.workspace)?,
    "Trainer::fit" + Training<N, M> => s.trainer.fit(&mut s.hmm, any(&[input][..]), &mut s.workspace)?,
    "Trainer::fit_with" + Training<N, M> => {
        let progress = |_: &Report| any(ControlFlow::Continue(()));
        s.trainer.fit_with(&mut s.hmm, any(&[input][..]), &mut s.workspace, progress)?
    },
    "Training::step" => {
        let trainer = s.trainer.prior(&s.model, any(1.0))?;
        while s.training.step(&trainer, &mut s.hmm, any(&[input][..]), &mut s.workspace, any(50))?.is_none() {}
    },
});

calls!(symbols<O: Symbol>(s, input) {
    "Counts::add_equal_split" => s.other_counts.add_equal_split(input)?,
    "Hmm::equal_split" + (Counts<N, M>, Hmm<N, M>) =>
        Subject::equal_split(any(1), any(true), any(&[input][..])),
    "Hmm::split_into_styles" + Counts<N, M> => s.hmm.split_into_styles(any(1), any(2), any(&[input][..]))?,
    "Accumulator::push" => for &o in input { s.accumulator.push(&s.model, o)? },
    "Accumulator::finish" => s.accumulator.finish(&s.model, &mut s.counts)?,
    "Adapter::push" => for &o in input { s.adapter.push(&mut s.hmm, &s.adaptation, o)? },
    "Adapter::learn" => s.adapter.learn(&mut s.hmm, &s.adaptation)?,
    "Adapter::record room" => for &o in input.iter().take(s.adapter.room()) {
        s.adapter.record(&s.hmm, &s.adaptation, o)?
    },
    "Adapter::finish" => s.adapter.finish(&mut s.hmm, &s.adaptation)?,
});

calls!(results<O: Symbol>(s, input) {
    "Filter::update" => (
        s.filter.update(&s.model, any(0u16))?,
        s.filter.update(&s.model, any(0u32))?,
        s.filter.update(&s.model, any(&0usize))?,
    ),
    "Trainer::accelerated restarts" => {
        let trainer = s.trainer.max_iterations(any(4)).accelerated().restarts(any(1), any(1));
        let (hmm, workspace, sequences) = (&mut s.hmm, &mut s.workspace, &[input]);
        while s.thorough.step(&trainer, hmm, any(&sequences[..]), workspace, any(50))?.is_none_or(is_running) {}
    },
    "Training::stop" => s.thorough.stop(&mut s.hmm),
    "Adapter::filter counts belief score" =>
        (s.adapter.filter(), s.adapter.counts(), s.adapter.belief(), s.adapter.score()),
    "Adapter::interrupt" => {
        s.adapter.record(&s.hmm, &s.adaptation, any(0u8))?;
        s.adapter.interrupt(&mut s.hmm, &s.adaptation)?
    },
    "Probability::ln ln_ratio to_f32 is_zero mul cmp" => {
        let (p, q) = (s.probability, any(s.probability));
        (p.ln(), p.ln_ratio(q), p.to_f32(), p.is_zero(), p * q, p.cmp(&q))
    },
    "ScaledRow::scaled scale get" => (s.rows[0].scaled(), s.rows[0].scale(), s.rows[0].get(any(1))),
    "Counts::merge" => s.counts.merge(&s.other_counts)?,
    "Counts::decay" => s.counts.decay(any(0.5))?,
    "Counts::initial moves links end" => (s.counts.initial(), s.counts.moves(), s.counts.links(), s.counts.end()),
    "Counts::emission" + [[f32; M]; N] => s.counts.emission(),
    "Trainer::reestimate prior" => s.trainer.prior(&s.model, any(1.0))?.reestimate(&mut s.hmm, &s.counts),
    "Hmm::save" => s.hmm.save(any(&mut s.image[..]))?,
    "Hmm::load" => s.hmm.load(any(&s.image[..]))?,
    "Counts::save" => s.counts.save(any(&mut s.image[..]))?,
    "Counts::load" => s.counts.load(any(&s.image[..]))?,
    "Adapter::save" => s.adapter.save(&s.hmm, any(&mut s.image[..]))?,
    "Adapter::load" => s.adapter.load(&mut s.hmm, any(&s.image[..]))?,
    "Hmm::moved_since" => s.model.moved_since(any(&s.image[..]))?,
    "Counts::clear" => s.counts.clear(),
    "Adapter::revert" => s.adapter.revert(&mut s.hmm),
    "Adapter::reset" => s.adapter.reset(),
    "Accumulator::reset" => s.accumulator.reset(),
    "Training::reset" => s.training.reset(),
    "FixedLag::reset" => s.fixed_lag.reset(),
    "OnlineViterbi::reset" => s.online.reset(),
});

#[cfg(not(feature = "chains"))]
calls!(dense_only<O: Symbol>(s, input) {
    "Counts::transition" => s.counts.transition(),
});

calls!(own_emissions<O: Read>(s, input) {
    "Hmm::likelihood" => O::own(&mut s.own).model.likelihood(input)?,
    "Hmm::forward" => O::own(&mut s.own).model.forward(input, any(&mut s.rows[..]))?,
    "Hmm::backward" => O::own(&mut s.own).model.backward(input, any(&mut s.rows[..]))?,
    "Hmm::posteriors" => O::own(&mut s.own).model.posteriors(input, any(&mut s.gamma[..]), &mut s.workspace)?,
    "Filter::update" => for &o in input { s.filter.update(&O::own(&mut s.own).model, o)? },
    "Filter::belief finish" => (s.filter.belief(), s.filter.finish(&O::own(&mut s.own).model)?),
    "Hmm::free_parameters" => O::own(&mut s.own).model.free_parameters(),
    "Viterbi::new" + Own<O::Emissions> => generic::Viterbi::new(&O::own(&mut s.own).model),
    "Viterbi::set" => {
        let Own { model, viterbi, .. } = O::own(&mut s.own);
        viterbi.set(model)
    },
    "Viterbi::decode" => O::own(&mut s.own).viterbi.decode(input, any(&mut s.path[..]), &mut s.workspace)?,
    "OnlineViterbi::push" => for &o in input { s.online.push(&O::own(&mut s.own).viterbi, o, keep)? },
    "OnlineViterbi::finish" => s.online.finish(&O::own(&mut s.own).viterbi, keep)?,
    "FixedLag::push" => for &o in input { keep(s.fixed_lag.push(&O::own(&mut s.own).model, o)?) },
    "FixedLag::finish" => s.fixed_lag.finish(&O::own(&mut s.own).model, keep)?,
    "Bank::classify" => bank(&O::own(&mut s.own).model).classify(input)?,
    "Accumulator::push finish" => {
        let Own { model, accumulator, counts, .. } = O::own(&mut s.own);
        for &o in input { accumulator.push(model, o)? }
        accumulator.finish(model, counts)?
    },
    "Training::step" => {
        let Own { model, learner, training, .. } = O::own(&mut s.own);
        let trainer = s.trainer.prior(model, any(1.0))?.accelerated().restarts(any(1), any(1));
        while training.step(&trainer, learner, any(&[input][..]), &mut s.workspace, any(50))?.is_none_or(is_running) {}
    },
    "Adapter::push finish" => {
        let Own { learner, adapter, .. } = O::own(&mut s.own);
        for &o in input { adapter.push(learner, &s.adaptation, o)? }
        adapter.finish(learner, &s.adaptation)?
    },
    "Adapter::revert" => {
        let Own { learner, adapter, .. } = O::own(&mut s.own);
        adapter.revert(learner)
    },
});

calls!(gaussians<O: Read>(s, input) {
    "Hmm::new" + (Gaussian<N, D>, Hmm<N, D>) =>
        gaussian::Hmm::<N, D>::new(s.initial, any([[1.0 / N as f32; N]; N]), any([[0.0; D]; N]), any([[1.0; D]; N])),
    "Gaussian::new means deviations" + Gaussian<N, D> => {
        let emissions = reals(s).model.emissions();
        Gaussian::new(emissions.means(), emissions.deviations())?
    },
    "Hmm::means deviations" => {
        let model = &reals(s).model;
        (model.means(), model.deviations())
    },
    "Hmm::sample" => <[f32; D]>::own(&mut s.own).model.sample(&mut s.rng).take(input.len()).for_each(keep),
    "Hmm::k_means" + Hmm<N, D> => gaussian::Hmm::<N, D>::k_means(any(&[[[0.5; D], [2.0; D], [7.0; D]]][..]), &mut s.rng)?,
    "Hmm::equal_split" + Hmm<N, D> =>
        Model::<N, Form, Gaussian<N, D>>::equal_split(any(1), any(true), any(&[[[0.5; D]; N]][..]))?,
    "Adapter::save" => {
        let Own { learner, adapter, .. } = <[f32; D]>::own(&mut s.own);
        adapter.save(learner, any(&mut s.image[..]))?
    },
    "Adapter::load" => {
        let Own { learner, adapter, .. } = <[f32; D]>::own(&mut s.own);
        adapter.load(learner, any(&s.image[..]))?
    },
    "Hmm::save load" => {
        let learner = &mut <[f32; D]>::own(&mut s.own).learner;
        learner.load(learner.save(any(&mut s.image[..]))?)?
    },
    "Counts::save load decay" => {
        let counts = &mut <[f32; D]>::own(&mut s.own).counts;
        (counts.load(counts.save(any(&mut s.image[..]))?)?, counts.decay(any(0.5))?)
    },
});

fn reals(state: &mut State) -> &mut Own<Gaussian<N, D>> {
    <[f32; D]>::own(&mut state.own)
}

calls!(combined<O: Read>(s, input) {
    "Weighted::new weight inner" + Combined => {
        let weighted = Mixed::own(&mut s.own).model.emissions();
        Weighted::new(weighted.weight(), *weighted.inner())?
    },
    "Tied::new ties inner" + Combined => {
        let tied = &Mixed::own(&mut s.own).model.emissions().inner().0;
        Tied::<N, 2, _>::new(*tied.ties(), *tied.inner())?
    },
    "Compact::new codes from_codes" + Compact<N, M> => Compact::from_codes(any(Compact::new(s.model.emissions()).codes()))?,
    "Hmm::compact" + Subject => s.model.compact(),
    "Hmm::sample" => {
        Mixed::own(&mut s.own).model.sample(&mut s.rng).take(input.len()).for_each(keep);
        u8::own(&mut s.own).model.sample(&mut s.rng).take(input.len()).for_each(keep)
    },
    "Adapter::save load" => {
        let Own { learner, adapter, .. } = Mixed::own(&mut s.own);
        adapter.save(learner, any(&mut s.image[..]))?;
        adapter.load(learner, any(&s.image[..]))?
    },
    "Hmm::save load" => {
        let learner = &mut u8::own(&mut s.own).learner;
        learner.load(learner.save(any(&mut s.image[..]))?)?
    },
});

calls!(signals<R: Sensed>(s, input) {
    "Quantiser::new with_hysteresis cuts hysteresis" => {
        let quantiser = &R::signals(&mut s.signals).quantiser;
        Quantiser::new(*quantiser.cuts())?.with_hysteresis(quantiser.hysteresis())?
    },
    "Quantiser::symbol" => for &r in input { keep(R::signals(&mut s.signals).quantiser.symbol(r)) },
    "Latch::update" => for &r in input { keep(s.latch.update(&R::signals(&mut s.signals).quantiser, r)) },
    "Quantiser::save" => R::signals(&mut s.signals).quantiser.save(any(&mut s.image[..]))?,
    "Quantiser::load" => R::signals(&mut s.signals).quantiser.load(any(&s.image[..]))?,
    "Codebook::new centres" => Codebook::new(*R::signals(&mut s.signals).codebook.centres())?,
    "Codebook::symbol" => for &r in input { keep(R::signals(&mut s.signals).codebook.symbol(&any([r; AXES]))) },
    "Codebook::save" => R::signals(&mut s.signals).codebook.save(any(&mut s.image[..]))?,
    "Codebook::load" => R::signals(&mut s.signals).codebook.load(any(&s.image[..]))?,
    "Codebook::from_readings" + Codebook<R, M, AXES> =>
        Codebook::<R, M, AXES>::from_readings(any(&R::signals(&mut s.signals).points[..]), &mut s.rng)?,
    "Codebook::with_scales" => R::signals(&mut s.signals).codebook.clone().with_scales(any([2.0; AXES]))?,
    "ScaledCodebook::symbol centres scales" => {
        let scaled = &R::signals(&mut s.signals).scaled;
        (input.iter().for_each(|&r| keep(scaled.symbol(&any([r; AXES])))), scaled.centres(), scaled.scales())
    },
    "ScaledCodebook::save" => R::signals(&mut s.signals).scaled.save(any(&mut s.image[..]))?,
    "ScaledCodebook::load" => R::signals(&mut s.signals).scaled.load(any(&s.image[..]))?,
    "ScaledCodebook::from_readings" + ScaledCodebook<R, M, AXES> =>
        ScaledCodebook::<R, M, AXES>::from_readings(any(&R::signals(&mut s.signals).points[..]), &mut s.rng)?,
    "Quantiser::from_readings" =>
        Quantiser::<R, { M - 1 }>::from_readings(any(R::signals(&mut s.signals).points.as_flattened_mut()))?,
});

calls!(monitors<O: Symbol>(s, input) {
    "Monitor::update" => for &o in input { keep(s.monitors.0.update(o)?) },
    // More levels than states, so that some merge.
    "Monitor::update" => for t in 0..400 { keep(s.monitors.1.update(any([(t / 9 % 23 * (t / 9 % 23)) as f32; D]))?) },
    "Monitor::freeze is_frozen is_ready event state levels" => {
        s.monitors.1.freeze();
        let monitor = any(&s.monitors.1);
        keep((monitor.is_frozen(), monitor.is_ready(), monitor.event(), monitor.state()));
        monitor.levels().for_each(keep)
    },
    "Monitor::accept" => (s.monitors.0.accept(), s.monitors.1.accept()),
    "Monitor::thaw learn_for" => (s.monitors.1.thaw(), s.monitors.1.learn_for(any(10))),
    "Monitor::save" => s.monitors.0.save(any(&mut s.image[..]))?,
    "Monitor::load" => s.monitors.0.load(any(&s.image[..]))?,
    "Monitor::save" => s.monitors.1.save(any(&mut s.image[..]))?,
    "Monitor::load" => s.monitors.1.load(any(&s.image[..]))?,
    "Monitor::reset" => (s.monitors.0.reset(), s.monitors.1.reset()),
});
