//! Rumen traces: a JSON object for each job, with -1 for what is missing.
//!
//! One job can be most of a file, so its tasks go into the draft as they are read.

use std::io::{self, BufReader, Read};
use std::{cell::Cell, fmt};

use indexmap::IndexMap;
use mrsim_history::{Sides, TaskKind};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::draft::{AttemptId, Draft, Report, ending, time};
use super::stream::{MOST_PER_RECORD, Stream, too_long};
use crate::{FileError, Note, Place, conf::Configuration, json};

pub(super) fn read(stream: &mut Stream) -> Result<Vec<Draft>, FileError> {
    let (place, pending) = (Place::file(stream.file), Cell::new(0));
    let mut trace = Trace { jobs: Vec::new(), notes: Vec::new(), place: &place, pending: &pending };
    let mut source = Source { stream, pending: &pending, failure: None };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(&mut source));
    let mut outcome = Ok(());
    while outcome.is_ok() && json.end().is_err() {
        outcome = (&mut trace).deserialize(&mut json);
    }
    drop(json);
    match (source.failure, outcome) {
        (Some(failure), _) => return Err(failure),
        (None, Err(error)) if error.is_eof() => stream.is_cut_off = true,
        (None, Err(error)) => {
            let place = Place::line(stream.file, error.line() as u64);
            return Err(place.error(json::problem(&error, "a Rumen trace")));
        }
        (None, Ok(())) => {}
    }
    stream.notes.append(&mut trace.notes);
    Ok(trace.jobs)
}

/// The stream as a reader, which fails once a task or field has taken too much.
struct Source<'a, 'b> {
    stream: &'a mut Stream<'b>,
    pending: &'a Cell<u64>,
    failure: Option<FileError>,
}

impl Read for Source<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.pending.get() > MOST_PER_RECORD.0 {
            self.failure = Some(self.stream.place(0).error(too_long()));
        } else if self.failure.is_none() && self.stream.window().is_empty() {
            self.failure = self.stream.widen().err();
        }
        if self.failure.is_some() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let length = self.stream.window().read(buffer)?;
        self.stream.consume(length);
        self.pending.set(self.pending.get() + length as u64);
        Ok(length)
    }
}

struct Trace<'a> {
    jobs: Vec<Draft>,
    notes: Vec<Note>,
    place: &'a Place,
    /// The bytes read since the last whole task or job.
    pending: &'a Cell<u64>,
}

impl Trace<'_> {
    fn fields<'de, A: MapAccess<'de>>(
        &mut self,
        job: &mut Draft,
        mut map: A,
    ) -> Result<(), A::Error> {
        let count = |total: Option<i64>| u32::try_from(total?).ok();
        let text = |text: Option<String>| text.filter(|text| !text.is_empty());
        let mut listed = Sides::<Option<u32>>::default();
        while let Some(key) = map.next_key::<String>()? {
            let pending = self.pending;
            match key.as_str() {
                "jobID" => job.id = text(map.next_value()?),
                "jobName" => job.name = text(map.next_value()?),
                "user" => job.user = text(map.next_value()?),
                "queue" => job.queue = text(map.next_value()?),
                "outcome" => job.status = text(map.next_value()?).as_deref().and_then(ending),
                "submitTime" => job.submit = time(map.next_value()?),
                "launchTime" => job.launch = time(map.next_value()?),
                "finishTime" => job.finish = time(map.next_value()?),
                "totalMaps" => job.tasks.map = count(map.next_value()?),
                "totalReduces" => job.tasks.reduce = count(map.next_value()?),
                "mapTasks" => listed.map = Some(map.next_value_seed(Tasks { job, pending })?),
                "reduceTasks" => listed.reduce = Some(map.next_value_seed(Tasks { job, pending })?),
                "jobProperties" => job.configuration = self.configuration(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        for kind in [TaskKind::Map, TaskKind::Reduce] {
            job.tasks[kind] = job.tasks[kind].or(listed[kind]);
        }
        Ok(())
    }

    fn configuration(
        &mut self,
        properties: Option<IndexMap<String, Value>>,
    ) -> Option<Configuration> {
        let properties = properties.filter(|properties| !properties.is_empty())?;
        let pairs = properties.into_iter().filter_map(|(name, value)| match value {
            Value::String(text) => Some((name, text)),
            Value::Number(_) | Value::Bool(_) => Some((name, value.to_string())),
            _ => None,
        });
        super::usable(Configuration::from_pairs(pairs, self.place), &mut self.notes)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Trace<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Trace<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a job, or a list of jobs")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        // The job is kept even if the file ends inside it.
        let mut job = Draft::default();
        let outcome = self.fields(&mut job, map);
        if job.has_begun() {
            self.jobs.push(job);
            self.pending.set(0);
        }
        outcome
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut jobs: A) -> Result<(), A::Error> {
        while jobs.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }
}

/// Adds a list of tasks to a job, and counts them.
struct Tasks<'a> {
    job: &'a mut Draft,
    pending: &'a Cell<u64>,
}

impl<'de> DeserializeSeed<'de> for Tasks<'_> {
    type Value = u32;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u32, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Tasks<'_> {
    type Value = u32;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of tasks")
    }

    fn visit_unit<E>(self) -> Result<u32, E> {
        Ok(0)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tasks: A) -> Result<u32, A::Error> {
        let mut count = 0_u32;
        while let Some(task) = tasks.next_element::<Task>()? {
            if let Some(id) = &task.id {
                self.job.split(id, task.preferred_locations.iter().flatten().map(Location::path));
                self.pending.set(0);
            }
            task.attempts.iter().flatten().for_each(|attempt| attempt.apply(self.job));
            count = count.saturating_add(1);
        }
        Ok(count)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    #[serde(rename = "taskID")]
    id: Option<String>,
    preferred_locations: Option<Vec<Location>>,
    attempts: Option<Vec<Attempt>>,
}

#[derive(Deserialize)]
struct Location {
    layers: Vec<String>,
}

impl Location {
    fn path(&self) -> String {
        format!("/{}", self.layers.join("/"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    cumulative_cpu_usage: Option<i64>,
}

macro_rules! attempt {
    ($($field:ident => $counter:literal,)*) => {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Attempt {
            #[serde(rename = "attemptID")]
            id: Option<String>,
            result: Option<String>,
            host_name: Option<String>,
            start_time: Option<i64>,
            shuffle_finished: Option<i64>,
            sort_finished: Option<i64>,
            finish_time: Option<i64>,
            resource_usage_metrics: Option<Usage>,
            $($field: Option<i64>,)*
        }

        impl Attempt {
            fn counters(&self) -> impl Iterator<Item = (&str, i64)> {
                let cpu = self.resource_usage_metrics.as_ref().and_then(|it| it.cumulative_cpu_usage);
                let counters = [$(($counter, self.$field),)* ("CPU_MILLISECONDS", cpu)];
                counters.into_iter().filter_map(|(name, value)| Some((name, value?)))
            }
        }
    };
}

attempt! {
    hdfs_bytes_read => "HDFS_BYTES_READ",
    hdfs_bytes_written => "HDFS_BYTES_WRITTEN",
    file_bytes_read => "FILE_BYTES_READ",
    file_bytes_written => "FILE_BYTES_WRITTEN",
    map_input_bytes => "MAP_INPUT_BYTES",
    map_input_records => "MAP_INPUT_RECORDS",
    map_output_bytes => "MAP_OUTPUT_BYTES",
    map_output_records => "MAP_OUTPUT_RECORDS",
    combine_input_records => "COMBINE_INPUT_RECORDS",
    reduce_input_groups => "REDUCE_INPUT_GROUPS",
    reduce_input_records => "REDUCE_INPUT_RECORDS",
    reduce_shuffle_bytes => "REDUCE_SHUFFLE_BYTES",
    reduce_output_records => "REDUCE_OUTPUT_RECORDS",
    spilled_records => "SPILLED_RECORDS",
}

impl Attempt {
    fn apply(&self, job: &mut Draft) {
        let Some(id) = self.id.as_deref().and_then(AttemptId::parse) else { return };
        let report = Report {
            start: self.start_time,
            shuffle_end: self.shuffle_finished,
            sort_end: self.sort_finished,
            finish: self.finish_time,
            host: self.host_name.as_deref(),
            ending: self.result.as_deref().and_then(ending),
            ..Report::default()
        };
        job.report(id, report, self.counters());
    }
}
