//! A scenario with other values or another seed.

use std::borrow::Cow;

use mrsim_hadoop::{Model, Registry, random::Seed};

use crate::{Error, Override, Scenario};

/// A calibrated scenario is trusted for sizes up to this factor from those that it has seen.
const TRUSTED_FACTOR: f64 = 4.0;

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
            let file = crate::format::File {
                seed: Some(crate::format::SeedValue(seed)),
                ..self.file.clone()
            };
            model.jobs = crate::build::build(&file, &self.source, registry)?.model.jobs;
        }
        Ok(Cow::Owned(Model { seed: Seed(seed), ..model }))
    }

    /// Its text and its overrides, to tell it from another.
    pub fn contents(&self) -> (&str, &[Override]) {
        (&self.source.text, &self.source.overrides)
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
