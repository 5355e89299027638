//! A frozen and an adapting model, side by side, while a simulated pump wears.
//!
//! ```text
//! cargo run --release --example adapt
//! ```
//!
//! The adapting model follows the drift, so it goes on telling the states apart. For the same reason it
//! is never surprised: it has learnt the fault. A device that needs both tracks the state with the
//! adapting model, and takes its alarms from the frozen one, which stays in flash. With no model
//! to start from, see the example `monitor`.

#[path = "../common/draw.rs"]
mod draw;

mod monitor;
mod pump;

use std::iter::{once, repeat_n};

use draw::{Chart, Lines};
use microhmm::Error;
use monitor::{Monitor, Shift};
use pump::Pump;

/// The readings in a shift. Each shift raises an alarm or does not.
const SHIFT: usize = 1_000;
/// The healthy shifts that the threshold is taken from, before the trial begins.
const CALIBRATION: usize = 50;
/// The shifts of the trial before wear sets in, and again once it is complete.
const STEADY: usize = 20;
const WEARING: usize = 64;
const WIDTH: usize = 26;

/// One monitor's way through the trial.
struct Trial {
    monitor: Monitor,
    threshold: f64,
    shifts: Vec<Shift>,
}

impl Trial {
    /// The same seed gives every monitor the same readings.
    fn run(mut monitor: Monitor, wearing: usize, seed: u64) -> Result<Self, Error> {
        let mut pump = Pump::new(seed);
        let mut watch = |wear| monitor.watch(&pump.run(SHIFT, wear));
        let healthy: Vec<_> = repeat_n(0.0, CALIBRATION).map(&mut watch).collect::<Result<_, _>>()?;
        let shifts = wear(wearing).map(watch).collect::<Result<_, _>>()?;
        Ok(Self { monitor, threshold: monitor::threshold(&healthy), shifts })
    }

    fn alarms(&self) -> impl Iterator<Item = bool> {
        self.shifts.iter().map(|shift| shift.surprise > self.threshold)
    }

    fn first_alarm(&self) -> Option<usize> {
        self.alarms().position(|alarm| alarm)
    }

    fn accuracy_when_worn(&self) -> f64 {
        self.shifts.iter().rev().take(STEADY).map(|shift| shift.accuracy).sum::<f64>() / STEADY as f64
    }

    fn series(&self, measure: fn(&Shift) -> f64) -> Vec<f64> {
        draw::resample(self.shifts.iter().map(measure), WIDTH)
    }
}

/// The wear in each shift of the trial, from 0 to 1.
fn wear(wearing: usize) -> impl Iterator<Item = f32> {
    let rising = (1..=wearing).map(move |shift| shift as f32 / wearing as f32);
    repeat_n(0.0, STEADY).chain(rising).chain(repeat_n(1.0, STEADY))
}

/// The frozen and the adapting monitor, which both start from the healthy pump's model.
fn trials(wearing: usize, seed: u64) -> Result<[Trial; 2], Error> {
    let run = |monitor| Trial::run(monitor, wearing, seed);
    Ok([run(Monitor::frozen(pump::model(0.0)))?, run(Monitor::adapting(pump::model(0.0)))?])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trials = trials(WEARING, 1)?;
    let introduction = vec![
        format!(
            "A simulated pump runs for {} shifts of {SHIFT} readings, and slowly wears.",
            WEARING + 2 * STEADY
        ),
        format!("Each alarm threshold (┄) is taken from {CALIBRATION} earlier, healthy shifts."),
    ];
    Ok(draw::print(&[introduction, charts(&trials), vibration(&trials), outcome(&trials)])?)
}

fn charts(trials: &[Trial; 2]) -> Lines {
    let surprise: fn(&Shift) -> f64 = |shift| shift.surprise;
    let accuracy: fn(&Shift) -> f64 = |shift| 100.0 * shift.accuracy;
    // Both sides share their scales.
    let scale = |measure, height| {
        Chart::spanning(&trials.each_ref().map(|trial| trial.series(measure)).concat(), height)
    };
    let heading = |text: &str| vec![String::new(), format!("{:1$}{text}", "", draw::MARGIN)];
    let side = |name: &str, trial: &Trial| {
        let lanes = vec![
            draw::lane("alarm", &draw::resample(trial.alarms().map(f64::from), WIDTH)),
            draw::lane("wear", &draw::resample(wear(WEARING).map(f64::from), WIDTH)),
        ];
        [
            heading(name).split_off(1),
            heading("state tracked right, %"),
            scale(accuracy, 5).draw(&trial.series(accuracy)),
            heading("surprise, nats a reading"),
            Chart { rule: Some(trial.threshold), ..scale(surprise, 7) }.draw(&trial.series(surprise)),
            vec![String::new()],
            lanes,
            draw::axis(WIDTH, "shift 1", &trial.shifts.len().to_string()),
        ]
        .concat()
    };
    draw::side_by_side(&side("FROZEN MODEL", &trials[0]), &side("ADAPTING MODEL", &trials[1]))
}

/// What each model believes in the end, beside the truth.
fn vibration([frozen, adapting]: &[Trial; 2]) -> Lines {
    let mean =
        |row: [f32; pump::LEVELS]| row.iter().enumerate().map(|(level, p)| level as f32 * p).sum::<f32>();
    let models = [
        ("worn pump", &pump::model(1.0)),
        ("frozen model", &frozen.monitor.hmm),
        ("adapting model", &adapting.monitor.hmm),
    ];
    let rows = models.map(|(name, hmm)| {
        once(name.into()).chain(hmm.emission().map(|row| format!("{:.2}", mean(row)))).collect()
    });
    let header = ["Mean vibration", "idle", "pumping", "straining"].map(String::from).to_vec();
    draw::table(once(header).chain(rows))
}

fn outcome([frozen, adapting]: &[Trial; 2]) -> Lines {
    let line = |name: &str, trial: &Trial| {
        let alarm = match trial.first_alarm().and_then(|shift| wear(WEARING).nth(shift)) {
            Some(wear) => format!("first alarm at {:.0}% wear", 100.0 * wear),
            None => "no alarm".into(),
        };
        format!("{name} {:.1}% of states right on the worn pump, {alarm}", 100.0 * trial.accuracy_when_worn())
    };
    let moral = "Track with the adapting model, and take alarms from the frozen one.";
    vec![line("Frozen:  ", frozen), line("Adapting:", adapting), moral.into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_wear_alarms_the_frozen_monitor_and_is_learnt_by_the_adapting_one() -> Result<(), Error> {
        for (wearing, seed) in [(WEARING, 1), (WEARING, 2), (WEARING, 3), (10 * WEARING, 4)] {
            let [frozen, adapting] = trials(wearing, seed)?;
            let first = frozen.first_alarm().expect("wear raises an alarm");
            assert!((STEADY..STEADY + wearing / 2).contains(&first), "first alarm in shift {first}");
            assert!(frozen.alarms().skip(STEADY + wearing).all(|alarm| alarm), "the alarm stays on");
            assert_eq!(adapting.first_alarm(), None);
        }
        Ok(())
    }

    #[test]
    fn the_adapting_model_tracks_the_worn_pump_as_well_as_its_true_model() -> Result<(), Error> {
        let [frozen, adapting] = trials(WEARING, 5)?.map(|trial| trial.accuracy_when_worn());
        let best = Trial::run(Monitor::frozen(pump::model(1.0)), WEARING, 5)?.accuracy_when_worn();
        assert!(adapting > best - 0.01 && frozen < best - 0.2, "{frozen}, {adapting}, {best}");
        Ok(())
    }
}
