//! Left-right models with emissions at the floor, whose states soon part by more than an f32 can span.

use std::array::from_fn;

use microhmm::{Hmm, Trainer, Training, Workspace, chains};

use crate::support::{
    data::Data,
    families::{Ends, Family, Links, Plan, build, seeded},
    grid::{Room, with_trial},
};

const FLOOR: f32 = 1e-10;

/// Each state has a symbol of its own, and all share the last.
fn strokes(end: Option<f32>) -> Hmm<3, 4> {
    let stay = 1.0 - end.unwrap_or(0.0);
    let emission =
        from_fn(|state| from_fn(|symbol| if symbol == state || symbol == 3 { 0.5 } else { FLOOR }));
    build(
        [1.0, 0.0, 0.0],
        [[0.75, 0.25, 0.0], [0.0, 0.75, 0.25], [0.0, 0.0, stay]],
        emission,
        end.map(|end| [0.0, 0.0, end]),
    )
}

/// After a `lead` that says nothing, the last state gets ahead for `behind` steps, and then the first catches up.
fn comebacks() -> impl Iterator<Item = Vec<u8>> {
    let shapes = [0, 5, 13, 200].into_iter().flat_map(|lead| (0..12).map(move |behind| (lead, behind)));
    shapes.flat_map(|(lead, behind)| {
        [behind.max(1) - 1, behind, behind + 1].map(|back| {
            let runs = [(0, 1), (3, lead), (1, 1), (2, behind), (3, 20), (0, back), (3, 2)];
            runs.into_iter().flat_map(|(symbol, count)| vec![symbol; count]).collect()
        })
    })
}

#[test]
fn a_state_comes_back_from_any_distance() {
    for hmm in [strokes(None), strokes(Some(0.25))] {
        for readings in comebacks() {
            with_trial(&readings, &hmm, &readings, |trial| {
                trial.probabilities();
                trial.counts(&mut Room::new());
            });
        }
    }
}

#[test]
fn a_sweep_that_is_taken_again_changes_no_bit_between_workspaces_or_pauses() {
    let (trainer, sequences) = (Trainer::new().max_iterations(1), Vec::from_iter(comebacks().step_by(7)));
    let mut whole = strokes(None);
    let report = trainer.fit(&mut whole, &sequences, &mut Workspace::<16_384>::new()).unwrap();
    for budget in [1, 7, 16, usize::MAX] {
        let (mut stepped, mut training, mut workspace) =
            (strokes(None), Training::new(), Workspace::<256>::new());
        let step = || training.step(&trainer, &mut stepped, &sequences, &mut workspace, budget).unwrap();
        assert_eq!(std::iter::repeat_with(step).flatten().next(), Some(report), "{budget}");
        assert_eq!(stepped, whole, "{budget}");
    }
}

#[test]
fn floored_chains_meet_the_contract_at_every_length() {
    for seed in 0..60 {
        let (mut rng, family) = (seeded(seed), [Family::Floored, Family::AtSharedLimit][seed as usize % 2]);
        let plan = Plan {
            links: Links::None,
            ends: [Ends::None, Ends::Anywhere][seed as usize / 30],
            ..Plan::draw(2, &mut rng)
        };
        let hmm: chains::Hmm<12, 6, 3> = family.chains(plan, &mut rng);
        for (length, data) in
            [3, 17, 18, 40, 150, 700].into_iter().flat_map(|length| Data::ALL.map(|data| (length, data)))
        {
            let mut readings = vec![None; length];
            data.fill(&hmm, &mut readings, &mut rng);
            with_trial(&(seed, length, data), &hmm, &readings, |trial| {
                trial.likelihood();
                trial.counts(&mut Room::new());
            });
        }
    }
}
