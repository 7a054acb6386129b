//! Copies a `GraphDef` out of a file without the values of its large constants.
//!
//! A constant gets an extra attribute that says where its values are. The importer of logged graphs
//! carries it to the constant's op like any other, and [`take_stored`] takes it off.

use std::ops::Range;

use bytes::Bytes;
use prost::Message;
use prost::encoding::bytes::encode;

use super::super::wire::Entry;
use crate::import::proto_ranges::{Field, ProtoFile, Value};
use crate::ops::{Encoding, Location, Op};
use crate::text::bytes;
use crate::{Error, MAX_NODES};

const KEY: &str = "_stored_at";
/// Values of up to this many bytes stay in the graph.
const MAX_KEPT: u64 = 1024;
const MAX_GRAPH: u64 = 1_000_000_000;

/// The numbers of the fields that lead from a node to its tensor: `attr`, `value` and `tensor`.
const TO_TENSOR: [u32; 3] = [5, 2, 8];

#[derive(Message)]
pub(super) struct Stored {
    #[prost(uint64, tag = "1")]
    start: u64,
    #[prost(uint64, tag = "2")]
    end: u64,
    #[prost(bool, tag = "3")]
    varints: bool,
    /// The graph does not have the values.
    #[prost(bool, tag = "4")]
    pub left_out: bool,
}

impl Stored {
    pub(super) fn location(&self) -> Location {
        let encoding = if self.varints { Encoding::Varints } else { Encoding::LittleEndian };
        Location { file: None, bytes: self.start..self.end, encoding }
    }
}

pub(super) fn take_stored(op: &mut Op) -> Option<Stored> {
    let at = op.attributes.iter().position(|attribute| &*attribute.name == KEY)?;
    Stored::decode(op.attributes.remove(at).bytes()).ok()
}

pub(super) fn graph(proto: &ProtoFile<'_>, range: Range<u64>) -> Result<Bytes, Error> {
    let mut copier = Copier { proto, copied: 0, stored: None };
    let (mut graph, mut nodes) = (Vec::new(), 0);
    for field in proto.fields(range) {
        let Field { number, value: Value::Range(range), .. } = field? else { continue };
        nodes += usize::from(number == 1);
        match number {
            1 if nodes <= MAX_NODES => encode(1, &copier.node(range)?, &mut graph),
            // The library's functions, and each function's nodes.
            2 => encode(2, &copier.rewrite(range, &[1, 3], Copier::node)?, &mut graph),
            _ => {}
        }
    }
    if nodes > MAX_NODES { Err(Error::TooManyNodes(nodes)) } else { Ok(graph.into()) }
}

struct Copier<'a> {
    proto: &'a ProtoFile<'a>,
    copied: u64,
    /// Of the node that is being copied.
    stored: Option<Stored>,
}

impl Copier<'_> {
    fn copy(&mut self, span: Range<u64>, out: &mut Vec<u8>) -> Result<(), Error> {
        self.copied += span.end - span.start;
        if self.copied > MAX_GRAPH {
            let limit = bytes(MAX_GRAPH);
            return Err(Error::Unsupported(format!(
                "the graph has over {limit} without its weights"
            )));
        }
        self.proto.fetch(span).map(|bytes| out.extend_from_slice(&bytes))
    }

    /// Copies a message, in which `leaf` copies the messages at the end of a path of field numbers.
    fn rewrite(
        &mut self,
        range: Range<u64>,
        path: &[u32],
        leaf: fn(&mut Self, Range<u64>) -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let [next, rest @ ..] = path else { return leaf(self, range) };
        let mut out = Vec::new();
        for field in self.proto.fields(range) {
            match field? {
                Field { number, value: Value::Range(inner), .. } if number == *next => {
                    encode(number, &self.rewrite(inner, rest, leaf)?, &mut out);
                }
                field => self.copy(field.span, &mut out)?,
            }
        }
        Ok(out)
    }

    fn node(&mut self, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let mut node = self.rewrite(range, &TO_TENSOR, Self::tensor)?;
        if let Some(stored) = self.stored.take() {
            let entry = Entry { key: KEY.into(), value: stored.encode_to_vec().into() };
            encode(TO_TENSOR[0], &entry.encode_to_vec(), &mut node);
        }
        Ok(node)
    }

    fn tensor(&mut self, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let mut tensor = Vec::new();
        for field in self.proto.fields(range) {
            let Field { number, value, span } = field?;
            // `tensor_content`, and the lists of numbers by type.
            if let (4..=7 | 9..=13 | 16..=18, Value::Range(Range { start, end })) = (number, value)
            {
                let varints = matches!(number, 7 | 10 | 11 | 13 | 16 | 17);
                let left_out = end - start > MAX_KEPT;
                // A short list may stand for more values than it has: its last one is repeated.
                self.stored =
                    (left_out || number == 4).then_some(Stored { start, end, varints, left_out });
                if left_out {
                    continue;
                }
            }
            self.copy(span, &mut tensor)?;
        }
        Ok(tensor)
    }
}
