//! The manual's commands run, and what it quotes is current.

use std::{fs, path::Path};

use crate::command::{shell, stdout};

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let (text, start) = (fs::read_to_string(page).unwrap(), format!("{language}\n"));
    text.split("```").filter_map(|block| block.strip_prefix(&start)).map(str::to_owned).collect()
}

/// Runs a page's `mrsim` commands, in a folder that has the checkout's scenarios.
fn run_commands_of(page: &Path) -> usize {
    let folder = tempfile::tempdir().unwrap();
    shell(folder.path(), &format!("cp -R '{}/scenarios' .", root().display())).success();
    let script = blocks(page, "sh").concat().replace("\\\n", "");
    let commands: Vec<_> = script.lines().filter(|line| line.starts_with("mrsim ")).collect();
    commands.iter().for_each(|command| drop(shell(folder.path(), command).success()));
    for session in blocks(page, "console") {
        let (command, output) = session.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        assert_eq!(stdout(shell(folder.path(), command).success()), output, "{page:?}");
    }
    commands.len()
}

fn pages(folder: &str) -> impl Iterator<Item = std::path::PathBuf> {
    let files = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md"))
}

#[test]
fn the_readme_runs() {
    assert!(run_commands_of(&root().join("README.md")) >= 2);
}

#[test]
fn the_pages_run() {
    assert!(pages("docs").map(|page| run_commands_of(&page)).sum::<usize>() >= 10);
}

#[test]
fn the_guides_run() {
    pages("docs/guides").for_each(|page| assert!(run_commands_of(&page) >= 2, "{page:?}"));
}

#[test]
fn links_between_pages_lead_to_files() {
    for page in [".", "docs", "docs/guides"].into_iter().flat_map(pages) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(['#', ')']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{page:?}: {target}");
        }
    }
}

#[test]
fn the_guide_to_schedulers_quotes_the_example() {
    let example =
        fs::read_to_string(root().join("examples/deadline-scheduler/src/main.rs")).unwrap();
    assert!(example.lines().count() < 100);
    for block in blocks(&root().join("docs/extending.md"), "rust") {
        assert!(example.contains(&block), "{block}");
    }
}
