//! Gives each cell a layer by network simplex, which makes the links as short as they can be.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use super::effort::Effort;
use super::types::LayoutInput;

/// The search stops after examining this many arcs. The ranking so far is always valid.
const WORK_LIMIT: usize = 20_000_000;
const QUICK_PIVOTS: usize = 16;

pub(super) struct Ranks {
    /// Each cell's layer, from 1 on. Layer 0 holds the ports on the top border.
    pub cells: Vec<usize>,
    /// The layer of the ports on the bottom border.
    pub bottom: usize,
    /// For each link, the length of the longest path through it.
    pub importance: Vec<i32>,
}

/// The cells, then the top and the bottom border. The first arcs are the links, in order.
type Network = DiGraph<(), i64>;

/// Adds the number of arcs that it examined to `steps`.
pub(super) fn rank(input: &LayoutInput, effort: Effort, steps: &mut usize) -> Ranks {
    let count = input.cells.len();
    let (top, bottom) = (NodeIndex::new(count), NodeIndex::new(count + 1));
    let mut network = Network::new();
    for _ in 0..count + 2 {
        network.add_node(());
    }
    for link in &input.links {
        let from = link.from.cell().map_or(top, NodeIndex::new);
        let to = link.to.cell().map_or(bottom, NodeIndex::new);
        network.add_edge(from, to, if link.style.control { 1 } else { 2 });
    }
    let sorted = toposort(&network, None).expect("the links form no cycle");
    let importance = importance(&network, &sorted, [top, bottom]);
    for cell in (0..count).map(NodeIndex::new) {
        network.add_edge(top, cell, 0);
        network.add_edge(cell, bottom, 0);
    }

    let cells = sorted.into_iter().filter(|node| node.index() < count);
    let mut tree = Tree::of_longest_paths(&network, top, cells.chain([bottom]));
    let pivots = if effort == Effort::Quick { QUICK_PIVOTS } else { 8 * count };
    for turn in 0..pivots.min(WORK_LIMIT / network.edge_count()) {
        *steps += network.edge_count();
        if !tree.pivot(turn) {
            break;
        }
    }
    let cells: Vec<usize> = tree.rank[..count].iter().map(|&rank| rank as usize).collect();
    Ranks { bottom: cells.iter().max().map_or(1, |last| last + 1), cells, importance }
}

/// A path from or to the border outweighs any other: it is what flows through the scope.
fn importance(network: &Network, sorted: &[NodeIndex], [top, bottom]: [NodeIndex; 2]) -> Vec<i32> {
    let mut above = vec![0; network.node_count()];
    let mut below = above.clone();
    above[top.index()] = above.len() as i32;
    below[bottom.index()] = below.len() as i32;
    for &node in sorted {
        for next in network.neighbors(node) {
            above[next.index()] = above[next.index()].max(above[node.index()] + 1);
        }
    }
    for &node in sorted.iter().rev() {
        for next in network.neighbors(node) {
            below[node.index()] = below[node.index()].max(below[next.index()] + 1);
        }
    }
    let arcs = network.edge_references();
    arcs.map(|arc| above[arc.source().index()] + 1 + below[arc.target().index()]).collect()
}

/// A spanning tree of arcs that are one layer long.
struct Tree<'a> {
    network: &'a Network,
    root: NodeIndex,
    /// The tree arcs at each node.
    arcs: Vec<Vec<EdgeIndex>>,
    /// Each node's weight out, less its weight in.
    balance: Vec<i64>,
    rank: Vec<i32>,
    /// Nodes in preorder, each with the arc to its parent.
    preorder: Vec<(usize, EdgeIndex)>,
}

impl<'a> Tree<'a> {
    fn of_longest_paths(
        network: &'a Network,
        root: NodeIndex,
        sorted: impl Iterator<Item = NodeIndex>,
    ) -> Self {
        let count = network.node_count();
        let mut tree = Self {
            network,
            root,
            arcs: vec![Vec::new(); count],
            balance: vec![0; count],
            rank: vec![0; count],
            preorder: Vec::new(),
        };
        for arc in network.edge_references() {
            tree.balance[arc.source().index()] += arc.weight();
            tree.balance[arc.target().index()] -= arc.weight();
        }
        for node in sorted {
            let incoming = network.edges_directed(node, petgraph::Incoming);
            let tight = incoming.max_by_key(|arc| tree.rank[arc.source().index()]);
            let tight = tight.expect("the root leads to every node");
            tree.rank[node.index()] = tree.rank[tight.source().index()] + 1;
            tree.insert(tight.id());
        }
        tree.walk();
        tree
    }

    fn ends(&self, arc: EdgeIndex) -> [usize; 2] {
        let arc = &self.network.raw_edges()[arc.index()];
        [arc.source().index(), arc.target().index()]
    }

    fn insert(&mut self, arc: EdgeIndex) {
        for end in self.ends(arc) {
            self.arcs[end].push(arc);
        }
    }

    /// Derives `preorder` and `rank` from the arcs.
    fn walk(&mut self) {
        self.preorder.clear();
        let mut pending = vec![(self.root.index(), EdgeIndex::end())];
        while let Some((node, parent_arc)) = pending.pop() {
            self.preorder.push((node, parent_arc));
            for &arc in self.arcs[node].iter().filter(|&&arc| arc != parent_arc) {
                let [tail, head] = self.ends(arc);
                let (child, step) = if tail == node { (head, 1) } else { (tail, -1) };
                self.rank[child] = self.rank[node] + step;
                pending.push((child, arc));
            }
        }
    }

    /// Exchanges a tree arc that has a negative cut value for the tightest arc across that cut.
    /// Returns false if there is none. The choice rotates with `turn`, so that the search cannot cycle.
    fn pivot(&mut self, turn: usize) -> bool {
        let mut outflow = self.balance.clone();
        let mut size = vec![1; outflow.len()];
        let mut loose = Vec::new();
        for (index, &(node, arc)) in self.preorder.iter().enumerate().skip(1).rev() {
            let [tail, head] = self.ends(arc);
            let (parent, cut_value) =
                if tail == node { (head, outflow[node]) } else { (tail, -outflow[node]) };
            if cut_value < 0 {
                loose.push(index);
            }
            outflow[parent] += outflow[node];
            size[parent] += size[node];
        }
        let Some(&index) = loose.get(turn % loose.len().max(1)) else { return false };
        let (node, leaving) = self.preorder[index];

        let subtree_is_head = self.ends(leaving)[1] == node;
        let mut at_head = vec![!subtree_is_head; size.len()];
        for &(member, _) in &self.preorder[index..index + size[node]] {
            at_head[member] = subtree_is_head;
        }
        let arcs = self.network.edge_indices().map(|arc| (arc, self.ends(arc)));
        let (entering, _) = arcs
            .filter(|&(_, [tail, head])| at_head[tail] && !at_head[head])
            .min_by_key(|&(_, [tail, head])| self.rank[head] - self.rank[tail])
            .expect("a negative cut has an arc that runs against it");
        for end in self.ends(leaving) {
            self.arcs[end].retain(|&arc| arc != leaving);
        }
        self.insert(entering);
        self.walk();
        true
    }
}
