//! A job's tasks of one kind: which wait, and which of them a node should get.

use std::collections::BTreeSet;

use mrsim_history::Locality;
use mrsim_tasks::TaskKind;
use mrsim_units::Duration;
use smallvec::SmallVec;

use super::places::{Places, Stack};
use super::{AttemptId, Engine, JobRun};
use crate::NodeId;
use crate::schedule::ContainerKind;
use crate::speculation::Speculator;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    /// It waits for a container near its input.
    #[default]
    Fresh,
    /// It has failed, and waits for any container.
    Retry,
    Running,
    /// It runs, and a backup waits.
    Lagging,
    Done,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Task {
    pub state: State,
    /// Oldest first.
    pub live: SmallVec<[AttemptId; 2]>,
    pub attempts: u32,
    pub failures: u32,
    /// Whether it has succeeded before, so that its counters are in.
    pub counted: bool,
}

pub(crate) struct Choice {
    pub task: u32,
    /// For a map that would rather be near its input, how near it is.
    pub locality: Option<Locality>,
}

pub(crate) struct Tasks {
    pub(super) list: Vec<Task>,
    fresh: Stack,
    pub(super) places: Option<Places>,
    retries: Vec<u32>,
    backups: Vec<u32>,
    pub(super) failed_on: BTreeSet<(u32, NodeId)>,
    pub(super) done: u32,
    /// Attempts, not tasks.
    pub(super) running: u32,
    /// How long the successes took together, and how many they were.
    pub(super) spent: (Duration, u32),
    pub(super) longest: Duration,
    pub(super) speculator: Option<Box<dyn Speculator>>,
    pub(super) review_set: bool,
}

impl Tasks {
    pub(super) fn new(
        count: u32,
        places: Option<Places>,
        speculator: Option<Box<dyn Speculator>>,
    ) -> Self {
        let (fresh, retries, backups, failed_on, spent, longest) = Default::default();
        let list = vec![Task::default(); count as usize];
        let mut tasks = Self {
            list,
            fresh,
            places,
            retries,
            backups,
            failed_on,
            done: 0,
            running: 0,
            spent,
            longest,
            speculator,
            review_set: false,
        };
        (0..count).rev().for_each(|task| tasks.enter(task, State::Fresh));
        tasks
    }

    pub(super) fn count(&self) -> u32 {
        self.list.len() as u32
    }

    pub(crate) fn unfinished(&self) -> u32 {
        self.count() - self.done
    }

    /// Tasks that have no attempt running.
    pub(super) fn unplaced(&self) -> u32 {
        self.fresh.len() + self.retries.len() as u32
    }

    /// The containers that it could use.
    pub(super) fn waiting(&self) -> u32 {
        self.unplaced() + self.backups.len() as u32
    }

    pub(crate) fn has_retries(&self) -> bool {
        !self.retries.is_empty()
    }

    pub(crate) fn places_wanted(&self) -> (u32, u32) {
        self.places.as_ref().map_or((0, 0), |places| places.wanted.into())
    }

    /// Any task that has no attempt running.
    pub(super) fn any_unplaced(&self) -> Option<u32> {
        self.retries.first().copied().or(self.fresh.top())
    }

    /// Moves a task to another state, and so to another list.
    pub(super) fn set_state(&mut self, task: u32, state: State) {
        match std::mem::replace(&mut self.list[task as usize].state, state) {
            State::Fresh => {
                let waits = |task: u32| self.list[task as usize].state == State::Fresh;
                self.fresh.remove_one(waits);
                self.places
                    .iter_mut()
                    .for_each(|places| places.update(task, |stack| stack.remove_one(waits)));
            }
            State::Retry => self.retries.retain(|&other| other != task),
            State::Lagging => self.backups.retain(|&other| other != task),
            State::Done => self.done -= 1,
            State::Running => {}
        }
        self.enter(task, state);
    }

    fn enter(&mut self, task: u32, state: State) {
        match state {
            State::Fresh => {
                self.fresh.push(task);
                self.places
                    .iter_mut()
                    .for_each(|places| places.update(task, |stack| stack.push(task)));
            }
            State::Retry => self.retries.push(task),
            State::Lagging => self.backups.push(task),
            State::Done => self.done += 1,
            State::Running => {}
        }
    }
}

impl Engine<'_> {
    /// The task that a job would run on a node: a failed one, the nearest, or a backup.
    pub(crate) fn choose_task(&self, job: &JobRun, kind: TaskKind, node: NodeId) -> Option<Choice> {
        let (tasks, topology) = (&job.tasks[kind], &self.model.cluster.topology);
        // A node is avoided only while others are left that could do the work.
        let others_left = |avoided: usize| {
            avoided < self.books.nodes_for(job.sizes[ContainerKind::from(kind) as usize]) as usize
        };
        let heeded = (job.blacklist.len() as f64)
            < job.job.settings.blacklist_limit * f64::from(self.books.nodes);
        if job.blacklist.contains(&node) && heeded && others_left(job.blacklist.len()) {
            return None;
        }
        let failed_here = |task: u32| tasks.failed_on.contains(&(task, node));
        let avoids = |task: u32| {
            failed_here(task)
                && others_left(tasks.list[task as usize].failures as usize + job.blacklist.len())
        };
        if let Some(&task) = tasks.retries.iter().find(|&&task| !avoids(task)) {
            return Some(Choice { task, locality: None });
        }
        if let Some(task) = tasks.fresh.top() {
            let nearest = tasks
                .places
                .as_ref()
                .map(|places| places.nearest(node, topology).unwrap_or((task, Locality::Remote)));
            return Some(nearest.map_or(Choice { task, locality: None }, |(task, locality)| {
                Choice { task, locality: Some(locality) }
            }));
        }
        let runs_here = |task: u32| {
            tasks.list[task as usize]
                .live
                .iter()
                .any(|&attempt| self.attempts[attempt].node == node)
        };
        let &task = tasks.backups.iter().find(|&&task| !runs_here(task) && !failed_here(task))?;
        tasks.speculator.as_ref()?.accepts(node).then_some(Choice { task, locality: None })
    }
}
