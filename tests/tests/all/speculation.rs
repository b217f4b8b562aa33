//! Backups for slow tasks.

use mrsim::history::{Cause, Outcome};

use crate::story::*;

/// A map of 100 s on each of four nodes, one of which runs at a tenth of its speed.
const ONE_SLOW: &str = r#"
    nodes.worker.count = 4
    hadoop.map_slots = 1
    jobs.scan = { maps = 4, map.fixed_cycles = 100e9 }
    faults.slow = { kind = "slow", node = "worker.0", speed = 0.1 }
"#;

/// A fifth node comes too late for a first attempt.
const SPARE: &str = "faults.late = { kind = 'link', link = 'worker.4', until = '5 s' }";

fn backups(changes: &[&str]) -> Vec<f64> {
    let history = run_with(ONE_SLOW, &[&["nodes.worker.count=5", SPARE], changes].concat());
    history.jobs[0]
        .attempts
        .iter()
        .filter(|attempt| attempt.backup)
        .map(|attempt| seconds(attempt.start))
        .collect()
}

#[test]
fn classic_backs_up_a_task_that_is_a_minute_old_and_a_fifth_behind() {
    // A slot is free from the start, so age alone holds the backup back.
    let [start] = backups(&["hadoop.speculation=classic"])[..] else { panic!() };
    assert!((60.0..64.0).contains(&start), "{start}");
    // At 80% it trails the average by at most 0.15.
    assert_eq!(backups(&["hadoop.speculation=classic", "faults.slow.speed=0.8"]), [0.0; 0]);
}

#[test]
fn late_goes_by_rate_and_so_catches_a_mild_straggler_too() {
    let [start] = backups(&["hadoop.speculation=late", "faults.slow.speed=0.8"])[..] else {
        panic!()
    };
    assert!((60.0..64.0).contains(&start), "{start}");
}

#[test]
fn late_keeps_backups_off_slow_nodes() {
    use mrsim::hadoop::speculation::{LateSpeculator, Speculator};
    use mrsim::{hadoop::NodeId, units::Duration};
    let mut late = LateSpeculator::default();
    [10, 10, 10, 30]
        .into_iter()
        .zip(0..)
        .for_each(|(took, node)| late.finished(NodeId(node), Duration::from_secs(took)));
    assert_eq!([0, 3, 9].map(|node| late.accepts(NodeId(node))), [true, false, true]);
}

#[test]
fn yarn_waits_for_a_finished_task_and_then_backs_up_one_every_fifteen_seconds() {
    let starts = backups(&["hadoop.speculation=yarn", "faults.slow.node=worker.0..1"]);
    let (first, second) = (starts[0].min(starts[1]), starts[0].max(starts[1]));
    assert!(
        (101.0..104.0).contains(&first) && (14.0..=16.0).contains(&(second - first)),
        "{starts:?}"
    );
}

#[test]
fn the_slower_attempt_is_killed_and_counts_as_waste() {
    let history = run_with(ONE_SLOW, &["hadoop.speculation=classic"]);
    let killed = ends(&history.jobs[0], Outcome::Killed(Some(Cause::Overtaken)));
    assert_eq!(killed, [seconds(history.jobs[0].finish)]);
    let waste = history.waste()[&Some(Cause::Overtaken)];
    assert!((waste.cpu / waste.time - 0.1).abs() < 0.001);
}

#[test]
fn in_terasort_backups_remove_most_of_a_slow_nodes_delay() {
    let slow = "faults.it = { kind = 'slow', node = 'worker.1', speed = 0.1 }";
    let healthy = makespan(&terasort(&[]));
    let (without, with) =
        (makespan(&terasort(&[slow, "hadoop.speculation=none"])), makespan(&terasort(&[slow])));
    assert!(with - healthy < 0.5 * (without - healthy), "{healthy} {without} {with}");
}
