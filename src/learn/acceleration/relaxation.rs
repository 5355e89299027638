//! Adaptive over-relaxation (Salakhutdinov and Roweis): go η times as far as the M step, and raise
//! η for as long as the objective rises.

use crate::{
    Group, Model, Transitions,
    kernel::cells,
    learn::{Counts, Learnable, Snapshot, m_step::MStep, snapshot::Parameters},
    model::Entry,
};

/// η for the first leap. It doubles with each one that succeeds.
const FIRST_STRETCH: f32 = 1.4;
/// Beyond this, a leap would mostly magnify rounding.
const MOST_STRETCH: f32 = 1000.0;

#[derive(Clone, Debug)]
pub struct Relaxation<const N: usize, T: Transitions<N>, E: Learnable<N>> {
    /// The plain update, to fall back on.
    plain: Snapshot<N, T, E>,
    /// η of the model in hand, or 0 if that is a plain update.
    stretch: f32,
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Relaxation<N, T, E> {
    pub const NEW: Self = Self { plain: Snapshot::EMPTY, stretch: 0.0 };

    /// Whether the model in hand lies beyond the plain update, so that it may be worse than the last.
    pub fn has_leapt(&self) -> bool {
        self.stretch.to_bits() != 0
    }

    /// Accepts the model in hand, and forgets η.
    pub fn accept(&mut self) {
        self.stretch = 0.0;
    }

    /// Puts the plain update in place of a leap.
    pub fn fall_back(&mut self, hmm: &mut Model<N, T, E>) {
        if self.has_leapt() {
            self.plain.restore(hmm);
            self.accept();
        }
    }

    /// The M step, stretched. It uses up `counts`.
    #[inline(never)]
    pub fn leap(
        &mut self,
        m_step: &MStep,
        hmm: &mut Model<N, T, E>,
        counts: &mut Counts<N, T, E>,
        prior: Option<Parameters<'_, N, T, E>>,
    ) {
        self.stretch = if self.has_leapt() { MOST_STRETCH.min(2.0 * self.stretch) } else { FIRST_STRETCH };
        self.plain.take(hmm);
        m_step.reestimate(hmm, counts, prior);
        // The spent counts hold the old moves, which saves a second copy.
        counts.total.0 = self.plain.table;
        self.plain.table = *hmm.transitions.table();

        let (moves, times) = (cells(&counts.total.0), self.stretch - 1.0);
        m_step.set_transitions(&mut hmm.transitions, |transitions, of| {
            stretched(moves, cells(transitions.table()), transitions.entries(of), times)
        });
        if let Some(plain) = self.plain.emissions.as_mut().filter(|_| !m_step.is_frozen(Group::Emission)) {
            core::mem::swap(plain, &mut hmm.emissions);
            hmm.emissions.stretch(m_step, plain, times);
        }
    }
}

/// The weights that take a distribution `times` further on from its `old` values. `None` if it has not
/// moved, since one without evidence must keep its bits.
fn stretched<'a, I: Iterator<Item = Entry>>(
    old: &'a [f32],
    new: &[f32],
    mut entries: I,
    times: f32,
) -> Option<impl Fn(Entry, f32) -> f32 + use<'a, I>> {
    let before = |entry: Entry| old.get(entry.cell).map_or(0.0, |&before| before);
    let has_moved = entries.any(|entry| old.get(entry.cell) != new.get(entry.cell));
    has_moved.then_some(move |entry, now| extrapolated(before(entry), now, times))
}

/// `now`, moved on by `times` the way from `before`. A falling entry moves by its reciprocal, so
/// that it stays positive.
pub fn extrapolated(before: f32, now: f32, times: f32) -> f32 {
    if now >= before { now + times * (now - before) } else { now * (now / (now + times * (before - now))) }
}
