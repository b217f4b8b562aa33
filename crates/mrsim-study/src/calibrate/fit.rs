//! Finds a job's costs by simulating it until its phases take as long as the real ones.

use mrsim_history::{Measure, Timing};

use super::costs::{Costs, Frame};
use crate::{Error, SEEDS};

const ROUNDS: u32 = 10;
const TRIMS: u32 = 6;
/// A job's time that is this near needs no trimming.
const NEAR: f64 = 0.003;
/// By how much the tasks' times may be bent to match the job's, before its setup takes the rest.
const MOST_BEND: f64 = 0.08;
/// About how many tasks one round simulates. Large jobs vary little from seed to seed.
const TASKS_PER_ROUND: u64 = 10_000;

/// Over how many seeds so many tasks are averaged.
pub(super) fn seeds_for(tasks: u64) -> u32 {
    (TASKS_PER_ROUND / tasks.max(1)).clamp(1, SEEDS.into()) as u32
}

/// A job's costs under some premises.
pub(super) struct Fit {
    pub frame: Frame,
    pub costs: Costs,
    /// The largest share by which a task's time or processor time is missed.
    pub misfit: f64,
}

/// `simulate` gives each run's real times beside its mean simulated ones, over so many seeds.
pub(super) fn fit(
    frame: Frame,
    tasks: u64,
    simulate: impl Fn(&Frame, &Costs, u32) -> Result<Vec<(Timing, Timing)>, Error>,
) -> Result<Fit, Error> {
    let (mut costs, seeds) = (frame.first_guess(), seeds_for(tasks));
    let mut misfit = 0.0;
    for round in 0..ROUNDS {
        let rough = round < ROUNDS - 3;
        let pairs = simulate(&frame, &costs, seeds.div_ceil(if rough { 5 } else { 2 }))?;
        misfit = misfit_of(&pairs);
        frame.correct(&mut costs, &pairs);
    }
    // Waves make a job's time jump, so the last try need not be the best.
    let mut best = (f64::INFINITY, costs);
    for _ in 0..TRIMS {
        let pairs = simulate(&frame, &costs, seeds)?;
        let total = |side: fn(&(Timing, Timing)) -> &Timing| {
            let times = pairs.iter().filter_map(|pair| side(pair).seconds(Measure::Job));
            (times.sum::<f64>() / pairs.len() as f64).max(1e-3)
        };
        let (real, simulated) = (total(|pair| &pair.0), total(|pair| &pair.1));
        let miss = (simulated / real - 1.0).abs();
        if miss < best.0 {
            best = (miss, costs);
        }
        if miss < NEAR {
            break;
        }
        trim(&mut costs, real, simulated);
    }
    Ok(Fit { frame, costs: best.1, misfit })
}

fn misfit_of(pairs: &[(Timing, Timing)]) -> f64 {
    // Tasks that are too slow, or compute too little, mean that the simulated hardware is too slow.
    let miss = |measure, (real, simulated): &(Timing, Timing)| {
        let real = real.seconds(measure)?;
        let over = (simulated.seconds(measure)? - real) / real.max(5.0);
        Some(if matches!(measure, Measure::MapCpu | Measure::ReduceCpu) { -over } else { over })
    };
    let mean = |measure| {
        pairs.iter().filter_map(|pair| miss(measure, pair)).sum::<f64>() / pairs.len() as f64
    };
    [Measure::Map, Measure::MapCpu, Measure::Reduce, Measure::ReduceCpu]
        .map(mean)
        .into_iter()
        .fold(0.0, f64::max)
}

/// Stragglers, failures and other users lengthen a real job in ways that its means do not show.
fn trim(costs: &mut Costs, real: f64, simulated: f64) {
    let working = (simulated - costs.setup).max(1e-3);
    let pace_for = |setup: f64| costs.pace * (real - setup) / working;
    let bent = pace_for(costs.setup).clamp((1.0 - MOST_BEND).min(costs.pace), 1.0 + MOST_BEND);
    let setup = real - working * bent / costs.pace;
    (costs.pace, costs.setup) =
        if setup >= 0.0 { (bent, setup) } else { (pace_for(0.0).max(0.1), 0.0) };
}
