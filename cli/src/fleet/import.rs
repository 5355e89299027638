//! From the content of an image to a model file.

use anyhow::{Result, bail, ensure};

use crate::{
    image::{Content, Model, Shape},
    log::Format,
    model::{Hmm, Input, Job, ModelFile, Spotter, hmm::Emission},
};

/// An image does not say how long a spotter waits.
const DEFAULT_DELAY: usize = 128;

/// The job that an image stands for by itself.
pub fn job_of(content: Content) -> Result<Job> {
    Ok(match content {
        Content::Model(model) | Content::Adaptation { model, .. } => {
            Job::States { hmm: whole(model)?, least_duration: 1 }
        }
        Content::Activity { model, least_durations } => Job::Labels { hmm: whole(model)?, least_durations },
        Content::Bank { models, priors, spotter, .. } => Job::Classes {
            hmms: models.into_iter().map(whole).collect::<Result<_>>()?,
            priors,
            spotter: spotter
                .classes
                .iter()
                .any(Option::is_some)
                .then_some(Spotter { delay: DEFAULT_DELAY, ..spotter }),
        },
        Content::Counts(_) => bail!("it holds counts, which become a model through `microhmm merge`"),
        _ => bail!("it holds no model: `microhmm inspect` shows what is in it"),
    })
}

fn whole(Model { hmm, other_channels }: Model) -> Result<Hmm> {
    ensure!(
        other_channels.is_empty() && (hmm.emission.gaussian.is_some() || hmm.emission.table.is_some()),
        "a model file holds Gaussians and one table under one weight, and these emissions are something else"
    );
    Ok(hmm)
}

/// The `original` model file, with the parameters of a `job` that a device made of it.
pub fn updated(mut original: ModelFile, job: Job) -> Result<ModelFile> {
    if let ([old, ..], [new, ..]) = (original.job.hmms(), job.hmms()) {
        Shape::of(new).expect(&Shape::of(old))?;
    }
    original.job = match (original.job, job) {
        (Job::States { least_duration, .. }, Job::States { hmm, .. }) => Job::States { hmm, least_duration },
        (Job::Labels { least_durations, .. }, Job::States { hmm, .. }) => {
            Job::Labels { hmm, least_durations }
        }
        (Job::Labels { .. }, new @ Job::Labels { .. }) => new,
        // States that have a least duration are an activity on a device.
        (Job::States { .. }, Job::Labels { hmm, least_durations }) => {
            ensure!(
                least_durations.iter().all(|least| *least == least_durations[0]),
                "the image has several least durations, and the model one"
            );
            Job::States { hmm, least_duration: least_durations[0] }
        }
        (Job::Classes { hmms: old, spotter: known, .. }, Job::Classes { hmms, priors, spotter }) => {
            ensure!(
                hmms.len() == old.len(),
                "the image has {} classes, and the model {}",
                hmms.len(),
                old.len()
            );
            let delay = known.map_or(DEFAULT_DELAY, |known| known.delay);
            Job::Classes { hmms, priors, spotter: spotter.map(|spotter| Spotter { delay, ..spotter }) }
        }
        _ => bail!("the image and the model are for different jobs"),
    };
    original.check().map(|()| original)
}

/// A model file for a `job` of unknown origin. It reads a number for each Gaussian axis and then the number of a
/// symbol, from these `columns` or else from the first ones. Labels are numbered from 0.
pub fn plain_model_file(job: Job, columns: &[String]) -> Result<ModelFile> {
    let emission = job.hmms().first().map(|hmm| &hmm.emission);
    let (levels, symbols) =
        (emission.map_or(0, Emission::axes), emission.map(Emission::symbols).filter(|&count| count > 0));
    let mut inputs = vec![Input::Level; levels];
    inputs.extend(symbols.map(|count| Input::Words { count }));

    let numbers = |range: std::ops::Range<usize>| range.map(|number| number.to_string()).collect::<Vec<_>>();
    let columns = if columns.is_empty() { numbers(1..inputs.len() + 1) } else { columns.to_vec() };
    ensure!(
        columns.len() == inputs.len(),
        "the model reads {} columns, and --column names {}",
        inputs.len(),
        columns.len()
    );
    let mut format = Format::of_numbers(&columns.iter().map(String::as_str).collect::<Vec<_>>());
    if let Some(symbols) = symbols {
        format.axes[levels].words = numbers(0..symbols);
    }
    format.labels = match &job {
        Job::Labels { least_durations, .. } => numbers(0..least_durations.len()),
        Job::Classes { hmms, .. } => numbers(0..hmms.len()),
        _ => Vec::new(),
    };
    let model = ModelFile::new(format, inputs, job);
    model.check().map(|()| model)
}
