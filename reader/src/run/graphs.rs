//! Lists a run's graphs. They stay in their files until a query asks for one.

use std::io;

use super::Run;
use super::values::Located;
use crate::contents::GraphKind;
use crate::types::{Kind, Tag};

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedGraph {
    pub kind: GraphKind,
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
                if let Some(kind) = graph_kind(kind, tag) {
                    found.extend(items.iter().map(|&item| (kind.clone(), item)));
                }
            }
            found.sort_by_key(|(_, item)| (item.offset, item.index));
            graphs.extend(found.into_iter().map(|(kind, item)| LoggedGraph {
                kind,
                located: Located { file: file.clone(), item },
            }));
        }
        graphs
    }

    /// The run's own op graph: the last one that it logged, else the last saved one, else its
    /// last trace. A Keras model is not an op graph.
    pub fn op_graph(&self) -> Option<LoggedGraph> {
        let rank = |graph: &LoggedGraph| match graph.kind {
            GraphKind::Ops => Some(2),
            GraphKind::SavedOps => Some(1),
            GraphKind::Trace(_) => Some(0),
            GraphKind::Keras(_) | GraphKind::StepStats(_) => None,
        };
        self.graphs().into_iter().filter(|graph| rank(graph).is_some()).max_by_key(rank)
    }

    /// The bytes of a graph, for a model format to decode. This waits for the file.
    pub fn read_graph(&self, graph: &LoggedGraph) -> io::Result<Vec<u8>> {
        self.values().graph(&graph.kind, &graph.located)
    }
}

fn graph_kind(kind: &Kind, tag: &Tag) -> Option<GraphKind> {
    match kind.plugin() {
        "graph_run_metadata_graph" | "graph_run_metadata" => Some(GraphKind::Trace(tag.clone())),
        "graph_keras_model" => Some(GraphKind::Keras(tag.clone())),
        _ => None,
    }
}
