//! What the `mrsim` command costs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::process::{Usage, measure, scratch};
use crate::scorecard::Scorecard;

const CLUSTER: &str =
    "network = { rack_size = 20, oversubscription = 4 }\nnodes.worker.disks.main.count = 4\n";

pub(super) struct Runner {
    pub mrsim: PathBuf,
    pub seed: u64,
}

impl Runner {
    /// A scenario for the commands that need one beside their input.
    pub(super) fn base() -> Result<PathBuf> {
        Ok(scratch()?.join("base.toml"))
    }

    /// The cost of a command, which must succeed. In it, `FILE` and `FOLDER` stand for the input
    /// and its folder, `BASE` for [`Self::base`] and `OUT` for an output.
    pub(super) fn cost(&self, command: &str, file: &Path) -> Result<Usage> {
        let (base, out) = (Self::base()?, scratch()?.join("out"));
        let folder = file.parent().unwrap_or(file);
        let paths = [("FILE", file), ("FOLDER", folder), ("BASE", &base), ("OUT", &out)];
        let fill = |word: &str| {
            let found =
                paths.iter().find_map(|(name, path)| Some((word.strip_suffix(name)?, path)));
            found.map_or(word.into(), |(start, path)| {
                OsString::from_iter([start.as_ref(), path.as_os_str()])
            })
        };
        let mut words = vec![self.mrsim.clone().into()];
        words.extend(command.split_whitespace().map(fill));
        if command.starts_with("run ") {
            words.push(format!("--seed={}", self.seed).into());
        }
        measure(&words, &scratch()?.join("result.txt"))
    }

    /// Compares a command's costs on a file whose `text` is for a factor of 1, and of 10.
    pub(super) fn grow(
        &self,
        name: &str,
        file: &str,
        command: &str,
        card: &mut Scorecard,
        text: impl Fn(u32) -> Result<String>,
    ) -> Result<()> {
        let path = scratch()?.join(file);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let cost = |factor| {
            std::fs::write(&path, text(factor)?)?;
            self.cost(command, &path)
        };
        let (small, large) = (cost(1)?, cost(10)?);
        let name = format!("{name}, ten times as large ({:.2} s)", large.cpu_seconds);
        card.at_most(&name, "CPU", large.cpu_seconds / small.cpu_seconds, 15.0, "×");
        card.at_most(&name, "peak memory", large.peak_mib / small.peak_mib, 12.0, "×");
        Ok(())
    }

    /// The same for a scenario, whose nodes get four disks and stand in racks of 20.
    pub(super) fn grow_scenario(
        &self,
        name: &str,
        command: &str,
        card: &mut Scorecard,
        scenario: impl Fn(u32) -> String,
    ) -> Result<()> {
        self.grow(name, "growth.toml", command, card, |factor| {
            Ok(CLUSTER.to_owned() + &scenario(factor))
        })
    }
}
