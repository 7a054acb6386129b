//! The logs of Weights & Biases. A run is a folder with one `.wandb` file.
//!
//! `blocks` finds the records, `batch` parses them in parallel, and `decoder` puts them in order.
//! `copies` and `legacy` read what is left in a folder that has no such file.

mod axes;
mod batch;
mod blocks;
mod console;
mod copies;
mod decoder;
mod items;
mod layout;
mod legacy;
mod media;
mod point_cloud;
mod rows;
mod schema;
mod settings;
#[cfg(test)]
mod tests;
mod verify;
mod wire;

use std::ffi::OsStr;
use std::io;
use std::path::Path;

pub(crate) use self::copies::CopiedFiles;
use self::decoder::Decoder;
pub(crate) use self::legacy::LegacyFiles;
pub use self::verify::verify_wandb;
use super::appended::AppendCursor;
use super::{Budget, Change, Cursor, Edit, LogFormat, Position};
use crate::contents::{Contents, Item, Value, ValueError, ValueKind};
use crate::source::{Source, Stamp};

const NAME: &str = "wandb";

pub(crate) struct WandbFiles;

impl LogFormat for WandbFiles {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        layout::is_log(name)
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        Some(layout::run_of(file))
    }

    fn is_repeat(&self, folder: &OsStr) -> bool {
        layout::is_link_to_latest(folder)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<LogCursor>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        item: &Item,
        kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        media::read(source, file, item, kind)
    }
}

/// Says why a file without a record is no run. Killed jobs leave many of them.
#[derive(Default)]
struct LogCursor {
    records: AppendCursor<Decoder>,
    has_damaged_tail: bool,
}

impl Cursor for LogCursor {
    fn read(
        &mut self,
        source: &dyn Source,
        file: &Path,
        budget: Budget,
    ) -> io::Result<Vec<Change>> {
        let is_first = self.position().stamp.is_none();
        let changes = self.records.read(source, file, budget)?;
        match changes.last().map(|change| &change.edit) {
            Some(Edit::Append(contents) | Edit::Replace(contents)) => {
                self.has_damaged_tail = contents.damaged_tail.is_some();
            }
            _ if !is_first => return Ok(changes),
            _ => {}
        }
        let Position { offset, finished, .. } = self.position();
        if offset > blocks::HEADER || !finished || self.has_damaged_tail {
            return Ok(changes);
        }
        let reason = "it holds no record. W&B's client writes 32 kB at a time, so the run has \
                      only just begun, or was killed early";
        Ok(vec![Change { run: layout::run_of(file).into(), edit: Edit::Reject(reason.into()) }])
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.records.is_current(stamp)
    }

    fn position(&self) -> Position {
        self.records.position()
    }

    fn checkpoint(&self) -> Option<Vec<u8>> {
        Some([vec![self.has_damaged_tail.into()], self.records.checkpoint()?].concat())
    }

    fn resume(&mut self, checkpoint: &[u8], source: &dyn Source, file: &Path) -> io::Result<bool> {
        let Some((&has_damaged_tail, records)) = checkpoint.split_first() else { return Ok(false) };
        let has_resumed = self.records.resume(records, source, file)?;
        self.has_damaged_tail = has_resumed && has_damaged_tail != 0;
        Ok(has_resumed)
    }

    fn staged(&mut self) -> Option<&mut Contents> {
        self.records.staged()
    }
}
