//! Writes the event files that Scopeboard and TensorBoard read.
//!
//! Open a [`FileWriter`] on a folder, and add scalars during training:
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
//! Then `board --logdir=LOGDIR` draws the curves live. The writer also logs histograms, text, PR
//! curves, an [`Image`], [`Audio`], [`HParams`] and a [`ModelGraph`]. Use [`Options`] to resume a
//! run, or to keep training when the disk is full.

#![warn(missing_docs)]

mod error;
mod file_writer;
mod graph;
mod number;
mod options;
mod setting;

#[doc(hidden)]
pub mod event_file;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod proto;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod spool;
#[doc(hidden)]
pub mod summary;

pub use error::{Error, Result};
pub use file_writer::FileWriter;
pub use graph::{GraphSource, ModelGraph, Node};
pub use number::Number;
pub use options::Options;
pub use setting::Setting;
#[doc(inline)]
pub use summary::{Audio, HParams, Image};

#[cfg(doctest)]
#[doc = include_str!("../../docs/writer.md")]
struct Manual;
