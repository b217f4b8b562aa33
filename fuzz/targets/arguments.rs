//! What is typed on the command line: quantities, `--set`, `-D`, `--vary` and `--shard`.
#![no_main]

use mrsim::scenario::Override;
use mrsim::study::{Axis, Shard};
use mrsim::units::{Bytes, Duration, Frequency, Rate};

const SCENARIO: &str = "nodes.worker.count = 2\njobs.sort.input = '200 MB'";

fn show<T: std::str::FromStr<Err: ToString> + ToString>(text: &str) {
    text.parse::<T>().map_or_else(|error| error.to_string(), |quantity| quantity.to_string());
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = text.rsplit('=').next().unwrap_or(text);
    for show in [show::<Bytes>, show::<Duration>, show::<Frequency>, show::<Rate>] {
        show(value);
    }
    let _ = (text.parse::<Axis>(), value.parse::<Shard>());
    let change = |line: &str| {
        let (key, value) = line.split_once('=')?;
        Override::as_hadoop(key, value);
        Override::vary(key, value).ok()
    };
    if let Some(overrides) = text.lines().map(change).collect::<Option<Vec<_>>>() {
        mrsim_fuzz::exercise(SCENARIO, &overrides);
    }
});
