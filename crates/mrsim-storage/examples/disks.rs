//! The throughput of three presets, and of a model of our own, as streams multiply and shrink.

use std::sync::Arc;

use mrsim_storage::kernel::{Activity, Precision, Simulation};
use mrsim_storage::units::{Bytes, Rate};
use mrsim_storage::{Access, Cost, Disk, DiskModel, Hdd, Ssd};

/// A cloud volume, throttled to 250 MB/s and 3,000 requests a second.
#[derive(Debug)]
struct Volume;

impl DiskModel for Volume {
    fn cost(&self, access: Access) -> Cost {
        let seconds = f64::max(1.0 / 250e6, 1.0 / (3000.0 * access.request.as_f64()));
        Cost { device: seconds, stream: seconds }
    }
}

fn throughput(model: &Arc<dyn DiskModel>, streams: u32, request: Bytes) -> Rate {
    let mut sim = Simulation::new(Precision::Exact);
    let disk = Disk::new(Arc::clone(model), &mut sim);
    let mut read = Activity::new(1e9);
    disk.serve(Access::read(request), 1.0, &mut read);
    let reads: Vec<_> = (0..streams).map(|_| sim.start(&read, ())).collect();
    Rate::from_bytes_per_second(reads.into_iter().map(|id| sim.rate(id)).sum())
}

fn main() {
    let models: [(_, Arc<dyn DiskModel>); 4] = [
        ("hard disk", Arc::new(Hdd::NEARLINE)),
        ("SATA SSD", Arc::new(Ssd::SATA)),
        ("NVMe SSD", Arc::new(Ssd::NVME)),
        ("volume", Arc::new(Volume)),
    ];
    let loads =
        [(1, Bytes::mib(128)), (16, Bytes::mib(128)), (1, Bytes::kib(16)), (16, Bytes::kib(16))];
    println!(
        "{:10}{}",
        "",
        loads.map(|(streams, size)| format!("{:>14}", format!("{streams} x {size:#}"))).concat()
    );
    for (name, model) in &models {
        let rates = loads.map(|(streams, request)| throughput(model, streams, request));
        println!("{name:10}{}", rates.map(|rate| format!("{rate:>14}")).concat());
        assert!(rates[2] < rates[0], "small requests cost every disk something");
    }
}
