//! The settings of ingest.

use std::num::NonZero;
use std::thread;
use std::time::Duration;

use globset::GlobSet;

use crate::cache::CacheOptions;

/// Whether, and how, changes are followed once the files are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    No,
    Poll,
    PollAndNotify,
}

#[derive(Clone)]
pub struct Options {
    pub follow: Follow,
    pub threads: NonZero<usize>,
    /// Files and folders whose name, or path below the logdir, matches are skipped.
    pub exclude: GlobSet,
    /// A path that has not answered for this long is reported as failing, and a query stops
    /// waiting for a value in it.
    pub timeout: Duration,
    /// The least time between two polls of a path.
    pub poll_period: Duration,
    /// How much of a file one thread decodes before other files get their turn.
    pub range_bytes: u64,
    pub cache: CacheOptions,
}

impl Options {
    pub fn new(follow: Follow) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            follow,
            // Login nodes have many cores and many users.
            threads: NonZero::new(cores.clamp(2, 8)).expect("it is at least two"),
            exclude: GlobSet::empty(),
            // A command waits longer, since it does not try again as the server does.
            timeout: Duration::from_secs(if follow == Follow::No { 30 } else { 5 }),
            poll_period: Duration::from_secs(1),
            range_bytes: 16 << 20,
            cache: CacheOptions::default(),
        }
    }
}
