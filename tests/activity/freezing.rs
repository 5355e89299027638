//! Frozen states keep their bits in every way of learning, while the others learn.

use microhmm::{Adaptation, Categorical, Error, Model, Setting, Tied, Trainer, chains, gaussian};

use crate::{
    Hmm, Room, random_model,
    support::{families::seeded, sampled},
};

fn unchanged(learnt: &Hmm, start: &Hmm) -> Vec<usize> {
    let of =
        |hmm: &Hmm, state: usize| (hmm.transition()[state], hmm.end().unwrap()[state], hmm.emission()[state]);
    (0..6).filter(|&state| of(learnt, state) == of(start, state)).collect()
}

#[test]
fn symbols_in_batch_and_online() -> Result<(), Error> {
    let rng = &mut seeded(4);
    let (start, source) = (random_model(0.3, true, rng), random_model(0.3, true, rng));
    let symbols = sampled(&source, 600, rng);

    let mut hmm = start.clone();
    let trainer =
        Trainer::new().max_iterations(8).pseudo_count(0.5)?.freeze_states(1..3)?.freeze_states(5..40)?;
    trainer.prior(&source, 3.0)?.accelerated().restarts(4, 1).fit(&mut hmm, &[&symbols], &mut Room::new())?;
    assert_eq!(unchanged(&hmm, &start), [1, 2, 5]);

    let (mut hmm, mut adapter) = (start.clone(), chains::Adapter::<6, 4, 32, 2, 3>::new());
    let settings = Adaptation::new().half_life(200).freeze_states(4..5)?;
    symbols.iter().try_for_each(|&symbol| adapter.push(&mut hmm, &settings, symbol))?;
    adapter.finish(&mut hmm, &settings)?;
    assert_eq!(unchanged(&hmm, &start), [4]);
    Ok(())
}

#[test]
fn gaussians() -> Result<(), Error> {
    let mut hmm = gaussian::Hmm::new([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.3], [9.1]], [[1.7], [1.3]])?;
    let readings = [[1.0], [2.0], [3.0], [10.0], [11.0], [12.0]].repeat(5);
    Trainer::new().freeze_states(1..2)?.accelerated().restarts(4, 1).fit(
        &mut hmm,
        &[readings],
        &mut Room::new(),
    )?;
    assert_eq!((hmm.means()[1], hmm.deviations()[1], hmm.transition()[1]), ([9.1], [1.3], [0.1, 0.9]));
    assert!((hmm.means()[0][0] - 2.0).abs() < 0.01);
    Ok(())
}

#[test]
fn a_frozen_state_holds_the_emission_that_it_shares() -> Result<(), Error> {
    let start = random_model(0.3, false, &mut seeded(5));
    let shared = [[0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.7]];
    let mut model =
        Model::from_parts(*start.transitions(), Tied::new([1, 1, 1, 0, 0, 0], Categorical::new(shared)?)?);
    Trainer::new().freeze_states(0..1)?.fit(
        &mut model,
        &[sampled(&start, 200, seeded(6))],
        &mut Room::new(),
    )?;
    let learnt = model.emissions().inner().probabilities();
    assert!(learnt[0] != shared[0] && learnt[1] == shared[1]);
    Ok(())
}

#[test]
fn later_states_freeze_as_one_range() -> Result<(), Error> {
    let later = Trainer::new().freeze_states(40..50)?;
    assert_eq!(later.freeze_states(30..40)?.freeze_states(50..256)?, Trainer::new().freeze_states(30..256)?);
    assert_eq!(later.freeze_states(90..90)?, later);
    for states in [51..52, 32..39, 40..257] {
        assert!(matches!(
            later.freeze_states(states),
            Err(Error::Setting { setting: Setting::FrozenStates, .. })
        ));
    }
    Ok(())
}
