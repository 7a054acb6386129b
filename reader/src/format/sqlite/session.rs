//! Runs queries on snapshots of a database, and runs them again if a writer got in between.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{io, mem, thread};

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;

use super::journal::Journal;
use super::snapshot::Snapshot;
use super::vfs;
use crate::contents::Damage;
use crate::source::Source;

const MAX_VALUE_BYTES: i32 = 16 << 20;
/// What one query may read. Pages that refer to each other could otherwise be read without end.
const MAX_QUERY_BYTES: u64 = 64 << 20;
const MAX_TRIES: u32 = 2000;
pub(super) const MAX_ROWS_PER_QUERY: usize = 4096;

/// What is kept of a database between reads. It holds no file open.
pub(in crate::format) struct Database {
    connection: Connection,
    journal: Journal,
    /// Fewer while a writer keeps interrupting.
    pub(super) rows_per_query: usize,
    /// What was passed over, by its table and the first rowid that it may hold.
    pub(super) damage: BTreeMap<(&'static str, i64), Damage>,
}

impl Database {
    pub fn new() -> io::Result<Self> {
        let connect = || {
            let connection = vfs::connect()?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
            connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
            connection.pragma_update(None, "cell_size_check", true)?;
            Ok::<_, rusqlite::Error>(connection)
        };
        let (connection, rows_per_query) = (connect().map_err(io::Error::other)?, 256);
        Ok(Self { connection, journal: <_>::default(), rows_per_query, damage: <_>::default() })
    }

    pub fn session<'a>(&'a mut self, source: &'a dyn Source, path: &'a Path) -> Session<'a> {
        Session { database: self, source, path, snapshot: None }
    }
}

/// A database with its files open. Each query sees one commit, but not always the same one.
pub(in crate::format) struct Session<'a> {
    pub(super) database: &'a mut Database,
    pub source: &'a dyn Source,
    path: &'a Path,
    snapshot: Option<Snapshot>,
}

impl Session<'_> {
    /// Calls `query` until no writer disturbs it. It is given the most rows that it should read.
    /// The result is `None` if the file is no SQLite database.
    pub(super) fn query<T>(
        &mut self,
        query: impl Fn(&Connection, usize) -> T,
    ) -> io::Result<Option<T>> {
        let database = &mut *self.database;
        for tries in 0..MAX_TRIES {
            if self.snapshot.is_none() {
                let known = mem::take(&mut database.journal);
                self.snapshot = Snapshot::take(self.source, self.path, known)?;
            }
            let Some(mut snapshot) = self.snapshot.take() else { return Ok(None) };
            snapshot.allowance = MAX_QUERY_BYTES;
            let rows = database.rows_per_query;
            let (mut snapshot, result) =
                vfs::with_snapshot(snapshot, || query(&database.connection, rows));
            if let Some(error) = snapshot.error.take() {
                return Err(error);
            }
            if snapshot.is_intact(self.source, self.path)? {
                database.rows_per_query = (rows + rows.div_ceil(8)).min(MAX_ROWS_PER_QUERY);
                self.snapshot = Some(snapshot);
                return Ok(Some(result));
            }
            database.journal = snapshot.into_journal();
            database.rows_per_query = (rows / 2).max(16);
            if tries > 2 {
                thread::sleep(Duration::from_micros(500));
            }
        }
        Err(io::Error::other("it is written to without a pause"))
    }

    /// The offset and size of the page that the last query ended at.
    pub(super) fn last_page(&self) -> (u64, u64) {
        self.snapshot.as_ref().map_or((0, 0), |snapshot| (snapshot.last_page, snapshot.page_size))
    }

    /// The names of a table's columns. There are none for a view, or for anything else whose rows
    /// are computed.
    pub fn columns(&mut self, table: &str) -> io::Result<Vec<String>> {
        const COLUMNS: &str =
            "SELECT c.name, c.hidden FROM sqlite_schema t, pragma_table_xinfo(t.name) c
            WHERE t.name = ?1 AND t.type = 'table' AND t.rootpage > 0";
        let columns = self.query(|connection, _| {
            let mut statement = connection.prepare_cached(COLUMNS)?;
            statement.query_map([table], |row| <(String, i64)>::try_from(row))?.collect()
        })?;
        let columns: Vec<_> = columns.unwrap_or(Ok(Vec::new())).map_err(unreadable)?;
        let is_stored = columns.iter().all(|(name, hidden)| *hidden == 0 && name != "_rowid_");
        Ok(columns.into_iter().map(|(name, _)| name).filter(|_| is_stored).collect())
    }

    /// A number that changes with the tables' definitions, or `None` if the file is no database.
    pub(super) fn schema_version(&mut self) -> io::Result<Option<i64>> {
        let version = self.query(|connection, _| {
            connection.pragma_query_value(None, "schema_version", |row| row.get(0))
        })?;
        version.transpose().map_err(unreadable)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Some(snapshot) = self.snapshot.take() {
            self.database.journal = snapshot.into_journal();
        }
    }
}

pub(super) fn unreadable(error: rusqlite::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("SQLite reports: {error}"))
}
