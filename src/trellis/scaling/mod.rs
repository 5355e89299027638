//! Quick ways through the recursions, on plain f32s. They scale by powers of two, which change no digit.
//!
//! | scaling | for | a step is |
//! | --- | --- | --- |
//! | `shared` | dense models, while no state that matters is far behind | checked afterwards |
//! | `folded` | left-right models and chains, on symbols | known beforehand to be safe |
//! | `banded` | left-right models on logarithms, and lone steps through a chain | an extended one, without its tests |
//!
//! The choice is made afresh as a sequence goes on, and depends only on the steps so far. That is why
//! the size of a workspace and pauses change no bit.

pub mod banded;
pub mod folded;
pub mod shared;

/// What has to be right about a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Accuracy {
    /// All that a later step of this same model can feel. A mixing model refills every state at each
    /// step, so one that is far behind may become zero.
    SameModel,
    /// Every state, however far behind.
    EveryState,
}
