//! The tree of queues.

use mrsim_hadoop::Model;
use mrsim_hadoop::schedule::{Queue, QueueId};
use mrsim_import::scheduler::MOST_QUEUES;

use super::{Builder, set};
use crate::Error;
use crate::at::At;
use crate::format::{ByName, QueueTable};

impl Builder<'_> {
    pub(super) fn add_queues(&self, model: &mut Model) -> Result<(), Error> {
        let from_files = self.site.queues(&model.cluster);
        // A lone queue in the files is only Hadoop's default, which the scenario's own replace.
        if !self.file.queues.is_empty() && from_files.len() <= 2 {
            let keeps = |queue: &&Queue| self.file.queues.contains_key(&queue.name);
            model.queues.truncate(1);
            model.queues.extend(from_files.iter().skip(1).filter(keeps).cloned());
        } else if from_files.len() > 1 {
            model.queues = from_files;
        }
        self.add_children(&mut model.queues, QueueId::ROOT, &self.file.queues, &At::of(["queues"]))
    }

    fn add_children(
        &self,
        queues: &mut Vec<Queue>,
        parent: QueueId,
        tables: &ByName<QueueTable>,
        at: &At,
    ) -> Result<(), Error> {
        if queues.len().max(tables.len()) > MOST_QUEUES {
            return self.fail(
                at,
                format!("this makes more queues than the limit of {MOST_QUEUES}; use fewer"),
            );
        }
        let mut guaranteed = 0.0;
        for (name, table) in tables {
            let full_name = if parent == QueueId::ROOT {
                name.clone()
            } else {
                format!("{}.{name}", queues[parent.index()].name)
            };
            let known =
                queues.iter().position(|it| it.parent == Some(parent) && it.name == full_name);
            let id = QueueId(known.unwrap_or(queues.len()) as u32);
            queues.extend(known.is_none().then(|| Queue::new(full_name, Some(parent))));
            let queue = &mut queues[id.index()];
            set(&mut queue.max, table.max, |share| share.0.0);
            set(&mut queue.capacity, table.capacity, |share| Some(share.0));
            set(&mut queue.user_limit_factor, table.user_limit_factor, |factor| factor.0.0);
            set(&mut queue.min_user_share, table.min_user_share, |share| share.0);
            set(&mut queue.weight, table.weight, |weight| weight.0.0);
            set(&mut queue.min_share, table.min_share, |share| share.0);
            set(&mut queue.master_share, table.master_share, |share| Some(share.0));
            set(&mut queue.order, table.order, |order| Some(order.0));
            guaranteed += queue.capacity.unwrap_or(0.0);
            if guaranteed > 1.0 + 1e-9 {
                return self.fail(
                    &at.key(name).key("capacity"),
                    "this and its siblings' capacities add up to more than 1; lower some",
                );
            }
            self.add_children(queues, id, &table.queues, &at.key(name).key("queues"))?;
        }
        Ok(())
    }

    /// The queue of a job: by its full name, or by its own if no other queue has that.
    pub(super) fn queue(
        &self,
        at: &At,
        name: Option<&str>,
        queues: &[Queue],
    ) -> Result<QueueId, Error> {
        let named =
            || queues.iter().zip(0..).skip(1).map(|(queue, id)| (queue.name.as_str(), QueueId(id)));
        let of_site =
            self.site.queue.as_deref().filter(|&of_site| named().any(|it| it.0 == of_site));
        let wanted = match name.or(of_site) {
            Some(name) => name.strip_prefix("root.").unwrap_or(name),
            None if queues.len() == 2 => return Ok(QueueId::DEFAULT),
            None if named().any(|(name, _)| name == "default") => "default",
            None => {
                return self.fail(
                    at,
                    "the scenario has queues but none called `default`; give the job a `queue`",
                );
            }
        };
        let mut by_own_name = named().filter(|(name, _)| name.rsplit('.').next() == Some(wanted));
        match (by_own_name.next(), by_own_name.next()) {
            (Some((_, id)), None) => Ok(id),
            _ => self.pick(at, "queue", wanted, named()),
        }
    }
}
