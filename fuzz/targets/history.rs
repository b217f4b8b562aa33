//! `.jhist` files in both encodings, classic logs and Rumen traces, and what `inspect` makes of them.
#![no_main]

use mrsim::{import, report, study};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let file = mrsim_fuzz::file("history", content);
    let Ok(imported) = import::history::read([&file]) else { return };
    let history = &imported.history;
    let asides = [report::path_aside(&history.critical_path().unwrap_or_default())];
    study::findings(history);
    report::summary(None, history, &asides);
    report::write_json(None, history, &asides, std::io::sink()).unwrap();
    report::write_timeline(history, std::io::sink()).unwrap();
    let _ = import::trace::read(&file);
});
