//! Finds scopes with the same structure: the same children, connected in the same way. Names,
//! shapes and the order of nodes are ignored. In a model file, the ops' settings count too.

use foldhash::HashMap;

use super::nodes::{Kind, Node, NodeId, Tree};
use crate::hash::hash;
use crate::ops::{AttributeValue, Granularity, OpGraph, OpId, Role};

pub(super) fn classify(tree: &mut Tree, graph: &OpGraph, sibling_links: &[Vec<[NodeId; 2]>]) {
    let order = tree.subtree(NodeId::ROOT);
    for &id in order.iter().rev() {
        let node = &tree[id];
        let signature = |child: NodeId| tree[child].signature;
        // Sums, so that order does not matter.
        let children = node.children.iter().map(|&child| hash(signature(child)));
        let links = sibling_links[id.index()].iter().map(|pair| hash(pair.map(signature)));
        tree[id].signature = match node.kind {
            Kind::Op(op) if graph.whole_model && node.parent != NodeId::ROOT => {
                hash((&graph.ops[op].op_type, settings(graph, op)))
            }
            Kind::Op(op) => hash(&graph.ops[op].op_type),
            _ => hash((&node.class, children.chain(links).fold(0, u64::wrapping_add))),
        };
    }

    let has_structure = |node: &Node| {
        (node.kind == Kind::Scope && !node.uncalled) || graph.granularity == Granularity::Layer
    };
    let mut candidates: Vec<NodeId> =
        order.into_iter().skip(1).filter(|&node| has_structure(&tree[node])).collect();
    // The lowest numbers, and so the best colours, go to what is seen first.
    candidates.sort_by_cached_key(|&node| (tree[node].housekeeping, tree.ancestors(node).count()));
    let mut counts: HashMap<u64, usize> = HashMap::default();
    candidates.iter().for_each(|&node| *counts.entry(tree[node].signature).or_default() += 1);
    let mut numbers = HashMap::default();
    for node in candidates {
        let (signature, next) = (tree[node].signature, numbers.len());
        if counts[&signature] > 1 {
            tree[node].structure = Some(*numbers.entry(signature).or_insert(next));
        }
    }
}

/// A hash of an op's modes and real numbers, such as `tanh` or `0.5`. Whole numbers are left out,
/// since most of them follow from shapes. In a recording, it also counts whether the op is frozen or failed.
fn settings(graph: &OpGraph, op: OpId) -> u64 {
    let is_real = |text: &&str| text.contains(['.', 'e']) && text.parse::<f64>().is_ok();
    let is_mode = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let attributes = graph.ops[op].attributes.iter().filter_map(|it| match &it.value {
        AttributeValue::Text(text) if !it.internal => Some(text.as_str()),
        _ => None,
    });
    let arguments = graph.sources(op).map(|source| &graph.ops[source]).filter(|source| {
        source.role == Role::Argument && !source.attributes.iter().any(|it| it.internal)
    });
    let literals = arguments.map(|argument| &*argument.value).filter(is_real);
    // The rate of stochastic depth grows from block to block.
    let is_random = |op: OpId| graph.ops[op].op_type.starts_with("bernoulli");
    let has_rate = graph.recorded && (is_random(op) || graph.sources(op).any(is_random));
    let is_setting = |text: &&str| (is_real(text) && !has_rate) || is_mode(text);
    let settings = attributes.filter(is_setting).chain(literals);
    let is_frozen = graph.recorded && graph.sources(op).any(|op| graph.ops[op].is_frozen());
    let state = u64::from(is_frozen) + 2 * u64::from(graph.ops[op].error.is_some());
    settings.map(hash).fold(state, u64::wrapping_add)
}
