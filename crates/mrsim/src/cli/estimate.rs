//! `mrsim estimate`

/// Estimate a scenario at once, without simulating it
#[derive(clap::Args)]
pub(super) struct Estimate {}

impl Estimate {
    pub(super) fn execute(
        self,
        _: &clap::ArgMatches,
        _: &crate::Registry,
    ) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("there is no estimate yet")
    }
}
