//! Times the library on this computer, in nanoseconds of CPU time for each reading.

mod subject;
#[path = "../workload/mod.rs"]
mod workload;

use std::{hint::black_box, sync::Mutex, time::Duration};

use clap::Parser;
use cpu_time::ThreadTime;
use microhmm::{Error, Probability, Workspace};
use serde_json::json;
use subject::Subject;
use workload::{Normal, Source, Workload};

/// Room for every row of every case.
type Roomy = Workspace<{ 40 << 20 }>;

const JOBS: [&str; 3] = ["likelihood", "Baum-Welch", "Viterbi"];
const LEAST_RUNS: usize = 7;
const LEAST_TIME: Duration = Duration::from_millis(150);

#[derive(Parser)]
struct Options {
    /// Only these shapes, each as N,M, or as N,D for Gaussians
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
        println!("{:44}{}", "ns a reading", JOBS.map(|job| format!("{job:>12}")).concat());
    }
    shape::<2, 3>(&options, workspace)?;
    shape::<4, 8>(&options, workspace)?;
    shape::<5, 7>(&options, workspace)?;
    shape::<8, 16>(&options, workspace)?;
    shape::<11, 13>(&options, workspace)?;
    shape::<16, 32>(&options, workspace)?;
    shape::<32, 64>(&options, workspace)?;
    hard_cases::<8, 16>(&options, workspace)?;
    gaussians::<3, 1>(&options, workspace)?;
    gaussians::<4, 3>(&options, workspace)?;
    gaussians::<8, 6>(&options, workspace)?;
    gaussians::<16, 12>(&options, workspace)
}

fn shape<const N: usize, const M: usize>(options: &Options, workspace: &mut Roomy) -> Result<(), Error> {
    for (name, count, length) in [("long", 1, 100_000), ("short", 1_000, 50)] {
        let mut workload = Workload::<N, [f32; M]>::new();
        options.run(name, &workload.model()?, &sample(&mut workload, count, length), workspace)?;
    }
    Ok(())
}

fn gaussians<const N: usize, const D: usize>(options: &Options, workspace: &mut Roomy) -> Result<(), Error> {
    let mut dense = Workload::<N, Normal<D>>::new();
    options.run("Gaussian", &dense.model()?, &sample(&mut dense, 1, 100_000), workspace)?;
    let mut chain = Workload::<N, Normal<D>>::left_right(2, 100);
    options.run("left-right Gaussian", &chain.model()?, &sample(&mut chain, 1_000, 100), workspace)
}

/// A workspace far too small for the rows, models with zeros, and entries that processors are slow to multiply.
fn hard_cases<const N: usize, const M: usize>(options: &Options, workspace: &mut Roomy) -> Result<(), Error> {
    let mut workload = Workload::<N, [f32; M]>::new();
    let (hmm, million) = (workload.model()?, sample(&mut workload, 1, 1_000_000));
    options.run("roomy", &hmm, &million, workspace)?;
    options.run("4 KiB", &hmm, &million, &mut Workspace::<4096>::new())?;

    let mut chain = Workload::<N, [f32; M]>::left_right(2, 100);
    options.run("left-right", &chain.model()?, &sample(&mut chain, 1_000, 100), workspace)?;
    let mut one_zero = Workload::<N, [f32; M]>::new();
    one_zero.set_move(0, 1, 0.0);
    options.run("one zero", &one_zero.model()?, &sample(&mut one_zero, 1, 100_000), workspace)?;

    for state in 0..N {
        for row in [&mut workload.transition[state][..], &mut workload.emission[state]] {
            row[state] += std::mem::replace(&mut row[(state + 1) % N], 1e-40);
        }
    }
    options.run("subnormal", &workload.model()?, &sample(&mut workload, 1, 100_000), workspace)
}

fn sample<const N: usize, S: Source>(
    from: &mut Workload<N, S>,
    count: usize,
    length: usize,
) -> Vec<Vec<S::Reading>> {
    (0..count).map(|_| from.sample().take(length).map(|(_, reading)| reading).collect()).collect()
}

impl Options {
    fn run<S: Subject, const BYTES: usize>(
        &self,
        name: &str,
        hmm: &S,
        sequences: &[Vec<S::Reading>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<(), Error> {
        let [n, m] = S::SHAPE;
        if !self.shapes.is_empty() && !self.shapes.contains(&format!("{n},{m}")) {
            return Ok(());
        }
        let (hmm, sequences) = black_box((hmm, sequences));
        let (viterbi, mut path) = (hmm.decoder(), vec![0; sequences[0].len()]);
        let mut trained = hmm.clone();
        let results = [
            time(sequences, || total(sequences, |readings| hmm.score(readings)))?,
            time(sequences, || {
                trained.clone_from(hmm);
                Ok(trained.train_once(sequences, workspace)?.ln_f64())
            })?,
            time(sequences, || {
                total(sequences, |readings| S::decode(&viterbi, readings, black_box(&mut path), workspace))
            })?,
        ];

        if self.json {
            let case = json!({
                "name": name, "shape": [n, m], "sequences": S::json(sequences), "model": hmm.rows(), "trained": trained.rows(),
                "nanoseconds": results.map(|result| result.0), "nats": results.map(|result| result.1),
            });
            println!("{case}");
        } else {
            let label = format!("({n}, {m}) {name}, {} x {}", sequences.len(), sequences[0].len());
            println!("{label:44}{}", results.map(|result| format!("{:12.1}", result.0)).concat());
        }
        Ok(())
    }
}

/// The best time for a reading over several runs, and the job's result.
fn time<R>(sequences: &[Vec<R>], mut job: impl FnMut() -> Result<f64, Error>) -> Result<(f64, f64), Error> {
    let (begun, mut best, mut runs, mut nats) = (ThreadTime::now(), Duration::MAX, 0, 0.0);
    while runs < LEAST_RUNS || begun.elapsed() < LEAST_TIME {
        let start = ThreadTime::now();
        nats = black_box(job()?);
        (best, runs) = (best.min(start.elapsed()), runs + 1);
    }
    Ok((best.as_nanos() as f64 / sequences.iter().map(Vec::len).sum::<usize>() as f64, nats))
}

fn total<R>(
    sequences: &[Vec<R>],
    mut score: impl FnMut(&[R]) -> Result<Probability, Error>,
) -> Result<f64, Error> {
    sequences.iter().map(|readings| Ok(score(black_box(readings))?.ln_f64())).sum()
}
