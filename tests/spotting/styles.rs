//! Classes that are made in several ways.

use microhmm::{Error, Spotter, Spotting, Trainer, Workspace, chains, gaussian, generic::Bank};

use crate::{
    stream::{DELAY, Stream},
    strokes::{borrowed, of_class, samples},
};

/// Room for three styles of four strokes, and a state to spare.
type Model = chains::Hmm<13, 9, 3>;

/// The strokes of all three classes, as the styles of one.
fn mixed(count: usize, seed: u64) -> Vec<Vec<u8>> {
    samples(count, seed).into_iter().map(|sample| sample.1).collect()
}

fn split(samples: &[Vec<u8>]) -> Model {
    let mut model = Model::equal_split(1, true, samples).unwrap();
    model.split_into_styles(3, 4, samples).unwrap();
    model
}

#[test]
fn each_style_gets_a_chain_of_its_own() {
    let likeliest = |row: [f32; 9]| (0..9).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap();
    let model = split(&mixed(90, 1));
    let mut strokes = model.emission().map(likeliest).as_chunks::<4>().0.to_vec();
    strokes.sort();
    assert_eq!(strokes, [[0, 2, 4, 6], [1, 5, 3, 7], [4, 0, 6, 2]]);
    assert_eq!(model.initial().map(|start| start > 0.0), std::array::from_fn(|i| i < 12 && i % 4 < 2));
    assert!([3, 7, 11].iter().all(|&last| model.transitions().moves()[last][1..] == [0.0; 2]));
}

#[test]
fn few_samples_make_fewer_styles_and_any_length_can_end() {
    let model = split(&[mixed(19, 1), vec![vec![]; 5]].concat());
    assert!(model.initial()[2..].iter().all(|&start| start == 0.0));
    assert!(model.likelihood(&[0]).unwrap().ln().is_finite());
}

#[test]
fn gaussians_are_split_at_any_offset_and_from_any_start() {
    let measured = |sample: &Vec<u8>| Vec::from_iter(sample.iter().map(|&x| [101_325.0 + f32::from(x)]));
    // Two styles, since k-means can merge two of three and split the other.
    let samples =
        Vec::from_iter(samples(90, 1).iter().filter(|each| each.0 != 1).map(|each| measured(&each.1)));
    let mut model = gaussian::chains::Hmm::<8, 1, 3>::equal_split(0, false, &[[[0.0], [1.0]]]).unwrap();
    model.split_into_styles(2, 4, &samples).unwrap();
    let mut firsts = [0, 4].map(|state| (model.means()[state][0] - 101_325.0).round() as i32);
    firsts.sort();
    assert_eq!(firsts, [0, 4]);
}

#[test]
fn a_refusal_changes_nothing() {
    let (good, before) = (mixed(30, 1), split(&mixed(30, 2)));
    let mut model = before.clone();
    for (styles, states) in [(0, 4), (3, 0), (2, 7), (usize::MAX, 2)] {
        assert!(matches!(model.split_into_styles(styles, states, &good), Err(Error::Lengths { .. })));
    }
    assert!(matches!(model.split_into_styles(1, 4, &[[0, 9]]), Err(Error::Symbol { value: 9, .. })));
    assert_eq!(model.split_into_styles(1, 4, &[[None::<u8>]]), Err(Error::NoData));
    assert_eq!(model, before);
}

#[test]
fn a_third_of_the_paths_finds_every_style() {
    let train = Vec::from_iter(samples(90, 1).into_iter().map(|(_, symbols)| (0, symbols)));
    let (mut model, trainer) = (split(&mixed(90, 1)), Trainer::new().pseudo_count(0.02).unwrap());
    trainer.fit(&mut model, &of_class(0, &train), &mut Workspace::<4096>::new()).unwrap();
    let bank = Bank::new([&model]);
    let spotting = Spotting::learn(&bank, borrowed(&train)).unwrap();

    let stream = Stream::run_together(&borrowed(&samples(100, 2)));
    let (mut spotter, mut found) = (Spotter::<13, 1, DELAY, 4>::new(), Vec::new());
    found.extend(stream.readings.iter().filter_map(|&x| spotter.update(&bank, &spotting, x).unwrap()));
    spotter.finish(&spotting, |gesture| found.push(gesture));
    assert_eq!(found.len(), 100);
    for (gesture, (_, truth)) in found.iter().zip(&stream.stretches) {
        assert!(truth.contains(&(gesture.start.midpoint(gesture.end) as usize)), "{gesture:?} for {truth:?}");
    }
}
