//! Quantisers and codebooks, against their definitions and closed forms.

use microhmm::{
    Codebook, Error, Latch, Measurement, Quantiser, ScaledCodebook, SignalFault, codebook, quantiser,
};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

fn seeded(seed: u64) -> Xoshiro128PlusPlus {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

fn fault<T: std::fmt::Debug>(result: Result<T, Error>) -> SignalFault {
    match result {
        Err(Error::Signal(fault)) => fault,
        other => panic!("expected a signal fault, got {other:?}"),
    }
}

/// Chooses five cuts, and counts the readings that each inner symbol gets. The outer ones get none.
fn shares<R: Measurement>(mut readings: Vec<R>) -> [usize; 4] {
    let quantiser = Quantiser::<R, 5>::from_readings(&mut readings).unwrap();
    assert_eq!(Quantiser::new(*quantiser.cuts()).as_ref(), Ok(&quantiser));
    let shares =
        [1, 2, 3, 4].map(|symbol| readings.iter().filter(|&&r| quantiser.symbol(r) == Some(symbol)).count());
    assert_eq!(shares.iter().sum::<usize>(), readings.len());
    shares
}

#[test]
fn a_symbol_is_the_number_of_cuts_reached() {
    let signed = quantiser! { reading: i8, cuts: [-128, -1, 0, 127] };
    for reading in i8::MIN..=i8::MAX {
        let reached = signed.cuts().iter().filter(|&&cut| cut <= reading).count();
        assert_eq!(signed.symbol(reading), Some(reached as u8));
    }
    let wide = quantiser! { reading: u32, cuts: [5, 1 << 31, u32::MAX] };
    assert_eq!([0, 5, (1 << 31) - 1, 1 << 31, u32::MAX].map(|r| wide.symbol(r)), [0, 1, 1, 2, 3].map(Some));
    assert_eq!(quantiser! { reading: u8, cuts: [] }.symbol(9), Some(0));

    let most = Quantiser::<u8, 255>::new(std::array::from_fn(|index| index as u8 + 1)).unwrap();
    assert!((0..=255).all(|reading| most.symbol(reading) == Some(reading)));
}

#[test]
fn floats_compare_as_floats_do_and_nan_is_missing() {
    let quantiser = quantiser! { reading: f32, cuts: [-1e20, -1.5, -1e-42, 0.0, 1e-42, 2.5] };
    let special = [-0.0, 0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
    let near_cuts = quantiser.cuts().iter().flat_map(|&cut| [cut.next_down(), cut, cut.next_up()]);
    let mut rng = seeded(1);
    let random = (0..100_000).map(|_| f32::from_bits(rng.next_u32()));
    for reading in near_cuts.chain(special).chain(random) {
        let reached = quantiser.cuts().iter().filter(|&&cut| cut <= reading).count();
        assert_eq!(quantiser.symbol(reading), (!reading.is_nan()).then_some(reached as u8), "{reading}");
    }
}

#[test]
fn bad_cuts_and_centres_are_named() {
    assert_eq!(fault(Quantiser::new([1.0, f32::NAN])), SignalFault::Cut { index: 1 });
    assert_eq!(fault(Quantiser::new([f32::NEG_INFINITY, 1.0])), SignalFault::Cut { index: 0 });
    assert_eq!(fault(Quantiser::new([-0.0, 0.0])), SignalFault::CutOrder { index: 1 });
    assert_eq!(fault(Quantiser::new([1, 3, 2])), SignalFault::CutOrder { index: 2 });
    for hysteresis in [-1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(
            fault(Quantiser::new([0.0]).unwrap().with_hysteresis(hysteresis)),
            SignalFault::Hysteresis
        );
    }
    let centres = [[0.0, 0.0], [0.0, 0.0], [0.0, 2e12]];
    assert_eq!(fault(Codebook::new(centres)), SignalFault::Centre { index: 2, axis: 1 });
}

#[test]
fn a_latch_is_one_schmitt_trigger_for_each_cut() {
    // The bands overlap, and reach past both ends of the type.
    let cuts = [-120, -10, 0, 60, 125];
    for hysteresis in [0, 3, 12] {
        let integer = Quantiser::new(cuts).unwrap().with_hysteresis(hysteresis).unwrap();
        let float = Quantiser::new(cuts.map(f32::from)).unwrap().with_hysteresis(hysteresis.into()).unwrap();
        let (mut latches, mut triggers) = ([Latch::new(), Latch::new()], None);
        let mut rng = seeded(2);
        for _ in 0..20_000 {
            let reading = rng.next_u32() as i8;
            let triggers = triggers.get_or_insert(cuts.map(|cut| reading >= cut));
            for (on, cut) in triggers.iter_mut().zip(cuts) {
                let margin = if *on { -hysteresis } else { hysteresis };
                *on = i32::from(reading) >= i32::from(cut) + i32::from(margin);
            }
            let expected = Some(triggers.iter().filter(|&&on| on).count() as u8);
            assert_eq!(latches[0].update(&integer, reading), expected);
            assert_eq!(latches[1].update(&float, f32::NAN), None);
            assert_eq!(latches[1].update(&float, reading.into()), expected);
        }
    }
}

#[test]
fn a_latch_that_changes_quantiser_stays_in_range() {
    let mut latch = Latch::new();
    assert_eq!(latch.update(&quantiser! { reading: u8, cuts: [1, 2, 3] }, 9), Some(3));
    assert_eq!(latch.update(&quantiser! { reading: u8, cuts: [5], hysteresis: 2 }, 9), Some(1));
}

#[test]
fn cuts_from_untied_data_are_its_quantiles() {
    let mut readings: Vec<f32> = (0..1000).map(|index| (index * 377 % 1000) as f32 - 500.0).collect();
    readings.extend([f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    assert_eq!(Quantiser::from_readings(&mut readings).unwrap().cuts(), &[-0.5]);
    let [low, inner @ .., high] = *Quantiser::<_, 5>::from_readings(&mut readings).unwrap().cuts();
    assert_eq!((low.round(), inner, high.round()), (-530.0, [-250.5, -0.5, 249.5], 529.0));
}

#[test]
fn the_margin_follows_the_noise_and_not_the_levels() {
    let cuts = |mut readings: Vec<i32>| *Quantiser::<_, 3>::from_readings(&mut readings).unwrap().cuts();
    let noisy = |level: i32, count: i32| (0..count).map(move |t| level + t % 10);
    // Neither a rare level nor one outlier widens it.
    assert_eq!(cuts(noisy(0, 1000).chain(noisy(50_000, 10)).collect()), [-2, 5, 50_020]);
    assert_eq!(cuts(noisy(0, 1000).chain([50_000]).collect()), [-2, 5, 50_003]);
    // A sensor that reads in steps of 16 may show one step more.
    assert_eq!(cuts(noisy(0, 1000).map(|reading| reading * 16).collect()), [-17, 72, 162]);
    assert_eq!(cuts([100, 900].repeat(50)), [-1, 500, 1002]);
}

#[test]
fn outer_cuts_stop_at_the_limits_of_the_type() {
    fn cuts<R: Measurement>(readings: &[R]) -> [R; 3] {
        let quantiser = Quantiser::from_readings(&mut readings.to_vec()).unwrap();
        *Quantiser::new(*quantiser.cuts()).unwrap().cuts()
    }
    assert_eq!(cuts(&[1u8, 253]), [0, 127, 255]);
    assert_eq!(cuts(&[0u8, 254, 255, 255]), [0, 127, 255]);
    assert_eq!(cuts(&[-128i8, -127, 127]), [-128, -127, 127]);
    assert_eq!(cuts(&[0, u32::MAX - 1])[2], u32::MAX);
    assert_eq!(cuts(&[-3e38, 3e38]), [f32::MIN, 3e38, f32::MAX]);
    assert_eq!(cuts(&[f32::MIN, 0.0, f32::MAX])[2], f32::MAX);
    let too_few = Quantiser::<u8, 3>::from_readings(&mut [0, 255]);
    assert_eq!(fault(too_few), SignalFault::TooFewValues { needed: 3, found: 2 });
}

#[test]
fn a_common_value_takes_one_symbol_and_the_rest_share_evenly() {
    let with = |common: &[(u16, usize)]| {
        (1..=300).chain(common.iter().flat_map(|&(value, count)| vec![value; count])).collect()
    };
    assert_eq!(shares(with(&[(0, 9000)])), [9000, 100, 100, 100]);
    assert_eq!(shares(with(&[(4095, 9000)])), [100, 100, 100, 9000]);
    assert_eq!(shares(with(&[(0, 9000), (4095, 400)])), [9000, 150, 150, 400]);
}

#[test]
fn every_symbol_gets_a_reading_whatever_the_ties() {
    let mut rng = seeded(3);
    for _ in 0..2000 {
        let values = 4 + rng.next_u32() % 5;
        let readings = (0..values).flat_map(|value| vec![value; 1 << (rng.next_u32() % 7)]).collect();
        assert!(!shares(readings).contains(&0));
    }
    assert_eq!(shares(vec![i32::MIN, i32::MAX - 3, i32::MAX - 2, i32::MAX - 1]), [1; 4]);
    assert_eq!(shares(vec![f32::MIN, 3e38, f32::MAX.next_down().next_down(), f32::MAX.next_down()]), [1; 4]);
    assert_eq!(shares(vec![-1e-45, -0.0, 0.0, 1e-45, 3e-45]), [1, 2, 1, 1]);
}

#[test]
fn too_few_different_readings_are_refused() {
    let too_few = |found| SignalFault::TooFewValues { needed: 3, found };
    assert_eq!(fault(Quantiser::<f32, 2>::from_readings(&mut [0.0, 1.0, f32::NAN, -0.0])), too_few(2));
    assert_eq!(fault(Quantiser::<f32, 2>::from_readings(&mut [])), too_few(0));
    let readings = [[1.0, 2.0], [1.0, 2.0], [f32::NAN, 0.0], [2.0, 1.0]];
    assert_eq!(fault(Codebook::<f32, 3, 2>::from_readings(&readings, seeded(1))), too_few(2));
    assert_eq!(fault(Codebook::<f32, 3, 2>::from_readings(&[], seeded(1))), too_few(0));
}

#[test]
fn a_codebook_gives_the_first_nearest_centre() {
    let mut rng = seeded(4);
    // Coarse points tie often, and fine ones span the whole type.
    for mask in [3, -1] {
        let mut point = || [(); 3].map(|()| rng.next_u32() as i16 & mask);
        let codebook = Codebook::new([(); 16].map(|()| point())).unwrap();
        for reading in (0..5000).map(|_| point()) {
            let distance = |&symbol: &u8| -> i64 {
                let centre = codebook.centres()[usize::from(symbol)];
                centre.iter().zip(reading).map(|(&a, b)| (i64::from(a) - i64::from(b)).pow(2)).sum()
            };
            assert_eq!(codebook.symbol(&reading), (0..16).min_by_key(distance));
        }
    }
}

#[test]
fn distances_across_a_32_bit_type_do_not_saturate() {
    let mut rng = seeded(6);
    for _ in 0..2000 {
        let mut point = || {
            [(); 6].map(|()| [i32::MIN, i32::MAX][rng.next_u32() as usize % 2] ^ (rng.next_u32() % 4) as i32)
        };
        let (centres, reading) = ([(); 4].map(|()| point()), point());
        let distance = |&symbol: &u8| -> i128 {
            centres[usize::from(symbol)]
                .iter()
                .zip(reading)
                .map(|(&a, b)| (i128::from(a) - i128::from(b)).pow(2))
                .sum()
        };
        let unsigned = |point: [i32; 6]| point.map(|axis| axis.abs_diff(i32::MIN));
        let nearest = (0..4).min_by_key(distance);
        assert_eq!(Codebook::new(centres).unwrap().symbol(&reading), nearest);
        assert_eq!(Codebook::new(centres.map(unsigned)).unwrap().symbol(&unsigned(reading)), nearest);
    }
    let corners = [[i32::MIN; 3], [i32::MIN, i32::MAX, i32::MAX], [i32::MAX, i32::MIN, i32::MAX]];
    let mut centres = *Codebook::<_, 3, 3>::from_readings(&corners.repeat(5), seeded(1)).unwrap().centres();
    centres.sort_unstable();
    assert_eq!(centres, corners);
}

#[test]
fn tiny_distances_do_not_underflow() {
    for exponent in -149..30 {
        let unit = 2f64.powi(exponent) as f32;
        let codebook =
            Codebook::new([[1e12, 0.0], [0.0, 0.0], [4.0 * unit, 0.0], [3.0 * unit, 3.0 * unit]]).unwrap();
        let symbols =
            [[1.0, 1.0], [3.0, 1.0], [3.0, 2.0]].map(|point| codebook.symbol(&point.map(|axis| axis * unit)));
        assert_eq!(symbols, [1, 2, 3].map(Some), "{unit:e}");

        let readings = [0.0, 2.0, 100.0, 102.0].map(|reading| [reading * unit]);
        let centres = *Codebook::<_, 2, 1>::from_readings(&readings, seeded(1)).unwrap().centres();
        assert!(centres.contains(&[unit]) && centres.contains(&[101.0 * unit]), "{unit:e}: {centres:?}");
    }
}

#[test]
fn a_reading_with_a_bad_axis_is_missing() {
    let codebook = codebook! { reading: f32, centres: [[-1e12, -1e12], [1e12, 1e12]] };
    assert_eq!(codebook.symbol(&[1e12, 1e12]), Some(1));
    assert_eq!([f32::NAN, f32::INFINITY, -2e12].map(|bad| codebook.symbol(&[0.0, bad])), [None; 3]);
}

#[test]
fn k_means_finds_the_means_of_separate_clusters_from_every_seed() {
    let means: [[i16; 2]; 6] = [[-30_000, 0], [0, -900], [0, 0], [0, 900], [900, 0], [30_000, 30_000]];
    let mut readings = Vec::new();
    for (cluster, [x, y]) in means.into_iter().enumerate() {
        for spread in 1..=10 * (cluster as i16 + 1) {
            readings.extend([[x + spread, y], [x - spread, y], [x, y + spread], [x, y - spread]]);
        }
    }
    // Far from zero, as air pressure in pascals is.
    let shifted = |point: [i16; 2]| point.map(|axis| f32::from(axis) + 101_325.0);
    let floats: Vec<_> = readings.iter().copied().map(shifted).chain([[f32::NAN, 0.0]]).collect();
    for seed in 0..30 {
        let mut centres = *Codebook::<_, 6, 2>::from_readings(&readings, seeded(seed)).unwrap().centres();
        centres.sort_unstable();
        assert_eq!(centres, means, "seed {seed}");
        let codebook = Codebook::<_, 6, 2>::from_readings(&floats, seeded(seed)).unwrap();
        assert!(means.iter().all(|&mean| codebook.centres().contains(&shifted(mean))), "{codebook}");
    }
}

#[test]
fn k_means_spaces_centres_evenly_over_uniform_data() {
    let readings: Vec<[u16; 1]> = (0..4000).map(|value| [value]).collect();
    let learn = || Codebook::<_, 4, 1>::from_readings(&readings, seeded(5)).unwrap();
    assert_eq!(learn(), learn());
    let mut centres = *learn().centres();
    centres.sort_unstable();
    for ([centre], best) in centres.into_iter().zip([500, 1500, 2500, 3500]) {
        assert!(centre.abs_diff(best) <= 20, "{centres:?}");
    }
}

/// Two clusters that differ only in amperes, beside pascals that are all noise and an axis that is stuck.
fn in_mixed_units() -> Vec<[f32; 3]> {
    let mut rng = seeded(7);
    let mut noise = || (0..4).map(|_| rng.next_u32() as i32 as f32 / 2f32.powi(31)).sum::<f32>();
    (0..400).map(|t| [101_325.0 + 900.0 * noise(), [1e-6, 3e-6][t % 2] + 1e-8 * noise(), 5.0]).collect()
}

#[test]
fn scaled_axes_count_alike() {
    let readings = in_mixed_units();
    let scaled = ScaledCodebook::<_, 2, 3>::from_readings(&readings, seeded(1)).unwrap();
    let [even, odd] = [0, 1].map(|t| scaled.symbol(&readings[t]));
    assert!(even != odd && readings.iter().zip([even, odd].repeat(200)).all(|(r, s)| scaled.symbol(r) == s));
    assert!((scaled.scales()[1] / 1e6 - 1.0).abs() < 0.01 && scaled.scales()[2] == 1.0, "{scaled}");
    assert_eq!(scaled.symbol(&[0.0, f32::NAN, 5.0]), None);

    let plain = Codebook::<_, 2, 3>::from_readings(&readings, seeded(1)).unwrap();
    assert!(plain.centres().iter().all(|centre| (centre[1] - 2e-6).abs() < 3e-7), "{plain}");
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(fault(plain.clone().with_scales([1.0, bad, 0.0])), SignalFault::Scale { axis: 1 });
    }
}

#[test]
fn a_scaled_codebook_comes_back_from_its_image() {
    let saved = codebook! { reading: i16, centres: [[-5, 0], [7, 900]], scales: [0.25, 1e-3] };
    let mut loaded = codebook! { reading: i16, centres: [[0, 0], [0, 0]], scales: [1.0, 1.0] };
    let mut page = [0; ScaledCodebook::<i16, 2, 2>::IMAGE_LEN];
    loaded.load(saved.save(&mut page).unwrap()).unwrap();
    assert_eq!(loaded, saved);

    let mut plain = Codebook::new(*saved.centres()).unwrap();
    assert_eq!(
        plain.load(&page).unwrap_err().to_string(),
        "the image holds a scaled codebook, not a codebook"
    );
    assert!(loaded.load(plain.save(&mut page).unwrap()).is_err() && loaded == saved);

    #[cfg(feature = "serde")]
    {
        let json = r#"{"centres":[[-5,0],[7,900]],"scales":[0.25,0.001]}"#;
        let read = |json: &str| serde_json::from_str::<ScaledCodebook<i16, 2, 2>>(json);
        assert_eq!(serde_json::to_string(&saved).unwrap(), json);
        assert_eq!(read(json).unwrap(), saved);
        assert!(read(&json.replace("0.25", "-1")).unwrap_err().to_string().contains("axis 0"));
    }
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn k_means_on_activities_reaches_the_distortion_of_scikit_learn() {
    let folder =
        std::path::PathBuf::from(std::env::var_os("MICROHMM_DATA").expect("MICROHMM_DATA is not set"));
    let text = std::fs::read_to_string(folder.join("activities.csv")).unwrap();
    let features =
        |row: &str| Vec::from_iter(row.split(',').skip(3).map(|cell| cell.parse::<f32>().unwrap()));
    let readings: Vec<[f32; 14]> =
        text.lines().skip(1).step_by(6).map(|row| features(row).try_into().unwrap()).collect();
    let distortion = |codebook: &ScaledCodebook<f32, 256, 14>| {
        let square = |reading: &[f32; 14]| {
            let centre = codebook.centres()[usize::from(codebook.symbol(reading).unwrap())];
            (0..14)
                .map(|axis| ((reading[axis] - centre[axis]) * codebook.scales()[axis]).powi(2))
                .sum::<f32>()
        };
        readings.iter().map(square).sum::<f32>() / readings.len() as f32
    };
    // The means over three seeds of its `KMeans(256, n_init=1)`, on raw and on standardised axes.
    let plain = Codebook::from_readings(&readings, seeded(1)).unwrap().with_scales([1.0; 14]).unwrap();
    assert!(distortion(&plain) < 1.02 * 130_937.0, "{}", distortion(&plain));
    let scaled = ScaledCodebook::from_readings(&readings, seeded(1)).unwrap();
    assert!(distortion(&scaled) < 1.02 * 2.338, "{}", distortion(&scaled));
}

#[test]
fn display_prints_the_literal() {
    macro_rules! assert_prints_itself {
        ($($source:tt)*) => {
            let tokens = |text: &str| text.split_whitespace().collect::<String>();
            assert_eq!(tokens(&($($source)*).to_string()), tokens(stringify!($($source)*)));
        };
    }
    assert_prints_itself! { quantiser! { reading: f32, cuts: [-1e-42, 0.1, 1.0000001, 3e38], hysteresis: 0.5 } }
    assert_prints_itself! { quantiser! { reading: i32, cuts: [-2147483648, 7] } }
    assert_prints_itself! { codebook! { reading: i8, centres: [[-128, 0], [3, 127],], } }
    assert_prints_itself! { codebook! { reading: u8, centres: [[1, 2],], scales: [0.5, 1e-7], } }
}
