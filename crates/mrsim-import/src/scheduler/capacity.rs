//! `capacity-scheduler.xml`: a flat list of queues in classic Hadoop, a tree in YARN.

use super::{Amount, Entry, JobOrder, Kind, Scheduler, Value};
use crate::{FileError, conf::Properties};

const YARN: &str = "yarn.scheduler.capacity.";
const CLASSIC: &str = "mapred.capacity-scheduler.";
/// Stands for a user limit that is turned off.
const MOST_FACTOR: f64 = 1e9;

pub(super) fn owns(key: &str) -> bool {
    key.starts_with(YARN) || key.starts_with(CLASSIC)
}

impl Scheduler {
    pub(crate) fn capacity(properties: &Properties) -> Result<Self, FileError> {
        let mut scheduler = Self::root_only(Some(Kind::Capacity));
        scheduler.yarn_queues(properties)?;
        if scheduler.entries.len() == 1 {
            scheduler.classic_queues(properties)?;
        }
        if scheduler.entries.len() == 1 {
            scheduler = Self::one_queue(Some(Kind::Capacity));
        }
        scheduler.capacity_options(properties)?;
        Ok(scheduler)
    }

    fn yarn_queues(&mut self, properties: &Properties) -> Result<(), FileError> {
        let prefix = |entry: &Entry| match entry.queue.parent {
            None => format!("{YARN}root."),
            Some(_) => format!("{YARN}root.{}.", entry.queue.name),
        };
        let mut parent = 0;
        while let Some(entry) = self.entries.get(parent) {
            let first = self.entries.len();
            if let Some((names, place)) = properties.literal(&(prefix(entry) + "queues")) {
                for name in list(names) {
                    self.child(parent, name, place)?;
                }
            }
            let mut weights = Vec::new();
            for entry in &mut self.entries[first..] {
                weights.push(describe(entry, properties, &prefix(entry), YARN)?);
            }
            let total: f64 = weights.iter().flatten().sum();
            for (entry, weight) in self.entries[first..].iter_mut().zip(weights) {
                let share =
                    weight.map(|weight| Amount::OfParent(weight / total.max(f64::MIN_POSITIVE)));
                entry.capacity = entry.capacity.or(share);
            }
            parent += 1;
        }
        Ok(())
    }

    fn classic_queues(&mut self, properties: &Properties) -> Result<(), FileError> {
        let prefix = format!("{CLASSIC}queue.");
        let names: Vec<_> = match properties.literal("mapred.queue.names") {
            Some((names, place)) => list(names).map(|name| (name, place)).collect(),
            None => properties
                .iter()
                .filter_map(|(key, it)| {
                    Some((key.strip_prefix(&prefix)?.rsplit_once('.')?.0, &it.place))
                })
                .collect(),
        };
        for (name, place) in names {
            let index = self.child(0, name, place)?;
            let (own, default) = (format!("{prefix}{name}."), format!("{CLASSIC}default-"));
            describe(&mut self.entries[index], properties, &own, &default)?;
        }
        Ok(())
    }

    fn capacity_options(&mut self, properties: &Properties) -> Result<(), FileError> {
        if let Some(delay) = Value::of(properties, &format!("{YARN}node-locality-delay"))? {
            let offers = delay.number(i32::MAX.into())?.unwrap_or(0.0);
            self.options.push(("node_locality_delay", offers.round().to_string()));
        }
        let monitor = Value::of(properties, "yarn.resourcemanager.scheduler.monitor.enable")?;
        if monitor.is_some_and(|flag| flag.is_true()) {
            self.options.push(("preemption", true.to_string()));
            let key = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill";
            if let Some(wait) = Value::of(properties, key)?
                && let Some(millis) = wait.number(1e12)?
            {
                self.options.push(("preemption_timeout", format!("{millis} ms")));
            }
        }
        Ok(())
    }
}

fn list(names: &str) -> impl Iterator<Item = &str> {
    names.split(',').map(str::trim).filter(|name| !name.is_empty())
}

/// Reads the keys with a queue's `own` prefix. Gives its weight, if its capacity is one, as in `3w`.
fn describe(
    entry: &mut Entry,
    properties: &Properties,
    own: &str,
    default: &str,
) -> Result<Option<f64>, FileError> {
    let get = |key: &str| Value::of(properties, &format!("{own}{key}"));
    let inherited = |key: &str| match get(key)? {
        None => Value::of(properties, &format!("{default}{key}")),
        value => Ok(value),
    };
    let queue = &mut entry.queue;
    if let Some(factor) = inherited("user-limit-factor")? {
        queue.user_limit_factor = factor.number(MOST_FACTOR)?.unwrap_or(MOST_FACTOR);
    }
    if let Some(percent) = inherited("minimum-user-limit-percent")? {
        queue.min_user_share = percent.number(100.0)?.unwrap_or(100.0) / 100.0;
    }
    // Despite its name this is a fraction, and sites that write 100 get no limit.
    if let Some(share) = inherited("maximum-am-resource-percent")? {
        queue.master_share = share.number(100.0)?.map(|share| share.min(1.0));
    }
    if let Some(policy) = get("ordering-policy")? {
        queue.order = (policy.text == "fair").then_some(JobOrder::Fair);
    }
    if let Some(max) = get("maximum-capacity")? {
        entry.max = amount(&max)?;
    }
    let Some(mut capacity) = get("capacity")?.or(get("guaranteed-capacity")?) else {
        return Ok(None);
    };
    if capacity.text.ends_with('w') {
        capacity.text.pop();
        return capacity.number(10_000.0);
    }
    entry.capacity = amount(&capacity)?;
    Ok(None)
}

fn amount(value: &Value) -> Result<Option<Amount>, FileError> {
    let refuse =
        || value.refuse("a percentage from 0 to 100, or resources such as [memory=4096,vcores=4]");
    if value.text.starts_with('[') {
        return match Amount::parse(&value.text).ok_or_else(refuse)? {
            Amount::OfCluster(share) => Ok(Some(Amount::OfParent(share.min(1.0)))),
            amount => Ok(Some(amount)),
        };
    }
    Ok(value.number(100.0).map_err(|_| refuse())?.map(|percent| Amount::OfParent(percent / 100.0)))
}
