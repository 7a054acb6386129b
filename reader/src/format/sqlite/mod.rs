//! Trackers' SQLite databases.
//!
//! SQLite never sees the real files. It reads snapshots of them, through [`Source`], so it takes no
//! lock and creates no file. A query that a commit disturbed is run again.

mod cursor;
mod journal;
mod rows;
mod runs;
mod session;
mod snapshot;
mod table;
mod tail;
#[cfg(test)]
mod tests;
mod vfs;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

pub(super) use self::cursor::DatabaseCursor;
pub(super) use self::rows::Row;
pub(super) use self::session::{Database, Session};
pub(super) use self::table::Table;
pub(super) use self::tail::Tail;
use super::timeline::{Batch, Media};
use crate::contents::Contents;
use crate::source::Source;

const ENDINGS: [&str; 3] = [".db", ".sqlite", ".sqlite3"];

/// If a database has a tracker's tables, gives their reader and the table of points. The first
/// column of that table is the run's id.
type Recognize = fn(&mut Session<'_>) -> io::Result<Option<(Box<dyn Tracker>, Tail)>>;

/// Their databases are named alike, so one cursor reads them all.
const TRACKERS: [Recognize; 2] = [super::mlflow::recognize, super::trackio::recognize];

/// Knows one tracker's tables.
pub(super) trait Tracker: Send {
    /// Reads what describes the runs, after a change. Adds the ids of the runs that differ.
    fn refresh(
        &mut self,
        session: &mut Session<'_>,
        changed: &mut BTreeSet<String>,
    ) -> io::Result<()>;

    /// Goes on with any check that `refresh` began.
    fn verify(&mut self, _: &mut Session<'_>, _changed: &mut BTreeSet<String>) -> io::Result<()> {
        Ok(())
    }

    /// Adds the points in one row, or says what is wrong with it.
    fn add_points(&mut self, row: Row<'_>, batch: &mut Batch) -> Result<(), &'static str>;

    /// A run's path below the database, and everything but its values. It is `None` for a run that
    /// was deleted.
    fn describe(&self, id: &str, has_rows: bool) -> Option<(PathBuf, Contents)>;

    /// The images and tables of a run in the database `file`.
    fn media(&self, _: &dyn Source, _file: &Path, _id: &str) -> io::Result<Vec<Media>> {
        Ok(Vec::new())
    }

    /// Tells the series whose steps only count samples.
    fn is_sampled(&self) -> fn(&str) -> bool {
        |_| false
    }
}

/// Whether a file is named like a database. A name that starts with a dot is an unfinished copy.
pub(super) fn is_database(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes())) && !name.starts_with(b".")
}

/// The name of the database that a journal belongs to.
pub(super) fn database_of(journal: &OsStr) -> Option<&OsStr> {
    let name = journal.to_str()?;
    let name = name.strip_suffix(snapshot::WAL).or(name.strip_suffix(snapshot::ROLLBACK_JOURNAL))?;
    Some(OsStr::new(name)).filter(|name| is_database(name))
}

/// Text from a database as one part of a run's path.
pub(super) fn path_part(text: &str) -> String {
    let escaped =
        text.replace('%', "%25").replace('/', "%2F").replace('\\', "%5C").replace(':', "%3A");
    if matches!(text, "" | "." | "..") { format!("%{text}") } else { escaped }
}

/// Replaces a table of runs, and adds the ids of those that differ to `changed`.
pub(super) fn replace_noting<T: PartialEq>(
    old: &mut BTreeMap<String, T>,
    new: BTreeMap<String, T>,
    changed: &mut BTreeSet<String>,
) {
    let differs = |id: &&String| old.get(*id) != new.get(*id);
    changed.extend(old.keys().chain(new.keys()).filter(differs).cloned());
    *old = new;
}
