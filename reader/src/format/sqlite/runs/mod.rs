//! Keeps the runs of a database up to date. New points are appended. After any other change, the
//! run is read again.

mod damage;
mod preview;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::{io, mem};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Tracker;
use super::rows::Row;
use super::session::Session;
use super::table::Scanned;
use super::tail::Tail;
use crate::contents::Damage;
use crate::format::timeline::{Batch, Timeline};
use crate::format::{Change, Edit};

/// Besides the runs that have new points, this many are searched for new images and tables at each poll.
const SEARCHES_PER_POLL: usize = 16;

pub(super) struct Runs {
    tracker: Box<dyn Tracker>,
    points: Tail,
    runs: IndexMap<String, Run, RandomState>,
    /// The ids of the runs that must be read again.
    outdated: BTreeSet<String>,
    next_search: usize,
    /// Kept here until they are taken, so that an error loses none.
    pub changes: Vec<Change>,
}

#[derive(Default)]
struct Run {
    /// The rowids among which its points lie.
    rows: Option<RangeInclusive<i64>>,
    /// The values that have not been published, and whether earlier ones have been read.
    pending: Batch,
    has_earlier: bool,
    /// Its rows that hold no point, and why.
    bad_rows: BTreeMap<&'static str, u64>,
    damage: Vec<Damage>,
    shown: Option<(Arc<Path>, Timeline)>,
}

impl Run {
    /// What has been published stays until it is replaced.
    fn forget_rows(&mut self) {
        *self = Self { shown: self.shown.take(), ..Self::default() };
    }

    /// Returns false for a row that holds no point.
    fn add(&mut self, tracker: &mut dyn Tracker, row: Row<'_>) -> bool {
        self.rows = Some(self.rows.as_ref().map_or(row.id, |rows| *rows.start())..=row.id);
        let added = tracker.add_points(row, &mut self.pending);
        added.inspect_err(|&cause| *self.bad_rows.entry(cause).or_default() += 1).is_ok()
    }
}

impl Runs {
    pub fn new(tracker: Box<dyn Tracker>, points: Tail) -> Self {
        let (runs, outdated, next_search, changes) = Default::default();
        Self { tracker, points, runs, outdated, next_search, changes }
    }

    /// The paths of the runs that have been published.
    pub fn shown(&self) -> impl Iterator<Item = &Arc<Path>> {
        self.runs.values().filter_map(|run| Some(&run.shown.as_ref()?.0))
    }

    /// Call it after the database has changed, and before `read`.
    pub fn refresh(&mut self, session: &mut Session<'_>) -> io::Result<()> {
        self.points.doubt();
        self.tracker.refresh(session, &mut self.outdated)
    }

    pub fn read(
        &mut self,
        session: &mut Session<'_>,
        file: &Path,
        budget: u64,
    ) -> io::Result<Scanned> {
        if self.runs.is_empty()
            && let Some(previewed) = self.preview(session, file, budget)?
        {
            return Ok(previewed);
        }
        let scanned = self.read_new_rows(session, budget)?;
        for index in 0..self.runs.len() {
            if !self.runs[index].pending.has_no_points() {
                self.publish(session, file, index)?;
            }
        }
        if scanned.is_finished {
            self.assign_damage(session)?;
            self.read_outdated(session, file)?;
        }
        Ok(scanned)
    }

    /// Looks for the changes that no new row announces. Returns whether `read` has work to do.
    pub fn check(&mut self, session: &mut Session<'_>, file: &Path) -> io::Result<bool> {
        self.tracker.verify(session, &mut self.outdated)?;
        if !self.points.verify(session)? {
            tracing::info!("rows were changed or deleted; reading the database from the start");
            for (id, run) in &mut self.runs {
                run.forget_rows();
                self.outdated.insert(id.clone());
            }
            return Ok(true);
        }
        for _ in 0..SEARCHES_PER_POLL.min(self.runs.len()) {
            self.next_search = (self.next_search + 1) % self.runs.len();
            if self.runs[self.next_search].shown.is_some() {
                self.publish(session, file, self.next_search)?;
            }
        }
        Ok(!self.outdated.is_empty())
    }

    fn read_new_rows(&mut self, session: &mut Session<'_>, budget: u64) -> io::Result<Scanned> {
        let mut index = 0;
        self.points.scan_new(session, budget, |row| {
            let id = row.text(0);
            if self.runs.get_index(index).is_none_or(|(last, _)| **last != *id) {
                let add = |runs: &mut IndexMap<_, _, _>| {
                    runs.insert_full(id.to_string(), Run::default()).0
                };
                index = self.runs.get_index_of(&*id).unwrap_or_else(|| add(&mut self.runs));
            }
            let run = &mut self.runs[index];
            let is_new = match &run.rows {
                None => run.shown.is_none(),
                // The preview has read this row, or has missed the run's beginning.
                Some(rows) if rows.contains(&row.id) => return,
                Some(rows) if row.id < *rows.start() => {
                    run.forget_rows();
                    true
                }
                Some(_) => false,
            };
            if !run.add(&mut *self.tracker, row) || is_new {
                self.outdated.insert(id.into_owned());
            }
        })
    }

    /// Appends a run's pending values, or replaces the run if they are all that it has.
    fn publish(&mut self, session: &Session<'_>, file: &Path, index: usize) -> io::Result<()> {
        let (id, run) = self.runs.get_index_mut(index).expect("the index is that of a run");
        if self.outdated.contains(id) && !run.has_earlier {
            return self.replace(session, file, index);
        }
        if run.shown.is_some() {
            run.pending.media = self.tracker.media(session.source, file, id)?;
        }
        let batch = mem::take(&mut run.pending);
        run.has_earlier |= run.rows.is_some();
        if let Some((path, timeline)) =
            run.shown.as_mut().filter(|(_, timeline)| timeline.lacks(&batch))
        {
            match timeline.extend(batch) {
                Some(new) => {
                    self.changes.push(Change { run: path.clone(), edit: Edit::Append(new) })
                }
                None => drop(self.outdated.insert(id.clone())),
            }
        }
        Ok(())
    }

    fn replace(&mut self, session: &Session<'_>, file: &Path, index: usize) -> io::Result<()> {
        let (id, run) = self.runs.get_index_mut(index).expect("the index is that of a run");
        let described = self.tracker.describe(id, run.rows.is_some());
        if described.is_some() {
            run.pending.media = self.tracker.media(session.source, file, id)?;
        }
        let (batch, before) = (mem::take(&mut run.pending), run.shown.take());
        if let Some((path, mut contents)) = described {
            let (timeline, values) = Timeline::start(batch, self.tracker.is_sampled());
            contents.append(values);
            contents.damage.extend(run.damage.iter().cloned());
            contents.damage.extend(run.bad_rows.iter().map(|(cause, count)| {
                let cause = format!("{cause} ({count} in all)").into();
                Damage { offset: 0, bytes: 0, cause, may_heal: false }
            }));
            let path = Arc::<Path>::from(file.join(path));
            self.changes.push(Change { run: path.clone(), edit: Edit::Replace(contents) });
            run.shown = Some((path, timeline));
        }
        let is_gone = |path: &Arc<Path>| run.shown.as_ref().is_none_or(|(now, _)| now != path);
        let gone = before.map(|(path, _)| path).filter(is_gone);
        self.changes.extend(gone.map(|run| Change { run, edit: Edit::Remove }));
        run.has_earlier = run.rows.is_some();
        self.outdated.remove(id);
        Ok(())
    }

    /// Reads the rows of all outdated runs in one pass, since their ranges may overlap.
    fn read_outdated(&mut self, session: &mut Session<'_>, file: &Path) -> io::Result<()> {
        let mut ranges = Vec::new();
        let mut read = IndexMap::<_, _, RandomState>::default();
        for id in &self.outdated {
            ranges.extend(self.runs.entry(id.clone()).or_default().rows.clone());
            read.insert(id.clone(), Run::default());
        }
        ranges.sort_by_key(|rows| *rows.start());
        let mut next = i64::MIN;
        for rows in ranges {
            self.points.table.read(session, next.max(*rows.start())..=*rows.end(), |row| {
                read.get_mut(&*row.text(0)).map(|run| run.add(&mut *self.tracker, row));
            })?;
            next = next.max(rows.end() + 1);
        }
        for (id, Run { rows, pending, bad_rows, .. }) in read {
            let (index, _, run) = self.runs.get_full_mut(&id).expect("it was added above");
            (run.rows, run.pending, run.bad_rows) = (rows, pending, bad_rows);
            run.has_earlier = false;
            self.replace(session, file, index)?;
        }
        Ok(())
    }
}
