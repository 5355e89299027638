//! Times the library on this computer, in nanoseconds of CPU time for each symbol.

#[path = "../workload/mod.rs"]
mod workload;

use std::{hint::black_box, sync::Mutex, time::Duration};

use clap::Parser;
use cpu_time::ThreadTime;
use microhmm::{Error, Hmm, Probability, Trainer, Viterbi, Workspace};
use serde_json::{Value, json};
use workload::Workload;

/// Room for every row of every case.
type Roomy = Workspace<{ 40 << 20 }>;
type Sequences = [Vec<u8>];

const JOBS: [&str; 3] = ["likelihood", "Baum-Welch", "Viterbi"];
const LEAST_RUNS: usize = 7;
const LEAST_TIME: Duration = Duration::from_millis(150);

#[derive(Parser)]
struct Options {
    /// Only these shapes, each as N,M
    shapes: Vec<String>,
    /// Prints each case as a line of JSON, with its model, data and results
    #[arg(long)]
    json: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Error> {
    static WORKSPACE: Mutex<Roomy> = Mutex::new(Workspace::new());
    let (options, workspace) = (Options::parse(), &mut *WORKSPACE.lock().unwrap());
    if !options.json {
        println!("{:38}{}", "ns a symbol", JOBS.map(|job| format!("{job:>12}")).concat());
    }
    shape::<2, 3>(&options, workspace)?;
    shape::<4, 8>(&options, workspace)?;
    shape::<5, 7>(&options, workspace)?;
    shape::<8, 16>(&options, workspace)?;
    shape::<11, 13>(&options, workspace)?;
    shape::<16, 32>(&options, workspace)?;
    shape::<32, 64>(&options, workspace)?;
    hard_cases::<8, 16>(&options, workspace)
}

fn shape<const N: usize, const M: usize>(options: &Options, workspace: &mut Roomy) -> Result<(), Error> {
    for (name, count, length) in [("long", 1, 100_000), ("short", 1_000, 50)] {
        let mut workload = Workload::<N, M>::new();
        options.run(name, &workload.model()?, &sample(&mut workload, count, length), workspace)?;
    }
    Ok(())
}

/// A workspace far too small for the rows, models with zeros, and entries that processors are slow to multiply.
fn hard_cases<const N: usize, const M: usize>(options: &Options, workspace: &mut Roomy) -> Result<(), Error> {
    let mut workload = Workload::<N, M>::new();
    let (hmm, million) = (workload.model()?, sample(&mut workload, 1, 1_000_000));
    options.run("roomy", &hmm, &million, workspace)?;
    options.run("4 KiB", &hmm, &million, &mut Workspace::<4096>::new())?;

    let mut chain = Workload::<N, M>::left_right(2, 100);
    options.run("left-right", &chain.model()?, &sample(&mut chain, 1_000, 100), workspace)?;
    let mut one_zero = Workload::<N, M>::new();
    one_zero.set_move(0, 1, 0.0);
    options.run("one zero", &one_zero.model()?, &sample(&mut one_zero, 1, 100_000), workspace)?;

    for state in 0..N {
        for row in [&mut workload.transition[state][..], &mut workload.emission[state]] {
            row[state] += std::mem::replace(&mut row[(state + 1) % N], 1e-40);
        }
    }
    options.run("subnormal", &workload.model()?, &sample(&mut workload, 1, 100_000), workspace)
}

fn sample<const N: usize, const M: usize>(
    from: &mut Workload<N, M>,
    count: usize,
    length: usize,
) -> Vec<Vec<u8>> {
    (0..count).map(|_| from.sample().take(length).map(|(_, symbol)| symbol).collect()).collect()
}

impl Options {
    fn run<const N: usize, const M: usize, const BYTES: usize>(
        &self,
        name: &str,
        hmm: &Hmm<N, M>,
        sequences: &Sequences,
        workspace: &mut Workspace<BYTES>,
    ) -> Result<(), Error> {
        if !self.shapes.is_empty() && !self.shapes.contains(&format!("{N},{M}")) {
            return Ok(());
        }
        let (hmm, sequences) = black_box((hmm, sequences));
        let (viterbi, mut path) = (Viterbi::new(hmm), vec![0; sequences[0].len()]);
        let (trainer, mut trained) = (Trainer::new().max_iterations(1).tolerance(0.0), hmm.clone());
        let results = [
            time(sequences, || total(sequences, |symbols| hmm.likelihood(symbols)))?,
            time(sequences, || {
                trained.clone_from(hmm);
                Ok(trainer.fit(&mut trained, sequences, workspace)?.likelihood.ln_f64())
            })?,
            time(sequences, || {
                total(sequences, |symbols| viterbi.decode(symbols, black_box(&mut path), workspace))
            })?,
        ];

        if self.json {
            let case = json!({
                "name": name, "shape": [N, M], "sequences": sequences, "model": rows(hmm), "trained": rows(&trained),
                "nanoseconds": results.map(|result| result.0), "nats": results.map(|result| result.1),
            });
            println!("{case}");
        } else {
            let label = format!("({N}, {M}) {name}, {} x {}", sequences.len(), sequences[0].len());
            println!("{label:38}{}", results.map(|result| format!("{:12.1}", result.0)).concat());
        }
        Ok(())
    }
}

/// The best time for a symbol over several runs, and the job's result.
fn time(sequences: &Sequences, mut job: impl FnMut() -> Result<f64, Error>) -> Result<(f64, f64), Error> {
    let (begun, mut best, mut runs, mut nats) = (ThreadTime::now(), Duration::MAX, 0, 0.0);
    while runs < LEAST_RUNS || begun.elapsed() < LEAST_TIME {
        let start = ThreadTime::now();
        nats = black_box(job()?);
        (best, runs) = (best.min(start.elapsed()), runs + 1);
    }
    Ok((best.as_nanos() as f64 / sequences.iter().map(Vec::len).sum::<usize>() as f64, nats))
}

fn total(
    sequences: &Sequences,
    mut score: impl FnMut(&[u8]) -> Result<Probability, Error>,
) -> Result<f64, Error> {
    sequences.iter().map(|symbols| Ok(score(black_box(symbols))?.ln_f64())).sum()
}

fn rows<const N: usize, const M: usize>(hmm: &Hmm<N, M>) -> Value {
    json!([
        hmm.initial().to_vec(),
        hmm.transition().map(Vec::from).to_vec(),
        hmm.emission().map(Vec::from).to_vec()
    ])
}
