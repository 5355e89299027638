//! Baum-Welch on stored sequences.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Error, Hmm, Report, Trainer, Workspace};

job! {
    fn job(hmm: &mut Hmm<N, M>, sequences: &[&[u8]], workspace: &mut Workspace<1024>) -> Result<Report, Error> {
        Trainer::new().fit(hmm, sequences, workspace)
    }
}
