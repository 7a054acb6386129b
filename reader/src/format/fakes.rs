//! Small text formats for the tests, one for each way in which trackers store their logs.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::appended::{AppendCursor, Decoded, RecordDecoder};
use super::{Budget, Change, Cursor, Edit, Formats, LogFormat, Position};
use crate::contents::{Contents, Damage, Item, Status, TextTable, Value, ValueError, ValueKind};
use crate::source::{ReadAt, Sequential, Source, Stamp};
use crate::types::{Kind, Point, Step, WallTime};

pub const FORMATS: Formats =
    Formats(&[&super::settings::SettingsFiles, &MetricFiles, &Table, &Database]);

fn read_text(file: &dyn ReadAt, range: Range<u64>) -> io::Result<String> {
    io::read_to_string(Sequential { file, offset: range.start }.take(range.end - range.start))
}

fn point(step: &str) -> Point {
    let step = step.parse().unwrap();
    Point { step: Step(step), wall_time: WallTime(f64::NAN), value: step as f64 }
}

/// Appended to, with a run of many files: each file in `RUN/metrics` has lines of `TAG STEP`.
#[derive(Default)]
struct MetricFiles;

impl LogFormat for MetricFiles {
    fn name(&self) -> &'static str {
        "metrics"
    }

    fn claims(&self, folder: &Path, _: &OsStr) -> bool {
        folder.ends_with("metrics")
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.ancestors().nth(2)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<AppendCursor<Self>>::default()
    }

    fn read_value(
        &self,
        _: &dyn Source,
        _: &Path,
        _: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        unreachable!("it logs only scalars")
    }
}

impl RecordDecoder for MetricFiles {
    fn run_of(file: &Path) -> &Path {
        Self.run_of(file).unwrap()
    }

    fn decode(
        &mut self,
        file: &dyn ReadAt,
        range: Range<u64>,
        budget: Budget,
    ) -> io::Result<Decoded> {
        let (mut contents, mut resume) = (Contents::default(), range.start);
        let text = read_text(file, range.clone())?;
        for line in text.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            if resume - range.start >= budget.bytes_per_thread {
                return Ok(Decoded { contents, resume, finished: false });
            }
            let (offset, bytes) = (resume, line.len() as u64);
            match line.trim_end().split_once(' ') {
                Some((tag, step)) => _ = contents.add_point(tag, point(step)),
                None => {
                    let cause = "a line has no step".into();
                    contents.add_damage(Damage { offset, bytes, cause, may_heal: false });
                }
            }
            resume += bytes;
        }
        Ok(Decoded { contents, resume, finished: true })
    }

    fn is_still_damaged(&self, _: &dyn ReadAt, _: &Damage, _: u64) -> io::Result<bool> {
        unreachable!("none of its damage can heal")
    }
}

/// Rewritten: a `.csv` file has the header `step,TAG…`, and then a step on each line. A file with
/// another header is a dataset, and holds no run. One in `checkpoint-N` is a snapshot.
struct Table;

#[derive(Default)]
struct TableCursor(Position);

impl LogFormat for Table {
    fn name(&self) -> &'static str {
        "table"
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        Path::new(name).extension() == Some("csv".as_ref())
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn snapshot_of(&self, file: &Path) -> Option<(PathBuf, u64)> {
        let folder = file.parent()?;
        let rank = folder.file_name()?.to_str()?.strip_prefix("checkpoint-")?.parse().ok()?;
        Some((folder.with_file_name(file.file_name()?), rank))
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<TableCursor>::default()
    }

    fn read_value(
        &self,
        _: &dyn Source,
        _: &Path,
        _: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        unreachable!("it logs only scalars")
    }
}

impl Cursor for TableCursor {
    fn read(&mut self, source: &dyn Source, file: &Path, _: Budget) -> io::Result<Vec<Change>> {
        let stamp = source.stat(file)?;
        if self.is_current(stamp) {
            return Ok(Vec::new());
        }
        let text = read_text(&*source.open(file)?, 0..stamp.len)?;
        self.0 = Position { stamp: Some(stamp), offset: stamp.len, finished: true };
        let (mut lines, (run, rank)) = (text.lines(), Table.snapshot_of(file).unzip());
        let edit = lines.next().and_then(|header| header.strip_prefix("step,")).map(|tags| {
            let snapshot = rank.map(|rank| Step(rank as i64));
            let mut contents = Contents { snapshot, ..Contents::default() };
            for step in lines {
                tags.split(',').for_each(|tag| _ = contents.add_point(tag, point(step)));
            }
            Edit::Replace(contents)
        });
        let run = run.as_deref().unwrap_or(file.parent().unwrap()).into();
        Ok(vec![Change { run, edit: edit.unwrap_or(Edit::Reject("it has no steps".into())) }])
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.0.stamp == Some(stamp)
    }

    fn position(&self) -> Position {
        self.0
    }
}

/// Queried, with a file of many runs. A `.db` file is empty, and its rows are the lines of
/// `FILE-wal`, so that its own stamp never changes. A row is a run's name and then `point TAG STEP`,
/// `set NAME VALUE`, `text TAG WORD`, `failed` or `deleted`.
struct Database;

#[derive(Default)]
struct DatabaseCursor {
    rows_seen: usize,
    position: Position,
}

fn rows(source: &dyn Source, file: &Path) -> io::Result<Vec<String>> {
    let log = file.with_extension("db-wal");
    let len = source.stat(&log)?.len;
    Ok(read_text(&*source.open(&log)?, 0..len)?.lines().map(String::from).collect())
}

impl LogFormat for Database {
    fn name(&self) -> &'static str {
        "database"
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        Path::new(name).extension() == Some("db".as_ref())
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<DatabaseCursor>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        item: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        source.stat(file)?;
        let word = rows(source, file)?[item.offset as usize].rsplit(' ').next().unwrap().into();
        Ok(Value::Text(TextTable { rank: 0, rows: vec![vec![word]] }))
    }
}

impl Cursor for DatabaseCursor {
    fn read(&mut self, source: &dyn Source, file: &Path, _: Budget) -> io::Result<Vec<Change>> {
        let (stamp, rows) = (source.stat(file)?, rows(source, file)?);
        let (mut changes, mut runs) = (Vec::new(), BTreeMap::<&str, Contents>::new());
        for (offset, row) in (0..).zip(&rows).skip(self.rows_seen) {
            let (run, rest) = row.split_once(' ').unwrap();
            let contents = runs.entry(run).or_default();
            match Vec::from_iter(rest.split(' '))[..] {
                ["point", tag, step] => _ = contents.add_point(tag, point(step)),
                ["set", name, value] => _ = contents.settings.insert(name.into(), value.into()),
                ["text", tag, _] => {
                    let Point { step, wall_time, .. } = point("0");
                    let item = Item { step, wall_time, offset, length: 0, index: 0, samples: 1 };
                    contents.add_item(Kind::Text, tag, item);
                }
                ["failed"] => contents.status = Some(Status::Failed),
                _ => {
                    runs.remove(run);
                    changes.push(Change { run: file.join(run).into(), edit: Edit::Remove });
                }
            }
        }
        let append = |(run, new)| Change { run: file.join(run).into(), edit: Edit::Append(new) };
        changes.extend(runs.into_iter().map(append));
        self.rows_seen = rows.len();
        self.position = Position { stamp: Some(stamp), offset: stamp.len, finished: true };
        Ok(changes)
    }

    fn is_current(&self, _: Stamp) -> bool {
        false
    }

    fn position(&self) -> Position {
        self.position
    }
}
