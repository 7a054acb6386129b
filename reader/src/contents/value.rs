//! Values other than scalars. They stay in their files until a query asks for them.

use std::io;

use serde::{Deserialize, Serialize};

use super::{GraphKind, Labels, Trace, Vectors};
use crate::types::{Step, WallTime};

/// Where a value lies in its file. Only the file's format interprets the location.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub step: Step,
    pub wall_time: WallTime,
    /// The offset of its record, or its row in a database.
    pub offset: u64,
    /// The size of its record in bytes. In an event file, 0 marks a number under a tag of another
    /// kind, whose place was not kept.
    pub length: u32,
    /// Which of the record's values it is.
    pub index: u32,
    /// How many images or audio clips it holds.
    pub samples: u32,
}

impl Item {
    /// A tensor of images begins with their width and height, which are no samples.
    pub(crate) fn of_image_tensor(self) -> Self {
        Self { samples: self.samples.saturating_sub(2), ..self }
    }
}

/// What a format is asked to read an [`Item`] as.
#[derive(Clone, Debug)]
pub(crate) enum ValueKind {
    Histogram,
    Images,
    Audio,
    Video,
    Text,
    PrCurve,
    Table,
    Mesh,
    Vectors,
    /// For an embedding with this many points.
    Labels {
        count: usize,
    },
    Sprite,
    Trace,
    ChartLayout,
    Graph(GraphKind),
}

/// A value that was read from its file.
#[derive(Debug)]
pub(crate) enum Value {
    /// From left to right.
    Histogram(Vec<Bucket>),
    /// Encoded images, audio clips or videos.
    Samples(Vec<Vec<u8>>),
    Text(TextTable),
    /// An entry for each threshold, evenly spaced from 0 to 1. It is never empty.
    PrCurve(Vec<PrCounts>),
    Table(Table),
    Mesh(Mesh),
    Vectors(Vectors),
    Labels(Labels),
    Trace(Trace),
    ChartLayout(Vec<ChartCategory>),
    /// The bytes that a model format takes.
    Graph(Vec<u8>),
}

/// Why one value cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    /// The file failed, timed out or has changed. A later try may work.
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error("expected {expected}, but the log holds {found}")]
    Form { expected: &'static str, found: String },
    /// The file is not what it should be, or is over a limit. The message names the file.
    #[error("{0}")]
    Invalid(String),
}

/// One bucket of a histogram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket {
    pub left: f64,
    pub right: f64,
    pub count: f64,
}

/// One string, a list of strings, or a table of them.
#[derive(Clone, Debug, PartialEq)]
pub struct TextTable {
    /// The number of dimensions that it was logged with.
    pub rank: usize,
    /// If the rank is above 2, the rows of the first table.
    pub rows: Vec<Vec<String>>,
}

/// Rows under named columns. Each row has a cell for each column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<serde_json::Value>>,
}

/// A batch of meshes or point clouds. Each list has the same number of entries for each of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub batch: usize,
    pub vertices: Vec<[f32; 3]>,
    /// From 0 to 255. It is empty, or has an entry for each vertex.
    pub colors: Vec<[f32; 3]>,
    /// The indexes of each triangle's vertices, within its own mesh.
    pub faces: Vec<[u32; 3]>,
}

/// A precision-recall curve at one threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrCounts {
    pub true_positives: f64,
    pub false_positives: f64,
    pub true_negatives: f64,
    pub false_negatives: f64,
    pub precision: f64,
    pub recall: f64,
}

/// A group of the charts that a program asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct ChartCategory {
    pub title: String,
    pub closed: bool,
    pub charts: Vec<ChartSpec>,
}

/// One chart that a program asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct ChartSpec {
    pub title: String,
    /// Regular expressions for the tags to draw.
    pub patterns: Vec<String>,
    pub margins: Vec<Margin>,
}

/// The tags of a line, and of the band around it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Margin {
    pub value: String,
    pub lower: String,
    pub upper: String,
}
