//! Saving and loading, and calls in any order on any readings.

use microhmm::{Error, ImageFault};

use crate::signals::*;

fn image_of(monitor: &Monitor) -> Vec<u8> {
    monitor.save(&mut [0; Monitor::IMAGE_LEN]).unwrap().to_vec()
}

#[test]
fn a_restart_at_any_reading_changes_no_alarm() {
    let noise = &mut Noise::new(1);
    let readings = [noise.cycles(20), FAULTS.map(|stays| fault(noise, stays)).concat()].concat();
    let (mut steady, mut restarted, mut alarms) = (Monitor::new(), Monitor::new(), 0);
    for reading in readings {
        let image = image_of(&restarted);
        restarted.reset();
        restarted.load(&image).unwrap();
        assert_eq!(image_of(&restarted), image);
        let [expected, found] =
            [&mut steady, &mut restarted].map(|monitor| monitor.update([reading]).unwrap());
        assert_eq!(found.map(|alarm| alarm.reason), expected.map(|alarm| alarm.reason));
        assert_eq!((restarted.state(), restarted.is_ready()), (steady.state(), steady.is_ready()));
        alarms += usize::from(found.is_some());
    }
    assert_eq!(alarms, 3);
}

#[test]
fn a_bad_image_is_refused_and_changes_nothing() {
    let mut monitor = trained(&mut Noise::new(2), true);
    let (before, blank) = (image_of(&monitor), image_of(&Monitor::new()));
    assert_eq!((&blank[..12], blank.len()), (&b"uHMM\x01\0\x15\0\x08\0\x01\0"[..], 900));
    for byte in 0..blank.len() {
        let mut damaged = blank.clone();
        damaged[byte] ^= 4;
        assert!(monitor.load(&damaged).is_err() && monitor.load(&blank[..byte]).is_err());
    }
    assert!(matches!(Wide::new().load(&before), Err(Error::Image(ImageFault::Shape { .. }))));
    let error = microhmm::Monitor::<8>::new().load(&before).unwrap_err().to_string();
    assert_eq!(error, "the image holds a monitor of real numbers, not a monitor of symbols");
    assert!(matches!(monitor.save(&mut [0; 100]), Err(Error::Buffer { needed: 900, .. })));
    assert_eq!(image_of(&monitor), before);
}

#[test]
fn an_intact_image_with_any_field_is_refused_or_harmless() {
    let noise = &mut Noise::new(3);
    let (image, readings) = (image_of(&trained(noise, false)), fault(noise, FAULTS[0]));
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let (end, mut refused) = (image.len() - 4, 0);
    for offset in (12..end).step_by(4) {
        for value in [0.0, -1.0, f32::MAX, f32::NAN] {
            let (mut forged, mut monitor) = (image.clone(), Monitor::new());
            forged[offset..offset + 4].copy_from_slice(&f32::to_le_bytes(value));
            let sum = crc.checksum(&forged[..end]);
            forged[end..].copy_from_slice(&sum.to_le_bytes());
            refused += usize::from(monitor.load(&forged).is_err());
            assert!(watch(&mut monitor, &readings[..200]).iter().all(|(_, alarm)| alarm.severity >= 1.0));
        }
    }
    assert!(refused > 300, "{refused}");
}

#[test]
fn any_calls_on_any_readings_leave_it_valid() {
    const ODD: [f32; 8] = [f32::NAN, 0.0, -0.0, 1e-45, 1e-30, 1e30, f32::MAX, f32::MIN];
    for seed in 0..20 {
        let (mut noise, mut wide, mut levels) = (Noise::new(seed), Wide::new(), [0.0; 3]);
        let mut below = |limit: usize| (noise.uniform() * limit as f32) as usize;
        for _ in 0..5000 {
            match below(300) {
                0 => wide.freeze(),
                1 => wide.thaw(),
                2 | 3 => wide.accept(),
                4 => wide.learn_for(below(50) as u32),
                5..8 => levels[below(3)] = ODD[below(8)],
                8..20 => levels[below(3)] = below(1000) as f32,
                20..25 => {
                    let mut page = [0; Wide::IMAGE_LEN];
                    wide.load(wide.clone().save(&mut page).unwrap()).unwrap();
                }
                _ => {}
            }
            let was_ready = wide.is_ready();
            if let Some(alarm) =
                wide.update(levels.map(|level| level * (1.0 - below(4) as f32 * 1e-3))).unwrap()
            {
                assert!(was_ready && (1.0..=1e6).contains(&alarm.severity) && wide.event() == Some(alarm));
            }
            let is_valid = |values: [f32; 3]| values.iter().all(|value| value.is_finite());
            assert!(wide.levels().all(|level| is_valid(level.means) && is_valid(level.deviations)));
            assert!(wide.state().is_none_or(|state| wide.levels().any(|level| level.state == state)));
        }
    }
}
