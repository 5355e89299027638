//! What the firmwares share. Each is linked against a panic handler that calls an undefined symbol.

#![no_std]

use microhmm::{Hmm, gaussian, hmm};
use panic_never as _;

// The shape of the jobs that are weighed for flash.
pub const N: usize = 4;
pub const M: usize = 8;
pub const D: usize = 3;

pub const MODEL: Hmm<N, M> = hmm! {
    initial: [0.25, 0.25, 0.25, 0.25],
    transition: [[0.7, 0.1, 0.1, 0.1], [0.1, 0.7, 0.1, 0.1], [0.1, 0.1, 0.7, 0.1], [0.1, 0.1, 0.1, 0.7]],
    emission: [
        [0.2, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1],
        [0.1, 0.1, 0.2, 0.2, 0.1, 0.1, 0.1, 0.1],
        [0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.1, 0.1],
        [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.2, 0.2],
    ],
};

pub const GAUSSIAN_MODEL: gaussian::Hmm<N, D> = {
    let transition = [[0.7, 0.1, 0.1, 0.1], [0.1, 0.7, 0.1, 0.1], [0.1, 0.1, 0.7, 0.1], [0.1, 0.1, 0.1, 0.7]];
    let means = [[0.0; D], [1.0; D], [2.0; D], [3.0; D]];
    match gaussian::Hmm::<N, D>::new([0.25; N], transition, means, [[0.5; D]; N]) {
        Ok(model) => model,
        Err(_) => panic!("the model is not valid"),
    }
};

/// Defines a firmware of one function and one model. Nothing calls the function, so the compiler
/// can assume nothing about its arguments.
#[macro_export]
macro_rules! job {
    (fn $($job:tt)*) => {
        use $crate::MODEL;
        $crate::job! { MODEL: microhmm::Hmm<{ $crate::N }, { $crate::M }>, fn $($job)* }
    };
    ($model:ident: $kind:ty, fn job($($name:ident: $type:ty),* $(,)?) -> $result:ty $body:block) => {
        fn job($($name: $type),*) -> $result $body

        #[used]
        static FIRMWARE: (fn($($type),*) -> $result, $kind) = (job, $model);
    };
}
