//! Prints a result from each part of the library, to the bit, for comparing one build with another.

use microhmm::{
    Accumulator, Adaptation, Adapter, Counts, Error, Hmm, Quantiser, Trainer, Viterbi, Workspace, hmm,
};

const LENGTH: usize = 300;
const DENSE: Hmm<2, 3> = hmm! {
    initial: [0.6, 0.4],
    transition: [[0.7, 0.3], [0.4, 0.6]],
    emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
};
const LEFT_RIGHT: Hmm<2, 3> = hmm! {
    initial: [1, 0],
    transition: [[0.9, 0.1], [0, 0.9]],
    emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
    end: [0, 0.1],
};

fn main() -> Result<(), Error> {
    let quantiser = Quantiser::new([30, 70])?;
    let symbols: Vec<_> = (0..LENGTH as i32).map(|t| quantiser.symbol(t * t / 9 % 100)).collect();
    let workspace = &mut Workspace::<1024>::new();

    for mut hmm in [DENSE, LEFT_RIGHT] {
        let (mut gamma, mut path) = ([[0.0; 2]; LENGTH], [0; LENGTH]);
        hmm.posteriors(&symbols, &mut gamma, workspace)?;
        let best = Viterbi::new(&hmm).decode(&symbols, &mut path, workspace)?;
        println!("{} {} {gamma:?} {path:?}", hmm.likelihood(&symbols)?.ln_f64(), best.ln_f64());

        let (mut accumulator, mut counts) = (Accumulator::<2, 3, 16>::new(), Counts::new());
        symbols.iter().try_for_each(|symbol| accumulator.push(&hmm, symbol))?;
        accumulator.finish(&hmm, &mut counts)?;
        println!("{:?}", counts.save(&mut [0; 512])?);

        println!("{:?} {hmm}", Trainer::new().max_iterations(10).fit(&mut hmm, &[&symbols], workspace)?);

        let mut adapter = Adapter::<2, 3, 16>::new();
        symbols.iter().try_for_each(|symbol| adapter.push(&mut hmm, &Adaptation::new(), symbol))?;
        println!("{:?} {:?}", adapter.belief(), adapter.save(&hmm, &mut [0; 512])?);
        println!("{:?}", hmm.likelihood(&[3]));
    }
    Ok(())
}
