//! The pages of a sweep and of a plan.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use mrsim_history::{Grid, Plan, Point};
use mrsim_units::Duration;
use serde_json::{Value, json};

use super::chart::{Clock, chart, colour, label, nth_colour, short};
use super::{list, page, section, table};
use crate::cells::percent;
use crate::grid::{
    cost_title, plan_answer, plan_notes, plan_tables, problems, sweep_answer, sweep_rows,
};

/// With more settings of the other keys, a chart shows only the best of them at each value.
const MOST_CURVES: usize = 7;
const MOST_ROWS: usize = 500;
const MOST_DOTS: usize = 5000;

fn clock(grid: &Grid) -> Clock {
    let least = grid.fastest().and_then(|point| point.makespans.mean());
    Clock::for_span(Duration::from_secs_f64(least.unwrap_or(0.0)))
}

/// The makespan along one key.
fn curves(grid: &Grid, key: usize) -> Markup {
    let values: IndexSet<_> = grid.points.iter().map(|point| point.values[key].as_str()).collect();
    let mut curves = IndexMap::<String, Vec<&Point>>::new();
    for point in grid.points.iter().filter(|point| point.problem.is_none() && values.len() > 1) {
        let others = point.values.iter().enumerate().filter(|&(other, _)| other != key);
        curves
            .entry(others.map(|(_, value)| value.as_str()).collect::<Vec<_>>().join(", "))
            .or_default()
            .push(point);
    }
    let others: Vec<_> =
        grid.keys.iter().filter(|other| **other != grid.keys[key]).map(String::as_str).collect();
    let mut caption = format!("Mean makespan, with its {} interval.", percent(grid.confidence));
    if curves.len() > MOST_CURVES {
        let mut best = IndexMap::<&str, &Point>::new();
        for point in curves.drain(..).flat_map(|(_, points)| points) {
            let held = best.entry(&point.values[key]).or_insert(point);
            *held = if point.makespans.mean() < held.makespans.mean() { point } else { held };
        }
        curves.insert(
            "best".to_owned(),
            values.iter().filter_map(|value| best.get(value).copied()).collect(),
        );
        caption += " Each value is shown with the best choice of the other keys.";
    } else if curves.len() > 1 {
        caption += &format!(" There is a line for each {}.", others.join(" and "));
    }
    let (clock, numeric) = (clock(grid), values.iter().all(|value| value.parse::<f64>().is_ok()));
    let traces = curves.iter().enumerate().map(|(number, (name, points))| {
        let each = |value: &dyn Fn(&Point) -> Value| {
            points.iter().map(|point| value(point)).collect::<Value>()
        };
        let half = |point: &Point| {
            json!(
                point
                    .makespans
                    .interval(grid.confidence)
                    .map(|(low, high)| clock.of((high - low) / 2.0))
            )
        };
        json!({
            "x": each(&|point| json!(label(&point.values[key]))),
            "y": each(&|point| json!(point.makespans.mean().map(|mean| clock.of(mean)))),
            "error_y": {"array": each(&half), "thickness": 1},
            "text": each(&|point| json!(label(&grid.label(point)))),
            "name": label(name),
            "mode": "lines+markers",
            "line": {"color": nth_colour(number)},
        })
    });
    let layout = json!({"xaxis": {"type": if numeric { "linear" } else { "category" }}, "yaxis": {"rangemode": "tozero"}});
    section(
        &format!("By {}", grid.keys[key]),
        &caption,
        chart(traces.collect(), [&grid.keys[key], clock.unit], 340, layout),
    )
}

fn frontier(grid: &Grid, best: Option<&Point>, deadline: Option<Duration>) -> Markup {
    let (clock, frontier) = (clock(grid), grid.frontier());
    let timed: Vec<_> = grid.points.iter().filter(|point| point.problem.is_none()).collect();
    if best.is_none() && timed.iter().all(|point| point.cost == timed[0].cost) {
        return html! {};
    }
    let trace = |name: &str, mode: &str, marker: Value, points: &[&Point]| {
        let each = |value: &dyn Fn(&Point) -> Value| {
            points.iter().map(|point| value(point)).collect::<Value>()
        };
        let (x, y) = (
            each(&|point| json!(short(point.cost))),
            each(&|point| json!(point.makespans.mean().map(|mean| clock.of(mean)))),
        );
        json!({"x": x, "y": y, "text": each(&|point| json!(label(&grid.label(point)))), "name": name, "mode": mode, "marker": marker, "line": {"shape": "hv", "color": nth_colour(0)}})
    };
    let dots: Vec<_> =
        timed.iter().copied().step_by(timed.len().div_ceil(MOST_DOTS).max(1)).collect();
    let mut traces = vec![
        trace("simulated", "markers", json!({"color": "#b8c2cc", "size": 6}), &dots),
        trace("frontier", "lines+markers", json!({"color": nth_colour(0), "size": 7}), &frontier),
    ];
    traces.extend(best.map(|best| {
        trace(
            "winner",
            "markers",
            json!({"color": colour("failed"), "size": 17, "symbol": "star"}),
            &[best],
        )
    }));
    let costs = || timed.iter().map(|point| point.cost);
    traces.extend(deadline.map(|deadline| {
        let (x, y) = ([costs().reduce(f64::min), costs().reduce(f64::max)], [clock.of(deadline.as_secs_f64()); 2]);
        json!({"x": x, "y": y, "name": "deadline", "mode": "lines", "line": {"dash": "dash", "color": colour("failed"), "width": 1}})
    }));
    let axes = [cost_title(grid.cost_unit), &format!("mean makespan in {}", clock.unit)];
    section(
        "Cost against time",
        "No choice on the frontier is beaten on both.",
        chart(traces, axes, 380, json!({"yaxis": {"rangemode": "tozero"}})),
    )
}

/// The page of a sweep.
pub fn sweep_page(name: Option<&str>, grid: &Grid) -> String {
    let mut sections: Vec<_> = (0..grid.keys.len()).map(|key| curves(grid, key)).collect();
    let mut points: Vec<_> = grid.points.iter().collect();
    let caption = if points.len() > MOST_ROWS {
        points.sort_by(|a, b| {
            a.makespans
                .mean()
                .unwrap_or(f64::MAX)
                .total_cmp(&b.makespans.mean().unwrap_or(f64::MAX))
        });
        format!("The {MOST_ROWS} fastest; --csv has all.")
    } else {
        "All points share their seeds, so their differences are paired.".to_owned()
    };
    let rows = table(&sweep_rows(grid, points.into_iter().take(MOST_ROWS)));
    sections.extend([
        frontier(grid, None, None),
        section("The points", &caption, rows),
        section("What failed", "", list(problems(grid).take(20))),
    ]);
    page(name.unwrap_or("A sweep"), &sweep_answer(grid), &sections)
}

/// The page of a plan, with some last lines such as the winner's options.
pub fn plan_page(name: Option<&str>, plan: &Plan, last_lines: &[String]) -> String {
    let [ranking, on_frontier] = plan_tables(plan);
    let sections = [
        list(plan_notes(plan).into_iter().chain(last_lines.iter().cloned())),
        frontier(&plan.grid, plan.best(), plan.goal.deadline),
        section(
            "The winner and the runners-up",
            "A choice with few runs was dropped as soon as it could not win.",
            table(&ranking),
        ),
        section("The frontier", "", table(&on_frontier)),
    ];
    page(name.unwrap_or("A plan"), &plan_answer(plan), &sections)
}
