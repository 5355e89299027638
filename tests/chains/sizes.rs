//! Chains take memory for the moves that they can have, and not for N².

use microhmm::{Accumulator, Adapter, Counts, Hmm, Viterbi, chains};

#[test]
fn a_left_right_model_with_three_skips_fits_two_thousand_bytes() {
    assert!(size_of::<chains::Hmm<20, 16, 5>>() <= 2000);
    const { assert!(chains::Hmm::<20, 16, 5>::IMAGE_LEN <= 2000) };
}

#[test]
fn its_state_shrinks_by_every_move_that_it_lacks() {
    // One table of moves has 20 × 20 numbers if dense, and otherwise 20 × 5 and one link.
    const SAVED: usize = (20 * 20 - 20 * 5 - 1) * size_of::<f32>();
    fn tables_saved<Dense, Chained>() -> usize {
        (size_of::<Dense>() - size_of::<Chained>()) / SAVED
    }
    assert!(tables_saved::<Viterbi<20, 16>, chains::Viterbi<20, 16, 5>>() >= 1);
    assert!(tables_saved::<Counts<20, 16>, chains::Counts<20, 16, 5>>() >= 2);
    assert!(size_of::<chains::Counts<20, 16, 5>>() <= 2 * 2000);
    assert!(size_of::<chains::Adapter<20, 16, 64, 5>>() <= 6 * 2000);
    // An adapter has counts and the model that it started from; an accumulator, counts for each state.
    assert!(tables_saved::<Adapter<20, 16, 64>, chains::Adapter<20, 16, 64, 5>>() >= 3);
    assert!(tables_saved::<Accumulator<20, 16, 64>, chains::Accumulator<20, 16, 64, 5>>() >= 2 * 20);
}

#[test]
fn a_loop_of_64_states_takes_little_more_than_its_emissions() {
    let emissions = size_of::<[[f32; 16]; 64]>();
    assert!(size_of::<chains::Hmm<64, 16, 3, 8>>() - emissions <= 2048);
    assert!(size_of::<Hmm<64, 16>>() - emissions >= 16 * 2048);
}
