//! Measures of the base scenario with some variations.

use std::collections::BTreeMap;
use std::{path::PathBuf, sync::Mutex};

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use mrsim::hadoop::Model;
use mrsim::history::{Phase, Status, TaskKind};
use mrsim::network::{Precision, Transfers};
use mrsim::scenario::{Override, Scenario};
use mrsim::units::Duration;
use rayon::prelude::*;

use super::file::{Engine, Figure, Sizing};

type Measures = IndexMap<String, f64>;

/// Works points out, each only once.
pub(super) struct Points<'s> {
    pub scenario: PathBuf,
    pub seeds: u16,
    pub sizing: &'s Sizing,
    pub variations: &'s IndexMap<String, Vec<String>>,
    pub known: Mutex<BTreeMap<(Engine, Vec<String>), Measures>>,
}

impl Points<'_> {
    /// The mean over the seeds. A point is the names of variations, or changes, between spaces.
    pub(super) fn measure(&self, figure: &Figure, point: &str, measure: &str) -> Result<f64> {
        let mut changes = Vec::new();
        for word in figure.with.split_whitespace().chain(point.split_whitespace()) {
            let named = self.variations.get(word).cloned();
            changes.extend(
                named.or(word.contains('=').then(|| vec![word.to_owned()])).with_context(|| {
                    format!("there is no variation {word:?}; add it under [variations]")
                })?,
            );
        }
        let key = (figure.engine, changes);
        let known = || self.known.lock().map_err(|_| anyhow!("another point has failed"));
        if !known()?.contains_key(&key) {
            let mean = self.mean(key.0, &key.1).with_context(|| format!("at {point:?}"))?;
            known()?.insert(key.clone(), mean);
        }
        let measures = &known()?[&key];
        measures.get(&super::file::plain(measure)).copied().with_context(|| {
            format!("there is no measure {measure:?}; use one of {:?}", measures.keys())
        })
    }

    fn mean(&self, engine: Engine, changes: &[String]) -> Result<Measures> {
        let changes = changes.iter().map(|it| Override::set(it)).collect::<Result<Vec<_>, _>>()?;
        let seeds = if engine == Engine::Run { self.seeds } else { 1 };
        let once = |seed| {
            let changes = [&changes[..], &[Override::set(&format!("seed={seed}"))?]].concat();
            let scenario = Scenario::load(&self.scenario, &changes)?;
            let model = scenario.build(&mrsim::Registry::default())?.model;
            let mut measures = match engine {
                Engine::Run => run(&model)?,
                Engine::Estimate => estimate(&scenario, &model)?,
                Engine::AllToAll => all_to_all(&model)?,
            };
            measures.extend(scenario.bill(&model).map(|it| ("price".into(), it.total().purchase)));
            Ok(measures)
        };
        let mut mean = Measures::new();
        let all: Vec<Measures> = (1..=seeds).into_par_iter().map(once).collect::<Result<_>>()?;
        for (name, value) in all.into_iter().flatten() {
            *mean.entry(name).or_default() += value / f64::from(seeds);
        }
        Ok(mean)
    }
}

fn seconds<N: Into<String>>(times: impl IntoIterator<Item = (N, Duration)>) -> Measures {
    times.into_iter().map(|(name, time)| (name.into(), time.as_secs_f64())).collect()
}

/// All measures but the makespan are of the first job.
fn run(model: &Model) -> Result<Measures> {
    let history = model.simulate()?;
    ensure!(history.jobs.iter().all(|job| job.status == Status::Succeeded), "a job has failed");
    let (job, makespan) = (&history.jobs[0], history.makespan().unwrap_or_default());
    let mapped = job.span(TaskKind::Map).map_or(job.submit, |span| span.1) - job.submit;
    let means = job.means();
    let mut measures = seconds([
        ("makespan", makespan),
        ("map-phase", mapped),
        ("reduce-phase", makespan - mapped),
        ("map", means.map.unwrap_or_default()),
        ("shuffle", means.shuffle.unwrap_or_default()),
        ("reduce", means.merge.unwrap_or_default() + means.reduce.unwrap_or_default()),
    ]);
    let (phases, share) = (job.phases.unwrap_or_default().map, 1.0 / f64::from(job.tasks.map));
    measures
        .extend(seconds(Phase::ALL.map(|it| (format!("map.{}", it.name()), phases[it] * share))));
    Ok(measures)
}

fn estimate(scenario: &Scenario, model: &Model) -> Result<Measures> {
    let (estimate, job) = (scenario.estimator(model)?.estimate(), &model.jobs[0].job);
    let mut measures = seconds([("makespan", estimate.makespan())]);
    if let Some((_, profile)) = estimate.profiles.first() {
        let times = profile.service_times(job.input.size, job.settings.reduces.into());
        let means = times.map(|time| time.mean());
        measures.extend(seconds(mrsim::queuing::Profile::STATIONS.into_iter().zip(means)));
    }
    Ok(measures)
}

/// Every worker sends one block to every other, all at once.
fn all_to_all(model: &Model) -> Result<Measures> {
    let (cluster, size) = (&model.cluster, model.jobs[0].job.settings.block_size);
    let mut transfers = Transfers::new(cluster.topology.clone(), Precision::Exact);
    let workers = cluster.ids().filter(|&node| cluster.role_of(node).computes());
    for from in workers.clone() {
        workers
            .clone()
            .filter(|&to| to != from)
            .try_for_each(|to| transfers.send(from, to, size, ()))?;
    }
    Ok(seconds([("makespan", transfers.last().unwrap_or_default().0.elapsed())]))
}
