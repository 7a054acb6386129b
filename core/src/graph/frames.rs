//! The loop that each node belongs to, whether it was built here or imported.

use std::collections::HashMap;
use std::iter;

use super::{GraphData, NodeId, Output};
use crate::op::{Flow, Op};

/// A loop, or `None` at top level.
pub(crate) type FrameId = Option<usize>;

#[derive(Default)]
pub(super) struct Frames {
    parents: Vec<FrameId>,
    by_name: HashMap<(FrameId, String), usize>,
}

impl GraphData {
    /// The frame of the outputs of a node that is about to be added.
    pub(super) fn output_frame(
        &mut self,
        op: &Op,
        inputs: &[Output],
        controls: &[NodeId],
    ) -> FrameId {
        let mut sources = inputs.iter().map(|input| input.node).chain(controls.iter().copied());
        // A back edge comes from a node that is not there yet.
        let frame = sources.find_map(|source| self.nodes.get(source.0)).and_then(|node| node.frame);
        let Frames { parents, by_name } = &mut self.frames;
        match op {
            Op::Flow(Flow::Enter { frame: name, .. }) => {
                Some(*by_name.entry((frame, name.clone())).or_insert_with(|| {
                    parents.push(frame);
                    parents.len() - 1
                }))
            }
            Op::Flow(Flow::Exit) => parents[frame?],
            _ => frame,
        }
    }

    /// Whether an edge from `source` leads to a loop's next iteration.
    pub(crate) fn is_back_edge(&self, source: NodeId) -> bool {
        matches!(self[source].op, Op::Flow(Flow::NextIteration))
    }

    /// The frame that a node is part of. A loop's Enter and Exit nodes are part of it.
    pub(crate) fn home_frame(&self, id: NodeId) -> FrameId {
        match self[id].op {
            Op::Flow(Flow::Exit) => self[self[id].inputs[0].node].frame,
            _ => self[id].frame,
        }
    }

    /// `frame` and the frames around it, innermost first, ending with the top level.
    pub(crate) fn enclosing_frames(&self, frame: FrameId) -> impl Iterator<Item = FrameId> {
        iter::successors(Some(frame), |&frame| Some(self.frames.parents[frame?]))
    }
}
