//! Gives each vertex its x, after Brandes and Köpf: align vertices into vertical blocks and pack
//! the blocks, once towards each corner, and then balance the four results.
//!
//! Alignment goes by priority before it goes by median, so a model's main path is a straight line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::layers::{DOWN, Layers, Segment, UP};
use super::rows::positions;

const CELL_GAP: i32 = 24;
const CELL_TO_LINK_GAP: i32 = 18;
const LINK_GAP: i32 = 14;

/// The x of each vertex's axis. The leftmost edge of any is at 0.
pub(super) fn place(layers: &Layers) -> Vec<i32> {
    let positions = positions(&layers.rows);
    let corners = [(UP, 1), (DOWN, 1), (UP, -1), (DOWN, -1)];
    let mut trials = corners.map(|(side, sign)| {
        let pass = Pass { layers, positions: &positions, side, sign };
        pass.pack(&pass.align())
    });

    let spans = trials.each_ref().map(|xs| span(layers, xs));
    let narrowest = spans.into_iter().min_by_key(|(left, right)| right - left).unwrap_or_default();
    for ((xs, span), (_, sign)) in trials.iter_mut().zip(spans).zip(corners) {
        let shift = if sign > 0 { narrowest.0 - span.0 } else { narrowest.1 - span.1 };
        xs.iter_mut().for_each(|x| *x += shift);
    }
    let balanced = (0..positions.len()).map(|vertex| {
        let mut xs = trials.each_ref().map(|xs| xs[vertex]);
        xs.sort_unstable();
        (xs[1] + xs[2]).div_euclid(2)
    });
    let balanced: Vec<i32> = balanced.collect();
    let (left, _) = span(layers, &balanced);
    balanced.into_iter().map(|x| x - left).collect()
}

/// The leftmost and the rightmost edge.
pub(super) fn span(layers: &Layers, xs: &[i32]) -> (i32, i32) {
    layers.vertices.iter().zip(xs).fold((i32::MAX, i32::MIN), |(left, right), (vertex, x)| {
        (left.min(x - vertex.cell.left), right.max(x + vertex.cell.right))
    })
}

/// A vertex's block, named by its first vertex, and the distance between their axes.
#[derive(Clone, Copy)]
struct Member {
    block: usize,
    shift: i32,
}

struct Pass<'a> {
    layers: &'a Layers,
    positions: &'a [usize],
    /// Where a vertex looks for one to align with.
    side: usize,
    /// 1 to favour the left, -1 the right.
    sign: i32,
}

impl<'a> Pass<'a> {
    fn position(&self, vertex: usize) -> i32 {
        self.positions[vertex] as i32 * self.sign
    }

    /// Adds the one or two middle segments among a vertex's most important.
    fn add_medians(&self, vertex: usize, candidates: &mut Vec<&'a Segment>) {
        let segments = self.layers.vertices[vertex].segments[self.side].iter();
        let segments = segments.map(|&segment| &self.layers.segments[segment]);
        let top = segments.clone().map(|segment| segment.priority).max();
        let first = candidates.len();
        candidates.extend(segments.filter(|segment| Some(segment.priority) == top));
        let count = candidates.len() - first;
        if count > 1 {
            candidates[first..].sort_by_key(|segment| {
                let far = segment.ends[self.side];
                (self.position(far.vertex), far.offset() * self.sign)
            });
            candidates.truncate(first + count / 2 + 1);
            candidates.drain(first..first + (count - 1) / 2);
        }
    }

    fn align(&self) -> Vec<Member> {
        let mut members: Vec<Member> =
            (0..self.positions.len()).map(|block| Member { block, shift: 0 }).collect();
        let count = self.layers.rows.len();
        let mut candidates = Vec::new();
        for step in 0..count {
            let row = &self.layers.rows[if self.side == UP { step } else { count - 1 - step }];
            row.iter().for_each(|&vertex| self.add_medians(vertex, &mut candidates));
            let near_end = |segment: &Segment| segment.ends[1 - self.side];
            candidates.sort_by_key(|s| (Reverse(s.priority), self.position(near_end(s).vertex)));
            // Near position to far position. Both rise together, so blocks never cross.
            let mut aligned = BTreeMap::new();
            for segment in candidates.drain(..) {
                let (near, far) = (near_end(segment), segment.ends[self.side]);
                let (here, there) = (self.position(near.vertex), self.position(far.vertex));
                let fits = match aligned.last_key_value() {
                    None => true,
                    Some((&last, &other)) if last < here => other < there,
                    _ => {
                        let before = aligned.range(..=here).next_back();
                        before.is_none_or(|(_, &other)| other < there)
                            && aligned.range(here..).next().is_some_and(|(_, &other)| other > there)
                    }
                };
                if fits {
                    aligned.insert(here, there);
                    let Member { block, shift } = members[far.vertex];
                    members[near.vertex] =
                        Member { block, shift: shift + far.offset() - near.offset() };
                }
            }
        }
        members
    }

    /// The least distance between the axes of two neighbours.
    fn spacing(&self, left: usize, right: usize) -> i32 {
        let gap = match (self.layers.is_cell(left), self.layers.is_cell(right)) {
            (true, true) => CELL_GAP,
            (false, false) => LINK_GAP,
            _ => CELL_TO_LINK_GAP,
        };
        self.layers.vertices[left].cell.right + gap + self.layers.vertices[right].cell.left
    }

    /// Pushes every block to the favoured side, then lets those with room to spare close up.
    fn pack(&self, members: &[Member]) -> Vec<i32> {
        let mut blocks = DiGraph::<(), i32>::with_capacity(members.len(), members.len());
        let mut waiting = vec![0_u32; members.len()];
        for _ in members {
            blocks.add_node(());
        }
        for pair in self.layers.rows.iter().flat_map(|row| row.windows(2)) {
            let (left, right) = (members[pair[0]], members[pair[1]]);
            let distance = self.spacing(pair[0], pair[1]) + left.shift - right.shift;
            let (first, second) = if self.sign > 0 { (left, right) } else { (right, left) };
            blocks.add_edge(NodeIndex::new(first.block), NodeIndex::new(second.block), distance);
            waiting[second.block] += 1;
        }
        // Blocks never cross, so each is reached once all those before it are placed.
        let is_first = |&block: &usize| members[block].block == block && waiting[block] == 0;
        let mut ready: Vec<_> = (0..members.len()).filter(is_first).map(NodeIndex::new).collect();
        let mut sorted = Vec::new();
        let mut xs = vec![0; members.len()];
        while let Some(block) = ready.pop() {
            sorted.push(block);
            for next in blocks.edges(block) {
                let target = next.target().index();
                xs[target] = xs[target].max(xs[block.index()] + next.weight());
                waiting[target] -= 1;
                ready.extend((waiting[target] == 0).then(|| next.target()));
            }
        }
        for &block in sorted.iter().rev() {
            let limits = blocks.edges(block).map(|next| xs[next.target().index()] - next.weight());
            xs[block.index()] = limits.min().unwrap_or(xs[block.index()]);
        }
        members.iter().map(|member| xs[member.block] * self.sign + member.shift).collect()
    }
}
