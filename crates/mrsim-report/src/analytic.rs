//! Views of estimates and of costs.

use std::io::{self, Write};

use mrsim_queuing::{
    Bill, Bottleneck, Fit, JobEstimate, Profile, Spread, WorkloadEstimate, cost_per_performance,
};
use mrsim_units::Duration;
use serde_json::{Value, json};

use crate::cells::{counted, or_dash, percent, row, table};
use crate::{Aside, printable};

const MOST_JOBS: usize = 8;
const MOST_PROFILES: usize = 2;

/// An amount without a currency: whole from 1,000 on, and with at least two digits below that.
pub(crate) fn money(amount: f64) -> String {
    if amount < 1000.0 {
        let zeros =
            (1..8).take_while(|&place| amount > 0.0 && amount < 0.1_f64.powi(place)).count();
        return format!("{amount:.0$}", 2 + zeros);
    }
    let digits: Vec<_> = format!("{amount:.0}").chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(",")
}

/// What a cluster costs, and its use for `time`. Without a bill there is no text, and null in JSON.
pub fn cost(bill: Option<&Bill>, time: Duration) -> Aside {
    let aside = |lines, value| Aside { label: "Cost", lines, key: "cost", value };
    let Some(bill) = bill else { return aside(Vec::new(), Value::Null) };
    let (total, energy) = (bill.total(), bill.kilowatt_hours(time));
    let mut lines = Vec::new();
    if total.purchase > 0.0 {
        let parts = [(bill.nodes, "nodes"), (bill.disks, "disks"), (bill.network, "network")];
        let parts = parts.iter().filter(|(price, _)| price.purchase > 0.0);
        let parts: Vec<_> =
            parts.map(|(it, name)| format!("{name} {}", money(it.purchase))).collect();
        let detail =
            if parts.len() > 1 { format!(" ({})", parts.join(", ")) } else { String::new() };
        let years = bill.lifetime / Duration::from_secs(365 * 86_400);
        lines.push(format!(
            "{} to buy{detail}, written off over {years:.1} years",
            money(total.purchase)
        ));
    }
    if bill.per_hour() > 0.0 {
        let [run, hour] = [bill.for_time(time), bill.per_hour()].map(money);
        lines.push(format!("{run} for this run, at {hour} an hour"));
    }
    if total.watts > 0.0 {
        lines.push(format!("{} kWh for this run, at {:.2} kW", money(energy), total.watts / 1e3));
    }
    let value = json!({
        "purchase": total.purchase,
        "purchase_of": {
            "nodes": bill.nodes.purchase,
            "disks": bill.disks.purchase,
            "network": bill.network.purchase,
        },
        "rent_per_hour": total.hourly,
        "per_hour": bill.per_hour(),
        "run": bill.for_time(time),
        "per_performance": cost_per_performance(total.purchase, time),
        "watts": total.watts,
        "energy_kwh": energy,
    });
    aside(lines, value)
}

fn explain(bottleneck: Bottleneck) -> &'static str {
    match bottleneck {
        Bottleneck::Cores => "the cores: tasks keep them all busy",
        Bottleneck::Parallelism => "parallelism: cores are idle; run more tasks at once",
        Bottleneck::Disks => "the disks",
        Bottleneck::ScratchDisks => "the disks for intermediate data",
        Bottleneck::NodeLinks => "the nodes' own network links",
        Bottleneck::Uplinks => "the uplinks between racks",
        Bottleneck::Delays => "delays: start-up, heartbeats and polls",
    }
}

fn stages(job: &JobEstimate) -> String {
    let rows = job.alone.stages.iter().map(|stage| {
        let (share, limit) = (stage.time / job.alone.time, stage.bottleneck.map(Bottleneck::name));
        row([&stage.kind.name(), &stage.time, &percent(share), &or_dash(limit)])
    });
    let columns =
        if job.alone.stages.iter().any(|stage| stage.bottleneck.is_some()) { 4 } else { 3 };
    let rows = [row([&"Stage", &"Adds", &"Share", &"Limited by"])].into_iter().chain(rows);
    table(rows.map(|cells| cells[..columns].to_vec()))
}

fn jobs(jobs: &[JobEstimate]) -> String {
    let rows = jobs.iter().take(MOST_JOBS).map(|job| {
        let limit = or_dash(job.alone.bottleneck().map(Bottleneck::name));
        row([&job.name, &job.maps, &job.reduces, &job.submit, &job.finish(), &limit])
    });
    let header = row([&"Job", &"Maps", &"Reduces", &"Submitted", &"Finished", &"Limited by"]);
    let more = jobs
        .len()
        .checked_sub(MOST_JOBS + 1)
        .map(|more| format!("\nand {} more; see --json", more + 1));
    table([header].into_iter().chain(rows)) + &more.unwrap_or_default()
}

fn fits((name, profile): &(String, Profile)) -> String {
    let rows = Profile::STATIONS.iter().zip(&profile.fits).map(|(station, fit)| {
        let [base, slope] = [fit.intercept, fit.slope * 1e9]
            .map(|seconds| if seconds.abs() < 5e-3 { "-".into() } else { format!("{seconds:.2}") });
        let quality = or_dash(fit.r_squared.map(|share| format!("{share:.3}")));
        row([station, &fit.observations(), &base, &slope, &quality, &percent(fit.variation)])
    });
    let title = format!("Profile {name}");
    let header = row([&title, &"Points", &"Seconds", &"+ per GB a reduce", &"R²", &"Deviation"]);
    table([header].into_iter().chain(rows))
}

/// An estimate for a terminal, under the scenario's name if it has one.
pub fn summary(name: Option<&str>, estimate: &WorkloadEstimate, bill: Option<&Bill>) -> String {
    let title = name.map(|name| printable(name) + "\n").unwrap_or_default();
    let (makespan, model) = (estimate.makespan(), estimate.method.name());
    let (what, body) = match &estimate.jobs[..] {
        [job] => {
            let tasks = [(job.maps as usize, "map"), (job.reduces as usize, "reduce")];
            (tasks.map(|(count, kind)| counted(count, kind)).join(" and "), stages(job))
        }
        all => (counted(all.len(), "job"), jobs(all)),
    };
    let mut sections =
        vec![format!("{title}Makespan about {makespan}: {what}, by the {model} model"), body];
    sections.extend(estimate.profiles.iter().take(MOST_PROFILES).map(fits));

    let longest = estimate.jobs.iter().max_by_key(|job| job.alone.time).map(|job| &job.alone);
    let spread = longest.and_then(|job| job.spread).filter(|_| estimate.jobs.len() == 1);
    let spread = spread.into_iter().flat_map(|Spread { runs, p50, p90, p99, margin }| {
        [
            format!("p50 {p50}, p90 {p90}, p99 {p99} in {runs} runs"),
            format!("the mean is within {margin}, with 95% confidence"),
        ]
    });
    let bottleneck = longest.and_then(|job| job.bottleneck()).map(|it| explain(it).to_owned());
    let facts = [
        ("Bottleneck", Vec::from_iter(bottleneck)),
        ("Spread", spread.collect()),
        ("Cost", cost(bill, makespan).lines),
        ("Left out", estimate.left_out.clone()),
    ];
    let lines = facts.iter().flat_map(|(label, lines)| {
        let labels = [*label].into_iter().chain(std::iter::repeat(""));
        labels.zip(lines).map(|(label, line)| format!("{label:12}{}", printable(line)))
    });
    sections.push(lines.collect::<Vec<_>>().join("\n"));
    sections.retain(|section| !section.is_empty());
    sections.join("\n\n") + "\n"
}

fn job_json(job: &JobEstimate) -> Value {
    let stages = job.alone.stages.iter().map(|stage| {
        let (time, limit) = (stage.time.as_secs_f64(), stage.bottleneck.map(Bottleneck::name));
        json!({ "name": stage.kind.name(), "time_s": time, "bottleneck": limit })
    });
    let spread = job.alone.spread.map(|spread| {
        let interval = [job.alone.time - spread.margin, job.alone.time + spread.margin];
        json!({
            "runs": spread.runs,
            "p50_s": spread.p50.as_secs_f64(),
            "p90_s": spread.p90.as_secs_f64(),
            "p99_s": spread.p99.as_secs_f64(),
            "mean_interval_s": interval.map(Duration::as_secs_f64),
        })
    });
    json!({
        "name": job.name,
        "maps": job.maps,
        "reduces": job.reduces,
        "submit_s": job.submit.as_secs_f64(),
        "finish_s": job.finish().as_secs_f64(),
        "bottleneck": job.alone.bottleneck().map(Bottleneck::name),
        "stages": stages.collect::<Value>(),
        "spread": spread,
    })
}

fn fit_json(fit: &Fit) -> Value {
    json!({
        "points": fit.observations(),
        "intercept_s": fit.intercept,
        "s_per_byte": fit.slope,
        "r_squared": fit.r_squared,
        "variation": fit.variation,
    })
}

/// Writes an estimate as one JSON object.
///
/// # Errors
/// Those of `out`.
pub fn write_json(
    name: Option<&str>,
    estimate: &WorkloadEstimate,
    bill: Option<&Bill>,
    out: impl Write,
) -> io::Result<()> {
    let profiles = estimate.profiles.iter().map(|(name, profile)| {
        (
            name,
            Value::from_iter(Profile::STATIONS.into_iter().zip(profile.fits.iter().map(fit_json))),
        )
    });
    let object = json!({
        "name": name,
        "model": estimate.method.name(),
        "makespan_s": estimate.makespan().as_secs_f64(),
        "jobs": estimate.jobs.iter().map(job_json).collect::<Value>(),
        "profiles": profiles.collect::<Value>(),
        "cost": cost(bill, estimate.makespan()).value,
        "left_out": estimate.left_out,
    });
    crate::json::write_versioned(&object, out)
}
