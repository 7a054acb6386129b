//! Reads the files in a run's folder. One that is damaged or forbidden is reported, and costs no other.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use super::layout::Files;
use super::metric_file::{self, MetricFile};
use crate::contents::{Damage, Settings};
use crate::format::appended::AppendCursor;
use crate::format::timeline::Batch;
use crate::format::{Budget, Cursor, Edit, settings};
use crate::source::{Sequential, Source, Stamp, is_absence};

const MAX_TEXT_BYTES: u64 = 1 << 20;

pub(super) type MetricCursors = BTreeMap<String, AppendCursor<MetricFile>>;

pub(super) struct Folder<'a> {
    pub source: &'a dyn Source,
    pub path: &'a Path,
    pub budget: Budget,
    pub metrics: Files,
    pub damage: Vec<Damage>,
    /// Whether the run has ended, and a metric's last line has not.
    pub has_open_line: bool,
}

#[derive(Default)]
pub(super) struct MetricChanges {
    pub has_any: bool,
    pub has_rewrites: bool,
}

impl Folder<'_> {
    /// Whether anything was found that a later change must take back.
    pub fn is_irregular(&self) -> bool {
        self.has_open_line || !self.damage.is_empty()
    }

    /// `cause` is written to follow the file's name.
    pub fn report(&mut self, offset: u64, bytes: u64, name: &str, cause: &str) {
        let cause = format!("{name} {cause}").into();
        self.damage.push(Damage { offset, bytes, cause, may_heal: false });
    }

    /// Adds the points that `cursors` have not seen.
    pub fn read_metrics(
        &mut self,
        cursors: &mut MetricCursors,
        has_ended: bool,
        into: &mut Batch,
    ) -> io::Result<MetricChanges> {
        let (mut changes, files) = (MetricChanges::default(), self.metrics.clone());
        for (key, (file, stamp)) in files {
            let (name, cursor) =
                (format!("metrics/{key}"), cursors.entry(key.clone()).or_default());
            if stamp.is_some_and(|stamp| cursor.is_current(stamp)) {
                continue;
            }
            let before = cursor.position().stamp;
            let read = cursor.read(self.source, &file, self.budget);
            let Some(read) = self.tolerate(&name, stamp, read)? else {
                changes.has_any = true;
                continue;
            };
            for change in read {
                changes.has_rewrites |= matches!(change.edit, Edit::Replace(_));
                let (Edit::Append(mut new) | Edit::Replace(mut new)) = change.edit else {
                    continue;
                };
                for column in new.attempt().scalars.values() {
                    into.series(&key).reserve(column.count());
                    into.series(&key).extend(column.iter());
                }
                for Damage { offset, bytes, cause, .. } in new.damage {
                    self.report(offset, bytes, &name, &cause);
                }
            }
            let position = cursor.position();
            changes.has_any |= position.stamp != before;
            let unread = position.stamp.map_or(0, |stamp| stamp.len - position.offset);
            if has_ended && unread > 0 {
                let opened = self.source.open(&file);
                let Some(file) = self.tolerate(&name, stamp, opened)? else { continue };
                let points = into.series(&key);
                let last = metric_file::open_line(&*file, position.offset, points.last())?;
                points.extend(last);
                self.has_open_line = true;
                if last.is_none() {
                    self.report(position.offset, unread, &name, "ends in the middle of a line");
                }
            }
        }
        Ok(changes)
    }

    /// The text of each file in `params` or `tags`.
    pub fn read_texts(
        &mut self,
        kind: &str,
        files: &Files,
    ) -> io::Result<BTreeMap<String, String>> {
        let mut texts = BTreeMap::new();
        for (key, (file, stamp)) in files {
            if let Some(bytes) = self.read_small(&format!("{kind}/{key}"), file, *stamp)? {
                let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
                texts.insert(key.clone(), text.trim_end_matches('\n').into());
            }
        }
        Ok(texts)
    }

    pub fn read_yaml(&mut self, name: &str, file: &Path, stamp: Stamp) -> io::Result<Settings> {
        let bytes = self.read_small(name, file, Some(stamp))?.unwrap_or_default();
        let parsed = settings::parse(file, &bytes);
        if let Some(problem) = parsed.problem.filter(|_| parsed.settings.is_empty()) {
            let cause = problem.split_once(": ").map_or(&*problem, |(_, cause)| cause);
            self.report(0, stamp.len, name, &format!("is left out: {cause}"));
        }
        Ok(parsed.settings)
    }

    fn read_small(
        &mut self,
        name: &str,
        file: &Path,
        stamp: Option<Stamp>,
    ) -> io::Result<Option<Vec<u8>>> {
        let read = || {
            let len = stamp.map_or_else(|| self.source.stat(file), Ok)?.len;
            if len > MAX_TEXT_BYTES {
                return Err(io::Error::new(
                    io::ErrorKind::FileTooLarge,
                    "it is over the limit of 1 MiB",
                ));
            }
            let (file, mut bytes) = (self.source.open(file)?, Vec::with_capacity(len as usize));
            Sequential { file: &*file, offset: 0 }.take(len).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        self.tolerate(name, stamp, read())
    }

    /// Any other error may pass, so it is returned, and the run keeps what it has meanwhile.
    fn tolerate<T>(
        &mut self,
        name: &str,
        stamp: Option<Stamp>,
        read: io::Result<T>,
    ) -> io::Result<Option<T>> {
        use io::ErrorKind::{FileTooLarge, PermissionDenied};
        match read {
            Err(error) if is_absence(&error) => Ok(None),
            Err(error) if matches!(error.kind(), PermissionDenied | FileTooLarge) => {
                let bytes = stamp.map_or(0, |stamp| stamp.len);
                self.report(0, bytes, name, &format!("cannot be read: {error}"));
                Ok(None)
            }
            read => read.map(Some),
        }
    }
}
