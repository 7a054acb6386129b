//! The nodes that a gradient passes through, and the order in which it does.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

use crate::Result;
use crate::error::{malformed, require};
use crate::graph::{FrameId, GraphData, NodeId, Output};
use crate::op::{Flow, Op};

/// A step of the backward pass in one frame.
pub(super) enum Item {
    Node(NodeId),
    /// An inner loop, and its nodes on the path, those of its own inner loops included.
    Loop(FrameId, Vec<NodeId>),
}

/// The nodes on a path of float tensors from any of `starts` to `end`. If `end` is in a loop, the
/// path stays within one iteration.
pub(super) fn nodes_between(
    graph: &GraphData,
    starts: &[Output],
    end: Output,
) -> Result<BTreeSet<NodeId>> {
    let open: Vec<FrameId> = graph.enclosing_frames(graph[end.node].frame).collect();
    let carries_gradient = |&&input: &&Output| {
        graph.spec(input).dtype.is_float()
            && !(graph.is_back_edge(input.node) && open.contains(&graph[input.node].frame))
    };
    let mut consumers: HashMap<Output, Vec<NodeId>> = HashMap::new();
    let (mut seen, mut pending) = (HashSet::from([end.node]), vec![end.node]);
    while let Some(id) = pending.pop() {
        for &input in graph[id].inputs.iter().filter(carries_gradient) {
            consumers.entry(input).or_default().push(id);
            pending.extend(seen.insert(input.node).then_some(input.node));
        }
    }
    for start in
        starts.iter().filter(|start| consumers.contains_key(start)).map(|start| &graph[start.node])
    {
        require!(
            open.contains(&start.frame),
            "'{}' is inside a while loop, and cannot be used outside it",
            start.name
        );
    }
    // A popped value depends on tensors that no edge leads to, so a gradient that reaches it must fail.
    let mut between: BTreeSet<NodeId> = seen
        .into_iter()
        .filter(|&id| matches!(graph[id].op, Op::Flow(Flow::TapePop { .. })))
        .collect();
    let mut pending: Vec<Output> =
        between.iter().map(|id| id.output(0)).chain(starts.iter().copied()).collect();
    while let Some(output) = pending.pop() {
        for id in consumers.remove(&output).unwrap_or_default() {
            if between.insert(id) {
                pending.extend((0..graph[id].outputs.len()).map(|index| id.output(index)));
            }
        }
    }
    Ok(between)
}

/// Sorts `nodes`, which are in ascending order, so that each comes before its inputs, and otherwise
/// the newest first. A loop directly inside `frame` is one item.
pub(super) fn backward_order(
    graph: &GraphData,
    frame: FrameId,
    nodes: &[NodeId],
) -> Result<Vec<Item>> {
    // Each item goes by the id of its first node.
    let (mut items, mut item_of, mut loops) = (BTreeMap::new(), HashMap::new(), HashMap::new());
    for &id in nodes {
        let frames: Vec<FrameId> = graph.enclosing_frames(graph.home_frame(id)).collect();
        let inner = frames.windows(2).find(|pair| pair[1] == frame).map(|pair| pair[0]);
        let first = inner.map_or(id, |inner| *loops.entry(inner).or_insert(id));
        let item = items
            .entry(first)
            .or_insert(inner.map_or(Item::Node(id), |inner| Item::Loop(inner, Vec::new())));
        if let Item::Loop(_, members) = item {
            members.push(id);
        }
        item_of.insert(id, first);
    }
    let (mut sources, mut consumers) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, usize>::new());
    for id in nodes {
        let inputs = graph[*id].inputs.iter().filter(|&&input| !graph.is_back_edge(input.node));
        for &source in inputs
            .filter_map(|input| item_of.get(&input.node))
            .filter(|&source| *source != item_of[id])
        {
            sources.entry(item_of[id]).or_default().push(source);
            *consumers.entry(source).or_default() += 1;
        }
    }
    let mut ready: BinaryHeap<NodeId> =
        items.keys().copied().filter(|id| !consumers.contains_key(id)).collect();
    let mut order = Vec::new();
    while let Some(id) = ready.pop() {
        order.extend(items.remove(&id));
        for source in sources.remove(&id).unwrap_or_default() {
            let left = consumers.entry(source).or_default();
            *left -= 1;
            ready.extend((*left == 0).then_some(source));
        }
    }
    if items.is_empty() { Ok(order) } else { Err(malformed!("a loop depends on its own result")) }
}
