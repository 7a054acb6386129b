//! A large table is read from its start, but the newest runs are the ones that a user waits for.

use std::io;
use std::path::Path;

use super::{Runs, Scanned, Session};

/// Reading the last rows should take about as long as a first read of `budget` bytes.
const BYTES_PER_ROW: u64 = 32;

impl Runs {
    /// Shows the runs in the last rows, if the table is large. A run that proves to have earlier
    /// rows too is replaced when the scan from the start meets them.
    pub(super) fn preview(
        &mut self,
        session: &mut Session<'_>,
        file: &Path,
        budget: u64,
    ) -> io::Result<Option<Scanned>> {
        let count = (budget / BYTES_PER_ROW) as i64;
        let last = self.points.table.last_id(session)?;
        let Some(last) = last.filter(|&last| last / 4 > count && last < i64::MAX) else {
            return Ok(None);
        };
        self.points.table.read(session, last - count..=last, |row| {
            let id = String::from(row.text(0));
            self.runs.entry(id.clone()).or_default().add(&mut *self.tracker, row);
            self.outdated.insert(id);
        })?;
        for index in 0..self.runs.len() {
            self.replace(session, file, index)?;
        }
        Ok((!self.runs.is_empty()).then_some(Scanned { bytes: 0, is_finished: false }))
    }
}
