//! Monitors of any number of axes or symbols. An axis that is added is always missing, and a symbol never comes.

use std::array::from_fn;

use anyhow::Result;
use microhmm::{Alarm, gaussian};

use super::{MOST_AXES, Readings};
use crate::log::Sequence;

/// Of a monitor of levels.
pub const MONITOR_STATES: usize = 8;
pub const MOST_MONITORED_SYMBOLS: usize = 32;
/// After this many missing readings, a monitor no longer knows its state.
const GAP: usize = 8;

#[derive(Default)]
pub struct Watched {
    /// Each with the index of its reading.
    pub alarms: Vec<(usize, Alarm)>,
    /// How many readings came before the monitor was ready to raise one.
    pub warm_up: usize,
}

/// A new monitor follows the `sequences` in turn, with a gap between them, and is given the levels if there are any,
/// or else the symbol. If some readings are known to be `healthy`, it learns from that many and is then frozen.
pub fn watch(readings: &Readings, sequences: &[Sequence], healthy: Option<u32>) -> Result<Watched> {
    /// The two kinds of monitor share no trait.
    macro_rules! watch {
        ($monitor:ty, $reading:expr, $missing:expr) => {{
            let (mut monitor, mut watched) = (<$monitor>::new(), Watched::default());
            healthy.inspect(|&readings| monitor.learn_for(readings));
            for sequence in sequences {
                for index in sequence.range.clone() {
                    if healthy == Some(index as u32) {
                        monitor.freeze();
                    }
                    watched.warm_up += usize::from(!monitor.is_ready());
                    watched
                        .alarms
                        .extend(monitor.update($reading(index as u32))?.map(|alarm| (index, alarm)));
                }
                (0..GAP).try_for_each(|_| monitor.update($missing).map(drop))?;
            }
            Ok(watched)
        }};
    }
    match readings.axes() {
        0 => watch!(microhmm::Monitor<MOST_MONITORED_SYMBOLS>, |index| readings.symbol(index), None::<u8>),
        1 => watch!(gaussian::Monitor<MONITOR_STATES, 1>, |index| levels(readings, index), [f32::NAN]),
        _ => {
            watch!(gaussian::Monitor<MONITOR_STATES, MOST_AXES>, |index| levels(readings, index), [f32::NAN; MOST_AXES])
        }
    }
}

fn levels<const D: usize>(readings: &Readings, index: u32) -> [f32; D] {
    let mut levels = readings.levels(index);
    from_fn(|_| levels.next().unwrap_or(f32::NAN))
}
