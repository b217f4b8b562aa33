//! The hold model: pop the earliest event, and schedule it again a random time later.
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "a benchmark reads the clock"
)]

use std::{cell::RefCell, rc::Rc, time::Instant};

use mrsim_kernel::{EventQueue, random::Seed};
use mrsim_units::{Duration, Time};
use simcore::{Event, EventHandler, Simulation, SimulationContext};

const EVENTS: usize = 5_000_000;

/// Both get the same delays, drawn beforehand.
type Delays = std::iter::Cycle<std::vec::IntoIter<f64>>;

#[derive(Clone, serde::Serialize)]
struct Tick(usize);

struct Holder(SimulationContext, Delays);

impl Holder {
    fn emit(&mut self, tick: Tick) {
        self.0.emit_self(tick, self.1.next().unwrap_or(1.0));
    }
}

impl EventHandler for Holder {
    fn on(&mut self, event: Event) {
        self.emit(Tick(event.id as usize));
    }
}

fn millions_a_second(mut step: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..EVENTS).for_each(|_| step());
    EVENTS as f64 / start.elapsed().as_secs_f64() / 1e6
}

fn ours(pending: usize, mut delays: Delays) -> f64 {
    let mut queue = EventQueue::default();
    let mut delay = || Duration::from_secs_f64(delays.next().unwrap_or(1.0));
    for tick in 0..pending {
        queue.schedule(Time::at(delay()), Tick(tick));
    }
    millions_a_second(|| {
        queue.pop().map(|(now, tick)| queue.schedule(now + delay(), tick));
    })
}

fn theirs(pending: usize, delays: Delays) -> f64 {
    let mut sim = Simulation::new(1);
    let holder = Rc::new(RefCell::new(Holder(sim.create_context("holder"), delays)));
    sim.add_handler("holder", holder.clone());
    (0..pending).for_each(|tick| holder.borrow_mut().emit(Tick(tick)));
    millions_a_second(|| assert!(sim.step()))
}

fn main() {
    let mut draws = Seed(1).stream("delays", [0, 0]);
    let delays =
        (0..1_000_003).map(|_| draws.exponential()).collect::<Vec<_>>().into_iter().cycle();
    for pending in [1_000, 100_000, 1_000_000] {
        let (ours, theirs) = (ours(pending, delays.clone()), theirs(pending, delays.clone()));
        println!(
            "{pending:>9} pending: {ours:.1} and {theirs:.1} million events a second, {:.1} times simcore",
            ours / theirs
        );
    }
}
