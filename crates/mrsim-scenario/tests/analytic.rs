//! Estimates and prices of scenarios, against sums done by hand.

use mrsim_queuing::{Bottleneck, StageKind, WorkloadEstimate};
use mrsim_scenario::{Error, Override, Registry, Scenario};
use mrsim_units::Duration;

const PROFILED: &str = r#"
    nodes.worker.count = 2
    hadoop.era = "classic"
    estimate.model = "closed-form"
    profiles.p.runs.a = { input = "1 GiB", reduces = 4, map = "10 s", shuffle = "3 s", reduce = "2 s" }
    jobs.a = { input = "2 GiB", reduces = 4, profile = "p" }
"#;

fn estimate(text: &str, changes: &[&str]) -> Result<WorkloadEstimate, Error> {
    let changes: Vec<_> = changes.iter().map(|it| Override::set(it)).collect::<Result<_, _>>()?;
    let scenario = Scenario::parse(text, "test.toml", &changes)?;
    Ok(scenario.estimator(&scenario.build(&Registry::default())?.model)?.estimate())
}

#[test]
fn a_profile_scales_to_the_job_and_jobs_follow_one_another() {
    // Eight waves of 10 s, and reduces with twice the profile's input.
    assert_eq!(estimate(PROFILED, &[]).unwrap().makespan(), Duration::from_secs(90));
    let next =
        r#"jobs.b = { input = "1 GiB", reduces = 4, profile = "p", after = "a", delay = "5 s" }"#;
    assert_eq!(estimate(PROFILED, &[next]).unwrap().makespan(), Duration::from_secs(90 + 5 + 45));
}

#[test]
fn a_missing_profile_is_an_error_at_its_key() {
    let problem = |change| estimate(PROFILED, &[change]).unwrap_err().to_string();
    assert!(problem("jobs.a.profile=q").contains("jobs.a.profile: there is no profile"));
    assert!(problem("profiles.p.runs={}").contains("no `map` times"));
    assert!(problem("profiles.p.path=none.csv").contains("none.csv cannot be read"));
}

#[test]
fn it_names_the_bottleneck_and_what_it_leaves_out() {
    let text = r#"
        nodes.worker = { count = 10, page_cache = false, disks.main = { read = "10 MB/s", seek = "0 s" } }
        jobs.a = { app = "search-a", input = "100 GB", reduces = 0, locality = "node-local" }
    "#;
    let plain = estimate(text, &[]).unwrap();
    let (job, reading) = (&plain.jobs[0].alone, 100e9 / 10.0 / 10e6);
    assert_eq!((job.bottleneck(), plain.left_out.len()), (Some(Bottleneck::Disks), 0));
    assert!((1.0..1.1).contains(&(job.time_of(StageKind::Map).as_secs_f64() / reading)), "{job:?}");
    assert!(estimate(text, &["faults.f.kind=node"]).unwrap().left_out[0].contains("faults"));
}

#[test]
fn odd_jobs_are_near_the_simulator() {
    let text = "nodes.worker.count = 3\njobs.a = { input = '2 GB', reduces = 3 }";
    for change in [
        "jobs.a.input=0B",
        "nodes.worker.count=1",
        "jobs.a.reduces=500",
        "jobs.a.map.skew=1",
        "jobs.a.reduce.skew=1",
        "jobs.a.map.noise=0",
        "jobs.a.map.stall=1",
        "jobs.a.reduce.skew={ keys = { 1 = 0.3, 4 = 0.4 } }",
        "jobs.a.setup_time=100s",
    ] {
        let scenario =
            Scenario::parse(text, "test.toml", &[Override::set(change).unwrap()]).unwrap();
        let run = scenario.build(&Registry::default()).unwrap().model.simulate().unwrap();
        let ratio = estimate(text, &[change]).unwrap().makespan() / run.makespan().unwrap();
        assert!((0.7..1.3).contains(&ratio), "{change}: {ratio}");
    }
}

#[test]
fn prices_add_up_by_node_disk_switch_and_port() {
    let text = r#"
        nodes.worker = { count = 4, parts = { board = 700, memory = 300 }, hourly_price = 0.5, watts = 200, disks.main = { count = 2, purchase_price = 100, watts = 10 } }
        network.topology = "double-rack"
        cost = { switch_price = 500, port_price = 50, switch_watts = 60, electricity_price = 0.25, lifetime = "6100 h" }
        jobs.a.input = "1 GB"
    "#;
    let scenario = Scenario::parse(text, "test.toml", &[]).unwrap();
    let bill = scenario.bill(&scenario.build(&Registry::default()).unwrap().model).unwrap();
    assert_eq!(
        (bill.total().purchase, bill.total().watts),
        (4000.0 + 800.0 + 1000.0 + 300.0, 1000.0)
    );
    assert!((bill.for_time(Duration::from_secs(7200)) - 2.0 * (1.0 + 2.0 + 0.25)).abs() < 1e-9);
}
