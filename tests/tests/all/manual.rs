//! The manual's commands run, and its code and tables are current.

use std::{fs, path::Path};

use crate::command::mrsim;

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join(page)).unwrap();
    text.split("```")
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(str::to_owned)
        .collect()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

fn run_commands_of(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&root().join("scenarios"), &folder.path().join("scenarios"));
    let script = blocks(page, "sh").concat().replace("\\\n", "");
    let commands: Vec<_> =
        script.lines().filter_map(|line| line.split(" #").next()?.strip_prefix("mrsim ")).collect();
    assert!(commands.len() >= 2, "{page}");
    for command in commands {
        mrsim(folder.path(), &command.split_whitespace().collect::<Vec<_>>().join(" ")).success();
    }
}

#[test]
fn the_readme_runs() {
    run_commands_of("README.md");
}

#[test]
fn the_guide_to_deadlines_runs() {
    run_commands_of("docs/guides/deadline.md");
}

#[test]
fn the_guide_to_disks_runs() {
    run_commands_of("docs/guides/ssds-or-nodes.md");
}

#[test]
fn the_guide_to_tuning_runs() {
    run_commands_of("docs/guides/slow-job.md");
}

#[test]
fn the_guide_to_schedulers_quotes_the_example() {
    let example =
        fs::read_to_string(root().join("examples/deadline-scheduler/src/main.rs")).unwrap();
    assert!(example.lines().count() < 100);
    for block in blocks("docs/extending.md", "rust") {
        assert!(example.contains(&block), "{block}");
    }
}

#[test]
fn every_key_is_listed() {
    let page = fs::read_to_string(root().join("docs/hadoop-keys.md")).unwrap();
    for name in mrsim::tasks::Key::all().iter().flat_map(|key| key.names) {
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
}
