//! Taking the background and the thresholds from samples.

use super::{
    Spotting,
    background::{Mean, Share},
    pace::Pace,
    spotter::entry_costs,
    spotting::{LEAST_CONFIDENCE, Profile, RANGES},
    track::{Costs, GAIN_PLACES, Terms, Track},
};
use crate::{
    Emissions, Error, Location, Observation, StreamObservation, Transitions,
    model::check_from,
    recognise::{
        Bank,
        paths::{BIT, UNREACHED, cost_of, cost_of_bits},
    },
};

/// The background pays this many bits for a switch, and twice log₂ of a gesture's length, since longer gestures
/// pay more for their own moves.
const SWITCH_BITS: f32 = 7.0;
/// Before a class's samples say otherwise, its lengths vary by this many bits, and its gains by this share.
const GUESSED_DEVIATIONS: [f32; 2] = [0.5, 0.5];

impl<const K: usize> Spotting<K> {
    /// Learns from `samples`, which are pairs of a class and one gesture of it: how long each class lasts, how
    /// freely the background may move, and how far each class stands out from it. The samples that trained the
    /// models serve, though others give truer confidences. Learn again whenever the models change.
    ///
    /// A class with no sample is never reported, but its states join the background: that is the place for a model
    /// of rest, or of walking. A class with a prior of 0 is left out altogether. Empty samples are passed over.
    ///
    /// It keeps a spotter's state on the stack.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Class`], [`Error::NoData`], or [`Error::CannotEnd`] for a sample that its
    /// model cannot produce, or that has over 65,535 readings. A model without ends must reach its last state.
    pub fn learn<'a, const N: usize, E: Emissions<N>, O: StreamObservation<E::Reading> + 'a>(
        bank: &Bank<'_, N, impl Transitions<N>, E, K>,
        samples: impl IntoIterator<Item = (usize, &'a [O]), IntoIter: Clone>,
    ) -> Result<Self, Error> {
        let samples = samples.into_iter().enumerate().filter(|(_, (_, sample))| !sample.is_empty());
        let is_wanted = |class: usize| bank.priors.get(class).is_some_and(|prior| prior.to_bits() != 0);
        let (mut lengths, mut all_lengths) = ([Moments::NONE; K], Moments::NONE);
        for (sequence, (class, sample)) in samples.clone() {
            let lengths =
                lengths.get_mut(class).ok_or(Error::Class { value: class, classes: K, sequence })?;
            for model in bank.models {
                check_from(model.emissions(), sample, 0).map_err(|error| error.in_sequence(sequence))?;
            }
            if is_wanted(class) {
                let length = -cost_of(sample.len() as f32) as f32 / BIT as f32;
                lengths.add(length);
                all_lengths.add(length);
            }
        }
        if all_lengths.count == 0.0 {
            return Err(Error::NoData);
        }

        let switch = SWITCH_BITS + 2.0 * held(all_lengths.mean, RANGES[0]);
        let mut gains = [Moments::NONE; K];
        for (sequence, (class, sample)) in samples.filter(|(_, (class, _))| is_wanted(*class)) {
            let (Some(lengths), Some(gains)) = (lengths.get(class), gains.get_mut(class)) else { continue };
            let at = Location { sequence: Some(sequence), position: sample.len() as u64 - 1 };
            gains.add(gain(bank, class, sample, switch, lengths).ok_or(Error::CannotEnd { at })?);
        }
        let profiles = core::array::from_fn(|class| {
            (gains[class].count > 0.0).then(|| profile(&lengths[class], &gains[class], switch))
        });
        Ok(Self { switch, profiles, least_confidence: LEAST_CONFIDENCE })
    }
}

/// The bits by which a whole `sample` beats the background, by the steps that a spotter takes.
fn gain<const N: usize, E: Emissions<N>, const K: usize>(
    bank: &Bank<'_, N, impl Transitions<N>, E, K>,
    class: usize,
    sample: &[impl StreamObservation<E::Reading>],
    switch: f32,
    lengths: &Moments,
) -> Option<f32> {
    let (mut tracks, mut mean, mut last) = ([Track::<N, N>::NEW; K], Mean::NEW, Costs::ZERO);
    for (position, observation) in sample.iter().enumerate() {
        let mut all = Share::NONE;
        let classes = tracks.iter_mut().zip(bank.models).zip(entry_costs(&bank.priors)).enumerate();
        for (index, ((track, model), entry)) in classes.filter(|(_, (_, entry))| *entry != UNREACHED) {
            let entry = if (index, position) == (class, 0) { entry } else { UNREACHED };
            let terms = Terms { entry, longest: u16::MAX, last, pace: Pace::USUAL };
            all.add(track.step(model, observation.evidence(), &terms, cost_of_bits(switch)));
        }
        let background = mean.step_bank(all, last.background, cost_of_bits(switch));
        last = Costs { background, boundary: background };
    }
    // A sample of any length counts, so its oddness is left out.
    let any_length = Profile { length_deviation: RANGES[1][1], ..profile(lengths, &Moments::NONE, switch) };
    let [_, ended] = tracks.get(class)?.judge(
        bank.models.get(class)?.transitions(),
        Some(&any_length),
        Pace::USUAL,
        UNREACHED,
    );
    let gain = f32::from(ended.gain(last.background)) / (1 << GAIN_PLACES) as f32;
    // Here the background began where it liked. In a stream it pays up to one switch to get there.
    (ended.length != 0).then_some(held(gain + switch / 2.0, RANGES[2]))
}

fn profile(lengths: &Moments, gains: &Moments, switch: f32) -> Profile {
    // What comes before a gesture moves its gain by up to half a switch either way.
    let (own, by_context) = (gains.deviation(GUESSED_DEVIATIONS[1] * gains.mean), switch / 2.0);
    Profile {
        length: held(lengths.mean, RANGES[0]),
        length_deviation: held(lengths.deviation(GUESSED_DEVIATIONS[0]), RANGES[1]),
        gain: held(gains.mean, RANGES[2]),
        gain_deviation: held(libm::sqrtf(own * own + by_context * by_context), RANGES[3]),
    }
}

fn held(value: f32, [least, most]: [f32; 2]) -> f32 {
    value.max(least).min(most)
}

/// A running mean and sum of squares about it, by Welford's method.
#[derive(Clone, Copy)]
struct Moments {
    count: f32,
    mean: f32,
    squares: f32,
}

impl Moments {
    const NONE: Self = Self { count: 0.0, mean: 0.0, squares: 0.0 };

    fn add(&mut self, value: f32) {
        let gap = value - self.mean;
        self.count += 1.0;
        self.mean += gap / self.count;
        self.squares += gap * (value - self.mean);
    }

    /// The deviation, in which `guess` counts as two samples.
    fn deviation(&self, guess: f32) -> f32 {
        libm::sqrtf((self.squares + 2.0 * guess * guess) / (self.count + 1.0))
    }
}
