//! An RTIC application. A timer interrupt reads, quantises and filters; adaptation runs below it.
//!
//! The two share nothing but lock-free queues: levels go down, and adapted models come back up. So
//! the interrupt never waits for learning, and never sees half a model.

#![no_std]
#![no_main]

/// What RTIC needs of a peripheral access crate. Name your chip's in its place.
mod device {
    pub const NVIC_PRIO_BITS: u8 = 2;
}

#[rtic::app(device = crate::device, peripherals = false)]
mod app {
    use core::{
        iter::Cycle,
        slice,
        sync::atomic::{AtomicU32, Ordering::Relaxed},
    };

    use cortex_m::peripheral::{SYST, syst::SystClkSource};
    use firmware::pump::{self, FACTORY, LEVELS, Model, STATES};
    use heapless::spsc::{Consumer, Producer, Queue};
    use microhmm::{Adaptation, Adapter, Error, Filter, Quantiser, quantiser};

    /// Clock ticks between readings: 4 kHz on the Cortex-M4F board, and 500 Hz on the Cortex-M0.
    const PERIOD: u32 = if cfg!(target_abi = "eabihf") { 6_250 } else { 32_000 };
    const WINDOW: usize = 64;
    const SETTINGS: Adaptation = Adaptation::new().half_life(2_000);

    static VIBRATION: Quantiser<u8, { LEVELS - 1 }> =
        quantiser! { reading: u8, cuts: [32, 64, 96, 128, 160, 192, 224] };

    // Only the interrupt writes these.
    static READINGS: AtomicU32 = AtomicU32::new(0);
    static STRAINING: AtomicU32 = AtomicU32::new(0);
    static DROPPED: AtomicU32 = AtomicU32::new(0);
    static WORST_DELAY: AtomicU32 = AtomicU32::new(0);

    #[shared]
    struct Shared {}

    #[local]
    struct Local {
        /// Stands in for an 8-bit ADC: a simulated recording, played in a loop.
        sensor: Cycle<slice::Iter<'static, u8>>,
        levels_out: Producer<'static, Option<u8>>,
        levels_in: Consumer<'static, Option<u8>>,
        models_out: Producer<'static, Model>,
        models_in: Consumer<'static, Model>,
    }

    #[init(local = [
        recording: [u8; 4096] = [0; _],
        levels: Queue<Option<u8>, WINDOW> = Queue::new(),
        models: Queue<Model, 2> = Queue::new(),
    ])]
    fn init(cx: init::Context) -> (Shared, Local) {
        for (reading, level) in cx.local.recording.iter_mut().zip(pump::levels(1)) {
            *reading = 32 * level as u8 + 16;
        }
        let sensor = cx.local.recording.iter().cycle();

        let mut timer = cx.core.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(PERIOD - 1);
        timer.clear_current();
        timer.enable_interrupt();
        timer.enable_counter();

        let (levels_out, levels_in) = cx.local.levels.split();
        let (models_out, models_in) = cx.local.models.split();
        (Shared {}, Local { sensor, levels_out, levels_in, models_out, models_in })
    }

    #[task(binds = SysTick, priority = 1, local = [
        sensor, levels_out, models_in,
        in_use: Model = FACTORY,
        filter: Filter<STATES> = Filter::new(),
    ])]
    fn sample(cx: sample::Context) {
        let delay = (PERIOD - SYST::get_current()) % PERIOD;
        WORST_DELAY.store(WORST_DELAY.load(Relaxed).max(delay), Relaxed);

        if let Some(adapted) = cx.local.models_in.dequeue() {
            *cx.local.in_use = adapted;
        }
        let level = cx.local.sensor.next().and_then(|&reading| VIBRATION.symbol(reading));
        if cx.local.filter.update(cx.local.in_use, level).is_err()
            || cx.local.levels_out.enqueue(level).is_err()
        {
            count(&DROPPED);
        }
        if cx.local.filter.belief()[pump::STRAINING] > 0.5 {
            count(&STRAINING);
        }
        count(&READINGS);
    }

    fn count(counter: &AtomicU32) {
        counter.store(counter.load(Relaxed) + 1, Relaxed);
    }

    #[idle(local = [
        levels_in, models_out,
        learning: Model = FACTORY,
        adapter: Adapter<STATES, LEVELS, WINDOW> = Adapter::new(),
    ])]
    fn idle(cx: idle::Context) -> ! {
        firmware::exit(adapt(cx.local))
    }

    fn adapt(local: idle::LocalResources<'_>) -> Result<(), Error> {
        let idle::LocalResources { levels_in, models_out, learning, adapter, .. } = local;
        let mut taken_while_learning = 0;
        for window in 1..=200 {
            while adapter.room() > 0 {
                match levels_in.dequeue() {
                    Some(level) => adapter.record(learning, &SETTINGS, level)?,
                    None => cortex_m::asm::wfi(),
                }
            }
            let before = READINGS.load(Relaxed);
            adapter.learn(learning, &SETTINGS)?;
            taken_while_learning += READINGS.load(Relaxed) - before;
            // If the last model has not been taken yet, the next window's will do.
            let _ = models_out.enqueue(learning.clone());

            if window % 40 == 0 {
                let (readings, straining) = (READINGS.load(Relaxed), STRAINING.load(Relaxed));
                let score = adapter.score();
                defmt::info!(
                    "{} simulated readings, {} straining: {} nats a reading",
                    readings,
                    straining,
                    score
                );
            }
        }

        let (dropped, delay) = (DROPPED.load(Relaxed), WORST_DELAY.load(Relaxed));
        defmt::info!("{} readings were taken during learning, and {} dropped", taken_while_learning, dropped);
        defmt::info!("the latest came {} ticks into a period of {}", delay, PERIOD);
        defmt::assert!(taken_while_learning > 0 && dropped == 0 && delay < PERIOD / 2);
        pump::check_adaptation(learning)
    }
}
