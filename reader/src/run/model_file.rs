//! Reads a model's file by range, on the pool for reads that may hang.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::read_pool::Job;
use super::{Context, Run};
use crate::source::{ReadAt, Sequential, Source, Stamp};

/// A model's file, as it was when it last changed.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredModel {
    pub path: Arc<Path>,
    pub stamp: Stamp,
    /// Its path from the folder of its training, or its file name if it is a run by itself.
    pub name: String,
}

/// Every call waits for the file, and gives up if the file does not answer in time.
pub struct OpenFile {
    context: Arc<Context>,
    path: Arc<Path>,
    file: Arc<dyn ReadAt>,
    size: u64,
}

impl Run {
    /// Opens a file in this run's logdir.
    pub fn open_file(&self, path: &Path) -> io::Result<OpenFile> {
        OpenFile::open(&self.context, path)
    }
}

fn on_pool<T: Send + 'static>(
    context: &Context,
    path: &Path,
    job: impl FnOnce(&dyn Source, &Path) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let job: Job<io::Result<T>> = Box::new(job);
    let mut results = context.values.pool.run_all([(path.into(), job)].into_iter());
    results.pop().expect("each job has a result")?
}

impl OpenFile {
    fn open(context: &Arc<Context>, path: &Path) -> io::Result<Self> {
        let (size, file) = on_pool(context, path, |source, path| {
            Ok((source.stat(path)?.len, source.open(path)?))
        })?;
        Ok(Self { context: context.clone(), path: path.into(), file: file.into(), size })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Fails without allocating if the range ends past the file.
    pub fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if range.start > range.end || range.end > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let file = self.file.clone();
        on_pool(&self.context, &self.path, move |_, _| {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            Sequential { file: &*file, offset: range.start }.read_exact(&mut bytes)?;
            Ok(bytes)
        })
    }

    /// Opens another file from the same source.
    pub fn open_other(&self, path: &Path) -> io::Result<Self> {
        Self::open(&self.context, path)
    }

    /// Where `path` leads in this file's source, after any links.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        on_pool(&self.context, path, |source, path| source.resolve(path))
    }
}
