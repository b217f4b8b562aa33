//! A cluster that the user describes.

use std::path::Path;

use mrsim_scenario::{Registry, Scenario};
use toml::{Table, Value};

use super::sheet::{self, Basis, Sheet};
use crate::Error;

/// The tables of a scenario file that describe its cluster.
pub(super) struct Given {
    /// Its file's own name, for messages.
    pub name: String,
    pub sheet: Sheet,
    /// Whether it, or a file that it names, may have queues.
    pub has_queues: bool,
}

impl Given {
    pub(super) fn read(path: &Path, registry: &Registry) -> Result<Self, Error> {
        // This checks every value, and drops what the model does not use of Hadoop's keys.
        let text =
            Scenario::load(path, &[])?.to_toml(path.parent().unwrap_or(Path::new("")), registry)?;
        let file: Table = text.parse().unwrap_or_default();
        let table = |name: &str| file.get(name).and_then(Value::as_table);
        let mut given = Self {
            name: path.file_name().unwrap_or_default().display().to_string(),
            sheet: Sheet::default(),
            has_queues: table("queues").is_some(),
        };
        for (kind, node) in table("nodes").into_iter().flatten() {
            let header = format!("nodes.{}", sheet::key(kind));
            given.copy(&header, "", node);
            if node.as_table().is_some_and(Table::is_empty) {
                given.sheet.table(&header).put("count", 1, Basis::Given, "");
            }
        }
        for name in ["master", "network", "hdfs", "queues", "cost"] {
            file.get(name).into_iter().for_each(|value| given.copy(name, "", value));
        }
        given.sheet.table("hadoop");
        let mut has_nodes = table("nodes").is_some_and(|nodes| !nodes.is_empty());
        for (name, value) in table("hadoop").into_iter().flatten() {
            match (name.as_str(), value) {
                ("conf", Value::Table(_)) => given.copy("hadoop.conf", "", value),
                ("conf" | "conf_dir" | "scheduler_file" | "topology_file", Value::String(file)) => {
                    // The new scenario may lie in another folder.
                    let file = path.parent().unwrap_or(Path::new("")).join(file);
                    let file = std::path::absolute(&file).unwrap_or(file);
                    let key = if name == "conf" { "conf_dir" } else { name };
                    given.sheet.table("hadoop").put(
                        key,
                        sheet::quoted(file.display()),
                        Basis::Given,
                        "",
                    );
                    given.has_queues |= name != "topology_file";
                    has_nodes |= name != "scheduler_file";
                }
                _ => given.copy("hadoop", &sheet::key(name), value),
            }
        }
        if !has_nodes {
            let remedy = "add some, as in [nodes.worker] count = 10";
            return Err(Error::Unsuitable(format!("{} has no nodes; {remedy}", path.display())));
        }
        Ok(given)
    }

    fn copy(&mut self, header: &str, key: &str, value: &Value) {
        match value {
            Value::Table(table) if !table.is_empty() || key.is_empty() => {
                for (name, value) in table {
                    let dot = if key.is_empty() { "" } else { "." };
                    self.copy(header, &format!("{key}{dot}{}", sheet::key(name)), value);
                }
            }
            _ => self.sheet.table(header).put(key, sheet::inline(value), Basis::Given, ""),
        }
    }
}
