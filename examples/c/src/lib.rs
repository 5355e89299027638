//! The functions of include/microhmm.h, which documents them.
//!
//! # Safety
//! Each pointer is null, misaligned, or points to what the header says, and none overlap.

#![no_std]

mod header;
mod memory;

use core::mem::MaybeUninit;

use header::{Code, M, N, Parameters, Report};
use memory::{Slot, array, array_mut, object, object_mut};
use microhmm::{Filter, Hmm, Status, Symbol, Trainer, Training, Workspace};

type Model = Hmm<N, M>;
type Tracker = Filter<N>;
type Scratch = (Training<N, M>, Workspace<{ header::WORKSPACE_BYTES as usize }>);

#[repr(transparent)]
struct Reading(u8);

impl Symbol for Reading {
    fn index(&self) -> Option<i64> {
        (i32::from(self.0) != header::MISSING).then_some(self.0.into())
    }
}

#[repr(C)]
struct Sequence {
    symbols: *const Reading,
    length: usize,
}

impl Sequence {
    fn readings(&self) -> Result<&[Reading], Code> {
        // SAFETY: only C makes a `Sequence`, under the rule of this crate.
        unsafe { array(self.symbols, self.length) }
    }
}

impl AsRef<[Reading]> for Sequence {
    fn as_ref(&self) -> &[Reading] {
        self.readings().unwrap_or_default()
    }
}

fn code(call: impl FnOnce() -> Result<(), Code>) -> i32 {
    call().map_or_else(|Code(error)| error, |()| header::OK)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_model_init(model: *mut Slot<Model>, parameters: *const Parameters) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (model, parameters) = unsafe { (object_mut(model)?, object(parameters)?) };
        let Parameters { initial, transition, emission, end } = *parameters;
        model.set(if end == [0.0; N] {
            Hmm::new(initial, transition, emission)?
        } else {
            Hmm::with_end(initial, transition, emission, end)?
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_model_parameters(
    model: *const Slot<Model>,
    parameters: *mut MaybeUninit<Parameters>,
) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (hmm, parameters) = unsafe { (object(model)?.get()?, object_mut(parameters)?) };
        parameters.write(Parameters {
            initial: hmm.initial(),
            transition: hmm.transition(),
            emission: hmm.emission(),
            end: hmm.end().unwrap_or([0.0; N]),
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_model_save(model: *const Slot<Model>, buffer: *mut u8, length: usize) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (hmm, buffer) = unsafe { (object(model)?.get()?, array_mut(buffer, length)?) };
        hmm.save(buffer)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_model_load(model: *mut Slot<Model>, image: *const u8, length: usize) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (model, image) = unsafe { (object_mut(model)?, array(image, length)?) };
        // The slot may hold no model yet to load over.
        let mut hmm = Hmm::new([1.0 / N as f32; N], [[1.0 / N as f32; N]; N], [[1.0 / M as f32; M]; N])?;
        hmm.load(image)?;
        model.set(hmm);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_train(
    model: *mut Slot<Model>,
    scratch: *mut MaybeUninit<Scratch>,
    sequences: *const Sequence,
    count: usize,
    max_iterations: u32,
    tolerance: f32,
    report: *mut MaybeUninit<Report>,
) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (hmm, scratch, sequences, report) = unsafe {
            (
                object_mut(model)?.get_mut()?,
                object_mut(scratch)?,
                array(sequences, count)?,
                object_mut(report)?,
            )
        };
        sequences.iter().try_for_each(|sequence| sequence.readings().map(drop))?;
        let (training, workspace) = scratch.write(const { (Training::new(), Workspace::new()) });
        let trainer = Trainer::new().max_iterations(max_iterations).tolerance(tolerance);
        loop {
            let Some(pass) = training.step(&trainer, hmm, sequences, workspace, usize::MAX)? else {
                continue;
            };
            let status = match pass.status {
                Status::Running => continue,
                Status::Converged => header::CONVERGED,
                Status::StatesAlike => header::STATES_ALIKE,
                _ => header::OUT_OF_ITERATIONS,
            };
            report.write(Report {
                status,
                iterations: pass.iterations,
                log_likelihood: pass.likelihood.ln(),
            });
            return Ok(());
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_filter_init(filter: *mut Slot<Tracker>) -> i32 {
    // SAFETY: by the rule of this crate.
    code(|| unsafe { object_mut(filter) }.map(|filter| filter.set(Filter::new())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_filter_update(
    filter: *mut Slot<Tracker>,
    model: *const Slot<Model>,
    symbol: u8,
) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (filter, hmm) = unsafe { (object_mut(filter)?.get_mut()?, object(model)?.get()?) };
        Ok(filter.update(hmm, Reading(symbol))?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_filter_belief(
    filter: *const Slot<Tracker>,
    belief: *mut MaybeUninit<[f32; N]>,
) -> i32 {
    // SAFETY: by the rule of this crate.
    unsafe { read_filter(filter, belief, Filter::belief) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microhmm_filter_log_likelihood(
    filter: *const Slot<Tracker>,
    nats: *mut MaybeUninit<f32>,
) -> i32 {
    // SAFETY: by the rule of this crate.
    unsafe { read_filter(filter, nats, |filter| filter.likelihood().ln()) }
}

unsafe fn read_filter<T>(
    filter: *const Slot<Tracker>,
    out: *mut MaybeUninit<T>,
    read: fn(&Tracker) -> T,
) -> i32 {
    code(|| {
        // SAFETY: by the rule of this crate.
        let (filter, out) = unsafe { (object(filter)?.get()?, object_mut(out)?) };
        out.write(read(filter));
        Ok(())
    })
}

/// A static library must have one, though nothing here panics.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
