//! Finds training logs, reads them, and follows them as they grow.
//!
//! This crate is internal to Scopeboard: any part may change in any release.
//!
//! [`Store::open`] starts to read a [`Logdir`] from a [`Source`]. The store hands out immutable
//! [`Run`]s, and the [`Trial`]s that they form. A run's scalars are read through [`Series`], and its other values are found through
//! [`MediaSeries`] and read by its [`ValueReader`].
//!
//! Each module uses only those before it:
//! `types`, `source`, `workspace` ▸ `formula`, `contents` ▸ `format` ▸ `storage` ▸ `cache` ▸ `ingest` ▸ `run` ▸ `series` ▸ `trials` ▸ `store`.

mod cache;
mod contents;
mod format;
mod formula;
mod ingest;
mod run;
mod series;
mod source;
mod storage;
mod store;
mod sync;
#[cfg(test)]
mod testing;
mod trials;
mod types;
mod workspace;

pub use cache::{CacheFile, CacheOptions, cache_files, cache_limit, default_memory};
pub use contents::{
    About, Bucket, ChartCategory, ChartSpec, Chunk, GraphKind, Item, Labels, Margin, Mesh,
    PrCounts, Settings, Status, Table, TagInfo, TextTable, ValueError, ValueSummary, Vectors,
    is_same_setting, setting_text, trace,
};
#[doc(hidden)]
pub use format::events::decode_both_ways;
pub use format::python_json::parse as parse_python_json;
#[doc(hidden)]
pub use format::tables::Columns;
pub use format::wandb::verify_wandb;
pub use format::{EVENTS, LOG_FORMATS};
pub use formula::{FUNCTIONS, Formula, Formulas, Function, Mistake};
pub use ingest::{Follow, Ingest, Options, Progress};
pub use run::{
    DeclaredAxis, Filter, Located, LoggedGraph, OpenFile, PartKind, Problem, Restarts, Run,
    Selection, StoredModel, Tally, Unit, ValueReader,
};
pub use series::{Bookmark, MediaSeries, Segment, Series, SortedSeries};
pub use source::{Entry, PluginFile, ReadAt, Source, Stamp, path_text};
pub use storage::{Local, Logdir, Mounts, Root, expand_home};
pub use store::Store;
pub use trials::{Part, Spelling, Trial, is_bookkeeping};
pub use types::{Kind, Number, Point, RunName, Step, Tag, WallTime};
pub use workspace::{Better, TagEntry, TagRole, TrialEntry, View, Workspace, WorkspaceStatus};
