//! Weighted fair sharing, with delay scheduling.

use mrsim_history::Locality;
use mrsim_tasks::Era;
use mrsim_units::{Duration, Time};

use super::fifo::classic_allows;
use super::preemption::{Claim, Preemption};
use super::{
    ContainerKind, Decision, JobOrder, JobView, Offer, PerJob, QueueId, QueueView, Review, Room,
    Scheduler, Supply, Verdict, View, by_queue,
};
use crate::{NodeId, OptionError, Options};

/// How far from its input a job last launched a map, and how long it has held out since.
#[derive(Debug, Clone, Copy, Default)]
struct Patience {
    last: Option<Locality>,
    since: Option<Time>,
    missed: u32,
}

/// Queues below their minimum share go first, then those that hold least for their weight.
#[derive(Debug, Clone, Default)]
pub struct Fair {
    /// Classic: the wait for each step away from the input.
    locality_delay: Option<Duration>,
    /// YARN: the offers to let pass, as a share of the nodes, before leaving the node and the rack.
    thresholds: [Option<f64>; 2],
    assign_multiple: bool,
    preemption: Option<Preemption>,
    patience: PerJob<Patience>,
    /// Whether any queue has a minimum share, once that is known.
    minimums: Option<bool>,
}

impl Fair {
    /// Reads `locality_delay` (classic), `node_locality_threshold`, `rack_locality_threshold` and
    /// `assign_multiple` (YARN), `preemption` (a flag), `min_share_timeout` and
    /// `fair_share_timeout`.
    ///
    /// # Errors
    /// If an option does not parse, or preemption is on without a timeout.
    pub fn with_options(options: &mut Options) -> Result<Self, OptionError> {
        let timeouts: [Option<Duration>; 2] =
            [options.get("min_share_timeout")?, options.get("fair_share_timeout")?];
        let has_timeout = timeouts != [None; 2];
        let preempts = options.get("preemption")?.unwrap_or(has_timeout);
        if preempts && !has_timeout {
            let problem =
                "it waits for ever without a timeout; add min_share_timeout or fair_share_timeout"
                    .to_owned();
            return Err(OptionError { name: "preemption".to_owned(), problem });
        }
        let [min_share, fair_share] = timeouts.map(|timeout| timeout.unwrap_or(Duration::FOREVER));
        let claim = |queue: QueueView| Claim {
            weight: queue.spec().weight,
            minimum: queue.spec().min_share,
        };
        Ok(Self {
            locality_delay: options.get("locality_delay")?,
            thresholds: [
                options.number("node_locality_threshold", 1.0)?,
                options.number("rack_locality_threshold", 1.0)?,
            ],
            assign_multiple: options.get("assign_multiple")?.unwrap_or(false),
            preemption: preempts.then(|| {
                Preemption::new(claim, Duration::from_secs(15), min_share).fair(fair_share)
            }),
            ..Self::default()
        })
    }

    fn try_job(&mut self, view: &View, job: JobView, supply: Supply, node: NodeId) -> Verdict {
        Verdict::first(job.requests().filter(|&kind| supply.serves(kind)).map(|kind| {
            let queue = job.queue();
            let limit = || queue.spec().master_share.unwrap_or(0.5) * share_by_weight(queue);
            if kind == ContainerKind::Master && !job.master_fits(queue, limit()) {
                return Verdict::Limited;
            }
            match Verdict::claim(view, job, kind, node) {
                Verdict::Decided(_)
                    if kind == ContainerKind::Map && self.holds_out(view, job, node) =>
                {
                    Verdict::NotHere
                }
                verdict => verdict,
            }
        }))
    }

    /// Whether the job lets this node pass, in the hope of one nearer to its input.
    fn holds_out(&mut self, view: &View, job: JobView, node: NodeId) -> bool {
        let Some(locality) = job.locality_on(node) else { return false };
        let patience = self.patience.of(job);
        let steps = patience.last.map_or(0, |last| last as usize)..locality as usize;
        patience.missed += 1;
        let waited = view.now() - *patience.since.get_or_insert(view.now());
        let holds_out = match view.era() {
            Era::Classic => {
                let delay = self
                    .locality_delay
                    .unwrap_or((view.heartbeat() * 1.5).min(Duration::from_secs(15)));
                waited < delay * steps.len() as f64
            }
            Era::Yarn => {
                let offers: Option<f64> = steps.map(|step| self.thresholds[step]).sum();
                offers.is_some_and(|share| {
                    f64::from(patience.missed) <= share * f64::from(view.nodes())
                })
            }
        };
        if !holds_out {
            *patience = Patience { last: Some(locality), ..Patience::default() };
        }
        holds_out
    }
}

fn has_minimums(queue: QueueView) -> bool {
    queue.spec().min_share > 0.0 || queue.children().any(has_minimums)
}

/// The share of the cluster that a queue's weight gives it among the queues that have jobs.
fn share_by_weight(queue: QueueView) -> f64 {
    let by_weight = queue.parent().map_or(1.0, |parent| {
        let active = parent.children().filter(|sibling| sibling.demand() != Room::NONE);
        share_by_weight(parent) * queue.spec().weight
            / active.map(|sibling| sibling.spec().weight).sum::<f64>()
    });
    by_weight.max(queue.spec().min_share).min(queue.max())
}

impl Scheduler for Fair {
    fn offer(&mut self, view: &View, offer: &Offer) -> Decision {
        if view.era() == Era::Yarn && offer.launched > 0 && !self.assign_multiple {
            return Decision::Pass;
        }
        let minimums =
            *self.minimums.get_or_insert_with(|| has_minimums(view.queue(QueueId::ROOT)));
        let serve = |&supply: &Supply| {
            // Delay scheduling, not a cap for each heartbeat, is what keeps maps near their input.
            if !classic_allows(view, &Offer { remote_maps: 0, reduces: 0, ..*offer }, supply) {
                return Verdict::NotHere;
            }
            let rank = |queue: QueueView| {
                let held = view.share(queue.held(), supply);
                let minimum = queue.spec().min_share.min(view.share(queue.demand(), supply));
                if held < minimum {
                    (false, held / minimum)
                } else {
                    (true, held / queue.spec().weight)
                }
            };
            by_queue(
                view.queue(QueueId::ROOT),
                supply,
                offer.node,
                (&rank, (!minimums, 0.0)),
                &mut |queue| {
                    let jobs = queue.waiting_in_order(supply, JobOrder::Fair);
                    Verdict::first(jobs.map(|job| self.try_job(view, job, supply, offer.node)))
                },
            )
        };
        Verdict::first(Supply::of(view.era()).iter().map(serve)).into()
    }

    fn review(&mut self, view: &View) -> Review {
        self.preemption.as_mut().map(|preemption| preemption.review(view)).unwrap_or_default()
    }
}
