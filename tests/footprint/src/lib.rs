//! What the firmwares share. Each is linked against a panic handler that calls an undefined symbol.

#![no_std]

use microhmm::{Hmm, hmm};
use panic_never as _;

// The shape of the jobs that are weighed for flash.
pub const N: usize = 4;
pub const M: usize = 8;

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

/// Defines a firmware of one function and one model. Nothing calls the function, so the compiler
/// can assume nothing about its arguments.
#[macro_export]
macro_rules! job {
    (fn job($($name:ident: $type:ty),* $(,)?) -> $result:ty $body:block) => {
        fn job($($name: $type),*) -> $result $body

        #[used]
        static FIRMWARE: (fn($($type),*) -> $result, microhmm::Hmm<{ $crate::N }, { $crate::M }>) =
            (job, $crate::MODEL);
    };
}
