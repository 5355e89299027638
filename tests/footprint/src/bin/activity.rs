//! Loading an activity, and labelling each reading as it comes.

#![no_std]
#![no_main]

use footprint::{D, GAUSSIAN_MODEL, N, job};
use microhmm::{
    Error, Gaussian,
    activity::{Activity, Tracker},
    gaussian,
};

type Watch = Activity<N, 4, Gaussian<N, D>>;

job! {
    GAUSSIAN_MODEL: gaussian::Hmm<N, D>,
    fn job(tracker: &mut Tracker<N>, watch: &mut Watch, image: &[u8], reading: [f32; D]) -> Result<usize, Error> {
        watch.load(image)?;
        Ok(tracker.update(watch, reading)?.label)
    }
}
