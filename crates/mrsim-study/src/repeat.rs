//! One model under several seeds.

use mrsim_hadoop::Model;
use mrsim_hadoop::random::Seed;
use mrsim_history::{Status, Timing};
use rayon::prelude::*;

use crate::Error;

/// Over how many seeds a prediction is averaged, unless it is told otherwise.
pub const SEEDS: u32 = 10;

/// Each job's mean times over so many seeds, counting up from the model's own. A job that fails
/// under any of them has none.
///
/// # Errors
/// If a run cannot end; of several, the one with the first seed.
pub fn mean_timings(model: &Model, seeds: u32) -> Result<Vec<Option<Timing>>, Error> {
    let run = |number: u32| {
        let seed = Seed(model.seed.0.wrapping_add(number.into()));
        let jobs = Model { seed, ..model.clone() }.simulate()?.jobs;
        Ok(jobs
            .iter()
            .map(|job| (job.status == Status::Succeeded).then(|| Timing::of(job)))
            .collect())
    };
    let runs: Vec<Result<Vec<_>, Error>> = (0..seeds).into_par_iter().map(run).collect();
    let runs = runs.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mean = |job: usize| {
        Some(Timing::mean(&runs.iter().map(|run| run[job]).collect::<Option<Vec<_>>>()?))
    };
    Ok((0..model.jobs.len()).map(mean).collect())
}
