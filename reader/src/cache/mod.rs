//! Keeps what was read from each log on disk, so that its points need not stay in memory, and the
//! next start reads only what is new.
//!
//! No answer depends on the cache. An entry is used only as far as its checksums hold, and a chunk
//! that proves to be damaged later is read from its log again.
//!
//! `cursor` stands between ingest and a format's cursor. It writes an `entry` for its log, in a
//! `folder` of bounded size. Queries read the entry's `chunks`.

mod batch;
mod chunks;
mod cursor;
mod entry;
mod folder;
mod limit;
mod observed;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use self::chunks::OpenFiles;
use self::cursor::CachedCursor;
use self::folder::Folder;
pub use self::folder::{CacheFile, cache_files, cache_limit};
pub use self::limit::default_memory;
use crate::contents::{Memory, ReportLoss};
use crate::format::Cursor;
use crate::storage::Logdir;

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SCOPEBOARD_SOURCE_HASH"));

#[derive(Clone, Debug)]
pub struct CacheOptions {
    /// `None` turns the cache off.
    pub folder: Option<PathBuf>,
    /// The most bytes that the folder may hold.
    pub size: u64,
    /// The most bytes of points that stay in memory.
    pub memory: u64,
    /// Whether long series stay in memory too, as far as they fit. They are then safe from any
    /// later change to their logs.
    pub keeps_long_series: bool,
    pub report_loss: ReportLoss,
}

impl Default for CacheOptions {
    /// No cache, and no limit.
    fn default() -> Self {
        Self {
            folder: None,
            size: 0,
            memory: u64::MAX,
            keeps_long_series: false,
            report_loss: |loss| tracing::error!("{loss}"),
        }
    }
}

pub(crate) struct Cache {
    logdir: Logdir,
    folder: Option<Folder>,
    memory: Arc<Memory>,
    keeps_long_series: bool,
    open_files: OpenFiles,
}

impl Cache {
    /// `None` if there is nothing for it to do.
    pub fn new(logdir: &Logdir, options: &CacheOptions, memory: Arc<Memory>) -> Option<Arc<Self>> {
        let folder = options.folder.clone().map(|path| Folder::new(path, options.size));
        let (logdir, keeps_long_series) = (logdir.clone(), options.keeps_long_series);
        (folder.is_some() || options.memory < u64::MAX).then(|| {
            Self { logdir, folder, memory, keeps_long_series, open_files: <_>::default() }.into()
        })
    }

    pub fn cursor_of(self: &Arc<Self>, log: &Path) -> Box<dyn Cursor> {
        Box::new(CachedCursor::new(self.clone(), log))
    }

    /// Names the entry of `log`, by all that decides how it is read. `None` if it gets no entry.
    fn key_of(&self, log: &Path) -> Option<u128> {
        let (logdir, format) = (&self.logdir, self.logdir.format_of(log));
        // Only reading a table shows whether it has the columns that the user chose.
        if self.folder.is_none() || logdir.columns().apply_to(format.name()) {
            return None;
        }
        let roles = (logdir.is_named(log), format.run_of(log), format.described_folder(log));
        Some(xxh3_128(format!("{:?}", (VERSION, log, format.name(), roles)).as_bytes()))
    }
}
