//! The closed form and the fork-join network, against mathematics and an independent simulation.

use mrsim_queuing::units::Duration;
use mrsim_queuing::{Dispatch, Seed, ServiceTime, Stations, fewest_nodes};

fn only_maps(maps: u64, map_slots: u64, map: ServiceTime) -> Stations {
    let none = ServiceTime::Fixed(Duration::ZERO);
    Stations {
        maps,
        map_slots,
        reduces: 0,
        reduce_slots: 1,
        map,
        shuffle: none.clone(),
        reduce: none,
    }
}

fn assert_near(time: Duration, seconds: f64, share: f64) {
    assert!((time.as_secs_f64() / seconds - 1.0).abs() <= share, "{time:?} against {seconds} s");
}

#[test]
fn fixed_times_give_whole_waves() {
    let [map, shuffle, reduce] = [7, 3, 2].map(|it| ServiceTime::Fixed(Duration::from_secs(it)));
    let stations =
        Stations { maps: 25, map_slots: 8, reduces: 9, reduce_slots: 4, map, shuffle, reduce };
    let expected = Duration::from_secs(4 * 7 + 3 * 5);
    assert_eq!(stations.closed_form().time, expected);
    for dispatch in [Dispatch::Pooled, Dispatch::RoundRobin] {
        let estimate = stations.fork_join(dispatch, 10, Seed(1));
        assert_eq!(estimate.time, expected);
        assert_eq!(estimate.spread.map(|it| (it.p99, it.margin)), Some((expected, Duration::ZERO)));
    }
}

#[test]
fn exponential_times_give_harmonic_numbers() {
    let harmonic: f64 = (1..=16).map(|k| 1.0 / f64::from(k)).sum();
    let join = |maps| {
        let time = ServiceTime::Exponential(Duration::from_secs(1));
        only_maps(maps, 16, time).fork_join(Dispatch::Pooled, 20_000, Seed(1))
    };
    assert_near(join(48).time, 2.0 + harmonic, 0.01);
    let (time, spread) = (join(16).time, join(16).spread.unwrap());
    assert_near(time, harmonic, 0.01);
    assert_near(spread.p90, -libm::log(1.0 - libm::pow(0.9, 1.0 / 16.0)), 0.02);
    let variance: f64 = (1..=16).map(|k| 1.0 / f64::from(k * k)).sum();
    assert_near(spread.margin, 1.96 * (variance / 20_000.0).sqrt(), 0.05);
}

#[test]
fn draws_have_their_distributions_moments() {
    let (mean, deviation) = (Duration::from_secs(10), Duration::from_secs(2));
    let empirical = ServiceTime::Empirical(vec![mean - deviation, mean + deviation]);
    for time in [
        ServiceTime::Normal { mean, deviation },
        ServiceTime::Lognormal { mean, deviation },
        empirical,
    ] {
        let estimate = only_maps(1, 1, time).fork_join(Dispatch::Pooled, 10_000, Seed(2));
        assert_near(estimate.time, 10.0, 0.01);
        assert_near(estimate.spread.unwrap().margin, 1.96 * 2.0 / 100.0, 0.03);
    }
}

/// Table 3 of Ahn and Park, in milliseconds.
const SSD: [[f64; 2]; 3] = [[8473.0, 290.0], [1973.0, 139.0], [1319.0, 58.0]];
const HDD: [[f64; 2]; 3] = [[10962.0, 2599.0], [13898.0, 5240.0], [1026.0, 74.0]];

fn paper(table: [[f64; 2]; 3], nodes: u64, reduces: u64, scale: [f64; 2]) -> Stations {
    let normal = |times: [f64; 2], scale: [f64; 2]| {
        let [mean, deviation] =
            [0, 1].map(|it| Duration::from_secs_f64(times[it] * scale[it] / 1e3));
        ServiceTime::Normal { mean, deviation }
    };
    let (map, shuffle, reduce) =
        (normal(table[0], [1.0; 2]), normal(table[1], scale), normal(table[2], scale));
    Stations {
        maps: 512,
        map_slots: 16 * nodes,
        reduces,
        reduce_slots: 16 * nodes,
        map,
        shuffle,
        reduce,
    }
}

/// The expected times come from a separate program, as means of 150 runs.
#[test]
fn readings_of_the_papers_table_match_an_independent_simulation() {
    // The input that the table describes, the powers by which mean and deviation scale, the
    // reduces if not one a slot, and the times of 8 SSD nodes, 8 HDD nodes and 11.
    let readings = [
        (64.0, [0.0, 0.0], None, [39.1, 82.0, 70.4]),
        (64.0, [1.0, 0.0], None, [39.1, 81.9, 66.7]),
        (64.0, [1.0, 1.0], None, [39.1, 82.0, 62.7]),
        (16.0, [1.0, 0.0], None, [49.0, 126.4, 99.1]),
        (16.0, [1.0, 1.0], None, [50.1, 166.1, 126.1]),
        (16.0, [1.0, 0.5], None, [49.4, 140.0, 109.3]),
        (16.0, [0.0, 0.0], Some(512), [49.4, 129.1, 101.9]),
        (32.0, [1.0, 0.0], None, [42.4, 96.7, 77.3]),
        (32.0, [1.0, 1.0], None, [42.8, 110.1, 83.4]),
        (128.0, [1.0, 0.0], None, [37.4, 74.1, 61.0]),
        (128.0, [1.0, 1.0], None, [37.2, 67.5, 52.1]),
        (256.0, [1.0, 0.0], None, [36.6, 70.4, 57.9]),
        (256.0, [1.0, 1.0], None, [36.3, 60.6, 46.8]),
    ];
    let mut worst: f64 = 0.0;
    for (base, powers, reduces, times) in readings {
        for ((table, nodes), expected) in [(SSD, 8), (HDD, 8), (HDD, 11)].into_iter().zip(times) {
            let scale = powers.map(|power| libm::pow(64.0 / base * 8.0 / nodes as f64, power));
            let stations = paper(table, nodes, reduces.unwrap_or(16 * nodes), scale);
            let time = stations.fork_join(Dispatch::Pooled, 500, Seed(1)).time;
            worst = worst.max((time.as_secs_f64() / expected - 1.0).abs());
        }
    }
    println!("the worst is {:.2}% off", 100.0 * worst);
    assert!(worst < 0.02);
}

#[test]
fn queues_at_each_station_change_the_nodes_needed() {
    for (dispatch, expected) in
        [(Dispatch::Pooled, 22), (Dispatch::RoundRobin, 29), (Dispatch::Random, 18)]
    {
        let time = |table, nodes: u32| {
            let stations =
                paper(table, nodes.into(), (16 * nodes).into(), [8.0 / f64::from(nodes); 2]);
            stations.fork_join(dispatch, 300, Seed(1)).time
        };
        let needed = fewest_nodes(time(SSD, 8), 8..=64, |nodes| Ok::<_, ()>(time(HDD, nodes)));
        assert!(needed.unwrap().unwrap().abs_diff(expected) <= 1, "{dispatch:?}: {needed:?}");
    }
}
