//! The library saves an image of each kind, and this module must read back what went in.

use microhmm::{
    Adaptation, Bank, Categorical, Chains, Channels, Codebook, Compact, Gaussian, Hmm, Quantiser, Spotting,
    Tied, Weighted, Workspace, activity::Activity, gaussian, generic, hmm,
};

use super::*;
use crate::model::hmm::Transitions;

const SYMBOLS: Hmm<2, 3> = hmm! {
    initial: [0.25, 0.75],
    transition: [[0.5, 0.25], [0.125, 0.875]],
    emission: [[0.5, 0.25, 0.25], [0, 0.25, 0.75]],
    end: [0.25, 0],
};

type Emissions = Weighted<Channels<Gaussian<3, 2>, Categorical<3, 2>>>;
const MEANS: [[f32; 2]; 3] = [[1.0, -2.0], [3.0, 4.0], [5.0, 6.0]];
const DEVIATIONS: [[f32; 2]; 3] = [[1.0, 2.0], [0.5, 1.5], [3.0, 4.0]];
const TABLE: [[f32; 2]; 3] = [[0.25, 0.75], [0.5, 0.5], [0.875, 0.125]];

/// Two chains, with Gaussians and a table under a weight.
pub fn mixed() -> microhmm::Model<3, Chains<3, 2, 2>, Emissions> {
    let (moves, links) = ([[0.75, 0.25], [0.5, 0.0], [0.875, 0.0]], [[0.125, 0.375], [0.125, 0.0]]);
    let chains = Chains::joined([0.5, 0.0, 0.5], [2, 1], moves, links, None).unwrap();
    let channels = Channels(Gaussian::new(MEANS, DEVIATIONS).unwrap(), Categorical::new(TABLE).unwrap());
    microhmm::Model::from_parts(chains, Weighted::new(0.5, channels).unwrap())
}

pub fn saved(save: impl FnOnce(&mut [u8]) -> std::result::Result<&[u8], microhmm::Error>) -> Vec<u8> {
    save(&mut [0; 8192]).unwrap().to_vec()
}

/// Also checks the header against the library's, and that no flipped bit or cut goes unseen.
pub fn content(bytes: &[u8]) -> Content {
    let read = |bytes: &[u8]| Image::open(bytes).and_then(|image| image.content());
    let image = Image::open(bytes).unwrap();
    assert_eq!(image.length, bytes.len());
    assert!(bytes.starts_with(&image.header.bytes()));
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&damaged).is_err() && read(&bytes[..bit / 8]).is_err(), "bit {bit}");
        // Under a good CRC it may be valid or not, but must not panic.
        let (body, crc) = damaged.split_last_chunk_mut().unwrap();
        *crc = CRC.checksum(body).to_le_bytes();
        drop(read(&damaged));
    }
    read(&[bytes, &[0xff; 9]].concat()).unwrap()
}

pub fn model(bytes: &[u8]) -> Model {
    let Content::Model(model) = content(bytes) else { panic!("no model") };
    model
}

#[test]
fn a_dense_model_with_ends() {
    let bytes = saved(|page| SYMBOLS.save(page));
    let hmm = model(&bytes).hmm;
    assert_eq!(hmm.transitions, Transitions::Dense(vec![vec![0.5, 0.25], vec![0.125, 0.875]]));
    assert_eq!(Shape::of(&hmm), Image::open(&bytes).unwrap().header.shape);
    assert_eq!((hmm.initial, hmm.end), (vec![0.25, 0.75], Some(vec![0.25, 0.0])));
    assert_eq!(hmm.emission.table.unwrap(), SYMBOLS.emission());
}

#[test]
fn chains_with_nested_emissions() {
    let bytes = saved(|page| mixed().save(page));
    let (hmm, shape) = (model(&bytes).hmm, Image::open(&bytes).unwrap().header.shape);
    assert_eq!(Shape::of(&hmm), shape);
    assert_eq!(
        shape.to_string(),
        "Model<3, Chains<3, 2, 2>, Weighted<Channels<Gaussian<3, 2>, Categorical<3, 2>>>>"
    );
    let Transitions::Chains { lengths, moves, links } = hmm.transitions else { panic!("dense") };
    assert!(
        lengths == [2, 1] && moves == mixed().transitions().moves() && links == mixed().transitions().links()
    );
    let gaussian = hmm.emission.gaussian.unwrap();
    assert!(gaussian.means == MEANS && gaussian.deviations == DEVIATIONS);
    assert!(hmm.emission.table.unwrap() == TABLE && hmm.emission.weight == 0.5);
}

#[test]
fn ties_and_compact_tables_are_expanded_and_a_second_table_is_kept_apart() {
    let compact = Compact::new(&Categorical::new([[0.5, 0.25, 0.25]]).unwrap());
    let channels = Channels(Tied::<2, 1, _>::new([0, 0], compact).unwrap(), *SYMBOLS.emissions());
    let hmm = microhmm::Model::from_parts(*SYMBOLS.transitions(), channels);
    let Model { hmm, other_channels } = model(&saved(|page| hmm.save(page)));
    let table = hmm.emission.table.unwrap();
    assert!(
        table[0] == table[1] && table[0].iter().zip([0.5, 0.25, 0.25]).all(|(a, b)| (a - b).abs() < 0.01)
    );
    assert_eq!(other_channels[0].table.as_ref().unwrap(), &SYMBOLS.emission());
}

#[test]
fn counts_are_the_sums_of_their_parts() {
    let mut counts = microhmm::Counts::new();
    counts.add(&SYMBOLS, &[0, 1, 2, 2, 1].repeat(150), &mut Workspace::<8192>::new()).unwrap();
    let Content::Counts(read) = content(&saved(|page| counts.save(page))) else { panic!("no counts") };
    assert!(read.initial == counts.initial() && read.end == counts.end());
    assert!(read.links == counts.transition() && read.tables[0] == counts.emission());
}

#[test]
fn an_adaptation_has_both_models() {
    let (mut hmm, mut adapter) = (mixed(), generic::Adapter::<3, Chains<3, 2, 2>, Emissions, 16>::new());
    assert!(matches!(
        content(&saved(|page| adapter.save(&hmm, page))),
        Content::Adaptation { start: None, .. }
    ));
    for step in 0..100 {
        adapter.push(&mut hmm, &Adaptation::new(), ([step as f32 / 20.0, 1.0], Some(step % 2))).unwrap();
    }
    let Content::Adaptation { model: adapted, start, counts, .. } =
        content(&saved(|page| adapter.save(&hmm, page)))
    else {
        panic!("no adaptation")
    };
    assert_eq!(
        (adapted, *start.unwrap()),
        (model(&saved(|page| hmm.save(page))), model(&saved(|page| mixed().save(page))))
    );
    assert!(counts.moves == adapter.counts().moves() && counts.links == adapter.counts().links());
}

#[test]
fn an_activity_and_a_bank() {
    let mut activity = Activity::<3, 2, _, 2>::from_model(mixed());
    activity.set_least_durations([4, 9]);
    let read = content(&saved(|page| activity.save(page)));
    assert!(matches!(read, Content::Activity { least_durations, .. } if least_durations == [4, 9]));

    let spotting = Spotting::new(3.0, [None, Some([1.0, 2.0, 3.0, 4.0])], 0.25).unwrap();
    let bank = Bank::new([&SYMBOLS, &SYMBOLS]).priors([0.25, 0.75]).unwrap();
    let Content::Bank { models, priors, spotter, .. } = content(&saved(|page| bank.save(&spotting, page)))
    else {
        panic!("no bank")
    };
    assert_eq!((&models[1], priors), (&model(&saved(|page| SYMBOLS.save(page))), vec![0.25, 0.75]));
    assert_eq!(
        (spotter.switch, spotter.classes, spotter.least_confidence),
        (3.0, vec![None, Some([1.0, 2.0, 3.0, 4.0])], 0.25)
    );
}

#[test]
fn monitors() {
    let (mut of_symbols, mut of_levels) = (microhmm::Monitor::<4>::new(), gaussian::Monitor::<3, 2>::new());
    for step in 0..2000 {
        let (phase, noise) = (step / 50 % 2, (step * 37 % 11) as f32 / 10.0);
        of_symbols.update(2 * phase).unwrap();
        of_levels.update([100.0 * phase as f32 + noise, -7.0 - noise]).unwrap();
    }
    let Content::Monitor(read) = content(&saved(|page| of_symbols.save(page))) else { panic!("no monitor") };
    assert_eq!((read.readings, read.is_warm, read.is_frozen), (2000, true, false));
    assert_eq!((read.known, read.longest_stays[2]), (vec![0, 2], 50));
    let Content::Monitor(read) = content(&saved(|page| of_levels.save(page))) else { panic!("no monitor") };
    let means = read.levels.unwrap().means;
    assert!(
        read.known
            .iter()
            .any(|&state| (means[state][0] - 100.5).abs() < 1.0 && (means[state][1] + 7.5).abs() < 1.0)
    );
}

#[test]
fn quantisers_and_codebooks() {
    let quantiser = Quantiser::new([-40i16, 75]).unwrap().with_hysteresis(3).unwrap();
    let read = content(&saved(|page| quantiser.save(page)));
    assert!(
        matches!(read, Content::Quantiser { reading: "i16", hysteresis: 3.0, cuts } if cuts == [-40.0, 75.0])
    );
    let codebook = Codebook::new([[1.5f32, -2.0], [3.0, 4.0], [5.0, 6.0]]).unwrap();
    let read = content(&saved(|page| codebook.save(page)));
    assert!(
        matches!(read, Content::Codebook { reading: "f32", scales: None, centres } if centres[0] == [1.5, -2.0])
    );
    let scaled = codebook.with_scales([2.0, 0.5]).unwrap();
    let read = content(&saved(|page| scaled.save(page)));
    assert!(matches!(read, Content::Codebook { scales: Some(scales), .. } if scales == [2.0, 0.5]));
}
