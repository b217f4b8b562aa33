//! Charts of attempts: where and when they ran, how long they took, and for which queue.

use indexmap::IndexMap;
use maud::{Markup, html};
use mrsim_history::{History, TaskKind};
use mrsim_units::Time;
use serde_json::{Value, json};

use super::chart::{Clock, chart, colour, label, nth_colour, short};
use super::section;
use crate::lanes::{Bar, bars, end_of};

/// Larger runs are shown as a map of how busy the nodes were.
const MOST_BARS: usize = 6000;
const MOST_LANES: usize = 400;
const PERIODS: usize = 200;
const MOST_ROWS: usize = 100;
const MOST_QUEUES: usize = 12;
const MOST_FAULTS: usize = 40;

/// Adds a span, in periods, to the mean count of each period that it touches.
fn spread(counts: &mut [f64], from: f64, to: f64) {
    for (period, count) in counts.iter_mut().enumerate().take(to as usize + 1).skip(from as usize) {
        *count += to.min(period as f64 + 1.0) - from.max(period as f64);
    }
}

/// How many tasks ran in each phase, and the same by node.
pub(super) fn timelines(history: &History, clock: Clock) -> Markup {
    let (first, last) =
        (history.jobs.iter().map(|job| job.submit).min().unwrap_or_default(), end_of(history));
    let position =
        |time: Time| ((time - first) / (last - first) * PERIODS as f64).min(PERIODS as f64);
    let middles: Vec<_> = (0..PERIODS)
        .map(|period| clock.at(first + (last - first) * ((period as f64 + 0.5) / PERIODS as f64)))
        .collect();
    let hosts_per_row = history.hosts.len().div_ceil(MOST_ROWS).max(1);
    let mut by_phase: IndexMap<_, _> =
        ["map", "shuffle", "merge", "reduce"].map(|phase| (phase, vec![0.0; PERIODS])).into();
    let mut by_row = vec![vec![0.0; PERIODS]; history.hosts.len().div_ceil(hosts_per_row)];
    let (mut few, mut lanes) = (Vec::new(), vec![0; history.hosts.len()]);
    for bar in bars(history).filter(|_| first < last) {
        for (phase, from, to) in bar.phases() {
            spread(
                by_phase.entry(phase).or_insert_with(|| vec![0.0; PERIODS]),
                position(from),
                position(to),
            );
        }
        spread(
            &mut by_row[bar.host / hosts_per_row],
            position(bar.attempt.start),
            position(bar.finish),
        );
        lanes[bar.host] = usize::max(lanes[bar.host], bar.lane + 1);
        few.extend((few.len() <= MOST_BARS).then_some(bar));
    }
    if few.is_empty() {
        return html! {};
    }

    let (faults, marks) = faults(history, clock);
    let layout = json!({"xaxis": {"range": [clock.at(first), clock.at(last)]}, "shapes": faults, "showlegend": true});
    let areas = by_phase.iter().filter(|(_, counts)| counts.iter().any(|&count| count > 0.0)).map(|(phase, counts)| {
        let counts: Vec<_> = counts.iter().copied().map(short).collect();
        json!({"x": middles, "y": counts, "name": phase, "stackgroup": "all", "mode": "none", "fillcolor": colour(phase)})
    });
    let running = chart(areas.chain(marks).collect(), [clock.unit, "tasks"], 280, layout.clone());
    let by_node = if few.len() <= MOST_BARS && lanes.iter().sum::<usize>() <= MOST_LANES {
        section(
            "Tasks by node",
            "Each line is an attempt. Drag to zoom, and double-click to zoom out.",
            gantt(history, &few, &lanes, clock, layout),
        )
    } else {
        let groups: Vec<_> = history.hosts.chunks(hosts_per_row).collect();
        let names: Vec<_> = groups.iter().map(|hosts| label(&hosts[0].name)).collect();
        let means: Vec<Vec<_>> = by_row
            .iter()
            .zip(&groups)
            .map(|(row, hosts)| row.iter().map(|count| short(count / hosts.len() as f64)).collect())
            .collect();
        let colours = json!([[0, "#f7fafc"], [1, colour("map")]]);
        let map = json!({"type": "heatmap", "x": middles, "y": names, "z": means, "colorscale": colours, "colorbar": {"thickness": 12}, "name": "tasks"});
        let rows = if hosts_per_row > 1 {
            format!(" A row is the mean of {hosts_per_row} nodes, from the one named.")
        } else {
            String::new()
        };
        let layout = json!({"yaxis": {"type": "category", "autorange": "reversed", "nticks": 15}, "shapes": layout["shapes"]});
        section(
            "Tasks by node",
            &format!("The tasks running on each node.{rows}"),
            chart(vec![map], [clock.unit, ""], 420, layout),
        )
    };
    html! { (section("Running tasks", "", running)) (by_node) }
}

/// A line for each of the first incidents, and a mark that says what it was.
fn faults(history: &History, clock: Clock) -> (Value, Option<Value>) {
    let mut incidents: Vec<_> =
        history.telemetry.iter().flat_map(|telemetry| &telemetry.incidents).collect();
    incidents.dedup_by_key(|incident| incident.time);
    let (times, texts): (Vec<_>, Vec<_>) = incidents
        .iter()
        .take(50 * MOST_FAULTS)
        .map(|incident| (clock.at(incident.time), label(&incident.text)))
        .unzip();
    let style = json!({"color": colour("failed"), "width": 1, "dash": "dot"});
    let lines = times.iter().filter(|_| times.len() <= MOST_FAULTS).map(|x| json!({"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": style}));
    let marker = json!({"symbol": "triangle-up", "size": 11, "color": colour("failed")});
    let marks = json!({"x": times, "y": vec![0; times.len()], "text": texts, "hoverinfo": "text", "mode": "markers", "name": "fault or recovery", "marker": marker, "cliponaxis": false});
    (lines.collect(), (!times.is_empty()).then_some(marks))
}

fn gantt(
    history: &History,
    bars: &[Bar],
    lanes: &[usize],
    clock: Clock,
    mut layout: Value,
) -> Markup {
    let tops: Vec<_> = lanes
        .iter()
        .scan(0, |top, &count| Some(std::mem::replace(top, *top + count + usize::from(count > 0))))
        .collect();
    let mut by_phase = IndexMap::<_, [Vec<Value>; 4]>::new();
    for bar in bars {
        let (attempt, host) = (bar.attempt, &history.hosts[bar.host].name);
        let cause = attempt.outcome.cause().map(|cause| format!(" ({cause})")).unwrap_or_default();
        let text = label(&format!(
            "{}: {} {} on {host}{cause}",
            bar.job.1.name, attempt.kind, attempt.task
        ));
        for (phase, from, to) in bar.phases() {
            let values = [
                json!(clock.at(from)),
                json!(clock.of((to - from).as_secs_f64())),
                json!(tops[bar.host] + bar.lane),
                json!(text),
            ];
            by_phase
                .entry(phase)
                .or_default()
                .iter_mut()
                .zip(values)
                .for_each(|(column, value)| column.push(value));
        }
    }
    let rows = lanes.iter().map(|&count| count + usize::from(count > 0)).sum::<usize>();
    let marker = |phase| json!({"color": colour(phase), "line": {"color": "#fff", "width": if rows < 100 { 0.6 } else { 0.2 }}});
    let traces = by_phase.iter().map(|(phase, [base, x, y, text])| {
        json!({"type": "bar", "orientation": "h", "name": phase, "base": base, "x": x, "y": y, "width": 1, "hovertext": text, "hoverinfo": "text", "marker": marker(phase)})
    });
    let used: Vec<_> = (0..lanes.len()).filter(|&host| lanes[host] > 0).collect();
    let named = used.iter().step_by(used.len().div_ceil(20));
    let (ticks, names): (Vec<_>, Vec<_>) =
        named.map(|&host| (tops[host] + lanes[host] / 2, label(&history.hosts[host].name))).unzip();
    (layout["barmode"], layout["yaxis"]) = (
        json!("overlay"),
        json!({"tickvals": ticks, "ticktext": names, "range": [rows as f64 - 1.0, -1], "showgrid": false}),
    );
    chart(traces.collect(), [clock.unit, ""], (120 + 8 * rows).min(720), layout)
}

pub(super) fn durations(history: &History) -> Markup {
    const BINS: usize = 40;
    let histogram = |kind: TaskKind| {
        let times = || {
            history
                .jobs
                .iter()
                .flat_map(|job| job.successes(kind))
                .filter_map(|attempt| attempt.duration())
        };
        let (least, most) = (times().min()?, times().max()?);
        let (clock, width) =
            (Clock::for_span(most), ((most - least).as_secs_f64() / BINS as f64).max(0.01));
        let mut counts = vec![0_u64; BINS];
        times().for_each(|time| {
            counts[(((time - least).as_secs_f64() / width) as usize).min(BINS - 1)] += 1
        });
        let middles: Vec<_> = (0..BINS)
            .map(|bin| clock.of(least.as_secs_f64() + width * (bin as f64 + 0.5)))
            .collect();
        // A few stragglers must stay visible beside thousands of ordinary tasks.
        let scale = if counts.iter().max() > Some(&500) {
            json!({"type": "log", "dtick": 1})
        } else {
            json!({})
        };
        let bars = json!({"type": "bar", "x": middles, "y": counts, "name": kind.to_string(), "marker": {"color": colour(&kind.to_string())}});
        Some(chart(
            vec![bars],
            [&format!("{} for a {kind}", clock.unit), &format!("{kind}s")],
            240,
            json!({"bargap": 0.05, "yaxis": scale}),
        ))
    };
    let charts: Vec<_> =
        [TaskKind::Map, TaskKind::Reduce].into_iter().filter_map(histogram).collect();
    section(
        "How long tasks took",
        "",
        html! { @if !charts.is_empty() { div.side-by-side { @for chart in charts { (chart) } } } },
    )
}

pub(super) fn queue_shares(history: &History, clock: Clock) -> Markup {
    let (mut uses, Some((first, last))) = (history.queue_use(PERIODS), history.span()) else {
        return html! {};
    };
    uses.sort_by(|a, b| b.tasks.iter().sum::<f64>().total_cmp(&a.tasks.iter().sum()));
    while uses.len() > MOST_QUEUES
        && let Some(smallest) = uses.pop()
    {
        uses[MOST_QUEUES - 1].queue = "all others".to_owned();
        uses[MOST_QUEUES - 1]
            .share
            .iter_mut()
            .zip(smallest.share)
            .for_each(|(sum, share)| *sum += share);
    }
    let times: Vec<_> = (0..PERIODS)
        .map(|period| clock.at(first + (last - first) * (period as f64 / PERIODS as f64)))
        .collect();
    let areas = uses.iter().filter(|_| uses.len() > 1).enumerate().map(|(number, used)| {
        let shares: Vec<_> = used.share.iter().copied().map(short).collect();
        json!({"x": times, "y": shares, "name": label(&used.queue), "stackgroup": "all", "mode": "none", "line": {"shape": "hv"}, "fillcolor": nth_colour(number)})
    });
    let chart = chart(
        areas.collect(),
        [clock.unit, "share"],
        260,
        json!({"yaxis": {"tickformat": ".0%", "range": [0, 1]}}),
    );
    section("Queues", "Each queue's part of what tasks held.", chart)
}
