//! Asks a job's speculators which tasks should get backups.

use mrsim_tasks::TaskKind;
use mrsim_units::Duration;

use super::Engine;
use super::event::Event;
use super::tasks::{State, Tasks};
use crate::JobId;
use crate::schedule::ContainerKind;
use crate::speculation::{Race, Runner, Speculator};

/// Backups get only containers that no first attempt could use.
fn is_racing(tasks: &Tasks) -> bool {
    let warm = |speculator: &dyn Speculator| {
        f64::from(tasks.done) >= speculator.warm_up() * f64::from(tasks.count())
    };
    tasks.speculator.as_deref().is_some_and(warm) && tasks.running > 0 && tasks.unplaced() == 0
}

impl Engine<'_> {
    pub(super) fn watch_for_stragglers(&mut self, id: JobId) {
        for kind in [TaskKind::Map, TaskKind::Reduce] {
            let tasks = &mut self.jobs[id].tasks[kind];
            if is_racing(tasks) && !std::mem::replace(&mut tasks.review_set, true) {
                self.hardware.after(Duration::from_secs(1), Event::Speculate(id, kind));
            }
        }
    }

    pub(super) fn speculate(&mut self, id: JobId, kind: TaskKind) {
        let Some(job) = self.jobs.get_mut(id) else { return };
        job.tasks[kind].review_set = is_racing(&job.tasks[kind]);
        if !job.tasks[kind].review_set {
            return;
        }
        let (job, now) = (&self.jobs[id], self.now());
        let runner = |&id| {
            let attempt = &self.attempts[id];
            let (_, number) = attempt.task().filter(|_| attempt.is(kind))?;
            let task = &job.tasks[kind].list[number as usize];
            let has_backup = task.state == State::Lagging || task.live.len() > 1;
            (task.live[0] == id).then(|| Runner {
                task: number,
                node: attempt.node,
                age: now - attempt.start,
                progress: self.progress(id),
                has_backup,
            })
        };
        let runners: Vec<_> = job.attempts.iter().filter_map(runner).collect();
        let slots = self.books.total.count(job.sizes[ContainerKind::from(kind) as usize]);

        let tasks = &mut self.jobs[id].tasks[kind];
        let mean_duration =
            (tasks.spent.1 > 0).then(|| tasks.spent.0 * (1.0 / f64::from(tasks.spent.1)));
        let race = Race {
            tasks: tasks.count(),
            finished: tasks.done,
            mean_duration,
            runners: &runners,
            slots,
        };
        let Some(backups) = tasks.speculator.as_mut().map(|speculator| speculator.review(&race))
        else {
            return;
        };
        for &number in &backups.tasks {
            if !tasks
                .list
                .get(number as usize)
                .is_some_and(|task| task.state == State::Running && task.live.len() == 1)
            {
                let rule = format!(
                    "it backed up {kind} {number}, but only a running task without a backup may get one"
                );
                return self.refuse("speculator", self.model.speculation.name(), rule);
            }
            tasks.set_state(number, State::Lagging);
        }
        self.hardware
            .after(backups.again_in.max(Duration::from_millis(1)), Event::Speculate(id, kind));
        if !backups.tasks.is_empty() {
            self.refresh(id);
        }
    }
}
