//! Notices that a run will never end, and says what waits for what.

use mrsim_units::{Duration, Time};

use super::Engine;
use super::event::Event;
use crate::Error;
use crate::schedule::{ContainerKind, View};

/// A run is stuck once nothing but routine has happened for this long.
const PATIENCE: Duration = Duration::from_secs(3600);
/// Or once faults have come and gone this often, for a day or more, while no task got further.
const FRUITLESS_STRIKES: u32 = 300;

#[derive(Default)]
pub(super) struct Watchdog {
    /// When something other than routine was last going to happen.
    last_prospect: Time,
    last_work: Time,
    strikes_since: u32,
}

impl Watchdog {
    /// The next event, unless the run is stuck.
    #[inline]
    pub(super) fn next_event(&mut self, engine: &mut Engine) -> Option<Event> {
        let idle = engine.hardware.is_idle();
        let (event, now) = (engine.hardware.step()?, engine.now());
        if !idle {
            self.last_prospect = now;
        }
        match event {
            Event::Strike(..)
                if !engine.active.is_empty() && engine.hardware.sim.activities() == 0 =>
            {
                self.strikes_since += 1;
                if self.strikes_since > FRUITLESS_STRIKES && now - self.last_work > PATIENCE * 24.0
                {
                    return None;
                }
            }
            Event::Submit(_) | Event::Part(..) | Event::Fetch(..) => {
                (self.last_work, self.strikes_since) = (now, 0)
            }
            _ => {}
        }
        (now - self.last_prospect < PATIENCE).then_some(event)
    }

    pub(super) fn alarm(&self, engine: &Engine) -> Error {
        Error::Stalled {
            at: self.last_work,
            why: who_waits(&View(engine), engine.model.scheduler.name()),
        }
    }
}

fn who_waits(view: &View, scheduler: &str) -> String {
    let Some(job) = view.all_waiting().next().or_else(|| view.jobs().next()) else {
        return "the next job is submitted beyond the clock's range of 584 years".to_owned();
    };
    let (name, queue, total) = (&job.job().name, job.queue(), view.total());
    let wanted = |kind: ContainerKind| {
        format!("{kind} containers ({} of {} each)", job.wants(kind), job.size(kind))
    };
    let wants: Vec<_> = job.requests().map(wanted).collect();
    if wants.is_empty() && job.running().next().is_some() {
        return format!(
            "the tasks of job {name:?} never end; the hardware is too slow, or one hangs with no timeout"
        );
    }
    let what = if wants.is_empty() { "a free slot".to_owned() } else { wants.join(" and ") };
    if view.nodes() == 0 {
        return format!(
            "job {name:?} waits for {what}, but the master has lost every worker; let some faults heal"
        );
    }
    format!(
        "job {name:?} waits for {what}, which the scheduler {scheduler:?} does not grant; {} live nodes offer {total}, \
         and queue {:?} holds {} of at most {}",
        view.nodes(),
        queue.spec().name,
        queue.held(),
        total.scaled(queue.max()),
    )
}
