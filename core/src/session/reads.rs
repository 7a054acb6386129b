//! Decides when a node reads a variable.
//!
//! Nodes take a variable `v` through `v/read`, which runs once. In TensorFlow that node's output
//! shares the variable's memory, so a node that waits for an update sees the update. Values here are
//! never shared in that way. Instead, these nodes bypass `v/read` and read the variable when they run:
//!
//! - a node that depends on a write to the variable, through any edges;
//! - a node in a branch or loop, since the Switch or Enter that leads there passes a reference on.

use std::collections::{HashMap, HashSet};
use std::iter;

use crate::graph::{GraphData, NodeId, Output};
use crate::op::{Flow, Op, State};

/// A node as it will run.
pub(super) struct Rewired {
    pub op: Op,
    pub inputs: Vec<Output>,
}

pub(super) struct Reads<'a> {
    graph: &'a GraphData,
    fed: &'a [Output],
    /// The place in the schedule of each node so far.
    places: HashMap<NodeId, usize>,
    /// The variable that each node's outputs refer to, if they are references.
    referents: HashMap<NodeId, NodeId>,
    writes: HashMap<NodeId, Writes>,
}

/// What is known of the writes to one variable.
struct Writes {
    /// No node before this place in the schedule depends on a write.
    first_place: usize,
    /// The writes, and other nodes that were found to depend on one.
    after: HashSet<NodeId>,
    /// Nodes that were found to depend on none.
    not_after: HashSet<NodeId>,
}

impl<'a> Reads<'a> {
    pub(super) fn new(graph: &'a GraphData, fed: &'a [Output]) -> Self {
        Self {
            graph,
            fed,
            places: HashMap::new(),
            referents: HashMap::new(),
            writes: HashMap::new(),
        }
    }

    /// Call this for each node, in the order of the schedule.
    pub(super) fn rewire(&mut self, id: NodeId) -> Rewired {
        let (mut op, mut inputs) = (self.graph[id].op.clone(), self.graph[id].inputs.clone());
        if let Op::Flow(Flow::Switch { by_ref } | Flow::Enter { constant: true, by_ref, .. }) =
            &mut op
        {
            let variable = self.variable_behind(inputs[0]);
            // A Switch that was given a reference as a plain input has been rewired itself.
            let passed_on =
                self.is_reference(inputs[0]) && !self.graph[inputs[0].node].op.yields_reference();
            *by_ref |= variable.is_some() || passed_on;
            inputs[0] = variable.unwrap_or(inputs[0]);
        }
        for input in &mut inputs {
            if let Some(variable) = self.variable_behind(*input)
                && self.follows_write(id, variable.node)
            {
                *input = variable;
            }
        }
        self.record(id, &op, &inputs);
        Rewired { op, inputs }
    }

    pub(super) fn is_reference(&self, output: Output) -> bool {
        self.referents.contains_key(&output.node)
    }

    fn record(&mut self, id: NodeId, op: &Op, inputs: &[Output]) {
        let place = self.places.len();
        self.places.insert(id, place);
        if !op.yields_reference() {
            return;
        }
        let referent =
            |input: &Output| self.referents.get(&input.node).copied().unwrap_or(input.node);
        let changed = iter::zip(op.signature().args, inputs)
            .filter(|(arg, _)| arg.by_ref && matches!(op, Op::State(_)));
        for variable in changed.map(|(_, input)| referent(input)) {
            // In a loop, a back edge leads from a write to nodes that are placed before it.
            let first_place = if self.graph[id].frame.is_some() { 0 } else { place };
            let new = || Writes { first_place, after: HashSet::new(), not_after: HashSet::new() };
            let writes = self.writes.entry(variable).or_insert_with(new);
            writes.after.insert(id);
        }
        self.referents.insert(id, inputs.first().map_or(id, referent));
    }

    /// The variable, if `output` is its `read` and is not fed.
    fn variable_behind(&self, output: Output) -> Option<Output> {
        let variable = *self.graph[output.node].inputs.first()?;
        let is_read = matches!(self.graph[variable.node].op, Op::State(State::Variable { .. }))
            && self.graph.variables.get(&variable.node)?.read == Some(output.node);
        (is_read && !self.fed.contains(&output)).then_some(variable)
    }

    fn follows_write(&mut self, id: NodeId, variable: NodeId) -> bool {
        let Some(writes) = self.writes.get_mut(&variable) else { return false };
        let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(self.graph[id].sources()));
        while let Some(source) = pending.pop() {
            if writes.after.contains(&source) {
                writes.after.insert(id);
                return true;
            }
            let may_follow =
                self.places.get(&source).is_some_and(|&place| place >= writes.first_place);
            if may_follow && !writes.not_after.contains(&source) && seen.insert(source) {
                pending.extend(self.graph[source].sources());
            }
        }
        writes.not_after.extend(seen);
        false
    }
}
