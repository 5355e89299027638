//! Whole runs of training and adaptation.

use microhmm::{
    Adaptation, Categorical, Channels, Dense, Gaussian, Group, Model, Status, Tied, Trainer, Weighted,
    generic::{Adapter, Counts},
    hmm,
};

use crate::{
    cases::*,
    support::{assert_near, families::seeded, grid::Room},
};

fn channels(model: &Mixed) -> &Channels<Gaussian<2, 3>, Categorical<2, 2>> {
    model.emissions().inner().inner()
}

/// [`MIXED`] with each mean moved by this many deviations, and this door.
fn moved(deviations: f32, door: [[f32; 2]; 2]) -> Mixed {
    let (mut means, widths) = (channels(&MIXED).0.means(), channels(&MIXED).0.deviations());
    means
        .as_flattened_mut()
        .iter_mut()
        .zip(widths.as_flattened())
        .for_each(|(mean, width)| *mean += deviations * width);
    let channels = Channels(Gaussian::new(means, widths).unwrap(), Categorical::new(door).unwrap());
    Model::from_parts(
        *MIXED.transitions(),
        Weighted::new(0.5, Tied::new([0, 0, 1, 1], channels).unwrap()).unwrap(),
    )
}

#[track_caller]
fn assert_like_the_source(model: &Mixed) {
    let (Channels(found, door), Channels(source, true_door)) = (channels(model), channels(&MIXED));
    for (shared, axis) in (0..6).map(|cell| (cell / 3, cell % 3)) {
        let [found, source] =
            [found, source].map(|all| [all.means()[shared][axis], all.deviations()[shared][axis]]);
        assert_near(&found, &source, 0.2 * source[1]);
    }
    assert_near(door.probabilities().as_flattened(), true_door.probabilities().as_flattened(), 0.07);
    assert_eq!((model.emissions().weight(), model.emissions().inner().ties()), (0.5, &[0, 0, 1, 1]));
}

#[test]
fn restarts_and_acceleration_find_the_source_from_states_that_are_alike() {
    let readings = mixed_readings(&MIXED, 3000, &mut seeded(1));
    let alike = Gaussian::new([[101_300.0, 0.0, 0.0]; 2], [[50.0, 1.0, 5.0]; 2]).unwrap();
    let tied = Tied::new([0, 0, 1, 1], Channels(alike, Categorical::new([[0.5; 2]; 2]).unwrap())).unwrap();
    let mut model = Model::from_parts(*MIXED.transitions(), Weighted::new(0.5, tied).unwrap());
    let report =
        Trainer::new().accelerated().restarts(3, 1).fit(&mut model, &[&readings], &mut Room::new()).unwrap();
    assert_eq!(report.status, Status::Converged);
    assert_like_the_source(&model);
}

#[test]
fn the_likelihood_rises_at_every_iteration() {
    let (readings, mut model) = (mixed_readings(&MIXED, 500, &mut seeded(2)), moved(2.0, [[0.5; 2]; 2]));
    let scores = Vec::from_iter((0..12).map(|_| {
        let mut counts = Counts::new();
        let score = counts.add(&model, &readings, &mut Room::new()).unwrap().ln_f64();
        Trainer::new().reestimate(&mut model, &counts);
        score
    }));
    assert!(scores.is_sorted_by(|earlier, later| *later > earlier - 1e-3), "{scores:?}");
    assert!(scores[11] > scores[0] + 100.0);
}

#[test]
fn a_prior_and_freezing_reach_every_channel() {
    let (start, mut counts) = (moved(1.0, [[0.5; 2]; 2]), Counts::new());
    counts.add(&start, &mixed_readings(&MIXED, 300, &mut seeded(3)), &mut Room::new()).unwrap();
    let [mut pulled, mut frozen, mut half_frozen] = [(); 3].map(|()| start.clone());
    Trainer::new().prior(&MIXED, 1e6).unwrap().reestimate(&mut pulled, &counts);
    assert_like_the_source(&pulled);
    Trainer::new().freeze(Group::Emission).reestimate(&mut frozen, &counts);
    assert_eq!(frozen.emissions(), start.emissions());

    // State 1 has emission 0.
    Trainer::new().freeze_states(1..2).unwrap().reestimate(&mut half_frozen, &counts);
    let is_kept = |shared: usize| {
        let (Channels(now, door), Channels(before, old_door)) = (channels(&half_frozen), channels(&start));
        [
            now.means()[shared] == before.means()[shared],
            door.probabilities()[shared] == old_door.probabilities()[shared],
        ]
    };
    assert_eq!([is_kept(0), is_kept(1)], [[true; 2], [false; 2]]);
}

#[test]
fn a_channel_that_is_always_missing_keeps_its_values() {
    let (start, mut readings) = (moved(1.0, [[0.5; 2]; 2]), mixed_readings(&MIXED, 300, &mut seeded(4)));
    readings.iter_mut().for_each(|reading| reading.symbol.0 = None);
    let (mut model, mut counts) = (start.clone(), Counts::new());
    counts.add(&model, &readings, &mut Room::new()).unwrap();
    Trainer::new().reestimate(&mut model, &counts);
    assert!(channels(&model).0 == channels(&start).0 && channels(&model).1 != channels(&start).1);
}

#[test]
fn shared_parameters_count_once() {
    // One start, four moves, and twice six for the Gaussians and one for the door.
    assert_eq!(MIXED.free_parameters(), 1 + 4 + 2 * (6 + 1));
    assert_eq!(SYMBOLS.free_parameters(), 3 + 4 + 6 + 4 + 7);
}

#[test]
fn an_adapter_follows_every_channel_and_resumes_from_its_image() {
    type Learner = Adapter<N, microhmm::Chains<N, 2, 2>, MixedEmissions, 32>;
    let (mut model, mut adapter) = (moved(1.0, [[0.6, 0.4], [0.4, 0.6]]), Learner::new());
    let (settings, readings) =
        (Adaptation::new().half_life(2_000), mixed_readings(&MIXED, 20_000, &mut seeded(5)));
    readings.iter().for_each(|&reading| adapter.push(&mut model, &settings, reading).unwrap());
    assert_like_the_source(&model);

    let (mut restored, mut resumed, page) = (MIXED, Learner::new(), &mut [0; Learner::IMAGE_LEN]);
    resumed.load(&mut restored, adapter.save(&model, page).unwrap()).unwrap();
    assert_eq!((&restored, resumed.counts(), model.moved_since(page)), (&model, adapter.counts(), Ok(0.0)));
    resumed.revert(&mut restored);
    assert_eq!(restored, moved(1.0, [[0.6, 0.4], [0.4, 0.6]]));
}

#[test]
fn an_emission_forgets_at_the_half_life_however_many_states_share_it() {
    // The other channel tells the two emissions apart.
    type Told = Model<N, Dense<N>, Tied<N, 2, Channels<Categorical<2, 2>, Categorical<2, 2>>>>;
    let mut model: Told = hmm! {
        initial: [0.25, 0.25, 0.25, 0.25],
        transition: [[0.25, 0.25, 0.25, 0.25], [0.25, 0.25, 0.25, 0.25], [0.25, 0.25, 0.25, 0.25], [0.25, 0.25, 0.25, 0.25]],
        emission: { ties: [0, 1, 1, 1], emission: { channels: [[[1, 0], [0, 1]], [[0.5, 0.5], [0.5, 0.5]]] } },
    };
    let (mut adapter, settings) = (Adapter::<N, _, _, 32>::new(), Adaptation::new().half_life(1_000));
    for t in 0..11_000 {
        adapter.push(&mut model, &settings, (u8::from(t % 4 > 0), u8::from(t >= 10_000))).unwrap();
    }
    assert_near(&model.emissions().inner().1.probabilities().map(|row| row[1]), &[0.5; 2], 0.03);
}
