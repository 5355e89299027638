//! Making models, printing them, and drawing from them.

use microhmm::{Error, Group, Hmm, Status, Trainer, hmm};

use crate::{
    grid::{Room, models},
    published::HEALTH,
    support::{
        assert_near, assert_valid,
        families::{Family, build, seeded},
        parameters, sampled,
    },
};

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

#[test]
fn rows_typed_with_two_decimals_are_normalised() {
    let thirds = Hmm::new([0.33; 3], [[0.33; 3]; 3], [[0.17; 6]; 3]).unwrap();
    assert_near(&parameters(&thirds), &[&[1.0 / 3.0; 12][..], &[1.0 / 6.0; 18]].concat(), 1e-7);
    assert_valid(&thirds);
    let ended = Hmm::with_end([0.975], [[0.66]], [[1.025]], [0.33]).unwrap();
    assert_near(&parameters(&ended), &[1.0, 2.0 / 3.0, 1.0, 1.0 / 3.0], 1e-7);
}

#[test]
fn a_row_within_a_millionth_of_one_keeps_its_bits() {
    for row in [[0.1, 0.2, 0.7], [0.5, 0.5, 9e-7], [0.4999995, 0.4999996, 1e-42]] {
        assert_eq!(bits(&Hmm::new([1.0], [[1.0]], [row]).unwrap().emission()[0]), bits(&row));
    }
    // A plain f32 sum of this row is off by far more.
    let long = [1.0 / 3000.0; 3000];
    assert_eq!(Hmm::new([1.0], [[1.0]], [long]).unwrap().emission(), [long]);
}

#[test]
fn a_row_that_sums_to_anything_else_is_named() {
    let (initial, transition, emission) = (HEALTH.initial(), HEALTH.transition(), HEALTH.emission());
    let refused = |group, row, sum| Err(Error::RowSum { group, row, sum });
    assert_eq!(Hmm::new([60.0, 40.0], transition, emission), refused(Group::Initial, 0, 100.0));
    assert_eq!(Hmm::new([0.0; 2], transition, emission), refused(Group::Initial, 0, 0.0));
    assert_eq!(Hmm::new([0.5, 0.53], transition, emission), refused(Group::Initial, 0, 1.03));
    assert_eq!(Hmm::new([f32::MAX; 2], transition, emission), refused(Group::Initial, 0, f32::INFINITY));
    assert_eq!(Hmm::new(initial, [[0.75, 0.5], [0.25, 0.5]], emission), refused(Group::Transition, 0, 1.25));
    assert_eq!(Hmm::new(initial, transition, [emission[0], [0.25; 3]]), refused(Group::Emission, 1, 0.75));
    let unshared = Hmm::with_end(initial, [[0.5; 2]; 2], emission, [0.0, 0.25]);
    assert_eq!(unshared, refused(Group::Transition, 1, 1.25));
    let message = "transition row 1 sums to 1.25, not 1, counting its end probability if it has one";
    assert_eq!(unshared.unwrap_err().to_string(), message);
}

#[test]
fn an_entry_that_is_no_probability_is_named() {
    for value in [-0.1, -1e-45, f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for (group, row, column) in
            [(Group::Initial, 0, 1), (Group::Transition, 1, 0), (Group::Emission, 1, 2), (Group::End, 1, 0)]
        {
            let (mut initial, mut transition) = (HEALTH.initial(), HEALTH.transition());
            let (mut emission, mut end) = (HEALTH.emission(), [0.0; 2]);
            *match group {
                Group::Initial => &mut initial[column],
                Group::Transition => &mut transition[row][column],
                Group::Emission => &mut emission[row][column],
                Group::End => &mut end[row],
            } = value;
            let error = Hmm::with_end(initial, transition, emission, end).unwrap_err();
            // As text, since NaN equals nothing.
            assert_eq!(format!("{error:?}"), format!("{:?}", Error::Entry { group, row, column, value }));
        }
    }
}

#[test]
fn negative_zero_is_zero() {
    let with = |zero| {
        Hmm::with_end([zero, 1.0], [[1.0, zero], [0.5, zero]], [[zero, 0.5, 0.5]; 2], [zero, 0.5]).unwrap()
    };
    assert_eq!(bits(&parameters(&with(-0.0))), bits(&parameters(&with(0.0))));
}

#[test]
fn a_printed_model_is_a_literal() {
    let hmm = hmm! { initial: [1.0], transition: [[0.75],], emission: [[1e-45, 1.0],], end: [0.25], };
    let text = "hmm! { initial: [1.0], transition: [[0.75],], emission: [[1e-45, 1.0],], end: [0.25], }";
    assert_eq!(hmm.to_string().replace([' ', '\n'], ""), text.replace(' ', ""));
    assert_eq!(hmm.emission()[0][0].to_bits(), 1);
}

#[test]
fn a_printed_model_reads_back_bit_for_bit() {
    for (hmm, _) in models::<4, 8>(10) {
        let text = hmm.to_string();
        let mut numbers = text.split(['[', ']', ',', ' ']).filter_map(|word| word.parse::<f32>().ok());
        let mut next = |_| numbers.next().unwrap();
        let (initial, transition) = ([0; 4].map(&mut next), [[0; 4]; 4].map(|row| row.map(&mut next)));
        let emission = [[0; 8]; 4].map(|row| row.map(&mut next));
        let read = build(initial, transition, emission, text.contains("end:").then(|| [0; 4].map(next)));
        assert_eq!(bits(&parameters(&read)), bits(&parameters(&hmm)));
    }
}

#[test]
fn samples_follow_the_model() {
    const STEPS: usize = 40_000;
    for (hmm, mut rng) in models::<4, 8>(1) {
        // The fifth column of a move is the end.
        let (mut initial, mut moves, mut symbols) = ([0.0; 4], [[0.0; 5]; 4], [[0.0; 8]; 4]);
        for _ in 0..STEPS / 20 {
            let steps: Vec<_> = hmm.sample(&mut rng).take(21).collect();
            let states: Vec<_> = steps.iter().map(|step| usize::from(step.state)).chain([4]).collect();
            initial[states[0]] += 1.0;
            for (pair, step) in states.windows(2).zip(steps).take(20) {
                moves[pair[0]][pair[1]] += 1.0;
                symbols[pair[0]][usize::from(step.symbol)] += 1.0;
            }
        }
        let follows = |counts: &[f32], row: &[f32]| {
            let total: f32 = counts.iter().sum();
            for (&count, &p) in counts.iter().zip(row) {
                let spread = (total * p * (1.0 - p).abs()).sqrt();
                assert!((count - total * p).abs() <= 5.0 * spread + 0.1, "{counts:?} from {row:?}");
            }
        };
        follows(&initial, &hmm.initial());
        for state in 0..4 {
            let end = hmm.end().unwrap_or_default()[state];
            follows(&moves[state], &[&hmm.transition()[state][..], &[end]].concat());
            follows(&symbols[state], &hmm.emission()[state]);
        }
    }
}

/// Always draws the same number.
struct Constant(u32);

impl rand_core::TryRng for Constant {
    type Error = std::convert::Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Ok(self.0)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        rand_core::utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

#[test]
fn the_most_extreme_draws_never_pick_a_zero() {
    let hmm = hmm! { initial: [0, 1], transition: [[1, 0], [0, 0.9999995]], emission: [[1, 0, 0], [0, 0.9999995, 0]] };
    for draw in [0, u32::MAX] {
        let steps: Vec<_> =
            hmm.sample(Constant(draw)).take(5).map(|step| (step.state, step.symbol)).collect();
        assert_eq!(steps, [(1, 1); 5]);
    }
}

#[test]
fn starting_models_have_their_shape() {
    for seed in 0..20 {
        let full = Hmm::<4, 8>::fully_connected(seeded(seed));
        assert_valid(&full);
        assert!(parameters(&full).iter().all(|&entry| entry > 1e-3) && full.end().is_none());
        assert_eq!(full, Hmm::fully_connected(seeded(seed)));
        assert_ne!(full, Hmm::fully_connected(seeded(seed + 1)));

        let (skips, ends) = ([0, 1, 2, 9, usize::MAX][seed as usize % 5], seed % 2 == 0);
        let chain = Hmm::<4, 8>::left_right(skips, ends, seeded(seed));
        assert_valid(&chain);
        assert_eq!((chain.initial(), chain.end().is_some()), ([1.0, 0.0, 0.0, 0.0], ends));
        for (from, row) in chain.transition().into_iter().enumerate() {
            let is_open = |to: usize| to >= from && (to - from).saturating_sub(1) <= skips;
            assert_eq!(row.map(|entry| entry > 0.0), [0, 1, 2, 3].map(is_open));
        }
    }
    assert_valid(&Hmm::<1, 1>::fully_connected(seeded(0)));
    assert_valid(&Hmm::<1, 1>::left_right(1, true, seeded(0)));
}

#[test]
fn training_separates_the_states_of_a_starting_model() {
    for seed in 0..10 {
        let mut rng = seeded(seed);
        let source = Family::Sticky.model::<2, 3>(false, &mut rng);
        let (symbols, mut hmm) = (sampled(&source, 1000, &mut rng), Hmm::<2, 3>::fully_connected(rng));
        let report = Trainer::new().fit(&mut hmm, &[&symbols[..]], &mut Room::new()).unwrap();
        assert_ne!(report.status, Status::StatesAlike, "seed {seed}");
        assert!(report.likelihood > source.likelihood(&symbols).unwrap(), "seed {seed}: {hmm}");
    }
}
