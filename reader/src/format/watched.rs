//! For the tests: drives one cursor over real files, and keeps what a store would.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Budget, Cursor, Edit};
use crate::contents::{Column, Contents};
use crate::{Local, Logdir, Source};

pub struct Watched<C> {
    pub cursor: C,
    pub source: Box<dyn Source>,
    file: PathBuf,
    pub runs: BTreeMap<Arc<Path>, Contents>,
    pub rejection: Option<String>,
    pub replacements: usize,
}

impl<C: Cursor + Default> Watched<C> {
    pub fn new(logdir: &Path, file: &Path) -> Self {
        let source = Box::new(Local::new(&Logdir::new([logdir]).unwrap()));
        let (cursor, runs, rejection, replacements) = Default::default();
        Self { cursor, source, file: file.into(), runs, rejection, replacements }
    }

    pub fn loaded(logdir: &Path, file: &Path) -> Self {
        let mut watched = Self::new(logdir, file);
        watched.read().unwrap();
        watched
    }

    /// Reads to the end, in small pieces.
    pub fn read(&mut self) -> io::Result<()> {
        while !self.read_a_piece()? {}
        Ok(())
    }

    /// Returns whether it has reached the end.
    pub fn read_a_piece(&mut self) -> io::Result<bool> {
        let budget = Budget { threads: 1, bytes_per_thread: 2000 };
        for change in self.cursor.read(&*self.source, &self.file, budget)? {
            let before = self.runs.remove(&change.run);
            match change.edit {
                Edit::Append(new) => {
                    self.runs.entry(change.run).or_insert(before.unwrap()).append(new);
                }
                Edit::Replace(contents) => {
                    self.runs.insert(change.run, contents);
                    self.replacements += 1;
                }
                Edit::Reject(reason) => self.rejection = Some(reason),
                Edit::Remove | Edit::Describe(_) => {}
            }
        }
        Ok(self.cursor.position().finished)
    }

    pub fn only_run(&self) -> &Contents {
        assert_eq!(self.runs.len(), 1);
        self.runs.values().next().unwrap()
    }

    /// The steps of `tag` in each attempt of the only run.
    pub fn steps(&self, tag: &str) -> Vec<Vec<i64>> {
        let columns = self.only_run().attempts.iter().filter_map(|one| one.scalars.get(tag));
        columns.map(|column| column.iter().map(|point| point.step.0).collect()).collect()
    }

    pub fn damage(&self) -> Vec<&str> {
        self.runs.values().flat_map(|run| &run.damage).map(|damage| &*damage.cause).collect()
    }

    /// All that a query could learn, as lines.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (path, run) in &self.runs {
            let Contents { about, settings, status, damage, first_time, .. } = run;
            lines.push(format!(
                "{path:?} {about:?} {settings:?} {status:?} {damage:?} {first_time:?}"
            ));
            for attempt in &run.attempts {
                let points = |(tag, column): (_, &Column)| (tag, Vec::from_iter(column.iter()));
                let scalars = BTreeMap::from_iter(attempt.scalars.iter().map(points));
                let items = BTreeMap::from_iter(&attempt.items);
                lines.push(format!("{:?} {scalars:?} {items:?}", attempt.span));
            }
        }
        lines
    }
}
