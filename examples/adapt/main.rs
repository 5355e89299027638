//! A frozen and an adapting model, side by side, while a simulated pump wears.
//!
//! ```text
//! cargo run --release --example adapt
//! ```
//!
//! The adapting model follows the drift, so it goes on telling the states apart. To be warned of the wear, see the
//! example `monitor`.

#[path = "../common/draw.rs"]
mod draw;

mod pump;

use std::iter::{once, repeat_n};

use draw::{Chart, Lines};
use microhmm::{Adaptation, Adapter, Error, Hmm};
use pump::{LEVELS, Pump, STATES};

const ADAPTING: Adaptation = Adaptation::new().half_life(2_000);
/// The readings in a shift.
const SHIFT: usize = 1_000;
/// The shifts before wear sets in, and again once it is complete.
const STEADY: usize = 20;
const WEARING: usize = 64;
const WIDTH: usize = 26;

/// One model's way through all the shifts.
struct Trial {
    hmm: Hmm<STATES, LEVELS>,
    /// How often the likeliest state was the true one in each shift, in percent. Only a simulation can know that.
    accuracies: Vec<f64>,
}

impl Trial {
    /// Every trial has the same readings.
    fn run(mut hmm: Hmm<STATES, LEVELS>, is_frozen: bool) -> Result<Self, Error> {
        let (mut pump, mut adapter) = (Pump::new(1), Adapter::<STATES, LEVELS, 64>::new());
        let (settings, mut accuracies) = (ADAPTING.paused(is_frozen), Vec::new());
        for wear in wear() {
            let mut right = 0;
            for sample in pump.run(SHIFT, wear) {
                adapter.push(&mut hmm, &settings, sample.symbol)?;
                let belief = adapter.filter().belief();
                right += u32::from(belief.iter().all(|&p| p <= belief[usize::from(sample.state)]));
            }
            accuracies.push(100.0 * f64::from(right) / SHIFT as f64);
        }
        Ok(Self { hmm, accuracies })
    }

    fn accuracy_when_worn(&self) -> f64 {
        self.accuracies.iter().rev().take(STEADY).sum::<f64>() / STEADY as f64
    }
}

/// The wear in each shift, from 0 to 1.
fn wear() -> impl Iterator<Item = f32> {
    let rising = (1..=WEARING).map(|shift| shift as f32 / WEARING as f32);
    repeat_n(0.0, STEADY).chain(rising).chain(repeat_n(1.0, STEADY))
}

/// The frozen and the adapting model, which both start as that of the healthy pump.
fn trials() -> Result<[Trial; 2], Error> {
    Ok([Trial::run(pump::model(0.0), true)?, Trial::run(pump::model(0.0), false)?])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (trials, shifts) = (trials()?, wear().count());
    let title = format!("A simulated pump runs for {shifts} shifts of {SHIFT} readings, and slowly wears.");
    Ok(draw::print(&[vec![title], charts(&trials), vibration(&trials), outcome(&trials)])?)
}

fn charts(trials: &[Trial; 2]) -> Lines {
    let series = trials.each_ref().map(|trial| draw::resample(trial.accuracies.iter().copied(), WIDTH));
    // Both sides share their scale.
    let chart = Chart::spanning(&series.concat(), 7);
    let side = |name: &str, series: &[f64]| {
        [
            vec![format!("{:1$}{name}: states right, %", "", draw::MARGIN)],
            chart.draw(series),
            vec![draw::lane("wear", &draw::resample(wear().map(f64::from), WIDTH))],
            draw::axis(WIDTH, "shift 1", &wear().count().to_string()),
        ]
        .concat()
    };
    draw::side_by_side(&side("Frozen", &series[0]), &side("Adapting", &series[1]))
}

/// What each model believes in the end, beside the truth.
fn vibration([frozen, adapting]: &[Trial; 2]) -> Lines {
    let mean = |row: [f32; LEVELS]| row.iter().enumerate().map(|(level, p)| level as f32 * p).sum::<f32>();
    let models =
        [("worn pump", &pump::model(1.0)), ("frozen model", &frozen.hmm), ("adapting model", &adapting.hmm)];
    let rows = models.map(|(name, hmm)| {
        once(name.into()).chain(hmm.emission().map(|row| format!("{:.2}", mean(row)))).collect()
    });
    let header = ["Mean vibration", "idle", "pumping", "straining"].map(String::from).to_vec();
    draw::table(once(header).chain(rows))
}

fn outcome([frozen, adapting]: &[Trial; 2]) -> Lines {
    let line = |name: &str, trial: &Trial| {
        format!("{name} {:.1}% of states right on the worn pump", trial.accuracy_when_worn())
    };
    vec![line("Frozen:  ", frozen), line("Adapting:", adapting)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_adapting_model_tracks_the_worn_pump_as_well_as_its_true_model() -> Result<(), Error> {
        let [frozen, adapting] = trials()?.map(|trial| trial.accuracy_when_worn());
        let best = Trial::run(pump::model(1.0), true)?.accuracy_when_worn();
        assert!(adapting > best - 1.0 && frozen < best - 20.0, "{frozen}, {adapting}, {best}");
        Ok(())
    }
}
