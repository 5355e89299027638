//! Jobs for the emulator to call. Nothing here calls them, so the compiler knows no model and no reading.

#![no_std]
#![no_main]

use microhmm::{Filter, Trainer, Workspace};
use panic_halt as _;

use crate::inputs::Inputs;

/// Defines jobs, each as a static of its name that points to it. A job returns a figure for the
/// caller to check, or fails with `?` and so returns NaN.
macro_rules! jobs {
    (|$inputs:ident, $state:ident| $($name:ident => $body:expr,)*) => {$(
        #[used]
        static $name: extern "C" fn(&mut Inputs, &mut State) -> u32 = {
            #[inline(always)]
            #[allow(unused_variables)]
            fn job($inputs: &mut Inputs, $state: &mut State) -> Result<f32, microhmm::Error> {
                Ok($crate::Outcome::figure($body))
            }
            extern "C" fn entry(inputs: &mut Inputs, state: &mut State) -> u32 {
                job(inputs, state).unwrap_or(f32::NAN).to_bits()
            }
            entry
        };
    )*};
}

mod inputs;
#[cfg(feature = "whole-api")]
mod whole_api;
#[path = "../../workload/mod.rs"]
mod workload;

const N: usize = dimension(option_env!("STATES"), 4);
/// The number of symbols, or of axes.
const M: usize = dimension(option_env!("SYMBOLS"), 8);
const LONGEST: usize = 5_000;

const ONE_ITERATION: Trainer = Trainer::new().max_iterations(1).tolerance(0.0);

/// The emulator hands this over as zero bytes, which is what each part's `new` makes.
struct State {
    filter: Filter<N>,
    path: [u8; LONGEST],
    /// Room for every row.
    workspace: Workspace<{ (LONGEST + 1) * (8 * N + 8) }>,
    #[cfg(feature = "whole-api")]
    more: whole_api::More,
}

jobs! { |inputs, state|
    LIKELIHOOD => inputs.hmm.likelihood(inputs.readings.selected())?.ln(),
    BAUM_WELCH => {
        let sequences = [inputs.readings.selected()];
        ONE_ITERATION.fit(&mut inputs.hmm, &sequences, &mut state.workspace)?.likelihood.ln()
    },
    VITERBI => {
        let readings = inputs.readings.selected();
        inputs.viterbi.decode(readings, &mut state.path[..readings.len()], &mut state.workspace)?.ln()
    },
    FILTER_UPDATE => state.filter.update(&inputs.hmm, inputs.readings.current)?,
}

trait Outcome {
    fn figure(self) -> f32;
}

impl Outcome for f32 {
    #[inline(always)]
    fn figure(self) -> f32 {
        self
    }
}

impl Outcome for () {
    #[inline(always)]
    fn figure(self) -> f32 {
        0.0
    }
}

const fn dimension(text: Option<&str>, default: usize) -> usize {
    let Some(text) = text else { return default };
    let Ok(value) = usize::from_str_radix(text, 10) else { panic!("a dimension is a whole number") };
    value
}
