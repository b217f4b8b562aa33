//! The JobTracker's heartbeats and FIFO.

use mrsim::history::Locality;
use mrsim::history::TaskKind::{Map, Reduce};

use crate::story::*;

#[test]
fn a_slot_is_refilled_at_the_heartbeat_after_its_task_ends() {
    let scenario = "hadoop.map_slots = 1\njobs.three = { maps = 3, map.fixed_cycles = 2.5e9 }";
    let job = &run(scenario).jobs[0];
    assert_eq!((starts(job, Map), seconds(job.finish)), (vec![1.0, 4.0, 7.0], 10.0));

    let job = &run_with(scenario, &["hadoop.conf.mapreduce.tasktracker.outofband.heartbeat=true"])
        .jobs[0];
    assert_eq!(starts(job, Map), [1.0, 3.5, 6.0]);
}

#[test]
fn heartbeats_keep_their_beat_through_a_year_of_idleness() {
    let history = run(r#"
        hadoop.heartbeat = "7 s"
        jobs.early = {}
        jobs.late.submit = "365 d"
    "#);
    assert_eq!(starts(&history.jobs[1], Map), [(365.0 * 86_400.0 / 7.0_f64).ceil() * 7.0]);
}

#[test]
fn the_heartbeat_grows_with_the_cluster() {
    let settings = terasort(&[]).cluster.settings;
    assert_eq!([10, 600].map(|nodes| settings.heartbeat_interval(nodes).as_secs_f64()), [0.3, 6.0]);
}

#[test]
fn a_setup_task_comes_first_and_a_cleanup_task_last() {
    let history = run(r#"
        hadoop.conf."mapreduce.job.committer.setup.cleanup.needed" = true
        jobs.one.map = { startup_cycles = 1.5e9, fixed_cycles = 1e9 }
    "#);
    // Setup from 1 s is reported at 3 s, the map at 6 s, and cleanup at 8 s.
    assert_eq!((starts(&history.jobs[0], Map), seconds(history.jobs[0].finish)), (vec![3.0], 8.0));
}

#[test]
fn reduces_wait_for_slowstart_and_come_one_a_heartbeat() {
    let history = run(r#"
        hadoop = { map_slots = 1, reduce_slots = 3, slowstart = 0.5 }
        jobs.sort = { maps = 4, reduces = 3, map.fixed_cycles = 4.5e9 }
    "#);
    assert_eq!(starts(&history.jobs[0], Reduce), [11.0, 12.0, 13.0]);
}

#[test]
fn a_heartbeat_grants_any_number_of_local_maps_but_one_from_another_rack() {
    let scenario = r#"
        nodes.store = { role = "storage", racks = 0 }
        nodes.worker = { role = "compute", racks = 0 }
        network.topology = "tree"
        hadoop.map_slots = 3
        jobs.scan = { maps = 3, map.fixed_cycles = 10e9 }
    "#;
    assert_eq!(starts(&run(scenario).jobs[0], Map), [1.0, 1.0, 1.0]);
    assert_eq!(
        starts(&run_with(scenario, &["nodes.worker.racks=1"]).jobs[0], Map),
        [1.0, 2.0, 3.0]
    );
}

#[test]
fn a_node_takes_its_own_blocks_then_its_racks_then_the_rest() {
    let history = run(r#"
        nodes.far = { role = "storage", racks = 1 }
        nodes.near = { role = "storage", racks = 0 }
        nodes.worker.racks = 0
        network.topology = "tree"
        hadoop.map_slots = 1
        jobs.scan = { maps = 3, blocks = ["far.0", "near.0", "worker.0"] }
    "#);
    let order: Vec<_> = attempts(&history.jobs[0], Map)
        .iter()
        .map(|map| (map.task, map.locality.unwrap()))
        .collect();
    assert_eq!(order, [(2, Locality::Node), (1, Locality::Rack), (0, Locality::Remote)]);
}

#[test]
fn a_small_job_is_spread_over_the_nodes() {
    let history = run(
        "nodes.worker.count = 4\nhadoop.map_slots = 4\njobs.four = { maps = 4, map.fixed_cycles = 10e9 }",
    );
    assert_eq!(starts(&history.jobs[0], Map), [0.25, 0.5, 0.75, 1.0]);
}

#[test]
fn a_nearly_full_cluster_grants_one_map_a_heartbeat() {
    let history =
        run("nodes.worker.count = 4\njobs.many = { maps = 200, map.fixed_cycles = 10e9 }");
    // The fourth node finds 6 maps running, and 2 slots kept spare.
    assert_eq!(starts(&history.jobs[0], Map)[..8], [0.25, 0.25, 0.5, 0.5, 0.75, 0.75, 1.0, 2.0]);
}

#[test]
fn priority_goes_before_the_order_of_submission() {
    let history = run(r#"
        hadoop.map_slots = 1
        jobs.first = { maps = 2, map.fixed_cycles = 4.5e9 }
        jobs.urgent = { submit = "2 s", priority = "HIGH", map.fixed_cycles = 4.5e9 }
    "#);
    assert_eq!(
        (starts(&history.jobs[0], Map), starts(&history.jobs[1], Map)),
        (vec![1.0, 11.0], vec![6.0])
    );
}

#[test]
fn a_reused_jvm_saves_its_start() {
    let history = run(r#"
        hadoop = { map_slots = 1, conf."mapred.job.reuse.jvm.num.tasks" = 2 }
        jobs.three = { maps = 3, map = { startup_cycles = 2e9, fixed_cycles = 1.5e9 } }
    "#);
    assert_eq!(
        attempts(&history.jobs[0], Map).iter().map(took).collect::<Vec<_>>(),
        [3.5, 1.5, 3.5]
    );
}
