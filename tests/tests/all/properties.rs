//! What holds for any model.

use mrsim::hadoop::conformance::{self, audit, random_model};
use mrsim::hadoop::{Model, Policy, random::Seed, schedule::Fair};
use mrsim::history::{History, Outcome, TaskKind};
use mrsim::storage::Access;
use mrsim::units::Bytes;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::story::*;

/// Conservation, overbooking, maxima, dead nodes and determinism: see [`audit`].
#[test]
fn random_models_pass_the_audit() {
    conformance::check(0..600, |_| {}).unwrap();
}

#[test]
fn the_audit_notices_a_doctored_history() {
    let model = model("jobs.scan = { input = '1 MB', maps = 4, map.fixed_cycles = 10e9 }", &[]);
    let verdict = |doctor: fn(&mut History)| {
        let mut history = model.simulate().unwrap();
        doctor(&mut history);
        audit(&model, &history)
    };
    assert_eq!(verdict(|_| {}), Ok(()));
    assert!(
        verdict(|history| history.jobs[0].attempts[3].start = Default::default())
            .unwrap_err()
            .contains("holds 3 map slots")
    );
    assert!(
        verdict(|history| history.jobs[0].attempts[0].outcome = Outcome::Killed(None)).is_err()
    );
    assert!(verdict(|history| history.jobs[0].counters.map["HDFS_BYTES_READ"] += 1).is_err());
}

/// The time that the model's jobs need if every core, or every disk, does nothing else.
fn physical_bound(model: &Model) -> f64 {
    let (cluster, jobs) = (&model.cluster, || model.jobs.iter().map(|submission| &submission.job));
    let kinds = || cluster.ids().map(|node| cluster.kind_of(node));
    let hertz: f64 = kinds().map(|kind| f64::from(kind.cores) * kind.clock.hertz()).sum();
    let disks = kinds().flat_map(|kind| &kind.disks);
    let bytes_per_second: f64 =
        disks.map(|disk| 1.0 / disk.model.cost(Access::read(Bytes::gib(100))).device).sum();
    let cycles: f64 = jobs().map(|job| job.app.map.function.of(job.input.size).0).sum();
    f64::max(
        cycles / hertz,
        jobs().map(|job| job.input.size.as_f64()).sum::<f64>() / bytes_per_second,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

    /// Nothing else takes time in these jobs, so the bound is nearly met.
    #[test]
    fn no_run_beats_its_cores_or_its_disks(case: u64, cycles in 0.0..300.0) {
        let mut model = Model { faults: Vec::new(), ..random_model(case) };
        let scan = format!("jobs.scan = {{ input = '6 GB', map = {{ cycles_per_byte = {cycles}, output_ratio = 0 }} }}");
        let era = format!("hadoop.era={:?}", model.cluster.era);
        let job = crate::story::model(&scan, &[&era]).jobs.remove(0).job;
        model.jobs.truncate(1);
        model.jobs[0].job = job;
        prop_assert!(makespan(&model) >= physical_bound(&model) / 1.005);
    }

    #[test]
    fn no_shuffle_beats_the_cable_between_two_racks(seed: u64, nodes in 1..6_u32, megabits in 10..200_u32, exact: bool) {
        let text = format!("
            nodes.worker.count = {}
            network = {{ topology = 'double-rack', uplink = '{megabits} Mbps' }}
            hadoop = {{ reduce_slots = 1, block_size = '4 MiB', shuffle = 'aggregated' }}
            jobs.sort = {{ input = '2 GB', reduces = {0}, reduce.output_ratio = 0, locality = 'node-local' }}", 2 * nodes);
        let history = Model { seed: Seed(seed), exact, ..model(&text, &[]) }.simulate().unwrap();
        // With a reduce on each node, half of the data crosses, and one direction has half of that.
        let bound = 0.25 * 2.04e9 / (f64::from(megabits) * 125_000.0);
        prop_assert!(history.makespan().unwrap().as_secs_f64() >= 0.98 * bound);
    }
}

#[test]
fn a_tasks_luck_follows_the_seed_and_not_the_scheduler() {
    let cpu_by_task = |model: &Model| {
        let history = model.simulate().unwrap();
        let mut times: Vec<_> =
            history.jobs[0].successes(TaskKind::Map).map(|map| (map.task, map.cpu)).collect();
        times.sort_unstable();
        times
    };
    let fifo = terasort(&["hadoop.speculation=none", "jobs.sort.input=8GiB"]);
    let fair =
        Model { scheduler: Policy::new("fair", || Box::new(Fair::default()) as _), ..fifo.clone() };
    assert_eq!(cpu_by_task(&fifo), cpu_by_task(&fair));
    assert_ne!(cpu_by_task(&fifo), cpu_by_task(&Model { seed: Seed(2), ..fifo.clone() }));
}
