//! The image that an exported model loads.

use super::{CRC, Header, Kind, Shape};
use crate::model::{Hmm, Job, Spotter, hmm::Transitions};

/// How far the library lets a row sum from one and keep its bits. An image must be this close.
const EXACT_SLACK: f64 = 1e-6;

/// A monitor has none, since it has learnt nothing yet.
pub fn of_job(job: &Job) -> Option<Vec<u8>> {
    let hmms = job.hmms();
    let shape = Shape::of(hmms.first()?);
    let (kind, before, after) = match job {
        Job::States { least_duration: ..=1, .. } | Job::Monitor { .. } => (Kind::Model, vec![], vec![]),
        Job::States { least_duration, .. } => (Kind::Activity, vec![], vec![*least_duration; shape.states]),
        Job::Labels { least_durations, .. } => (Kind::Activity, vec![], least_durations.clone()),
        Job::Classes { priors, spotter, .. } => (Kind::Bank, bank(priors, spotter.as_ref()), vec![]),
    };
    let least_durations = after.into_iter().map(|readings| readings.max(1).into());
    let body = before.into_iter().chain(hmms.iter().flat_map(model)).chain(least_durations);

    let mut bytes = Header { kind, shape, classes: hmms.len() }.bytes();
    bytes.extend(body.flat_map(u32::to_le_bytes));
    bytes.extend(CRC.checksum(&bytes).to_le_bytes());
    Some(bytes)
}

/// The fields before a bank's models. It has no threshold, and without a spotter it reports no class.
fn bank(priors: &[f32], spotter: Option<&Spotter>) -> Vec<u32> {
    let (switch, least_confidence) = spotter.map_or((0.0, 0.0), |it| (it.switch, it.least_confidence));
    let mut words = [f32::NEG_INFINITY, switch, least_confidence].map(f32::to_bits).to_vec();
    for (class, prior) in priors.iter().enumerate() {
        let figures = spotter.and_then(|spotter| spotter.classes[class]);
        words.extend([prior.to_bits(), figures.is_some().into()]);
        words.extend(figures.unwrap_or_default().map(f32::to_bits));
    }
    words
}

fn model(hmm @ Hmm { initial, transitions, end, emission }: &Hmm) -> Vec<u32> {
    let (lengths, moves, links) = match transitions {
        Transitions::Dense(matrix) => (&[][..], matrix, &[][..]),
        Transitions::Chains { lengths, moves, links } => (&lengths[..], moves, &links[..]),
    };
    let ends = end.clone().unwrap_or(vec![0.0; hmm.states()]);
    let mut sums: Vec<f64> = ends.iter().map(|&end| end.into()).collect();
    hmm.moves().for_each(|(from, _, probability)| sums[from] += f64::from(probability));

    let mut words = vec![end.is_some().into()];
    words.extend(lengths.iter().map(|&length| length as u32));
    words.extend(distribution(initial));
    for ((moves, &end), &sum) in moves.iter().zip(&ends).zip(&sums) {
        words.extend(scaled(&[moves, &[end][..]].concat(), sum));
    }
    // A chain's links complete the moves of its last state.
    let mut states = 0;
    for (length, links) in lengths.iter().zip(links) {
        states += length;
        words.extend(scaled(links, sums[states.saturating_sub(1)]));
    }

    words.extend((emission.weight != 1.0).then(|| emission.weight.to_bits()));
    if let Some(gaussian) = &emission.gaussian {
        let cells = gaussian.means.concat().into_iter().zip(gaussian.deviations.concat());
        words.extend(cells.flat_map(|(mean, deviation)| [mean.to_bits(), deviation.to_bits()]));
    }
    words.extend(emission.table.iter().flatten().flat_map(|row| distribution(row)));
    words
}

fn distribution(row: &[f32]) -> Vec<u32> {
    scaled(row, row.iter().map(|&entry| f64::from(entry)).sum())
}

/// A row that someone typed, such as 0.33, 0.33, 0.33, is scaled by its `sum`, as `hmm!` does.
fn scaled(entries: &[f32], sum: f64) -> Vec<u32> {
    let sum = if (sum - 1.0).abs() <= EXACT_SLACK { 1.0 } else { sum as f32 };
    entries.iter().map(|entry| (entry.abs() / sum).to_bits()).collect()
}

#[cfg(test)]
mod tests {
    use microhmm::{Spotting, activity::Activity, generic::Bank, hmm};

    use super::*;
    use crate::image::tests::{mixed, model, saved};

    #[test]
    fn each_job_has_the_bytes_that_the_library_saves() {
        let (library, mut activity) = (mixed(), Activity::from_model(mixed()));
        activity.set_least_durations([0, 7]);
        let bytes = saved(|page| library.save(page));
        let hmm = model(&bytes).hmm;
        assert_eq!(of_job(&Job::States { hmm: hmm.clone(), least_duration: 1 }), Some(bytes));
        let labels = Job::Labels { hmm: hmm.clone(), least_durations: vec![0, 7] };
        assert_eq!(of_job(&labels), Some(saved(|page| activity.save(page))));

        let classes = [None, Some([3.0, 1.0, 10.0, 5.0])];
        let spotter = Spotter { delay: 16, switch: 9.0, classes: classes.into(), least_confidence: 0.25 };
        let job = Job::Classes { hmms: vec![hmm; 2], priors: vec![1.0, 3.0], spotter: Some(spotter) };
        let (bank, spotting) =
            (Bank::new([&library; 2]).priors([1.0, 3.0]), Spotting::new(9.0, classes, 0.25));
        assert_eq!(of_job(&job), Some(saved(|page| bank.unwrap().save(&spotting.unwrap(), page))));
    }

    #[test]
    fn typed_rows_are_scaled_as_in_a_literal() {
        let literal =
            hmm! { initial: [0.5, 0.49], transition: [[0.66, 0.33], [0, 1]], emission: [[0.99], [1]] };
        let mut activity = Activity::from_model(literal.clone());
        activity.set_least_durations([4; 2]);
        let mut hmm = model(&saved(|page| literal.save(page))).hmm;
        hmm.initial = vec![0.5, 0.49];
        hmm.transitions = Transitions::Dense(vec![vec![0.66, 0.33], vec![-0.0, 1.0]]);
        hmm.emission.table = Some(vec![vec![0.99], vec![1.0]]);
        assert_eq!(of_job(&Job::States { hmm, least_duration: 4 }), Some(saved(|page| activity.save(page))));
    }
}
