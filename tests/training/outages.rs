//! Missing readings are no evidence, in training or of convergence.

use microhmm::{Error, Hmm, Trainer, Workspace, hmm};

use crate::support::{assert_near, families::seeded, sampled};

const START: Hmm<2, 2> =
    hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.6, 0.4], [0.4, 0.6]] };

#[test]
fn missing_readings_alone_are_no_data() {
    let (mut hmm, workspace) = (START, &mut Workspace::<1024>::new());
    let trainer = Trainer::new().pseudo_count(1.0).unwrap();
    assert_eq!(trainer.fit(&mut hmm, &[[None::<u8>; 50]], workspace), Err(Error::NoData));
    assert_eq!(trainer.fit(&mut hmm, &[[[1.0; 2]; 50]], workspace), Err(Error::NoData));
    assert_eq!(hmm, START);
}

#[test]
fn a_long_outage_does_not_loosen_the_tolerance() {
    let source = Hmm::new(START.initial(), START.transition(), [[0.85, 0.15], [0.15, 0.85]]).unwrap();
    let readings: Vec<_> = sampled(&source, 200, seeded(0)).into_iter().map(Some).collect();
    let trainer = Trainer::new().tolerance(1e-4).freeze(microhmm::Group::Transition);
    let [whole, broken] = [0, 20_000].map(|lost| {
        let (mut hmm, log) = (START, [readings.clone(), vec![None; lost]].concat());
        trainer.fit(&mut hmm, &[log], &mut Workspace::<262_144>::new()).unwrap();
        hmm.emission()
    });
    assert_near(broken.as_flattened(), whole.as_flattened(), 0.005);
}
