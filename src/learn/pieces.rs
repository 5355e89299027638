//! Baum-Welch on sequences whose labels may change sooner than the model can follow.

use core::ops::ControlFlow;

use super::{Acceleration, Learnable, Prior, Report, Starts, Trainer, data_pass::DataPass};
use crate::{Error, Location, Model, Observation, Transitions, Workspace};

impl<P: Copy, A: Copy, R: Copy> Trainer<P, A, R> {
    /// [`fit`](Self::fit) on valid `sequences`. Each is cut in two wherever a label cannot be reached in time.
    pub(crate) fn fit_in_pieces<
        O: Observation<N, E::Reading>,
        const N: usize,
        T: Transitions<N>,
        E: Learnable<N>,
        const BYTES: usize,
    >(
        &self,
        hmm: &mut Model<N, T, E>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Report, Error>
    where
        P: Prior<N, T, E>,
        A: Acceleration<N, T, E>,
        R: Starts<N, T, E>,
    {
        let e_step = |pass: &mut DataPass<N, T, E>, hmm: &Model<N, T, E>| {
            for (index, sequence) in sequences.iter().enumerate() {
                add_pieces(pass, hmm, sequence.as_ref(), workspace)
                    .map_err(|error| error.in_sequence(index))?;
            }
            if pass.readings == 0 { Err(Error::NoData) } else { Ok(true) }
        };
        self.iterate(hmm, |_| ControlFlow::Continue(()), e_step)
    }
}

fn add_pieces<const N: usize, T: Transitions<N>, E: Learnable<N>, const BYTES: usize>(
    pass: &mut DataPass<N, T, E>,
    hmm: &Model<N, T, E>,
    sequence: &[impl Observation<N, E::Reading>],
    workspace: &mut Workspace<BYTES>,
) -> Result<(), Error> {
    let (mut start, mut end) = (0, sequence.len());
    while let Some(piece @ [_, ..]) = sequence.get(start..end) {
        let in_whole = |at: Location| Location::at(at.position + start as u64);
        let has_label = |at: Location| {
            piece.get(at.position as usize).is_some_and(|step| step.evidence().label().is_some())
        };
        match pass.counts.add(hmm, piece, workspace) {
            Ok(likelihood) => {
                (pass.likelihood, start, end) = (pass.likelihood * likelihood, end, sequence.len())
            }
            Err(Error::Impossible { at }) if at.position > 0 && has_label(at) => {
                end = start + at.position as usize
            }
            Err(Error::Impossible { at }) => return Err(Error::Impossible { at: in_whole(at) }),
            Err(Error::CannotEnd { at }) => return Err(Error::CannotEnd { at: in_whole(at) }),
            Err(error) => return Err(error),
        }
    }
    pass.observations += sequence.len() as u64;
    pass.readings += sequence.iter().filter(|step| !step.evidence().says_nothing::<E>()).count() as u64;
    Ok(())
}
