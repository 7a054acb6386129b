//! A cursor for files that are rewritten, and so are read whole each time that their stamp changes.

use std::io;
use std::path::Path;

use super::{Budget, Change, Cursor, Position};
use crate::source::{Source, Stamp};

#[derive(Default)]
pub(super) struct Whole {
    pub change: Option<Change>,
    /// Whether the file looks half written, so that it is read again even if its stamp stays.
    pub is_in_progress: bool,
}

pub(super) type ReadWhole = fn(&dyn Source, &Path, Stamp) -> io::Result<Whole>;

pub(super) struct WholeCursor {
    read: ReadWhole,
    position: Position,
    is_in_progress: bool,
}

impl WholeCursor {
    pub fn boxed(read: ReadWhole) -> Box<dyn Cursor> {
        Box::new(Self { read, position: Position::default(), is_in_progress: false })
    }
}

impl From<Change> for Whole {
    fn from(change: Change) -> Self {
        Self { change: Some(change), is_in_progress: false }
    }
}

impl Cursor for WholeCursor {
    fn read(&mut self, source: &dyn Source, file: &Path, _: Budget) -> io::Result<Vec<Change>> {
        let stamp = source.stat(file)?;
        if self.is_current(stamp) {
            return Ok(Vec::new());
        }
        let Whole { change, is_in_progress } = (self.read)(source, file, stamp)?;
        self.position = Position { stamp: Some(stamp), offset: stamp.len, finished: true };
        self.is_in_progress = is_in_progress;
        Ok(Vec::from_iter(change))
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.position.stamp == Some(stamp) && !self.is_in_progress
    }

    fn position(&self) -> Position {
        self.position
    }
}
