//! A chunk of a series. Its summary is always in memory, and its bytes may be in a file.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::encoding::{Decoder, Encoder};
use super::memory::Reservation;
use super::summary::{Span, ValueSummary};
use crate::source::{ReadAt, read_range};
use crate::types::{Point, Step};

/// Consecutive points of a series, at least one and at most some 1,600.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    span: &'a Span,
    body: Body<'a>,
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Open(&'a [u8]),
    Sealed(&'a SealedChunk),
}

impl<'a> Chunk<'a> {
    pub(super) fn open(span: &'a Span, bytes: &'a [u8]) -> Self {
        Self { span, body: Body::Open(bytes) }
    }

    pub(super) fn sealed(chunk: &'a SealedChunk) -> Self {
        Self { span: &chunk.span, body: Body::Sealed(chunk) }
    }

    pub fn count(self) -> usize {
        self.span.count
    }

    pub fn min_step(self) -> Step {
        self.span.min_step
    }

    pub fn max_step(self) -> Step {
        self.span.max_step
    }

    /// The first point. This reads no file.
    pub fn first(self) -> Point {
        match self.body {
            Body::Open(bytes) => first_of(bytes),
            Body::Sealed(chunk) => chunk.first,
        }
    }

    /// `None` for a short series, and for a chunk that still takes points.
    pub fn values(self) -> Option<&'a ValueSummary> {
        match self.body {
            Body::Open(_) => None,
            Body::Sealed(chunk) => chunk.values.as_deref(),
        }
    }

    /// Decodes the points, in the order of writing.
    #[inline]
    pub fn points(self) -> impl Iterator<Item = Point> + Clone + use<'a> {
        Decoder::new(self.bytes())
    }

    pub(super) fn bytes(self) -> Cow<'a, [u8]> {
        match self.body {
            Body::Open(bytes) => bytes.into(),
            Body::Sealed(chunk) => chunk.bytes(),
        }
    }
}

fn first_of(bytes: &[u8]) -> Point {
    Decoder::new(bytes).next().expect("no chunk is empty")
}

/// A chunk that takes no more points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SealedChunk {
    pub span: Span,
    pub first: Point,
    values: Option<Box<ValueSummary>>,
    pub extent: Extent,
    #[serde(skip)]
    pub location: Location,
}

/// A range of a file. Only `len` has a meaning until the chunk has been written to one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub offset: u64,
    pub len: u32,
    checksum: u32,
}

#[derive(Clone)]
pub(crate) enum Location {
    /// The bytes count towards the limit on memory once they have a reservation.
    Memory(Box<[u8]>, Option<Reservation>),
    File(Arc<dyn ChunkFile>),
}

pub(crate) trait ChunkFile: Send + Sync {
    /// The chunk's bytes. `None` if they are lost for good, which has then been reported.
    fn read(&self, chunk: &SealedChunk) -> Option<Vec<u8>>;
}

impl SealedChunk {
    pub(super) fn new(span: Span, values: Option<ValueSummary>, bytes: Box<[u8]>) -> Self {
        Self {
            span,
            first: first_of(&bytes),
            values: values.map(Box::new),
            extent: Extent { offset: 0, len: bytes.len() as u32, checksum: 0 },
            location: Location::Memory(bytes, None),
        }
    }

    /// Of a chunk that is lost, only the first point is left.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match &self.location {
            Location::Memory(bytes, _) => (&**bytes).into(),
            Location::File(file) => file.read(self).unwrap_or_else(|| encode([self.first])).into(),
        }
    }
}

pub(crate) fn encode(points: impl IntoIterator<Item = Point>) -> Vec<u8> {
    let mut encoder = Encoder::default();
    points.into_iter().for_each(|point| encoder.push(point));
    encoder.bytes
}

impl Extent {
    pub fn new(offset: u64, bytes: &[u8]) -> Self {
        Self { offset, len: bytes.len() as u32, checksum: crc32fast::hash(bytes) }
    }

    pub fn holds(self, bytes: &[u8]) -> bool {
        bytes.len() == self.len as usize && crc32fast::hash(bytes) == self.checksum
    }

    /// `None` if the file no longer has what was written to it.
    pub fn read(self, file: &dyn ReadAt) -> Option<Vec<u8>> {
        let bytes = read_range(file, self.offset..self.offset + u64::from(self.len));
        bytes.ok().filter(|bytes| self.holds(bytes))
    }
}

impl Default for Location {
    fn default() -> Self {
        Self::Memory(Box::default(), None)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(bytes, _) => bytes.fmt(f),
            Self::File(_) => f.write_str("File"),
        }
    }
}
