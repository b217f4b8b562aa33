//! A scenario that mrsim writes out is the scenario that it read.

use std::{fs, path::Path};

use mrsim::Registry;
use mrsim::history::History;
use mrsim::scenario::{Override, Scenario};
use mrsim::tasks::{Era, Key, Settings};
use proptest::{prelude::*, sample::subsequence, test_runner::RngSeed};

const BASE: &str = "
nodes.worker.count = 6
network.oversubscription = 2
jobs.sort = { input = '700 MB', reduces = 3, conf.io.sort.factor = 4 }
jobs.'then \"count\"' = { app = 'wordcount', after = 'sort', reduces_per_gb = 2 }
";

/// Any of these go together. `DIR` is the folder of [`hadoop_files`].
const CHANGES: &[&str] = &[
    "seed=9007199254740993",
    "hadoop.era=Classic",
    "hadoop.conf_dir=DIR",
    "hadoop.topology_file=DIR/racks.txt",
    "traces.day.path=DIR/day.tsv",
    "traces.night.path=DIR/night.json",
    "hadoop.block_size=100MB",
    "hadoop.heartbeat=1500us",
    "hadoop.speculation=late",
    "hadoop.scheduler=fair",
    "hadoop.overlap=no",
    "hadoop.conf.mapreduce.map.memory.mb=2048",
    "network.uplink=1Gbit/s",
    "network.topology=double_rack",
    "nodes.worker.yarn_memory=6.5GB",
    "nodes.worker.disks.fast={kind='NVMe',count=2}",
    "queues.default.weight=2.5",
    "jobs.sort.reduces_per_node=0.5",
    "jobs.sort.maps=7",
    "jobs.sort.app=search",
    "jobs.sort.map.output=30MB",
    "jobs.sort.reduce.skew={keys={1=0.4}}",
    "jobs.sort.compression.map_output=true",
    "jobs.only={input='1GB',reduces=0,priority='high'}",
    "faults.it={kind='node',node='worker.1',at='9s',lasts='20s'}",
    "arrivals.some={every='9s',count=2,mix.small=1}",
    "mapred.reduce.tasks=5",
    "mapreduce.map.speculative=false",
    "mapreduce.job.priority=7",
    "mapreduce.reduce.java.opts=-Dpassword=hunter2 -Xmx300m",
    "io.sort.mb=20",
    "dfs.blocksize=50000000",
    "yarn.nodemanager.resource.memory-mb=5000",
    "fs.s3a.secret.key=hunter2",
];

fn hadoop_files() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let site = "<configuration>\n<property><name>dfs.replication</name><value>2</value></property></configuration>";
    let sls = r#"{"job.start.ms":1,"job.tasks":[{"container.duration.ms":4000,"container.memory-mb":3072}]}"#;
    for (name, content) in [
        ("hdfs-site.xml", site),
        ("racks.txt", "a /r1\nb /r1\nc /r2"),
        ("day.tsv", "a 5 5 300000000 2000000 30"),
        ("night.json", sls),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn scenario(changes: &[&str], folder: &Path) -> Scenario {
    let change = |change: &&str| {
        let (key, value) = change.split_once('=').unwrap();
        Override::vary(key, &value.replace("DIR", folder.to_str().unwrap())).unwrap()
    };
    let text = format!("{BASE}templates.small.input = '1 MB'");
    Scenario::parse(text, "test.toml", &changes.iter().map(change).collect::<Vec<_>>()).unwrap()
}

fn history(scenario: &Scenario) -> History {
    scenario.build(&Registry::default()).unwrap().model.simulate().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_shown_or_saved_runs_the_same_and_has_no_secret(changes in subsequence(CHANGES, 0..12).prop_shuffle()) {
        let folder = hadoop_files();
        let original = scenario(&changes, folder.path());
        let shown = original.show(&Registry::default()).unwrap();
        for text in [shown, original.to_toml(Path::new("."), &Registry::default()).unwrap()] {
            let again = Scenario::parse(&text, "again.toml", &[]).unwrap();
            prop_assert!(history(&again) == history(&original) && !text.contains("hunter2"), "{text}");
        }
    }
}

#[test]
fn each_shown_value_says_where_it_came_from() {
    let folder = hadoop_files();
    let changes = ["hadoop.conf=DIR", "mapred.reduce.tasks=5", "nodes.worker.cores=4"];
    let shown = scenario(&changes, folder.path()).show(&Registry::default()).unwrap();
    for (value, origin) in [
        ("count = 6", "# test.toml:2"),
        ("cores = 4", "# --vary nodes.worker.cores"),
        ("clock = \"2.5 GHz\"", "# default"),
        ("replication = 2", "hdfs-site.xml:2"),
        ("reduces = 5", "# --vary mapred.reduce.tasks"),
        ("\"mapreduce.task.io.sort.factor\" = 4", "# test.toml:4"),
        ("record_size = \"10 B\"", "# app wordcount"),
        ("input = \"700 MB\"", "# derived"),
    ] {
        assert!(
            shown.lines().any(|it| it.starts_with(value) && it.ends_with(origin)),
            "{value}\n{shown}"
        );
    }
}

#[test]
fn hadoops_keys_take_the_values_that_they_give() {
    for (key, era) in Key::all().iter().flat_map(|key| [(key, Era::Classic), (key, Era::Yarn)]) {
        let mut settings = Settings::defaults(era);
        key.get(&settings).into_iter().for_each(|value| key.set(&mut settings, &value).unwrap());
        assert_eq!(settings, Settings::defaults(era), "{}", key.name());
    }
}
