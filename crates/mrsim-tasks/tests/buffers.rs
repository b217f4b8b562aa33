//! The buffer arithmetic, against figures worked out from Hadoop's rules.

use std::sync::Arc;

use mrsim_tasks::{Grain, units::Bytes, *};
use proptest::{prelude::*, test_runner::RngSeed};

fn job(era: Era, keys: &[(&str, &str)]) -> Job {
    let mut settings = Settings::defaults(era);
    keys.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    Job {
        name: "test".into(),
        input: Input::one_file(Bytes::gib(1)),
        app: Application::TERASORT,
        settings,
    }
}

fn map(job: Job, size: Bytes) -> MapPlan {
    MapPlan::new(&Arc::new(job), size, size, 1.0)
}

fn total(steps: &[Step], size: impl Fn(Work) -> Option<Bytes>) -> Bytes {
    steps.iter().filter_map(|step| size(step.work)).sum()
}

#[test]
fn classic_spills_when_its_metadata_is_full() {
    let spills = |era, mib| map(job(era, &[]), Bytes::mib(mib)).spills();
    assert_eq!([64, 128].map(|mib| spills(Era::Classic, mib)), [3, 6]);
    assert_eq!([64, 128].map(|mib| spills(Era::Yarn, mib)), [1, 2]);
}

#[test]
fn the_first_pass_of_a_merge_lets_the_later_ones_be_full() {
    const SPILL: u64 = 262_144;
    let rewritten = |records: u64| {
        map(job(Era::Classic, &[]), Bytes(100 * records)).counters()[Counter::SpilledRecords]
            - 2 * records
    };
    assert_eq!(
        [10, 11, 20, 40].map(|spills| rewritten(spills * SPILL) / SPILL),
        [0, 2, 2 + 10, 4 + 10 + 10 + 10]
    );
    assert_eq!(
        rewritten(10 * SPILL + 1),
        2 * SPILL,
        "classic's first pass ignores the short last spill"
    );
}

#[test]
fn the_combiner_runs_again_only_with_three_spills() {
    let output = |mib| {
        let mut job = job(Era::Classic, &[]);
        job.app.combiner = Some(Combiner { cost: Cost::FREE, ratio: 0.5, merge_ratio: 0.5 });
        let plan = map(job, Bytes::mib(mib));
        (plan.spills(), plan.counters()[Counter::MapOutputRecords] / plan.output().records)
    };
    assert_eq!([50, 75].map(output), [(2, 2), (3, 4)]);
}

#[test]
fn the_last_split_may_be_a_tenth_too_large() {
    let splits = |mib, keys: &[_]| {
        let job = Job { input: Input::one_file(Bytes::mib(mib)), ..job(Era::Yarn, keys) };
        job.splits().map(|split| (split.block, split.size.0 >> 20)).collect::<Vec<_>>()
    };
    assert_eq!(splits(268, &[]), [(0, 128), (1, 140)]);
    assert_eq!(splits(269, &[]), [(0, 128), (1, 128), (2, 13)]);
    assert_eq!(splits(600, &[("mapred.min.split.size", "256m")]), [(0, 256), (2, 256), (4, 88)]);
    assert_eq!(splits(0, &[]), [(0, 0)]);
}

#[test]
fn a_reduce_merges_its_memory_at_two_thirds_and_files_at_twice_the_factor() {
    let keys = [("mapreduce.reduce.memory.totalbytes", "1000"), ("io.sort.factor", "2")];
    let mut buffer = ShuffleBuffer::new(&Arc::new(job(Era::Yarn, &keys)));
    assert_eq!([175, 176].map(|size| buffer.bypasses(Bytes(size))), [false, true]);
    buffer.receive(Data { bytes: Bytes(1600), records: 16 }, 16);
    let freed: Vec<_> =
        std::iter::from_fn(|| buffer.next_merge()).map(|merge| merge.frees().0).collect();
    assert_eq!(freed, [500, 500, 500, 0]);
    // The segment left in memory joins the last pass, and is never written.
    assert_eq!(buffer.finish(Bytes::ZERO, Grain::BLOCK).0[Counter::SpilledRecords], 15 + 10);
}

#[test]
fn keys_follow_hadoops_notation() {
    let keys = [
        ("dfs.block.size", "128M"),
        ("io.sort.mb", "0x40"),
        ("mapred.child.java.opts", "-Xmx1g -server -Xmx2g"),
    ];
    let mut settings = job(Era::Classic, &keys).settings;
    assert_eq!((settings.block_size, settings.sort_buffer), (Bytes(1 << 27), Bytes::mib(64)));
    assert_eq!(settings.heap(TaskKind::Reduce), Bytes::gib(2));
    let similar = Some("mapreduce.job.reduces");
    assert_eq!(settings.set("mapreduce.job.reducers", "1"), Err(SettingError::Unused { similar }));
    assert!(matches!(settings.set("io.sort.factor", "1"), Err(SettingError::Invalid { .. })));
}

#[test]
fn given_weights_stretch_to_any_number_of_tasks() {
    let weights = |tasks| Skew::Weights(vec![3.0, 1.0].into()).weights(tasks, || 0.0);
    assert_eq!(
        (weights(1), weights(2), weights(3)),
        (vec![1.0], vec![1.5, 0.5], vec![1.5, 1.0, 0.5])
    );
}

fn any_job() -> impl Strategy<Value = Job> {
    (any::<bool>(), 1..8_u64, 2..6_u32, 10..2000_u64, 0.3..1.0).prop_map(
        |(classic, buffer, factor, record, percent)| {
            let mut job = job(if classic { Era::Classic } else { Era::Yarn }, &[]);
            (job.settings.sort_buffer, job.settings.sort_factor) = (Bytes::mib(buffer), factor);
            (job.settings.shuffle_memory, job.settings.shuffle_merge_percent) =
                (Some(Bytes::mib(buffer)), percent);
            (job.settings.spill_percent, job.app.record_size) = (percent, Bytes(record));
            job
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_map_reads_its_split_and_all_it_writes_but_its_output(job in any_job(), size in 0..600_000_000_u64, grain in proptest::option::of(1.0..4.0)) {
        let plan = map(job, Bytes(size));
        let plan = if let Some(grain) = grain { plan.coarse(|| Grain(grain)) } else { plan };
        let (output, steps) = (plan.output().bytes, plan.steps().collect::<Vec<_>>());
        let input = total(&steps, |work| if let Work::ReadInput(size) = work { Some(size) } else { None });
        let read = total(&steps, |work| if let Work::ReadLocal(size) = work { Some(size) } else { None });
        let written = total(&steps, |work| if let Work::WriteLocal(size) = work { Some(size) } else { None });
        prop_assert_eq!(input, Bytes(size));
        prop_assert!((written - read).0.abs_diff(output.0) <= 6 + steps.len() as u64);
    }

    #[test]
    fn segments_in_bulk_merge_as_they_would_one_by_one(job in any_job(), records in 1..5000_u64, count in 1..300_u64) {
        let job = Arc::new(job);
        let segments = |count: u64| Data { bytes: Bytes(100 * records * count), records: records * count };
        let (mut bulk, mut single) = (ShuffleBuffer::new(&job), ShuffleBuffer::new(&job));
        bulk.receive(segments(count), count);
        (0..count).for_each(|_| single.receive(segments(1), 1));
        let counters = bulk.finish(Bytes::ZERO, Grain::BLOCK).0;
        prop_assert_eq!(counters[Counter::ReduceInputRecords], records * count);
        prop_assert_eq!(counters, single.finish(Bytes::ZERO, Grain::BLOCK).0);
    }
}
