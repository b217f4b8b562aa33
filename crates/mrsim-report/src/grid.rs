//! Sweeps and plans as text, JSON and CSV.

use std::io::{self, Write};

use mrsim_history::{CostUnit, Grid, Plan, Point};
use mrsim_units::Duration;
use serde_json::{Value, json};

use crate::analytic::money;
use crate::cells::{counted, or_dash, percent, table};
use crate::tasks_csv::as_text;

/// A longer sweep is shown by its fastest points.
const MOST_ROWS: usize = 30;

pub(crate) fn time(seconds: Option<f64>) -> String {
    or_dash(seconds.map(Duration::from_secs_f64))
}

pub(crate) fn cost_title(unit: CostUnit) -> &'static str {
    match unit {
        CostUnit::Purchase => "Price",
        CostUnit::Run => "Cost of a run",
        CostUnit::Nodes => "Nodes",
    }
}

fn in_unit(unit: CostUnit, cost: f64) -> String {
    match unit {
        CostUnit::Nodes => cost.to_string(),
        CostUnit::Purchase | CostUnit::Run => money(cost),
    }
}

/// How a point stands against the fastest, whose seeds it shares.
fn verdict(grid: &Grid, fastest: Option<&Point>, point: &Point) -> &'static str {
    match fastest {
        _ if point.problem.is_some() => "failed",
        Some(fastest) if std::ptr::eq(fastest, point) => "fastest",
        _ => match fastest
            .and_then(|fastest| point.makespans.differs_from(&fastest.makespans, grid.confidence))
        {
            Some(true) => "slower",
            Some(false) => "noise",
            None => "unknown",
        },
    }
}

/// The answer in a sentence.
pub(crate) fn sweep_answer(grid: &Grid) -> String {
    let Some(fastest) = grid.fastest() else {
        return format!("None of the {} ran to success.", counted(grid.points.len(), "point"));
    };
    let count = |wanted| {
        grid.points.iter().filter(|point| verdict(grid, Some(fastest), point) == wanted).count()
    };
    let remarks = [(count("noise"), "within noise of it"), (count("failed"), "failed")];
    let remarks: String = remarks
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("; {count} {what}"))
        .collect();
    format!(
        "The fastest of {} is {}, at {}{remarks}.",
        counted(grid.points.len(), "point"),
        grid.label(fastest),
        time(fastest.makespans.mean())
    )
}

/// A header, and a row for each of the points.
pub(crate) fn sweep_rows<'a>(
    grid: &Grid,
    points: impl Iterator<Item = &'a Point>,
) -> Vec<Vec<String>> {
    let fastest = grid.fastest();
    let titles = [
        "Mean",
        &format!("± {}", percent(grid.confidence)),
        cost_title(grid.cost_unit),
        "Against the fastest",
    ]
    .map(str::to_owned);
    let row = |point: &Point| {
        let more = point
            .makespans
            .mean()
            .zip(fastest.and_then(|fastest| fastest.makespans.mean()))
            .map_or(0.0, |(own, least)| own / least - 1.0);
        let against = match verdict(grid, fastest, point) {
            "noise" => format!("{:+.1}%, only noise", 100.0 * more),
            "slower" | "unknown" => format!("{:+.1}%", 100.0 * more),
            word => word.to_owned(),
        };
        let half = point.makespans.interval(grid.confidence).map(|(low, high)| (high - low) / 2.0);
        let cost = or_dash(point.problem.is_none().then(|| in_unit(grid.cost_unit, point.cost)));
        point
            .values
            .iter()
            .cloned()
            .chain([time(point.makespans.mean()), time(half), cost, against])
            .collect()
    };
    [grid.keys.iter().cloned().chain(titles).collect()].into_iter().chain(points.map(row)).collect()
}

pub(crate) fn problems(grid: &Grid) -> impl Iterator<Item = String> {
    grid.points
        .iter()
        .filter_map(|point| Some(format!("{}: {}", grid.label(point), point.problem.as_ref()?)))
}

/// A sweep for a terminal.
pub fn sweep_summary(grid: &Grid) -> String {
    let mut shown: Vec<_> = grid.points.iter().collect();
    let mut notes: Vec<_> = problems(grid).take(3).collect();
    if shown.len() > MOST_ROWS {
        shown.sort_by(|a, b| {
            a.makespans
                .mean()
                .unwrap_or(f64::MAX)
                .total_cmp(&b.makespans.mean().unwrap_or(f64::MAX))
        });
        notes.insert(0, format!("These are the {MOST_ROWS} fastest; --csv has all."));
    }
    sections(
        &sweep_answer(grid),
        [table(sweep_rows(grid, shown.into_iter().take(MOST_ROWS)))],
        &notes,
    )
}

fn sections(answer: &str, tables: impl IntoIterator<Item = String>, notes: &[String]) -> String {
    let notes: Vec<_> = notes.iter().map(|note| crate::printable(note)).collect();
    let all = [crate::printable(answer)].into_iter().chain(tables).chain([notes.join("\n")]);
    all.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Writes a row for each point, with a column for each key and `makespan_s`, the mean.
///
/// # Errors
/// If `out` does.
pub fn write_sweep_csv(grid: &Grid, out: impl Write) -> io::Result<()> {
    let (mut writer, fastest) = (csv::Writer::from_writer(out), grid.fastest());
    let titles = [
        "makespan_s",
        "interval_low_s",
        "interval_high_s",
        "bound_s",
        "cost",
        "runs",
        "verdict",
        "problem",
    ]
    .map(str::to_owned);
    writer.write_record(grid.keys.iter().map(|key| as_text(key)).chain(titles))?;
    for point in &grid.points {
        let (sample, (low, high)) =
            (&point.makespans, point.makespans.interval(grid.confidence).unzip());
        let numbers = [
            sample.mean(),
            low,
            high,
            sample.bound(grid.confidence),
            point.problem.is_none().then_some(point.cost),
            Some(sample.0.len() as f64),
        ];
        let numbers = numbers.map(|number| {
            number.map(|number| ((number * 1e6).round() / 1e6).to_string()).unwrap_or_default()
        });
        let values = point
            .values
            .iter()
            .map(|value| if value.parse::<f64>().is_ok() { value.clone() } else { as_text(value) });
        writer.write_record(values.chain(numbers).chain([
            verdict(grid, fastest, point).to_owned(),
            as_text(point.problem.as_deref().unwrap_or_default()),
        ]))?;
    }
    writer.flush()
}

fn point_json(grid: &Grid, point: &Point) -> Value {
    // Numbers and flags keep their type, and quantities are text.
    let value = |text: &String| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
    json!({
        "settings": grid.keys.iter().cloned().zip(point.values.iter().map(value)).collect::<Value>(),
        "cost": point.problem.is_none().then_some(point.cost),
        "makespan_s": point.makespans.mean(),
        "interval_s": point.makespans.interval(grid.confidence),
        "bound_s": point.makespans.bound(grid.confidence),
        "runs": point.makespans.0.len(),
        "problem": point.problem,
    })
}

fn write_object(grid: &Grid, mut object: Value, out: impl Write) -> io::Result<()> {
    (object["confidence"], object["cost_unit"]) =
        (json!(grid.confidence), json!(format!("{:?}", grid.cost_unit).to_lowercase()));
    crate::json::write_versioned(&object, out)
}

/// Writes a sweep as one object.
///
/// # Errors
/// If `out` does.
pub fn write_sweep(grid: &Grid, out: impl Write) -> io::Result<()> {
    let fastest = grid.fastest();
    let points = grid.points.iter().map(|point| {
        let mut object = point_json(grid, point);
        object["verdict"] = json!(verdict(grid, fastest, point));
        object
    });
    write_object(grid, json!({"points": points.collect::<Value>()}), out)
}

/// Writes a plan as one object. `best` is null if nothing fits.
///
/// # Errors
/// If `out` does.
pub fn write_plan(plan: &Plan, out: impl Write) -> io::Result<()> {
    let grid = &plan.grid;
    let object = json!({
        "best": plan.best().map(|best| point_json(grid, best)),
        "runners_up": plan.ranking.iter().skip(1).map(|&place| point_json(grid, &grid.points[place])).collect::<Value>(),
        "frontier": grid.frontier().into_iter().map(|point| point_json(grid, point)).collect::<Value>(),
        "deadline_s": plan.goal.deadline.map(Duration::as_secs_f64),
        "budget": plan.goal.budget,
        "choices": plan.effort.0,
        "simulations": plan.effort.1,
        "complete": plan.complete,
        "warnings": plan.warnings,
    });
    write_object(grid, object, out)
}

/// The answer in a sentence.
pub(crate) fn plan_answer(plan: &Plan) -> String {
    let grid = &plan.grid;
    let deadline = plan.goal.deadline.map(|deadline| {
        format!(" that ends within {deadline} in {} of runs", percent(grid.confidence))
    });
    let limits = deadline.unwrap_or_default()
        + &plan
            .goal
            .budget
            .map(|budget| format!(" for at most {}", in_unit(grid.cost_unit, budget)))
            .unwrap_or_default();
    let found = if plan.complete { "" } else { " found" };
    let Some(best) = plan.best() else {
        let nearest = grid.fastest().map(|point| {
            format!(
                " The fastest tried is {}, at {}.",
                grid.label(point),
                time(point.makespans.mean())
            )
        });
        return format!("There is no choice{found}{limits}.{}", nearest.unwrap_or_default());
    };
    let cost = match grid.cost_unit {
        CostUnit::Nodes => format!("has {}", counted(best.cost as usize, "node")),
        CostUnit::Purchase => format!("costs {}", money(best.cost)),
        CostUnit::Run => format!("costs {} a run", money(best.cost)),
    };
    let kind = if plan.goal.deadline.is_some() { "cheapest" } else { "fastest" };
    format!(
        "The {kind}{found} choice{limits} is {}: it {cost} and takes {}.",
        grid.label(best),
        time(best.makespans.mean())
    )
}

/// The ranking and the frontier, each with a header.
pub(crate) fn plan_tables(plan: &Plan) -> [Vec<Vec<String>>; 2] {
    const MOST_ON_FRONTIER: usize = 10;
    let grid = &plan.grid;
    let rows = |title: &str, points: Vec<(String, &Point)>| {
        let titles = [
            cost_title(grid.cost_unit),
            "Mean",
            &format!("{} within", percent(grid.confidence)),
            "Runs",
        ]
        .map(str::to_owned);
        let header =
            [title.to_owned()].into_iter().chain(grid.keys.iter().cloned()).chain(titles).collect();
        let rows = points.iter().map(|(label, point)| {
            let (sample, runs) = (&point.makespans, point.makespans.0.len());
            let figures = [
                in_unit(grid.cost_unit, point.cost),
                time(sample.mean()),
                time(sample.bound(grid.confidence).filter(|_| runs > 3)),
                runs.to_string(),
            ];
            [label.clone()].into_iter().chain(point.values.iter().cloned()).chain(figures).collect()
        });
        (!points.is_empty()).then_some(header).into_iter().chain(rows).collect()
    };
    let ranking =
        plan.ranking.iter().zip(1..).map(|(&place, rank)| (format!("{rank}"), &grid.points[place]));
    let is_best = |point: &Point| plan.best().is_some_and(|best| std::ptr::eq(best, point));
    let frontier = grid.frontier();
    let thinned = frontier.iter().enumerate().filter(|(place, point)| {
        place % frontier.len().div_ceil(MOST_ON_FRONTIER) == 0 || is_best(point)
    });
    let frontier =
        thinned.map(|(_, &point)| (if is_best(point) { "winner" } else { "" }.to_owned(), point));
    [rows("Rank", ranking.collect()), rows("Frontier", frontier.collect())]
}

pub(crate) fn plan_notes(plan: &Plan) -> Vec<String> {
    let (choices, simulations) = plan.effort;
    let ending = match (plan.complete, plan.grid.points.len() < choices) {
        (false, _) => "; the search stopped at its limit",
        (true, true) => "; the rest are unsound, or ruled out by price or by physics",
        (true, false) => "",
    };
    let effort = format!(
        "{} of {choices} choices got {}{ending}.",
        plan.grid.points.len(),
        counted(simulations, "simulation")
    );
    let warnings = plan.warnings.iter().map(|warning| format!("Warning: {warning}"));
    [effort].into_iter().chain(warnings).chain(problems(&plan.grid).take(2)).collect()
}

/// A plan for a terminal, with some last lines such as the winner's options.
pub fn plan_summary(plan: &Plan, last_lines: &[String]) -> String {
    sections(
        &plan_answer(plan),
        plan_tables(plan).map(table),
        &[&plan_notes(plan), last_lines].concat(),
    )
}
