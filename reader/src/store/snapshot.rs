//! A copy of a store that holds no thread, file or connection.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Store;
use crate::run::{Run, Selection};
use crate::source::{Entry, ReadAt, Source, Stamp};

impl Store {
    /// What has been read so far, under another selection. It shares the points with this store.
    /// Values that stay in the files, such as images and graphs, cannot be read from it.
    pub fn snapshot(&self, selection: Selection) -> io::Result<Self> {
        let (logdir, memory) = (self.logdir.clone(), self.context.memory.clone());
        let copy = Self::with_memory(Arc::new(Closed), logdir, selection, Duration::MAX, memory)?;
        let mut state = self.lock().clone();
        for run in state.runs.values_mut() {
            Run::edit(run, state.revision).context = copy.context.clone();
        }
        copy.update_selection(&mut state);
        Ok(Self { state: state.into(), ..copy })
    }
}

struct Closed;

fn closed<T>() -> io::Result<T> {
    Err(io::Error::other("a snapshot reads no files"))
}

impl Source for Closed {
    fn list(&self, _: &Path) -> io::Result<Vec<Entry>> {
        closed()
    }

    fn stat(&self, _: &Path) -> io::Result<Stamp> {
        closed()
    }

    fn open(&self, _: &Path) -> io::Result<Box<dyn ReadAt>> {
        closed()
    }
}
