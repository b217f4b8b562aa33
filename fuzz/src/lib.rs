//! What the fuzz targets share. Each target fails by a panic, an overflow, a hang or much memory.

use std::path::{Path, PathBuf};
use std::{fs, sync::LazyLock};

use mrsim::hadoop::{Model, Run};
use mrsim::scenario::{Override, Scenario};
use mrsim::{Registry, report};

/// Larger models are only built, since their time would tell nothing about a parser.
const MOST_NODES: usize = 100;
const MOST_TASKS: u64 = 300;
const MOST_EVENTS: u64 = 3000;

/// Writes the input into this process's own folder.
pub fn file(name: &str, content: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join(name);
    fs::write(&path, content).unwrap();
    path
}

/// A scenario that is sound and small, and refers to no file but `allowed`. It has been estimated.
fn small(text: &str, overrides: &[Override], allowed: Option<&Path>) -> Option<(Scenario, Model)> {
    let (path, registry) = (Path::new("fuzzed.toml"), Registry::default());
    let scenario = Scenario::parse(text, path, overrides).ok()?;
    scenario
        .inputs()
        .iter()
        .all(|input| input == path || Some(&**input) == allowed)
        .then_some(())?;
    let model = scenario.build(&registry).ok()?.model;
    let tasks = model.jobs.iter().map(|it| it.job.maps() + u64::from(it.job.settings.reduces));
    (model.cluster.nodes.len() <= MOST_NODES && tasks.sum::<u64>() <= MOST_TASKS).then_some(())?;

    let estimate = scenario.estimator(&model).ok()?.estimate();
    report::analytic::summary(None, &estimate, scenario.bill(&model).as_ref());
    Some((scenario, model))
}

/// Takes a scenario as far as it is sound: built, estimated, shown, and simulated for a while.
pub fn exercise(text: &str, overrides: &[Override]) -> Option<()> {
    let (scenario, model) = small(text, overrides, None)?;
    scenario.show(&Registry::default()).ok();
    let mut run = Run::new(&model).ok()?;
    if !run.advance(MOST_EVENTS).ok()? {
        report::summary(None, &run.finish().ok()?, &[]);
    }
    Some(())
}

/// Builds and estimates a scenario in which `key` names a file.
pub fn exercise_file(text: &str, key: &str, file: &Path) {
    small(text, &[Override::set(&format!("{key}={file:?}")).unwrap()], Some(file));
}
