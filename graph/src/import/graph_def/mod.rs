//! Reads a `GraphDef`, as written by TensorFlow, by the engine, by PyTorch's `add_graph` or by ours.

mod attributes;
mod builder;
mod exact;
mod files;
mod housekeeping;
mod inline;
mod library;
mod pytorch;
mod recording;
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
    if let Some(at) = message.nodes.iter().position(recording::is_marker) {
        return recording::import(&message.nodes.remove(at), message.nodes);
    }
    let traced = pytorch::FileOrder::of(&message.nodes);
    wire::sort(&mut message.nodes);
    let library = Library::new(message.library.unwrap_or_default().functions);

    let mut builder = Builder::default();
    let (_, calls) =
        builder.add_body(&message.nodes, Names::default(), &library, |node| node.into());
    let function_notes = inline::inline(&library, calls, &mut builder);
    drop(message.nodes);
    let mut graph = builder.finish();
    if let Some(order) = traced {
        pytorch::interpret(&mut graph, &order)?;
        graph.format = "a PyTorch trace";
    } else {
        tensorflow::interpret(&mut graph)?;
        exact::mark_names(&mut graph);
        trainable::mark(&mut graph);
        graph.format = "a TensorFlow graph";
    }
    graph.notes.extend(function_notes.into_iter().flatten());
    Ok(graph)
}
