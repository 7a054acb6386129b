//! Reads a table in the order of its rowids, in short queries, and passes over its damaged pages.

use std::io;
use std::ops::RangeInclusive;

use rusqlite::{Connection, ErrorCode};

use super::rows::{Row, Rows};
use super::session::{Session, unreadable};
use crate::contents::Damage;

const BYTES_PER_QUERY: u64 = 4 << 20;

pub(in crate::format) struct Table {
    pub name: &'static str,
    select: String,
    width: usize,
}

/// How far a scan got.
pub(super) struct Scanned {
    pub bytes: u64,
    pub is_finished: bool,
}

/// Why a query gave no more rows.
enum Stop {
    End,
    Limit,
    Damage(&'static str),
    Error(rusqlite::Error),
}

impl Table {
    /// It is `None` unless the table has these columns. In `a|b|0`, the first column that exists is
    /// read, and a number stands in if none does.
    pub fn find(
        session: &mut Session<'_>,
        name: &'static str,
        columns: &[&'static str],
    ) -> io::Result<Option<Self>> {
        let present = session.columns(name)?;
        let usable = |choice: &&str| {
            choice.parse::<i64>().is_ok() || present.iter().any(|column| column == choice)
        };
        let chosen: Option<Vec<_>> =
            columns.iter().map(|all| all.split('|').find(usable)).collect();
        Ok(chosen.map(|chosen| Self {
            name,
            width: chosen.len(),
            select: format!(
                "SELECT _rowid_, {} FROM {name} NOT INDEXED WHERE _rowid_ BETWEEN ?1 AND ?2 ORDER BY _rowid_",
                chosen.join(", ")
            ),
        }))
    }

    pub fn read_all(
        &self,
        session: &mut Session<'_>,
        visit: impl FnMut(Row<'_>),
    ) -> io::Result<()> {
        self.read(session, i64::MIN..=i64::MAX, visit)
    }

    pub fn read(
        &self,
        session: &mut Session<'_>,
        ids: RangeInclusive<i64>,
        visit: impl FnMut(Row<'_>),
    ) -> io::Result<()> {
        self.scan(session, ids, u64::MAX, visit).map(drop)
    }

    /// It is `None` if the table is empty, or its end is damaged.
    pub(super) fn last_id(&self, session: &mut Session<'_>) -> io::Result<Option<i64>> {
        let select = format!("SELECT max(_rowid_) FROM {} NOT INDEXED", self.name);
        let id =
            session.query(|connection, _| connection.query_one(&select, [], |row| row.get(0)))?;
        Ok(id.and_then(Result::ok))
    }

    /// Stops early after about `budget` bytes.
    pub(super) fn scan(
        &self,
        session: &mut Session<'_>,
        ids: RangeInclusive<i64>,
        budget: u64,
        mut visit: impl FnMut(Row<'_>),
    ) -> io::Result<Scanned> {
        let (mut next, last, mut bytes) = (Some(*ids.start()), *ids.end(), 0);
        while let Some(first) = next.filter(|&first| first <= last) {
            if bytes >= budget {
                return Ok(Scanned { bytes, is_finished: false });
            }
            let (rows, stop) = self.fetch(session, first..=last, usize::MAX)?;
            rows.iter().for_each(&mut visit);
            bytes += rows.size();
            next = rows.last_id().map_or(Some(first), |id| id.checked_add(1));
            let passed = if matches!(stop, Stop::End) { last } else { next.unwrap_or(last) };
            let found_before = (self.name, first)..=(self.name, passed);
            session.database.damage.extract_if(found_before, |_, _| true).for_each(drop);
            match (stop, next) {
                (Stop::Error(error), _) => return Err(unreadable(error)),
                (Stop::End, _) | (_, None) => break,
                (Stop::Limit, _) => {}
                (Stop::Damage(cause), Some(damaged)) => {
                    let (offset, bytes) = session.last_page();
                    let cause = format!("rows of the table {} are lost: {cause}", self.name).into();
                    let damage = Damage { offset, bytes, cause, may_heal: false };
                    session.database.damage.insert((self.name, damaged), damage);
                    next = self.next_readable(session, damaged.max(0), last)?;
                }
            }
        }
        Ok(Scanned { bytes, is_finished: true })
    }

    /// Finds the first rowid after `damaged` from which a query works, by doubling and then halving.
    fn next_readable(
        &self,
        session: &mut Session<'_>,
        mut damaged: i64,
        last: i64,
    ) -> io::Result<Option<i64>> {
        let (mut readable, mut stride) = (None::<i64>, 1_i64);
        loop {
            let probe = match readable {
                Some(readable) if readable - damaged <= 1 => return Ok(Some(readable)),
                Some(readable) => damaged.midpoint(readable),
                None if damaged >= last => return Ok(None),
                None => damaged.saturating_add(stride).min(last),
            };
            match self.fetch(session, probe..=last, 1)?.1 {
                Stop::End | Stop::Limit => readable = Some(probe),
                _ => (damaged, stride) = (probe, stride.saturating_mul(2)),
            }
        }
    }

    fn fetch(
        &self,
        session: &mut Session<'_>,
        ids: RangeInclusive<i64>,
        most: usize,
    ) -> io::Result<(Rows, Stop)> {
        let fetched = session.query(|connection, limit| {
            let mut rows = Rows::default();
            let stop = self.copy(connection, ids.clone(), limit.min(most), &mut rows);
            (rows, stop.unwrap_or_else(Stop::from))
        })?;
        fetched.ok_or_else(|| io::Error::other("it is no longer a SQLite database"))
    }

    fn copy(
        &self,
        connection: &Connection,
        ids: RangeInclusive<i64>,
        limit: usize,
        into: &mut Rows,
    ) -> rusqlite::Result<Stop> {
        let mut statement = connection.prepare_cached(&self.select)?;
        let mut rows = statement.query([ids.start(), ids.end()])?;
        while let Some(row) = rows.next()? {
            let id = row.get(0)?;
            if !ids.contains(&id) || Some(id) <= into.last_id() {
                return Ok(Stop::Damage("they are out of order"));
            }
            into.push(id, row, self.width);
            if into.len() >= limit || into.size() >= BYTES_PER_QUERY {
                return Ok(Stop::Limit);
            }
        }
        Ok(Stop::End)
    }
}

impl From<rusqlite::Error> for Stop {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt) => Self::Damage("a page is corrupt or missing"),
            Some(ErrorCode::TooBig) => Self::Damage("a value is over the limit of 16 MiB"),
            _ => Self::Error(error),
        }
    }
}
