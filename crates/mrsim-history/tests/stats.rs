//! Statistics of histories written by hand.

use mrsim_history::units::{Duration, Time};
use mrsim_history::*;

fn at(seconds: u64) -> Time {
    Time::at(Duration::from_secs(seconds))
}

fn job(queue: &str, maps: u32, attempts: &[(u64, u64, Outcome)]) -> JobRecord {
    let attempt = |&(start, finish, outcome): &(u64, u64, Outcome)| Attempt {
        finish: Some(at(finish)),
        outcome,
        ..Attempt::started(TaskKind::Map, 0, at(start))
    };
    JobRecord {
        queue: Some(queue.into()),
        status: Status::Succeeded,
        tasks: Sides { map: maps, reduce: 0 },
        finish: attempts.iter().map(|attempt| at(attempt.1)).max(),
        attempts: attempts.iter().map(attempt).collect(),
        ..JobRecord::submitted("job", Time::ZERO)
    }
}

fn history() -> History {
    let preempted = Outcome::Killed(Some(Cause::Preempted));
    let late = JobRecord {
        deadline: Some(at(19)),
        ..job("b", 11, &[(5, 8, preempted), (10, 20, Outcome::Succeeded)])
    };
    History { jobs: vec![job("a", 10, &[(0, 15, Outcome::Succeeded)]), late], ..History::default() }
}

#[test]
fn percentiles_are_by_nearest_rank() {
    let times = Percentiles::of((1..=200).map(Duration::from_secs)).unwrap();
    assert_eq!(
        [times.p50, times.p90, times.p99, times.max],
        [100, 180, 198, 200].map(Duration::from_secs)
    );
    assert_eq!((times.mean, Percentiles::of([])), (Duration::from_millis(100_500), None));
}

#[test]
fn jobs_are_grouped_by_powers_of_ten_and_by_queue() {
    let history = history();
    let sizes: Vec<_> =
        history.by_size().into_iter().map(|(most, stats)| (most, stats.missed_deadlines)).collect();
    assert_eq!(sizes, [(10, 0), (100, 1)]);
    assert_eq!(history.by_queue()[1].1.waiting.unwrap().max, Duration::from_secs(5));
}

#[test]
fn only_successes_count_in_means_and_the_rest_is_waste() {
    let history = history();
    assert_eq!(history.jobs[1].means().map, Some(Duration::from_secs(10)));
    assert_eq!(history.waste()[&Some(Cause::Preempted)].time, Duration::from_secs(3));
}

#[test]
fn queues_share_each_period() {
    let uses = history().queue_use(2);
    assert_eq!(uses[0].tasks, [1.0, 0.5]);
    assert!(
        (uses[1].share[0] - 0.3 / 1.3).abs() < 1e-12
            && (uses[1].share[1] - 1.0 / 1.5).abs() < 1e-12
    );
}

#[test]
fn signed_means_show_clock_skew_and_unknown_starts_do_not_count() {
    let mut job = job("a", 2, &[(9, 7, Outcome::Succeeded), (5, 5, Outcome::Succeeded)]);
    job.attempts[1].start_is_known = false;
    assert_eq!((job.signed_means().map, job.means().map), (Some(-2.0), Some(Duration::ZERO)));
}
