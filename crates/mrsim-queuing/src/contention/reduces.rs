//! The shuffle, as far as it hides behind the maps, and the waves of reduces.

use mrsim_storage::Access;
use mrsim_tasks::ShuffleBuffer;
use mrsim_units::{Bytes, Cycles};

use super::demand::Demand;
use super::maps::Mapping;
use super::sharing::{ByResource, Crowd, Pace};
use super::{Backlog, Model};
use crate::stragglers::largest_normal;
use crate::{Bottleneck, Stage, StageKind};

/// One reduce.
struct Reduce {
    /// The bytes that it fetches, and whether they go straight to a disk.
    fetched: f64,
    to_disk: bool,
    /// The merges of its memory and of its files while it fetches, and how many the first are.
    merges: [Demand; 2],
    memory_merges: f64,
    /// The share of what it fetches that comes after the last merge of its memory.
    after_merges: f64,
    /// All that follows its shuffle.
    rest: Demand,
}

/// How a wave of reduces fetches, if all the maps have ended.
struct Shuffle {
    /// The seconds of fetching, and those for which merges go on after that.
    time: f64,
    merging: f64,
    bottleneck: Bottleneck,
    /// What one reduce asks of a node, with what it asks of others.
    load: ByResource,
}

impl Model<'_> {
    fn reduce(&self, weight: f64) -> Reduce {
        let (job, share) = (self.job, weight / self.reduces);
        let (data, mut buffer) = (self.shuffled * share, ShuffleBuffer::new(job));
        buffer.receive(data, self.maps as u64);
        let to_disk = buffer.bypasses(data.bytes * (1.0 / self.maps));
        let (memory, files): (Vec<_>, Vec<_>) = std::iter::from_fn(|| buffer.next_merge())
            .partition(|merge| merge.frees() > Bytes::ZERO);
        let merged: Bytes = memory.iter().map(|merge| merge.frees()).sum();
        let output = job.app.reduce.output.of(self.payload, 0.5) * share;
        Reduce {
            fetched: self.sent() * share,
            to_disk,
            memory_merges: memory.len() as f64,
            after_merges: (data.bytes - merged) / data.bytes.max(Bytes(1)),
            merges: [memory, files].map(|merges| {
                Demand::of(Cycles(0.0), merges.into_iter().flat_map(|merge| merge.steps(job)))
            }),
            rest: Demand::of(job.app.reduce.wrap_up, buffer.finish(output).1),
        }
    }

    /// The reduces of the fullest rack over the mean, since those that are left over when each node
    /// has as many as the others go to random nodes.
    fn rack_imbalance(&self, running: f64) -> f64 {
        let (racks, extra) = (f64::from(self.cluster.fabric.racks), (running / self.nodes).fract());
        let variance = extra * (1.0 - extra) * self.nodes / racks;
        (1.0 + variance.sqrt() * largest_normal(racks) * racks / running).min(racks)
    }

    fn crowd(&self, total: f64, lockstep: f64, missed: f64) -> Crowd {
        let here = (total / self.nodes).ceil();
        Crowd { here, total, lockstep, missed, copies: self.copies(), ..Crowd::default() }
    }

    /// The bytes that pass through a node's cache while so many reduces fetch.
    fn cached_in_shuffle(&self, reduce: &Reduce, running: f64) -> f64 {
        let merged: f64 = reduce.merges.iter().map(|merges| merges.cached(0.0)).sum();
        (running / self.nodes).ceil() * (merged + f64::from(reduce.to_disk) * reduce.fetched)
    }

    /// `missed` is the share of map output that has left the caches.
    fn shuffle(&self, reduce: &Reduce, running: f64, missed: f64) -> Shuffle {
        let (cluster, settings) = (self.cluster, &self.job.settings);
        let (scratch, disks) = cluster.scratch_disks();
        let (hosts, here) = (self.nodes.min(self.maps), (running / self.nodes).ceil());
        let fetchers = f64::from(settings.parallel_fetches).min(hosts);
        // Fetchers pick at random, so some servers have a queue while others are idle.
        let spread_over = |servers: f64| {
            let others = (running - 1.0) * fetchers;
            (running * fetchers * servers / (others + servers.max(fetchers))).min(servers)
        };
        let (all, segment) = (reduce.fetched * running, Bytes((reduce.fetched / self.maps) as u64));
        let over_link = (1.0 - 1.0 / self.nodes) / cluster.fabric.link.bytes_per_second();
        let reading = missed * disks.seconds(Bytes(reduce.fetched as u64), Access::read(segment));
        let efficiency = disks.efficiency(running * fetchers / spread_over(hosts * disks.count));
        let lanes = cluster.fabric.uplinks.map_or(1.0, |uplinks| uplinks.lanes);
        let per_connection = f64::from(settings.fetch_batch).min(self.maps / hosts);
        let connecting =
            4.0 * cluster.fabric.latency.as_secs_f64() + settings.fetch_delay.as_secs_f64();

        let own_cache = self.missed(0.0, self.cached_in_shuffle(reduce, running));
        let crowd = self.crowd(running, 0.5, own_cache);
        let [memory, files] = reduce.merges.each_ref().map(|merges| cluster.pace(merges, &crowd));
        let mut load: ByResource = std::array::from_fn(|at| memory.load[at] + files.load[at]);
        let direct = Bytes(if reduce.to_disk { reduce.fetched as u64 } else { 0 });
        load[scratch] += disks.seconds(direct, Access::write(segment));
        load[scratch] += reading * running / (self.nodes * here);

        let on_disks = super::bottleneck_at(scratch);
        let limits = [
            (reduce.fetched * here * over_link, Bottleneck::NodeLinks),
            (all * over_link / spread_over(hosts), Bottleneck::NodeLinks),
            (
                self.uplink_seconds(all)
                    * self.rack_imbalance(running)
                    * (1.0 + (lanes - 1.0).max(0.0) / (running * fetchers)),
                Bottleneck::Uplinks,
            ),
            (reading * running / (spread_over(hosts * disks.count) * efficiency), on_disks),
            (self.maps / per_connection * connecting / fetchers, Bottleneck::Delays),
        ];
        let longer = |a: (f64, Bottleneck), b: (f64, Bottleneck)| if b.0 > a.0 { b } else { a };
        let fetching = limits.into_iter().fold((0.0, Bottleneck::Delays), longer);
        // While the memory is merged, fetching goes on only until the rest of it is full.
        let threshold = settings.shuffle_merge_percent;
        let hidden = ((1.0 - threshold) / threshold).min(1.0);
        let count = reduce.memory_merges.max(1.0);
        let (merge, fill) = (memory.time / count, fetching.0 * (1.0 - reduce.after_merges) / count);
        let stalls = (merge - fill * hidden).max(0.0) * (count - 1.0);
        let bottleneck = if stalls + merge > fetching.0 { memory.bottleneck } else { fetching.1 };
        Shuffle {
            time: (fetching.0 + stalls).max(files.time),
            merging: (merge - fetching.0 * reduce.after_merges).max(0.0),
            bottleneck,
            load,
        }
    }

    /// What follows the shuffle. `passed` went through the cache since a reduce's first file.
    fn rest(&self, reduce: &Reduce, running: f64, passed: f64) -> Pace {
        let here = (running / self.nodes).ceil();
        let later = here * reduce.rest.cached(self.copies());
        let missed = [1.0, 3.0, 5.0]
            .map(|sixths| later * sixths / 6.0)
            .map(|age| self.missed(age, age + passed));
        let crowd = self.crowd(running, 1.0, missed.iter().sum::<f64>() / 3.0);
        let total = running * self.rack_imbalance(running);
        self.cluster.pace(&reduce.rest, &Crowd { total, ..crowd })
    }

    /// The stages of a job with reduces, from how its maps would go `alone`.
    pub(super) fn with_reduces(&self, alone: &Mapping, heaviest: f64) -> Vec<Stage> {
        let (settings, stage) = (&self.job.settings, &self.job.app.reduce);
        let (reduce, slots) = (self.reduce(1.0), self.cluster.slots.reduces.max(1) as f64);
        let first = self.reduces.min(slots);
        let startup = (stage.startup / self.cluster.clock).as_secs_f64();
        // A heartbeat starts one reduce.
        let beat = self.cluster.heartbeat.as_secs_f64();
        let launch =
            |count: f64| startup + self.pause() + beat * (count / self.nodes - 0.5).max(0.0);
        let by_maps = self.map.cached(0.0) * self.maps / self.nodes.min(self.maps);
        let by_shuffle = self.cached_in_shuffle(&reduce, first);
        let missed_later = |waves: f64| {
            let since =
                waves * (by_shuffle + first / self.nodes * reduce.rest.cached(self.copies()));
            self.missed(since + by_shuffle / 2.0, since + by_shuffle / 2.0 + by_maps)
        };

        // The early reduces fetch what they can while the maps run.
        let early = alone.early_reduces;
        // They first catch up with the output that is there when they start.
        let ramp = if self.is_yarn() { (early / slots).min(settings.reduce_ramp_up) } else { 0.0 };
        let (before, wave) =
            (settings.slowstart.max(ramp), (self.cluster.slots.maps as f64 / self.maps).min(1.0));
        let stale = |share: f64| self.missed(0.0, (by_maps + by_shuffle) * share);
        let prompt = before * stale(before) + (1.0 - before) * stale(wave);
        let hidden_share = |shuffle: &Shuffle, mapping: &Mapping| {
            let window = (mapping.time - mapping.slowstart - launch(early)).max(0.0);
            let of_last = (mapping.last_lead / 2.0 / shuffle.time).min(mapping.last_share);
            (window / shuffle.time).min(1.0 - mapping.last_share + of_last)
        };
        let mut hidden = 0.0;
        let mut beside = None;
        if early > 0.0 {
            let keeping_up = hidden_share(&self.shuffle(&reduce, early, prompt), alone);
            let missed = prompt.max(stale(1.0 - keeping_up));
            let shuffle = self.shuffle(&reduce, early, missed);
            let per_map = hidden_share(&shuffle, alone) * early / self.maps;
            let mapping =
                self.map_stage(shuffle.load.map(|load| load * per_map), early / self.nodes);
            hidden = hidden_share(&shuffle, &mapping);
            beside = Some(mapping);
        }
        let mapping = beside.as_ref().unwrap_or(alone);

        // The others start as the last maps end, and have everything to fetch.
        let left = 1.0 - hidden * early / first;
        let missed = self.missed(by_shuffle * left / 2.0, (by_maps + by_shuffle) * left);
        let shuffle = self.shuffle(&reduce, first, missed);
        let late = if early < first {
            let lone = self.shuffle(&reduce, first - early, missed).time;
            let freed = if early > 0.0 { mapping.time - mapping.last_lead / 2.0 } else { 0.0 };
            freed.max(mapping.slowstart) - mapping.time
                + launch(first - early)
                + lone.max(shuffle.time * left)
        } else {
            (mapping.slowstart + launch(early) - mapping.time).max(0.0) + shuffle.time * left
        };
        // A reduce with nothing to fetch sleeps, and the last to wake up counts.
        let head_start = mapping.time - mapping.slowstart - launch(0.0);
        let waits = if settings.slowstart < 1.0 {
            (1.0 + head_start / launch(0.0).max(1e-9)).clamp(0.0, 1.0)
        } else {
            0.0
        };
        let sleep = settings.fetch_idle.max(settings.fetch_poll).as_secs_f64();
        let asleep = waits * sleep * first / (first + 1.0);
        let last_fetches = asleep + shuffle.time * (mapping.last_share / 2.0).min(left);
        let limit =
            if late + shuffle.merging > asleep { shuffle.bottleneck } else { Bottleneck::Delays };

        let mut backlog = mapping.backlog;
        let mut wave =
            |running: f64, fetching: (f64, Bottleneck), load: ByResource, passed: f64| {
                self.wave(&reduce, running, (fetching, load), passed, &mut backlog)
            };
        let passed = by_shuffle + by_maps * hidden;
        let fetching = (late.max(last_fetches) + shuffle.merging, limit);
        let mut stages = wave(first, fetching, shuffle.load.map(|load| load * left), passed);

        let waves = (self.reduces / slots).ceil();
        let last = self.reduces - (waves - 1.0) * slots;
        for (running, count) in [(slots, waves - 2.0), (last, (waves - 1.0).min(1.0))] {
            if count > 0.0 {
                let shuffle = self.shuffle(&reduce, running, missed_later(waves / 2.0));
                let fetching =
                    (startup + self.pause() + shuffle.time + shuffle.merging, shuffle.bottleneck);
                let passed = self.cached_in_shuffle(&reduce, running);
                let more = wave(running, fetching, shuffle.load, passed);
                for (sum, more) in stages.iter_mut().zip(more) {
                    *sum = (
                        sum.0 + count * more.0,
                        if count * more.0 > sum.0 { more.1 } else { sum.1 },
                    );
                }
            }
        }

        let [mut shuffling, mut reducing] = stages;
        let typical = self.rest(&reduce, first, passed);
        reducing.0 += stage.noise * typical.computing * waves.sqrt() * largest_normal(last);
        if heaviest > 1.0 {
            // The largest partition has company for as long as a typical one takes.
            let heavy = self.reduce(heaviest);
            let (own, usual) =
                (self.shuffle(&heavy, 1.0, missed), self.shuffle(&reduce, 1.0, missed));
            let rest =
                self.rest(&heavy, 1.0, self.cached_in_shuffle(&heavy, 1.0) + by_maps * hidden);
            let window = if early > 0.0 { mapping.time - mapping.slowstart } else { 0.0 };
            let more_fetching =
                (own.time - usual.time - window).max((own.time - usual.time) * mapping.last_share);
            let more = rest.time - self.rest(&reduce, 1.0, passed).time;
            // With several waves it may start in any, and others do their work meanwhile.
            let slack = (shuffling.0 + reducing.0) * (waves - 1.0) / waves / 2.0;
            shuffling.0 += more_fetching.max(0.0);
            reducing = (
                reducing.0 + (more - slack).max(0.0),
                if more > reducing.0 { rest.bottleneck } else { reducing.1 },
            );
        }
        vec![
            mapping.stage(),
            StageKind::Shuffle.taking(shuffling.0, Some(shuffling.1)),
            StageKind::Reduce.taking(reducing.0, Some(reducing.1)),
        ]
    }

    /// The shuffle and the rest of one wave, once the disks have caught up with each.
    fn wave(
        &self,
        reduce: &Reduce,
        running: f64,
        (fetching, load): ((f64, Bottleneck), ByResource),
        passed: f64,
        backlog: &mut Backlog,
    ) -> [(f64, Bottleneck); 2] {
        let (here, rest) = ((running / self.nodes).ceil(), self.rest(reduce, running, passed));
        let on_node = |load: ByResource| load.map(|each| each * here);
        [
            self.drain(fetching, on_node(load), 2.0 * here, backlog),
            self.drain(
                (rest.time, rest.bottleneck),
                on_node(rest.load),
                here * self.copies(),
                backlog,
            ),
        ]
    }
}
