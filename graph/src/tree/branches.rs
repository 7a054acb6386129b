//! Keeps a group of ops from joining two modules that work side by side, as experts do.

use foldhash::{HashMap, HashSet};

use super::nodes::NodeId;

/// For each node, the siblings that feed it.
pub(super) type Sources = HashMap<NodeId, Vec<NodeId>>;

/// `run` holds the ops between two modules, in the order of the flow. If it takes from the first
/// and feeds the second, though no data passes between them, it is parted in two.
pub(super) fn by_branch(
    run: &[NodeId],
    [before, after]: [NodeId; 2],
    sources: &Sources,
) -> Vec<Vec<NodeId>> {
    let sources_of = |node: &NodeId| sources.get(node).into_iter().flatten().copied();
    let mut feeding: HashSet<NodeId> = sources_of(&after).collect();
    for op in run.iter().rev() {
        if feeding.contains(op) {
            feeding.extend(sources_of(op));
        }
    }
    if feeding.contains(&before) || !run.iter().flat_map(sources_of).any(|node| node == before) {
        return vec![run.to_vec()];
    }
    let (ahead, behind) = run.iter().partition(|&op| feeding.contains(op));
    vec![ahead, behind]
}
