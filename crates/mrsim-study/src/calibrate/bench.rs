//! Where jobs are tried out: it writes a candidate's text, simulates that, and keeps the best.

use mrsim_hadoop::{Model, Registry};
use mrsim_history::{History, TaskKind, Timing};
use mrsim_scenario::Scenario;
use mrsim_units::{Frequency, Rate};

use super::cluster::{CLOCK, Cluster};
use super::costs::{Costs, Frame, Premises};
use super::fit::{Fit, fit};
use super::sheet::{Basis, Sheet, Table, quoted};
use super::{Job, data, data::Flow, given::Given, run::Run, settings};
use crate::{Error, mean_timings};

/// A fit that misses a task's time or processor time by more than this share has a false premise.
const MISFIT: f64 = 0.1;
/// Maps that take so many times their processor time are worth trying on hard disks.
const WAITING: f64 = 1.2;
/// Hardware explains the maps' waiting if it leaves no more than this share of it to `stall`.
const UNEXPLAINED: f64 = 0.4;

pub(super) struct Bench<'a> {
    history: &'a History,
    registry: &'a Registry,
    pub cluster: Cluster,
    pub given: Option<Given>,
    clock: Frequency,
    /// The network's speed, once a shuffle has shown it.
    pub link: Option<Rate>,
    /// How many hard disks a node has, once they have explained a job's waiting.
    hard_disks: Option<u32>,
}

impl<'a> Bench<'a> {
    pub(super) fn new(
        history: &'a History,
        registry: &'a Registry,
        cluster: Cluster,
        given: Option<Given>,
        run: &Run,
    ) -> Result<Self, Error> {
        let mut bench =
            Self { history, registry, cluster, given, clock: CLOCK, link: None, hard_disks: None };
        // Cycles are counted at the mean clock of a described cluster.
        if bench.given.is_some() {
            let mut sheet = bench.cluster_sheet(Sheet::default(), run);
            sheet.table("jobs.any").put("input", quoted("1 B"), Basis::Assumed, "");
            bench.write_queue(run, sheet.table("jobs.any"));
            let cluster = bench.model(&sheet.to_string())?.cluster;
            let hertz: f64 = cluster.ids().map(|node| cluster.kind_of(node).clock.hertz()).sum();
            bench.clock = Frequency::ghz(hertz / cluster.nodes.len() as f64 / 1e9);
        }
        Ok(bench)
    }

    pub(super) fn model(&self, text: &str) -> Result<Model, Error> {
        let name = self.given.as_ref().map_or("the calibrated scenario".to_owned(), |given| {
            format!("the scenario calibrated on {}", given.name)
        });
        Ok(Scenario::parse(text, name, &[])?.build(self.registry)?.model)
    }

    /// The job that moves most data goes first, and decides the disks and the network for the rest.
    pub(super) fn fit_all(&mut self, jobs: &[Job]) -> Result<Vec<Fit>, Error> {
        let mut order: Vec<_> = jobs.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, job)| {
            let read = |kind| job.latest.total(kind, |task| task.input);
            std::cmp::Reverse(read(TaskKind::Map) + read(TaskKind::Reduce) * 4.0)
        });
        let mut fits = Vec::new();
        for (index, job) in order {
            let fit = self.fit_best(job, fits.is_empty() && self.given.is_none())?;
            self.link = self.link.or(fit.frame.link(&fit.costs));
            self.hard_disks = self.hard_disks.or(fit.frame.premises.hard_disks);
            fits.push((index, fit));
        }
        fits.sort_by_key(|(index, _)| *index);
        Ok(fits.into_iter().map(|(_, fit)| fit).collect())
    }

    /// Waiting that disks can explain is better left to them, since it then follows the page cache
    /// and the user's changes to them.
    fn fit_best(&self, job: &Job, decides_hardware: bool) -> Result<Fit, Error> {
        let premises = Premises { fits_link: decides_hardware, ..Premises::default() };
        let plain = self.fit_copies(job, premises)?;
        let Some(waiting) = plain.frame.shapes.map.slowdown.filter(|&it| it >= WAITING) else {
            return Ok(plain);
        };
        let explains = |fit: &Fit| fit.costs.slowdown.map - 1.0 <= UNEXPLAINED * (waiting - 1.0);
        let premises = Premises { hardware_waits: true, ..premises };
        if explains(&plain) {
            return self.fit_copies(job, premises);
        }
        for count in [1, 2, 4].into_iter().filter(|_| decides_hardware) {
            let fit = self.fit_copies(job, Premises { hard_disks: Some(count), ..premises })?;
            match (explains(&fit), fit.misfit <= plain.misfit.max(MISFIT)) {
                (true, true) => return Ok(fit),
                // More disks would explain still less.
                (false, _) => break,
                (true, false) => {}
            }
        }
        Ok(plain)
    }

    /// A program such as TeraSort overrides the replication of its output, which no history records.
    fn fit_copies(&self, job: &Job, premises: Premises) -> Result<Fit, Error> {
        let replicated = self.fit_under(job, premises)?;
        if replicated.misfit <= MISFIT || job.latest.settings.replication == 1 {
            return Ok(replicated);
        }
        let single = self.fit_under(job, Premises { single_copy: true, ..premises })?;
        Ok(if single.misfit < replicated.misfit / 2.0 { single } else { replicated })
    }

    fn fit_under(&self, job: &Job, premises: Premises) -> Result<Fit, Error> {
        // An earlier run that was short of room shows the cluster as it was then.
        let cluster_of = |run: &Run| {
            let is_own = run.was_crowded() && !std::ptr::eq(run.job, job.latest.job);
            if is_own { Cluster::of(self.history, &[run], run) } else { self.cluster.clone() }
        };
        let clusters: Vec<_> = job.runs.iter().map(cluster_of).collect();
        let frame = Frame::new(job.runs, job.latest, &self.cluster, premises);
        fit(frame, job.runs.iter().map(Run::task_count).sum(), |frame, costs, seeds| {
            let simulate = |(run, cluster): (&Run, &Cluster)| -> Result<(Timing, Timing), Error> {
                let found =
                    (self.link.or(frame.link(costs)), self.hard_disks.or(premises.hard_disks));
                let mut sheet = self.write_cluster(Sheet::default(), cluster, run, found);
                self.write_job(job, run, cluster, (frame, costs), &mut sheet);
                let simulated = mean_timings(&self.model(&sheet.to_string())?, seeds)?[0];
                let fails = || {
                    format!(
                        "{} fails on this cluster; describe the one that it ran on",
                        run.label()
                    )
                };
                Ok((run.timing, simulated.ok_or_else(|| Error::Unsuitable(fails()))?))
            };
            job.runs.iter().zip(&clusters).map(simulate).collect()
        })
    }

    /// The cluster as it is known by now, after what `sheet` already says.
    pub(super) fn cluster_sheet(&self, sheet: Sheet, run: &Run) -> Sheet {
        self.write_cluster(sheet, &self.cluster, run, (self.link, self.hard_disks))
    }

    fn write_cluster(
        &self,
        mut sheet: Sheet,
        cluster: &Cluster,
        run: &Run,
        (link, hard_disks): (Option<Rate>, Option<u32>),
    ) -> Sheet {
        match &self.given {
            Some(given) => sheet = given.sheet.clone(),
            None => cluster.write_hardware(link, hard_disks, &mut sheet),
        }
        cluster.write_hadoop(&mut sheet, self.has_queues());
        settings::write_heartbeats(run, sheet.table("hadoop.conf"));
        sheet
    }

    fn has_queues(&self) -> bool {
        self.given.as_ref().is_some_and(|given| given.has_queues)
    }

    fn write_queue(&self, run: &Run, table: &mut Table) {
        let queue = run.job.queue.as_ref().filter(|queue| self.has_queues() && *queue != "default");
        if let Some(queue) = queue {
            table.put("queue", quoted(queue), Basis::Measured, "");
        }
    }

    pub(super) fn write_job(
        &self,
        job: &Job,
        run: &Run,
        cluster: &Cluster,
        (frame, costs): (&Frame, &Costs),
        sheet: &mut Sheet,
    ) {
        let (flow, table) = (Flow::of(run), sheet.table(&job.header()));
        let widest = job.runs.iter().max_by_key(|run| run.tasks.reduce).unwrap_or(run);
        self.write_queue(run, table);
        flow.write(table);
        data::write_map_skew(run, table);
        data::write_reduce_skew(widest, table);
        frame.write(costs, self.clock, table);
        flow.write_splits(run, table);
        settings::write(run, &flow, cluster, table);
    }
}
