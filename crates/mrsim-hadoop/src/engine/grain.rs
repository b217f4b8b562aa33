//! How large a run's steps are.
//!
//! Chance evens out over the many tasks of a large run, so that can take fewer and larger steps.

use mrsim_tasks::{Grain, Job};

use super::hardware::Hardware;
use crate::{Model, NodeId};

/// A run of up to so many maps goes a block at a time. Beyond that, the grain grows with them.
const FEW_MAPS: f64 = 25_000.0;
const COARSEST: f64 = 8.0;
/// Larger steps than this keep the other users of a disk waiting for too long.
const COARSEST_ON_DISK: f64 = 4.0;
/// A step is coarse only while the page cache would absorb so many writes of its size.
const SPARE_WRITES: f64 = 4.0;

/// The grain of a whole run.
pub(super) fn of(model: &Model) -> Grain {
    let maps: f64 = model.jobs.iter().map(|it| it.job.maps() as f64).sum();
    if model.exact { Grain::BLOCK } else { Grain((maps / FEW_MAPS).clamp(1.0, COARSEST)) }
}

impl Hardware {
    /// The grain for a job's next steps on a node. A writer that has to wait for its disk would
    /// wait longer in larger steps.
    pub(super) fn grain_on(&self, node: NodeId, job: &Job, of_run: Grain) -> Grain {
        if of_run == Grain::BLOCK {
            return of_run;
        }
        let room = self.machines[node.index()].storage.room_for_writes(&self.sim);
        Grain(
            (room / job.settings.block_size / SPARE_WRITES)
                .clamp(1.0, of_run.0.min(COARSEST_ON_DISK)),
        )
    }
}
