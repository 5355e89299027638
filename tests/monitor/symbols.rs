//! A monitor of symbols.

use std::iter::repeat_with;

use microhmm::{Error, Feature, Monitor, Reason};

use crate::signals::Noise;

fn reasons(monitor: &mut Monitor<8>, stays: &[(u8, usize)]) -> Vec<Reason> {
    let symbols = stays.iter().flat_map(|&(symbol, length)| vec![symbol; length]);
    symbols.filter_map(|symbol| Some(monitor.update(symbol).unwrap()?.reason)).collect()
}

const CYCLE: [(u8, usize); 3] = [(0, 10), (1, 1), (2, 20)];

#[test]
fn each_fault_raises_one_alarm_until_it_is_accepted() {
    let mut monitor = Monitor::new();
    assert_eq!(reasons(&mut monitor, &CYCLE.repeat(20)), []);
    monitor.freeze();
    let faults = [
        ([(0, 10), (5, 30), (2, 20)], Reason::Level { axis: 0, of: Feature::Reading }),
        ([(0, 10), (2, 10), (2, 10)], Reason::Order { from: 0, to: 2 }),
        ([(0, 10), (1, 500), (2, 20)], Reason::Stay { state: 1 }),
    ];
    for (fault, reason) in faults {
        let stays = [&fault[..], &CYCLE.repeat(4)].concat();
        assert_eq!(reasons(&mut monitor, &stays.repeat(2)), [reason; 2]);
        monitor.accept();
        assert_eq!(reasons(&mut monitor, &stays), []);
    }

    let (mut page, mut restored) = ([0; Monitor::<8>::IMAGE_LEN], Monitor::<8>::new());
    restored.load(monitor.save(&mut page).unwrap()).unwrap();
    assert_eq!(restored.save(&mut [0; 1024]), Ok(&page[..]));
    assert_eq!(
        reasons(&mut restored, &[(0, 10), (5, 30), (2, 20), (1, 1)]),
        [Reason::Order { from: 2, to: 1 }]
    );
}

#[test]
fn random_symbols_are_quiet() {
    for (seed, stay) in [(1, 0.0), (2, 0.9), (3, 0.99)] {
        let (mut noise, mut monitor, mut symbol) = (Noise::new(seed), Monitor::<8>::new(), 0);
        monitor.learn_for(if stay > 0.9 { 5000 } else { 500 }); // long enough to show every symbol
        let next = || {
            symbol = if noise.uniform() < stay { symbol } else { (8.0 * noise.uniform().powi(2)) as u8 };
            monitor.update(symbol).unwrap()
        };
        let alarms: Vec<_> = repeat_with(next).take(100_000).flatten().collect();
        assert!(alarms.len() <= 5, "{alarms:?}");
    }
}

#[test]
fn a_gap_excuses_a_change_and_a_bad_symbol_is_refused() {
    let mut monitor = Monitor::new();
    reasons(&mut monitor, &CYCLE.repeat(20));
    assert!(
        matches!(monitor.update(8), Err(Error::Symbol { value: 8, symbols: 8, at }) if at.position == 620)
    );
    assert!(monitor.update(-1).is_err() && monitor.state() == Some(2));
    assert_eq!((monitor.update(None::<u8>), monitor.update(1)), (Ok(None), Ok(None)));
}
