//! Raising alarms from raw readings, with saving and loading.

#![no_std]
#![no_main]

use footprint::{D, N};
use microhmm::{Alarm, Error, gaussian::Monitor};

type Job = fn(&mut Monitor<N, D>, [f32; D], &mut [u8]) -> Result<Option<Alarm>, Error>;

/// A monitor starts with no model, so there is none in flash.
#[used]
static FIRMWARE: Job = |monitor, reading, page| {
    monitor.load(page)?;
    let alarm = monitor.update(reading)?;
    monitor.save(page)?;
    Ok(alarm)
};
