//! Baum-Welch on stored sequences, with Gaussians.

#![no_std]
#![no_main]

use footprint::{D, GAUSSIAN_MODEL, N, job};
use microhmm::{Error, Report, Trainer, Workspace, gaussian};

job! {
    GAUSSIAN_MODEL: gaussian::Hmm<N, D>,
    fn job(
        hmm: &mut gaussian::Hmm<N, D>,
        sequences: &[&[[f32; D]]],
        workspace: &mut Workspace<1024>,
    ) -> Result<Report, Error> {
        Trainer::new().fit(hmm, sequences, workspace)
    }
}
