//! The load on each resource over time.

use std::io::{self, Write};

use mrsim_history::{History, ResourceKind};

use crate::tasks_csv::as_text;

/// Writes a row for each period of each resource that did any work. Loads are from 0 to 1.
///
/// # Errors
/// If `out` does.
pub fn write_usage(history: &History, out: impl Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(["kind", "name", "start_s", "end_s", "load"])?;
    if let Some(telemetry) = &history.telemetry {
        let (end, periods) = (
            crate::lanes::end_of(history).elapsed(),
            telemetry.loads.first().map_or(0, |load| load.over_time.len()),
        );
        let edges: Vec<_> = (0..=periods)
            .map(|number| (telemetry.period * number as f64).min(end).as_secs_f64().to_string())
            .collect();
        let levels: Vec<_> =
            (0..=1000).map(|thousandths| (f64::from(thousandths) / 1000.0).to_string()).collect();
        for load in &telemetry.loads {
            let kind = match load.kind {
                ResourceKind::Cpu => "cpu",
                ResourceKind::Disk => "disk",
                ResourceKind::Link => "link",
            };
            let name = as_text(&load.name);
            for (share, span) in load.over_time.iter().zip(edges.windows(2)) {
                writer.write_record([
                    kind,
                    &name,
                    &span[0],
                    &span[1],
                    &levels[((share * 1000.0 + 0.5) as usize).min(1000)],
                ])?;
            }
        }
    }
    writer.flush()
}
