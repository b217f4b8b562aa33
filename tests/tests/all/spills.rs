//! `SPILLED_RECORDS` against real Hadoop's, over the 80 settings of `data/spills.csv`.

use indexmap::IndexMap;
use mrsim::Registry;
use mrsim::scenario::{Override, Scenario};

/// The relative errors of the map side and of the reduce side.
fn errors(row: &IndexMap<String, String>) -> [f64; 2] {
    let number = |column: &str| row[column].parse::<f64>().unwrap();
    let job = [
        format!(
            "input={} B",
            number("input_records_per_map") * number("record_bytes") * number("maps")
        ),
        format!("maps={}", row["maps"]),
        format!("reduces={}", row["reducers"]),
        format!("record_size={} B", row["record_bytes"]),
        format!("map.output_ratio={}", row["map_output_ratio"]),
    ];
    let sets = job.iter().map(|change| Override::set(&format!("jobs.probe.{change}")));
    let keys = row.iter().filter(|(column, _)| column.starts_with("mapreduce."));
    let overrides: Result<Vec<_>, _> =
        sets.chain(keys.map(|(key, value)| Override::define(&format!("{key}={value}")))).collect();
    let scenario = Scenario::parse(
        include_str!("../../../scenarios/spill-probe.toml"),
        "probe",
        &overrides.unwrap(),
    )
    .unwrap();
    let history = scenario.build(&Registry::default()).unwrap().model.simulate().unwrap();
    let counters = &history.jobs[0].counters;
    [(&counters.map, "map_spilled_records"), (&counters.reduce, "reduce_spilled_records")].map(
        |(ours, column)| {
            (ours["SPILLED_RECORDS"] as f64 - number(column)).abs() / number(column).max(1.0)
        },
    )
}

#[test]
fn spilled_records_match_real_hadoop() {
    let mut reader = csv::Reader::from_reader(include_str!("../../data/spills.csv").as_bytes());
    let errors: Vec<_> = reader.deserialize().map(|row| errors(&row.unwrap())).collect();
    let [map, reduce] = [0, 1].map(|side| errors.iter().map(|pair| pair[side]).fold(0.0, f64::max));
    let close = errors.iter().filter(|pair| pair[1] <= 0.05).count();
    println!(
        "worst map {:.3}%, worst reduce {:.1}%, {close} of {} reduces within 5%",
        100.0 * map,
        100.0 * reduce,
        errors.len()
    );
    assert!(errors.len() == 80 && map <= 0.02 && reduce <= 0.25 && close >= 72);
}
