//! Files appear whole or not at all, and never in place of an input.

use std::{fs, path::Path, process::Command};

use assert_cmd::assert::OutputAssertExt;

use crate::command::{mrsim, shell, starter};

fn names(folder: &Path) -> Vec<String> {
    let name =
        |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(name).collect();
    names.sort();
    names
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file_and_no_other() {
    let folder = starter();
    fs::write(folder.path().join("tasks.csv"), "old").unwrap();
    // Past the cap, a write kills the process as Ctrl-C would; or, without the signal, it fails as
    // on a full disk.
    let line = "ulimit -c 0; ulimit -f 8; mrsim run scenario.toml --tasks tasks.csv";
    let killed = shell(folder.path(), line).failure();
    assert_ne!(killed.get_output().status.code(), Some(2));
    shell(folder.path(), &format!("trap '' XFSZ; {line}")).code(2);
    assert_eq!(fs::read_to_string(folder.path().join("tasks.csv")).unwrap(), "old");
    assert_eq!(names(folder.path()), ["scenario.toml", "tasks.csv"]);
}

#[test]
fn a_full_device_is_an_error_and_a_closed_pipe_is_none() {
    let folder = starter();
    shell(folder.path(), "mrsim run scenario.toml > /dev/full").code(2);
    for line in
        ["run scenario.toml --tasks /dev/stdout", "show scenario.toml", "completions zsh", "man"]
    {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_mrsim-under-test"));
        command.current_dir(&folder).args(line.split(' ')).stdout(closed);
        command.assert().success().stderr("");
    }
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_run() {
    let folder = starter();
    let long = "a".repeat(300);
    for paths in ["no/such.csv", ".", "new/", &long, "one.csv --usage ./one.csv"] {
        mrsim(folder.path(), &format!("run scenario.toml --tasks {paths}")).code(2).stdout("");
    }
    assert_eq!(names(folder.path()), ["scenario.toml"]);
}

#[test]
fn no_command_writes_over_a_file_that_it_reads() {
    let folder = starter();
    let setup = format!(
        "mkdir runs etc; cp '{}/../scenarios/history/sample.jhist' runs; ln -s scenario.toml link.toml
         echo 'a 1 1 1 1 1' > one.tsv; echo 'b 2 2 2 2 2' > two.tsv; echo 'a /r1' > racks.txt
         echo '<configuration/>' > more.xml
         echo '<configuration><include href=\"../more.xml\"/></configuration>' > etc/core-site.xml
         echo 'hadoop.topology_file = \"racks.txt\"' > cluster.toml",
        env!("CARGO_MANIFEST_DIR")
    );
    shell(folder.path(), &setup).success();
    for line in [
        "run scenario.toml --report link.toml",
        "run scenario.toml --set hadoop.conf=etc --tasks more.xml",
        "run scenario.toml --set traces.it={path='runs',format='rumen'} --tasks runs/sample.jhist",
        "sweep scenario.toml --vary traces.it.path=one.tsv,two.tsv --csv two.tsv",
        "plan scenario.toml --vary nodes.worker.count=2,3 -o scenario.toml",
        "inspect runs --timeline runs/sample.jhist",
        "compare scenario.toml runs --report runs/sample.jhist",
        "calibrate runs --cluster cluster.toml --force -o racks.txt",
    ] {
        let refusal = mrsim(folder.path(), line).code(2);
        assert!(
            String::from_utf8_lossy(&refusal.get_output().stderr).contains("is an input"),
            "{line}"
        );
    }
}
