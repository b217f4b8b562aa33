//! From the tables of a scenario to a model.

mod app;
mod cluster;
mod faults;
mod hosts;
mod network;
mod queues;
mod reduces;
mod settings;
mod site;
mod traces;
mod workload;

use indexmap::IndexSet;
use mrsim_hadoop::random::Seed;
use mrsim_hadoop::{Catalogue, JobProblem, Model, Options, Policy, Registry};
use mrsim_tasks::Era;

use self::site::Site;
pub(crate) use self::site::hadoop_files;
use crate::format::{ByName, File, Text};
use crate::source::{At, Source};
use crate::{Built, Error, names};

/// Overwrites a default with a value of the scenario, if that is given.
fn set<T, V>(target: &mut T, value: Option<V>, convert: impl FnOnce(V) -> T) {
    if let Some(value) = value {
        *target = convert(value);
    }
}

struct Builder<'s> {
    file: &'s File,
    source: &'s Source,
    site: &'s Site,
    era: Era,
    notes: IndexSet<String>,
}

pub(crate) fn build(file: &File, source: &Source, registry: &Registry) -> Result<Built, Error> {
    let mut notes = IndexSet::new();
    let site = &Site::read(file, source, &mut notes)?;
    let file = &*hosts::with_listed_nodes(file, source, &site.nodes, &mut notes)?;
    let mut builder = Builder { file, source, site, era: site.settings.era, notes };
    let (cluster, nodes) = builder.cluster()?;
    let mut model = Model::new(cluster);
    set(&mut model.seed, file.seed, Seed);
    set(&mut model.shuffle, file.hadoop.shuffle, |mode| mode.0);
    set(&mut model.recovery, file.hadoop.recovery, |recovery| recovery.0);

    let (hadoop, hdfs) = (&file.hadoop, &file.hdfs);
    let speculator = builder.speculation().filter(|&(_, on)| on).and_then(|(name, _)| name);
    let (scheduler, options) = site.scheduler_under(hadoop);
    model.scheduler = builder.policy(
        ["hadoop", "scheduler"],
        scheduler,
        &options,
        &registry.schedulers,
        model.scheduler,
    )?;
    model.speculation = builder.policy(
        ["hadoop", "speculation"],
        speculator,
        &hadoop.speculation_options,
        &registry.speculators,
        model.speculation,
    )?;
    model.placement = builder.policy(
        ["hdfs", "placement"],
        hdfs.placement.as_deref(),
        &hdfs.placement_options,
        &registry.placements,
        model.placement,
    )?;

    builder.add_queues(&mut model)?;
    let tables = builder.add_jobs(&mut model, &nodes)?;
    builder.add_faults(&mut model, &nodes)?;
    model.check().map_err(|error| match &error {
        mrsim_hadoop::Error::Job { id, problem, .. } => {
            builder.blame(&tables[id.index()], problem, &error)
        }
        _ => source.error(&At::of(["nodes"]), error),
    })?;
    Ok(Built { model, notes: builder.notes.into_iter().collect() })
}

impl<'s> Builder<'s> {
    fn fail<T>(&self, at: &At, problem: impl std::fmt::Display) -> Result<T, Error> {
        Err(self.source.error(at, problem))
    }

    /// Looks a name up among some choices.
    fn pick<'a, T>(
        &self,
        at: &At,
        what: &str,
        name: &str,
        choices: impl IntoIterator<Item = (&'a str, T)>,
    ) -> Result<T, Error> {
        names::pick(what, name, choices).or_else(|problem| self.fail(at, problem))
    }

    /// What `hadoop.speculation` says: the policy that it names, if any, and whether it is on.
    fn speculation(&self) -> Option<(Option<&'s str>, bool)> {
        let name = self.file.hadoop.speculation.as_ref()?.0.as_str();
        let switches =
            [("true", true), ("on", true), ("false", false), ("off", false), ("none", false)];
        Some(names::pick("", name, switches).map_or((Some(name), true), |on| (None, on)))
    }

    fn policy<T: ?Sized + 'static>(
        &mut self,
        [table, key]: [&str; 2],
        name: Option<&str>,
        given: &ByName<Text>,
        catalogue: &Catalogue<T>,
        default: Policy<T>,
    ) -> Result<Policy<T>, Error> {
        let known = catalogue.names().map(|name| (name, name));
        let name = self.pick(&At::of([table, key]), key, name.unwrap_or(default.name()), known)?;
        let mut options: Options = given.iter().map(|(name, value)| (name, &value.0)).collect();
        let at = At::of([table, &format!("{key}_options")]);
        let policy = catalogue
            .policy(name, &mut options)
            .transpose()
            .or_else(|error| self.fail(&at.key(&error.name), error.problem))?;
        for unused in options.unused() {
            let known = options.asked().iter().map(String::as_str);
            let remedy = if options.asked().is_empty() {
                "it takes none".to_owned()
            } else {
                names::suggest(unused, known)
            };
            self.notes.insert(format!("{}: {name} has no such option; {remedy}", at.key(unused)));
        }
        Ok(policy.unwrap_or(default))
    }

    /// Shows a job's problem at the key of its table that is most likely behind it.
    fn blame(&self, table: &At, problem: &JobProblem, error: &mrsim_hadoop::Error) -> Error {
        let at = match problem {
            JobProblem::FitsNoNode { kind, .. } | JobProblem::OverMaximum { kind, .. }
                if self.era == Era::Yarn =>
            {
                kind.task().map_or(table.clone(), |kind| table.key(&kind.to_string()).key("memory"))
            }
            JobProblem::Cycle(_) => table.key("after"),
            JobProblem::TooLarge { what: "tasks", .. }
            | JobProblem::FitsNoNode { .. }
            | JobProblem::OverMaximum { .. } => table.clone(),
            JobProblem::TooLarge { .. } => table.key("input"),
            JobProblem::Layout(_) => table.key("locality"),
            JobProblem::Queue => table.key("queue"),
        };
        // Any override may be the cause, whatever it set.
        let overrides: Vec<_> = self.source.overrides.iter().map(|change| change.label()).collect();
        self.source.error(
            &at,
            if overrides.is_empty() {
                error.to_string()
            } else {
                format!("{error} (with {})", overrides.join(", "))
            },
        )
    }
}
