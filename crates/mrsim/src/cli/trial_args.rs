//! The arguments of the commands that try many choices.

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Registry;
use crate::scenario::Scenario;
use crate::study::{Axis, Space};

#[derive(Args)]
pub(super) struct TrialArgs {
    /// A scenario path or Hadoop key, and its values: A,B,C or LOW..HIGH, with :STEP or :xFACTOR
    #[arg(long, value_name = "KEY=VALUES", required = true)]
    vary: Vec<Axis>,
    /// The seeds for each choice
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = runs())]
    runs: u32,
    /// For intervals, and for meeting a deadline
    #[arg(long, value_name = "PERCENT", default_value = "95%", value_parser = confidence)]
    confidence: f64,
    /// Turn every approximation off
    #[arg(long)]
    exact: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a page with charts, which works offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<std::path::PathBuf>,
}

pub(super) fn runs() -> impl clap::builder::TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=100_000)
}

/// `95%`, `95` or `0.95`.
pub(super) fn confidence(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').trim().parse::<f64>().ok();
    let share = number
        .map(|number| if number > 1.0 || text.ends_with('%') { number / 100.0 } else { number });
    share
        .filter(|share| (0.5..1.0).contains(share))
        .ok_or_else(|| "write from 50% up to, but not, 100%".to_owned())
}

/// A bar on a terminal, of so many simulations or of an unknown number.
pub(super) fn progress(simulations: Option<u64>) -> Result<ProgressBar> {
    let template = if simulations.is_some() {
        "{wide_bar} {human_pos} of {human_len} simulations, {eta} left"
    } else {
        "{spinner} {human_pos} simulations"
    };
    let bar = simulations.map_or_else(ProgressBar::no_length, ProgressBar::new);
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

impl TrialArgs {
    /// Checks the question, and tells the scenario's notes.
    pub(super) fn space<'a>(
        &'a self,
        scenario: &'a Scenario,
        registry: &'a Registry,
    ) -> Result<Space<'a>> {
        let space = Space {
            scenario,
            registry,
            axes: &self.vary,
            runs: self.runs,
            confidence: self.confidence,
            exact: self.exact,
            on_run: &|| {},
        };
        super::tell_notes(space.check()?.iter());
        Ok(space)
    }
}
