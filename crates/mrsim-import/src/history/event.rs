//! The events of a `.jhist` file, as far as they matter, in the shape of any version of Hadoop.

use std::{borrow::Cow, fmt, marker::PhantomData};

use mrsim_history::{Locality, Sides, Status, TaskKind};
use mrsim_units::Bytes;
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::draft::{AttemptId, Draft, Report, ending, time, update};

#[derive(Deserialize)]
pub(super) struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow, deserialize_with = "branch")]
    event: Fields<'a>,
}

/// The fields of all kinds of event together.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Fields<'a> {
    jobid: Text<'a>,
    job_name: Text<'a>,
    user_name: Text<'a>,
    job_queue_name: Text<'a>,
    job_status: Text<'a>,
    diagnostics: Text<'a>,
    submit_time: Option<i64>,
    launch_time: Option<i64>,
    total_maps: Option<i64>,
    total_reduces: Option<i64>,
    uberized: Option<bool>,
    total_counters: Option<Counters<'a>>,
    node_manager_host: Text<'a>,
    taskid: Text<'a>,
    task_type: Text<'a>,
    split_locations: Text<'a>,
    attempt_id: Text<'a>,
    start_time: Option<i64>,
    shuffle_finish_time: Option<i64>,
    sort_finish_time: Option<i64>,
    finish_time: Option<i64>,
    tracker_name: Text<'a>,
    hostname: Text<'a>,
    rackname: Text<'a>,
    locality: Text<'a>,
    avataar: Text<'a>,
    status: Text<'a>,
    error: Text<'a>,
    counters: Option<Counters<'a>>,
}

impl Event<'_> {
    pub(super) fn apply(&self, job: &mut Draft) {
        let fields = &self.event;
        match &*self.kind {
            "AM_STARTED" => job.master(fields.node_manager_host.get(), fields.start_time),
            kind if kind.starts_with("JOB_") => fields.of_job(kind, job),
            _ if matches!(fields.task_type.get(), Some("JOB_SETUP" | "JOB_CLEANUP")) => {}
            "TASK_STARTED" => {
                if let (Some(task), Some(hosts)) =
                    (fields.taskid.get(), fields.split_locations.get())
                {
                    job.split(task, hosts.split(','));
                }
            }
            kind => {
                if let Some(("MAP" | "REDUCE", step)) = kind.split_once("_ATTEMPT_") {
                    fields.of_attempt(step, job);
                }
            }
        }
    }
}

impl Fields<'_> {
    fn of_job(&self, kind: &str, job: &mut Draft) {
        update(&mut job.id, self.jobid.get());
        update(&mut job.name, self.job_name.get());
        update(&mut job.user, self.user_name.get());
        update(&mut job.queue, self.job_queue_name.get());
        update(&mut job.reason, self.diagnostics.get().and_then(|text| text.trim().lines().next()));
        job.submit = time(self.submit_time).or(job.submit);
        job.launch = time(self.launch_time).or(job.launch);
        job.finish = time(self.finish_time).or(job.finish);
        job.uber = self.uberized.unwrap_or(job.uber);
        let count = |total: Option<i64>| u32::try_from(total?).ok();
        job.tasks.map = count(self.total_maps).or(job.tasks.map);
        job.tasks.reduce = count(self.total_reduces).or(job.tasks.reduce);
        match kind {
            "JOB_FINISHED" => {
                job.status = Some(Status::Succeeded);
                job.containers = self.total_counters.as_ref().and_then(Counters::containers);
            }
            // Old versions write a killed job as JOB_FAILED, with the truth in its status.
            "JOB_FAILED" | "JOB_KILLED" | "JOB_ERROR" => {
                job.status = self.job_status.get().and_then(ending).or(ending(&kind[4..]));
            }
            _ => {}
        }
    }

    fn of_attempt(&self, step: &str, job: &mut Draft) {
        let Some(id) = self.attempt_id.get().and_then(AttemptId::parse) else { return };
        let report = Report {
            start: self.start_time,
            shuffle_end: self.shuffle_finish_time,
            sort_end: self.sort_finish_time,
            finish: self.finish_time,
            tracker: self.tracker_name.get(),
            host: self.hostname.get(),
            rack: self.rackname.get(),
            ending: match step {
                "FINISHED" => Some(Status::Succeeded),
                _ => self.status.get().and_then(ending).or(ending(step)),
            },
            error: self.error.get(),
        };
        job.marks_backups |= self.avataar.get().is_some();
        let attempt = job.report(id, report, self.counters.iter().flat_map(Counters::all));
        attempt.backup |= self.avataar.get() == Some("SPECULATIVE");
        attempt.locality = match self.locality.get().filter(|_| attempt.kind == TaskKind::Map) {
            Some("NODE_LOCAL") => Some(Locality::Node),
            Some("RACK_LOCAL") => Some(Locality::Rack),
            Some("OFF_SWITCH") => Some(Locality::Remote),
            _ => attempt.locality,
        };
    }
}

#[derive(Deserialize)]
struct Counters<'a> {
    #[serde(borrow, default)]
    groups: Vec<Group<'a>>,
    /// Where they are a union's branch.
    #[serde(
        borrow,
        rename = "JhCounters",
        alias = "org.apache.hadoop.mapreduce.jobhistory.JhCounters"
    )]
    wrapped: Option<Box<Counters<'a>>>,
}

#[derive(Deserialize)]
struct Group<'a> {
    #[serde(borrow)]
    counts: Vec<Count<'a>>,
}

#[derive(Deserialize)]
struct Count<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    value: i64,
}

impl Counters<'_> {
    fn all(&self) -> impl Iterator<Item = (&str, i64)> {
        let groups = &self.wrapped.as_deref().unwrap_or(self).groups;
        groups.iter().flat_map(|group| &group.counts).map(|count| (&*count.name, count.value))
    }

    /// A job's memory-time over its time is the memory that its tasks asked for.
    fn containers(&self) -> Option<Sides<Bytes>> {
        let value = |wanted| Some(self.all().find(|&(name, _)| name == wanted)?.1);
        let size = |memory_time, time| {
            let mib = u32::try_from(value(memory_time)?.checked_div(value(time)?)?).ok()?;
            (mib > 0).then(|| Bytes::mib(mib.into()))
        };
        let map = size("MB_MILLIS_MAPS", "MILLIS_MAPS")?;
        Some(Sides { map, reduce: size("MB_MILLIS_REDUCES", "MILLIS_REDUCES").unwrap_or(map) })
    }
}

/// A string that may be absent, null, or a union's branch.
#[derive(Default)]
struct Text<'a>(Option<Cow<'a, str>>);

impl Text<'_> {
    fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Text(None))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Text(Some(text.into())))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Text(Some(text.to_owned().into())))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Branch(PhantomData).visit_map(map)
    }
}

/// Avro writes a union as an object whose one key names the branch.
fn branch<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_map(Branch(PhantomData))
}

struct Branch<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Branch<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a union")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let entry = map.next_entry::<IgnoredAny, T>()?;
        entry.map(|(_, value)| value).ok_or_else(|| de::Error::invalid_length(0, &self))
    }
}
