//! SWIM and SLS traces, lists of nodes, and profiles.
#![no_main]

const USES: [(&str, &str); 3] = [
    ("nodes.worker.count = 2", "traces.day.path"),
    ("jobs.sort.input = '1 MB'", "hadoop.topology_file"),
    ("nodes.worker.count = 2\njobs.sort = { input = '1 MB', profile = 'it' }", "profiles.it.path"),
];

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let file = mrsim_fuzz::file("table", content);
    USES.iter().for_each(|(scenario, key)| mrsim_fuzz::exercise_file(scenario, key, &file));
});
