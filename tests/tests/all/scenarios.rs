//! What a scenario's keys mean.

use mrsim::Registry;
use mrsim::hadoop::{Model, NodeId, Role};
use mrsim::scenario::{Override, Scenario};
use mrsim::units::Bytes;

use crate::story::*;

const SMALL: &str = "nodes.worker.count = 6\njobs.sort.input = '1 GB'\n";

/// Words that start with `-D` are Hadoop's keys, and the others paths.
fn build(text: &str, words: &[&str]) -> mrsim::scenario::Built {
    let change = |word: &&str| {
        word.strip_prefix("-D").map_or_else(|| Override::set(word), Override::define).unwrap()
    };
    Scenario::parse(text, "test.toml", &words.iter().map(change).collect::<Vec<_>>())
        .unwrap()
        .build(&Registry::default())
        .unwrap()
}

fn racks(model: &Model) -> Vec<(String, u32)> {
    model
        .cluster
        .ids()
        .map(|node| (model.cluster.name_of(node), model.cluster.topology.rack_of(node).0))
        .collect()
}

#[test]
fn later_settings_win() {
    let text = format!(
        "{SMALL}jobs.sort.reduces = 3\nhadoop.conf.mapred.reduce.tasks = 2\njobs.other.input = '1 GB'"
    );
    let reduces = |words: &[&str]| {
        build(&text, words)
            .model
            .jobs
            .iter()
            .map(|entry| entry.job.settings.reduces)
            .collect::<Vec<_>>()
    };
    assert_eq!(reduces(&[]), [3, 2]);
    assert_eq!(reduces(&["jobs.sort.reduces=4", "-Dmapreduce.job.reduces=5"]), [5, 5]);
    assert_eq!(reduces(&["-Dmapreduce.job.reduces=5", "jobs.sort.reduces=4"]), [4, 5]);
    assert_eq!(reduces(&["hadoop.conf.mapred.reduce.tasks=6"]), [6, 6]);
    assert_eq!(
        reduces(&["jobs.sort.reduces=0", "-Dmapred.reduce.tasks=5"]),
        [0, 5],
        "a map-only job stays so"
    );
}

#[test]
fn keys_without_effect_get_notes_without_their_values() {
    let notes = build(
        SMALL,
        &[
            "-Dmapreduce.job.reducers=5",
            "-Dfs.s3a.secret.key=hunter2",
            "hadoop.scheduler_options.preempton=true",
        ],
    )
    .notes;
    assert_eq!(
        notes,
        [
            "-D mapreduce.job.reducers: the model does not use this key; did you mean mapreduce.job.reduces?",
            "-D fs.s3a.secret.key: the model does not use this key",
            "hadoop.scheduler_options.preempton: capacity has no such option; did you mean `preemption`?",
        ]
    );
}

#[test]
fn every_topology_takes_the_same_keys_in_any_spelling() {
    for (topology, racks) in
        [("Star", 1), ("Double_Rack", 2), ("TREE", 3), ("DCell", 3), ("fat tree", 3)]
    {
        let model = build(&format!("{SMALL}network = {{ topology = '{topology}', rack_size = 2, uplink = '1000Mbit/s' }}"), &[]).model;
        assert_eq!(model.cluster.topology.racks(), racks, "{topology}");
        assert!(makespan(&model) > 0.0);
    }
}

#[test]
fn oversubscription_sets_the_uplinks_of_each_level() {
    let network = "network = { link = '1 Gbps', rack_size = 4, oversubscription = 2, levels.pod = { fanout = 3, oversubscription = 4 } }";
    let topology =
        build(&format!("{SMALL}{network}"), &["nodes.worker.count=24"]).model.cluster.topology;
    let gbps: Vec<_> = topology.cables()[23..]
        .iter()
        .map(|cable| cable.wire.bandwidth.bytes_per_second() / 125e6)
        .collect();
    assert_eq!(gbps, [1.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5]);
}

#[test]
fn kinds_of_node_go_to_their_racks_and_the_master_may_take_one() {
    let model = build(
        r#"
        nodes.worker.count = 3
        nodes.store = { count = 2, racks = [0, 2], role = "storage" }
        network.rack_size = 2
        master.node = "worker.2"
        jobs.sort.input = "1 GB"
        "#,
        &[],
    )
    .model;
    let expected =
        [("store.0", 0), ("worker.0", 0), ("worker.1", 1), ("worker.2", 1), ("store.1", 2)];
    assert_eq!(racks(&model), expected.map(|(name, rack)| (name.to_owned(), rack)));
    assert_eq!((model.cluster.role_of(NodeId(3)), model.cluster.master_rack.0), (Role::Master, 1));
    assert!(
        model.simulate().unwrap().jobs[0]
            .attempts
            .iter()
            .all(|attempt| matches!(attempt.host, Some(1 | 2)))
    );
}

#[test]
fn a_graph_that_is_a_double_rack_runs_as_one() {
    let graph = "network = { topology = 'graph', link = '1 Gbps', switches = { a.nodes = 'worker.0..35', b.nodes = 'worker.36..71' }, links.trunk.between = ['a', 'b'] }";
    assert_eq!(makespan(&terasort(&[graph])), makespan(&terasort(&[])));
}

#[test]
fn a_job_waits_for_all_before_it_and_reads_what_they_wrote() {
    let text = r#"
        nodes.worker.count = 4
        jobs.join = { after = ["scan", "sort"], delay = "5 s" }
        jobs.scan = { input = "1 GB", reduces = 0, map.output_ratio = 0.1 }
        jobs.sort = { input = "2 GB", submit = "1 min" }
    "#;
    let history = build(text, &[]).model.simulate().unwrap();
    assert_eq!((history.jobs[0].submit - history.jobs[2].finish.unwrap()).as_secs_f64(), 5.0);
    assert_eq!(history.jobs[0].counters.map["HDFS_BYTES_READ"], 2_100_000_000);
}

#[test]
fn a_trace_is_relative_to_its_scenario_and_takes_a_jobs_keys() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("día 1.tsv"),
        "\u{feff}a\t10\t10\t300000000\t5000\t10\r\nb\t30\t20\t0\t0\t7\r\n",
    )
    .unwrap();
    let text = "nodes.worker.count = 2\ntraces.day = { format = 'swim', path = 'día 1.tsv', time_scale = 0.5, job.map.noise = 0 }";
    let scenario = Scenario::parse(
        text,
        folder.path().join("day.toml"),
        &[Override::define("mapred.reduce.tasks=4").unwrap()],
    )
    .unwrap();
    let history = scenario.build(&Registry::default()).unwrap().model.simulate().unwrap();
    let jobs: Vec<_> = history
        .jobs
        .iter()
        .map(|job| (job.name.as_str(), seconds(job.submit), job.tasks.map, job.tasks.reduce))
        .collect();
    assert_eq!(jobs, [("day.a", 5.0, 3, 4), ("day.b", 15.0, 1, 0)]);
    assert_eq!(history.jobs[0].counters.reduce["HDFS_BYTES_WRITTEN"], 10);
}

#[test]
fn arrivals_follow_their_process_and_their_mix() {
    let text = r#"
        nodes.worker.count = 2
        templates = { small.input = "1 MB", large.input = "1 GB" }
        arrivals.day = { every = "10 s", count = 4000, mix = { small = 3, large = 1 } }
    "#;
    let poisson = build(text, &[]).model.jobs;
    let large = poisson.iter().filter(|entry| entry.job.input.size > Bytes::mib(1)).count();
    let short_gaps =
        poisson.windows(2).filter(|pair| (pair[1].at - pair[0].at).as_secs_f64() < 10.0).count();
    assert!(
        (900..1100).contains(&large) && (short_gaps as f64 / 4000.0 - 0.632).abs() < 0.03,
        "{large} {short_gaps}"
    );

    let periodic = build(
        text,
        &["arrivals.day.process=periodic", "arrivals.day.from=5s", "arrivals.day.until=35s"],
    )
    .model
    .jobs;
    assert_eq!(
        periodic.iter().map(|entry| seconds(entry.at)).collect::<Vec<_>>(),
        [5.0, 15.0, 25.0]
    );
}
