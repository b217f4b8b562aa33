//! Predictions beside real runs.

use std::io::{self, Write};

use mrsim_history::{Comparison, Measure};
use serde_json::{Value, json};

use crate::cells::{or_dash, row, table};

/// Each measure that is shown, with its label and its key.
pub(crate) const SHOWN: [(Measure, &str, &str); 6] = [
    (Measure::Job, "launch to finish", "job"),
    (Measure::MapPhase, "launch to last map", "map_phase"),
    (Measure::Map, "mean map", "mean_map"),
    (Measure::Shuffle, "mean shuffle", "mean_shuffle"),
    (Measure::Merge, "mean merge", "mean_merge"),
    (Measure::Reduce, "mean reduce", "mean_reduce"),
];
const MOST_IN_FULL: usize = 2;
const MOST_ROWS: usize = 20;

fn error(comparison: &Comparison, measure: Measure) -> String {
    or_dash(comparison.error(measure).map(|error| format!("{:+.1}%", 100.0 * error)))
}

/// A table for each of a few jobs, or else a row of errors for each.
pub fn comparison(jobs: &[Comparison]) -> String {
    if jobs.len() <= MOST_IN_FULL {
        return jobs.iter().map(in_full).map(table).collect::<Vec<_>>().join("\n\n") + "\n";
    }
    let header =
        row([&"Job", &"Real", &"Predicted", &"Error", &"of map", &"shuffle", &"merge", &"reduce"]);
    let rows = jobs.iter().take(MOST_ROWS).map(|job| {
        let [real, predicted] = [job.real, job.predicted].map(|it| or_dash(it[Measure::Job]));
        let means = SHOWN.iter().map(|shown| shown.0).filter(|&it| it != Measure::MapPhase);
        [job.name.clone(), real, predicted]
            .into_iter()
            .chain(means.map(|it| error(job, it)))
            .collect()
    });
    let more = jobs.len().saturating_sub(MOST_ROWS);
    let more =
        if more > 0 { format!("and {more} more; see `compare --json`\n") } else { String::new() };
    table([header].into_iter().chain(rows)) + "\n" + &more
}

pub(crate) fn in_full(job: &Comparison) -> Vec<Vec<String>> {
    let known = SHOWN.iter().filter(|shown| job.real[shown.0].or(job.predicted[shown.0]).is_some());
    let rows = known.map(|&(measure, label, _)| {
        let [real, predicted] = [job.real, job.predicted].map(|it| or_dash(it[measure]));
        row([&label, &real, &predicted, &error(job, measure)])
    });
    [row([&job.name, &"Real", &"Predicted", &"Error"])].into_iter().chain(rows).collect()
}

/// Writes the same as one JSON object, whose errors are fractions.
///
/// # Errors
/// If `out` does.
pub fn write_comparison(jobs: &[Comparison], out: impl Write) -> io::Result<()> {
    let job = |job: &Comparison| {
        let mut object = json!({"name": job.name, "id": job.id});
        for (measure, _, key) in SHOWN {
            object[key] = json!({
                "real_s": job.real.seconds(measure),
                "predicted_s": job.predicted.seconds(measure),
                "error": job.error(measure),
            });
        }
        object
    };
    crate::json::write_versioned(&json!({"jobs": jobs.iter().map(job).collect::<Value>()}), out)
}
