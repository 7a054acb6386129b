//! Finds event files, decodes them, and follows them as they change.
//!
//! `schedule` decides which path to look at next, `cursor` works out what is new in one file, and
//! `decode` turns those bytes into [`Contents`]. The results go to a [`Sink`].

mod column;
mod contents;
mod cursor;
pub mod decode;
mod schedule;
mod types;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub use column::Column;
pub use contents::{Attempt, Carrier, Contents, Flaw, Item, TagInfo};
pub use schedule::{Follow, Ingest, Options};
pub use types::{Kind, Number, Point, RunName, Step, Tag, WallTime};

use crate::source::Companion;

/// Takes updates in order. It is called with ingest's lock held, so it must be quick.
pub trait Sink: Send + Sync {
    fn publish(&self, update: Update);
}

#[derive(Debug)]
pub enum Update {
    /// An event file exists, and holds this. Whatever it held before is void.
    Replaced(Arc<Path>, Contents),
    /// An event file holds this after what it held before.
    Appended(Arc<Path>, Contents),
    /// An event file is confirmed to be gone.
    Removed(Arc<Path>),
    /// A file or folder fails or hangs, for this reason. What was read from it still stands.
    Failing(Arc<Path>, String),
    /// A path that was failing answers again.
    Recovered(Arc<Path>),
    /// A folder holds these, and no others.
    Companions(Arc<Path>, BTreeSet<Companion>),
    Progress(Progress),
}

/// How far loading has got. The totals grow while folders are still being searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Progress {
    /// Whether every path has been read once, or has failed, and no large read is under way.
    pub loaded: bool,
    pub files_read: usize,
    pub files: usize,
    pub bytes_read: u64,
    pub bytes: u64,
}
