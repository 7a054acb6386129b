//! Writes the event files that Scopeboard and TensorBoard read.
//!
//! Open a [`FileWriter`] on a folder, and add scalars as training goes on:
//!
//! ```
//! use scopeboard_writer::FileWriter;
//!
//! # let temp = tempfile::tempdir()?;
//! # let logdir = temp.path();
//! let writer = FileWriter::new(logdir.join("run1"))?;
//! for step in 0..100 {
//!     writer.add_scalar("loss", 1.0 / f64::from(step + 1), step)?;
//! }
//! writer.close()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Then `board --logdir=LOGDIR` draws them, live.

#![warn(missing_docs)]

mod error;
mod file_writer;
mod spool;

#[doc(hidden)]
#[allow(missing_docs)]
pub mod proto;
#[doc(hidden)]
pub mod record;

pub use error::{Error, Result};
pub use file_writer::{FileWriter, GraphSource};
