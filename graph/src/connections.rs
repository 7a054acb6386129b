//! A selected node's edges, including hidden ones, and everything upstream and downstream of it.

use foldhash::HashSet;
use serde::Serialize;

use super::tree::{Link, NodeId};
use super::view::Visible;

/// The most hidden edges that are shown for a selected node.
const MAX_HIDDEN: usize = 500;

/// All ids are those of visible nodes.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Connections<'a> {
    /// Each edge into or out of the node: its two ends, and whether it is a control edge.
    pub edges: Vec<(&'a str, &'a str, bool)>,
    /// The edges on any path to the node.
    pub upstream: Vec<[&'a str; 2]>,
    /// The edges on any path from the node.
    pub downstream: Vec<[&'a str; 2]>,
}

impl<'a> Visible<'a> {
    /// Paths are traced op by op, so a path crosses a closed scope only if its data does.
    pub fn connections(&self, id: &str, trace: bool) -> Option<Connections<'a>> {
        let tree = &self.graph.tree;
        let members = tree.subtree(tree.find(id)?);
        let items: HashSet<usize> = members.iter().map(|&node| self.item_of(node)).collect();
        let crossing =
            self.bundles.iter().filter(|b| items.contains(&b.from) != items.contains(&b.to));
        let (hidden, drawn): (Vec<_>, Vec<_>) = crossing.partition(|bundle| bundle.hidden);
        let edges = drawn.into_iter().chain(hidden.into_iter().take(MAX_HIDDEN));
        let traced = |ends| if trace { self.trace(&members, ends) } else { Vec::new() };
        Some(Connections {
            edges: edges
                .map(|bundle| (self.id(bundle.from), self.id(bundle.to), bundle.control))
                .collect(),
            upstream: traced(|link| [link.to, link.from]),
            downstream: traced(|link| [link.from, link.to]),
        })
    }

    /// Follows links from the first of their `ends` to the second. A trace that starts in the model
    /// does not enter housekeeping.
    fn trace(&self, start: &[NodeId], ends: fn(&Link) -> [NodeId; 2]) -> Vec<[&'a str; 2]> {
        let tree = &self.graph.tree;
        let mut links: Vec<&Link> = tree.links.iter().collect();
        links.sort_unstable_by_key(|link| ends(link)[0]);
        let in_model = !tree[start[0]].housekeeping;
        let mut seen: HashSet<NodeId> = start.iter().copied().collect();
        let (mut pending, mut pairs) = (start.to_vec(), Vec::new());
        while let Some(node) = pending.pop() {
            let onwards = &links[links.partition_point(|link| ends(link)[0] < node)..];
            for link in onwards.iter().take_while(|link| ends(link)[0] == node) {
                let next = ends(link)[1];
                if in_model && tree[next].housekeeping {
                    continue;
                }
                pairs.push([link.from, link.to].map(|end| self.item_of(end)));
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        pairs.retain(|pair| pair[0] != pair[1]);
        pairs.sort_unstable();
        pairs.dedup();
        pairs.into_iter().map(|pair| pair.map(|item| self.id(item))).collect()
    }
}
