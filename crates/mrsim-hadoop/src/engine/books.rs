//! Running totals of what is offered, held and wanted, so that no scheduler has to add them up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use mrsim_history::Sides;
use mrsim_tasks::{Era, Priority};
use mrsim_units::Time;

use super::JobRun;
use crate::schedule::{ContainerKind, QueueId, Room, Supply};
use crate::{JobId, Model};

/// A job's place in line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    priority: Reverse<Priority>,
    submitted: Time,
    pub job: JobId,
}

impl Place {
    pub(crate) fn of(job: &JobRun) -> Self {
        let priority = Reverse(job.job.settings.priority);
        Self { priority, submitted: job.record.submit, job: job.id }
    }
}

fn include<T: Ord>(set: &mut BTreeSet<T>, item: T, included: bool) {
    let _ = if included { set.insert(item) } else { set.remove(&item) };
}

/// A queue's totals, which include its descendants'. Arrays are by [`Supply::index`].
#[derive(Default)]
pub(crate) struct QueueBook {
    parent: Option<QueueId>,
    pub children: Vec<QueueId>,
    pub guarantee: f64,
    pub max: f64,
    pub held: Room,
    /// What ApplicationMasters hold or have reserved.
    pub masters: Room,
    pub wanted: Room,
    pub waiting: [BTreeSet<Place>; 2],
    /// YARN: the waiting jobs, but of those that are alike in [`Books::newcomers`] only the first.
    pub contenders: BTreeSet<Place>,
    pub waiting_children: [BTreeSet<QueueId>; 2],
    pub waiting_users: u32,
}

/// One user's jobs in one queue.
#[derive(Default, Clone)]
pub(crate) struct Account {
    pub held: Room,
    pub for_tasks: Room,
    waiting_jobs: u32,
}

/// How many there are of each size.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<Room, u32>);

impl Tally {
    /// Returns whether it is the first of its size.
    pub(super) fn add(&mut self, room: Room) -> bool {
        let count = self.0.entry(room).or_default();
        *count += 1;
        *count == 1
    }

    pub(super) fn remove(&mut self, room: Room) {
        match self.0.get_mut(&room) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.0.remove(&room)),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Room, u32)> {
        self.0.iter().map(|(&room, &count)| (room, count))
    }
}

pub(crate) struct Books {
    era: Era,
    /// The workers that the master counts on, and what they offer.
    pub nodes: u32,
    pub total: Room,
    pub(super) rooms: Tally,
    /// YARN: the free room of each worker that is not reserved.
    pub(super) vacancies: Tally,
    /// The size of each kind of container that each job wants.
    pub(super) wanted_sizes: Tally,
    /// The jobs that want an ApplicationMaster and have reserved no node, by account and its size.
    newcomers: BTreeMap<(usize, Room), BTreeSet<Place>>,
    pub queues: Vec<QueueBook>,
    pub accounts: Vec<Account>,
    /// By job.
    pub(super) account_of: Vec<usize>,
    pub unfinished: Sides<u64>,
    pub maps: u64,
}

impl Books {
    pub(super) fn new(model: &Model) -> Self {
        let book = |queue: &crate::schedule::Queue| QueueBook {
            parent: queue.parent,
            guarantee: 1.0,
            max: 1.0,
            ..QueueBook::default()
        };
        let mut queues: Vec<_> = model.queues.iter().map(book).collect();
        for (queue, id) in model.queues.iter().zip(0..) {
            queue
                .parent
                .into_iter()
                .for_each(|parent| queues[parent.index()].children.push(QueueId(id)));
        }
        for parent in 0..queues.len() {
            let children = queues[parent].children.clone();
            let given = children.iter().filter_map(|child| model.queues[child.index()].capacity);
            let rest = (1.0 - given.clone().sum::<f64>()).max(0.0)
                / (children.len() - given.count()) as f64;
            for child in children.iter().map(|child| child.index()) {
                queues[child].guarantee =
                    queues[parent].guarantee * model.queues[child].capacity.unwrap_or(rest);
                queues[child].max = queues[parent].max * model.queues[child].max;
            }
        }
        let mut names = indexmap::IndexSet::new();
        let account_of =
            model.jobs.iter().map(|job| names.insert_full((job.queue, &job.user)).0).collect();
        let (rooms, vacancies, wanted_sizes, unfinished) = Default::default();
        let (era, accounts) = (model.cluster.era, vec![Account::default(); names.len()]);
        Self {
            era,
            nodes: 0,
            total: Room::NONE,
            rooms,
            vacancies,
            wanted_sizes,
            newcomers: BTreeMap::new(),
            queues,
            accounts,
            account_of,
            unfinished,
            maps: 0,
        }
    }

    /// Visits a queue and then each of its ancestors.
    pub(super) fn upwards(&mut self, queue: QueueId, mut visit: impl FnMut(&mut QueueBook)) {
        let mut next = Some(queue);
        while let Some(id) = next {
            visit(&mut self.queues[id.index()]);
            next = self.queues[id.index()].parent;
        }
    }

    /// How much more a queue may hold, if it or an ancestor has a maximum.
    pub(crate) fn room_under_maximum(&self, queue: QueueId) -> Option<Room> {
        let lineage = std::iter::successors(Some(&self.queues[queue.index()]), |book| {
            Some(&self.queues[book.parent?.index()])
        });
        lineage
            .take_while(|book| book.max < 1.0)
            .map(|book| self.total.scaled(book.max) - book.held)
            .reduce(Room::least)
    }

    /// How many workers could hold a container of this size.
    pub(super) fn nodes_for(&self, size: Room) -> u32 {
        self.rooms.iter().filter(|(room, _)| room.holds(size)).map(|(_, count)| count).sum()
    }

    /// Adds a container to what a job holds, or takes one away.
    pub(super) fn hold(
        &mut self,
        job: &mut JobRun,
        kind: ContainerKind,
        size: Room,
        change: fn(Room, Room) -> Room,
    ) {
        let (of_master, of_task) =
            if kind == ContainerKind::Master { (size, Room::NONE) } else { (Room::NONE, size) };
        job.held = change(job.held, size);
        let account = &mut self.accounts[job.account];
        (account.held, account.for_tasks) =
            (change(account.held, size), change(account.for_tasks, of_task));
        self.upwards(job.queue, |book| {
            (book.held, book.masters) = (change(book.held, size), change(book.masters, of_master))
        });
    }

    /// Records what a job wants now. Returns whether nobody wanted one of these sizes before.
    pub(super) fn want(&mut self, job: &mut JobRun, wants: [u32; 3]) -> bool {
        let before = std::mem::replace(&mut job.wants, wants);
        let mut new_size = false;
        for kind in (0..3).filter(|&kind| before[kind] != wants[kind]) {
            let size = job.sizes[kind];
            self.upwards(job.queue, |book| {
                book.wanted = book.wanted + size * wants[kind] - size * before[kind]
            });
            match (before[kind], wants[kind]) {
                (0, _) => new_size |= self.wanted_sizes.add(size),
                (_, 0) => self.wanted_sizes.remove(size),
                _ => {}
            }
        }
        for &supply in Supply::of(self.era) {
            let waits = |wants: [u32; 3]| {
                ContainerKind::ALL
                    .into_iter()
                    .any(|kind| supply.serves(kind) && wants[kind as usize] > 0)
            };
            if waits(before) != waits(wants) {
                self.line_up(job, supply.index(), waits(wants));
            }
        }
        if self.era == Era::Yarn
            && (before[0] != wants[0] || (before == [0; 3]) != (wants == [0; 3]))
        {
            self.enter_contest(job);
        }
        let account = &mut self.accounts[job.account];
        let user_waited = account.waiting_jobs > 0;
        account.waiting_jobs =
            account.waiting_jobs + u32::from(wants != [0; 3]) - u32::from(before != [0; 3]);
        let users = &mut self.queues[job.queue.index()].waiting_users;
        *users = *users + u32::from(account.waiting_jobs > 0) - u32::from(user_waited);
        new_size
    }

    /// Brings the contenders up to date with what a job wants and has reserved.
    pub(super) fn enter_contest(&mut self, job: &JobRun) {
        const MASTER: usize = ContainerKind::Master as usize;
        let is_new = job.wants[MASTER] > 0 && job.reserved[MASTER].is_empty();
        let alike = self.newcomers.entry((job.account, job.sizes[MASTER])).or_default();
        let (place, first_before) = (Place::of(job), alike.first().copied());
        include(alike, place, is_new);
        let first = alike.first().copied();
        self.upwards(job.queue, |book| {
            first_before.map(|place| book.contenders.remove(&place));
            include(&mut book.contenders, place, job.wants != [0; 3] && !is_new);
            book.contenders.extend(first);
        });
    }

    fn line_up(&mut self, job: &JobRun, supply: usize, waits: bool) {
        let place = Place::of(job);
        let (mut id, mut child) = (job.queue, None);
        self.upwards(job.queue, |book| {
            include(&mut book.waiting[supply], place, waits);
            if let Some((child, child_waits)) =
                child.replace((id, !book.waiting[supply].is_empty()))
            {
                include(&mut book.waiting_children[supply], child, child_waits);
            }
            id = book.parent.unwrap_or(id);
        });
    }
}
