//! The interface between a model's file and the rest of the crate.

use std::io;
use std::ops::Range;

use bytes::Bytes;

use crate::Error;
use crate::ops::OpGraph;

/// Turns the bytes of one kind of file into an op graph.
pub struct ModelFormat {
    /// Whether a file is in this format, judged by its name and its first bytes.
    pub(super) recognises: fn(name: &str, head: &[u8]) -> bool,
    pub(super) import: fn(file: &dyn ModelFile) -> Result<OpGraph, Error>,
}

/// A model's bytes, wherever they are. They are read by range, so that a format can skip weights.
pub trait ModelFile {
    /// The file's name, without its folder.
    fn name(&self) -> &str;

    fn size(&self) -> u64;

    /// Reads a range, and fails without allocating if the range ends past [`size`](Self::size).
    fn read(&self, range: Range<u64>) -> io::Result<Bytes>;

    /// Opens a file that this one refers to, such as a shard or external data. `path` comes from
    /// the model, so an implementation must refuse one that leaves this file's folder.
    fn open_relative(&self, path: &str) -> io::Result<Box<dyn ModelFile>> {
        Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no file {path:?}")))
    }
}

pub(super) fn read_all(file: &dyn ModelFile) -> Result<Bytes, Error> {
    file.read(0..file.size()).map_err(Error::Read)
}

/// Bytes that are already in memory, such as a graph from a log.
pub(crate) struct InMemory<'a> {
    pub name: &'a str,
    pub bytes: Bytes,
}

impl ModelFile for InMemory<'_> {
    fn name(&self) -> &str {
        self.name
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        if range.start > range.end || range.end > self.size() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(self.bytes.slice(range.start as usize..range.end as usize))
    }
}
