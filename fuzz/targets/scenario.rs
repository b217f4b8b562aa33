//! Scenario files.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    mrsim_fuzz::exercise(text, &[]);
});
