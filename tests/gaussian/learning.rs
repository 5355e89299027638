//! Starts, priors, freezing, restarts, acceleration, and counts from several models.

use microhmm::{Group, Labelled, Status, Trainer, gaussian};

use crate::{
    source::{
        DEVIATIONS, Hmm, MEANS, Room, assert_valid, assert_within, fit, readings, shifted, table, truth, with,
    },
    support::families::seeded,
};

fn labelled(hmm: &Hmm, length: usize, seed: u64) -> Vec<Labelled<[f32; 2]>> {
    hmm.sample(seeded(seed))
        .take(length)
        .map(|step| Labelled { symbol: step.symbol, state: Some(step.state.into()) })
        .collect()
}

fn reestimated(counts: &gaussian::Counts<3, 2>) -> Hmm {
    let mut hmm = with([[0.0; 2]; 3], [[1.0; 2]; 3]);
    Trainer::new().reestimate(&mut hmm, counts);
    hmm
}

#[test]
fn k_means_finds_the_states_in_raw_units_and_with_gaps() {
    for seed in 0..10 {
        let mut data = readings(&truth(), 4000, seed);
        data.iter_mut().step_by(7).zip(0..).for_each(|(reading, gap)| reading[gap % 2] = f32::NAN);
        let mut hmm = Hmm::k_means(&[&data], seeded(seed)).unwrap();
        assert_eq!(fit(&mut hmm, &data).status, Status::Converged);
        assert_within(&hmm, &truth(), 0.15);
    }
}

#[test]
fn a_few_labels_number_the_clusters() {
    let reversed = with([MEANS[2], MEANS[0], MEANS[1]], DEVIATIONS);
    let mut data = labelled(&reversed, 3000, 1);
    data.iter_mut().zip(0..).filter(|(_, t)| t % 100 != 0).for_each(|(step, _)| step.state = None);
    assert_within(&Hmm::k_means(&[data], seeded(1)).unwrap(), &reversed, 0.5);
}

#[test]
fn counts_pool_exactly_whatever_models_gathered_them() {
    let (first, second, workspace) =
        (labelled(&truth(), 900, 1), labelled(&shifted(1.0), 700, 2), &mut Room::new());
    let other = with(shifted(-3.0).means(), table(|state, axis| DEVIATIONS[state][axis] * 5.3));
    let [mut together, mut in_turn, mut merged, mut apart] = [(); 4].map(|()| gaussian::Counts::new());
    for (counts, hmm) in [(&mut together, &truth()), (&mut in_turn, &other), (&mut merged, &other)] {
        counts.add(hmm, &first, workspace).unwrap();
    }
    for (counts, weight) in [(&mut together, 2.0), (&mut in_turn, 1.0), (&mut apart, 1.0)] {
        counts.decay(1.0 / (3.0 - weight)).unwrap();
        counts.add_weighted(&truth(), &second, weight, workspace).unwrap();
    }
    merged.decay(0.5).unwrap();
    merged.merge(&apart).unwrap();
    merged.merge(&gaussian::Counts::new()).unwrap();
    assert_within(&reestimated(&in_turn), &reestimated(&together), 1e-4);
    assert_within(&reestimated(&merged), &reestimated(&together), 1e-4);
}

#[test]
fn a_prior_counts_as_readings_of_its_own() {
    let (prior, data, mut counts) = (shifted(2.0), labelled(&truth(), 600, 1), gaussian::Counts::new());
    counts.add(&truth(), &data, &mut Room::new()).unwrap();
    let (plain, mut pulled) = (reestimated(&counts), truth());
    Trainer::new().prior(&prior, 100.0).unwrap().reestimate(&mut pulled, &counts);
    let share =
        |state: usize| 100.0 / (100.0 + data.iter().filter(|step| step.state == Some(state)).count() as f32);
    let gaps = table(|state, axis| prior.means()[state][axis] - plain.means()[state][axis]);
    let means = table(|state, axis| plain.means()[state][axis] + share(state) * gaps[state][axis]);
    let deviations = table(|state, axis| {
        let own = plain.deviations()[state][axis].powi(2) + share(state) * gaps[state][axis].powi(2);
        ((1.0 - share(state)) * own + share(state) * DEVIATIONS[state][axis].powi(2)).sqrt()
    });
    assert_within(&pulled, &with(means, deviations), 1e-3);

    // From the plain fit the likelihood falls, and only the log prior shows that training is not done.
    let (data, trainer) = (readings(&truth(), 600, 1), Trainer::new().prior(&prior, 100.0).unwrap());
    let (mut stopped, mut settled) = (plain.clone(), plain);
    assert_eq!(trainer.fit(&mut stopped, &[&data[..]], &mut Room::new()).unwrap().status, Status::Converged);
    trainer.tolerance(0.0).fit(&mut settled, &[&data[..]], &mut Room::new()).unwrap();
    assert_within(&stopped, &settled, 0.01);
}

#[test]
fn frozen_emissions_keep_their_bits() {
    let (mut hmm, data) = (shifted(0.5), readings(&truth(), 500, 1));
    let prior = truth();
    let trainer =
        Trainer::new().freeze(Group::Emission).prior(&prior, 5.0).unwrap().accelerated().restarts(4, 1);
    trainer.fit(&mut hmm, &[&data], &mut Room::new()).unwrap();
    assert!(hmm.emissions() == shifted(0.5).emissions() && hmm.transition() != truth().transition());
}

#[test]
fn restarts_part_alike_states_and_acceleration_saves_passes() {
    let (prior, workspace) = (truth(), &mut Room::new());
    let trainer = Trainer::new().prior(&prior, 0.0).unwrap().accelerated();
    let (mut plain_passes, mut quick_passes) = (0, 0);
    for seed in 0..5 {
        let data = readings(&truth(), 1500, seed);
        let mut hmm =
            Hmm::new([1.0 / 3.0; 3], [[1.0 / 3.0; 3]; 3], [MEANS[0]; 3], [DEVIATIONS[0]; 3]).unwrap();
        let report = trainer.restarts(4, seed as u32).fit(&mut hmm, &[&data], workspace).unwrap();
        assert!(
            report.start > 0 && report.likelihood.ln_ratio(truth().likelihood(&data).unwrap()) > 0.0,
            "{seed}: {hmm:?}"
        );

        let faint = with(MEANS, table(|state, axis| DEVIATIONS[state][axis] * 8.0));
        let data = readings(&faint, 3000, seed);
        let mut quick = Hmm::k_means(&[&data], seeded(seed)).unwrap();
        let plain = fit(&mut quick.clone(), &data);
        let report = trainer.restarts(0, 0).fit(&mut quick, &[&data], workspace).unwrap();
        assert!(report.likelihood.ln_ratio(plain.likelihood) > -0.5, "{seed}: {report:?} against {plain:?}");
        assert_valid(&quick);
        (plain_passes, quick_passes) = (plain_passes + plain.iterations, quick_passes + report.iterations);
    }
    assert!(3 * quick_passes < 2 * plain_passes, "{quick_passes} passes against {plain_passes}");
}

#[test]
fn training_in_steps_gives_the_same_bits() {
    let data = readings(&truth(), 300, 1);
    let (mut whole, mut stepped, mut training, workspace) =
        (shifted(1.0), shifted(1.0), gaussian::Training::<3, 2>::new(), &mut Room::new());
    let report = fit(&mut whole, &data);
    while training.step(&Trainer::new(), &mut stepped, &[&data], workspace, 37).unwrap() != Some(report) {}
    assert_eq!(stepped, whole);
    assert_eq!(whole.free_parameters(), 2 + 6 + 12);
}
