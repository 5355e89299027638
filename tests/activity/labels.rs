//! A row's label allows a whole chain in every algorithm, and results add up by label.

use std::array::from_fn;

use microhmm::{
    Error, Filter,
    activity::{Activity, DelayedTracker, Tracker},
    chains,
};
use rand_core::Rng;

use crate::{
    LABEL_OF, Room, random_model,
    support::{
        assert_near,
        data::{Choice, walk},
        families::seeded,
        sampled,
    },
};

fn by_label(states: [f32; 6]) -> [f32; 3] {
    [states[..3].iter().sum(), states[3] + states[4], states[5]]
}

#[test]
fn a_label_is_the_same_as_zero_likelihood_outside_its_chain() -> Result<(), Error> {
    let (rng, workspace) = (&mut seeded(5), &mut Room::new());
    for _ in 0..30 {
        let hmm = random_model(0.3, true, rng);
        let activity = Activity::from_model(hmm.clone());
        let (mut rows, mut masked) = (Vec::new(), Vec::<[f32; 6]>::new());
        for (state, symbol) in walk(&hmm, Choice::Likely, seeded(rng.next_u64())).take(70) {
            let label = rng.next_u32().is_multiple_of(2).then_some(LABEL_OF[usize::from(state)]);
            let allows = |state: usize| label.is_none_or(|label| label == LABEL_OF[state]);
            rows.push(activity.row(symbol, label)?);
            masked.push(from_fn(|state| {
                if allows(state) { hmm.emission()[state][usize::from(symbol)] } else { 0.0 }
            }));
        }
        let (decoder, mut path) = (chains::Viterbi::new(&hmm), [0; 70]);
        let best = decoder.decode(&rows, &mut path, workspace)?;
        assert!(path.iter().zip(&masked).all(|(&state, masked)| masked[usize::from(state)] > 0.0));
        assert!(best.ln_ratio(decoder.decode(&masked, &mut path, workspace)?).abs() < 1e-3);

        let (mut batch, mut streamed) = (chains::Counts::new(), chains::Counts::new());
        assert!(batch.add(&hmm, &rows, workspace)?.ln_ratio(hmm.likelihood(&masked)?).abs() < 1e-3);
        let mut accumulator = chains::Accumulator::<6, 4, 16, 2, 3>::new();
        rows.iter().try_for_each(|&row| accumulator.push(&hmm, row))?;
        accumulator.finish(&hmm, &mut streamed)?;
        assert_near(streamed.emission().as_flattened(), batch.emission().as_flattened(), 1e-3);
    }
    Ok(())
}

#[test]
fn beliefs_are_sums_over_each_chain() -> Result<(), Error> {
    let (rng, workspace) = (&mut seeded(6), &mut Room::new());
    let hmm = random_model(0.3, false, rng);
    let (activity, symbols) = (Activity::from_model(hmm.clone()), sampled(&hmm, 40, rng));
    let (mut filter, mut tracker, mut later) = (Filter::new(), Tracker::new(), DelayedTracker::<6, 5>::new());
    let (mut gamma, mut beliefs) = ([[0.0; 6]; 40], [[0.0; 3]; 40]);
    for (t, &symbol) in symbols.iter().enumerate() {
        filter.update(&hmm, symbol)?;
        let estimate = tracker.update(&activity, symbol)?;
        assert_near(&estimate.beliefs, &by_label(filter.belief()), 1e-6);
        assert!(estimate.beliefs.iter().all(|&belief| belief <= estimate.beliefs[estimate.label]));

        hmm.posteriors(&symbols[..=t], &mut gamma, workspace)?;
        activity.smooth(&symbols[..=t], &mut beliefs, workspace)?;
        assert_near(beliefs.as_flattened(), gamma.map(by_label).as_flattened(), 1e-6);
        assert!(matches!(later.push(&activity, 4u8), Err(Error::Symbol { .. })));
        match later.push(&activity, symbol)? {
            Some(estimate) => assert_near(&estimate.beliefs, &beliefs[t - 5], 1e-5),
            None => assert!(t < 5),
        }
    }
    Ok(())
}
