//! Finds a run's graphs, which stay in their files, and takes them out of their carriers.

use std::collections::BTreeMap;
use std::io;

use foldhash::HashSet;
use prost::Message;
use scopeboard_writer::proto::{
    Attr, AttrValue, GraphDef, MetaGraphDef, NodeDef, Payload, RunMetadata, What,
};

use super::{Carrier, Kind, Located, Run, Tag};

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedGraph {
    pub carrier: Carrier,
    pub located: Located,
}

impl Run {
    /// Every graph and set of step statistics, in the order of writing.
    pub fn graphs(&self) -> Vec<LoggedGraph> {
        let mut graphs = Vec::new();
        for (file, contents) in self.ordered() {
            let mut found = contents.graphs.clone();
            for ((kind, tag), items) in contents.attempts.iter().flat_map(|attempt| &attempt.items)
            {
                if let Some(carrier) = carrier_of(kind, tag) {
                    found.extend(items.iter().map(|&item| (carrier.clone(), item)));
                }
            }
            found.sort_by_key(|(_, item)| (item.offset, item.index));
            graphs.extend(found.into_iter().map(|(carrier, item)| LoggedGraph {
                carrier,
                located: Located { file: file.clone(), item },
            }));
        }
        graphs
    }

    /// The run's own op graph: its last `graph_def`, else its last `meta_graph_def`, else its
    /// last trace. A Keras model is not one.
    pub fn op_graph(&self) -> Option<LoggedGraph> {
        let rank = |graph: &LoggedGraph| match graph.carrier {
            Carrier::GraphDef => Some(2),
            Carrier::MetaGraphDef => Some(1),
            Carrier::Trace(_) => Some(0),
            Carrier::Keras(_) | Carrier::StepStats(_) => None,
        };
        self.graphs().into_iter().filter(|graph| rank(graph).is_some()).max_by_key(rank)
    }

    /// Reads what the carrier holds: an encoded `GraphDef` (for a `meta_graph_def` too), an
    /// encoded `RunMetadata`, or a model's JSON. This blocks.
    pub fn read_graph(&self, graph: &LoggedGraph) -> io::Result<Vec<u8>> {
        if let Carrier::Trace(tag) | Carrier::Keras(tag) = &graph.carrier {
            return match self.read_value(&graph.located)?.payload {
                Some(Payload::Tensor(tensor)) => tensor.string_val.into_iter().next(),
                _ => None,
            }
            .ok_or_else(|| io::Error::other(format!("the graph {tag} is not a string tensor")));
        }
        match self.read_event(&graph.located)? {
            What::GraphDef(bytes) => Ok(bytes),
            What::MetaGraphDef(bytes) => Ok(MetaGraphDef::decode(bytes.as_slice())?.graph_def),
            What::TaggedRunMetadata(stats) => Ok(stats.run_metadata),
            _ => Err(graph.located.changed()),
        }
    }

    /// Reads and decodes an op graph. The functions of a trace are merged into one. This blocks.
    pub fn read_graph_def(&self, graph: &LoggedGraph) -> io::Result<GraphDef> {
        let bytes = self.read_graph(graph)?;
        match graph.carrier {
            Carrier::GraphDef | Carrier::MetaGraphDef => Ok(GraphDef::decode(bytes.as_slice())?),
            Carrier::Trace(_) | Carrier::StepStats(_) => {
                let functions = RunMetadata::decode(bytes.as_slice())?.function_graphs.into_iter();
                Ok(merge(
                    functions.map(|part| part.pre_optimization_graph.unwrap_or_default()).collect(),
                ))
            }
            Carrier::Keras(_) => Err(io::Error::other("a Keras model is not a GraphDef")),
        }
    }
}

fn carrier_of(kind: &Kind, tag: &Tag) -> Option<Carrier> {
    match kind.plugin() {
        "graph_run_metadata_graph" | "graph_run_metadata" => Some(Carrier::Trace(tag.clone())),
        "graph_keras_model" => Some(Carrier::Keras(tag.clone())),
        _ => None,
    }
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
