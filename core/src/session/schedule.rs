//! Finds the nodes that a request needs, and sorts them topologically with each loop contiguous.
//!
//! Where the edges allow several orders, the older node runs first. A variable is therefore read
//! before it is updated by an optimizer that was built later. Only a query for the shape of a
//! computed tensor runs as soon as it can, so that it does not keep the tensor in memory.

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
    /// The start of the loop with this frame. The loop's Enter nodes have already run.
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
            && frames.output_frames.get(&id).is_none_or(|&frame| frame == TOP_LEVEL);
        require!(
            reachable,
            "'{}' is inside a branch or a loop, so it cannot be fetched or fed",
            graph[id].name
        );
    }
    frames.order(&pruned, &needed)
}

/// A view of the graph without the edges from fed tensors.
struct Pruned<'a> {
    graph: &'a GraphData,
    fed: HashSet<Output>,
}

impl Pruned<'_> {
    /// Whether the node is a fed placeholder, which therefore does not run.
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
    /// The frame in which each node runs, and the frame of its outputs. The two differ for Enter
    /// and Exit.
    node_frames: HashMap<NodeId, usize>,
    output_frames: HashMap<NodeId, usize>,
}

impl Frames {
    fn assign(pruned: &Pruned, needed: &BTreeSet<NodeId>) -> Result<Self> {
        let mut frames = Self {
            parents: vec![TOP_LEVEL],
            node_frames: HashMap::new(),
            output_frames: HashMap::new(),
        };
        let mut children = HashMap::new();
        for &id in needed {
            let node = &pruned.graph[id];
            let node_frame = pruned
                .sources(id)
                .find_map(|source| frames.output_frames.get(&source).copied())
                .unwrap_or(TOP_LEVEL);
            let output = match &node.op {
                Op::Flow(Flow::Enter { frame, .. }) => {
                    *children.entry((node_frame, frame)).or_insert_with(|| {
                        frames.parents.push(node_frame);
                        frames.parents.len() - 1
                    })
                }
                Op::Flow(Flow::Exit | Flow::NextIteration) if node_frame == TOP_LEVEL => {
                    return Err(node.annotate_error(malformed!("the node is not inside a loop")));
                }
                Op::Flow(Flow::Exit) => frames.parents[node_frame],
                _ => node_frame,
            };
            frames.node_frames.insert(id, node_frame);
            frames.output_frames.insert(id, output);
        }
        needed.iter().try_for_each(|&id| frames.check(pruned, id))?;
        Ok(frames)
    }

    fn check(&self, pruned: &Pruned, id: NodeId) -> Result<()> {
        let (node, node_frame) = (&pruned.graph[id], self.node_frames[&id]);
        let fed_inside =
            node_frame != TOP_LEVEL && node.inputs.iter().any(|input| pruned.fed.contains(input));
        if fed_inside || pruned.sources(id).any(|source| self.output_frames[&source] != node_frame)
        {
            return Err(
                node.annotate_error(malformed!("the node's inputs come from different loops"))
            );
        }
        let mut plain = node.sources().skip(if matches!(node.op, Op::Flow(Flow::Merge)) {
            node.inputs.len()
        } else {
            0
        });
        if plain.any(|source| pruned.graph.is_back_edge(source)) {
            return Err(node.annotate_error(malformed!("only a Merge may follow a NextIteration")));
        }
        Ok(())
    }

    /// Sorts each frame, in which a whole inner loop counts as one entry.
    fn order(&self, pruned: &Pruned, needed: &BTreeSet<NodeId>) -> Result<Vec<Entry>> {
        let mut queue = Queue {
            graph: pruned.graph,
            frames: self,
            ready: vec![BinaryHeap::new(); self.parents.len()],
            waiting: HashMap::new(),
            successors: HashMap::new(),
        };
        for &id in needed {
            let node_frame = self.node_frames[&id];
            for source in pruned.sources(id).filter(|&source| !pruned.graph.is_back_edge(source)) {
                match pruned.graph[source].op {
                    Op::Flow(Flow::Enter { .. }) => {
                        queue.link(Entry::Node(source), Entry::Loop(node_frame))
                    }
                    Op::Flow(Flow::Exit) => {
                        queue.link(Entry::Loop(self.node_frames[&source]), Entry::Node(id))
                    }
                    _ => queue.link(Entry::Node(source), Entry::Node(id)),
                }
            }
            if !queue.waiting.contains_key(&Entry::Node(id)) {
                queue.offer(Entry::Node(id));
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
    graph: &'a GraphData,
    frames: &'a Frames,
    /// For each frame, the entries whose dependencies have all been scheduled, and whether each is
    /// urgent.
    ready: Vec<BinaryHeap<(bool, Reverse<Entry>)>>,
    waiting: HashMap<Entry, usize>,
    successors: HashMap<Entry, Vec<Entry>>,
}

impl Queue<'_> {
    fn link(&mut self, first: Entry, then: Entry) {
        self.successors.entry(first).or_default().push(then);
        *self.waiting.entry(then).or_default() += 1;
    }

    fn finish(&mut self, entry: Entry) {
        for successor in self.successors.remove(&entry).unwrap_or_default() {
            let waiting = self.waiting.entry(successor).or_default();
            *waiting -= 1;
            if *waiting == 0 {
                self.offer(successor);
            }
        }
    }

    fn offer(&mut self, entry: Entry) {
        let (frame, is_urgent) = match entry {
            Entry::Node(id) => {
                let node = &self.graph[id];
                let is_computed = |input: &Output| self.graph[input.node].op.is_pure();
                let is_urgent = node.op.queries_shape() && node.inputs.iter().all(is_computed);
                (self.frames.node_frames[&id], is_urgent)
            }
            Entry::Loop(frame) => (self.frames.parents[frame], false),
            Entry::EndOfLoop => return,
        };
        self.ready[frame].push((is_urgent, Reverse(entry)));
    }

    fn drain(&mut self) -> Vec<Entry> {
        let (mut order, mut frame) = (Vec::new(), TOP_LEVEL);
        loop {
            let entry =
                self.ready[frame].pop().map_or(Entry::EndOfLoop, |(_, Reverse(entry))| entry);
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
