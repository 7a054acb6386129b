//! Reads the forward pass that Scopeboard's own `add_graph` recorded. `docs/recording-format.md`
//! describes the format.

mod effects;
mod nodes;
mod notes;
mod scopes;
mod values;

use super::builder::{Builder, Names};
use super::library::Library;
use super::wire::Node;
use crate::Error;
use crate::import::dotted;
use crate::ops::{OpGraph, OpId, PathStart, TagRules};
use scopes::Scopes;

pub(super) fn is_marker(node: &Node) -> bool {
    node.op == "ScopeboardRecording"
}

/// `nodes` are in the order in which they ran, and the marker is not among them.
pub(super) fn import(marker: &Node, nodes: Vec<Node>) -> Result<OpGraph, Error> {
    let mut builder = Builder::default();
    builder.add_body(&nodes, Names::default(), &Library::new(Vec::new()), |name| name.into());
    let mut graph = OpGraph {
        format: "a PyTorch recording",
        whole_model: true,
        recorded: true,
        effect: Some(effects::effect),
        stem: Some(dotted::stem),
        tag_rules: TagRules { path_start: PathStart::InsideModel, ..dotted::tag_rules() },
        ..builder.finish()
    };
    let has_failed = nodes.iter().any(|node| node.attr("_error").is_some());
    let listed = marker.texts("scopes");
    let mut scopes = Scopes::new(marker, &listed, has_failed);
    // A module that made no op is in no node's name, but tags may name it.
    for scope in &listed {
        scopes.module(&mut graph.modules, scope)?;
    }
    for (id, node) in graph.ops.node_indices().zip(&nodes) {
        graph.ops[id] = nodes::op(&mut graph, id, node, &mut scopes)?;
    }
    unlink_checks(&mut graph);
    let notes = [
        notes::version(marker),
        scopes.is_damaged().then(|| notes::DAMAGED.into()),
        notes::failure(&graph),
        notes::uncalled(&graph).filter(|_| !has_failed),
        notes::unused(&graph).filter(|_| !has_failed),
    ];
    graph.notes.extend(notes.into_iter().flatten());
    Ok(graph)
}

/// PyTorch reads these values only to check its arguments, so they choose no op.
fn unlink_checks(graph: &mut OpGraph) {
    let is_test = |op: OpId| matches!(&*graph.ops[op].op_type, "is_all_true" | "is_any_true");
    let checks: Vec<bool> =
        graph.ops.node_indices().map(|op| graph.sources(op).take(1).any(is_test)).collect();
    graph.ops.retain_edges(|ops, edge| {
        !ops[edge].control || ops.edge_endpoints(edge).is_none_or(|(from, _)| !checks[from.index()])
    });
}
