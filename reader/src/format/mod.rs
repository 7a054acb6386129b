//! Log formats. A format says which files are its own, and turns them into [`Contents`].
//!
//! To add a format, write a module that implements [`LogFormat`], and list it in [`Formats::ALL`].
//! No code outside this folder knows how a log is encoded.
//!
//! | The files are | The format's [`Cursor`] |
//! | --- | --- |
//! | Appended to | Is an [`AppendCursor`](appended::AppendCursor), with a decoder for the records |
//! | Rewritten | Is a [`WholeCursor`](whole::WholeCursor), whose reader returns [`Edit::Replace`] |
//! | Settings or a model | The same, but returns [`Edit::Describe`] |
//! | Queried | Asks for the rows after the last that it saw, and returns [`Edit::Append`] |
//!
//! Each [`Change`] names its run. So many files can feed one run, and one file can feed many runs.

mod appended;
pub(crate) mod events;
#[cfg(test)]
pub(crate) mod fakes;
pub(crate) mod guessing;
mod logged_table;
mod mlflow;
pub(crate) mod models;
mod names;
mod profiler;
mod projector;
pub(crate) mod python_json;
pub(crate) mod settings;
mod sqlite;
pub(crate) mod stand_ins;
pub(crate) mod tables;
mod timeline;
mod trackio;
pub(crate) mod wandb;
#[cfg(test)]
mod watched;
mod whole;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub(crate) use self::appended::is_recent;
pub(crate) use self::names::TABLE_FORMATS;
pub use self::names::{EVENTS, LOG_FORMATS};
use crate::contents::{CompanionFile, Contents, Item, Value, ValueError, ValueKind};
use crate::source::{Source, Stamp};

pub(crate) trait LogFormat: Sync {
    fn name(&self) -> &'static str;

    /// Whether the file `name` in `folder` may be a log of this format. It is called for every file
    /// below the logdir, so it looks only at the path. The cursor can still find no run in the file.
    fn claims(&self, folder: &Path, name: &OsStr) -> bool;

    /// Whether a file that no format claims is worth a look at its first bytes. Most such files are
    /// datasets, so they count as logs only once the cursor has found a run in them.
    fn guesses(&self, _folder: &Path, _name: &OsStr) -> bool {
        false
    }

    /// The path of the file's only run, or `None` if the contents decide which runs there are.
    ///
    /// A run with a path is listed before its file is read, and `--run` can skip the file unread.
    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path>;

    /// For a file that holds only settings or a model, the folder that it describes. Such a file is read only
    /// if there are runs in or below that folder.
    fn described_folder<'a>(&self, _file: &'a Path) -> Option<&'a Path> {
        None
    }

    /// Whether a folder of this name only repeats another, so that this format's files below it are
    /// skipped. It is still read if the user names it.
    fn is_repeat(&self, _folder: &OsStr) -> bool {
        false
    }

    /// For a file that is a part of another log, as a journal is of its database, that log. A folder
    /// stands for the logs in its child folders. Parts are listed, but get no cursor of their own.
    fn log_behind(&self, _folder: &Path, _name: &OsStr) -> Option<PathBuf> {
        None
    }

    /// For a file that repeats its run's whole history, the path of that run and the file's rank.
    /// Only a run's two highest ranks are read, and [`Contents::snapshot`] chooses between them.
    fn snapshot_of(&self, _file: &Path) -> Option<(PathBuf, u64)> {
        None
    }

    /// A cursor at the start of a file.
    fn cursor(&self) -> Box<dyn Cursor>;

    /// The same, for a format that heeds the user's choice of columns, or that the file was named.
    fn cursor_with(&self, _columns: &tables::Columns, _is_named: bool) -> Box<dyn Cursor> {
        self.cursor()
    }

    /// Reads a value that the cursor found in `file`. This blocks. A format that holds only
    /// scalars has none to read.
    fn read_value(
        &self,
        _source: &dyn Source,
        _file: &Path,
        _item: &Item,
        _kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        Err(ValueError::Form { expected: "a logged value", found: "only scalars".into() })
    }
}

/// Remembers how far one file has been read.
pub(crate) trait Cursor: Send {
    /// Reads what is new, or as much of it as `budget` allows. This blocks, with no lock held.
    ///
    /// Damage is a part of the result. After an error, the cursor must be fit to try again.
    fn read(&mut self, source: &dyn Source, file: &Path, budget: Budget)
    -> io::Result<Vec<Change>>;

    /// Whether a file with this stamp certainly holds nothing new.
    fn is_current(&self, stamp: Stamp) -> bool;

    /// Whether no more is expected, so that the log need not be polled although it is young.
    fn is_settled(&self) -> bool {
        false
    }

    fn position(&self) -> Position;

    /// What another process needs to go on from here, if the format allows that.
    fn checkpoint(&self) -> Option<Vec<u8>> {
        None
    }

    /// Moves a new cursor to a checkpoint, unless `file` no longer holds what had been read by then.
    fn resume(
        &mut self,
        _checkpoint: &[u8],
        _source: &dyn Source,
        _file: &Path,
    ) -> io::Result<bool> {
        Ok(false)
    }

    /// What it has read, and holds back until it has the whole file.
    fn staged(&mut self) -> Option<&mut Contents> {
        None
    }

    /// How much of its offset the cache supplied.
    fn restored_bytes(&self) -> u64 {
        0
    }
}

/// How much one call of [`Cursor::read`] may do before other files get a turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub threads: usize,
    pub bytes_per_thread: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    /// The file's stamp at the last read.
    pub stamp: Option<Stamp>,
    /// How many bytes have been read, for the progress bar.
    pub offset: u64,
    /// Whether the last read reached the end. If it did not, the cursor is called again soon.
    pub finished: bool,
}

/// A change to what one file holds for one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Change {
    /// The run's id is this path, relative to the logdir. It need not exist: a run in a database
    /// can have a path below that of its file.
    pub run: Arc<Path>,
    pub edit: Edit,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Edit {
    Append(Contents),
    Replace(Contents),
    /// The file holds only settings or a model, for the trials in or below the path.
    Describe(CompanionFile),
    /// The file is no log, for a reason that is written to follow its path and a colon. It is shown
    /// only if no run is found. Like `Remove`, it takes back what the file held for the run.
    Reject(String),
    /// The file no longer holds the run.
    Remove,
}

/// The formats to look for. If two claim a file, the first one reads it.
#[derive(Clone, Copy)]
pub(crate) struct Formats(pub &'static [&'static dyn LogFormat]);

impl Formats {
    pub const ALL: Self = Self(&[
        &events::EventFiles,
        &projector::Projector,
        &profiler::Traces,
        &wandb::WandbFiles,
        &wandb::CopiedFiles,
        &wandb::LegacyFiles,
        &mlflow::MlflowFolders,
        &mlflow::StrayFolders,
        &mlflow::MlflowDatabase,
        &trackio::Trackio,
        &tables::TrainerState,
        &tables::Tables::JsonLines,
        &tables::Tables::Csv,
        &settings::SettingsFiles,
        &models::ModelFiles::Companion,
    ]);

    /// Whether a listing keeps the file, as a log or as a part of one.
    pub fn claim(self, folder: &Path, name: &OsStr) -> bool {
        let mut formats = self.0.iter();
        formats.any(|one| one.claims(folder, name) || one.log_behind(folder, name).is_some())
    }

    /// The format that would look at a file on a guess. A listing keeps such a file too.
    pub fn guess(self, folder: &Path, name: &OsStr) -> Option<&'static dyn LogFormat> {
        let guesser = self.0.iter().find(|format| format.guesses(folder, name));
        guesser.copied().filter(|_| !self.claim(folder, name))
    }

    pub fn guess_path(self, file: &Path) -> Option<&'static dyn LogFormat> {
        self.guess(file.parent()?, file.file_name()?)
    }

    pub fn claim_path(self, file: &Path) -> bool {
        self.claimant(file).is_some()
    }

    /// A file that the user named, and that no format claims, is read as an event file.
    pub fn of(self, file: &Path) -> &'static dyn LogFormat {
        self.claimant(file).unwrap_or(&events::EventFiles)
    }

    /// The log that has news when `file` changes, if `file` is a part of one.
    pub fn log_behind(self, file: &Path) -> Option<PathBuf> {
        let (folder, name) = file.parent().zip(file.file_name())?;
        self.0.iter().find_map(|format| format.log_behind(folder, name))
    }

    pub fn claimants(self, file: &Path) -> impl Iterator<Item = &'static dyn LogFormat> {
        let place = file.parent().zip(file.file_name());
        let formats = self.0.iter().copied();
        formats
            .filter(move |format| place.is_some_and(|(folder, name)| format.claims(folder, name)))
    }

    fn claimant(self, file: &Path) -> Option<&'static dyn LogFormat> {
        self.claimants(file).next()
    }
}

impl fmt::Debug for Formats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|format| format.name())).finish()
    }
}
