//! Reads workload traces into jobs.
//!
//! ```
//! use mrsim_import::swim::{self, Rule};
//! use mrsim_import::tasks::{Application, Era, Input, Job, Settings, units::Bytes};
//!
//! let rows = swim::parse("job0\t49\t49\t1000000000\t3000000000\t0\n")?;
//! let (input, settings) = (Input::one_file(Bytes::ZERO), Settings::defaults(Era::Yarn));
//! let template = Job { name: String::new(), input, app: Application::SORT, settings };
//! let job = Rule::default().job(&rows[0], &template);
//! assert_eq!((job.maps(), job.settings.reduces), (8, 3));
//! # Ok::<(), mrsim_import::LineError>(())
//! ```

pub mod swim;
mod text;

pub use mrsim_tasks as tasks;
pub use text::{LineError, ReadError, read_text};
