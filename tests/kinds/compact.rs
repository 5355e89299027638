//! What a compact table keeps of a full one.

use core::array::from_fn;

use microhmm::{
    Categorical, Chains, Compact, Emissions, Model, SymbolIndex, Tied, Trainer, Workspace, chains,
    generic::Bank,
};

use crate::{
    cases::ln_of_code,
    recogniser,
    samples::{Sample, Samples},
    support::{
        data_file,
        families::{Family, seeded},
    },
};

#[test]
fn each_code_is_the_nearest_and_only_zeros_are_zero() {
    for (family, seed) in Family::ALL.into_iter().cycle().zip(0..600) {
        let table = *family.model::<4, 3>(false, &mut seeded(seed)).emissions();
        let compact = Compact::new(&table);
        for (&code, &probability) in
            compact.codes().as_flattened().iter().zip(table.probabilities().as_flattened())
        {
            assert_eq!(code == 0, probability == 0.0);
            let error = |code| (ln_of_code(code) - f64::from(probability).ln()).abs();
            assert!(
                code == 0 || (1..=255).all(|other| error(code) <= error(other) + 1e-3),
                "{probability}: {code}"
            );
        }
        assert_eq!(Compact::from_codes(compact.codes()), Ok(compact));
    }
}

#[test]
fn a_long_row_that_all_rounds_one_way_is_still_valid() {
    // These span more than one step between codes.
    for used in (56_000..65_535).step_by(470) {
        let row: [f32; 65_535] = from_fn(|symbol| if symbol < used { 1.0 / used as f32 } else { 0.0 });
        let compact = Compact::new(&Categorical::new([row]).unwrap());
        assert!(Compact::from_codes(compact.codes()) == Ok(compact), "{used}");
    }
}

/// The models of examples/digits. Their transitions leave room for ten rows of emissions, which the states share.
type Digit = Model<STATES, Chains<STATES, 5>, Tied<STATES, SHARED, Compact<SHARED, 16>>>;
const STATES: usize = 20;
const SHARED: usize = 10;
const PSEUDO_COUNT: f32 = 0.002;
/// In cross-validation over the training writers, this beat fewer iterations, and fewer states without ties.
const ITERATIONS: u32 = 10;

#[test]
fn ten_digit_models_take_at_most_8_kib() {
    assert!(size_of::<[Digit; 10]>() <= 8192, "{}", size_of::<[Digit; 10]>());
    assert_eq!(size_of::<Compact<STATES, 16>>(), STATES * 16 + 4);
}

fn accuracy<const N: usize, const WIDTH: usize, E: Emissions<N, Reading = SymbolIndex>>(
    models: &[Model<N, Chains<N, WIDTH>, E>; 10],
    samples: &[Sample],
) -> f64 {
    let bank = Bank::new(models.each_ref());
    let right =
        samples.iter().filter(|sample| bank.classify(&sample.symbols).unwrap().class == Some(sample.class));
    100.0 * right.count() as f64 / samples.len() as f64
}

/// Joins the two rows of counts that lose least likelihood by it, until [`SHARED`] are left.
fn tied_by_likelihood(counts: [[f32; 16]; STATES]) -> Tied<STATES, SHARED, Categorical<SHARED, 16>> {
    let shares = |row: [f32; 16]| row.map(|count| count / row.iter().sum::<f32>());
    let fit =
        |row: [f32; 16]| row.iter().zip(shares(row)).map(|(count, share)| count * share.ln()).sum::<f32>();
    let joined = |a: [f32; 16], b: [f32; 16]| from_fn(|symbol| a[symbol] + b[symbol]);
    let mut rows = counts.map(|row| row.map(|count| count + PSEUDO_COUNT)).to_vec();
    let mut ties: [usize; STATES] = from_fn(|state| state);
    while rows.len() > SHARED {
        let loss = |&(a, b): &(usize, usize)| fit(rows[a]) + fit(rows[b]) - fit(joined(rows[a], rows[b]));
        let pairs = (0..rows.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let (kept, gone) = pairs.min_by(|x, y| loss(x).total_cmp(&loss(y))).unwrap();
        rows[kept] = joined(rows[kept], rows.remove(gone));
        ties = ties.map(|tie| if tie == gone { kept } else { tie - usize::from(tie > gone) });
    }
    Tied::new(ties.map(|tie| tie as u8), Categorical::new(from_fn(|row| shares(rows[row]))).unwrap()).unwrap()
}

fn shrunk(full: &recogniser::Model, class: usize, samples: &[Sample]) -> Digit {
    let own =
        Vec::from_iter(samples.iter().filter(|sample| sample.class == class).map(|sample| &sample.symbols));
    let (mut counts, workspace) = (chains::Counts::new(), &mut Workspace::<8192>::new());
    own.iter().for_each(|symbols| _ = counts.add(full, symbols, workspace).unwrap());
    let mut model = Model::from_parts(*full.transitions(), tied_by_likelihood(counts.emission()));
    Trainer::new()
        .pseudo_count(PSEUDO_COUNT)
        .unwrap()
        .max_iterations(ITERATIONS)
        .fit(&mut model, &own, workspace)
        .unwrap();
    let tied = model.emissions();
    Model::from_parts(*model.transitions(), Tied::new(*tied.ties(), Compact::new(tied.inner())).unwrap())
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn they_are_within_three_tenths_of_a_point_of_the_full_models() {
    let Samples { train, test } = Samples::read(&data_file("pendigits_chaincodes.csv")).unwrap();
    let full = recogniser::train(["digit"; 10], &Vec::from_iter(&train)).unwrap();
    let small = from_fn(|class| shrunk(&full[class], class, &train));
    let (before, after) = (accuracy(&full, &test), accuracy(&small, &test));
    println!("{before:.2}% in {} bytes, and {after:.2}% in {}", size_of_val(&full), size_of_val(&small));
    let rounded = accuracy(&full.map(|model| model.compact()), &test);
    println!("the full models score {rounded:.2}% with compact tables");
    assert!(rounded >= before - 0.1);
    assert!(after >= before - 0.3);
}
