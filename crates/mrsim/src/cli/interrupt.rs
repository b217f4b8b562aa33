//! Holding Ctrl-C back for a moment.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Whether a signal ends the process at once, and the last that came. Handlers cannot be taken off
/// again, so they are set up once.
static STATE: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
    let (is_open, caught) = Default::default();
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register_usize(signal, Arc::clone(&caught), signal as usize);
        let _ = flag::register_conditional_default(signal, Arc::clone(&is_open));
    }
    (is_open, caught)
});

/// Does something brief that must not stop halfway. A signal meanwhile ends the process afterwards.
pub(super) fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let (is_open, caught) = &*STATE;
    is_open.store(false, SeqCst);
    let outcome = work();
    is_open.store(true, SeqCst);
    if let signal @ 1.. = caught.load(SeqCst) {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
    outcome
}
