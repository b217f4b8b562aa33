//! The machines of a history, under the various spellings of their names.

use indexmap::IndexMap;
use mrsim_history::{Host, Locality};

/// Each host once, with its rack as soon as any record names that.
#[derive(Default)]
pub(super) struct Hosts(IndexMap<String, Option<String>>);

impl Hosts {
    /// The index of `host`, `host:port` or `/rack/host`; none if it names no machine.
    pub(super) fn at(&mut self, location: &str, rack: Option<&str>) -> Option<u32> {
        // Rumen leaves in the escapes of the log that it read.
        let location = location.trim().replace('\\', "");
        let (path, name) = location.rsplit_once('/').unwrap_or(("", &location));
        let name = match name.split_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => host,
            _ => name,
        };
        let is_known = |text: &&str| !text.is_empty() && *text != "UNKNOWN";
        let rack = rack.filter(is_known).or(Some(path).filter(is_known));
        Some(name).filter(is_known).map(|name| self.add(name, rack))
    }

    /// The same for a tracker, whose classic name is `tracker_host:interface/address:port`.
    pub(super) fn of_tracker(&mut self, tracker: &str) -> Option<u32> {
        let host = tracker.split([':', '/']).next()?;
        self.at(host.trim_start_matches("tracker_"), None)
    }

    /// The index here of one of `other`'s hosts.
    pub(super) fn adopt(&mut self, other: &Self, host: u32) -> u32 {
        let (name, rack) = other.0.get_index(host as usize).expect("an index that `other` gave");
        self.add(name, rack.as_deref())
    }

    /// How near `host` is to a split's replicas, if their racks are known well enough to say.
    pub(super) fn locality(&self, host: u32, replicas: &[u32]) -> Option<Locality> {
        if replicas.is_empty() || replicas.contains(&host) {
            return replicas.first().map(|_| Locality::Node);
        }
        let rack_of = |host: &u32| self.0[*host as usize].as_deref();
        let rack = rack_of(&host)?;
        // Without a topology, Hadoop has every host in the default rack.
        if replicas.iter().any(|replica| rack_of(replica).unwrap_or("/default-rack") == rack) {
            Some(Locality::Rack)
        } else {
            replicas.iter().all(|replica| rack_of(replica).is_some()).then_some(Locality::Remote)
        }
    }

    pub(super) fn into_list(self) -> Vec<Host> {
        self.0.into_iter().map(|(name, rack)| Host { name, rack }).collect()
    }

    fn add(&mut self, name: &str, rack: Option<&str>) -> u32 {
        let index = self.0.get_index_of(name);
        let index = index.unwrap_or_else(|| self.0.insert_full(name.to_owned(), None).0);
        if self.0[index].is_none() {
            self.0[index] = rack.map(str::to_owned);
        }
        index as u32
    }
}
