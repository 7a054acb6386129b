//! Finds and opens the files that a configuration names, but none outside the logdir.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::contents::ValueError;
use crate::source::{Entry, ReadAt, Source, Stamp, is_absence, path_text, read_range};

/// How many of a path's last parts are tried.
const MAX_ENDING: usize = 8;

/// The folder of a configuration.
pub(super) struct Folder<'a> {
    source: &'a dyn Source,
    pub path: &'a Path,
}

pub(super) struct NamedFile {
    /// As the configuration spells it.
    pub name: String,
    pub file: Box<dyn ReadAt>,
    pub len: u64,
}

impl<'a> Folder<'a> {
    pub fn around(source: &'a dyn Source, config: &'a Path) -> Self {
        Self { source, path: config.parent().unwrap_or(config) }
    }

    /// Programs also write absolute paths, which are wrong once the folder is copied, and paths
    /// from their own working folder. So a path's endings are tried too, the longest first.
    fn candidates(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let name = name.replace('\\', "/");
        let mut whole = self.path.to_owned();
        for part in Path::new(&name).components() {
            match part {
                Component::ParentDir => _ = whole.pop(),
                Component::CurDir => {}
                part => whole.push(part),
            }
        }
        let is_name = |part: &&str| !matches!(*part, "" | "." | "..") && !part.ends_with(':');
        let parts = Vec::from_iter(name.rsplit('/').take_while(is_name).take(MAX_ENDING));
        let ending = |length| self.path.join(PathBuf::from_iter(parts[..length].iter().rev()));
        let mut all =
            Vec::from_iter([whole].into_iter().chain((1..=parts.len()).rev().map(ending)));
        all.dedup();
        all.into_iter().filter(|path| self.source.is_below_logdir(path))
    }

    /// `None` if the file is missing, or lies in a bucket and is no log.
    pub fn stamp(&self, name: &str) -> Option<Stamp> {
        self.candidates(name).find_map(|path| self.source.stat(&path).ok())
    }

    pub fn open(&self, name: &str) -> Result<NamedFile, ValueError> {
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}"));
        let mut failure = None;
        for path in self.candidates(name) {
            match self.source.open_unlisted(&path) {
                Ok(_) if !self.source.leads_below_logdir(&path).map_err(named)? => break,
                Ok((file, len)) => return Ok(NamedFile { name: name.into(), file, len }),
                Err(error) if is_absence(&error) => {}
                Err(error) => _ = failure.get_or_insert(error),
            }
        }
        let missing = || io::Error::other("it is missing, or is outside the logdir");
        Err(named(failure.unwrap_or_else(missing)).into())
    }

    pub fn listed_files(&self) -> io::Result<Vec<String>> {
        let name =
            |entry| if let Entry::File(name, _) = entry { Some(path_text(&name)) } else { None };
        Ok(self.source.list(self.path)?.into_iter().filter_map(name).collect())
    }

    /// The text of one of the folder's own small files, if it exists.
    pub fn text(&self, name: &str, limit: u64) -> Result<Option<String>, ValueError> {
        let path = self.path.join(name);
        let len = match self.source.stat(&path) {
            Err(error) if is_absence(&error) => return Ok(None),
            stamp => stamp?.len,
        };
        NamedFile { name: name.into(), file: self.source.open(&path)?, len }.text(limit).map(Some)
    }
}

impl NamedFile {
    pub fn invalid(&self, cause: impl AsRef<str>) -> ValueError {
        ValueError::Invalid(format!("{}: {}", self.name, cause.as_ref()))
    }

    pub fn read_all(&self, limit: u64) -> Result<Vec<u8>, ValueError> {
        if self.len > limit {
            return Err(self.invalid(format!("it is over the limit of {} MiB", limit >> 20)));
        }
        Ok(read_range(&*self.file, 0..self.len)?)
    }

    pub fn text(&self, limit: u64) -> Result<String, ValueError> {
        Ok(encoding_rs::UTF_8.decode(&self.read_all(limit)?).0.into_owned())
    }
}
