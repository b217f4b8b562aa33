//! Finds the keys that cannot change a result, by building the models that they give.

use std::fmt::{self, Write};
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use mrsim_hadoop::Model;
use mrsim_scenario::Override;
use mrsim_tasks::{Era, Job, Key, Settings};

use super::Space;
use crate::Error;

struct Digest(DefaultHasher);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

/// A number that is the same for equal values.
pub(super) fn digest(value: &impl fmt::Debug) -> u64 {
    let mut digest = Digest(DefaultHasher::new());
    let _ = write!(digest, "{value:?}");
    digest.0.finish()
}

fn each_job(model: &mut Model, change: fn(&mut Job)) {
    model.jobs.iter_mut().for_each(|submission| change(Arc::make_mut(&mut submission.job)));
}

/// Each blanks what does not matter for one reason.
type Blank = (&'static str, fn(&mut Model));
const BLANKS: [Blank; 5] = [
    ("this scenario's topology, disks, policies or jobs have no use for it", |_| {}),
    ("this scenario's era has no use for it", |model| {
        let era = model.cluster.era;
        let of_kinds = model.cluster.kinds.iter_mut().map(|kind| &mut kind.settings);
        of_kinds
            .chain([&mut model.cluster.settings])
            .for_each(|settings| settings.reset_unused(era));
        each_job(model, |job| job.settings.reset_unused());
    }),
    ("its jobs have no reduces", |model| {
        each_job(model, |job| {
            if job.settings.reduces == 0 {
                job.settings.reset_shuffle();
                job.app.reduce = mrsim_tasks::Application::SORT.reduce;
            }
        });
    }),
    ("compression is off; turn it on with the job's compression.map_output", |model| {
        each_job(model, |job| {
            if !job.settings.compress_map_output && !job.settings.compress_output {
                job.app.codec = mrsim_tasks::Codec::NONE;
            }
        });
    }),
    ("it matters only when something fails, and the scenario has no faults", |model| {
        if model.faults.is_empty() {
            (model.recovery, model.cluster.stored) =
                (mrsim_hadoop::Recovery::Hadoop, Default::default());
            each_job(model, |job| job.settings.reset_recovery());
            let expiry = Settings::defaults(Era::Yarn).cluster.node_expiry;
            let of_kinds = model.cluster.kinds.iter_mut().map(|kind| &mut kind.settings);
            of_kinds
                .chain([&mut model.cluster.settings])
                .for_each(|settings| settings.node_expiry = expiry);
        }
    }),
];

impl Space<'_> {
    /// A point's digest after each blank in turn; none if it is unsound.
    fn digests(&self, point: usize) -> Option<[u64; BLANKS.len()]> {
        let mut choice = self.choice(point).ok()?;
        Some(BLANKS.map(|(_, blank)| {
            blank(&mut choice.model);
            digest(&(&choice.model, choice.price))
        }))
    }

    pub(super) fn check_effect(&self, place: usize) -> Result<(), Error> {
        let (axis, stride) = (&self.axes[place], self.stride(place));
        let refuse = |reason: &dyn fmt::Display| {
            Err(Error::Unsuitable(format!("--vary {} can have no effect: {reason}", axis.key)))
        };
        if let (false, Err(unused)) = (Override::is_path(&axis.key), Key::find(&axis.key)) {
            return refuse(&unused);
        }
        let (mut needed, mut compared) = (0, false);
        for probe in self.probes() {
            let step = probe / stride % axis.values.len();
            let other =
                probe - step * stride + if step == 0 { axis.values.len() - 1 } else { 0 } * stride;
            let (Some(one), Some(other)) =
                (self.digests(probe), self.digests(other).filter(|_| other != probe))
            else {
                return Ok(());
            };
            let Some(first_alike) = one.iter().zip(other).position(|(one, other)| *one == other)
            else {
                return Ok(());
            };
            (needed, compared) = (needed.max(first_alike), true);
        }
        if compared { refuse(&BLANKS[needed].0) } else { Ok(()) }
    }
}
