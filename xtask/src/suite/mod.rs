//! Suites of scenarios with expected findings.

#[derive(clap::Args)]
pub(crate) struct Suite {}

impl Suite {
    pub(crate) fn run(&self) -> anyhow::Result<bool> {
        anyhow::bail!("there is no suite yet")
    }
}
