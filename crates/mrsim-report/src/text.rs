//! A run on one screen.

use comfy_table::{CellAlignment, Table, presets};
use mrsim_history::{
    GroupStats, History, JobRecord, Measure, Percentiles, Phase, ResourceKind, Status, TaskKind,
    Telemetry, Timing,
};
use mrsim_units::{Bytes, Duration, Time};

use crate::Aside;

/// Longer lists are summarised.
const MOST_ROWS: usize = 8;
const MOST_LINES: usize = 4;

/// Text with its control characters spelt out, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// The result for a terminal, under the scenario's name if it has one.
pub fn summary(name: Option<&str>, history: &History, asides: &[Aside]) -> String {
    let all = GroupStats::of(history.jobs.iter());
    let title = name.map(|name| printable(name) + "\n").unwrap_or_default();
    // What holds for several runs comes before the details of one.
    let (runs, asides): (Vec<_>, Vec<_>) =
        asides.iter().cloned().partition(|aside| aside.key == "runs");
    let runs: String =
        runs.iter().flat_map(|aside| &aside.lines).map(|line| format!("{line}\n")).collect();
    let mut sections = vec![title + &runs + &headline(history, &all)];
    sections.extend(tables(history).into_iter().map(table));
    let facts = fact_list(history, &all, &asides).into_iter().flat_map(|(label, lines)| {
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        labels.zip(lines).map(|(label, line)| format!("{label:10}{}", printable(&line)))
    });
    sections.push(facts.collect::<Vec<_>>().join("\n"));
    sections.retain(|section| !section.is_empty());
    sections.join("\n\n") + "\n"
}

/// Cells under a header.
type Rows = Vec<Vec<String>>;

/// The tables of a summary. One that has nothing to show is empty.
pub(crate) fn tables(history: &History) -> Vec<Rows> {
    let mut tables =
        vec![if history.jobs.len() <= MOST_ROWS { jobs(history) } else { sizes(history) }];
    let queues = history.by_queue();
    if queues.len() > 1 {
        tables.push(groups(
            "Queue",
            queues.into_iter().map(|(queue, stats)| (queue.to_owned(), stats)),
        ));
        tables.push(queue_shares(history));
    }
    let has_phases = history.jobs.iter().any(|job| job.phases.is_some());
    tables.push(if has_phases { phases(history) } else { recorded_phases(history) });
    tables
}

/// The first column is text, and the others are aligned as numbers.
pub(crate) fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if place == 0 {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

pub(crate) fn row<const N: usize>(cells: [&dyn ToString; N]) -> Vec<String> {
    cells.map(ToString::to_string).into()
}

pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few, and how many more there are.
fn first_few(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = lines.len().saturating_sub(MOST_LINES);
    lines
        .take(MOST_LINES)
        .chain((more > 0).then(|| format!("and {more} more; see --json")))
        .collect()
}

fn headline(history: &History, all: &GroupStats) -> String {
    let statuses = [Status::Succeeded, Status::Failed, Status::Killed, Status::Unfinished]
        .into_iter()
        .filter_map(|status| {
            let count = history.jobs.iter().filter(|job| job.status == status).count();
            (count > 0).then(|| format!("{} {status}", counted(count, "job")))
        });
    let deadlines = (all.deadlines > 0).then(|| {
        format!("{} of {} missed", all.missed_deadlines, counted(all.deadlines, "deadline"))
    });
    format!(
        "Makespan {}: {}",
        or_dash(history.makespan()),
        statuses.chain(deadlines).collect::<Vec<_>>().join(", ")
    )
}

fn jobs(history: &History) -> Rows {
    let end_of = |job: &JobRecord, kind| or_dash(job.span(kind).map(|(_, end)| end));
    let rows = history.jobs.iter().map(|job| {
        let shuffled =
            or_dash(job.successes(TaskKind::Reduce).filter_map(|reduce| reduce.shuffle_end).max());
        let (mapped, finish, took) =
            (end_of(job, TaskKind::Map), or_dash(job.finish), or_dash(job.response_time()));
        row([
            &if job.id.is_some() { shortened(&job.name) } else { job.name.clone() },
            &job.tasks.map,
            &job.tasks.reduce,
            &job.submit,
            &mapped,
            &shuffled,
            &finish,
            &took,
        ])
    });
    let header = row([
        &"Job",
        &"Maps",
        &"Reduces",
        &"Submitted",
        &"Maps done",
        &"Shuffled",
        &"Finished",
        &"Took",
    ]);
    [header].into_iter().chain(rows).collect()
}

fn sizes(history: &History) -> Rows {
    groups(
        "Maps in job",
        history.by_size().into_iter().map(|(most, stats)| (format!("up to {most}"), stats)),
    )
}

fn groups(title: &str, groups: impl Iterator<Item = (String, GroupStats)>) -> Rows {
    let rows = groups.take(MOST_ROWS).map(|(name, stats)| {
        let of = |times: Option<Percentiles>| {
            [times.map(|times| times.p50), times.map(|times| times.p99)].map(or_dash)
        };
        let ([wait, long_wait], [response, long_response]) =
            (of(stats.waiting), of(stats.response));
        row([&name, &stats.jobs, &wait, &long_wait, &response, &long_response])
    });
    [row([&title, &"Jobs", &"Waited p50", &"p99", &"Took p50", &"p99"])]
        .into_iter()
        .chain(rows)
        .collect()
}

fn queue_shares(history: &History) -> Rows {
    let header = ["Share in tenth".to_owned()]
        .into_iter()
        .chain((1..=crate::PERIODS).map(|period| period.to_string()));
    let uses = history.queue_use(crate::PERIODS);
    let more = (uses.len() > MOST_ROWS)
        .then(|| vec![format!("and {} more; see --json", uses.len() - MOST_ROWS)]);
    let rows = uses
        .into_iter()
        .take(MOST_ROWS)
        .map(|used| [used.queue].into_iter().chain(used.share.into_iter().map(percent)).collect());
    [header.collect()].into_iter().chain(rows).chain(more).collect()
}

/// Where the mean task spent its time, as far as a real cluster records that.
fn recorded_phases(history: &History) -> Rows {
    let mean = |kind, measure| {
        let jobs = history.jobs.iter().filter_map(|job| {
            Some((Timing::of(job).seconds(measure)?, job.successes(kind).count() as f64))
        });
        let (sum, count) =
            jobs.fold((0.0, 0.0), |sum, (mean, count)| (sum.0 + mean * count, sum.1 + count));
        (count > 0.0).then(|| sum / count)
    };
    let parts =
        [Measure::Shuffle, Measure::Merge, Measure::Reduce].map(|it| mean(TaskKind::Reduce, it));
    let [shuffle, merge, function] = parts;
    let tasks = [
        (
            "map",
            [
                mean(TaskKind::Map, Measure::Map),
                None,
                None,
                None,
                mean(TaskKind::Map, Measure::MapCpu),
            ],
        ),
        (
            "reduce",
            [
                parts.into_iter().sum(),
                shuffle,
                merge,
                function,
                mean(TaskKind::Reduce, Measure::ReduceCpu),
            ],
        ),
    ];
    let rows = tasks.iter().filter(|(_, times)| times[0].is_some()).map(|(kind, times)| {
        let seconds = times.iter().map(|time| or_dash(time.map(|time| format!("{time:.2}"))));
        [(*kind).to_owned()].into_iter().chain(seconds).collect()
    });
    let header = row([&"Mean seconds", &"total", &"shuffle", &"merge", &"function", &"on CPU"]);
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    if rows.len() > 1 { rows } else { Rows::new() }
}

/// A long name without its middle, since jobs of one chain differ at the end.
fn shortened(name: &str) -> String {
    const KEPT: usize = 12;
    let letters: Vec<_> = name.chars().collect();
    if letters.len() <= 2 * KEPT + 3 {
        return name.to_owned();
    }
    letters[..KEPT].iter().chain(&['.'; 3]).chain(&letters[letters.len() - KEPT..]).collect()
}

/// Where the mean task spent its time.
fn phases(history: &History) -> Rows {
    let mean_task = |kind| {
        let tasks: usize = history.jobs.iter().map(|job| job.successes(kind).count()).sum();
        let total = |phase| {
            history
                .jobs
                .iter()
                .filter_map(|job| job.phases)
                .map(|times| times[kind][phase].as_secs_f64())
                .sum::<f64>()
        };
        (tasks > 0).then(|| (kind, Phase::ALL.map(|phase| total(phase) / tasks as f64)))
    };
    let tasks: Vec<_> =
        [TaskKind::Map, TaskKind::Reduce].into_iter().filter_map(mean_task).collect();
    let shown: Vec<_> = Phase::ALL
        .into_iter()
        .filter(|&phase| tasks.iter().any(|(_, times)| times[phase as usize] >= 0.005))
        .collect();
    let header = ["Mean seconds", "total"]
        .into_iter()
        .chain(shown.iter().map(|phase| phase.name()))
        .map(str::to_owned);
    let rows =
        tasks.iter().map(|(kind, times)| {
            let seconds = [times.iter().sum()]
                .into_iter()
                .chain(shown.iter().map(|&phase| times[phase as usize]));
            [kind.to_string()]
                .into_iter()
                .chain(seconds.map(|time: f64| {
                    if time < 0.005 { "-".to_owned() } else { format!("{time:.2}") }
                }))
                .collect()
        });
    if shown.is_empty() {
        Rows::new()
    } else {
        [header.collect()].into_iter().chain(rows).collect()
    }
}

/// Labels, each with its lines.
pub(crate) fn fact_list(
    history: &History,
    all: &GroupStats,
    asides: &[Aside],
) -> Vec<(&'static str, Vec<String>)> {
    let maps = all.locality.iter().sum::<u64>() as f64;
    let [node, rack, remote] = all.locality.map(|count| percent(count as f64 / maps));
    let counter = |name| -> Bytes {
        let sides = history.jobs.iter().flat_map(|job| [&job.counters.map, &job.counters.reduce]);
        sides.filter_map(|counters| counters.get(name).copied().map(Bytes)).sum()
    };
    // Managed services keep their data in other file systems than HDFS.
    let stored = |suffix: &str| -> Bytes {
        let sides = history.jobs.iter().flat_map(|job| [&job.counters.map, &job.counters.reduce]);
        let is_stored = |name: &str| {
            name.strip_suffix(suffix).is_some_and(|it| it != "FILE" && !it.contains('_'))
        };
        sides.flatten().filter(|(name, _)| is_stored(name)).map(|(_, &size)| Bytes(size)).sum()
    };
    let [read, written] = ["_BYTES_READ", "_BYTES_WRITTEN"].map(stored);
    let [spilled, shuffled] = ["FILE_BYTES_WRITTEN", "REDUCE_SHUFFLE_BYTES"].map(counter);
    let waste = history.waste().into_iter().map(|(cause, waste)| {
        format!(
            "{} in {}: {}",
            waste.time,
            counted(waste.attempts as usize, "attempt"),
            cause.map_or("cause unknown", |cause| cause.name())
        )
    });
    let failures: Vec<_> = history
        .jobs
        .iter()
        .filter_map(|job| Some(format!("{} {}: {}", job.name, job.status, job.reason.as_ref()?)))
        .collect();

    let mut facts = vec![
        (
            "Locality",
            Vec::from_iter(
                (maps > 0.0)
                    .then(|| format!("{node} node-local, {rack} rack-local, {remote} rack-remote")),
            ),
        ),
        (
            "Data",
            vec![format!("{read} read, {spilled} spilled, {shuffled} shuffled, {written} written")],
        ),
    ];
    facts.extend(
        history
            .telemetry
            .iter()
            .flat_map(|telemetry| cluster_facts(telemetry, history.makespan().unwrap_or_default())),
    );
    facts.extend([("Wasted", first_few(waste)), ("Failures", first_few(failures.into_iter()))]);
    facts.extend(asides.iter().map(|aside| (aside.label, aside.lines.clone())));
    facts
}

fn cluster_facts(telemetry: &Telemetry, makespan: Duration) -> [(&'static str, Vec<String>); 3] {
    let traffic = telemetry.traffic;
    let purposes = [
        (traffic.input, "input"),
        (traffic.shuffle, "shuffle"),
        (traffic.output, "output"),
        (traffic.repair, "repair"),
        (traffic.between_racks, "between racks"),
    ];
    let sent: Vec<_> = purposes
        .iter()
        .filter(|(size, _)| *size > Bytes::ZERO)
        .map(|(size, purpose)| format!("{size} {purpose}"))
        .collect();

    let kinds = [
        (ResourceKind::Cpu, "the cores of"),
        (ResourceKind::Disk, "disk"),
        (ResourceKind::Link, "link"),
    ];
    let mut busiest: Vec<_> = kinds
        .into_iter()
        .filter_map(|(kind, noun)| Some((telemetry.busiest(kind)?, noun)))
        .collect();
    busiest.sort_by_key(|(load, _)| std::cmp::Reverse(load.busy));
    let busiest = busiest
        .into_iter()
        .map(|(load, noun)| format!("{:>4} {noun} {}", percent(load.busy / makespan), load.name));

    let at = |time: Time| format!("at {time}");
    let incidents = telemetry
        .incidents
        .iter()
        .map(|incident| format!("{}, {}", at(incident.time), incident.text));
    [
        ("Network", Vec::from_iter((!sent.is_empty()).then(|| sent.join(", ")))),
        ("Busiest", busiest.collect()),
        ("Faults", first_few(incidents)),
    ]
}
