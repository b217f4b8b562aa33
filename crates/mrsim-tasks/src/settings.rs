//! The settings of Hadoop that the model uses, with each era's defaults.

use mrsim_units::{Bytes, Duration};

use crate::TaskKind;

/// A generation of Hadoop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Era {
    /// The JobTracker and its slots, as in 1.2.1.
    Classic,
    /// Containers and ApplicationMasters, as in 3.3.6.
    #[default]
    Yarn,
}

/// Which host a reduce turns to next, among those with output for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FetchOrder {
    /// Any, as Hadoop does.
    Random,
    /// The one that has waited longest, so that all reduces crowd the same hosts.
    Fifo,
}

/// The settings that maps, reduces and ApplicationMasters each have.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskSettings {
    /// The container's memory.
    pub memory: Bytes,
    /// The container's virtual cores.
    pub vcores: u32,
    /// The JVM's heap, where it is set for this kind of task.
    pub heap: Option<Bytes>,
    /// Whether slow tasks get backups.
    pub speculative: bool,
    /// So many failures of one task fail the job.
    pub max_attempts: u32,
}

/// How urgent a job is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(pub i32);

impl Priority {
    /// Hadoop's names. YARN takes numbers too.
    pub const NAMED: [(&str, Self); 5] = [
        ("very-low", Self(-2)),
        ("low", Self(-1)),
        ("normal", Self(0)),
        ("high", Self(1)),
        ("very-high", Self(2)),
    ];
}

/// The settings of the master and the workers, which a job cannot change.
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterSettings {
    /// Classic: the maps that a node runs at once.
    pub map_slots: u32,
    /// Classic: the reduces that a node runs at once.
    pub reduce_slots: u32,
    /// YARN: the memory that a node offers.
    pub node_memory: Bytes,
    /// YARN: the virtual cores that a node offers.
    pub node_vcores: u32,
    /// YARN: containers are multiples of this.
    pub min_container: Bytes,
    /// YARN: no container is larger.
    pub max_container: Bytes,
    /// The time between a node's heartbeats. If unset, it follows from the size of the cluster.
    pub heartbeat: Option<Duration>,
    /// Classic: how many heartbeats the master wants each second.
    pub heartbeats_per_second: u32,
    /// Classic: whether a node reports a finished task at once.
    pub out_of_band_heartbeat: bool,
    /// YARN: whether virtual cores count as well as memory.
    pub count_vcores: bool,
    /// A node that is silent for this long is given up, at the next of three checks in that time.
    pub node_expiry: Duration,
    /// The time between a DataNode's heartbeats, and between rounds of re-replication.
    pub datanode_heartbeat: Duration,
    /// Twice this, and ten heartbeats, make a silent DataNode dead.
    pub datanode_recheck: Duration,
    /// The re-replications that one node sends at once.
    pub replication_streams: u32,
}

/// How Hadoop runs a job. [`Key::all`](crate::Key::all) lists the keys behind the fields.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    /// Whose rules apply.
    pub era: Era,
    /// What belongs to the cluster.
    pub cluster: ClusterSettings,
    /// The size of an HDFS block.
    pub block_size: Bytes,
    /// The copies of each block.
    pub replication: u32,
    /// No split is smaller, but for a file's last.
    pub min_split_size: Bytes,
    /// No split is larger, unless the minimum is.
    pub max_split_size: Bytes,
    /// Whether a split takes whole blocks until it reaches the maximum, as Hive's splits do.
    pub combine_splits: bool,
    /// How many reduces; none for a map-only job.
    pub reduces: u32,
    /// For maps.
    pub map: TaskSettings,
    /// For reduces.
    pub reduce: TaskSettings,
    /// The heap of tasks that have none of their own.
    pub child_heap: Option<Bytes>,
    /// The share of a container that is heap, where no heap is set.
    pub heap_ratio: f64,
    /// A map's sort buffer.
    pub sort_buffer: Bytes,
    /// How full the sort buffer is when a spill starts.
    pub spill_percent: f64,
    /// Classic: the share of the sort buffer that is kept for metadata.
    pub record_percent: f64,
    /// How many files a merge takes at once; at least 2.
    pub sort_factor: u32,
    /// With this many spills, the combiner runs again in the map's last merge.
    pub combine_min_spills: u32,
    /// Whether map output is compressed.
    pub compress_map_output: bool,
    /// Whether the job's output is compressed.
    pub compress_output: bool,
    /// The share of maps that end before reduces start.
    pub slowstart: f64,
    /// The fetches that a reduce has open at once.
    pub parallel_fetches: u32,
    /// The most map outputs that one connection fetches.
    pub fetch_batch: u32,
    /// Which host is next.
    pub fetch_order: FetchOrder,
    /// What each connection costs beyond its round trips.
    pub fetch_delay: Duration,
    /// How often a reduce asks for finished maps.
    pub fetch_poll: Duration,
    /// How long a reduce sleeps when it has nothing to fetch.
    pub fetch_idle: Duration,
    /// Stands in for a reduce's heap when its shuffle buffer is sized.
    pub shuffle_memory: Option<Bytes>,
    /// The share of the heap that buffers segments.
    pub shuffle_buffer_percent: f64,
    /// How full that buffer is when a merge starts.
    pub shuffle_merge_percent: f64,
    /// Segments over this share of the buffer go straight to disk.
    pub shuffle_segment_percent: f64,
    /// Classic: so many segments in memory start a merge. Zero means no limit.
    pub merge_segments: u64,
    /// The share of the buffer (classic: of the heap) that may stay full while the function runs.
    pub reduce_input_percent: f64,
    /// Whether reading, computing, spilling and writing overlap, as they do in Hadoop.
    pub overlap: bool,
    /// Classic: whether a job has a setup and a cleanup task.
    pub setup_and_cleanup: bool,
    /// What a job takes to set up and commit its output. All of it passes before the first task.
    pub setup_time: Duration,
    /// YARN: the ApplicationMaster's container.
    pub master: TaskSettings,
    /// YARN: how long an ApplicationMaster takes from its launch to its first heartbeat.
    pub master_startup: Duration,
    /// YARN: the time between an ApplicationMaster's heartbeats.
    pub master_heartbeat: Duration,
    /// YARN: the share of its room that a job gives to reduces while maps wait.
    pub reduce_ramp_up: f64,
    /// YARN: the share of its room that a job takes back from reduces at once.
    pub reduce_preemption: f64,
    /// YARN: how long maps wait before reduces are preempted although there seems to be room.
    pub reduce_preemption_delay: Duration,
    /// The job's place among those that wait.
    pub priority: Priority,
    /// Classic: how many of the job's tasks one JVM runs.
    pub tasks_per_jvm: u32,
    /// YARN: whether a small job runs inside its ApplicationMaster.
    pub uber: bool,
    /// The most maps of such a job.
    pub uber_max_maps: u32,
    /// The most reduces of such a job.
    pub uber_max_reduces: u32,
    /// The most input of such a job; a block if unset.
    pub uber_max_input: Option<Bytes>,
    /// An attempt without progress for this long fails.
    pub task_timeout: Duration,
    /// How long a fetch waits for a silent host.
    pub fetch_timeout: Duration,
    /// How long a reader or writer waits for a silent DataNode.
    pub hdfs_timeout: Duration,
    /// So many failures on one node put it on the job's blacklist.
    pub blacklist_failures: u32,
    /// The blacklist is ignored once it holds this share of the cluster.
    pub blacklist_limit: f64,
}

impl Settings {
    /// Hadoop's own defaults.
    pub fn defaults(era: Era) -> Self {
        let classic = era == Era::Classic;
        let container = |mib| TaskSettings {
            memory: Bytes::mib(mib),
            vcores: 1,
            heap: None,
            speculative: true,
            max_attempts: 4,
        };
        Self {
            era,
            cluster: ClusterSettings {
                map_slots: 2,
                reduce_slots: 2,
                node_memory: Bytes::gib(8),
                node_vcores: 8,
                min_container: Bytes::gib(1),
                max_container: Bytes::gib(8),
                heartbeat: (!classic).then_some(Duration::from_secs(1)),
                heartbeats_per_second: 100,
                out_of_band_heartbeat: false,
                count_vcores: false,
                node_expiry: Duration::from_secs(600),
                datanode_heartbeat: Duration::from_secs(3),
                datanode_recheck: Duration::from_secs(300),
                replication_streams: 2,
            },
            block_size: Bytes::mib(if classic { 64 } else { 128 }),
            replication: 3,
            min_split_size: Bytes::ZERO,
            max_split_size: Bytes(u64::MAX),
            combine_splits: false,
            reduces: 1,
            map: container(1024),
            reduce: container(1024),
            child_heap: classic.then_some(Bytes::mib(200)),
            heap_ratio: 0.8,
            sort_buffer: Bytes::mib(100),
            spill_percent: 0.8,
            record_percent: 0.05,
            sort_factor: 10,
            combine_min_spills: 3,
            compress_map_output: false,
            compress_output: false,
            slowstart: 0.05,
            parallel_fetches: 5,
            fetch_batch: if classic { 1 } else { 20 },
            fetch_order: FetchOrder::Random,
            fetch_delay: Duration::ZERO,
            fetch_poll: Duration::from_secs(1),
            fetch_idle: Duration::from_secs(if classic { 5 } else { 0 }),
            shuffle_memory: None,
            shuffle_buffer_percent: 0.7,
            shuffle_merge_percent: 0.66,
            shuffle_segment_percent: 0.25,
            merge_segments: 1000,
            reduce_input_percent: 0.0,
            overlap: true,
            setup_and_cleanup: true,
            setup_time: Duration::ZERO,
            master: TaskSettings { speculative: false, max_attempts: 2, ..container(1536) },
            master_startup: Duration::from_secs(4),
            master_heartbeat: Duration::from_secs(1),
            reduce_ramp_up: 0.5,
            reduce_preemption: 0.5,
            reduce_preemption_delay: Duration::from_secs(300),
            priority: Priority::default(),
            tasks_per_jvm: 1,
            uber: false,
            uber_max_maps: 9,
            uber_max_reduces: 1,
            uber_max_input: None,
            task_timeout: Duration::from_secs(600),
            fetch_timeout: Duration::from_secs(180),
            hdfs_timeout: Duration::from_secs(60),
            blacklist_failures: if classic { 4 } else { 3 },
            blacklist_limit: if classic { 0.25 } else { 0.33 },
        }
    }

    /// The settings of one kind of task.
    pub fn task(&self, kind: TaskKind) -> &TaskSettings {
        if kind == TaskKind::Map { &self.map } else { &self.reduce }
    }

    /// The same, to change them.
    pub fn task_mut(&mut self, kind: TaskKind) -> &mut TaskSettings {
        if kind == TaskKind::Map { &mut self.map } else { &mut self.reduce }
    }

    /// The heap that a task's JVM has.
    pub fn heap(&self, kind: TaskKind) -> Bytes {
        let task = self.task(kind);
        task.heap.or(self.child_heap).unwrap_or(task.memory * self.heap_ratio)
    }

    /// The keys and values that a map has gathered when it starts a spill.
    pub fn spill_size(&self, record: Bytes) -> Bytes {
        /// What the sort buffer keeps about each record.
        const METADATA: f64 = 16.0;
        let share_of_buffer = match self.era {
            Era::Classic => f64::min(
                1.0 - self.record_percent,
                self.record_percent * record.as_f64() / METADATA,
            ),
            Era::Yarn => record.as_f64() / (record.as_f64() + METADATA),
        };
        self.sort_buffer * (self.spill_percent * share_of_buffer)
    }

    /// The memory that a reduce has for segments.
    pub fn shuffle_buffer(&self) -> Bytes {
        self.shuffle_heap() * self.shuffle_buffer_percent
    }

    pub(crate) fn shuffle_heap(&self) -> Bytes {
        let heap = self.shuffle_memory.unwrap_or(self.heap(TaskKind::Reduce));
        if self.era == Era::Classic { heap.min(Bytes::gib(2)) } else { heap }
    }

    /// The most that one step of a sort or merge reads or writes.
    pub(crate) fn piece_size(&self) -> Bytes {
        self.block_size + self.block_size * 0.1
    }
}

impl ClusterSettings {
    /// The time between the heartbeats of each of so many nodes.
    pub fn heartbeat_interval(&self, nodes: usize) -> Duration {
        let by_size = Duration::from_secs_f64(nodes as f64 / f64::from(self.heartbeats_per_second));
        self.heartbeat.unwrap_or(by_size.max(Duration::from_millis(300)))
    }
}
