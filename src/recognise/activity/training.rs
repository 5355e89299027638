//! Learning an activity from rows, and fitting it to one user.

use super::{Activity, Row, labels::open_chains};
use crate::{
    Chains, Error, Learnable, Observation, Report, StreamObservation, Trainer, Workspace,
    learn::{Acceleration, Clips, Prior, Starts},
    model::check_from,
};

impl<const N: usize, const K: usize, E: Learnable<N>, const WIDTH: usize> Activity<N, K, E, WIDTH> {
    /// Learns afresh from `sequences` of rows, of which all, some or none have labels.
    ///
    /// It starts by splitting each stay of a label equally among the states of its chain, and then runs the
    /// `trainer`. With no iterations the split is the model, which often labels best if every row has a label.
    ///
    /// - A label that no row has is never given.
    /// - If no row has any label, the split takes each sequence through all the states in order.
    /// - Where a stay is too short for its chain, the sequence is learnt as two.
    /// - The model learns where sequences start and end, and which label follows which.
    /// - A label that comes mostly in *clips*, which are sequences of one stay, may follow and lead to any other.
    /// - If an axis is missing from all of a state's readings, the state is fitted to the whole data on that axis.
    ///
    /// This keeps a copy of the model and one [`Training`](crate::generic::Training) on the stack.
    ///
    /// # Errors
    /// As [`Trainer::fit`].
    pub fn fit<S: StreamObservation<E::Reading>, const BYTES: usize>(
        &mut self,
        trainer: &Trainer<
            impl Prior<N, Chains<N, WIDTH, K>, E> + Copy,
            impl Acceleration<N, Chains<N, WIDTH, K>, E>,
            impl Starts<N, Chains<N, WIDTH, K>, E>,
        >,
        sequences: &[impl AsRef<[Row<S>]>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Report, Error> {
        let seen = self.labels_in(sequences)?;
        let has_labels = seen.contains(&true);
        let mut model = self.model.clone();
        let used = if has_labels { &seen } else { &[true; K] };
        model.transitions = open_chains(model.transitions.lengths(), used, has_labels)?;
        let clips = Some(Clips::of(&model, sequences)).filter(Clips::can_be_joined);
        let to_be_joined = clips.as_ref().map_or([false; K], |clips| clips.is_clipped);
        model.split_stays(trainer, sequences, has_labels, &to_be_joined)?;
        let report = trainer.fit_in_pieces(&mut model, sequences, workspace)?;
        if let Some(clips) = clips {
            clips.join(&mut model.transitions, trainer);
        }
        self.model = model;
        Ok(report)
    }

    /// Goes on learning from a few more `sequences`, such as one wearer's. What is known already counts as
    /// `strength` readings in each state, in place of any prior that the `trainer` has.
    ///
    /// Clips show no change of label, so if there are several labels, clips alone teach only the emissions.
    ///
    /// This takes as much stack as [`fit`](Self::fit).
    ///
    /// # Errors
    /// As [`Trainer::prior`] and [`Trainer::fit`]. A label that `fit` never saw is [`Error::Impossible`].
    pub fn personalise<S: StreamObservation<E::Reading>, const BYTES: usize>(
        &mut self,
        trainer: &Trainer<
            impl Copy,
            impl Acceleration<N, Chains<N, WIDTH, K>, E>,
            impl Starts<N, Chains<N, WIDTH, K>, E>,
        >,
        strength: f32,
        sequences: &[impl AsRef<[Row<S>]>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Report, Error> {
        self.labels_in(sequences)?;
        let mut model = self.model.clone();
        let report = trainer.prior(&self.model, strength)?.fit_in_pieces(&mut model, sequences, workspace)?;
        let has_several_labels = model.transitions.lengths().iter().filter(|&&states| states > 0).count() > 1;
        if has_several_labels && Clips::of(&model, sequences).are_all() {
            self.model.emissions = model.emissions;
        } else {
            self.model = model;
        }
        Ok(report)
    }

    /// Checks the rows, and says which labels they have.
    fn labels_in<S: StreamObservation<E::Reading>>(
        &self,
        sequences: &[impl AsRef<[Row<S>]>],
    ) -> Result<[bool; K], Error> {
        let mut seen = [false; K];
        for (index, rows) in sequences.iter().map(AsRef::as_ref).enumerate() {
            check_from(&self.model.emissions, rows, 0).map_err(|error| error.in_sequence(index))?;
            for label in rows.iter().filter_map(|row| Observation::<N, E::Reading>::evidence(row).label()) {
                seen[self.model.transitions.layout.chain(label.first)] = true;
            }
        }
        Ok(seen)
    }
}
