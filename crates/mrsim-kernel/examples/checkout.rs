//! A processor-sharing queue with random arrivals, beside its closed form.
//!
//! It shows the three parts of the kernel: timers, activities on a resource, and random streams.

use mrsim_kernel::{Activity, Precision, Simulation, random::Seed};
use mrsim_units::{Duration, Time};

enum Event {
    Arrive,
    Leave { arrived: Time },
}

fn main() {
    const CUSTOMERS: u32 = 200_000;
    const LOAD: f64 = 0.6;
    let mut sim = Simulation::new(Precision::Exact);
    let server = sim.add_resource(1.0);
    let (mut gaps, mut sizes) = (Seed(1).stream("gaps", [0, 0]), Seed(1).stream("sizes", [0, 0]));

    let (mut arrivals, mut total) = (0, Duration::ZERO);
    sim.schedule(Time::ZERO, Event::Arrive);
    while let Some(event) = sim.step() {
        match event {
            Event::Arrive => {
                let arrived = sim.now();
                sim.start(
                    Activity::new(sizes.lognormal(0.8)).using(server, 1.0),
                    Event::Leave { arrived },
                );
                arrivals += 1;
                if arrivals < CUSTOMERS {
                    sim.schedule_in(
                        Duration::from_secs_f64(gaps.exponential() / LOAD),
                        Event::Arrive,
                    );
                }
            }
            Event::Leave { arrived } => total += sim.now() - arrived,
        }
    }

    let (simulated, theory) = (total.as_secs_f64() / f64::from(CUSTOMERS), 1.0 / (1.0 - LOAD));
    println!("mean stay: {simulated:.3} s simulated, {theory:.3} s in theory");
    assert!((simulated / theory - 1.0).abs() < 0.03);
}
