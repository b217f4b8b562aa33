//! The two models of Ahn and Park: a closed form, and a fork-join network.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use mrsim_kernel::random::{Seed, Stream};
use mrsim_storage::Access;
use mrsim_tasks::{Job, MapPlan, Stage};
use mrsim_units::{Bytes, Cycles, Duration};

use crate::{Cluster, Estimate, Profile, ServiceTime, Spread, StageKind};

/// Map stations, a barrier, and then pairs of a shuffle and a reduce station. A reduce holds its
/// slot through both, which makes the pairs a region of finite capacity.
#[derive(Debug, Clone, PartialEq)]
pub struct Stations {
    /// The job's maps.
    pub maps: u64,
    /// How many run at once. Zero counts as one.
    pub map_slots: u64,
    /// The job's reduces.
    pub reduces: u64,
    /// How many run at once. Zero counts as one.
    pub reduce_slots: u64,
    /// A whole map.
    pub map: ServiceTime,
    /// A reduce's fetching.
    pub shuffle: ServiceTime,
    /// The rest of a reduce.
    pub reduce: ServiceTime,
}

/// How maps get to their stations. Reduces always wait outside their region for a free slot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dispatch {
    /// From one queue, to whichever is free first, as in Hadoop.
    #[default]
    Pooled,
    /// To each station's own queue in turn.
    RoundRobin,
    /// To the queue of any station.
    Random,
}

impl Stations {
    /// The stations of a job. Without a profile, each task has a disk, a core and a link to itself,
    /// and reads, computes and writes once.
    pub fn new(cluster: &Cluster, job: &Arc<Job>, profile: Option<&Profile>) -> Self {
        let (maps, reduces) = (job.maps(), u64::from(job.settings.reduces));
        let [map, shuffle, reduce] = profile.map_or_else(
            || unshared_times(cluster, job),
            |profile| profile.service_times(job.input.size, reduces),
        );
        let (map_slots, reduce_slots) = (cluster.slots.maps, cluster.slots.reduces);
        Self { maps, map_slots, reduces, reduce_slots, map, shuffle, reduce }
    }

    /// Whole waves of tasks that all take the mean time.
    pub fn closed_form(&self) -> Estimate {
        let map_waves = self.maps.div_ceil(self.map_slots.max(1)) as f64;
        let reduce_waves = self.reduces.div_ceil(self.reduce_slots.max(1)) as f64;
        Estimate::of([
            StageKind::Map.taking(map_waves * self.map.mean().as_secs_f64(), None),
            StageKind::Shuffle.taking(reduce_waves * self.shuffle.mean().as_secs_f64(), None),
            StageKind::Reduce.taking(reduce_waves * self.reduce.mean().as_secs_f64(), None),
        ])
    }

    /// Sends the job through the network so many times, and at least twice. The time after the
    /// barrier is put down to the shuffle and the reduce in the proportion of their means.
    pub fn fork_join(&self, dispatch: Dispatch, runs: u32, seed: Seed) -> Estimate {
        let run = |number| {
            let [mut maps, mut reduces] =
                [0, 1].map(|side| seed.stream("fork-join", [number, side]));
            let map = |draws: &mut Stream| self.map.draw(draws);
            let reduce = |draws: &mut Stream| self.shuffle.draw(draws) + self.reduce.draw(draws);
            (
                dispatch.join(self.maps, self.map_slots, map, &mut maps),
                Dispatch::Pooled.join(self.reduces, self.reduce_slots, reduce, &mut reduces),
            )
        };
        let runs: Vec<_> = (0..u64::from(runs.max(2))).map(run).collect();
        let mean = |side: fn(&(Duration, Duration)) -> Duration| {
            runs.iter().map(|run| side(run).as_secs_f64()).sum::<f64>() / runs.len() as f64
        };
        let (mapping, reducing) = (mean(|run| run.0), mean(|run| run.1));
        let both = (self.shuffle.mean() + self.reduce.mean()).max(Duration::from_nanos(1));
        let shuffling = reducing * (self.shuffle.mean() / both);
        Estimate {
            spread: Some(Spread::of(runs.iter().map(|run| run.0 + run.1).collect())),
            ..Estimate::of([
                StageKind::Map.taking(mapping, None),
                StageKind::Shuffle.taking(shuffling, None),
                StageKind::Reduce.taking(reducing - shuffling, None),
            ])
        }
    }
}

impl Dispatch {
    /// When the last of so many tasks leaves its station.
    fn join(
        self,
        tasks: u64,
        stations: u64,
        service: impl Fn(&mut Stream) -> Duration,
        draws: &mut Stream,
    ) -> Duration {
        let stations = stations.max(1);
        if self == Self::Pooled {
            let mut free: BinaryHeap<_> =
                (0..stations.min(tasks)).map(|_| Reverse(service(draws))).collect();
            for _ in stations..tasks {
                free.peek_mut().into_iter().for_each(|mut first| first.0 += service(draws));
            }
            return free.into_iter().map(|time| time.0).max().unwrap_or_default();
        }
        // Only the stations that get a task are kept, since there may be billions.
        let mut visits: Vec<_> = (0..tasks)
            .map(|task| if self == Self::Random { draws.bits() } else { task } % stations)
            .collect();
        visits.sort_unstable();
        let queues = visits.chunk_by(|one, other| one == other);
        queues.map(|queue| queue.iter().map(|_| service(draws)).sum()).max().unwrap_or_default()
    }
}

fn unshared_times(cluster: &Cluster, job: &Arc<Job>) -> [ServiceTime; 3] {
    let (app, maps, reduces) = (&job.app, job.maps() as f64, job.settings.reduces.max(1));
    let [split, emitted] =
        [job.input.size, app.map.output.of(job.input.size, 0.5)].map(|all| all * (1.0 / maps));
    let kept = MapPlan::new(job, split, emitted, 1.0).payload();
    let partition = kept * (maps / f64::from(reduces));
    let output = job.expected_output() * (1.0 / f64::from(reduces));
    let moving = |access: Access| cluster.disks.seconds(access.request, access);
    let task = |stage: &Stage, cycles: Cycles, io: f64| {
        let computing = (stage.startup + cycles + stage.wrap_up) / cluster.clock;
        let mean = computing + Duration::from_secs_f64(io);
        ServiceTime::Lognormal { mean, deviation: computing * stage.noise }
    };
    let sorted = if job.settings.reduces > 0 { emitted } else { Bytes::ZERO };
    [
        task(
            &app.map,
            app.map.function.of(split) + app.map.sort.of(sorted),
            moving(Access::read(split)) + moving(Access::write(kept)),
        ),
        ServiceTime::Fixed(partition * job.shuffle_codec().ratio / cluster.fabric.link),
        task(
            &app.reduce,
            app.reduce.function.of(partition) + app.reduce.sort.of(partition),
            moving(Access::write(output)),
        ),
    ]
}
