//! Reads Hadoop's files into histories, settings and workloads.
//!
//! ```
//! use mrsim_import::tasks::{Era, Settings, units::Bytes};
//!
//! let folder = std::env::temp_dir().join(format!("mrsim-example-{}", std::process::id()));
//! std::fs::create_dir(&folder)?;
//! std::fs::write(
//!     folder.join("log"),
//!     r#"Job JOBID="job_202401010000_0001" JOBNAME="grep" SUBMIT_TIME="1704067200000" .
//!        Job JOBID="job_202401010000_0001" FINISH_TIME="1704067290000" JOB_STATUS="SUCCESS" ."#,
//! )?;
//! std::fs::write(
//!     folder.join("job_202401010000_0001_conf.xml"),
//!     "<configuration><property><name>io.sort.mb</name><value>256</value></property></configuration>",
//! )?;
//!
//! let imported = mrsim_import::history::read([&folder])?;
//! std::fs::remove_dir_all(folder)?;
//! assert_eq!(imported.history.makespan(), Some("90 s".parse()?));
//!
//! let source = &imported.sources[0];
//! let mut settings = Settings::defaults(source.era);
//! source.configuration.as_ref().unwrap().apply(&mut settings);
//! assert_eq!((settings.era, settings.sort_buffer), (Era::Classic, Bytes::mib(256)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Reads |
//! |---|---|
//! | [`history`] | `.jhist` files, classic job logs, Rumen traces |
//! | [`conf`] | Site files and a job's configuration |
//! | [`scheduler`] | Fair and Capacity scheduler files |
//! | [`nodes`] | Rack tables, Rumen topologies, SLS node files |
//! | [`trace`], [`swim`] | Workloads to replay |
//!
//! Any file may be gzipped or have a byte-order mark.

pub mod conf;
pub mod history;
mod json;
pub mod nodes;
mod place;
pub mod scheduler;
pub mod swim;
mod text;
pub mod trace;
mod xml;

pub use mrsim_history as records;
pub use mrsim_tasks as tasks;
pub use place::{FileError, Note, Place};
pub use text::{LineError, ReadError, read_text};
