//! Policies that break the rules are stopped, by name.

use mrsim::hadoop::placement::{DataNodes, Placement, Replicas};
use mrsim::hadoop::schedule::{ContainerKind, Decision, Offer, Scheduler, View};
use mrsim::hadoop::speculation::{Backups, Race, Speculator};
use mrsim::hadoop::{JobId, Model, NodeId, Policy, conformance, random::Stream};
use mrsim::units::Duration;

use crate::story::*;

#[derive(Clone)]
struct Always(Decision);

impl Scheduler for Always {
    fn offer(&mut self, _: &View, _: &Offer) -> Decision {
        self.0
    }
}

fn three_maps() -> Model {
    model(
        "nodes.worker.count = 2\nhadoop.speculation = 'on'\njobs.scan = { maps = 5, map.fixed_cycles = 10e9 }",
        &[],
    )
}

fn error_with(decision: Decision) -> String {
    let scheduler = Policy::new("stubborn", move || Box::new(Always(decision)) as _);
    Model { scheduler, ..three_maps() }.simulate().unwrap_err().to_string()
}

#[test]
fn an_illegal_launch_names_the_scheduler_and_the_rule() {
    let overbooked = error_with(Decision::Launch(JobId(0), ContainerKind::Map));
    assert!(overbooked.starts_with("at 500 ms, the scheduler \"stubborn\" broke a rule: it launched a map of job \"scan\" on worker."));
    assert!(overbooked.ends_with("but a container must fit into the node's free room"));
    assert!(
        error_with(Decision::Launch(JobId(0), ContainerKind::Reduce))
            .ends_with("only containers that it wants")
    );
    assert!(
        error_with(Decision::Launch(JobId(7), ContainerKind::Map))
            .contains("only a job that is running")
    );
    assert!(
        error_with(Decision::Reserve(JobId(0), ContainerKind::Map)).contains("only YARN reserves")
    );
}

#[test]
fn a_scheduler_that_never_grants_is_a_stall_and_fails_conformance() {
    for decision in [Decision::Pass, Decision::Rest] {
        assert!(error_with(decision).contains("which the scheduler \"stubborn\" does not grant"));
        assert!(conformance::check_scheduler(Always(decision), 0..10).is_err());
    }
}

struct Twice;

impl Placement for Twice {
    fn place(
        &mut self,
        _: &DataNodes,
        _: Option<NodeId>,
        copies: usize,
        replicas: &mut Replicas,
        _: &mut Stream,
    ) {
        replicas.resize(copies, NodeId(0));
    }
}

impl Speculator for Twice {
    fn review(&mut self, race: &Race) -> Backups {
        Backups { tasks: vec![race.runners[0].task; 2], again_in: Duration::from_secs(1) }
    }
}

#[test]
fn placements_and_speculators_are_checked_too() {
    let error = |model: Model| model.simulate().unwrap_err().to_string();
    let placement =
        error(Model { placement: Policy::new("twice", || Box::new(Twice) as _), ..three_maps() });
    assert!(placement.ends_with(
        "the placement \"twice\" broke a rule: a node holds at most one replica of a block"
    ));
    let speculation =
        error(Model { speculation: Policy::new("twice", || Box::new(Twice) as _), ..three_maps() });
    assert!(speculation.contains("the speculator \"twice\" broke a rule: it backed up map"));
}
