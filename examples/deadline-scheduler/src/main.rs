//! The whole `mrsim` command, with one more scheduler: `hadoop.scheduler = "deadline"`.

use mrsim::Registry;
use mrsim::hadoop::schedule::{Decision, JobView, Offer, Scheduler, View};
use mrsim::hadoop::{OptionError, Options};
use mrsim::units::{Duration, Time};

/// Serves the job whose deadline is nearest.
#[derive(Clone)]
struct EarliestDeadline {
    /// The time that a job without a deadline is given.
    default_deadline: Duration,
}

impl EarliestDeadline {
    fn new(options: &mut Options) -> Result<Self, OptionError> {
        let given = options.get("default_deadline")?;
        Ok(Self { default_deadline: given.unwrap_or(Duration::from_secs(3600)) })
    }

    fn due(&self, job: JobView) -> Time {
        job.deadline().unwrap_or(job.submitted() + self.default_deadline)
    }
}

impl Scheduler for EarliestDeadline {
    fn offer(&mut self, view: &View, offer: &Offer) -> Decision {
        view.all_waiting()
            .filter_map(|job| Some((job, job.next_on(offer.node)?)))
            .min_by_key(|&(job, _)| self.due(job))
            .map_or(Decision::Pass, |(job, kind)| Decision::Launch(job.id(), kind))
    }
}

fn registry() -> Registry {
    Registry::default().with_scheduler("deadline", EarliestDeadline::new)
}

fn main() -> std::process::ExitCode {
    mrsim::cli::main(&registry())
}

#[cfg(test)]
mod tests {
    use mrsim::hadoop::conformance;
    use mrsim::scenario::{Override, Scenario};

    use super::*;

    #[test]
    fn it_keeps_the_rules() -> Result<(), Box<dyn std::error::Error>> {
        let scheduler = EarliestDeadline::new(&mut Options::default())?;
        Ok(conformance::check_scheduler(scheduler, 0..200)?)
    }

    #[test]
    fn it_meets_a_deadline_that_fifo_misses() -> Result<(), Box<dyn std::error::Error>> {
        let text = r#"
            nodes.worker.count = 4
            jobs.batch = { input = "100 GB", reduces = 0 }
            jobs.urgent = { input = "1 GB", reduces = 0, submit = "1 min", deadline = "2 min" }
        "#;
        for (scheduler, missed) in [("fifo", true), ("deadline", false)] {
            let choice = Override::set(&format!("hadoop.scheduler={scheduler}"))?;
            let model = Scenario::parse(text, "test", &[choice])?.build(&registry())?.model;
            assert_eq!(model.simulate()?.jobs[1].missed_deadline(), missed);
        }
        Ok(())
    }
}
