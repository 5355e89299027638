//! The model that most tests draw from, and ways to compare others with it.

use microhmm::{Gaussian, Report, Trainer, Workspace, gaussian};

use crate::support::families::seeded;

pub type Hmm = gaussian::Hmm<3, 2>;
pub type Reading = [f32; 2];
pub type Room = Workspace<65_536>;
pub type Table = [[f32; 2]; 3];

/// Pascals, and amperes.
pub const MEANS: Table = [[101_325.0, 1e-6], [101_340.0, 1.5e-6], [101_355.0, 1e-6]];
pub const DEVIATIONS: Table = [[3.0, 1e-7], [2.0, 2e-7], [4.0, 1e-7]];

pub fn with(means: Table, deviations: Table) -> Hmm {
    let sticky = [[0.96, 0.02, 0.02], [0.02, 0.96, 0.02], [0.02, 0.02, 0.96]];
    Hmm::new([0.4, 0.3, 0.3], sticky, means, deviations).unwrap()
}

pub fn truth() -> Hmm {
    with(MEANS, DEVIATIONS)
}

/// The truth, with each mean this many deviations higher.
pub fn shifted(deviations: f32) -> Hmm {
    with(table(|state, axis| MEANS[state][axis] + deviations * DEVIATIONS[state][axis]), DEVIATIONS)
}

pub fn table(cell: impl Fn(usize, usize) -> f32) -> Table {
    std::array::from_fn(|state| std::array::from_fn(|axis| cell(state, axis)))
}

pub fn readings(hmm: &Hmm, length: usize, seed: u64) -> Vec<Reading> {
    hmm.sample(seeded(seed)).take(length).map(|step| step.symbol).collect()
}

pub fn fit(hmm: &mut Hmm, data: &[Reading]) -> Report {
    Trainer::new().fit(hmm, &[data], &mut Room::new()).unwrap()
}

/// The most that a mean or a deviation of `found` is from that of `expected`, in deviations of the latter.
pub fn distance(found: &Hmm, expected: &Hmm) -> f32 {
    let off = |of: fn(&Hmm) -> Table| {
        table(|state, axis| {
            (of(found)[state][axis] - of(expected)[state][axis]).abs() / expected.deviations()[state][axis]
        })
    };
    [off(Hmm::means), off(Hmm::deviations)].into_iter().flatten().flatten().max_by(f32::total_cmp).unwrap()
}

#[track_caller]
pub fn assert_within(found: &Hmm, expected: &Hmm, deviations: f32) {
    let off = distance(found, expected);
    assert!(off <= deviations, "{:?} is {off} deviations from {:?}", found.emissions(), expected.emissions());
}

#[track_caller]
pub fn assert_valid(hmm: &Hmm) {
    assert_eq!(Gaussian::new(hmm.means(), hmm.deviations()).as_ref(), Ok(hmm.emissions()));
    assert_eq!(Hmm::new(hmm.initial(), hmm.transition(), hmm.means(), hmm.deviations()).as_ref(), Ok(hmm));
}
