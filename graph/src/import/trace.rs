//! Reads the `RunMetadata` that `tf.summary.trace_export` logs, which has a graph for each traced
//! function.

use std::collections::BTreeMap;

use foldhash::HashSet;
use prost::{DecodeError, Message};
use scopeboard_writer::proto::{Attr, AttrValue, GraphDef, NodeDef, RunMetadata};

use super::format::{ModelFormat, read_all};
use super::graph_def;
use crate::Error;

/// An encoded `RunMetadata` with traced functions. It occurs only in logs, never as a file.
pub const TRACE: ModelFormat = ModelFormat {
    recognises: |_, _| false,
    import: |file| {
        let merged = graph_def_of_trace(&read_all(file)?);
        let invalid = |cause| Error::invalid("the trace is not a valid RunMetadata", cause);
        graph_def::import(merged.map_err(invalid)?.into())
    },
};

/// The traced functions as one encoded `GraphDef`.
pub(super) fn graph_def_of_trace(run_metadata: &[u8]) -> Result<Vec<u8>, DecodeError> {
    let functions = RunMetadata::decode(run_metadata)?.function_graphs.into_iter();
    let parts = functions.map(|part| part.pre_optimization_graph.unwrap_or_default());
    Ok(merge(parts.collect()).encode_to_vec())
}

/// Puts several graphs side by side under TensorBoard's names: `graph_1/node`, `graph_1_function`.
fn merge(mut parts: Vec<GraphDef>) -> GraphDef {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let mut merged = GraphDef::default();
    for (mut part, number) in parts.into_iter().zip(1..) {
        let (scope, prefix) = (format!("graph_{number}/"), format!("graph_{number}_"));
        let mut functions = part.library.unwrap_or_default().function;
        let signatures = functions.iter_mut().filter_map(|function| function.signature.as_mut());
        let names: HashSet<String> = signatures
            .map(|signature| {
                let name = signature.name.clone();
                signature.name.insert_str(0, &prefix);
                name
            })
            .collect();
        let bodies = functions.iter_mut().flat_map(|function| &mut function.node_def);
        for NodeDef { op, attr, .. } in part.node.iter_mut().chain(bodies) {
            let calls = called_functions(attr).chain([op]).filter(|name| names.contains(*name));
            calls.for_each(|name| name.insert_str(0, &prefix));
        }
        for node in &mut part.node {
            node.name.insert_str(0, &scope);
            for input in &mut node.input {
                input.insert_str(usize::from(input.starts_with('^')), &scope);
            }
        }
        merged.node.extend(part.node);
        merged.library.get_or_insert_default().function.extend(functions);
    }
    merged
}

fn called_functions(attrs: &mut BTreeMap<String, AttrValue>) -> impl Iterator<Item = &mut String> {
    let functions = attrs.values_mut().flat_map(|attr| match &mut attr.value {
        Some(Attr::Func(function)) => std::slice::from_mut(function),
        Some(Attr::List(list)) => list.func.as_mut_slice(),
        _ => &mut [],
    });
    functions.map(|function| &mut function.name)
}
