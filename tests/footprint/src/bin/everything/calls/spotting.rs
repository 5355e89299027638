//! The entry points of a spotter.

use microhmm::{Spotter, Spotting};

use super::*;
use crate::{K, WIDTH};

pub struct Spotters {
    spotter: Spotter<N, 4, 24>,
    spotting: Spotting<4>,
    models: [chains::Hmm<N, M, WIDTH, K>; 4],
}

impl Spotters {
    pub fn new(model: &chains::Hmm<N, M, WIDTH, K>) -> Result<Self, Error> {
        let spotting = Spotting::new(16.0, [Some([3.0, 1.0, 10.0, 10.0]); 4], 0.0)?;
        Ok(Self { spotter: Spotter::new(), spotting, models: core::array::from_fn(|_| model.clone()) })
    }
}

pub const ALL: List<Call> = spotters::<u8>();

calls!(spotters<O: Symbol>(s, input) {
    "Spotting::new reject_below" =>
        Spotting::new(any(16.0), any([Some([3.0, 1.0, 10.0, 10.0]); 4]), any(0.0))?.reject_below(any(0.1))?,
    // Some of these models cannot end a sample.
    "Spotting::learn" + Spotter<N, 4, 24> => Spotting::learn(&bank(&s.model), any([(0, input)])).ok(),
    "Spotter::update" => for &o in input { keep(s.spotters.spotter.update(&bank(&s.model), &s.spotters.spotting, o)?) },
    "Spotter::position finish" => (s.spotters.spotter.position(), s.spotters.spotter.finish(&s.spotters.spotting, keep)),
    "Bank::save load" => {
        let image = bank(&s.model).save(&s.spotters.spotting, any(&mut s.image[..]))?;
        generic::Bank::load(&mut s.spotters.models, any(image))?
    },
});
