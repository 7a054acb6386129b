//! TensorFlow's model files: a frozen `GraphDef`, and a `SavedModel`. Unlike a graph in a log, they
//! hold weights, which are located and not loaded.

mod checkpoint;
mod constants;
mod flatten;
mod saved_model;
mod slim;

use crate::import::ModelFormat;
use crate::import::file_names::has_ending;
use crate::import::proto_ranges::ProtoFile;
use crate::ops::{DType, Op, Role};

pub(crate) const FROZEN_GRAPH: ModelFormat = ModelFormat {
    recognises: |name, head| has_ending(name, ".pb") || begins_with_node(head),
    import: |file| {
        let proto = ProtoFile::new(file, "the file is not a valid GraphDef");
        let mut graph = super::import(slim::graph(&proto, proto.whole())?)?;
        if graph.ops.node_count() == 0 {
            return Err(crate::Error::invalid("the file is not a GraphDef", "it has no nodes"));
        }
        if graph.recorded {
            return Ok(graph);
        }
        constants::mark_weights(&mut graph, file);
        for id in graph.ops.node_indices() {
            let is_last = graph.consumers(id).next().is_none();
            let op = &mut graph.ops[id];
            if op.op_type == "Identity" && is_last && !op.name.contains('/') {
                op.role = Role::Output;
            }
            op.terminal |= matches!(op.role, Role::Input | Role::Output) && !op.name.contains('/');
        }
        Ok(graph)
    },
};

pub(crate) const SAVED_MODEL: ModelFormat = ModelFormat {
    // Version 1 of the schema, and then the first `MetaGraphDef`.
    recognises: |name, head| name == "saved_model.pb" || head.starts_with(b"\x08\x01\x12"),
    import: saved_model::import,
};

/// Whether the bytes begin with a node that has a name and then a type.
fn begins_with_node(head: &[u8]) -> bool {
    let after_name = || {
        let mut rest = head.strip_prefix(b"\x0a")?;
        prost::encoding::decode_varint(&mut rest).ok()?;
        rest = rest.strip_prefix(b"\x0a")?;
        let length = prost::encoding::decode_varint(&mut rest).ok()?;
        rest.get(usize::try_from(length).ok()?..)
    };
    matches!(after_name(), Some([0x12, 1..=100, b'A'..=b'Z' | b'a'..=b'z' | b'_', ..]))
}

/// The element type of a constant or a variable.
fn dtype(op: &Op) -> DType {
    let name = op.attribute("dtype").map(|dtype| dtype.describe()).unwrap_or_default();
    super::attributes::TYPE_NAMES.split(' ').find(|&known| known == name).unwrap_or_default()
}
