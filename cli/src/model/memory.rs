//! The sizes of the library's types, worked out for a shape that is known only at run time.

use microhmm::{Categorical, Classifier, Filter, Gaussian, Spotting, activity::Tracker};

use super::{Hmm, Input, Job, Spotter};

/// The bytes that a device needs, apart from code and stack.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Memory {
    /// For the parameters, which stay in flash.
    pub flash: usize,
    /// For following one stream.
    pub ram: usize,
}

/// The size of a type that grows in a straight line with `$size`, at the `$value` of that. It is measured at
/// multiples of 8, where there is no padding, so it may be a few bytes short.
macro_rules! linear {
    ($size:ident = $value:expr, $bytes:expr) => {{
        let [at_8, at_16]: [usize; 2] = [
            {
                const $size: usize = 8;
                $bytes
            },
            {
                const $size: usize = 16;
                $bytes
            },
        ];
        (2 * at_8 - at_16) + ((at_16 - at_8) * $value).div_ceil(8)
    }};
}

impl Memory {
    /// Of any job but a monitor, whose size the library alone knows.
    pub fn of<'a>(job: &Job, inputs: impl IntoIterator<Item = &'a Input>) -> Self {
        let (states, count) = (job.hmms().first().map_or(0, Hmm::states), job.hmms().len());
        let (settings, ram) = match job {
            Job::States { least_duration: 0 | 1, .. } => (0, linear!(N = states, size_of::<Filter<N>>())),
            Job::States { hmm, .. } | Job::Labels { hmm, .. } => {
                (2 * hmm.chains().len(), linear!(N = states, size_of::<Tracker<N>>()))
            }
            Job::Classes { spotter, .. } => {
                let classifier = linear!(N = states, linear!(K = count, size_of::<Classifier<N, K>>()));
                let delay = spotter.as_ref().map_or(0, |spotter| spotter.delay);
                let spotter = linear!(
                    PATHS = states.min(Spotter::PATHS),
                    linear!(
                        K = count,
                        linear!(DELAY = delay, size_of::<microhmm::Spotter<1, K, DELAY, PATHS>>())
                    )
                );
                (4 * count + linear!(K = count, size_of::<Spotting<K>>()), classifier.max(spotter))
            }
            Job::Monitor { .. } => (0, 0),
        };
        let quantisers = inputs.into_iter().map(|input| match input {
            Input::Bins { cuts, .. } => 4 * (cuts.len() + 1),
            Input::Level | Input::Words { .. } => 0,
        });
        let flash = job.hmms().iter().map(Hmm::bytes).chain(quantisers).sum::<usize>() + settings;
        Self { flash: flash.next_multiple_of(4), ram: ram.next_multiple_of(8) }
    }

    pub fn total(self) -> usize {
        self.flash + self.ram
    }
}

impl Hmm {
    /// The size of its `Model`.
    fn bytes(&self) -> usize {
        let (states, chains, emission) = (self.states(), self.chains().len(), &self.emission);
        // The links twice, the band, the starts and the ends; then the layout, and what follows from the values.
        let transitions = 4 * (2 * chains * chains + states * (self.width() + 2))
            + (12 * chains + states).next_multiple_of(4)
            + 24;
        let gaussian = linear!(N = states, linear!(D = emission.axes(), size_of::<Gaussian<N, D>>()));
        let table = linear!(N = states, linear!(M = emission.symbols(), size_of::<Categorical<N, M>>()));
        let parts = [
            (emission.gaussian.is_some(), gaussian),
            (emission.table.is_some(), table),
            (emission.weight != 1.0, 4),
        ];
        let bytes = transitions + parts.iter().filter(|part| part.0).map(|part| part.1).sum::<usize>();
        bytes.next_multiple_of(align_of::<Gaussian<1, 1>>())
    }
}
