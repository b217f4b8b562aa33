//! Real files, which are not ours to commit. `MRSIM_SHARED` names the folder that holds `corpus`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use mrsim_import::records::{Sides, Status, units::*};
use mrsim_import::scheduler::{ClusterSize, Scheduler};
use mrsim_import::{conf::Site, history, nodes, trace};

fn corpus() -> Option<PathBuf> {
    std::env::var_os("MRSIM_SHARED").map(|shared| PathBuf::from(shared).join("corpus"))
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn histories_agree_with_an_independent_reading() {
    let Some(corpus) = corpus() else { return };
    let mut truth =
        csv::ReaderBuilder::new().delimiter(b'\t').from_path(corpus.join("truth.tsv")).unwrap();
    let (mut files, mut rows, mut differences) = (BTreeMap::new(), 0, Vec::new());
    for row in truth.deserialize::<BTreeMap<String, String>>() {
        let row = row.unwrap();
        let imported = files
            .entry(row["file"].clone())
            .or_insert_with_key(|file| history::read([corpus.join(file)]).unwrap());
        let job = imported
            .history
            .jobs
            .iter()
            .find(|job| job.id.as_ref() == Some(&row["job_id"]))
            .unwrap();
        let status = match row["status"].as_str() {
            "SUCCEEDED" => Status::Succeeded,
            "FAILED" | "ERROR" => Status::Failed,
            "KILLED" => Status::Killed,
            _ => Status::Unfinished,
        };
        assert_eq!(job.status, status, "{row:?}");
        assert_eq!(job.name, row[if row["name"].is_empty() { "job_id" } else { "name" }]);

        let millis = |time: Option<Time>| {
            Some(((imported.epoch + time?.elapsed()).as_nanos() / 1_000_000) as f64)
        };
        let total = |name| {
            let sides = [&job.counters.map, &job.counters.reduce];
            Some(sides.iter().filter_map(|side| side.get(name)).sum::<u64>() as f64)
        };
        let means = job.signed_means();
        for (column, found) in [
            ("hosts", Some(job.hosts_used() as f64)),
            ("maps", Some(job.tasks.map.into())),
            ("reduces", Some(job.tasks.reduce.into())),
            ("failed_attempts", Some(job.failed_attempts() as f64)),
            ("killed_attempts", Some(job.killed_attempts() as f64)),
            ("submit_ms", millis(Some(job.submit))),
            ("launch_ms", millis(job.launch)),
            ("finish_ms", millis(job.finish)),
            ("mean_map_s", means.map),
            ("mean_shuffle_s", means.shuffle),
            ("mean_merge_s", means.merge),
            ("mean_reduce_s", means.reduce),
            ("hdfs_bytes_read", total("HDFS_BYTES_READ")),
            ("map_output_bytes", total("MAP_OUTPUT_BYTES")),
            ("hdfs_bytes_written", total("HDFS_BYTES_WRITTEN")),
        ] {
            // A counter that is absent is as good as 0.
            let expected =
                row[column].parse::<f64>().ok().or(column.contains("bytes").then_some(0.0));
            if !found.zip(expected).map_or(found == expected, |(a, b)| (a - b).abs() < 0.00051) {
                differences.push(format!(
                    "{} {} {column}: {found:?}, not {expected:?}",
                    row["file"], row["job_id"]
                ));
            }
        }
        rows += 1;
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));

    let all = history::read([corpus]).unwrap();
    assert_eq!(all.history.jobs.len(), rows);
    let refused = |note: &&mrsim_import::Note| {
        note.text.contains("passed over") || note.text.contains("not used")
    };
    assert_eq!(all.notes.iter().find(refused), None);
}

#[test]
fn site_folders_and_scheduler_files_load() {
    let Some(corpus) = corpus() else { return };
    let cluster = ClusterSize { memory: Bytes::gib(64), slots: Sides { map: 16, reduce: 16 } };
    for file in entries(corpus.join("conf/schedulers")) {
        let queues = Scheduler::read(&file).map(|(scheduler, _)| scheduler.queues(cluster).len());
        assert_eq!(
            queues.clone().is_ok_and(|queues| queues > 1),
            !file.to_string_lossy().contains("invalid"),
            "{queues:?}"
        );
    }
    for folder in entries(corpus.join("conf")) {
        let is_site =
            |file: PathBuf| file.file_name().unwrap().to_string_lossy().starts_with("core-");
        if entries(folder.clone()).any(is_site) {
            let site = Site::read(&folder).unwrap();
            assert!(site.era.is_some() && !site.configuration.settings.is_empty(), "{folder:?}");
            assert_eq!(site.configuration.notes, []);
        }
    }
}

#[test]
fn traces_and_lists_of_nodes_load() {
    let Some(corpus) = corpus() else { return };
    for file in ["history/rumen", "traces/sls", "conf/rack-table"]
        .iter()
        .flat_map(|it| entries(corpus.join(it)))
    {
        let (jobs, nodes) = (trace::read(&file), nodes::read(&file));
        assert_ne!(
            jobs.is_ok(),
            nodes.is_ok(),
            "{file:?}: {:?} {:?}",
            jobs.as_ref().err(),
            nodes.as_ref().err()
        );
    }
}
