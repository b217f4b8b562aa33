//! A cluster that the user describes.

use std::path::Path;

use mrsim_import::conf::Setting;
use mrsim_scenario::MOST_TEXT;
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
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        // This checks every key and value, and says where one is wrong.
        mrsim_scenario::Scenario::load(path, &[])?;
        let text = mrsim_import::read_text(path, MOST_TEXT).ok();
        let file: Table = text.and_then(|text| text.parse().ok()).unwrap_or_default();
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
                ("conf", Value::Table(_)) => given.copy_keys("", value),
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

    /// Of Hadoop's keys only what the model uses, since others may be secrets.
    fn copy_keys(&mut self, key: &str, value: &Value) {
        let text = match value {
            Value::Table(table) => {
                let dot = if key.is_empty() { "" } else { "." };
                return table
                    .iter()
                    .for_each(|(name, it)| self.copy_keys(&format!("{key}{dot}{name}"), it));
            }
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if let Some((key, value)) = Setting::essence(key, text) {
            self.sheet.table("hadoop.conf").put(
                &sheet::quoted(key),
                sheet::quoted(value),
                Basis::Given,
                "",
            );
        }
    }
}
