//! A crate uses only crates before it, and none that it must know nothing of.

use std::fs;

const LAYERS: [(&str, &[&str]); 12] = [
    ("units", &[]),
    ("kernel", &[]),
    ("network", &[]),
    ("storage", &["network"]),
    ("tasks", &["kernel", "network", "storage"]),
    ("history", &["kernel", "network", "storage"]),
    ("hadoop", &[]),
    ("queuing", &["hadoop"]),
    ("import", &["hadoop"]),
    ("scenario", &[]),
    ("study", &[]),
    ("report", &["hadoop", "scenario", "study"]),
];

#[test]
fn crates_keep_to_their_layers() {
    let layer = |name: &str| {
        LAYERS.iter().position(|(known, _)| name.strip_prefix("mrsim-") == Some(known))
    };
    for folder in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../crates")).unwrap() {
        let manifest: toml::Table =
            fs::read_to_string(folder.unwrap().path().join("Cargo.toml")).unwrap().parse().unwrap();
        let name = manifest["package"]["name"].as_str().unwrap();
        let Some(own) = layer(name) else {
            assert_eq!(name, "mrsim", "a new crate needs a layer");
            continue;
        };
        for used in manifest["dependencies"]
            .as_table()
            .unwrap()
            .keys()
            .filter_map(|dependency| layer(dependency))
        {
            assert!(
                used < own && !LAYERS[own].1.contains(&LAYERS[used].0),
                "{name} uses {}",
                LAYERS[used].0
            );
        }
    }
}
