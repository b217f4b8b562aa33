//! The input of YARN's Scheduler Load Simulator: containers with their times, and no data.

use std::{iter, path::Path};

use mrsim_history::{Sides, TaskKind};
use mrsim_units::{Bytes, Duration};
use serde::Deserialize;

use super::{Tasks, Trace, TracedJob};
use crate::{FileError, json, text};

const MOST_SIZE: Bytes = Bytes::mib(256);
/// After counts are multiplied out.
const MOST_JOBS: u64 = 500_000;
const MOST_TASKS: u64 = 20_000_000;

/// A job, or the size of the cluster.
#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "num.nodes")]
    nodes: Option<u32>,
    #[serde(rename = "num.racks")]
    racks: Option<u32>,
    #[serde(rename = "job.id")]
    id: Option<String>,
    #[serde(rename = "job.start.ms")]
    start: Option<u64>,
    #[serde(rename = "job.queue.name")]
    queue: Option<String>,
    #[serde(rename = "job.user")]
    user: Option<String>,
    #[serde(rename = "job.count")]
    count: Option<u32>,
    #[serde(rename = "job.tasks", default)]
    containers: Vec<Container>,
}

#[derive(Deserialize)]
struct Container {
    count: Option<u32>,
    #[serde(rename = "container.type")]
    kind: Option<String>,
    #[serde(rename = "container.start.ms")]
    start: Option<u64>,
    #[serde(rename = "container.end.ms")]
    end: Option<u64>,
    #[serde(rename = "container.duration.ms", alias = "duration.ms")]
    duration: Option<u64>,
    #[serde(rename = "container.memory-mb")]
    memory_mb: Option<u32>,
    #[serde(rename = "container.vcores")]
    vcores: Option<u32>,
}

/// SLS reads a count that is absent or 0 as 1.
fn copies(count: Option<u32>) -> u32 {
    count.unwrap_or(1).max(1)
}

fn millis(millis: u64) -> Duration {
    Duration::from_nanos(millis.saturating_mul(1_000_000))
}

pub(super) fn read(file: &Path) -> Result<Trace, FileError> {
    let text = text::read_lossy(file, MOST_SIZE)?;
    let mut trace = Trace { files: vec![file.to_owned()], ..Trace::default() };
    let mut all_tasks = 0_u64;
    for (place, entry) in json::objects::<Entry>(&text, file, "an SLS trace")? {
        if let Some(nodes) = entry.nodes {
            trace.nodes_and_racks = Some((nodes, entry.racks.unwrap_or(1)));
            continue;
        }
        let Some(start) = entry.start else {
            return Err(place
                .error("this object has no job.start.ms; add it, or give a Rumen or SLS trace"));
        };
        let jobs = u64::from(copies(entry.count));
        let tasks: u64 = entry.containers.iter().map(|it| u64::from(copies(it.count))).sum();
        all_tasks = all_tasks.saturating_add(tasks.saturating_mul(jobs));
        if all_tasks > MOST_TASKS || trace.jobs.len() as u64 + jobs > MOST_JOBS {
            return Err(place.error(format!(
                "is over the limit of {MOST_JOBS} jobs or {MOST_TASKS} tasks; lower the counts"
            )));
        }
        if tasks == 0 {
            trace.notes.push(place.note("this job is left out: it has no job.tasks"));
            continue;
        }
        let no_time = "a task of this job has no length; give it container.duration.ms, or a container.start.ms and a later container.end.ms";
        let job = TracedJob {
            name: entry.id.unwrap_or_else(|| format!("job_{}", trace.jobs.len())),
            submit: millis(start),
            queue: entry.queue,
            user: entry.user,
            tasks: gather(&entry.containers).ok_or_else(|| place.error(no_time))?,
            configuration: None,
        };
        trace.jobs.extend(iter::repeat_n(job, jobs as usize));
    }
    Ok(trace)
}

/// A kind of task has one size of container in the model: the largest that is asked for.
fn gather(containers: &[Container]) -> Option<Sides<Tasks>> {
    let is_reduce =
        |it: &Container| it.kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case("reduce"));
    let has_maps = !containers.iter().all(is_reduce);
    let mut sides = Sides::<Tasks>::default();
    for container in containers {
        let tasks = &mut sides
            [if has_maps && is_reduce(container) { TaskKind::Reduce } else { TaskKind::Map }];
        let time = container.duration.or_else(|| container.end?.checked_sub(container.start?))?;
        tasks.count += copies(container.count);
        tasks.times.resize(tasks.count as usize, millis(time));
        let memory = container.memory_mb.filter(|&mib| mib > 0).map(|mib| Bytes::mib(mib.into()));
        tasks.memory = tasks.memory.max(memory);
        tasks.vcores = tasks.vcores.max(container.vcores.filter(|&vcores| vcores > 0));
    }
    Some(sides)
}
