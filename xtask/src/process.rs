//! Other programs, and what they cost.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// A folder for the files that the tasks make.
pub(crate) fn scratch() -> Result<PathBuf> {
    let folder = crate::root().join("target/xtask");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot start {:?}; install it", command.get_program()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Builds the command, and returns its path.
pub(crate) fn build_mrsim() -> Result<PathBuf> {
    // Beside this package, it has the features with which its dependencies are built already.
    build(&["-p", "mrsim", "-p", "xtask", "--bin", "mrsim"], "mrsim")
}

/// Builds the `flows` example, and returns its path.
pub(crate) fn build_flows() -> Result<PathBuf> {
    build_example("mrsim-network", "flows")
}

pub(crate) fn build_example(package: &str, name: &str) -> Result<PathBuf> {
    build(&["-p", package, "--example", name], &format!("examples/{name}"))
}

fn build(what: &[&str], program: &str) -> Result<PathBuf> {
    let target =
        std::env::var_os("CARGO_TARGET_DIR").map_or(crate::root().join("target"), PathBuf::from);
    run(Command::new(env!("CARGO"))
        .args(["build", "--release", "--quiet"])
        .args(what)
        .current_dir(crate::root()))?;
    Ok(target.join("release").join(program))
}

/// What a whole process used.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_mib: f64,
}

/// Runs a program under GNU time, with its standard output in a file.
///
/// A quick one is repeated for about a second, because the clock ticks in hundredths.
pub(crate) fn measure(words: &[impl AsRef<OsStr>], output: &Path) -> Result<Usage> {
    let once = measure_repeated(words, output, 1)?;
    let repeats = (1.0 / once.cpu_seconds.max(0.01)) as u32;
    if repeats > 1 { measure_repeated(words, output, repeats) } else { Ok(once) }
}

fn measure_repeated(words: &[impl AsRef<OsStr>], output: &Path, repeats: u32) -> Result<Usage> {
    let (report, log) = (scratch()?.join("usage.txt"), scratch()?.join("stderr.txt"));
    let script = format!(
        r#"out=$1; shift; for _ in {}; do "$@" > "$out" || exit; done"#,
        "x ".repeat(repeats as usize)
    );
    let mut command = Command::new("time");
    command
        .args(["-f", "%U %S %e %M", "-o"])
        .arg(&report)
        .args(["sh", "-c", &script, "sh"])
        .arg(output)
        .args(words);
    run(command.stderr(File::create(&log)?))
        .with_context(|| fs::read_to_string(&log).unwrap_or_default())?;
    let numbers = fs::read_to_string(report)?
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<Vec<f64>, _>>()?;
    let [user, system, wall, peak_kib] = numbers[..] else {
        anyhow::bail!("`time` is not GNU time; install that")
    };
    Ok(Usage {
        cpu_seconds: (user + system) / f64::from(repeats),
        wall_seconds: wall / f64::from(repeats),
        peak_mib: peak_kib / 1024.0,
    })
}
