//! Queues with guaranteed shares.

use mrsim_history::Locality;
use mrsim_tasks::{Era, TaskKind};
use mrsim_units::Duration;

use super::fifo::heartbeat_allows;
use super::preemption::{Claim, Preemption};
use super::{
    ContainerKind, Decision, JobOrder, JobView, Offer, PerJob, QueueId, QueueView, Review, Room,
    Scheduler, Supply, Verdict, View, by_queue,
};
use crate::{NodeId, OptionError, Options};

/// The most containers that a YARN node gets in one heartbeat.
const MOST_PER_HEARTBEAT: u32 = 100;

/// The queue that uses least of its guarantee goes first, and its jobs in the order of submission.
#[derive(Debug, Clone)]
pub struct Capacity {
    locality_delay: u32,
    preemption: Option<Preemption>,
    /// The offers that each job's maps have let pass since one was placed near its input.
    missed: PerJob<u32>,
    /// Whether this heartbeat has granted a map only because it would take any node.
    settled_for_any: bool,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            locality_delay: 40,
            preemption: None,
            missed: PerJob::default(),
            settled_for_any: false,
        }
    }
}

impl Capacity {
    /// Reads `node_locality_delay` (offers), `preemption` (a flag) and `preemption_timeout`.
    ///
    /// # Errors
    /// If an option does not parse.
    pub fn with_options(options: &mut Options) -> Result<Self, OptionError> {
        let default = Self::default();
        let locality_delay = options.get("node_locality_delay")?.unwrap_or(default.locality_delay);
        let timeout = options.get("preemption_timeout")?;
        let preemption = options.get("preemption")?.unwrap_or(timeout.is_some()).then(|| {
            let claim =
                |queue: QueueView| Claim { weight: queue.guarantee(), minimum: queue.guarantee() };
            Preemption::new(
                claim,
                Duration::from_secs(3),
                timeout.unwrap_or(Duration::from_secs(15)),
            )
        });
        Ok(Self { locality_delay, preemption, ..default })
    }

    fn try_job(&mut self, view: &View, job: JobView, supply: Supply, offer: &Offer) -> Verdict {
        let queue = job.queue();
        for kind in job.requests().filter(|&kind| supply.serves(kind)) {
            let allowed = match kind {
                ContainerKind::Master => job.master_fits(
                    queue,
                    queue.spec().master_share.unwrap_or(0.1) * queue.guarantee(),
                ),
                _ => true,
            };
            if !allowed || !within_user_limit(view, job, kind, supply) {
                return Verdict::Limited;
            }
            match Verdict::claim(view, job, kind, offer.node) {
                Verdict::Decided(_)
                    if kind == ContainerKind::Map && self.holds_out(view, job, offer.node) =>
                {
                    break;
                }
                // A later kind must not take the room that this one waits for.
                Verdict::NotHere
                    if job.refusal(kind, offer.node) == Some(super::Refusal::NoRoomYet) =>
                {
                    break;
                }
                Verdict::NotHere => {}
                verdict => return verdict,
            }
        }
        Verdict::NotHere
    }

    /// Whether the job lets this node pass, in the hope of one nearer to its input.
    fn holds_out(&mut self, view: &View, job: JobView, node: NodeId) -> bool {
        let Some(locality) = job.locality_on(node) else { return false };
        let (missed, nodes) = (self.missed.of(job), f64::from(view.nodes()));
        *missed += 1;
        let (hosts, racks) = job.places_wanted();
        let spread = |places: u32| (f64::from(places) / nodes).min(1.0);
        let (for_rack, for_any) = match view.era() {
            Era::Classic => {
                (0.0, f64::from(job.unfinished(TaskKind::Map)).min(nodes) * spread(hosts))
            }
            Era::Yarn => {
                let containers = f64::from(job.wants(ContainerKind::Map));
                (
                    f64::from(self.locality_delay).min(nodes),
                    nodes.min(containers * spread(hosts + racks)),
                )
            }
        };
        if locality == Locality::Node || locality == Locality::Rack && f64::from(*missed) > for_rack
        {
            *missed = 0;
            return false;
        }
        self.settled_for_any = f64::from(*missed) > for_any;
        !self.settled_for_any
    }
}

/// The share of the cluster that the job's user may hold in its queue.
fn user_limit(view: &View, job: JobView, more: Room, supply: Supply) -> f64 {
    let (queue, spec) = (job.queue(), job.queue().spec());
    let in_use = queue.guarantee().max(view.share(queue.held() + more, supply));
    let each = spec.min_user_share.max(1.0 / f64::from(queue.waiting_users().max(1)));
    f64::min(in_use * each, queue.guarantee() * spec.user_limit_factor)
}

/// A user may always run one job and one of its tasks, however small the queue.
fn within_user_limit(view: &View, job: JobView, kind: ContainerKind, supply: Supply) -> bool {
    let ((held, for_tasks), size) = (job.held_by_user(), job.size(kind));
    let first =
        view.share(if kind == ContainerKind::Master { held } else { for_tasks }, supply) == 0.0;
    first || view.share(held + size, supply) <= user_limit(view, job, size, supply) + 1e-9
}

impl Scheduler for Capacity {
    fn offer(&mut self, view: &View, offer: &Offer) -> Decision {
        // YARN counts a container that asked for no place as one from another rack.
        let settled = std::mem::take(&mut self.settled_for_any) && offer.launched > 0;
        let unplaced = settled || offer.launched > offer.maps;
        if view.era() == Era::Yarn && (unplaced || offer.launched >= MOST_PER_HEARTBEAT) {
            return Decision::Pass;
        }
        let serve = |&supply: &Supply| {
            if !heartbeat_allows(offer, supply) {
                return Verdict::NotHere;
            }
            let usage = |queue: QueueView| {
                (
                    queue.guarantee() == 0.0,
                    view.share(queue.held(), supply) / queue.guarantee().max(1e-9),
                )
            };
            by_queue(
                view.queue(QueueId::ROOT),
                supply,
                offer.node,
                (&usage, (false, 0.0)),
                &mut |queue| {
                    let jobs = queue.waiting_in_order(supply, JobOrder::Fifo);
                    let mut verdicts =
                        jobs.map(|job| self.try_job(view, job, supply, offer)).peekable();
                    // Slots are all alike, so a user's limit holds for all that user's jobs.
                    let alike = view.era() == Era::Classic && queue.waiting_users() == 1;
                    verdicts
                        .next_if(|&first| alike && first == Verdict::Limited)
                        .unwrap_or_else(|| Verdict::first(verdicts))
                },
            )
        };
        Verdict::first(Supply::of(view.era()).iter().map(serve)).into()
    }

    fn review(&mut self, view: &View) -> Review {
        self.preemption.as_mut().map(|preemption| preemption.review(view)).unwrap_or_default()
    }

    fn headroom(&self, view: &View, job: JobView) -> Option<Room> {
        let limit = user_limit(view, job, job.size(ContainerKind::Map), Supply::Containers);
        Some(view.total().scaled(limit) - job.held_by_user().0)
    }
}
