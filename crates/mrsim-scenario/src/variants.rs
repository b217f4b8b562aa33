//! A scenario with other values or another seed, and the same written out as a file.

use std::borrow::Cow;

use mrsim_hadoop::{Model, Registry, random::Seed};
use mrsim_tasks::Key;
use toml::{Table, Value};

use crate::overrides::Change;
use crate::{Error, Override, Scenario};

/// A calibrated scenario is trusted for sizes up to this factor from those that it has seen.
const TRUSTED_FACTOR: f64 = 4.0;

/// The keys that hold paths, where `*` is any name.
const PATHS: [&[&str]; 6] = [
    &["traces", "*", "path"],
    &["profiles", "*", "path"],
    &["hadoop", "conf"],
    &["hadoop", "conf_dir"],
    &["hadoop", "scheduler_file"],
    &["hadoop", "topology_file"],
];
const KEY_TABLES: [&[&str]; 5] = [
    &["hadoop", "conf"],
    &["jobs", "*", "conf"],
    &["templates", "*", "conf"],
    &["traces", "*", "job", "conf"],
    &["define"],
];

fn visit(table: &mut Table, path: &[&str], change: &dyn Fn(&mut Value)) {
    for (_, value) in table.iter_mut().filter(|(name, _)| path[0] == "*" || *name == path[0]) {
        match value {
            _ if path.len() == 1 => change(value),
            Value::Table(inner) => visit(inner, &path[1..], change),
            _ => {}
        }
    }
}

/// Drops the keys that the model does not use, among which are any secrets.
fn keep_used(keys: &mut Table, prefix: &str) {
    keys.retain(|name, value| match value {
        Value::Table(inner) => {
            keep_used(inner, &format!("{prefix}{name}."));
            !inner.is_empty()
        }
        _ => Key::find(&format!("{prefix}{name}")).is_ok(),
    });
}

impl Scenario {
    /// The same with more overrides.
    ///
    /// # Errors
    /// As [`Self::parse`].
    pub fn with(&self, more: &[Override]) -> Result<Self, Error> {
        Self::parse(&self.source.text, &self.source.path, &[&self.source.overrides, more].concat())
    }

    /// Its `model` as it is with a seed that is so many `later`. Generated jobs are drawn anew.
    ///
    /// # Errors
    /// As [`Self::build`].
    pub fn reseed<'m>(
        &self,
        model: &'m Model,
        later: u64,
        registry: &Registry,
    ) -> Result<Cow<'m, Model>, Error> {
        let seed = model.seed.0.wrapping_add(later);
        if later == 0 {
            return Ok(Cow::Borrowed(model));
        }
        let mut model = model.clone();
        if !self.file.arrivals.is_empty() {
            let file = crate::format::File { seed: Some(seed), ..self.file.clone() };
            model.jobs = crate::build::build(&file, &self.source, registry)?.model.jobs;
        }
        Ok(Cow::Owned(Model { seed: Seed(seed), ..model }))
    }

    /// Its text and its overrides, to tell it from another.
    pub fn contents(&self) -> (&str, &[Override]) {
        (&self.source.text, &self.source.overrides)
    }

    /// The scenario with its overrides written in, for a file in `folder`. Comments are lost, and
    /// so are those of Hadoop's keys that the model does not use.
    ///
    /// # Errors
    /// As [`Self::parse`].
    pub fn to_toml(&self, folder: &std::path::Path) -> Result<String, Error> {
        let mut table = self.source.table()?;
        for change in &self.source.overrides {
            if let Change::Define { key, value } = &change.change {
                let key = Key::find(key).map_or(key.as_str(), |known| known.name());
                let change = Change::Set {
                    path: vec!["define".to_owned(), key.to_owned()],
                    value: value.parse().unwrap_or(value.as_str().into()),
                };
                Override { change, option: "-D" }.apply(&mut table)?;
            }
        }
        KEY_TABLES.iter().for_each(|path| {
            visit(&mut table, path, &|keys| {
                keys.as_table_mut().into_iter().for_each(|keys| keep_used(keys, ""))
            })
        });
        let rebase = |value: &mut Value| {
            let absolute = |path: &std::path::Path| std::path::absolute(path.join(".")).ok();
            let moved = value.as_str().and_then(|path| {
                pathdiff::diff_paths(
                    absolute(&self.source.resolve(path.as_ref()))?,
                    absolute(folder)?,
                )
            });
            moved.into_iter().for_each(|path| *value = path.to_string_lossy().as_ref().into());
        };
        PATHS.iter().for_each(|path| visit(&mut table, path, &rebase));
        Ok(table.to_string())
    }

    /// Where its `model` lies far from the runs that it was calibrated on.
    pub fn extrapolations(&self, model: &Model) -> Vec<String> {
        let seen = &self.file.calibration;
        let nodes = model.cluster.nodes.iter().filter(|node| node.role.computes()).count() as f64;
        let input: f64 =
            model.jobs.iter().map(|submission| submission.job.input.size.as_f64()).sum();
        let reduces: f64 =
            model.jobs.iter().map(|submission| f64::from(submission.job.settings.reduces)).sum();
        let sizes = [
            ("nodes", nodes, seen.nodes.map(|count| count.0.into())),
            ("input", input, seen.input.map(|size| size.as_f64())),
            ("reduces", reduces, seen.reduces.map(|count| count.0.into())),
        ];
        let warn = |(what, now, then): (&str, f64, Option<f64>)| {
            let factor = then.filter(|&then| then > 0.0).map(|then| now / then)?;
            let far = !(1.0 / TRUSTED_FACTOR..=TRUSTED_FACTOR).contains(&factor);
            let amount = if factor > 1.0 {
                format!("{factor:.0} times")
            } else {
                format!("{:.0}% of", 100.0 * factor)
            };
            far.then(|| format!("this has {amount} the {what} of the run that the scenario was calibrated on; check it with a real run nearer to that"))
        };
        sizes.into_iter().filter_map(warn).collect()
    }
}
