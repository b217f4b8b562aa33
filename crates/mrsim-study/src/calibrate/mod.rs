//! From real runs to a scenario that reproduces them.
//!
//! Sizes and settings are read off the history. Costs are fitted for each job alone, by simulating
//! the very text that is written. `docs/calibration.md` explains the method.

mod cluster;
mod costs;
mod data;
mod fit;
mod given;
mod run;
mod settings;
mod shape;
mod sheet;

use std::path::PathBuf;

use indexmap::IndexSet;
use mrsim_hadoop::{Model, Registry};
use mrsim_history::{Comparison, History, Measure, Status, TaskKind, Timing};
use mrsim_import::history::{Imported, Source};
use mrsim_scenario::Scenario;
use mrsim_units::{Duration, Frequency, Rate};

use self::cluster::{CLOCK, Cluster, FAST_LINK};
use self::costs::{Costs, Frame};
pub(crate) use self::sheet::job_key;
use self::sheet::{Basis, Sheet, Table, quoted, seconds};
use self::{data::Flow, given::Given, run::Run};
use crate::{Error, mean_timings};

/// Runs to learn from.
#[derive(Debug, Clone, Copy)]
pub struct Observed<'a> {
    /// Their record, with the jobs in the order of their submission.
    pub history: &'a History,
    /// What else is known of each job. It may be empty.
    pub sources: &'a [Source],
}

impl<'a> From<&'a Imported> for Observed<'a> {
    fn from(imported: &'a Imported) -> Self {
        Self { history: &imported.history, sources: &imported.sources }
    }
}

/// What the runs ran on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hardware {
    /// The hosts that they show.
    Seen,
    /// So many hosts like those.
    Nodes(u32),
    /// The cluster of a scenario file.
    Described(PathBuf),
}

/// The result of [`calibrate`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Calibration {
    /// The scenario, as commented TOML.
    pub text: String,
    /// Its jobs beside the runs that they describe.
    pub replay: Vec<Comparison>,
    /// What the runs could not tell.
    pub unknowns: Vec<String>,
    /// Runs that were left out, and the like.
    pub notes: Vec<String>,
}

/// Writes a scenario with the latest run of each job, at costs that suit all its runs.
///
/// # Errors
/// If no job succeeded, eras are mixed, or the described cluster is unsound or cannot run the jobs.
pub fn calibrate(
    observed: Observed,
    hardware: &Hardware,
    registry: &Registry,
) -> Result<Calibration, Error> {
    let mut notes = Vec::new();
    let runs = run::by_job(usable_runs(observed, &mut notes)?);
    let latest: Vec<_> = runs.iter().filter_map(|runs| runs.last()).collect();
    let busiest = latest
        .iter()
        .fold(latest[0], |most, &run| if tasks(run) > tasks(most) { run } else { most });
    let seen = Cluster::of(observed.history, &latest, busiest);
    let given =
        if let Hardware::Described(path) = hardware { Some(Given::read(path)?) } else { None };
    let mut study = Study {
        history: observed.history,
        registry,
        given,
        clock: CLOCK,
        link: None,
        cluster: seen.clone(),
    };
    if let Hardware::Nodes(count) = *hardware {
        // A job that waited for room would have used more nodes, had there been any.
        if count >= seen.nodes && !seen.crowded {
            study.cluster.nodes = count;
        } else if count != seen.nodes {
            notes.push(format!("the costs are fitted on the {} nodes that the run used, so on {count} its time differs", seen.nodes));
        }
    }
    study.find_clock(busiest)?;

    let mut jobs: Vec<_> = runs
        .iter()
        .zip(&latest)
        .zip(keys(&latest))
        .map(|((runs, latest), key)| Job { key, runs, latest })
        .collect();
    let mut fits = study.fit_all(&jobs)?;
    let mut sheet = Sheet::default();
    if let Hardware::Nodes(count) = hardware {
        sheet.table("nodes.worker").put("count", count, Basis::Given, "");
    }
    let mut sheet = study.cluster_sheet(sheet, &study.cluster, busiest, study.link);
    for (index, (job, (frame, costs))) in jobs.iter().zip(&mut fits).enumerate() {
        let table = sheet.table(&format!("jobs.{}", job.key));
        write_submission(&jobs[..index], job, table);
        study.write_job(job, job.latest, &study.cluster, frame, costs, table);
        if job.runs.len() > 1 {
            notes.push(format!(
                "{} is fitted to {} runs, and has the settings of {}",
                job.key,
                job.runs.len(),
                job.latest.label()
            ));
        }
    }
    let text = heading(&jobs, busiest) + &sheet.to_string();
    let model = study.model(&text)?;
    let timings = mean_timings(&model, fit::seeds_for(latest.iter().map(|run| tasks(run)).sum()))?;
    let unknowns = study.unknowns(hardware, &jobs, &fits);
    let replay = jobs.drain(..).zip(timings).filter_map(|(job, predicted)| {
        Some(Comparison {
            name: job.key,
            id: job.latest.job.id.clone(),
            real: job.latest.timing,
            predicted: predicted?,
        })
    });
    Ok(Calibration { text, replay: replay.collect(), unknowns, notes })
}

fn tasks(run: &Run) -> u64 {
    u64::from(run.tasks.map) + u64::from(run.tasks.reduce)
}

fn usable_runs<'a>(observed: Observed<'a>, notes: &mut Vec<String>) -> Result<Vec<Run<'a>>, Error> {
    let (mut runs, mut seen) = (Vec::new(), IndexSet::new());
    for (index, job) in observed.history.jobs.iter().enumerate() {
        let run = Run::new(job, observed.sources.get(index));
        let is_timed = |measure| run.timing[measure] > Some(Duration::ZERO);
        if job.status != Status::Succeeded {
            notes.push(format!("{} is left out: {}", run.label(), job.status));
        } else if !is_timed(Measure::Map) || !is_timed(Measure::Job) {
            notes.push(format!("{} is left out: it has no timed map", run.label()));
        } else if seen.insert((&job.id, &job.name, job.submit)) {
            runs.push(run);
        }
    }
    let problem = match runs.first() {
        None => "no job in the history succeeded with a timed map; give a complete run",
        Some(first) if runs.iter().any(|run| run.settings.era != first.settings.era) => {
            "some jobs ran on YARN and some on classic Hadoop; calibrate one cluster at a time"
        }
        Some(_) => return Ok(runs),
    };
    Err(Error::Unsuitable(problem.to_owned()))
}

fn keys(runs: &[&Run]) -> IndexSet<String> {
    let mut keys = IndexSet::new();
    for run in runs {
        let key = job_key(&run.job.name);
        let mut choices =
            [key.clone()].into_iter().chain((2..).map(|number| format!("{key}-{number}")));
        choices.any(|key| keys.insert(key));
    }
    keys
}

fn heading(jobs: &[Job], busiest: &Run) -> String {
    let others = jobs.iter().map(|job| job.runs.len()).sum::<usize>() - 1;
    let others = if others > 0 { format!(" and {others} more") } else { String::new() };
    format!(
        "# Calibrated from {}{others}.\n\
         # Each value is measured (on record), fitted (so that the simulation matches the record),\n\
         # assumed (the record cannot tell) or given (by you).\n\
         name = {}\n",
        sheet::one_line(busiest.label()),
        quoted(&busiest.job.name)
    )
}

/// A job that its user submitted soon after another's end waited for that.
fn write_submission(earlier: &[Job], job: &Job, table: &mut Table) {
    let (own, Some(first)) = (job.latest.job, earlier.first()) else { return };
    let pauses = earlier.iter().filter(|it| it.latest.job.user == own.user).filter_map(|it| {
        Some((own.submit - it.latest.job.finish.filter(|&end| end <= own.submit)?, &it.key))
    });
    match pauses.min().filter(|(pause, _)| *pause <= run::LONGEST_PAUSE * 5.0) {
        Some((pause, before)) => {
            table.put(
                "after",
                format!("[{}]", quoted(before)),
                Basis::Assumed,
                "it was submitted after that",
            );
            table.put("delay", seconds(pause.as_secs_f64()), Basis::Measured, "the client's pause");
        }
        None => {
            let at = own.submit - first.latest.job.submit;
            table.put("submit", seconds(at.as_secs_f64()), Basis::Measured, "");
        }
    }
}

/// The runs of one job.
struct Job<'a> {
    key: String,
    runs: &'a [Run<'a>],
    latest: &'a Run<'a>,
}

struct Study<'a> {
    history: &'a History,
    registry: &'a Registry,
    cluster: Cluster,
    given: Option<Given>,
    clock: Frequency,
    /// The network's speed, once a shuffle has shown it.
    link: Option<Rate>,
}

impl Study<'_> {
    fn model(&self, text: &str) -> Result<Model, Error> {
        Ok(Scenario::parse(text, "the calibrated scenario", &[])?.build(self.registry)?.model)
    }

    /// Cycles are counted at the mean clock of a described cluster.
    fn find_clock(&mut self, run: &Run) -> Result<(), Error> {
        if self.given.is_some() {
            let mut sheet = self.cluster_sheet(Sheet::default(), &self.cluster, run, None);
            sheet.table("jobs.any").put("input", quoted("1 B"), Basis::Assumed, "");
            self.write_queue(run, sheet.table("jobs.any"));
            let cluster = self.model(&sheet.to_string())?.cluster;
            let hertz: f64 = cluster.ids().map(|node| cluster.kind_of(node).clock.hertz()).sum();
            self.clock = Frequency::ghz(hertz / cluster.nodes.len() as f64 / 1e9);
        }
        Ok(())
    }

    /// The job with the largest shuffle goes first, and decides the network's speed for the rest.
    fn fit_all(&mut self, jobs: &[Job]) -> Result<Vec<(Frame, Costs)>, Error> {
        let shuffled = |job: &Job| job.latest.total(TaskKind::Reduce, |reduce| reduce.input);
        let mut order: Vec<_> = jobs.iter().enumerate().collect();
        order.sort_by_key(|(_, job)| std::cmp::Reverse(shuffled(job)));
        let mut fits = Vec::new();
        for (index, job) in order {
            let fits_link = fits.is_empty() && self.given.is_none();
            let frame = Frame::new(job.runs, job.latest, &self.cluster, fits_link);
            let costs = self.fit(job, &frame)?;
            self.link = self.link.or(frame.link(&costs));
            fits.push((index, (frame, costs)));
        }
        fits.sort_by_key(|(index, _)| *index);
        Ok(fits.into_iter().map(|(_, fit)| fit).collect())
    }

    fn fit(&self, job: &Job, frame: &Frame) -> Result<Costs, Error> {
        // An earlier run that was short of room shows the cluster as it was then.
        let cluster_of = |run: &Run| {
            let is_own = run.was_crowded() && !std::ptr::eq(run.job, job.latest.job);
            if is_own { Cluster::of(self.history, &[run], run) } else { self.cluster.clone() }
        };
        let clusters: Vec<_> = job.runs.iter().map(cluster_of).collect();
        fit::fit(frame, job.runs.iter().map(tasks).sum(), |costs, seeds| {
            let simulate = |(run, cluster): (&Run, &Cluster)| -> Result<(Timing, Timing), Error> {
                let mut sheet = self.cluster_sheet(
                    Sheet::default(),
                    cluster,
                    run,
                    self.link.or(frame.link(costs)),
                );
                self.write_job(
                    job,
                    run,
                    cluster,
                    frame,
                    costs,
                    sheet.table(&format!("jobs.{}", job.key)),
                );
                let fails = || {
                    Error::Unsuitable(format!(
                        "{} fails on this cluster; describe the one that it ran on",
                        run.label()
                    ))
                };
                Ok((
                    run.timing,
                    mean_timings(&self.model(&sheet.to_string())?, seeds)?[0].ok_or_else(fails)?,
                ))
            };
            job.runs.iter().zip(&clusters).map(simulate).collect()
        })
    }

    fn cluster_sheet(
        &self,
        mut sheet: Sheet,
        cluster: &Cluster,
        run: &Run,
        link: Option<Rate>,
    ) -> Sheet {
        if let Some(given) = &self.given {
            sheet = given.sheet.clone();
        } else {
            cluster.write_hardware(&mut sheet);
            let (basis, why) = match link {
                Some(_) => (Basis::Fitted, "as slow as the shuffle was; disks may be the cause"),
                None => (Basis::Assumed, "it was never seen busy"),
            };
            sheet.table("network").put("link", quoted(link.unwrap_or(FAST_LINK)), basis, why);
        }
        cluster.write_hadoop(&mut sheet, self.given.as_ref().is_some_and(|given| given.has_queues));
        settings::write_heartbeats(run, sheet.table("hadoop.conf"));
        sheet
    }

    fn write_queue(&self, run: &Run, table: &mut Table) {
        let has_queues = self.given.as_ref().is_some_and(|given| given.has_queues);
        if let Some(queue) =
            run.job.queue.as_ref().filter(|queue| has_queues && *queue != "default")
        {
            table.put("queue", quoted(queue), Basis::Measured, "");
        }
    }

    fn write_job(
        &self,
        job: &Job,
        run: &Run,
        cluster: &Cluster,
        frame: &Frame,
        costs: &Costs,
        table: &mut Table,
    ) {
        let flow = Flow::of(run);
        self.write_queue(run, table);
        flow.write(table);
        data::write_map_skew(run, table);
        data::write_reduce_skew(
            job.runs.iter().max_by_key(|run| run.tasks.reduce).unwrap_or(run),
            table,
        );
        frame.write(costs, self.clock, table);
        flow.write_splits(run, table);
        settings::write(run, &flow, cluster, table);
    }

    fn unknowns(&self, hardware: &Hardware, jobs: &[Job], fits: &[(Frame, Costs)]) -> Vec<String> {
        let assumes = self.given.is_none();
        let nodes = format!(
            "The node count, {}, is a lower bound: only hosts that ran a task show. Give --nodes.",
            self.cluster.nodes
        );
        let any_job = |has: fn(&Job) -> bool| jobs.iter().any(has);
        let unknowns = [
            (*hardware == Hardware::Seen, nodes.as_str()),
            (
                assumes && self.link.is_none(),
                "The network was never seen busy, so it has no known speed.",
            ),
            (
                assumes,
                "Disks and clock are assumed. To ask about other hardware, give yours with --cluster.",
            ),
            (
                !self.cluster.crowded,
                "No map waited for room, so a node may take more tasks than it was seen to.",
            ),
            (
                any_job(|job| job.latest.configuration.is_none()),
                "Settings are inferred or Hadoop's defaults where a job has no _conf.xml.",
            ),
            (
                any_job(|job| job.runs.iter().all(|run| run.tasks.reduce == 1)),
                "One reduce shows no skew, so none is assumed.",
            ),
            (
                fits.iter().any(|(frame, _)| frame.shapes.map.slowdown.is_none()),
                "Without processor times, tasks are assumed not to hold each other up.",
            ),
        ];
        unknowns
            .into_iter()
            .filter(|unknown| unknown.0)
            .map(|unknown| unknown.1.to_owned())
            .collect()
    }
}
