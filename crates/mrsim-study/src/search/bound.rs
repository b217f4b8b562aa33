//! A time that no run of a model can beat.

use mrsim_hadoop::storage::Access;
use mrsim_hadoop::{Holds, Model};
use mrsim_units::Bytes;

/// In seconds: the cores' time for the maps' functions, or the disks' time for the input.
pub(super) fn physical_bound(model: &Model) -> f64 {
    let cluster = &model.cluster;
    let (mut hertz, mut bytes_per_second) = (0.0, 0.0);
    for node in cluster.ids() {
        let (kind, role) = (cluster.kind_of(node), cluster.role_of(node));
        hertz += if role.computes() { f64::from(kind.cores) * kind.clock.hertz() } else { 0.0 };
        let disks =
            kind.disks.iter().filter(|disk| role.stores() && disk.holds.includes(Holds::Hdfs));
        bytes_per_second += disks
            .map(|disk| 1.0 / disk.model.cost(Access::read(Bytes(u64::MAX))).device)
            .sum::<f64>();
    }
    let (mut cycles, mut input) = (0.0, 0.0);
    for job in model.jobs.iter().map(|submission| &submission.job) {
        // Noise can be kind, but not by five deviations on average. Skew moves work to small splits.
        let (map, maps) = (&job.app.map, job.maps() as f64);
        let luck = libm::exp(-map.noise * (5.0 / maps.sqrt() + map.noise));
        let evenly = if map.skew == mrsim_tasks::Skew::Even { job.input.size } else { Bytes::ZERO };
        cycles += luck * (map.function.per_byte.0 * evenly.as_f64() + map.function.fixed.0 * maps);
        input += job.input.size.as_f64();
    }
    f64::max(cycles / hertz, input / bytes_per_second) / 1.005
}
