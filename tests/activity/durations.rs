//! No output breaks a least duration, and the decoded path is the best that does not.

use microhmm::{
    Error, Workspace,
    activity::{Activity, Tracker},
};

use crate::{
    Room, Symbols, decoded, delayed, random_model, stays,
    support::{
        families::{below, seeded},
        sampled,
    },
    tracked,
};

fn keeps_durations(activity: &Symbols, stays: &[(usize, usize)]) -> bool {
    stays.iter().all(|&(label, length)| length >= activity.least_durations()[label].into())
}

fn is_allowed(activity: &Symbols, path: &[u8]) -> bool {
    keeps_durations(activity, &stays(path)) && path[0] != 2 && !path.windows(2).any(|pair| pair == [2, 1])
}

#[test]
fn the_decoded_path_is_the_best_of_all_that_are_allowed() {
    let rng = &mut seeded(7);
    for case in 0..300 {
        let mut activity = Activity::from_model(random_model(0.4, case % 2 == 0, rng));
        activity.set_least_durations([(); 3].map(|()| below(5, rng) as u16));
        let length = 1 + case % 8;
        let (symbols, mut beliefs) = (sampled(activity.model(), length, &mut *rng), [[0.0; 3]; 8]);
        activity.smooth(&symbols, &mut beliefs, &mut Room::new()).unwrap();
        let score =
            |path: &[u8]| path.iter().zip(beliefs).map(|(&label, row)| row[usize::from(label)]).sum::<f32>();
        let every = (0..3u32.pow(length as u32))
            .map(|code| (0..length as u32).map(|t| (code / 3u32.pow(t) % 3) as u8).collect::<Vec<_>>());
        let best = every.filter(|path| is_allowed(&activity, path)).map(|path| score(&path)).reduce(f32::max);
        let path = decoded(&activity, &symbols);
        match best {
            Some(best) => {
                assert!(is_allowed(&activity, &path) && score(&path) > best - 1e-4, "{case} {path:?}")
            }
            None => assert_eq!(stays(&path).len(), 1),
        }
    }
}

#[test]
fn no_decoder_gives_a_short_stay() {
    let (rng, mut changes) = (&mut seeded(8), 0);
    for case in 0..60 {
        let mut activity = Activity::from_model(random_model(0.4, false, rng));
        let longest = [6, 90][case % 2];
        activity.set_least_durations([(); 3].map(|()| 1 + below(longest, rng) as u16));
        let symbols = sampled(activity.model(), 500, &mut *rng);
        assert!(is_allowed(&activity, &decoded(&activity, &symbols)));
        let (now, later) =
            (stays(&tracked(&activity, &symbols)), stays(&delayed::<5, _, _, _, _>(&activity, &symbols)));
        // Only the end of the stream may cut a stay short, and not if the delay is long enough to see it coming.
        assert!(keeps_durations(&activity, &now[..now.len() - 1]));
        assert!(keeps_durations(&activity, &later[..later.len() - usize::from(longest > 6)]));
        changes += now.len().min(later.len());
    }
    assert!(changes > 1_000);
}

#[test]
fn a_least_duration_runs_down_through_a_gap() -> Result<(), Error> {
    let mut activity = Activity::from_model(random_model(0.4, false, &mut seeded(9)));
    activity.set_least_durations([1_000; 3]);
    let mut tracker = Tracker::new();
    tracker.update(&activity, 0)?;
    tracker.skip(&activity, 99, &mut Room::new())?;
    assert_eq!(tracker.time_to_change(&activity), 900.0);
    tracker.skip(&activity, 1 << 20, &mut Room::new())?;
    assert!(tracker.time_to_change(&activity) < 100.0);
    Ok(())
}

#[test]
fn decoding_names_the_memory_that_it_needs() {
    let activity = Activity::from_model(random_model(0.4, false, &mut seeded(10)));
    let (symbols, mut labels) = (sampled(activity.model(), 50, seeded(11)), [0; 50]);
    let refused = activity.decode(&symbols, &mut labels, &mut Workspace::<771>::new());
    assert_eq!(refused, Err(Error::Workspace { needed: 772, given: 771 }));
    activity.decode(&symbols, &mut labels, &mut Workspace::<772>::new()).unwrap();
    assert_eq!(labels[..], decoded(&activity, &symbols));
    assert_eq!(
        activity.decode(&symbols, &mut [0; 49], &mut Room::new()),
        Err(Error::Buffer { needed: 50, given: 49 })
    );
    assert_eq!(decoded(&activity, &symbols[..0]), [0; 0]);
}
