//! The Fair scheduler's allocations: pools in classic Hadoop, a tree of queues in YARN.

use std::path::Path;

use mrsim_history::{Sides, TaskKind};
use roxmltree::Node;

use super::{Amount, JobOrder, Kind, Scheduler, Value};
use crate::xml::{self, Xml};
use crate::{FileError, Place, conf::Properties};

impl Scheduler {
    /// The queues of an allocation file, with the options that the `site` files hold.
    pub(crate) fn fair(file: Option<&Path>, site: &Properties) -> Result<Self, FileError> {
        let mut allocations = Allocations {
            scheduler: Self::root_only(Some(Kind::Fair)),
            min_share_timeout: None,
            fair_share_timeout: None,
        };
        if let Some(file) = file {
            allocations.read(file)?;
        }
        allocations.options(site)?;
        Ok(allocations.scheduler)
    }
}

struct Allocations {
    scheduler: Scheduler,
    /// In seconds. The model has one for all queues, so this is the shortest.
    min_share_timeout: Option<f64>,
    fair_share_timeout: Option<f64>,
}

impl Allocations {
    fn read(&mut self, file: &Path) -> Result<(), FileError> {
        let (text, start) = (xml::read(file)?, Place::file(file));
        let xml = Xml::new(&text, &start);
        let document = xml.parse()?;
        let top = document.root_element();
        if !top.has_tag_name("allocations") {
            return Err(xml
                .place(top)
                .error("is not the Fair scheduler's file; put its queues inside <allocations>"));
        }
        self.queue(0, top, &xml)?;
        self.scheduler.child(0, "default", &start)?;

        for element in top.children() {
            let value = value(element, &xml);
            let entries = self.scheduler.entries.iter_mut().skip(1);
            match value.name.as_str() {
                "defaultQueueSchedulingPolicy"
                | "defaultQueueSchedulingMode"
                | "defaultPoolSchedulingMode" => {
                    let order = order(&value)?;
                    entries.for_each(|entry| entry.queue.order = entry.queue.order.or(order));
                }
                "queueMaxAMShareDefault" => {
                    let share = master_share(&value)?;
                    entries.for_each(|entry| {
                        entry.queue.master_share = entry.queue.master_share.or(share)
                    });
                }
                "queueMaxResourcesDefault" => {
                    let max = resources(&value)?;
                    entries.for_each(|entry| entry.max = entry.max.or(max));
                }
                _ => {}
            }
        }
        let limits_jobs = |element: &Node| {
            let name = element.tag_name().name();
            name.starts_with("maxRunning")
                || name.ends_with("MaxAppsDefault")
                || name.ends_with("MaxJobsDefault")
        };
        if let Some(limit) = top.descendants().find(limits_jobs) {
            let text = "limits on the number of running jobs are not modelled";
            self.scheduler.notes.push(xml.place(limit).note(text));
        }
        Ok(())
    }

    fn queue(&mut self, index: usize, queue: Node, xml: &Xml) -> Result<(), FileError> {
        for element in queue.children().filter(Node::is_element) {
            let value = value(element, xml);
            let entry = &mut self.scheduler.entries[index];
            match value.name.as_str() {
                "queue" | "pool" => {
                    let name =
                        element.attribute("name").map(str::trim).filter(|name| !name.is_empty());
                    let child =
                        match name.ok_or_else(|| value.refuse("a name, as in name=\"etl\""))? {
                            "root" if index == 0 => 0,
                            name => self.scheduler.child(index, name, &value.place)?,
                        };
                    self.queue(child, element, xml)?;
                }
                "weight" => entry.queue.weight = value.number(1e9)?.unwrap_or(1.0),
                "minResources" => entry.min = resources(&value)?,
                "maxResources" => entry.max = resources(&value)?,
                "minMaps" => set_slots(&mut entry.min, TaskKind::Map, &value)?,
                "minReduces" => set_slots(&mut entry.min, TaskKind::Reduce, &value)?,
                "maxMaps" => set_slots(&mut entry.max, TaskKind::Map, &value)?,
                "maxReduces" => set_slots(&mut entry.max, TaskKind::Reduce, &value)?,
                "maxAMShare" => entry.queue.master_share = master_share(&value)?,
                "schedulingPolicy" | "schedulingMode" => entry.queue.order = order(&value)?,
                "minSharePreemptionTimeout" | "defaultMinSharePreemptionTimeout" => {
                    shorten(&mut self.min_share_timeout, &value)?;
                }
                "fairSharePreemptionTimeout" | "defaultFairSharePreemptionTimeout" => {
                    shorten(&mut self.fair_share_timeout, &value)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn options(&mut self, site: &Properties) -> Result<(), FileError> {
        if self.scheduler.entries.len() == 1 {
            self.scheduler = Scheduler::one_queue(Some(Kind::Fair));
        }
        let options = &mut self.scheduler.options;
        let yarn = |key: &str| Value::of(site, &format!("yarn.scheduler.fair.{key}"));
        let classic = |key: &str| Value::of(site, &format!("mapred.fairscheduler.{key}"));
        for (option, key) in [
            ("node_locality_threshold", "locality.threshold.node"),
            ("rack_locality_threshold", "locality.threshold.rack"),
        ] {
            if let Some(value) = yarn(key)?
                && let Some(share) = value.number(1e9)?
            {
                options.push((option, share.min(1.0).to_string()));
            }
        }
        if let Some(value) = classic("locality.delay")?
            && let Some(millis) = value.number(1e12)?
        {
            options.push(("locality_delay", format!("{millis} ms")));
        }
        if let Some(flag) = yarn("assignmultiple")? {
            options.push(("assign_multiple", flag.is_true().to_string()));
        }
        let timeouts = [
            ("min_share_timeout", self.min_share_timeout),
            ("fair_share_timeout", self.fair_share_timeout),
        ];
        // Hadoop preempts only with both the flag and a timeout.
        if timeouts.iter().any(|(_, seconds)| seconds.is_some()) {
            let flag = yarn("preemption")?.or(classic("preemption")?);
            options.push(("preemption", flag.is_some_and(|flag| flag.is_true()).to_string()));
            options.extend(
                timeouts
                    .iter()
                    .filter_map(|&(option, seconds)| Some((option, format!("{} s", seconds?)))),
            );
        }
        Ok(())
    }
}

fn value(element: Node, xml: &Xml) -> Value {
    Value {
        name: element.tag_name().name().to_owned(),
        text: xml::text_of(element),
        place: xml.place(element),
    }
}

/// None if it names only other resources, as in `vcores=4`.
fn resources(value: &Value) -> Result<Option<Amount>, FileError> {
    if value.text.contains('=') && !value.text.contains("memory") {
        return Ok(None);
    }
    let expected = "memory such as \"4096 mb, 2 vcores\", or a share such as 50%";
    Amount::parse(&value.text).map(Some).ok_or_else(|| value.refuse(expected))
}

fn set_slots(amount: &mut Option<Amount>, kind: TaskKind, value: &Value) -> Result<(), FileError> {
    let Some(count) = value.number(i32::MAX.into())? else { return Ok(()) };
    let mut slots = if let Some(Amount::Slots(slots)) = *amount { slots } else { Sides::default() };
    slots[kind] = Some(count);
    *amount = Some(Amount::Slots(slots));
    Ok(())
}

fn master_share(value: &Value) -> Result<Option<f64>, FileError> {
    Ok(Some(value.number(100.0)?.map_or(1.0, |share| share.min(1.0))))
}

/// A policy may also be a class's name. All but FIFO share fairly in some sense.
fn order(value: &Value) -> Result<Option<JobOrder>, FileError> {
    match value.text.to_ascii_lowercase() {
        policy if policy == "fifo" || policy.ends_with(".fifopolicy") => Ok(Some(JobOrder::Fifo)),
        policy if policy == "fair" || policy == "drf" || policy.contains('.') => {
            Ok(Some(JobOrder::Fair))
        }
        _ => Err(value.refuse("fifo, fair or drf")),
    }
}

fn shorten(timeout: &mut Option<f64>, value: &Value) -> Result<(), FileError> {
    /// Files write "never" as the largest number that Java has.
    const NEVER: f64 = 1e9;
    let seconds = value.number(1e19)?.filter(|&seconds| seconds < NEVER);
    *timeout = timeout.iter().copied().chain(seconds).reduce(f64::min);
    Ok(())
}
