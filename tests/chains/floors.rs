//! Left-right models with emissions at the floor, whose states soon part by more than an f32 can span.

use microhmm::{Trainer, Training, Workspace, chains};

use crate::support::{
    comebacks::{comeback, strokes},
    data::Data,
    families::{Ends, Family, Links, Plan, seeded},
    grid::{Room, with_trial},
};

fn comebacks() -> impl Iterator<Item = Vec<u8>> {
    let shapes = [0, 5, 13, 200].into_iter().flat_map(|lead| (0..12).map(move |behind| (lead, behind)));
    shapes.flat_map(|(lead, behind)| {
        [behind.max(1) - 1, behind, behind + 1].map(|back| comeback(lead, behind, back).collect())
    })
}

#[test]
fn a_state_comes_back_from_any_distance() {
    for hmm in [strokes::<3, 4>(None), strokes(Some(0.25))] {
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
    let mut whole = strokes::<3, 4>(None);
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
