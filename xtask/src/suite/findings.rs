//! What a source says, beside what we find.

use anyhow::{Result, bail, ensure};
use mrsim::{queuing::fewest_nodes, units::Duration};

use super::file::{Figure, Finding};
use super::points::Points;

/// A line of the table.
pub(super) struct Row {
    pub what: String,
    pub published: String,
    pub ours: String,
    pub holds: bool,
    /// Why we differ from the source.
    pub cause: Option<String>,
}

fn number(value: f64) -> String {
    let decimals = if value.abs() >= 100.0 {
        0
    } else if value.abs() >= 10.0 {
        1
    } else {
        2
    };
    format!("{value:.decimals$}")
}

impl Finding {
    pub(super) fn check(&self, figure: &Figure, points: &Points) -> Result<Row> {
        let measure = self.measure.as_deref().unwrap_or("makespan");
        let at = |point: &str| points.measure(figure, point, measure);
        let row = |what: String, published, ours, holds| {
            let what = self
                .what
                .clone()
                .unwrap_or(self.measure.iter().fold(what, |what, it| format!("{it}: {what}")));
            Ok(Row { what, published, ours, holds, cause: self.cause.clone() })
        };
        let (what, value, unit) = match (
            &self.order[..],
            &self.value,
            &self.slowdown,
            &self.ratio,
            &self.nodes,
        ) {
            ([_, _, ..], None, None, None, None) => {
                ensure!(
                    self.cause.is_none(),
                    "record a differing order as a `slowdown`, with `ours`"
                );
                let values = self.order.iter().map(|it| at(it)).collect::<Result<Vec<_>>>()?;
                let ours = values.iter().map(|&it| number(it)).collect::<Vec<_>>().join(", ");
                return row(
                    self.order.join(" < "),
                    "rising".into(),
                    ours,
                    values.is_sorted_by(|a, b| a < b),
                );
            }
            ([], Some(point), None, None, None) => (point.clone(), at(point)?, ""),
            ([], None, Some([a, b]), None, None) => {
                (format!("{a} over {b}"), 100.0 * (at(a)? / at(b)? - 1.0), "%")
            }
            ([], None, None, Some([a, b]), None) => (format!("{a} / {b}"), at(a)? / at(b)?, "×"),
            ([], None, None, None, Some([a, b])) => {
                let time = |point: &str| at(point).map(Duration::from_secs_f64);
                let with = |count| time(&format!("{a} {}", points.sizing.changes(count)));
                ensure!(points.sizing.to > 0, "{a}: say how the cluster grows, under [sizing]");
                let count = fewest_nodes(time(b)?, points.sizing.from..=points.sizing.to, with)?;
                (format!("nodes of {a} that match {b}"), count.map_or(f64::INFINITY, f64::from), "")
            }
            _ => bail!(
                "give a finding one of order (two points or more), value, slowdown, ratio and nodes"
            ),
        };
        ensure!(
            self.ours.is_some() == self.cause.is_some(),
            "{what}: give `ours` and `cause` together"
        );
        let (Some(expected), true) =
            (self.ours.or(self.published), self.within.or(self.within_percent).is_some())
        else {
            bail!("{what}: give `published`, and `within` or `within_percent`");
        };
        let relative = expected.abs() * self.within_percent.unwrap_or(0.0) / 100.0;
        let holds = (value - expected).abs() <= relative.max(self.within.unwrap_or(0.0));
        let published = self.published.map_or("-".into(), |figure| format!("{figure}{unit}"));
        row(what, published, number(value) + unit, holds)
    }
}
