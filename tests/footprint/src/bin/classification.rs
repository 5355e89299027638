//! Judging a stream against four models, reading by reading.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Bank, Classifier, Error, Verdict};

job! {
    fn job(
        classifier: &mut Classifier<N, 4>,
        bank: &Bank<'_, N, M, 4>,
        symbol: Option<u8>,
    ) -> Result<Option<Verdict<4>>, Error> {
        match symbol {
            Some(symbol) => classifier.update(bank, symbol).map(|()| None),
            None => Ok(Some(classifier.finish(bank))),
        }
    }
}
