//! Counts what a `GraphDef` holds, without building a graph.

use std::collections::BTreeSet;
use std::io;

use scopeboard_writer::proto::fields;
use serde::Serialize;

use super::trace::graph_def_of_trace;

#[derive(Debug, Default, Serialize)]
pub struct GraphDigest {
    pub nodes: usize,
    /// Every entry of every node's inputs.
    pub edges: usize,
    pub functions: usize,
    /// The distinct names up to the first `/`.
    pub top_level: BTreeSet<String>,
}

impl GraphDigest {
    /// Counts all the functions in an encoded `RunMetadata` together.
    pub fn of_trace(run_metadata: &[u8]) -> io::Result<Self> {
        Self::of_graph_def(&graph_def_of_trace(run_metadata)?)
    }

    /// Walks an encoded `GraphDef` by its field numbers, so that a huge one takes no more memory.
    pub fn of_graph_def(graph: &[u8]) -> io::Result<Self> {
        let [node, library, node_name, node_input, library_function] = [1, 2, 1, 3, 1];
        let count = |message, field| {
            fields(message, field).map(|found| found.map(|_| 1)).sum::<Result<usize, _>>()
        };
        let mut digest = Self::default();
        for node in fields(graph, node) {
            let node = node?;
            let name = String::from_utf8_lossy(
                fields(node, node_name).last().transpose()?.unwrap_or_default(),
            );
            digest.top_level.extend(name.split('/').next().map(String::from));
            digest.edges += count(node, node_input)?;
            digest.nodes += 1;
        }
        for library in fields(graph, library) {
            digest.functions += count(library?, library_function)?;
        }
        Ok(digest)
    }
}
