//! The command, as users call it.

use std::{fs, path::Path};

use assert_cmd::{Command, assert::Assert};
use serde_json::Value;

pub(crate) fn mrsim(folder: &Path, line: &str) -> Assert {
    Command::new(env!("CARGO_BIN_EXE_mrsim-under-test"))
        .current_dir(folder)
        .args(line.split(' '))
        .assert()
}

/// Runs a script in which `mrsim` is the command under test.
pub(crate) fn shell(folder: &Path, script: &str) -> Assert {
    Command::new("sh")
        .current_dir(folder)
        .env("MRSIM", env!("CARGO_BIN_EXE_mrsim-under-test"))
        .args(["-ec", &format!("mrsim() {{ \"$MRSIM\" \"$@\"; }}\n{script}")])
        .assert()
}

pub(crate) fn stdout(assert: Assert) -> String {
    String::from_utf8(assert.get_output().stdout.clone()).unwrap()
}

pub(crate) fn starter() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    mrsim(folder.path(), "init").success();
    folder
}

fn scenarios() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios"))
}

#[test]
fn the_starter_runs_without_notes_and_is_not_replaced_unasked() {
    let folder = starter();
    assert!(
        stdout(mrsim(folder.path(), "run scenario.toml").success().stderr(""))
            .contains("1 job succeeded")
    );
    mrsim(folder.path(), "init").code(2);
    mrsim(folder.path(), "init --force").success();
}

/// The snapshots also hold debug and release builds to the same result.
#[test]
fn results_fit_a_screen() {
    for scenario in ["terasort", "shared-cluster"] {
        let text = stdout(mrsim(scenarios(), &format!("run {scenario}.toml")).success());
        assert!(
            text.lines().count() <= 45 && text.lines().all(|line| line.chars().count() <= 100),
            "{text}"
        );
        insta::assert_snapshot!(scenario, text);
    }
}

#[test]
fn one_seed_gives_the_same_bytes_and_another_does_not() {
    let run = |seed| {
        stdout(
            mrsim(scenarios(), &format!("run shared-cluster.toml --json --seed {seed}")).success(),
        )
    };
    assert!(run(5) == run(5) && run(5) != run(6));
}

#[test]
fn json_and_the_task_table_agree() {
    let folder = starter();
    let line = "run scenario.toml --json --tasks tasks.csv -D mapred.reduce.tasks=3 --set jobs.sort.reduces=7 --set jobs.sort.input=1GiB";
    let json: Value = serde_json::from_str(&stdout(mrsim(folder.path(), line).success())).unwrap();
    let job = &json["jobs"][0];
    assert_eq!(
        (&job["status"], &job["maps"], &job["reduces"]),
        (&"succeeded".into(), &8.into(), &7.into())
    );
    assert_eq!(
        (&json["makespan_s"], &job["counters"]["map"]["HDFS_BYTES_READ"]),
        (&job["finish_s"], &(1 << 30).into())
    );

    let mut table = csv::Reader::from_path(folder.path().join("tasks.csv")).unwrap();
    let rows: Vec<indexmap::IndexMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    let maps = rows.iter().filter(|row| row["kind"] == "map" && row["status"] == "succeeded");
    let total: f64 = maps
        .map(|row| row["finish_s"].parse::<f64>().unwrap() - row["start_s"].parse::<f64>().unwrap())
        .sum();
    assert!((total / 8.0 - job["mean_map_s"].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn the_exit_status_tells_a_failed_job_from_bad_input() {
    let folder = starter();
    mrsim(folder.path(), "run scenario.toml --set faults.it.kind=map --set faults.it.count=9999")
        .code(1);
    for bad in [
        "missing.toml",
        "scenario.toml --set nodes",
        "scenario.toml --tasks no/such.csv",
        "scenario.toml --tasks scenario.toml",
    ] {
        mrsim(folder.path(), &format!("run {bad}")).code(2).stdout("");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "nothing is left behind");
}

#[test]
fn names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("odd.toml"),
        "name = \"\\u001b[2J\"\nnodes.worker.count = 1\njobs.\"=1+1\".input = '1 MB'",
    )
    .unwrap();
    assert!(
        stdout(mrsim(folder.path(), "run odd.toml --tasks tasks.csv").success())
            .starts_with("\\u{1b}[2J\n")
    );
    assert!(fs::read_to_string(folder.path().join("tasks.csv")).unwrap().contains("\n'=1+1,map,"));
}

#[test]
fn a_scenario_saved_on_windows_gives_the_same_result() {
    let folder = starter();
    let text = format!(
        "\u{feff}{}",
        fs::read_to_string(folder.path().join("scenario.toml")).unwrap().replace('\n', "\r\n")
    );
    fs::write(folder.path().join("utf8.toml"), &text).unwrap();
    fs::write(
        folder.path().join("utf16.toml"),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    let [clean, utf8, utf16] = ["scenario", "utf8", "utf16"]
        .map(|name| stdout(mrsim(folder.path(), &format!("run {name}.toml")).success()));
    assert!(clean == utf8 && clean == utf16);

    fs::write(folder.path().join("latin.toml"), b"seed = 1\n# caf\xe9").unwrap();
    mrsim(folder.path(), "run latin.toml")
        .code(2)
        .stderr("error: latin.toml is not Unicode text at line 2; save it as UTF-8\n");
}

#[test]
fn every_command_has_examples_completions_and_a_section_of_the_manual_page() {
    let text = |line: &str| stdout(mrsim(scenarios(), line).success());
    let (help, manual, completions) = (text("--help"), text("man"), text("completions bash"));
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|&name| name != "help").collect();
    assert!(names.contains(&"run") && help.contains("Examples:") && !help.contains('\x1b'));
    for name in names {
        assert!(text(&format!("{name} --help")).contains(&format!("Examples:\n  mrsim {name}")));
        assert!(manual.contains(&format!("MRSIM {}", name.to_uppercase())), "{name}");
        assert!(completions.contains(&format!("mrsim,{name})")), "{name}");
    }
}

#[test]
fn every_json_result_has_its_format_version() {
    for line in [
        "run nightly-sort.toml",
        "estimate nightly-sort.toml",
        "inspect history",
        "compare nightly-sort.toml history --runs 1",
        "plan nightly-sort.toml --runs 1 --vary seed=1,2",
    ] {
        let json = stdout(mrsim(scenarios(), &format!("{line} --json")).success());
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["format_version"], 1, "{line}");
    }
}

#[test]
fn a_history_in_place_of_a_scenario_points_to_calibrate() {
    for path in ["history", "history/sample.jhist"] {
        let refusal = mrsim(scenarios(), &format!("run {path}")).code(2);
        assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains("mrsim calibrate"));
    }
}
