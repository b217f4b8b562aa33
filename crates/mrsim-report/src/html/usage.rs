//! Charts of the hardware: its load over time, and the network with its hot links.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use mrsim_history::{ResourceKind, Telemetry};
use mrsim_units::Duration;
use serde_json::{Value, json};

use super::chart::{Clock, chart, colour, label, short};
use super::section;

/// Of more cables than this, only the busiest are drawn.
const MOST_CABLES: usize = 1500;
/// The least load of each class, its name and its colour.
const CLASSES: [(f64, &str, &str); 4] = [
    (0.0, "under 25%", "#b8c2cc"),
    (0.25, "25 to 50%", "#f0c808"),
    (0.5, "50 to 75%", "#e68a00"),
    (0.75, "over 75%", "#c81e1e"),
];

pub(super) fn over_time(telemetry: &Telemetry, clock: Clock) -> Markup {
    let panel = |(kind, name, title): (ResourceKind, &str, &str)| {
        let loads: Vec<_> = telemetry
            .loads
            .iter()
            .filter(|load| load.kind == kind && !load.over_time.is_empty())
            .collect();
        let periods = 0..loads.first()?.over_time.len();
        let times: Vec<_> = periods
            .clone()
            .map(|period| clock.of(telemetry.period.as_secs_f64() * (period as f64 + 0.5)))
            .collect();
        let (mut sums, mut peaks) = (vec![0.0; periods.len()], vec![0.0; periods.len()]);
        for (period, &share) in loads.iter().flat_map(|load| load.over_time.iter().enumerate()) {
            (sums[period], peaks[period]) =
                (sums[period] + f64::from(share), short(f64::max(peaks[period], share.into())));
        }
        let means: Vec<_> = sums.iter().map(|sum| short(sum / loads.len() as f64)).collect();
        let traces = vec![
            json!({"x": times, "y": means, "name": "mean", "mode": "lines", "fill": "tozeroy", "line": {"color": colour(name)}}),
            json!({"x": times, "y": peaks, "name": "busiest", "mode": "lines", "line": {"color": "#52606d", "width": 1}}),
        ];
        Some(chart(
            traces,
            [clock.unit, title],
            230,
            json!({"yaxis": {"tickformat": ".0%", "range": [0, 1.02]}}),
        ))
    };
    let kinds = [
        (ResourceKind::Cpu, "CPU", "cores"),
        (ResourceKind::Disk, "disk", "disks"),
        (ResourceKind::Link, "link", "links"),
    ];
    let panels: Vec<_> = kinds.into_iter().filter_map(panel).collect();
    let caption = "Work done, as a share of capacity. A hard disk that seeks between streams is full below 100%.";
    section(
        "Load over time",
        caption,
        html! { @if !panels.is_empty() { div.side-by-side { @for panel in panels { (panel) } } } },
    )
}

/// Racks lie on a circle if they are joined only to each other, and else under their switches.
fn positions(is_rack: &[bool], cables: &[[usize; 2]]) -> Vec<(f64, f64)> {
    if is_rack.iter().all(|&rack| rack) {
        let angle = |hub: usize| std::f64::consts::TAU * hub as f64 / is_rack.len() as f64;
        return (0..is_rack.len())
            .map(|hub| (short(-angle(hub).cos()), short(angle(hub).sin())))
            .collect();
    }
    let mut neighbours = vec![Vec::new(); is_rack.len()];
    cables
        .iter()
        .flat_map(|&[a, b]| [(a, b), (b, a)])
        .for_each(|(from, to)| neighbours[from].push(to));
    let mut levels: Vec<_> = is_rack.iter().map(|&rack| rack.then_some(0)).collect();
    let mut frontier: VecDeque<_> = (0..is_rack.len()).filter(|&hub| is_rack[hub]).collect();
    while let Some(hub) = frontier.pop_front() {
        for &next in &neighbours[hub] {
            if levels[next].is_none() {
                levels[next] = levels[hub].map(|level: usize| level + 1);
                frontier.push_back(next);
            }
        }
    }
    let mut counts = vec![0.0; is_rack.len() + 1];
    let places: Vec<_> = levels
        .iter()
        .map(|level| level.unwrap_or(0))
        .map(|level| {
            (level, {
                counts[level] += 1.0;
                counts[level] - 0.5
            })
        })
        .collect();
    places.into_iter().map(|(level, place)| (short(place / counts[level]), level as f64)).collect()
}

pub(super) fn topology(telemetry: &Telemetry, makespan: Duration) -> Markup {
    // Between two hubs, or from a rack to its own nodes: the busiest link.
    let (mut hubs, mut busiest) = (IndexSet::new(), IndexMap::<[usize; 2], (f64, &str)>::new());
    for (load, ends) in telemetry.loads.iter().filter_map(|load| Some((load, load.hubs.as_ref()?)))
    {
        let [a, b] = ends.each_ref().map(|name| hubs.insert_full(name).0);
        let entry = busiest.entry([a.min(b), a.max(b)]).or_default();
        *entry = if load.busy / makespan > entry.0 {
            (load.busy / makespan, &load.name)
        } else {
            *entry
        };
    }
    if hubs.len() < 2 {
        return html! {};
    }
    let is_rack: Vec<_> = (0..hubs.len()).map(|hub| busiest.contains_key(&[hub, hub])).collect();
    let mut cables: Vec<_> = busiest.keys().copied().filter(|[a, b]| a != b).collect();
    let (places, total) = (positions(&is_rack, &cables), cables.len());
    cables.sort_by(|a, b| busiest[b].0.total_cmp(&busiest[a].0));
    cables.truncate(MOST_CABLES);

    let class = |load: f64| CLASSES.iter().rposition(|class| load >= class.0).unwrap_or(0);
    let describe =
        |key: &[usize; 2]| label(&format!("{}: {:.0}%", busiest[key].1, 100.0 * busiest[key].0));
    let mut traces = Vec::new();
    for (number, (_, name, colour)) in CLASSES.iter().enumerate() {
        let (mut x, mut y, mut text) = (Vec::new(), Vec::new(), Vec::new());
        for key @ &[a, b] in cables.iter().filter(|key| class(busiest[*key].0) == number) {
            let ((x0, y0), (x1, y1)) = (places[a], places[b]);
            x.extend([Some(x0), Some(short(f64::midpoint(x0, x1))), Some(x1), None]);
            y.extend([Some(y0), Some(short(f64::midpoint(y0, y1))), Some(y1), None]);
            text.extend([String::new(), describe(key), String::new(), String::new()]);
        }
        let width = (1 + number) as f64 * if total > 100 { 0.4 } else { 1.3 };
        let (x, y) = if x.is_empty() { (vec![None], vec![None]) } else { (x, y) };
        traces.push(json!({"x": x, "y": y, "text": text, "hoverinfo": "text", "mode": "lines", "name": name, "line": {"color": colour, "width": width}}));
    }
    let own = |hub: usize| busiest.get(&[hub, hub]);
    let each = |value: &dyn Fn(usize) -> Value| (0..hubs.len()).map(value).collect::<Value>();
    traces.push(json!({
        "x": each(&|hub| json!(places[hub].0)),
        "y": each(&|hub| json!(places[hub].1)),
        "text": each(&|hub| json!(label(hubs[hub]))),
        "hovertext": each(&|hub| json!(own(hub).map_or(label(hubs[hub]), |_| describe(&[hub, hub])))),
        "hoverinfo": "text",
        "mode": if hubs.len() <= 12 { "markers+text" } else { "markers" },
        "textposition": each(&|hub| json!(if places[hub].1 > 0.0 { "top center" } else { "bottom center" })),
        "textfont": {"size": 11},
        "marker": {"symbol": "square", "size": if hubs.len() > 60 { 5 } else { 15 }, "color": each(&|hub| json!(own(hub).map_or("#52606d", |own| CLASSES[class(own.0)].2)))},
        "showlegend": false,
        "cliponaxis": false,
    }));
    let omitted = if total > MOST_CABLES {
        format!(" Of {total} cables, the {MOST_CABLES} busiest are drawn.")
    } else {
        String::new()
    };
    let caption = format!(
        "Mean load over the run, in the busier direction. A rack has the colour of its busiest node's link.{omitted}"
    );
    let layout = json!({"xaxis": {"visible": false}, "yaxis": {"visible": false}, "margin": {"l": 30, "r": 30, "b": 24}});
    section(
        "Network",
        &caption,
        chart(traces, ["", ""], if hubs.len() > 2 { 360 } else { 150 }, layout),
    )
}
