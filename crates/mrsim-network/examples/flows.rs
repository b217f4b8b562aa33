//! Replays a case of flows through the solver: `flows CASE [--exact]`.
//!
//! A case has one record a line, and `#` starts a comment line:
//!
//! ```text
//! link ID BYTES_PER_SECOND
//! flow ID START_SECONDS BYTES AFTER LINK_ID...
//! ```
//!
//! Ids count up from 0. `AFTER` is `-` or an earlier flow; a flow begins at the later of its start
//! and the end of that flow. The output is `ID END_SECONDS` for each flow, then `makespan SECONDS`.

use std::io::{BufWriter, Write};
use std::{ops::Range, process::ExitCode, str::FromStr};

use anyhow::{Context, Result, bail, ensure};
use mrsim_kernel::{Activity, Precision, ResourceId, Simulation};
use mrsim_units::{Duration, Time};

enum Event {
    /// The next flow that waits for no other is due.
    Arrival,
    Begin(usize),
    End(usize),
}

struct Flow {
    start: Time,
    end: Time,
    bytes: f64,
    /// A range of [`Replay::hops`].
    path: Range<usize>,
    /// The flows that wait for this one, as a linked list.
    first_follower: Option<u32>,
    next_follower: Option<u32>,
}

struct Replay {
    sim: Simulation<Event>,
    links: Vec<ResourceId>,
    hops: Vec<ResourceId>,
    flows: Vec<Flow>,
    independent: Vec<usize>,
}

fn number<T: FromStr>(field: Option<&str>, what: &str) -> Result<T> {
    field.and_then(|text| text.parse().ok()).with_context(|| format!("expected {what}"))
}

impl Replay {
    fn read_record(&mut self, line: &str) -> Result<()> {
        let mut fields = line.split_ascii_whitespace();
        match fields.next() {
            Some("link") => {
                let id = self.links.len();
                ensure!(
                    number::<usize>(fields.next(), "an id")? == id,
                    "this link's id must be {id}"
                );
                let rate: f64 = number(fields.next(), "bytes per second")?;
                ensure!(rate > 0.0 && rate.is_finite(), "the rate must be above zero");
                self.links.push(self.sim.add_resource(rate));
            }
            Some("flow") => self.read_flow(fields)?,
            Some(other) if !other.starts_with('#') => {
                bail!("a record starts with `link` or `flow`")
            }
            _ => {}
        }
        Ok(())
    }

    fn read_flow<'a>(&mut self, mut fields: impl Iterator<Item = &'a str>) -> Result<()> {
        let id = self.flows.len();
        ensure!(number::<usize>(fields.next(), "an id")? == id, "this flow's id must be {id}");
        let start: f64 = number(fields.next(), "a start in seconds")?;
        ensure!(start >= 0.0, "the start must be zero or later");
        let bytes: u64 = number(fields.next(), "a whole number of bytes")?;
        let next_follower = match fields.next() {
            Some("-") => {
                self.independent.push(id);
                None
            }
            after => {
                let leader = self.flows.get_mut(number::<usize>(after, "`-` or a flow's id")?);
                leader
                    .context("a flow can only follow an earlier one")?
                    .first_follower
                    .replace(id as u32)
            }
        };
        let first_hop = self.hops.len();
        for field in fields {
            let link = self.links.get(number::<usize>(Some(field), "a link's id")?);
            self.hops.push(*link.context("a link must be listed before its flows")?);
        }
        ensure!(self.hops.len() > first_hop, "a flow needs at least one link");
        let (start, path) = (Time::at(Duration::from_secs_f64(start)), first_hop..self.hops.len());
        self.flows.push(Flow {
            start,
            end: Time::NEVER,
            bytes: bytes as f64,
            path,
            first_follower: None,
            next_follower,
        });
        Ok(())
    }

    fn begin(&mut self, id: usize) {
        let flow = &self.flows[id];
        if flow.start > self.sim.now() {
            self.sim.schedule(flow.start, Event::Begin(id));
            return;
        }
        let mut activity = Activity::new(flow.bytes);
        for &link in &self.hops[flow.path.clone()] {
            activity.using(link, 1.0);
        }
        self.sim.start(&activity, Event::End(id));
    }

    fn run(&mut self) {
        self.independent.sort_by_key(|&id| self.flows[id].start);
        let mut arrivals = std::mem::take(&mut self.independent).into_iter().peekable();
        self.sim.schedule(Time::ZERO, Event::Arrival);
        while let Some(event) = self.sim.step() {
            match event {
                Event::Arrival => {
                    while let Some(id) =
                        arrivals.next_if(|&id| self.flows[id].start <= self.sim.now())
                    {
                        self.begin(id);
                    }
                    if let Some(&id) = arrivals.peek() {
                        self.sim.schedule(self.flows[id].start, Event::Arrival);
                    }
                }
                Event::Begin(id) => self.begin(id),
                Event::End(id) => {
                    self.flows[id].end = self.sim.now();
                    let mut follower = self.flows[id].first_follower;
                    while let Some(id) = follower {
                        self.begin(id as usize);
                        follower = self.flows[id as usize].next_follower;
                    }
                }
            }
        }
    }

    fn print(&self) -> Result<()> {
        let makespan = self.flows.iter().map(|flow| flow.end).max().unwrap_or_default();
        ensure!(makespan < Time::NEVER, "the flows take over 584 years; raise the rates");
        let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
        let mut line = |label: &str, end: Time| {
            let nanos = end.elapsed().as_nanos();
            let (mut whole, mut padded) = (itoa::Buffer::new(), itoa::Buffer::new());
            let fraction = &padded.format(1_000_000_000 + nanos % 1_000_000_000)[1..];
            let parts = [label, " ", whole.format(nanos / 1_000_000_000), ".", fraction, "\n"];
            parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
        };
        for (id, flow) in self.flows.iter().enumerate() {
            line(itoa::Buffer::new().format(id), flow.end)?;
        }
        line("makespan", makespan)?;
        Ok(out.flush()?)
    }
}

fn replay() -> Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word == "--exact");
    let [path] = paths.as_slice() else { bail!("usage: flows CASE [--exact]") };
    let sim = Simulation::new(if flags.is_empty() { Precision::Fast } else { Precision::Exact });
    let mut replay = Replay {
        sim,
        links: Vec::new(),
        hops: Vec::new(),
        flows: Vec::new(),
        independent: Vec::new(),
    };
    let case = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    for (line, number) in case.trim_start_matches('\u{feff}').lines().zip(1..) {
        replay.read_record(line).with_context(|| format!("{path}:{number}"))?;
    }
    replay.run();
    replay.print()
}

fn main() -> ExitCode {
    replay().map_or_else(
        |error| {
            eprintln!("flows: {error:#}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
