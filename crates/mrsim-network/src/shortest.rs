//! Fewest-hop routing, for graphs that have no rule of their own and for detours.
//!
//! An endpoint with a single cable is a *leaf*, and shares the routes of the *junction* that it
//! hangs from. Distances to a junction are found when first needed, and only so many are kept.

use std::collections::VecDeque;

use crate::topology::Path;
use crate::{CableId, Endpoint, LinkId, Topology};

const MOST_DISTANCES_KEPT: usize = 1 << 24;
const FAR: u32 = u32::MAX;

pub(crate) struct ShortestPaths {
    hosts: usize,
    /// Each endpoint's junction, with the link to it if the endpoint is a leaf.
    anchors: Vec<(usize, Option<LinkId>)>,
    /// Each junction's neighbouring junctions.
    neighbours: Vec<Vec<(usize, LinkId)>>,
    /// Hops to each junction from all others; empty until needed.
    distances: Vec<Vec<u32>>,
    kept: usize,
}

fn vertex(hosts: usize, endpoint: Endpoint) -> usize {
    match endpoint {
        Endpoint::Host(host) => host.index(),
        Endpoint::Switch(switch) => hosts + switch.index(),
    }
}

impl ShortestPaths {
    pub(crate) fn new(topology: &Topology) -> Self {
        let hosts = topology.hosts();
        let mut adjacent = vec![Vec::new(); hosts + topology.switch_names().len()];
        for link in (0..topology.cables().len() as u32).flat_map(|cable| CableId(cable).links()) {
            let [from, to] = topology.ends(link).map(|end| vertex(hosts, end));
            adjacent[from].push((to, link));
        }
        let is_leaf = |vertex: usize| matches!(adjacent[vertex][..], [(other, _)] if adjacent[other].len() > 1);
        let junctions: Vec<_> = (0..adjacent.len()).filter(|&vertex| !is_leaf(vertex)).collect();
        let number = |vertex| junctions.binary_search(&vertex).ok();
        let among_junctions = |vertex: usize| {
            adjacent[vertex].iter().filter_map(move |&(other, link)| Some((number(other)?, link)))
        };
        let anchor = |vertex| match number(vertex) {
            Some(junction) => Some((junction, None)),
            None => among_junctions(vertex).next().map(|(junction, link)| (junction, Some(link))),
        };
        Self {
            hosts,
            anchors: (0..adjacent.len()).filter_map(anchor).collect(),
            neighbours: junctions.iter().map(|&vertex| among_junctions(vertex).collect()).collect(),
            distances: vec![Vec::new(); junctions.len()],
            kept: 0,
        }
    }

    /// Drops the distances, which a cut or a repair has outdated.
    pub(crate) fn forget(&mut self) {
        if std::mem::take(&mut self.kept) > 0 {
            self.distances.fill(Vec::new());
        }
    }

    /// Whether the cables that have no cuts join two endpoints.
    pub(crate) fn joins(&mut self, from: Endpoint, to: Endpoint, cuts: &[u32]) -> bool {
        let is_up = |link: LinkId| cuts[link.cable().index()] == 0;
        let [(start, first), (goal, last)] = self.anchors_of([from, to]);
        if from == to || !first.into_iter().chain(last).all(is_up) {
            return from == to;
        }
        if self.distances[goal].is_empty() {
            self.measure(goal, is_up);
        }
        self.distances[goal][start] != FAR
    }

    fn anchors_of(&self, ends: [Endpoint; 2]) -> [(usize, Option<LinkId>); 2] {
        ends.map(|end| self.anchors[vertex(self.hosts, end)])
    }

    /// A shortest path over the cables that have no cuts. `choice` picks among equal ones.
    pub(crate) fn find(
        &mut self,
        from: Endpoint,
        to: Endpoint,
        mut choice: u64,
        cuts: &[u32],
    ) -> Option<Path> {
        if from == to || !self.joins(from, to, cuts) {
            return (from == to).then(Path::new);
        }
        let is_up = |link: LinkId| cuts[link.cable().index()] == 0;
        let [(mut here, first), (goal, last)] = self.anchors_of([from, to]);
        let (distances, mut path) = (&self.distances[goal], Path::from_iter(first));
        while here != goal {
            let nearer = |&&(next, link): &&(usize, LinkId)| {
                distances[next] < distances[here] && is_up(link)
            };
            let options = self.neighbours[here].iter().filter(nearer);
            let count = options.clone().count() as u64;
            let &(next, link) = options.into_iter().nth(choice.checked_rem(count)? as usize)?;
            (here, choice) = (next, choice / count);
            path.push(link);
        }
        path.extend(last.map(LinkId::reversed));
        Some(path)
    }

    fn measure(&mut self, goal: usize, is_up: impl Fn(LinkId) -> bool) {
        if self.kept > MOST_DISTANCES_KEPT {
            self.forget();
        }
        let mut distances = vec![FAR; self.neighbours.len()];
        distances[goal] = 0;
        let mut frontier = VecDeque::from([goal]);
        while let Some(here) = frontier.pop_front() {
            for &(next, link) in &self.neighbours[here] {
                if distances[next] == FAR && is_up(link) {
                    distances[next] = distances[here] + 1;
                    frontier.push_back(next);
                }
            }
        }
        self.kept += distances.len();
        self.distances[goal] = distances;
    }
}
