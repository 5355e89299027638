//! The library, at sizes that are compiled in, gives the right answers here.

use microhmm::{Trainer, Workspace, generic};

use super::*;
use crate::{
    image::{
        Content,
        tests::{content, mixed, model, saved},
    },
    model::Hmm,
};

fn readings(device: u16) -> Vec<([f32; 2], Option<u8>)> {
    let reading = |step: u16| {
        let level = f32::from(step / 20 % 3 * 2 + device);
        ([level + f32::from(step % 3), level - f32::from(step * 7 % 5)], Some((step / 3 % 2) as u8))
    };
    (0..120).map(reading).collect()
}

fn parameters(hmm: &Hmm) -> Vec<f32> {
    let (gaussian, table) = (hmm.emission.gaussian.clone().unwrap(), hmm.emission.table.clone().unwrap());
    [vec![hmm.initial.clone()], rows::copied(hmm), gaussian.means, gaussian.deviations, table]
        .concat()
        .concat()
}

#[test]
fn merging_gives_the_model_that_the_library_would() {
    let (factory, mut workspace) = (mixed(), Workspace::<8192>::new());
    let (mut pooled, mut fleet, mut on_device) = (generic::Counts::new(), Vec::new(), mixed());
    for device in 0..3 {
        let mut counts = generic::Counts::new();
        counts.add(&on_device, &readings(device), &mut workspace).unwrap();
        pooled.merge(&counts).unwrap();
        let Content::Counts(read) = content(&saved(|page| counts.save(page))) else { panic!("no counts") };
        fleet.push(read);
        // So that the next device measures from other means.
        Trainer::new().prior(&factory, 50.0).unwrap().reestimate(&mut on_device, &counts);
    }
    for strength in [0.0, 10.0] {
        let mut expected = mixed();
        Trainer::new().prior(&factory, strength).unwrap().reestimate(&mut expected, &pooled);
        let [start, expected] = [&factory, &expected].map(|hmm| model(&saved(|page| hmm.save(page))).hmm);
        let merged = merge(&start, &fleet, strength).unwrap();
        assert!(Movement::between(&start, &merged).unwrap().most() > 0.2);
        for (ours, theirs) in parameters(&merged).into_iter().zip(parameters(&expected)) {
            assert!(
                (ours - theirs).abs() <= 1e-5 * theirs.abs().max(1.0),
                "{ours} for {theirs} at {strength}"
            );
        }
    }
}

#[test]
fn a_model_has_moved_as_far_as_the_device_says() {
    let (factory, image) = (mixed(), saved(|page| mixed().save(page)));
    for frozen in [microhmm::Group::Emission, microhmm::Group::Transition] {
        let (mut hmm, trainer) = (mixed(), Trainer::new().freeze(frozen).prior(&factory, 100.0).unwrap());
        trainer.fit(&mut hmm, &[readings(1)], &mut Workspace::<8192>::new()).unwrap();
        let moved = Movement::between(&model(&image).hmm, &model(&saved(|page| hmm.save(page))).hmm).unwrap();
        assert!(moved.most() > 0.01 && (moved.most() - hmm.moved_since(&image).unwrap()).abs() < 1e-6);
    }
}
