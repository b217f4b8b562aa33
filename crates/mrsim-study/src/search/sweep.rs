//! Every point of a space, with the same seeds.

use mrsim_history::{Grid, Point};
use rayon::prelude::*;

use super::effect::digest;
use super::{Journal, Shard, Space, first_line};
use crate::Error;

impl Space<'_> {
    /// A name that changes with anything that would change a result: the scenario, the files that
    /// it refers to, the axes, the number of runs and the program's version.
    pub fn identity(&self) -> String {
        let files: Vec<_> =
            self.scenario.inputs().iter().skip(1).map(|path| std::fs::read(path).ok()).collect();
        let question = (
            self.scenario.contents(),
            files,
            self.axes,
            self.runs,
            self.exact,
            env!("CARGO_PKG_VERSION"),
        );
        format!("{:016x}", digest(&question))
    }

    /// Simulates the points that the journal lacks, or its shard of them, and writes each to the
    /// journal as it ends. Returns the points that are known then: all, unless it is a shard.
    ///
    /// # Errors
    /// If the journal cannot be used. A point that cannot run has a problem, which is no error.
    pub fn sweep(&self, journal: Option<&Journal>) -> Result<Grid, Error> {
        let mut done = journal.map(Journal::read).transpose()?.unwrap_or_default();
        done.retain(|&number, _| number < self.points());
        done.iter_mut().for_each(|(&number, point)| point.values = self.values(number));
        let shard = journal.map_or(Shard::WHOLE, |journal| journal.shard);
        for _ in 0..done.keys().filter(|&&number| shard.has(number)).count() * self.runs as usize {
            (self.on_run)();
        }

        let missing =
            (0..self.points()).filter(|number| shard.has(*number) && !done.contains_key(number));
        let finish = |number| {
            let point = self.evaluate(number);
            journal
                .map(|journal| journal.append(number, &point))
                .transpose()
                .map(|_| (number, point))
        };
        let fresh: Vec<_> = missing.par_bridge().map(finish).collect::<Result<_, _>>()?;
        done.extend(fresh);
        self.grid(done.into_values().collect())
    }

    fn evaluate(&self, number: usize) -> Point {
        let choice = self.choice(number).map_err(|error| first_line(&error));
        self.point(
            number,
            choice.and_then(|choice| Ok((self.simulate(&choice, 0..self.runs)?, choice.price))),
        )
    }
}
