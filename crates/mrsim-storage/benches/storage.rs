//! The cost of one write among sixteen, with and without the page cache.

use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use mrsim_storage::kernel::{Activity, Precision, Simulation};
use mrsim_storage::{DiskModel, Hdd, PageCache, Ssd, Storage, units::Bytes};

enum Event {
    Written(usize),
    Flushed(usize),
}

fn writes(criterion: &mut Criterion) {
    let models: [(_, Arc<dyn DiskModel>); 2] =
        [("hdd", Arc::new(Hdd::NEARLINE)), ("ssd", Arc::new(Ssd::SATA))];
    for (name, model) in models {
        for (caching, cache) in
            [("direct", PageCache::OFF), ("cached", PageCache::of(Bytes::gib(8)))]
        {
            let mut sim = Simulation::new(Precision::Fast);
            let mut storage = Storage::new(vec![Arc::clone(&model); 4], cache, &mut sim);
            for writer in 0..16 {
                sim.start(&Activity::new(0.0), Event::Written(writer));
            }
            let mut step = || match sim.step().expect("the writers never stop") {
                Event::Flushed(disk) => storage.flush(disk, &mut sim, Event::Flushed(disk)),
                Event::Written(writer) => {
                    let mut write = Activity::new(1e6 * (writer + 1) as f64);
                    storage.write(writer % 4, &mut write, &mut sim, Event::Flushed(writer % 4));
                    sim.start(&write, Event::Written(writer));
                }
            };
            criterion.bench_function(&format!("write/{name}/{caching}"), |bencher| {
                bencher.iter(&mut step)
            });
        }
    }
}

criterion_group!(benches, writes);
criterion_main!(benches);
