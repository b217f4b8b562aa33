//! What the spread among a job's tasks says: how much of their work is fixed, and how noisy it is.

use std::collections::BTreeMap;

use mrsim_history::{Attempt, Measure, TaskKind};
use mrsim_units::Time;

use super::data::Flow;
use super::run::Run;

/// A task that moves fewer bytes than this does not spend its time on them.
pub(super) const LITTLE_DATA: f64 = 1e6;
/// How far the assumed fixed share may be off. Tasks of different sizes must beat that to count.
const DOUBT: f64 = 0.15;

/// Scatter beyond this comes from a few outliers, which random noise would repeat too often.
const MOST_NOISE: f64 = 0.6;

/// Of the maps, or of the reduces' function.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    /// How many tasks worked on a task's node, with itself.
    pub crowd: f64,
    /// How many times its processor time a task took, where that is recorded.
    pub slowdown: Option<f64>,
    /// The share of the mean task's work that does not grow with its data.
    pub fixed: f64,
    /// Whether tasks of different sizes showed that share.
    pub fixed_is_seen: bool,
    pub noise: Option<f64>,
}

/// A task's data, as a multiple of the mean in the run that the scenario describes; its seconds in all
/// and on a processor; and its crowd.
struct Sample {
    size: f64,
    seconds: f64,
    cpu: f64,
    crowd: f64,
}

/// When an attempt worked, as against waiting for maps.
fn busy(attempt: &Attempt) -> Option<(Time, Time)> {
    let from = match attempt.kind {
        TaskKind::Map => attempt.start_is_known.then_some(attempt.start),
        TaskKind::Reduce => attempt.shuffle_end,
    };
    from.zip(attempt.finish).filter(|(from, to)| from < to)
}

/// The task-seconds that one host has worked, over time.
#[derive(Default)]
struct Load(BTreeMap<Time, f64>);

impl Load {
    fn by_host(run: &Run) -> BTreeMap<Option<u32>, Self> {
        let mut hosts = BTreeMap::<_, Self>::new();
        for attempt in &run.job.attempts {
            for (time, change) in
                busy(attempt).into_iter().flat_map(|it| [(it.0, 1.0), (it.1, -1.0)])
            {
                *hosts.entry(attempt.host).or_default().0.entry(time).or_default() += change;
            }
        }
        for load in hosts.values_mut() {
            let (mut last, mut tasks, mut sum) = (Time::ZERO, 0.0, 0.0);
            for (&time, entry) in &mut load.0 {
                sum += tasks * (time - last).as_secs_f64();
                (last, tasks) = (time, tasks + std::mem::replace(entry, sum));
            }
        }
        hosts
    }
}

fn samples(run: &Run, kind: TaskKind, unit: f64) -> Vec<Sample> {
    let loads = Load::by_host(run);
    let data = |it: &Attempt| {
        if kind == TaskKind::Map { it.input.max(it.output) } else { it.input }.as_f64()
    };
    let mean =
        run.job.successes(kind).map(data).sum::<f64>() / run.job.successes(kind).count() as f64;
    let scale = Flow::of(run).read_by(kind) / unit.max(1.0);
    let sample = |attempt: &Attempt| {
        let ((from, to), load) = (busy(attempt)?, &loads.get(&attempt.host)?.0);
        let crowd = (load[&to] - load[&from]) / (to - from).as_secs_f64();
        Some(Sample {
            size: scale * if mean > 0.0 { data(attempt) / mean } else { 1.0 },
            seconds: (to - attempt.sort_end.unwrap_or(from)).as_secs_f64().max(1e-3),
            cpu: attempt.cpu.as_secs_f64().max(1e-3),
            crowd: if attempt.host.is_some() { crowd } else { 1.0 },
        })
    };
    run.job.successes(kind).filter_map(sample).collect()
}

fn weighted_mean(pairs: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (sum, weights) =
        pairs.fold((0.0, 0.0), |sum, (value, weight)| (sum.0 + value * weight, sum.1 + weight));
    (weights > 0.0).then(|| sum / weights)
}

/// The share of a line through the points that its intercept has at size 1, and that share's
/// standard error. Errors grow with the time, so each point counts by its relative one.
fn intercept_share(points: &[(f64, f64)]) -> Option<(f64, f64)> {
    let weight = |seconds: f64| seconds.max(0.5).powi(-2);
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        weighted_mean(points.iter().map(|&(x, y)| (of(x, y), weight(y))))
    };
    let (mean_x, mean_y) = (mean(&|x, _| x)?, mean(&|_, y| y)?);
    let spread = mean(&|x, _| (x - mean_x).powi(2)).filter(|&it| it > 1e-3 && points.len() > 2)?;
    let slope = mean(&|x, y| (x - mean_x) * (y - mean_y))? / spread;
    let intercept = mean_y - slope * mean_x;
    let scatter = mean(&|x, y| (y - intercept - slope * x).powi(2))? / (points.len() - 2) as f64;
    let whole = Some(intercept + slope).filter(|&whole| whole > 0.0)?;
    Some((intercept / whole, (scatter * (1.0 + mean_x.powi(2) / spread)).sqrt() / whole))
}

impl Shape {
    /// From all runs of a job, for the tasks of `latest`.
    pub(super) fn of(runs: &[Run], latest: &Run, kind: TaskKind, hardware_waits: bool) -> Self {
        let flow = Flow::of(latest);
        let own = samples(latest, kind, flow.read_by(kind));
        let crowd =
            weighted_mean(own.iter().map(|it| (it.crowd, it.seconds))).unwrap_or(1.0).max(1.0);
        // Starting a JVM takes a few seconds, and opening and committing a reduce's output less.
        let (parts, cpu, usual_fixed): (&[_], _, f64) = match kind {
            TaskKind::Map => (&[Measure::Map], Measure::MapCpu, 2.5),
            TaskKind::Reduce => {
                (&[Measure::CatchUp, Measure::Merge, Measure::Reduce], Measure::ReduceCpu, 0.5)
            }
        };
        let took: f64 = parts.iter().map(|&part| latest.seconds(part)).sum();
        let slowdown =
            latest.timing.seconds(cpu).map(|cpu| (took / cpu).clamp(1.0, most_slowdown(crowd)));
        let stall = stall(slowdown.unwrap_or(1.0), crowd);
        let alone = |it: &Sample| {
            (
                it.size,
                if hardware_waits { it.cpu } else { it.seconds / (1.0 + stall * (it.crowd - 1.0)) },
            )
        };
        let all = runs.iter().flat_map(|run| samples(run, kind, flow.read_by(kind)));
        let points: Vec<_> = all.map(|sample| alone(&sample)).collect();

        let work = weighted_mean(own.iter().map(|it| (alone(it).1, 1.0))).unwrap_or(1.0);
        let assumed = (usual_fixed / work).min(0.6);
        let has_data =
            flow.read_by(kind) >= 1.0 && flow.read_by(kind) + flow.written_by(kind) >= LITTLE_DATA;
        let seen = intercept_share(&points).filter(|_| has_data);
        let share = seen.map_or(if has_data { assumed } else { 1.0 }, |(share, error)| {
            let trust = DOUBT.powi(2) / (DOUBT.powi(2) + error.powi(2));
            (trust * share + (1.0 - trust) * assumed).clamp(0.0, 1.0)
        });

        // Long tasks decide a job's time, so their scatter counts most.
        let expected = |size: f64| (share + (1.0 - share) * size).max(1e-3);
        let residuals =
            points.iter().map(|&(size, took)| (libm::log(took / expected(size)), expected(size)));
        let noise =
            weighted_mean(residuals.clone()).filter(|_| points.len() > 2).and_then(|centre| {
                weighted_mean(
                    residuals.map(|(residual, weight)| ((residual - centre).powi(2), weight)),
                )
            });
        // A reduce's processor time includes its start, so it does not show the function's share.
        let is_function = !hardware_waits || kind == TaskKind::Map || !has_data;
        let fixed = if is_function { share } else { share.min(assumed) };
        let fixed_is_seen = is_function && seen.is_some_and(|(_, error)| error < DOUBT);
        Self {
            crowd,
            slowdown,
            fixed,
            fixed_is_seen,
            noise: noise.map(|it| it.sqrt().min(MOST_NOISE)),
        }
    }
}

/// The seconds that a reduce's last merge takes without data, where the smaller reduces show that.
pub(super) fn empty_merge(run: &Run) -> f64 {
    let mean =
        run.total(TaskKind::Reduce, |it| it.input) * (1.0 / f64::from(run.tasks.reduce.max(1)));
    let smaller = run.job.successes(TaskKind::Reduce).filter(|it| it.input < mean);
    let point =
        |it: &Attempt| Some((it.input / mean, (it.sort_end? - it.shuffle_end?).as_secs_f64()));
    let points: Vec<_> = smaller.filter_map(point).collect();
    let quickest = points.iter().map(|point| point.1).reduce(f64::min).unwrap_or(0.0);
    match intercept_share(&points).filter(|&(_, error)| error < DOUBT) {
        _ if points.iter().any(|point| point.0 < 0.25) => quickest,
        Some((share, _)) => (share * run.seconds(Measure::Merge)).clamp(0.0, quickest),
        None => 0.0,
    }
}

/// At worst a node's tasks take turns, and tasks that seldom met show little of even that. Other
/// waiting counts as work.
pub(super) fn most_slowdown(crowd: f64) -> f64 {
    1.0 + (crowd - 1.0) * (crowd - 1.0).min(1.0)
}

/// What each other task on the node adds, if a crowd slows a task down so much.
pub(super) fn stall(slowdown: f64, crowd: f64) -> f64 {
    if crowd > 1.0 { (slowdown - 1.0) / (crowd - 1.0) } else { 0.0 }
}
