//! Bad input gets an error that says what and where, and changes nothing.

use microhmm::{Error, Location, Setting, Spotter, Spotting, chains::Bank};

use crate::strokes::{samples, trained};

#[test]
fn an_invalid_reading_is_as_if_it_had_not_come() {
    let (models, spotting) = trained(true);
    let (bank, mut spotter) = (Bank::new(models.each_ref()), Spotter::<4, 3, 7>::new());
    spotter.update(&bank, &spotting, 0u8).unwrap();
    let (before, at) = (format!("{spotter:?}"), Location { sequence: None, position: 1 });
    assert_eq!(spotter.update(&bank, &spotting, 9u8), Err(Error::Symbol { value: 9, symbols: 9, at }));
    assert_eq!(format!("{spotter:?}"), before);
}

#[test]
fn learning_names_the_sample_at_fault() {
    let ((models, _), (class, good)) = (trained(true), &samples(1, 1)[0]);
    let bank = Bank::new(models.each_ref());
    let learn = |second: (usize, &[u8])| Spotting::learn(&bank, [(*class, &good[..]), second]);
    let at = Location { sequence: Some(1), position: 1 };
    assert_eq!(learn((3, good)), Err(Error::Class { value: 3, classes: 3, sequence: 1 }));
    assert_eq!(learn((0, &[0, 9])), Err(Error::Symbol { value: 9, symbols: 9, at }));
    assert!(matches!(learn((0, &[0; 70_000])), Err(Error::CannotEnd { .. })));
    assert_eq!(learn((0, &[])), Spotting::learn(&bank, [(*class, &good[..])]));
    assert_eq!(Spotting::learn(&bank, [(0, &good[..0])]), Err(Error::NoData));
}

#[test]
fn figures_out_of_range_are_refused() {
    let setting = |result: Result<Spotting<1>, Error>| match result {
        Err(Error::Setting { setting, .. }) => Some(setting),
        _ => None,
    };
    let good = [4.0, 0.5, 30.0, 10.0];
    assert!(Spotting::new(16.0, [Some(good)], 1.0).is_ok());
    for bad in [f32::NAN, f32::INFINITY, -5000.0, 5000.0] {
        assert_eq!(setting(Spotting::new(bad, [Some(good)], 0.0)), Some(Setting::Spotting));
        assert_eq!(setting(Spotting::new(16.0, [Some(good)], bad)), Some(Setting::Confidence));
        for index in 0..4 {
            let mut figures = good;
            figures[index] = bad;
            assert_eq!(setting(Spotting::new(16.0, [Some(figures)], 0.0)), Some(Setting::Spotting));
        }
    }
}

#[test]
fn the_most_extreme_figures_and_priors_overflow_nothing() {
    let (models, _) = trained(false);
    let bank = Bank::new(models.each_ref()).priors([f32::MAX, 1e-45, f32::MAX]).unwrap();
    for corner in 0..32 {
        let pick = |bit: usize, ends: [f32; 2]| ends[corner >> bit & 1];
        let figures = [
            pick(0, [0.0, 16.0]),
            pick(1, [0.125, 16.0]),
            pick(2, [-4096.0, 4096.0]),
            pick(3, [1.0, 4096.0]),
        ];
        let spotting = Spotting::new(pick(4, [0.0, 63.0]), [Some(figures); 3], 0.0).unwrap();
        let mut spotter = Spotter::<4, 3, 7>::new();
        for symbol in samples(20, 1).into_iter().flat_map(|sample| sample.1) {
            let found = spotter.update(&bank, &spotting, symbol).unwrap();
            assert!(found.is_none_or(|gesture| (0.0..=1.0).contains(&gesture.confidence)));
        }
    }
}
