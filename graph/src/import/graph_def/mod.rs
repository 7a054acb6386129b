//! Reads a `GraphDef`, as written by TensorFlow, by the engine, or by PyTorch's `add_graph`.

mod attributes;
mod builder;
mod exact;
mod files;
mod housekeeping;
mod inline;
mod library;
mod pytorch;
mod tensorflow;
mod trainable;
mod wire;

use builder::{Builder, Names};
use bytes::Bytes;
pub(super) use files::{FROZEN_GRAPH, SAVED_MODEL};
use library::Library;
use prost::Message;

use super::format::{ModelFormat, read_all};
use crate::ops::OpGraph;
use crate::{Error, MAX_NODES};

/// An encoded `GraphDef`.
pub const GRAPH_DEF: ModelFormat = ModelFormat {
    recognises: |name, _| name.ends_with(".pb"),
    import: |file| import(read_all(file)?),
};

pub(super) fn import(bytes: Bytes) -> Result<OpGraph, Error> {
    let invalid = |cause| Error::invalid("the graph is not a valid GraphDef", cause);
    let count = wire::count_nodes(&bytes).map_err(invalid)?;
    if count > MAX_NODES {
        return Err(Error::TooManyNodes(count));
    }
    let mut message = wire::Graph::decode(bytes).map_err(invalid)?;
    let traced = pytorch::FileOrder::of(&message.nodes);
    wire::sort(&mut message.nodes);
    let library = Library::new(message.library.unwrap_or_default().functions);

    let mut builder = Builder::default();
    let (_, calls) =
        builder.add_body(&message.nodes, Names::default(), &library, |node| node.into());
    let function_notes = inline::inline(&library, calls, &mut builder);
    drop(message.nodes);
    let Builder { mut graph, dangling, duplicates, self_loops } = builder;
    if let Some(order) = traced {
        pytorch::interpret(&mut graph, &order)?;
        graph.format = "a PyTorch trace";
    } else {
        tensorflow::interpret(&mut graph)?;
        exact::mark_names(&mut graph);
        trainable::mark(&mut graph);
        graph.format = "a TensorFlow graph";
    }
    let notes = [
        dangling.note("Left out", "input", "naming no node"),
        self_loops.note("Left out", "edge", "from an op to itself"),
        duplicates.note("Nothing can refer to", "op", "with the name of another"),
    ];
    graph.notes = notes.into_iter().chain(function_notes).flatten().collect();
    Ok(graph)
}
