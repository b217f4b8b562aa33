//! The clock's guarantees, on cases small enough to work out by hand.

use std::collections::BTreeMap;

use mrsim_kernel::{Activity, EventQueue, Precision, Simulation, random::Seed};
use mrsim_units::{Duration, Time};

fn at(seconds: u64) -> Time {
    Time::at(Duration::from_secs(seconds))
}

fn rest<E>(sim: &mut Simulation<E>) -> Vec<(E, f64)> {
    std::iter::from_fn(|| Some((sim.step()?, sim.now().as_secs_f64()))).collect()
}

#[test]
fn ties_go_by_sequence_and_cancelled_events_vanish() {
    let mut queue = EventQueue::default();
    let ids = [(2, 'a'), (1, 'b'), (2, 'c'), (1, 'd')]
        .map(|(time, event)| queue.schedule(at(time), event));
    assert_eq!(queue.cancel(ids[1]), Some('b'));
    queue.schedule(at(2), 'e');
    assert_eq!(queue.cancel(ids[1]), None, "a stale id must not cancel its slot's next event");
    assert_eq!(queue.len(), 4);
    assert_eq!(
        std::iter::from_fn(|| queue.pop()).map(|(_, event)| event).collect::<String>(),
        "dace"
    );
}

#[test]
fn the_queue_agrees_with_a_sorted_map_at_every_scale() {
    for case in 0..200 {
        let mut draws = Seed(case).stream("queue", [0, 0]);
        let (mut queue, mut twin, mut ids) = (EventQueue::default(), BTreeMap::new(), Vec::new());
        let (mut now, mut scale, mut growth) = (Time::ZERO, 0, 0.0);
        for event in 0..3000 {
            if event % 300 == 0 {
                (scale, growth) = (draws.below(64), draws.uniform());
            }
            if draws.uniform() < growth {
                let from = if draws.below(50) == 0 { Time::ZERO } else { now };
                let at = from + Duration::from_nanos(draws.bits() >> 1 >> scale);
                ids.push((queue.schedule(at, event), (at, event)));
                twin.insert((at, event), event);
            } else if draws.below(4) == 0 && !ids.is_empty() {
                let (id, key) = ids[draws.below(ids.len())];
                assert_eq!(queue.cancel(id), twin.remove(&key));
            } else {
                let popped = queue.pop();
                assert_eq!(popped, twin.pop_first().map(|(key, _)| key), "case {case}");
                now = popped.map_or(now, |(at, _)| at);
            }
            assert_eq!(
                (queue.next_time(), queue.len()),
                (twin.keys().next().map(|key| key.0), twin.len())
            );
        }
    }
}

#[test]
fn within_an_instant_activities_come_first_in_their_order() {
    let mut sim = Simulation::new(Precision::Exact);
    let resource = sim.add_resource(1.0);
    sim.schedule(at(1), "timer");
    sim.start(Activity::new(1.0).using(resource, 1.0), "first");
    sim.start(Activity::new(2.0).capped(2.0), "second");
    assert_eq!(rest(&mut sim), [("first", 1.0), ("second", 1.0), ("timer", 1.0)]);
}

#[test]
fn what_a_cap_leaves_goes_to_the_others_by_weight() {
    let mut sim = Simulation::new(Precision::Exact);
    let resource = sim.add_resource(10.0);
    let activities = [(1.0, 1.0), (1.0, 99.0), (2.0, 99.0)]
        .map(|(weight, cap)| sim.start(Activity::new(9.0).using(resource, weight).capped(cap), ()));
    assert_eq!(activities.map(|activity| sim.rate(activity)), [1.0, 3.0, 3.0]);
    assert_eq!(rest(&mut sim), [((), 3.0), ((), 3.0), ((), 9.0)]);
    assert_eq!(sim.work_done(resource), 36.0);
}

#[test]
fn work_stands_still_without_capacity_and_then_resumes() {
    let mut sim = Simulation::new(Precision::Fast);
    let resource = sim.add_resource(1.0);
    let activity = sim.start(Activity::new(5.0).using(resource, 1.0), "done");
    sim.schedule(at(2), "cut");
    assert_eq!(sim.step(), Some("cut"));
    sim.set_capacity(resource, 0.0);
    assert_eq!((sim.step(), sim.remaining(activity)), (None, 3.0));
    sim.set_capacity(resource, 3.0);
    assert_eq!(rest(&mut sim), [("done", 3.0)]);
}

#[test]
fn an_activity_can_be_aborted_until_it_is_reported() {
    let mut sim = Simulation::new(Precision::Exact);
    let [first, second] =
        ["first", "second"].map(|name| sim.start(Activity::new(1.0).capped(1.0), name));
    assert_eq!(sim.step(), Some("first"));
    assert_eq!((sim.abort(first), sim.abort(second), sim.step()), (None, Some("second"), None));
}

#[test]
fn rounding_does_not_drift() {
    let mut sim = Simulation::new(Precision::Exact);
    for third in 0..3000 {
        sim.start(Activity::new(f64::from(1 + third % 2)).capped(3.0), ());
        sim.step();
    }
    assert_eq!(sim.now(), at(1500));
}

/// If a dependency changes these, it changes every result.
#[test]
fn draws_are_pinned() {
    let mut stream = Seed(1).stream("pinned", [2, 3]);
    let draws = (
        stream.bits(),
        stream.below(1000),
        stream.uniform(),
        stream.lognormal(0.5),
        stream.exponential(),
    );
    assert_eq!(
        draws,
        (12484423555024211916, 818, 0.5240517337379363, 1.5983400486659556, 0.6744955669800412)
    );
}

#[test]
fn foresight_names_most_events_ahead_and_changes_none() {
    let run = |foresees: bool| {
        let (mut sim, mut draws) = (Simulation::new(Precision::Fast), Seed(1).stream("", [0, 0]));
        let resources: Vec<_> = (0..5000).map(|_| sim.add_resource(1.0)).collect();
        for number in 0..10_000 {
            let mut activity = Activity::new(draws.exponential());
            activity.using(resources[draws.below(5000)], 1.0).capped(draws.uniform() + 0.1);
            sim.start(&activity, number);
        }
        let (mut named, mut ends, mut foreseen) = (vec![false; 10_000], Vec::new(), 0);
        while let Some(number) = sim.step() {
            ends.push((number, sim.now()));
            foreseen += usize::from(named[number]);
            if foresees {
                sim.foresee().for_each(|&number| named[number] = true);
            }
        }
        (ends, foreseen)
    };
    let ((plain, _), (ends, foreseen)) = (run(false), run(true));
    assert_eq!(plain, ends);
    assert!(foreseen > 7000, "{foreseen}");
}
