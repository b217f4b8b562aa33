//! Jobs from SWIM, Rumen and SLS traces.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use mrsim_hadoop::schedule::QueueId;
use mrsim_hadoop::{Model, NodeId, Submission};
use mrsim_import::{swim, trace};
use mrsim_tasks::Job;
use mrsim_units::{Bytes, Duration};

use super::cluster::Hosts;
use super::reduces::{BY_TRACE, settle_reduces};
use super::{Builder, set};
use crate::Error;
use crate::at::At;
use crate::format::{JobTable, MOST_JOBS, TraceFormat, TraceTable};

const MOST_TRACE_TEXT: Bytes = Bytes::mib(256);

impl TraceTable {
    fn most_jobs(&self) -> usize {
        self.limit.map_or(usize::MAX, |limit| limit.0 as usize)
    }

    fn scaled(&self, submit: Duration) -> Duration {
        submit * self.time_scale.map_or(1.0, |scale| scale.0)
    }
}

impl Builder<'_> {
    pub(super) fn add_trace(
        &mut self,
        name: &str,
        trace: &TraceTable,
        model: &mut Model,
        hosts: &Hosts,
    ) -> Result<(), Error> {
        let (at, path) = (At::of(["traces", name]), self.source.resolve(&trace.path));
        let format = trace.format.map(|format| format.0);
        if path.exists() && matches!(format, Some(TraceFormat::Rumen | TraceFormat::Sls)) {
            return self.add_replay(name, trace, &path, model, hosts);
        }
        let text = mrsim_import::read_text(&path, MOST_TRACE_TEXT)
            .or_else(|error| self.fail(&at.key("path"), format!("{} {error}", path.display())))?;
        if format.is_none() && text.trim_start().starts_with('{') {
            return self.add_replay(name, trace, &path, model, hosts);
        }
        // One more than the limit shows that the trace is over it.
        let rows =
            swim::parse(&text, trace.most_jobs().min(MOST_JOBS as usize + 1)).map_err(|error| {
                Error::from_place(error.problem, format!("{}:{}", path.display(), error.line))
            })?;
        self.check_room_for(&at, rows.len(), model)?;

        let mut rule = swim::Rule::default();
        set(&mut rule.most_per_map, trace.most_per_map, |size| size.0);
        set(&mut rule.per_reduce, trace.per_reduce, |size| size.0);
        set(&mut rule.most_reduces, trace.most_reduces, |count| count.0);
        let template =
            self.submission(&at.key("job"), name, &trace.job, Some(BY_TRACE), model, hosts)?;
        model.jobs.extend(rows.iter().map(|row| {
            let mut job =
                Job { name: format!("{name}.{}", row.name), ..rule.job(row, &template.job) };
            if template.job.settings.reduces != BY_TRACE && job.settings.reduces > 0 {
                job.settings.reduces = template.job.settings.reduces;
            }
            settle_reduces(&mut job, &trace.job, &model.cluster);
            let at = template.at + trace.scaled(row.submit);
            Submission { job: Arc::new(job), at, ..template.clone() }
        }));
        Ok(())
    }

    /// Jobs whose tasks compute for the recorded times, on the first kind of node.
    fn add_replay(
        &mut self,
        name: &str,
        table: &TraceTable,
        path: &Path,
        model: &mut Model,
        hosts: &Hosts,
    ) -> Result<(), Error> {
        let (at, mut trace) = (At::of(["traces", name, "job"]), trace::read(path)?);
        trace.jobs.truncate(table.most_jobs());
        self.check_room_for(&At::of(["traces", name]), trace.jobs.len(), model)?;
        self.inputs.append(&mut trace.files);
        self.notes.extend(trace.notes.iter().map(ToString::to_string));

        let queues = &model.queues;
        let parents: BTreeSet<_> = queues.iter().filter_map(|queue| queue.parent).collect();
        let is_leaf = |id: &QueueId| !parents.contains(id);
        let fallback = (self.queue(&at, None, queues).ok().filter(is_leaf))
            .or_else(|| (1..queues.len() as u32).map(QueueId).find(is_leaf))
            .map(|id| queues[id.index()].name.clone());
        let given = JobTable { queue: table.job.queue.clone().or(fallback), ..table.job.clone() };
        let template = self.submission(&at, name, &given, None, model, hosts)?;
        let outrank = self.layers()?.with_job(&at, &given, None)?.over_traced();
        let clock = model.cluster.kind_of(NodeId(0)).clock;

        // Looked up once each, since a miss costs a search for a suggestion.
        let named: BTreeSet<_> = trace.jobs.iter().filter_map(|job| job.queue.as_ref()).collect();
        let found = |name: &String| self.queue(&at, Some(name), queues).ok().filter(is_leaf);
        let (named, own_queue) = (named.into_iter(), table.job.queue.is_some());
        let named: Vec<_> = named.filter(|_| !own_queue).map(|name| (name, found(name))).collect();
        if let Some((missing, _)) = named.iter().find(|it| it.1.is_none() && it.0 != "default") {
            let instead = &queues[template.queue.index()].name;
            self.notes.insert(format!(
                "traces.{name}: jobs of queues that the scenario lacks, such as {missing:?}, go to {instead:?}"
            ));
        }
        for traced in &trace.jobs {
            let mut job = traced.job(&template.job, clock);
            job.name = format!("{name}.{}", traced.name);
            outrank(&mut job.settings);
            settle_reduces(&mut job, &given, &model.cluster);
            let place = named.binary_search_by_key(&traced.queue.as_ref(), |it| Some(it.0));
            let user = given
                .user
                .as_ref()
                .map(|user| &user.0)
                .or(traced.user.as_ref())
                .unwrap_or(&template.user);
            model.jobs.push(Submission {
                job: Arc::new(job),
                at: template.at + table.scaled(traced.submit),
                queue: place.ok().and_then(|place| named[place].1).unwrap_or(template.queue),
                user: user.clone(),
                ..template.clone()
            });
        }
        Ok(())
    }
}
