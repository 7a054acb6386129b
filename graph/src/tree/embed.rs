//! Embeds arguments in the ops that take them, and summaries in the ops that they watch.

use petgraph::visit::EdgeRef;

use super::nodes::{Link, Tree};
use crate::ops::{OpGraph, OpId, Role};

/// An argument's control inputs pass to each of its consumers, so it may have only a few.
const MAX_CONTROL_INPUTS: usize = 4;

fn is_argument(role: Role) -> bool {
    matches!(role, Role::Argument | Role::Weight)
}

/// For each op, its host: the op in which it is embedded, or else the op itself.
pub(super) fn hosts(graph: &OpGraph, flow: &[OpId]) -> Vec<OpId> {
    let mut hosts: Vec<Option<OpId>> = (graph.ops.node_indices())
        .map(|op| match graph.ops[op].role {
            Role::Argument | Role::Weight => None,
            Role::Summary => watched(graph, op).or(Some(op)),
            _ => Some(op),
        })
        .collect();
    for &op in flow.iter().rev() {
        if hosts[op.index()].is_none() {
            hosts[op.index()] = nearest_consumer(graph, op, &hosts).or(Some(op));
        }
    }
    hosts.into_iter().flatten().collect()
}

/// The drawn op that a summary logs, if there is exactly one.
fn watched(graph: &OpGraph, summary: OpId) -> Option<OpId> {
    let mut sources = graph.sources(summary).filter(|&op| !is_argument(graph.ops[op].role));
    let source = sources.next()?;
    (sources.next().is_none() && graph.ops[source].role != Role::Summary).then_some(source)
}

/// The consumer in the argument's module or with the most similar name, so that the argument counts
/// in its own scope.
fn nearest_consumer(graph: &OpGraph, argument: OpId, hosts: &[Option<OpId>]) -> Option<OpId> {
    let control_inputs = graph.inputs(argument).iter().filter(|e| e.weight().control).count();
    if control_inputs > MAX_CONTROL_INPUTS {
        return None;
    }
    let (name, module) = (graph.ops[argument].name.as_bytes(), graph.ops[argument].module);
    let by_module = graph.whole_model || graph.ops[argument].uncounted;
    let mut best = None;
    for edge in graph.outputs(argument) {
        let host = hosts[edge.target().index()].filter(|_| !edge.weight().control)?;
        let shared = graph.ops[host].name.bytes().zip(name).take_while(|(a, b)| a == *b).count();
        let is_home = by_module && graph.ops[host].module == module;
        best = best.max(Some((is_home, shared, host)));
    }
    best.map(|(.., host)| host)
}

/// The edges that remain once embedded ops are gone.
pub(super) fn links(graph: &OpGraph, hosts: &[OpId], tree: &Tree) -> Vec<Link> {
    let folded = |op: OpId| hosts[op.index()] != op && is_argument(graph.ops[op].role);
    let mut links = Vec::with_capacity(graph.ops.edge_count());
    for edge in graph.ops.edge_references().filter(|edge| !folded(edge.source())) {
        let (source, from) = (edge.source(), tree.node_of(edge.source()));
        let mut add = |target: OpId| {
            if tree.node_of(target) != from {
                links.push(Link {
                    from,
                    to: tree.node_of(target),
                    source,
                    edge: *edge.weight(),
                    sizes: false,
                });
            }
        };
        if !folded(edge.target()) {
            add(edge.target());
        } else if edge.weight().control {
            graph.consumers(edge.target()).for_each(add);
        }
    }
    links
}
