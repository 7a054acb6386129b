//! What ingest tells the store.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use crate::format::Change;
use crate::source::PluginFile;

/// Takes updates in order. It is called with ingest's lock held, so it must be quick.
pub(crate) trait Sink: Send + Sync {
    /// Whether the run with this name is worth reading.
    fn wants(&self, run: &str) -> bool;

    /// The paths of the runs that have proved to be needed, now that the wanted ones are read.
    fn wanted_later(&self) -> HashSet<Arc<Path>>;

    fn publish(&self, update: Update);
}

#[derive(Debug)]
pub(crate) enum Update {
    /// What a file holds has changed. The changes become visible together.
    Changed(Arc<Path>, Vec<Change>),
    /// A file or folder fails or hangs, for this reason. What was read from it is kept.
    Failing(Arc<Path>, String),
    /// A path that was failing answers again.
    Recovered(Arc<Path>),
    /// A folder holds these plugin files, and no others.
    PluginFiles(Arc<Path>, BTreeSet<PluginFile>),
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
