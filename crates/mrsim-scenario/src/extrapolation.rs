//! How far a scenario has come from the runs that it was calibrated on.

use mrsim_hadoop::Model;

use crate::Scenario;

/// A calibrated scenario is trusted for sizes up to this factor from those that it has seen.
const TRUSTED_FACTOR: f64 = 4.0;

impl Scenario {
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
