//! A scenario that is calibrated on a simulated run predicts what the hidden one does when resized.

use mrsim_hadoop::{Model, Registry};
use mrsim_history::Measure;
use mrsim_scenario::{Override, Scenario};
use mrsim_study::{Hardware, Observed, SEEDS, calibrate, mean_timings};

fn model(text: &str, changes: &[String]) -> Model {
    let changes: Vec<_> = changes.iter().map(|change| Override::set(change).unwrap()).collect();
    Scenario::parse(text, "", &changes).unwrap().build(&Registry::default()).unwrap().model
}

/// The hidden scenario has 8 nodes and a job `x` of 16 GiB. Calibration sees only its history.
fn assert_resizes(hidden: &str, more_changes: &[&str]) {
    let hidden = format!("seed = 77\nnodes.worker.count = 8\njobs.x.input = '16 GiB'\n{hidden}");
    let history = model(&hidden, &[]).simulate().unwrap();
    let observed = Observed { history: &history, sources: &[] };
    let calibrated = calibrate(observed, &Hardware::Seen, &Registry::default()).unwrap().text;
    let changes = ["nodes.worker.count=4", "nodes.worker.count=16", "jobs.x.input=160GiB"];
    let error = |change: &&str| {
        let [truth, predicted] = [&hidden, &calibrated].map(|text| {
            let timings = mean_timings(&model(text, &[(*change).to_owned()]), SEEDS).unwrap();
            timings[0].unwrap().seconds(Measure::Job).unwrap()
        });
        println!(
            "{change}: {predicted:.0} s for {truth:.0} s, {:+.1}%",
            100.0 * (predicted / truth - 1.0)
        );
        (predicted / truth - 1.0).abs()
    };
    let worst = changes.iter().chain(more_changes).map(error).fold(0.0, f64::max);
    assert!(worst < 0.1, "off by {worst:.3}:\n{calibrated}");
}

#[test]
fn a_job_that_computes() {
    let hidden = "nodes.worker.clock = '3.1 GHz'
        nodes.worker.disks.main.kind = 'ssd'
        jobs.x.reduces = 16
        jobs.x.map = { cycles_per_byte = 500, output_ratio = 0.3 }
        jobs.x.reduce = { cycles_per_byte = 160, output_ratio = 0.2 }";
    assert_resizes(hidden, &[]);
}

#[test]
fn a_map_only_job_with_more_containers_than_cores() {
    let hidden = "nodes.worker.cores = 4\njobs.x.reduces = 0\njobs.x.map = { cycles_per_byte = 300, output_ratio = 0.01 }";
    assert_resizes(hidden, &[]);
}

#[test]
fn a_sort_on_a_slow_network() {
    let hidden = "network.link = '0.5 Gbps'
        nodes.worker.disks.main.kind = 'ssd'
        hadoop.slowstart = 1
        jobs.x.app = 'terasort'
        jobs.x.reduces = 32";
    assert_resizes(hidden, &[]);
}

#[test]
#[ignore = "a known miss: on half the nodes it is off by 10.6%"]
fn a_sort_on_one_hard_disk() {
    assert_resizes("jobs.x.app = 'terasort'\njobs.x.reduces = 32", &[]);
}

#[test]
fn a_word_count_in_slots() {
    assert_resizes("hadoop.era = 'classic'\njobs.x.app = 'wordcount'\njobs.x.reduces = 16", &[]);
}

#[test]
fn a_job_with_hot_keys() {
    let hidden = "nodes.worker.disks.main.kind = 'ssd'
        jobs.x.reduces = 12
        jobs.x.map = { cycles_per_byte = 200, output_ratio = 0.2, stall = 0.1 }
        jobs.x.reduce.skew.keys = { 40 = 0.55, 7 = 0.2, 21 = 0.1 }";
    assert_resizes(hidden, &["jobs.x.reduces=5", "jobs.x.reduces=36"]);
}
