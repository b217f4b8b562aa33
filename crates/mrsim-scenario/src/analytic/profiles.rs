//! Profiles from CSV files and from the scenario's own tables.

use std::path::PathBuf;

use indexmap::IndexMap;
use mrsim_hadoop::Model;
use mrsim_queuing::{Observation, Profile, Timing, read_observations};

use crate::at::At;
use crate::format::{JobTable, ProfileTable};
use crate::{Error, MOST_TEXT, Scenario, names};

/// The profiles in use, by name, and each job's place among them.
type Assigned = (Vec<(String, Profile)>, Vec<Option<usize>>);

impl Scenario {
    pub(crate) fn profile_files(&self) -> Vec<PathBuf> {
        let paths = self.file.profiles.values().filter_map(|profile| profile.path.as_ref());
        paths.map(|path| self.source.resolve(path)).collect()
    }

    pub(crate) fn profiles(&self, model: &Model) -> Result<Assigned, Error> {
        let file = &self.file;
        let templates = file.templates.iter().map(|(name, job)| (At::of(["templates", name]), job));
        let traces =
            file.traces.iter().map(|(name, it)| (At::of(["traces", name, "job"]), &it.job));
        if let Some((at, _)) = templates.chain(traces).find(|(_, job)| job.profile.is_some()) {
            let problem = "only a job under [jobs] takes a profile; remove this one";
            return Err(self.source.error(&at.key("profile"), problem));
        }

        // The jobs that are written out come first in the model.
        let (mut used, mut places) = (IndexMap::new(), vec![None; model.jobs.len()]);
        for (index, (job, JobTable { profile, .. })) in file.jobs.iter().enumerate() {
            let Some(wanted) = profile else { continue };
            let at = At::of(["jobs", job, "profile"]);
            let known = file.profiles.iter().map(|entry| (entry.0.as_str(), entry));
            let (name, table) = names::pick("profile", wanted, known)
                .map_err(|problem| self.source.error(&at, problem))?;
            if !used.contains_key(name) {
                used.insert(name.clone(), self.profile(&At::of(["profiles", name]), table)?);
            }
            let needed = if model.jobs[index].job.settings.reduces > 0 { 3 } else { 1 };
            if let Some(station) = (0..needed).find(|&it| used[name].fits[it].observations() == 0) {
                let station = Profile::STATIONS[station];
                let problem = format!("this profile has no `{station}` times above zero; add some");
                return Err(self.source.error(&at, problem));
            }
            places[index] = used.get_index_of(name);
        }
        Ok((used.into_iter().collect(), places))
    }

    fn profile(&self, at: &At, table: &ProfileTable) -> Result<Profile, Error> {
        let (reduces, mut observations) = (table.reduces.map(|count| count.0), Vec::new());
        if let Some(path) = table.path.as_ref().map(|path| self.source.resolve(path)) {
            let text = mrsim_import::read_text(&path, MOST_TEXT).map_err(|error| {
                self.source.error(&at.key("path"), format!("{} {error}", path.display()))
            })?;
            observations = read_observations(&text, reduces).map_err(|error| {
                Error::from_place(error.problem, format!("{}:{}", path.display(), error.line))
            })?;
        }
        for (name, run) in &table.runs {
            let timings = [
                (run.map, run.map_deviation),
                (run.shuffle, run.shuffle_deviation),
                (run.reduce, run.reduce_deviation),
            ]
            .map(|(mean, deviation)| mean.map(|mean| Timing { mean, deviation }));
            let map_only = (timings[1..] == [None, None]).then_some(0);
            let reduces =
                run.reduces.map(|count| count.0).or(reduces).or(map_only).ok_or_else(|| {
                    let problem = "say how many reduces the run had, as in reduces = 128";
                    self.source.error(&at.key("runs").key(name), problem)
                })?;
            observations.push(Observation { input: run.input, reduces, timings });
        }
        Ok(Profile {
            shape: table.distribution.map(|shape| shape.0).unwrap_or_default(),
            deviation_growth: table.deviation_growth.map_or(1.0, |power| power.0),
            ..Profile::fit(&observations)
        })
    }
}
