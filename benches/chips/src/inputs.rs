//! What the jobs work on, and the calls that set it up, which are not counted.

use core::{array, mem::MaybeUninit, ops::Range};

use self::kind::{Emitter, Hmm, Viterbi};
use crate::{
    LONGEST, M, N, State,
    workload::{Source, Workload},
};

#[cfg(any(not(feature = "gaussian"), feature = "whole-api"))]
mod kind {
    pub use microhmm::{Hmm, Viterbi};
    pub type Emitter<const M: usize> = [f32; M];
}

#[cfg(all(feature = "gaussian", not(feature = "whole-api")))]
mod kind {
    pub use microhmm::gaussian::{Hmm, Viterbi};

    pub use crate::workload::Normal as Emitter;
}

pub struct Inputs {
    pub hmm: Hmm<N, M>,
    pub viterbi: Viterbi<N, M>,
    pub readings: Series<<Emitter<M> as Source>::Reading>,
    #[cfg(feature = "whole-api")]
    pub more: crate::whole_api::MoreInputs,
}

/// Readings, of which a job takes the selected ones, or the first of those.
pub struct Series<T> {
    pub current: T,
    selection: Range<usize>,
    all: [T; LONGEST],
}

impl<T: Copy> Series<T> {
    pub fn new(reading: impl FnMut(usize) -> T) -> Self {
        let all = array::from_fn(reading);
        Self { current: all[0], selection: 0..0, all }
    }

    pub fn select(&mut self, selection: Range<usize>) {
        (self.current, self.selection) = (self.all[selection.start], selection);
    }

    #[cfg(feature = "whole-api")]
    pub fn first_selected(&mut self) -> &mut T {
        &mut self.all[self.selection.start]
    }

    #[inline(always)]
    pub fn selected(&self) -> &[T] {
        &self.all[self.selection.clone()]
    }
}

#[used]
static PREPARE: extern "C" fn(&mut MaybeUninit<Inputs>, usize, usize, u32) = prepare;
#[used]
static LOAD: extern "C" fn(&mut Inputs, &Recorded) -> bool = load;
#[used]
static SELECT: extern "C" fn(&mut Inputs, usize, usize) = select;
#[used]
static SIZES: [usize; 2] = [size_of::<Inputs>(), size_of::<State>()];

#[cfg(any(not(feature = "gaussian"), feature = "whole-api"))]
jobs! { |inputs, state|
    // After training, which changes the model alone. Returns how many entries it left at the floor.
    REFRESH => {
        inputs.viterbi.set(&inputs.hmm);
        let (transition, emission) = (inputs.hmm.transition(), inputs.hmm.emission());
        transition.as_flattened().iter().chain(emission.as_flattened()).filter(|&&p| p < 2e-10).count() as f32
    },
}

/// The baseline's model: left-right for `length` steps if `reach` is not 0, and otherwise dense.
/// `first_move` is the bits of an f32. Unless it is NaN, it replaces the move from state 0 to state 1.
extern "C" fn prepare(inputs: &mut MaybeUninit<Inputs>, reach: usize, length: usize, first_move: u32) {
    let mut workload =
        if reach > 0 { Workload::<N, Emitter<M>>::left_right(reach, length) } else { Workload::new() };
    if !f32::from_bits(first_move).is_nan() {
        workload.set_move(0, 1, f32::from_bits(first_move));
    }
    let hmm = workload.model().unwrap();
    let samples: [_; LONGEST] = {
        let mut sequence = workload.sample();
        array::from_fn(|_| sequence.next().unwrap())
    };
    inputs.write(Inputs {
        viterbi: Viterbi::new(&hmm),
        readings: Series::new(|t| samples[t].1),
        #[cfg(feature = "whole-api")]
        more: crate::whole_api::MoreInputs::new(&hmm, &samples),
        hmm,
    });
}

/// A model that was trained on a real recording, and readings from that.
#[repr(C)]
struct Recorded {
    initial: [f32; N],
    transition: [[f32; N]; N],
    emission: [Emitter<M>; N],
    readings: [<Emitter<M> as Source>::Reading; 500],
}

/// Replaces the model and the first readings. Returns whether the model is valid.
extern "C" fn load(inputs: &mut Inputs, recorded: &Recorded) -> bool {
    let &Recorded { initial, transition, emission, ref readings } = recorded;
    let Ok(hmm) = Workload::given(initial, transition, emission).model() else { return false };
    (inputs.viterbi, inputs.hmm) = (Viterbi::new(&hmm), hmm);
    inputs.readings.all[..readings.len()].copy_from_slice(readings);
    true
}

extern "C" fn select(inputs: &mut Inputs, start: usize, end: usize) {
    inputs.readings.select(start..end);
    #[cfg(feature = "whole-api")]
    inputs.more.select(start..end);
}
