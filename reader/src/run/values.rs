//! Reads the values that stay in their files: everything but scalars.

use std::io;
use std::path::Path;
use std::slice;
use std::sync::Arc;

use super::read_pool::{Job, ReadPool};
use crate::contents::{
    Bucket, ChartCategory, GraphKind, Item, Labels, Mesh, PrCounts, Table, TextTable, Trace, Value,
    ValueError, ValueKind, Vectors,
};
use crate::format::Formats;
use crate::types::Kind;

/// The location of a value: its file, and its place in that file.
#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    pub file: Arc<Path>,
    pub item: Item,
}

/// Reads values on a pool of its own, and gives up on a file that does not answer in time.
///
/// Each method waits for the files, so it must not be called on rayon's pool or under a lock. The
/// methods that take a list read it in parallel, and apply `map` to each value as it arrives, so
/// that only the results are held.
pub struct ValueReader {
    pub(crate) pool: ReadPool,
    pub(crate) formats: Formats,
}

type Read<T> = Result<T, ValueError>;

/// Takes the one variant of [`Value`] that a kind must give.
macro_rules! take {
    ($variant:ident, $map:expr) => {
        move |value| if let Value::$variant(inner) = value { Some($map(inner)) } else { None }
    };
}

impl ValueReader {
    pub fn histograms<T: Send + 'static>(
        &self,
        all: &[Located],
        map: fn(Vec<Bucket>) -> T,
    ) -> Vec<Read<T>> {
        self.read_all(all, ValueKind::Histogram, take!(Histogram, map))
    }

    pub fn texts<T: Send + 'static>(
        &self,
        all: &[Located],
        map: fn(TextTable) -> T,
    ) -> Vec<Read<T>> {
        self.read_all(all, ValueKind::Text, take!(Text, map))
    }

    pub fn chart_layouts(&self, all: &[Located]) -> Vec<Read<Vec<ChartCategory>>> {
        self.read_all(all, ValueKind::ChartLayout, take!(ChartLayout, Vec::from))
    }

    pub fn text(&self, located: &Located) -> Read<TextTable> {
        self.read(located, ValueKind::Text, take!(Text, TextTable::from))
    }

    /// The encoded images, videos or audio clips of one step. An embedding's one sample is its sprite.
    pub fn samples(&self, kind: &Kind, located: &Located) -> Read<Vec<Vec<u8>>> {
        let kind = match kind {
            Kind::Images => ValueKind::Images,
            Kind::Video => ValueKind::Video,
            Kind::Embeddings => ValueKind::Sprite,
            _ => ValueKind::Audio,
        };
        self.read(located, kind, take!(Samples, Vec::from))
    }

    /// An entry for each threshold, evenly spaced from 0 to 1. The list is never empty.
    pub fn pr_curve(&self, located: &Located) -> Read<Vec<PrCounts>> {
        self.read(located, ValueKind::PrCurve, take!(PrCurve, Vec::from))
    }

    pub fn table(&self, located: &Located) -> Read<Table> {
        self.read(located, ValueKind::Table, take!(Table, Table::from))
    }

    pub fn vectors(&self, located: &Located) -> Read<Vectors> {
        self.read(located, ValueKind::Vectors, take!(Vectors, Vectors::from))
    }

    /// The labels of an embedding that has `count` points.
    pub fn labels(&self, located: &Located, count: usize) -> Read<Labels> {
        self.read(located, ValueKind::Labels { count }, take!(Labels, Labels::from))
    }

    pub fn trace(&self, located: &Located) -> Read<Trace> {
        self.read(located, ValueKind::Trace, take!(Trace, Trace::from))
    }

    /// A value may hold only one of a mesh's lists. It is then given as the vertices.
    pub(super) fn mesh(&self, located: &Located) -> Read<Mesh> {
        self.read(located, ValueKind::Mesh, take!(Mesh, Mesh::from))
    }

    pub(crate) fn graph(&self, kind: &GraphKind, located: &Located) -> io::Result<Vec<u8>> {
        let read = self.read(located, ValueKind::Graph(kind.clone()), take!(Graph, Vec::from));
        read.map_err(|error| match error {
            ValueError::Read(error) => error,
            malformed => io::Error::other(malformed),
        })
    }

    fn read<T: Send + 'static>(
        &self,
        located: &Located,
        kind: ValueKind,
        take: fn(Value) -> Option<T>,
    ) -> Read<T> {
        self.read_all(slice::from_ref(located), kind, take).pop().expect("each job has a result")
    }

    fn read_all<T: Send + 'static>(
        &self,
        all: &[Located],
        kind: ValueKind,
        take: impl Fn(Value) -> Option<T> + Copy + Send + 'static,
    ) -> Vec<Read<T>> {
        let formats = self.formats;
        let jobs = all.iter().map(|located| {
            let (item, kind) = (located.item, kind.clone());
            let job: Job<Read<T>> = Box::new(move |source, file| {
                let value = formats.of(file).read_value(source, file, &item, &kind)?;
                Ok(take(value).expect("a format returns the kind of value that it was asked for"))
            });
            (located.file.clone(), job)
        });
        self.pool.run_all(jobs).into_iter().map(|result| result?).collect()
    }
}
