//! A JobTracker's logs: records such as `Job JOBID="…" USER="…" .`, with backslash escapes.
//!
//! A file may hold several jobs, and also their configurations, each after a line `!!FILE=name!!`.

use std::borrow::Cow;

use indexmap::IndexMap;
use memchr::{memchr_iter, memchr3_iter};

use super::draft::{AttemptId, Draft, Report, ending, time, update};
use super::{search, stream::Stream};
use crate::{FileError, conf::Configuration};

const MEMBER: &[u8] = b"!!FILE=";

/// The jobs by what their own and their tasks' ids share, such as `200904211745_0002`.
type Jobs = IndexMap<String, Draft>;

pub(super) fn read(stream: &mut Stream) -> Result<Vec<Draft>, FileError> {
    let (mut jobs, mut start) = (Jobs::new(), 0);
    while let Some(end) = stream.line_end(start)? {
        let line = stream.window()[start..end].trim_ascii();
        let word = line.split(|&byte| byte == b' ').next().unwrap_or_default();
        if let b"Job" | b"Task" | b"MapAttempt" | b"ReduceAttempt" = word {
            stream.consume(start);
            record(stream, &mut jobs)?;
        } else if let Some(job) = configured_job(line) {
            stream.consume(end);
            configuration(stream, job_of(&mut jobs, &job))?;
        } else {
            // Other lines stay in the window, where they count towards the next record's limit.
            start = end;
            continue;
        }
        start = 0;
    }
    Ok(jobs.into_values().collect())
}

/// Rumen puts a form feed before the name.
fn starts_member(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(MEMBER)
}

fn configured_job(line: &[u8]) -> Option<String> {
    let name = str::from_utf8(line.strip_prefix(MEMBER)?).ok()?.trim_end_matches('!');
    search::configured_job(name).map(str::to_owned)
}

fn configuration(stream: &mut Stream, job: &mut Draft) -> Result<(), FileError> {
    let mut length = 0;
    while let Some(end) = stream.line_end(length)?
        && !starts_member(&stream.window()[length..end])
    {
        length = end;
    }
    let xml = String::from_utf8_lossy(&stream.window()[..length]);
    let parsed = Configuration::parse(&xml, &stream.place(0));
    job.configuration = super::usable(parsed, &mut stream.notes);
    stream.consume(length);
    Ok(())
}

/// Reads the record at the start of the window. A value, such as a stack trace, may span lines.
fn record(stream: &mut Stream, jobs: &mut Jobs) -> Result<(), FileError> {
    let (mut length, mut count) = (0, 0);
    while length == 0 || count % 2 == 1 {
        let end = stream.line_end(length)?;
        let Some(end) = end.filter(|&end| !starts_member(&stream.window()[length..end])) else {
            break;
        };
        count += quotes(&stream.window()[length..end]).count();
        length = end;
    }
    let bytes = &stream.window()[..length];
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
    if count % 2 == 1 || !text.trim_end().ends_with('.') && !text.ends_with('\n') {
        stream.is_cut_off = true;
    } else {
        let damaged = "is not a record of KEY=\"value\" pairs with whole numbers for times; mend or remove it";
        Record::parse(&text).ok_or_else(|| stream.place(0).error(damaged))?.apply(jobs);
    }
    stream.consume(length);
    Ok(())
}

fn is_escaped(text: &[u8], position: usize) -> bool {
    text[..position].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// Where values open and close.
fn quotes(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr_iter(b'"', text).filter(|&position| !is_escaped(text, position))
}

fn unescape(value: &str) -> String {
    let mut characters = value.chars();
    let next =
        || characters.next().and_then(|it| if it == '\\' { characters.next() } else { Some(it) });
    std::iter::from_fn(next).collect()
}

fn job_of<'a>(jobs: &'a mut Jobs, id: &str) -> &'a mut Draft {
    let shared = id.split_once('_').map_or(id, |(_, rest)| rest);
    let length = shared.match_indices('_').nth(1).map_or(shared.len(), |(position, _)| position);
    jobs.entry(shared[..length].to_owned()).or_insert_with_key(|shared| {
        let mut job = Draft::default();
        job.id = Some(format!("job_{shared}"));
        job
    })
}

/// Each counter of `{(group)(title)[(name)(title)(value)]…}…`.
fn counters(text: &str) -> impl Iterator<Item = (&str, i64)> {
    let (mut opened, mut fields) = (0, Vec::new());
    memchr3_iter(b'(', b')', b'[', text.as_bytes()).filter_map(move |position| {
        match text.as_bytes()[position] {
            // Brackets in titles have an escape of their own, under that of the value.
            _ if text[..position].ends_with('\\') => {}
            b'[' => fields.clear(),
            b'(' => opened = position + 1,
            _ => {
                fields.push(&text[opened..position]);
                if let [name, _title, value] = fields[..] {
                    return Some((name, value.parse().ok()?));
                }
            }
        }
        None
    })
}

/// Keys with their values, which are still escaped.
struct Record<'a> {
    is_attempt: bool,
    pairs: Vec<(&'a str, &'a str)>,
}

impl<'a> Record<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (mut quotes, mut pairs, mut rest) = (quotes(text.as_bytes()), Vec::new(), 0);
        while let (Some(open), Some(close)) = (quotes.next(), quotes.next()) {
            let key = text[rest..open].strip_suffix('=')?.split_ascii_whitespace().next_back()?;
            let value = &text[open + 1..close];
            if key.ends_with("_TIME") && value.parse::<i64>().is_err() {
                return None;
            }
            pairs.push((key, value));
            rest = close + 1;
        }
        Some(Self { is_attempt: text.split_whitespace().next()?.ends_with("Attempt"), pairs })
    }

    fn raw(&self, key: &str) -> Option<&'a str> {
        self.pairs.iter().find(|(known, _)| *known == key).map(|&(_, value)| value)
    }

    fn text(&self, key: &str) -> Option<String> {
        self.raw(key).map(unescape)
    }

    fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.raw(key)?.parse().ok()
    }

    fn apply(&self, jobs: &mut Jobs) {
        match (self.raw("JOBID"), self.raw("TASKID")) {
            _ if matches!(self.raw("TASK_TYPE"), Some("SETUP" | "CLEANUP")) => {}
            (_, Some(task)) => self.of_task(task, job_of(jobs, task)),
            (Some(job), None) => self.of_job(job_of(jobs, job)),
            (None, None) => {}
        }
    }

    fn of_job(&self, job: &mut Draft) {
        update(&mut job.name, self.text("JOBNAME").as_deref());
        update(&mut job.user, self.text("USER").as_deref());
        update(&mut job.queue, self.text("JOB_QUEUE").as_deref());
        update(
            &mut job.reason,
            self.text("FAIL_REASON").as_deref().and_then(|it| it.lines().next()),
        );
        job.submit = time(self.number("SUBMIT_TIME")).or(job.submit);
        job.launch = time(self.number("LAUNCH_TIME")).or(job.launch);
        job.finish = time(self.number("FINISH_TIME")).or(job.finish);
        job.tasks.map = self.number("TOTAL_MAPS").or(job.tasks.map);
        job.tasks.reduce = self.number("TOTAL_REDUCES").or(job.tasks.reduce);
        job.status = self.raw("JOB_STATUS").and_then(ending).or(job.status);
    }

    fn of_task(&self, task: &str, job: &mut Draft) {
        if let Some(splits) = self.raw("SPLITS") {
            job.split(task, splits.split(','));
        }
        // A task's failure names the attempt to blame, but gives the task's own time.
        if let Some(id) = self.raw("TASK_ATTEMPT_ID").and_then(AttemptId::parse)
            && self.is_attempt
        {
            let report = Report {
                start: self.number("START_TIME"),
                shuffle_end: self.number("SHUFFLE_FINISHED"),
                sort_end: self.number("SORT_FINISHED"),
                finish: self.number("FINISH_TIME"),
                tracker: self.raw("TRACKER_NAME"),
                host: self.raw("HOSTNAME"),
                rack: None,
                ending: self.raw("TASK_STATUS").and_then(ending),
                error: self.raw("ERROR"),
            };
            job.report(id, report, counters(self.raw("COUNTERS").unwrap_or_default()));
        }
    }
}
