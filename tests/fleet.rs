//! Simulated devices that send only images of their counts learn what pooled training does.

use microhmm::{Counts, Hmm, Trainer, Workspace};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

type Model = Hmm<3, 4>;
type Sequence = Vec<u16>;

const ROUNDS: u32 = 10;

fn rng(seed: u64) -> Xoshiro128PlusPlus {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

/// One round on a device: a model comes down, and counts go up.
fn on_device(model_image: &[u8], sequences: &[Sequence]) -> Vec<u8> {
    let (mut hmm, mut counts) = (Model::fully_connected(rng(0)), Counts::new());
    hmm.load(model_image).unwrap();
    for sequence in sequences {
        counts.add(&hmm, sequence, &mut Workspace::<1024>::new()).unwrap();
    }
    counts.save(&mut [0; Counts::<3, 4>::IMAGE_LEN]).unwrap().to_vec()
}

fn parameters(hmm: &Model) -> Vec<f32> {
    let end = hmm.end().unwrap_or_default();
    [&hmm.initial(), hmm.transition().as_flattened(), hmm.emission().as_flattened(), &end].concat()
}

fn largest_difference(a: &Model, b: &Model) -> f32 {
    parameters(a).iter().zip(parameters(b)).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

fn fleet_matches_pooled(source: &Model, start: &Model) {
    // The devices have unequal shares of the data, and one has none.
    let devices = [0, 1, 7, 20, 40].map(|sequences: u64| -> Vec<Sequence> {
        let draw = |index: u64| source.sample(rng(100 * sequences + index)).map(|step| step.symbol);
        (0..sequences).map(|index| draw(index).take(1 + 15 * index as usize).collect()).collect()
    });
    let trainer = Trainer::new().pseudo_count(0.1).unwrap().max_iterations(ROUNDS).tolerance(0.0);

    let mut pooled = start.clone();
    trainer.fit(&mut pooled, &devices.concat(), &mut Workspace::<4096>::new()).unwrap();

    let mut fleet = start.clone();
    for _ in 0..ROUNDS {
        let (mut broadcast, mut total, mut received) = ([0; Model::IMAGE_LEN], Counts::new(), Counts::new());
        fleet.save(&mut broadcast).unwrap();
        for sequences in &devices {
            received.load(&on_device(&broadcast, sequences)).unwrap();
            total.merge(&received).unwrap();
        }
        trainer.reestimate(&mut fleet, &total);
    }
    assert!(largest_difference(&pooled, start) > 0.05, "training did nothing");
    assert!(largest_difference(&fleet, &pooled) < 1e-5, "{fleet} is not {pooled}");
}

#[test]
fn a_fleet_learns_the_pooled_model() {
    fleet_matches_pooled(&Model::fully_connected(rng(1)), &Model::fully_connected(rng(2)));
}

#[test]
fn a_fleet_learns_the_pooled_left_right_model_with_ends() {
    fleet_matches_pooled(&Model::left_right(0, true, rng(3)), &Model::left_right(1, true, rng(4)));
}
