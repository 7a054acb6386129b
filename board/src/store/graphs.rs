//! Finds a run's graphs, which stay in their files, and takes them out of their carriers.

use std::io;

use prost::Message;
use scopeboard_writer::proto::{MetaGraphDef, Payload, What};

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
}

fn carrier_of(kind: &Kind, tag: &Tag) -> Option<Carrier> {
    match kind.plugin() {
        "graph_run_metadata_graph" | "graph_run_metadata" => Some(Carrier::Trace(tag.clone())),
        "graph_keras_model" => Some(Carrier::Keras(tag.clone())),
        _ => None,
    }
}
