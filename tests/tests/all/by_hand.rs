//! Single tasks, whose times are sums of their steps.

use mrsim::history::TaskKind::{Map, Reduce};

use crate::story::*;

const MIB: f64 = 1_048_576.0;

/// MRPerf's node and costs, with every step in sequence and no cache.
const MRPERF: &str = r#"
    nodes.worker = { clock = "2.5 GHz", page_cache = false, disks.main.kind = "mrperf" }
    hadoop = { overlap = false, slowstart = 1, conf = { "io.sort.mb" = 60 } }
    [jobs.sort]
    input = "64 MiB"
    reduces = 1
    output_replication = 1
    map = { startup_cycles = 4e9, cycles_per_byte = 40, sort.cycles_per_byte = 44 }
    reduce = { cycles_per_byte = 90, sort.fixed_cycles = 6e9 }
"#;

fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 0.011, "{found} is not {expected}");
}

#[test]
fn a_map_starts_reads_maps_sorts_spills_and_merges() {
    // Records of 100 bytes gain two of framing.
    let (size, framed) = (64.0 * MIB, 1.02 * 64.0);
    let expected = 1.6
        + 64.0 / 280.0
        + size * (40.0 + 44.0) / 2.5e9
        + framed / 75.0
        + (framed / 280.0 + framed / 75.0);
    assert_near(took(&attempts(&run(MRPERF).jobs[0], Map)[0]), expected);
}

#[test]
fn a_reduce_fetches_to_disk_sorts_reads_reduces_and_writes() {
    let (reduce, framed) = (attempts(&run(MRPERF).jobs[0], Reduce)[0], 1.02 * 64.0);
    assert_near(
        seconds(reduce.shuffle_end) - seconds(reduce.start),
        framed / 280.0 + framed / 75.0,
    );
    assert_near(seconds(reduce.sort_end) - seconds(reduce.shuffle_end), 2.4);
    assert_near(
        seconds(reduce.finish) - seconds(reduce.sort_end),
        framed / 280.0 + framed * MIB * 90.0 / 2.5e9 + 64.0 / 75.0,
    );
}

#[test]
fn with_overlap_a_map_takes_the_longer_of_reading_and_computing() {
    let scenario = r#"
        nodes.worker.disks.main = { read = "10 MB/s", seek = "0 s" }
        jobs.scan = { input = "50 MB", map = { cycles_per_byte = 60, output_ratio = 0 } }
    "#;
    let map = |overlap| took(&run_with(scenario, &[overlap]).jobs[0].attempts[0]);
    assert_eq!((map("hadoop.overlap=true"), map("hadoop.overlap=false")), (5.0, 5.0 + 3.0));
}

#[test]
fn tasks_share_the_cores_that_there_are() {
    let history = run("nodes.worker.cores = 1\njobs.pair = { maps = 2, map.fixed_cycles = 10e9 }");
    assert_eq!(history.jobs[0].attempts.iter().map(took).collect::<Vec<_>>(), [20.0, 20.0]);
}

#[test]
fn a_remote_read_runs_at_its_slowest_link() {
    let history = run(r#"
        nodes.store = { role = "storage", racks = 0, disks.main.kind = "nvme" }
        nodes.worker = { role = "compute", racks = 1 }
        network = { topology = "double-rack", link = "1 Gbps", uplink = "80 Mbps" }
        jobs.scan = { input = "50 MB", map.output_ratio = 0 }
    "#);
    assert_eq!(took(&history.jobs[0].attempts[0]), 5.0);
}

#[test]
fn three_replicas_cross_the_racks_once_at_the_slowest_hops_rate() {
    let history = run(r#"
        nodes.worker.count = 4
        network = { topology = "double-rack", link = "1 Gbps", uplink = "80 Mbps" }
        jobs.write.map.output = "50 MB"
    "#);
    let traffic = history.telemetry.unwrap().traffic;
    assert_eq!(
        (took(&history.jobs[0].attempts[0]), traffic.output.0, traffic.between_racks.0),
        (5.0, 100_000_000, 50_000_000)
    );
}

#[test]
fn the_page_cache_takes_a_small_write_at_once() {
    let scenario = r#"
        nodes.worker.disks.main = { write = "10 MB/s", seek = "0 s" }
        jobs.write.map.output = "50 MB"
    "#;
    let map = |cache| took(&run_with(scenario, &[cache]).jobs[0].attempts[0]);
    assert_eq!(
        (map("nodes.worker.page_cache=true"), map("nodes.worker.page_cache=false")),
        (0.0, 5.0)
    );
}

#[test]
fn compression_trades_cycles_for_bytes() {
    let history = run(r#"
        jobs.pack = { map.output = "50 MB", compression = { output = true, ratio = 0.2, compress.cycles_per_byte = 20 } }
    "#);
    let map = history.jobs[0].attempts[0];
    assert_eq!((took(&map), map.output.0), (1.0, 10_000_000));
}
