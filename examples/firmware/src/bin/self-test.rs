//! Trains a model of a patient's health on the chip, and compares it with hmmlearn 0.3.3's result.

#![no_std]
#![no_main]

use microhmm::{Error, Hmm, Probability, Trainer, Workspace, hmm};

/// The states are healthy and feverish; the symbols are normal, cold and dizzy.
const START: Hmm<2, 3> = hmm! {
    initial: [0.6, 0.4],
    transition: [[0.7, 0.3], [0.4, 0.6]],
    emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
};
const DIARIES: [[u8; 3]; 4] = [[0, 1, 2], [0, 1, 1], [1, 1, 2], [0, 0, 0]];

#[firmware::entry]
fn main() -> ! {
    firmware::exit(train())
}

fn train() -> Result<(), Error> {
    let mut hmm = START;
    check("log-likelihood before", &[log_likelihood(&hmm)?], &[-12.744372]);

    let trainer = Trainer::new().max_iterations(10).tolerance(0.0);
    let report = trainer.fit(&mut hmm, &DIARIES, &mut Workspace::<256>::new())?;
    defmt::info!("trained for {} iterations", report.iterations);

    check("initial", &hmm.initial(), &[0.955788, 0.044212]);
    check("transition", hmm.transition().as_flattened(), &[0.4644854, 0.5355146, 0.0, 1.0]);
    check(
        "emission",
        hmm.emission().as_flattened(),
        &[0.8008841, 0.1991159, 0.0, 3.6e-6, 0.6525887, 0.3474076],
    );
    check("log-likelihood after", &[log_likelihood(&hmm)?], &[-9.482465]);
    Ok(())
}

fn log_likelihood(hmm: &Hmm<2, 3>) -> Result<f32, Error> {
    let mut product = Probability::ONE;
    for diary in &DIARIES {
        product = product * hmm.likelihood(diary)?;
    }
    Ok(product.ln())
}

fn check(name: &str, values: &[f32], expected: &[f32]) {
    defmt::info!("{=str}: {}", name, values);
    let agree = values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-4);
    defmt::assert!(agree, "expected {}", expected);
}
