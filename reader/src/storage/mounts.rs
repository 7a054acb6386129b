//! Sends each path to its bucket, or else to the local file system.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::bucket::{Address, Bucket};
use super::{Local, Logdir};
use crate::source::{Entry, ReadAt, Source, Stamp};

pub struct Mounts {
    local: Local,
    buckets: Vec<(PathBuf, Bucket)>,
}

impl Mounts {
    /// `min_interval` is the least time between two listings of a bucket, in place of the default.
    pub fn new(logdir: &Logdir, min_interval: Option<Duration>) -> io::Result<Self> {
        let mut buckets = Vec::new();
        for root in logdir.roots() {
            if let Some(address) = Address::of(root.path())? {
                // A model that is named by itself may refer to files beside it.
                buckets.push((
                    root.folder().to_owned(),
                    Bucket::connect(&address, logdir.formats, min_interval)?,
                ));
            }
        }
        Ok(Self { local: Local::new(logdir), buckets })
    }

    pub fn has_buckets(&self) -> bool {
        !self.buckets.is_empty()
    }

    fn of(&self, path: &Path) -> &dyn Source {
        let mounted = self.buckets.iter().find(|(root, _)| path.starts_with(root));
        mounted.map_or(&self.local, |(_, bucket)| bucket)
    }
}

impl Source for Mounts {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.of(folder).list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        self.of(file).stat(file)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        self.of(file).open(file)
    }

    fn open_unlisted(&self, file: &Path) -> io::Result<(Box<dyn ReadAt>, u64)> {
        self.of(file).open_unlisted(file)
    }

    fn changed_folders(&self) -> Vec<PathBuf> {
        self.buckets.iter().flat_map(|(_, bucket)| bucket.changed_folders()).collect()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.of(path).resolve(path)
    }

    fn is_below_logdir(&self, path: &Path) -> bool {
        self.local.is_below_logdir(path)
    }

    fn leads_below_logdir(&self, path: &Path) -> io::Result<bool> {
        self.of(path).leads_below_logdir(path)
    }
}
