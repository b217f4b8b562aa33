//! Whether files are read rightly: histories against `truth.tsv`, and configuration at all.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use mrsim::history::{JobRecord, Status};
use mrsim::import::history::{self, Imported};
use mrsim::scenario::{Override, Scenario};
use mrsim::units::Time;

use crate::scorecard::Scorecard;

type Row = BTreeMap<String, String>;

pub(super) fn check(folder: &Path, card: &mut Scorecard) -> Result<()> {
    let truth = folder.join("truth.tsv");
    if truth.is_file() {
        let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(&truth)?;
        let rows: Vec<Row> = reader.deserialize().collect::<Result<_, _>>()?;
        let mut wrong = 0;
        for row in &rows {
            let file = row.get("file").context("truth.tsv has no column `file`")?;
            let differences = differences(row, &history::read([folder.join(file)])?);
            differences.iter().for_each(|difference| eprintln!("{file}: {difference}"));
            wrong += u32::from(!differences.is_empty());
        }
        card.at_most(
            &format!("Reading, {} jobs", rows.len()),
            "rows that differ",
            wrong.into(),
            0.0,
            "",
        );
    }
    let mut loads = Vec::new();
    load_configurations(folder, &mut loads)?;
    if !loads.is_empty() {
        let case = format!("Reading, {} site folders and scheduler files", loads.len());
        card.at_most(
            &case,
            "wrongly refused or accepted",
            loads.iter().filter(|&&right| !right).count() as f64,
            0.0,
            "",
        );
    }
    Ok(())
}

fn differences(row: &Row, imported: &Imported) -> Vec<String> {
    let Some(job) = imported.history.jobs.iter().find(|job| job.id.as_ref() == row.get("job_id"))
    else {
        return vec!["the job is missing".to_owned()];
    };
    let status = match row.get("status").map(String::as_str) {
        Some("SUCCEEDED") => Status::Succeeded,
        Some("FAILED" | "ERROR") => Status::Failed,
        Some("KILLED") => Status::Killed,
        _ => Status::Unfinished,
    };
    let differs = columns(job, imported).into_iter().filter_map(|(column, found)| {
        // A counter that is absent is as good as 0, and means are rounded to milliseconds.
        let expected =
            row.get(column)?.parse::<f64>().ok().or(column.contains("bytes").then_some(0.0));
        let agrees =
            found.zip(expected).map_or(found == expected, |(a, b)| (a - b).abs() < 0.00051);
        (!agrees).then(|| format!("{column} is {found:?}, not {expected:?}"))
    });
    let name = row.get("name").map(|name| if name.is_empty() { &row["job_id"] } else { name });
    differs
        .chain(
            name.filter(|&name| *name != job.name).map(|name| format!("it is not named {name:?}")),
        )
        .chain((job.status != status).then(|| format!("it has {}, not {status}", job.status)))
        .collect()
}

fn columns(job: &JobRecord, imported: &Imported) -> [(&'static str, Option<f64>); 15] {
    let millis = |time: Option<Time>| {
        Some(((imported.epoch + time?.elapsed()).as_nanos() / 1_000_000) as f64)
    };
    let total = |name| {
        Some(
            [&job.counters.map, &job.counters.reduce]
                .iter()
                .filter_map(|side| side.get(name))
                .sum::<u64>() as f64,
        )
    };
    let means = job.signed_means();
    [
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
    ]
}

/// Runs a job under each folder of site files and each scheduler file. A file with `invalid` in its
/// name must be refused.
fn load_configurations(folder: &Path, loads: &mut Vec<bool>) -> Result<()> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(std::fs::DirEntry::path);
    let mut is_site = false;
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        is_site |= name.ends_with("-site.xml") || name.ends_with("-default.xml");
        if entry.file_type()?.is_dir() {
            load_configurations(&entry.path(), loads)?;
        } else if name.contains("-scheduler") && name.ends_with(".xml") {
            let read = mrsim::import::scheduler::Scheduler::read(&entry.path());
            let queue =
                read.ok().and_then(|(scheduler, _)| scheduler.leaves().next().map(str::to_owned));
            let outcome = simulate("scheduler_file", &entry.path(), queue);
            loads.push(report(&entry.path(), outcome, !name.contains("invalid")));
        }
    }
    if is_site {
        let site = mrsim::import::conf::Site::read(folder).ok();
        let queue = site.and_then(|site| site.scheduler.leaves().next().map(str::to_owned));
        loads.push(report(folder, simulate("conf", folder, queue), true));
    }
    Ok(())
}

fn simulate(key: &str, path: &Path, queue: Option<String>) -> Result<()> {
    let mut changes = vec![Override::set(&format!("hadoop.{key}={path:?}"))?];
    changes.extend(
        queue.map(|queue| Override::set(&format!("jobs.sort.queue={queue:?}"))).transpose()?,
    );
    let scenario =
        Scenario::parse("nodes.worker.count = 100\njobs.sort.input = '1 GB'", "", &changes)?;
    scenario.build(&mrsim::Registry::default())?.model.simulate()?;
    Ok(())
}

fn report(path: &Path, outcome: Result<()>, is_valid: bool) -> bool {
    let right = outcome.is_ok() == is_valid;
    if !right {
        eprintln!(
            "{}: {}",
            path.display(),
            outcome.err().map_or("accepted".to_owned(), |it| it.to_string())
        );
    }
    right
}
