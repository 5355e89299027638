//! The image of a monitor: all that it knows, and where it is in its stream.

use super::{
    fields::{Reader, Writer},
    frame::{Frame, Kind},
};
use crate::{
    Alarm, Error, Feature, Filter, Gaussian, Reason,
    recognise::monitor::{
        Axis, HOLD, LONG_GAP, LONGEST_WARM_UP, Levels, MOST_SEVERITY, Monitor, PERIOD, STAYS_IN_EPOCH,
        Sources, StateSet, Symbols,
    },
};

/// The whole numbers and flags that a monitor's body begins with.
const SCALARS: usize = 21;

/// What both kinds have: the progress of the monitor, and its routine.
impl<const N: usize, S> Monitor<N, S> {
    const SHARED_WORDS: usize = SCALARS + N * (4 + N);
    const EVERY_STATE: u32 = u32::MAX >> (32 - N);

    fn write_shared(&self, body: &mut Writer<'_>) {
        let routine = &self.routine;
        let (reason, first, second) = match self.worst.reason {
            Reason::Level { axis, of } => (of as u32, axis, 0),
            Reason::Order { from, to } => (3, from, to),
            Reason::Stay { state } => (4, state, 0),
        };
        let scalars: [u32; SCALARS] = [
            self.position as u32,
            (self.position >> 32) as u32,
            self.warmed,
            self.still_to_learn,
            self.hold,
            self.is_frozen.into(),
            self.is_normal.into(),
            reason,
            first as u32,
            second as u32,
            self.worst.severity.to_bits(),
            routine.state as u32,
            routine.stay,
            routine.gap,
            routine.is_overdue.into(),
            routine.is_excused.into(),
            routine.noted_stay.0 as u32,
            routine.noted_stay.1,
            self.sources.recent.0,
            self.sources.earlier.0,
            self.sources.age,
        ];
        scalars.iter().for_each(|&scalar| body.word(scalar));
        for state in 0..N {
            let [stays, lately] = routine.lately[state];
            [routine.longest[state], routine.noted_moves[state].0, stays, lately]
                .into_iter()
                .for_each(|word| body.word(word));
            routine.moves[state].iter().for_each(|&count| body.float(count));
        }
    }

    fn check_shared(body: &mut Reader<'_>, axes: usize) {
        let (any, last) = (u32::MAX, N as u32 - 1);
        for most in [any, any, LONGEST_WARM_UP, any, HOLD, 1, 1] {
            body.up_to(most);
        }
        let first = if body.up_to(4) < 3 { axes as u32 - 1 } else { last };
        for most in [
            first,
            last,
            MOST_SEVERITY.to_bits(),
            last,
            any,
            LONG_GAP,
            1,
            1,
            last,
            any,
            any,
            any,
            2 * HOLD - 1,
        ] {
            body.up_to(most);
        }
        for _ in 0..N {
            for most in [any, Self::EVERY_STATE, STAYS_IN_EPOCH - 1, any] {
                body.up_to(most);
            }
            check_numbers(body, N, |_| false);
        }
    }

    fn read_shared(&mut self, body: &mut Reader<'_>) {
        self.position = u64::from(body.word()) | u64::from(body.word()) << 32;
        (self.warmed, self.still_to_learn, self.hold) = (body.word(), body.word(), body.word());
        (self.is_frozen, self.is_normal) = (body.flag(), body.flag());
        let reason = match [body.word(), body.word(), body.word()].map(|word| word as usize) {
            [3, from, to] => Reason::Order { from, to },
            [4, state, _] => Reason::Stay { state },
            [feature, axis, _] => Reason::Level { axis, of: Feature::ALL[feature % Feature::ALL.len()] },
        };
        self.worst = Alarm { reason, severity: body.float() };

        let routine = &mut self.routine;
        (routine.state, routine.stay, routine.gap) = (body.word() as usize, body.word(), body.word());
        (routine.is_overdue, routine.is_excused) = (body.flag(), body.flag());
        routine.noted_stay = (body.word() as usize, body.word());
        self.sources =
            Sources { recent: StateSet(body.word()), earlier: StateSet(body.word()), age: body.word() };
        for state in 0..N {
            (routine.longest[state], routine.noted_moves[state]) = (body.word(), StateSet(body.word()));
            routine.lately[state] = [body.word(), body.word()];
            routine.moves[state].iter_mut().for_each(|count| *count = body.float());
        }
    }
}

impl<const M: usize> Monitor<M, Symbols> {
    const FRAME: Frame = Frame::new(Kind::SymbolMonitor, M, M, Self::SHARED_WORDS + 2);

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// As [`Hmm::save`](crate::Hmm::save). The image has the present stay and event too.
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Self::FRAME.save(buffer, |body| {
            self.write_shared(body);
            body.word(self.states.seen.0);
            body.word(self.states.noted.0);
        })
    }

    /// As [`Hmm::load`](crate::Hmm::load). The monitor goes on from the reading at which it was saved. If
    /// the stream went on meanwhile, give it eight missing readings first.
    ///
    /// # Errors
    /// [`Error::Image`], which changes nothing.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut body = Self::FRAME.open(image);
        body.check(|body| {
            Self::check_shared(body, 1);
            body.up_to(Self::EVERY_STATE);
            body.up_to(Self::EVERY_STATE);
        })?;
        self.read_shared(&mut body);
        self.states = Symbols { seen: StateSet(body.word()), noted: StateSet(body.word()) };
        Ok(())
    }
}

impl<const N: usize, const D: usize> Monitor<N, Levels<N, D>> {
    /// For one axis of one state: the mean, the deviation, the count, and three sums that await an M step.
    const SIGNED: [bool; 6] = [true, false, false, false, true, false];
    const FRAME: Frame = Frame::new(
        Kind::GaussianMonitor,
        N,
        D,
        Self::SHARED_WORDS + 3 + N + D * (Axis::CELLS + 3 + N * Self::SIGNED.len()),
    );

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// As [`Hmm::save`](crate::Hmm::save). The image has the present stay and event too.
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let (levels, mixture) = (&self.states, &self.states.mixture);
        Self::FRAME.save(buffer, |body| {
            self.write_shared(body);
            body.word(mixture.in_use.0);
            body.word(mixture.dormant.0);
            body.word(levels.in_period);
            levels.belief.iter().for_each(|&belief| body.float(belief));
            for axis in 0..D {
                let cells: &[f32; Axis::CELLS] = bytemuck::must_cast_ref(&levels.axes[axis]);
                cells.iter().chain(&levels.noted[axis]).for_each(|&cell| body.float(cell));
                for state in 0..N {
                    let [weight, sum, squares, ..] = mixture.moments[state][axis];
                    let (mean, deviation) =
                        (mixture.gaussian.mean(state, axis), mixture.gaussian.deviation(state, axis));
                    let cells = [mean, deviation, mixture.counts[axis][state], weight, sum, squares];
                    cells
                        .iter()
                        .for_each(|&cell| body.float(if mixture.in_use.has(state) { cell } else { 0.0 }));
                }
            }
        })
    }

    /// As [`Hmm::load`](crate::Hmm::load). The monitor goes on from the reading at which it was saved. If
    /// the stream went on meanwhile, give it eight missing readings first.
    ///
    /// # Errors
    /// [`Error::Image`], which changes nothing.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut body = Self::FRAME.open(image);
        body.check(|body| {
            Self::check_shared(body, D);
            body.up_to(Self::EVERY_STATE);
            body.up_to(Self::EVERY_STATE);
            body.up_to(PERIOD - 1);
            check_numbers(body, N, |_| false);
            for _ in 0..D {
                check_numbers(body, Axis::CELLS, Axis::is_signed);
                check_numbers(body, 3, |cell| cell == 1);
                check_numbers(body, N * Self::SIGNED.len(), |cell| Self::SIGNED[cell % Self::SIGNED.len()]);
            }
        })?;

        self.read_shared(&mut body);
        let levels = &mut self.states;
        let mixture = &mut levels.mixture;
        (mixture.in_use, mixture.dormant) = (StateSet(body.word()), StateSet(body.word()));
        levels.in_period = body.word();
        levels.belief.iter_mut().for_each(|belief| *belief = body.float());
        (levels.filter, mixture.gaussian) = (Filter::new(), Gaussian::BLANK);
        for axis in 0..D {
            let cells: &mut [f32; Axis::CELLS] = bytemuck::must_cast_mut(&mut levels.axes[axis]);
            cells.iter_mut().chain(&mut levels.noted[axis]).for_each(|cell| *cell = body.float());
            for state in 0..N {
                let (mean, deviation) = (body.float(), body.float());
                if mixture.in_use.has(state) {
                    mixture.gaussian.set(state, axis, mean, deviation);
                }
                mixture.counts[axis][state] = body.float();
                mixture.moments[state][axis] = [body.float(), body.float(), body.float(), 0.0, 0.0];
            }
        }
        mixture.gaussian.refresh();
        Ok(())
    }
}

/// Goes past `count` numbers, which must be finite.
fn check_numbers(body: &mut Reader<'_>, count: usize, is_signed: fn(usize) -> bool) {
    for cell in 0..count {
        body.size_at(body.at, is_signed(cell));
        body.at += 1;
    }
}
