//! Lists a run's graphs. They stay in their files until a query asks for one.

use std::io;

use super::run::Run;
use super::values::Located;
use crate::contents::Carrier;
use crate::types::{Kind, Tag};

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
    /// last trace. A Keras model is not an op graph.
    pub fn op_graph(&self) -> Option<LoggedGraph> {
        let rank = |graph: &LoggedGraph| match graph.carrier {
            Carrier::GraphDef => Some(2),
            Carrier::MetaGraphDef => Some(1),
            Carrier::Trace(_) => Some(0),
            Carrier::Keras(_) | Carrier::StepStats(_) => None,
        };
        self.graphs().into_iter().filter(|graph| rank(graph).is_some()).max_by_key(rank)
    }

    /// The bytes of a graph, for a model format to decode. This waits for the file.
    pub fn read_graph(&self, graph: &LoggedGraph) -> io::Result<Vec<u8>> {
        self.values().graph(&graph.carrier, &graph.located)
    }
}

fn carrier_of(kind: &Kind, tag: &Tag) -> Option<Carrier> {
    match kind.plugin() {
        "graph_run_metadata_graph" | "graph_run_metadata" => Some(Carrier::Trace(tag.clone())),
        "graph_keras_model" => Some(Carrier::Keras(tag.clone())),
        _ => None,
    }
}
