//! Baum-Welch: the M step and its settings, the reports, and training in steps.

use std::ops::ControlFlow;

use microhmm::{Counts, Group, Hmm, Report, Status, Trainer, Training, Workspace, hmm};

use crate::{
    grid::{Room, decoded, expected_counts, problems},
    published::{DIARIES, HEALTH},
    support::{
        assert_near, assert_same_zeros, assert_valid,
        families::{Family, below, of_any_size, seeded},
        oracle::Oracle,
        parameters, sampled,
    },
};

const LENGTHS: [usize; 5] = [60, 1, 0, 270, 9];
const GROUPS: [Group; 4] = [Group::Initial, Group::Transition, Group::Emission, Group::End];

type Sequences = [Vec<Option<u8>>];

/// The settings of the M step, as plain numbers that the test can use too.
#[derive(Clone, Copy, Debug)]
struct Recipe {
    flat: f32,
    strength: f32,
    floor: f32,
    frozen: Option<Group>,
}

impl Recipe {
    fn all() -> impl Iterator<Item = Self> {
        let plain = Self { flat: 0.0, strength: 0.0, floor: 1e-10, frozen: None };
        let mixed = Self { flat: 0.01, strength: 3.0, floor: 0.02, frozen: None };
        let floored = [0.0, 1e-3, 0.11, 1.0].map(|floor| Self { floor, ..plain });
        let frozen = GROUPS.map(|group| Self { frozen: Some(group), ..mixed });
        [plain, mixed, Self { flat: 0.5, ..plain }, Self { strength: 20.0, ..plain }]
            .into_iter()
            .chain(floored)
            .chain(frozen)
    }

    fn trainer(self, prior: &Hmm<4, 8>) -> Trainer<&Hmm<4, 8>> {
        let trainer = Trainer::new().pseudo_count(self.flat).unwrap().floor(self.floor).unwrap();
        self.frozen.into_iter().fold(trainer, Trainer::freeze).prior(prior, self.strength).unwrap()
    }

    /// For each row that is learnt, the places in [`parameters`] of its entries that are not zero.
    fn free_rows(self, hmm: &Hmm<4, 8>) -> Vec<Vec<usize>> {
        let is_free = |group| self.frozen != Some(group);
        let mut rows = vec![(Group::Initial, Vec::from_iter(0..4))];
        for state in 0..4 {
            let end = hmm.end().filter(|_| is_free(Group::End)).map(|_| 52 + state);
            rows.push((Group::Transition, (4 + 4 * state..).take(4).chain(end).collect()));
            rows.push((Group::Emission, (20 + 8 * state..).take(8).collect()));
        }
        let entries = parameters(hmm);
        rows.iter_mut().for_each(|(_, row)| row.retain(|&place| entries[place] > 0.0));
        rows.into_iter().filter(|(group, _)| is_free(*group)).map(|(_, row)| row).collect()
    }

    /// What is added to the count at `place` in [`parameters`].
    fn pseudo_count(self, hmm: &Hmm<4, 8>, prior: &[f32], sequences: f64, place: usize) -> f64 {
        let entries = parameters(hmm);
        let moves = || (0..4).flat_map(|from| (0..4).map(move |to| (from, to, 4 + 4 * from + to)));
        let mut shortcuts = match hmm.end() {
            None => Vec::new(),
            Some(_) if moves().any(|(from, to, place)| to < from && entries[place] > 0.0) => {
                (52..56).collect()
            }
            Some(_) => moves()
                .filter(|(from, to, _)| *to > from + 1)
                .map(|(.., place)| place)
                .chain(52..55)
                .collect(),
        };
        shortcuts.retain(|&place| entries[place] > 0.0);
        let sharers = if shortcuts.contains(&place) { shortcuts.len() } else { 1 };
        let flat = f64::from(self.flat);
        flat.min(flat.max(0.01 * sequences) / sharers as f64)
            + f64::from(self.strength) * f64::from(prior[place])
    }

    /// The parameters that fit `counts` best, or `None` for those that must keep their bits.
    fn best(self, hmm: &Hmm<4, 8>, counts: &[f32], prior: &[f32]) -> Vec<Option<f64>> {
        let entries = parameters(hmm);
        let mut best = vec![None; entries.len()];
        let sequences = counts[..4].iter().sum::<f32>().into();
        let weight =
            |place: usize| f64::from(counts[place]) + self.pseudo_count(hmm, prior, sequences, place);
        let weights: Vec<_> = (0..entries.len()).map(weight).collect();
        for row in self.free_rows(hmm) {
            let weight = |place: usize| weights[place];
            let total: f64 = row.iter().map(|&place| weight(place)).sum();
            if total < 1e-30 {
                continue;
            }
            // Each entry is the greater of the floor and its weight times a factor, found by bisection.
            let mass: f64 = row.iter().map(|&place| f64::from(entries[place])).sum();
            let floor = f64::from(self.floor).min(mass / row.len() as f64);
            let entry = |place, factor: f64| floor.max(weight(place) / total * factor);
            let factor = (0..50).fold(0.0, |factor, bit| {
                let more = factor + 0.5f64.powi(bit);
                if row.iter().map(|&place| entry(place, more)).sum::<f64>() <= mass { more } else { factor }
            });
            row.iter().for_each(|&place| best[place] = Some(entry(place, factor)));
        }
        best
    }

    /// The log-likelihood plus the log prior.
    fn objective(self, hmm: &Hmm<4, 8>, sequences: &Sequences, prior: &[f32]) -> f64 {
        let (oracle, entries) = (Oracle::new(hmm), parameters(hmm));
        let term = |&place: &usize| {
            self.pseudo_count(hmm, prior, sequences.len() as f64, place) * f64::from(entries[place]).ln()
        };
        let ln_prior: f64 = self.free_rows(hmm).iter().flatten().map(term).sum();
        ln_prior + sequences.iter().map(|readings| oracle.ln_likelihood(readings)).sum::<f64>()
    }
}

fn prior() -> Hmm<4, 8> {
    Family::ZeroEmissions.model(true, &mut seeded(99))
}

#[test]
fn an_iteration_gives_the_best_rows_that_the_settings_allow() {
    let (prior, workspace) = (prior(), &mut Room::new());
    for (start, sequences) in problems::<4, 8>(&LENGTHS) {
        let mut counts = Counts::new();
        sequences.iter().for_each(|readings| _ = counts.add(&start, readings, workspace).unwrap());
        let (moves, symbols) = (counts.transition(), counts.emission());
        let cells = [&counts.initial(), moves.as_flattened(), symbols.as_flattened(), &counts.end()].concat();
        for recipe in Recipe::all() {
            let (mut hmm, mut fitted, trainer) = (start.clone(), start.clone(), recipe.trainer(&prior));
            trainer.reestimate(&mut hmm, &counts);
            assert_same_zeros(&hmm, &start);
            let best = recipe.best(&start, &cells, &parameters(&prior));
            for ((found, before), best) in parameters(&hmm).into_iter().zip(parameters(&start)).zip(best) {
                let is_near = |best: f64| (f64::from(found) - best).abs() <= 1e-5 * best + 1e-36;
                assert!(best.map_or(found == before, is_near), "{recipe:?}: {found} for {best:?} in {hmm}");
            }
            trainer.max_iterations(1).fit(&mut fitted, &sequences, workspace).unwrap();
            assert_eq!(fitted, hmm);
        }
    }
}

#[test]
fn the_objective_rises_and_zeros_stay() {
    let prior = prior();
    for (start, sequences) in problems::<4, 8>(&[40, 1, 25]) {
        for recipe in Recipe::all() {
            let (mut hmm, mut reached) = (start.clone(), f64::NEG_INFINITY);
            // The start is not measured: the first update may fall, as it raises entries to the floor.
            for iteration in 0..8 {
                recipe.trainer(&prior).max_iterations(1).fit(&mut hmm, &sequences, &mut Room::new()).unwrap();
                let objective = recipe.objective(&hmm, &sequences, &parameters(&prior));
                assert!(objective > reached - 1e-4, "{recipe:?}, {iteration}: {reached} to {objective}");
                reached = objective;
            }
            assert_same_zeros(&hmm, &start);
        }
    }
}

#[test]
fn convergence_follows_the_objective_while_the_likelihood_falls() {
    let (prior, workspace) = (prior(), &mut Room::new());
    let recipe = Recipe { flat: 1.0, strength: 30.0, floor: 1e-10, frozen: None };
    let mut hmm = Family::Sticky.model(false, &mut seeded(1));
    let sequences = [sampled(&hmm, 200, seeded(2)).into_iter().map(Some).collect::<Vec<_>>()];
    let overfitted = Trainer::new().fit(&mut hmm, &sequences, workspace).unwrap();

    let report = recipe.trainer(&prior).fit(&mut hmm, &sequences, workspace).unwrap();
    assert_eq!(report.status, Status::Converged);
    assert!(report.likelihood.ln_ratio(overfitted.likelihood) < -10.0 && report.iterations > 5, "{report:?}");
    let reached = recipe.objective(&hmm, &sequences, &parameters(&prior));
    recipe.trainer(&prior).max_iterations(1).fit(&mut hmm, &sequences, workspace).unwrap();
    assert!(recipe.objective(&hmm, &sequences, &parameters(&prior)) - reached < 1e-3);
}

#[test]
fn training_in_steps_changes_no_bit() {
    for (start, sequences) in problems::<4, 8>(&LENGTHS) {
        let (trainer, mut expected) = (Trainer::new().max_iterations(3), start.clone());
        let report = trainer.fit(&mut expected, &sequences, &mut Workspace::<16_384>::new()).unwrap();
        // One state serves run after run.
        let (mut training, workspace) = (Training::new(), &mut Room::new());
        for budgets in [&[1][..], &[7], &[64], &[3, 100, 1, 17], &[usize::MAX]] {
            let (mut hmm, mut spent) = (start.clone(), 0usize);
            let last = budgets.iter().cycle().find_map(|&budget| {
                spent = spent.saturating_add(budget);
                let report = training.step(&trainer, &mut hmm, &sequences, workspace, budget).unwrap();
                report.filter(|report| report.status != Status::Running)
            });
            assert_eq!((last, &hmm), (Some(report), &expected), "budgets {budgets:?}");
            let steps = 2 * sequences.iter().map(Vec::len).sum::<usize>() * report.iterations as usize;
            assert!(spent >= steps, "{steps} steps took a budget of {spent}");
        }
    }
}

fn fit(trainer: Trainer, mut hmm: Hmm<2, 3>, sequences: &[&[u8]]) -> (Hmm<2, 3>, Report) {
    let report = trainer.fit(&mut hmm, sequences, &mut Room::new()).unwrap();
    assert_valid(&hmm);
    (hmm, report)
}

fn diaries() -> Vec<&'static [u8]> {
    DIARIES.iter().map(|diary| &diary[..]).collect()
}

#[test]
fn the_report_says_why_training_stopped() {
    let ending = |trainer| {
        let (_, report) = fit(trainer, HEALTH, &diaries());
        (report.status, report.iterations)
    };
    let (status, needed) = ending(Trainer::new());
    assert!(status == Status::Converged && (10..100).contains(&needed), "{status:?} after {needed}");
    assert_eq!(ending(Trainer::new().max_iterations(needed - 1)), (Status::OutOfIterations, needed - 1));
    assert_eq!(ending(Trainer::new().max_iterations(300).tolerance(0.0)), (Status::OutOfIterations, 300));
    assert!(ending(Trainer::new().tolerance(1e-2)).1 < needed);
    assert_eq!(ending(Trainer::new().max_iterations(0)), (Status::OutOfIterations, 0));
    assert_eq!(fit(Trainer::new().max_iterations(0), HEALTH, &diaries()).0, HEALTH);

    let (hmm, report) = fit(Trainer::new(), HEALTH, &diaries());
    let expected: f64 = diaries().iter().map(|diary| Oracle::new(&hmm).ln_likelihood(diary)).sum();
    assert!((report.likelihood.ln_f64() - expected).abs() < 1e-5);
}

#[test]
fn the_hook_hears_of_each_iteration_and_can_stop_training() {
    let (mut hmm, mut heard) = (HEALTH, Vec::new());
    let report = Trainer::new().fit_with(&mut hmm, &diaries(), &mut Room::new(), |report| {
        heard.push((report.iterations, report.likelihood.ln()));
        if report.iterations == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(report.map(|report| (report.status, report.iterations)), Ok((Status::Stopped, 2)));
    let (iterations, scores): (Vec<_>, Vec<_>) = heard.into_iter().unzip();
    assert_eq!(iterations, [1, 2]);
    assert_near(&scores, &[-12.744372, -11.389909], 1e-5);
    assert_eq!(hmm, fit(Trainer::new().max_iterations(2), HEALTH, &diaries()).0);
}

#[test]
fn states_that_are_all_alike_are_reported() {
    let symbols = [[0u8; 20], [2; 20]].concat().repeat(5);
    for transition in [[[0.5; 2]; 2], [[0.9, 0.1], [0.1, 0.9]]] {
        let alike = Hmm::new([0.5; 2], transition, [[0.2, 0.3, 0.5]; 2]).unwrap();
        for trainer in [Trainer::new(), Trainer::new().pseudo_count(1.0).unwrap()] {
            assert_eq!(fit(trainer, alike.clone(), &[&symbols]).1.status, Status::StatesAlike);
        }
    }
    // Here the order of the states tells them apart.
    let chain = Hmm::new([1.0, 0.0], [[0.9, 0.1], [0.0, 1.0]], [[0.2, 0.3, 0.5]; 2]).unwrap();
    assert_eq!(fit(Trainer::new(), chain, &[&symbols[..40]]).1.status, Status::Converged);
}

#[test]
fn a_state_that_is_never_visited_keeps_its_rows() {
    let unreachable = Hmm::new([1.0, 0.0], [[1.0, 0.0], [0.3, 0.7]], HEALTH.emission()).unwrap();
    let silent = Hmm::new([0.5; 2], HEALTH.transition(), [[0.5, 0.4, 0.1], [0.0, 0.0, 1.0]]).unwrap();
    for start in [unreachable, silent] {
        let (hmm, _) = fit(Trainer::new(), start.clone(), &[&[0, 1, 0, 0]]);
        assert_eq!((hmm.transition()[1], hmm.emission()[1]), (start.transition()[1], start.emission()[1]));
        assert_near(&hmm.emission()[0], &[0.75, 0.25, 0.0], 1e-6);
    }
}

#[test]
fn sequences_of_one_symbol_teach_no_transition() {
    let (sequences, once): ([&[u8]; 3], _) = ([&[0], &[0], &[2]], Trainer::new().max_iterations(1));
    let (hmm, _) = fit(once, HEALTH, &sequences);
    let counts = expected_counts(&HEALTH, &sequences);
    assert_eq!(hmm.transition(), HEALTH.transition());
    assert_near(&hmm.initial(), &counts.initial.map(|count| (count / 3.0) as f32), 1e-6);
    assert_near(
        &hmm.emission()[0],
        &counts.emission[0].map(|count| (count / counts.initial[0]) as f32),
        1e-6,
    );

    let ended = Hmm::with_end([0.5; 2], [[0.4; 2]; 2], HEALTH.emission(), [0.2; 2]).unwrap();
    assert_near(&fit(once, ended, &sequences).0.end().unwrap(), &[1.0; 2], 1e-6);
}

#[test]
fn what_training_never_saw_stays_possible() {
    for trainer in [Trainer::new(), Trainer::new().floor(0.0).unwrap()] {
        let (hmm, _) = fit(trainer.tolerance(0.0), HEALTH, &[&[0, 0, 0, 1, 1, 1]]);
        assert_same_zeros(&hmm, &HEALTH);
        let unseen = [2u8, 1, 0, 2];
        let ln_likelihood = hmm.likelihood(&unseen).unwrap().ln_f64();
        assert!((ln_likelihood - Oracle::new(&hmm).ln_likelihood(&unseen)).abs() < 1e-4);
        assert!(ln_likelihood < -40.0 && decoded(&hmm, &unseen).is_ok());
    }
}

#[test]
fn one_state_or_one_symbol_trains() {
    let (mut coin, workspace) =
        (hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] }, &mut Room::new());
    let report = Trainer::new().fit(&mut coin, &[[Some(0u8), None, Some(0), Some(0), Some(1)]], workspace);
    assert_eq!(report.unwrap().status, Status::Converged);
    assert_near(&coin.emission()[0], &[0.75, 0.25], 1e-6);

    let mut timer = hmm! { initial: [1], transition: [[0.5]], emission: [[1]], end: [0.5] };
    let report = Trainer::new().fit(&mut timer, &[[0u8; 5]], workspace);
    assert_eq!(report.unwrap().status, Status::Converged);
    assert_near(&parameters(&timer), &[1.0, 0.8, 1.0, 0.2], 1e-6);
}

#[test]
fn a_very_long_row_still_sums_to_one() {
    const M: usize = 3000;
    let (start, mut counts) = (Hmm::<1, M>::fully_connected(seeded(3)), Counts::new());
    let symbols: Vec<u16> = start.sample(seeded(4)).map(|step| step.symbol).take(M).collect();
    counts.add(&start, &symbols, &mut Room::new()).unwrap();
    for (pseudo_count, floor) in
        [(0.0, 1e-10), (0.0, 1e-9), (0.1, 1e-10), (0.0, 2e-4), (0.0, 1.0), (1e25, 0.0)]
    {
        let mut hmm = start.clone();
        Trainer::new()
            .pseudo_count(pseudo_count)
            .unwrap()
            .floor(floor)
            .unwrap()
            .reestimate(&mut hmm, &counts);
        assert_same_zeros(&hmm, &start);
    }
}

#[test]
fn a_floor_that_nearly_fills_a_row_leaves_it_valid() {
    fn check<const M: usize>(rounds: u64) {
        let start = Hmm::<1, M>::fully_connected(seeded(0));
        for mut rng in (0..rounds).map(seeded) {
            let symbols: Vec<u16> = start.sample(&mut rng).map(|step| step.symbol).take(4 * M).collect();
            let (mut counts, mut hmm) = (Counts::new(), start.clone());
            counts.add(&start, &symbols, &mut Room::new()).unwrap();
            // Large pseudo-counts bring the weights as near each other as rounding allows.
            let trainer = Trainer::new().pseudo_count(of_any_size(1e-3, 1e8, &mut rng)).unwrap();
            let short_by = [0.0, of_any_size(1e-7, 1.0, &mut rng)][below(2, &mut rng)];
            trainer.floor((1.0 - short_by) / M as f32).unwrap().reestimate(&mut hmm, &counts);
            let sum: f64 = hmm.emission()[0].into_iter().map(f64::from).sum();
            assert!((sum - 1.0).abs() <= 1e-6, "{M} symbols, {trainer:?}, short by {short_by}: {sum}");
        }
    }
    check::<23>(3000);
    check::<3000>(100);
}
