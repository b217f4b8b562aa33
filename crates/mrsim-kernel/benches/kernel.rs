//! The cost of one event, in steady state.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use mrsim_kernel::{Activity, EventQueue, Precision, Simulation, random::Seed};
use mrsim_units::{Duration, Time};

fn hold(criterion: &mut Criterion) {
    for pending in [1_000, 100_000, 1_000_000] {
        let mut stream = Seed(1).stream("hold", [0, 0]);
        let mut delay = || Duration::from_secs_f64(stream.exponential());
        let mut queue = EventQueue::default();
        for event in 0..pending {
            queue.schedule(Time::at(delay()), event);
        }
        criterion.bench_function(&format!("hold/{pending}"), |bencher| {
            bencher.iter(|| queue.pop().map(|(now, event)| queue.schedule(now + delay(), event)));
        });
    }
}

fn churn(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("churn");
    for precision in [Precision::Fast, Precision::Exact] {
        for (resources, activities) in [(1_000, 300), (30, 3_000)] {
            let mut sim = Simulation::new(precision);
            let ids: Vec<_> = (0..resources).map(|_| sim.add_resource(1.0)).collect();
            let mut stream = Seed(1).stream("churn", [0, 0]);
            let mut start = |sim: &mut Simulation<()>| {
                let [one, other] = [(); 2].map(|()| ids[stream.below(resources)]);
                sim.start(
                    Activity::new(0.5 + stream.uniform()).using(one, 1.0).using(other, 1.0),
                    (),
                )
            };
            for _ in 0..activities {
                start(&mut sim);
            }
            let id =
                BenchmarkId::new(format!("{precision:?}"), format!("{activities} on {resources}"));
            group.bench_function(id, |bencher| {
                bencher.iter(|| sim.step().map(|()| start(&mut sim)))
            });
        }
    }
}

criterion_group!(benches, hold, churn);
criterion_main!(benches);
