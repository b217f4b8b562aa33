//! Site files, and Fair and Capacity scheduler files.
#![no_main]

const SCENARIO: &str = "nodes.worker.count = 4\njobs.sort = { input = '1 MB', queue = 'a' }";

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let file = mrsim_fuzz::file("yarn-site.xml", content);
    let _ = mrsim::import::conf::Site::read(file.parent().unwrap());
    mrsim_fuzz::exercise_file(SCENARIO, "hadoop.scheduler_file", &file);
});
