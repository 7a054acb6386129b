//! Finds training logs, reads them, and follows them as they grow.
//!
//! This crate is internal to Scopeboard: any part may change in any release.
//!
//! [`Store::open`] starts to read a [`Logdir`] from a [`Source`]. The store hands out immutable
//! [`Run`]s. A run's scalars are read through [`Series`], and its other values are found through
//! [`MediaSeries`] and read by its [`ValueReader`].
//!
//! Each module uses only those before it:
//! `types`, `source` ▸ `contents` ▸ `format` ▸ `storage` ▸ `ingest` ▸ `store` ▸ `series`.

mod contents;
mod format;
mod ingest;
mod series;
mod source;
mod storage;
mod store;
#[cfg(test)]
mod testing;
mod types;

pub use contents::{
    Bucket, ChartCategory, ChartSpec, Chunk, GraphKind, Item, Margin, PrCounts, Status, TagInfo,
    TextTable, ValueError,
};
#[doc(hidden)]
pub use format::events::decode_both_ways;
pub use ingest::{Follow, Ingest, Options, Progress};
pub use series::{MediaSeries, Restarts, Segment, Series, SortedSeries};
pub use source::{Entry, PluginFile, ReadAt, Source, Stamp, path_text};
pub use storage::{Local, Logdir, Mounts, Root};
pub use store::{Filter, Located, LoggedGraph, Problem, Run, Selection, Store, ValueReader};
pub use types::{Kind, Number, Point, RunName, Step, Tag, WallTime};
