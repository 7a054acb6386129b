//! Finds the nodes that a request needs, and puts them in an order with each loop in one piece.
//!
//! Where edges leave a choice, the older node runs first. So a variable is read before the
//! optimizer that was built later updates it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use super::Request;
use crate::Result;
use crate::error::{malformed, require};
use crate::graph::{GraphData, NodeId, Output};
use crate::op::{Flow, Op};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Entry {
    Node(NodeId),
    /// The top of the loop with this frame. Its Enter nodes have run.
    Loop(usize),
    EndOfLoop,
}

const TOP_LEVEL: usize = 0;

pub(super) fn schedule(graph: &GraphData, request: &Request) -> Result<Vec<Entry>> {
    let pruned = Pruned { graph, fed: request.feeds.iter().copied().collect() };
    let fetched = request
        .fetches
        .iter()
        .filter(|output| !pruned.fed.contains(output))
        .map(|output| output.node);
    let roots: Vec<NodeId> = fetched
        .chain(request.targets.iter().copied().filter(|&id| !pruned.is_replaced(id)))
        .collect();
    let needed = pruned.needed(&roots);
    let frames = Frames::assign(&pruned, &needed)?;
    for id in roots.iter().copied().chain(request.feeds.iter().map(|feed| feed.node)) {
        let reachable = graph[id].region.is_none()
            && frames.outputs.get(&id).is_none_or(|&frame| frame == TOP_LEVEL);
        require!(
            reachable,
            "'{}' is inside a branch or a loop, so it cannot be fetched or fed",
            graph[id].name
        );
    }
    frames.order(&pruned, &needed)
}

/// A graph whose fed tensors have no producers.
struct Pruned<'a> {
    graph: &'a GraphData,
    fed: HashSet<Output>,
}

impl Pruned<'_> {
    /// Whether this is a placeholder whose feed stands for the whole node.
    fn is_replaced(&self, id: NodeId) -> bool {
        matches!(self.graph[id].op, Op::Placeholder { .. }) && self.fed.contains(&id.output(0))
    }

    fn sources(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let data = self.graph[id]
            .inputs
            .iter()
            .filter(|input| !self.fed.contains(input))
            .map(|input| input.node);
        data.chain(
            self.graph[id].controls.iter().copied().filter(|&control| !self.is_replaced(control)),
        )
    }

    fn is_back_edge(&self, source: NodeId) -> bool {
        matches!(self.graph[source].op, Op::Flow(Flow::NextIteration))
    }

    fn needed(&self, roots: &[NodeId]) -> BTreeSet<NodeId> {
        let (mut needed, mut pending) = (BTreeSet::new(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if needed.insert(id) {
                pending.extend(self.sources(id));
            }
        }
        needed
    }
}

/// The loop that each node belongs to.
struct Frames {
    parents: Vec<usize>,
    /// Where a node runs, and where its outputs go. They differ for Enter and Exit.
    homes: HashMap<NodeId, usize>,
    outputs: HashMap<NodeId, usize>,
}

impl Frames {
    fn assign(pruned: &Pruned, needed: &BTreeSet<NodeId>) -> Result<Self> {
        let mut frames =
            Self { parents: vec![TOP_LEVEL], homes: HashMap::new(), outputs: HashMap::new() };
        let mut children = HashMap::new();
        for &id in needed {
            let node = &pruned.graph[id];
            let home = pruned
                .sources(id)
                .find_map(|source| frames.outputs.get(&source).copied())
                .unwrap_or(TOP_LEVEL);
            let output = match &node.op {
                Op::Flow(Flow::Enter { frame, .. }) => {
                    *children.entry((home, frame)).or_insert_with(|| {
                        frames.parents.push(home);
                        frames.parents.len() - 1
                    })
                }
                Op::Flow(Flow::Exit | Flow::NextIteration) if home == TOP_LEVEL => {
                    return Err(node.blame(malformed!("the node is in no loop")));
                }
                Op::Flow(Flow::Exit) => frames.parents[home],
                _ => home,
            };
            frames.homes.insert(id, home);
            frames.outputs.insert(id, output);
        }
        needed.iter().try_for_each(|&id| frames.check(pruned, id))?;
        Ok(frames)
    }

    fn check(&self, pruned: &Pruned, id: NodeId) -> Result<()> {
        let (node, home) = (&pruned.graph[id], self.homes[&id]);
        let fed_inside =
            home != TOP_LEVEL && node.inputs.iter().any(|input| pruned.fed.contains(input));
        if fed_inside || pruned.sources(id).any(|source| self.outputs[&source] != home) {
            return Err(node.blame(malformed!("its inputs come from different loops")));
        }
        let mut plain = node.sources().skip(if matches!(node.op, Op::Flow(Flow::Merge)) {
            node.inputs.len()
        } else {
            0
        });
        if plain.any(|source| pruned.is_back_edge(source)) {
            return Err(node.blame(malformed!("only a Merge may follow a NextIteration")));
        }
        Ok(())
    }

    /// Sorts each frame, in which a whole inner loop counts as one entry.
    fn order(&self, pruned: &Pruned, needed: &BTreeSet<NodeId>) -> Result<Vec<Entry>> {
        let mut queue = Queue {
            frames: self,
            ready: vec![BinaryHeap::new(); self.parents.len()],
            waiting: HashMap::new(),
            followers: HashMap::new(),
        };
        for &id in needed {
            let home = self.homes[&id];
            for source in pruned.sources(id).filter(|&source| !pruned.is_back_edge(source)) {
                match pruned.graph[source].op {
                    Op::Flow(Flow::Enter { .. }) => {
                        queue.link(Entry::Node(source), Entry::Loop(home))
                    }
                    Op::Flow(Flow::Exit) => {
                        queue.link(Entry::Loop(self.homes[&source]), Entry::Node(id))
                    }
                    _ => queue.link(Entry::Node(source), Entry::Node(id)),
                }
            }
            if !queue.waiting.contains_key(&Entry::Node(id)) {
                queue.ready[home].push(Reverse(Entry::Node(id)));
            }
        }
        let order = queue.drain();
        let scheduled = order.iter().filter(|entry| matches!(entry, Entry::Node(_))).count();
        if scheduled < needed.len() {
            return Err(malformed!("a loop depends on its own result"));
        }
        Ok(order)
    }
}

struct Queue<'a> {
    frames: &'a Frames,
    /// For each frame, the entries that wait for nothing.
    ready: Vec<BinaryHeap<Reverse<Entry>>>,
    waiting: HashMap<Entry, usize>,
    followers: HashMap<Entry, Vec<Entry>>,
}

impl Queue<'_> {
    fn link(&mut self, first: Entry, then: Entry) {
        self.followers.entry(first).or_default().push(then);
        *self.waiting.entry(then).or_default() += 1;
    }

    fn finish(&mut self, entry: Entry) {
        for follower in self.followers.remove(&entry).unwrap_or_default() {
            let waiting = self.waiting.entry(follower).or_default();
            *waiting -= 1;
            match follower {
                Entry::Node(id) if *waiting == 0 => {
                    self.ready[self.frames.homes[&id]].push(Reverse(follower))
                }
                Entry::Loop(frame) if *waiting == 0 => {
                    self.ready[self.frames.parents[frame]].push(Reverse(follower))
                }
                _ => {}
            }
        }
    }

    fn drain(&mut self) -> Vec<Entry> {
        let (mut order, mut frame) = (Vec::new(), TOP_LEVEL);
        loop {
            let entry = self.ready[frame].pop().map_or(Entry::EndOfLoop, |Reverse(entry)| entry);
            match entry {
                Entry::Node(_) => self.finish(entry),
                Entry::Loop(inner) => frame = inner,
                Entry::EndOfLoop if frame == TOP_LEVEL => return order,
                Entry::EndOfLoop => {
                    self.finish(Entry::Loop(frame));
                    frame = self.frames.parents[frame];
                }
            }
            order.push(entry);
        }
    }
}
