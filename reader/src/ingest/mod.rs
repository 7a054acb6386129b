//! Finds log files, has their formats read them, and follows them as they change.
//!
//! The `scheduler` decides which folder to list or file to read next, and is given the time by its
//! caller. The `workers` run its jobs on threads. The results go to a [`Sink`].
//!
//! Polling finds every change. A notification only makes a poll come sooner, since network file
//! systems send none and watches can run out.

mod job;
mod node;
mod options;
mod polling;
mod queue;
mod scheduler;
#[cfg(test)]
mod tests;
mod tree;
mod update;
mod watcher;
mod workers;

pub use options::{Follow, Options};
pub use update::Progress;
pub(crate) use update::{Sink, Update};
pub use workers::Ingest;
