//! Carries a loop's values to the loop that computes its gradient.
//!
//! The forward loop gets a counter, and pushes each value that the gradient uses onto a tape of its
//! own. The backward loop runs as many times, and pops them. A value from a branch that was not taken
//! is pushed and popped as such, so a `cond` is differentiated in a loop as it is outside.

use std::collections::HashMap;

use super::{FrameId, GraphData, NodeId, Output, Scope};
use crate::op::{Binary, Flow, Op};
use crate::{Array, Result};

/// A count of a loop's iterations. It is incomplete until [`GraphData::close_tapes`].
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    merge: NodeId,
    /// The next count, which is live exactly when the body runs.
    next: Output,
    pub total: Output,
}

/// What a backward loop takes from its forward loop.
pub(super) struct Tapes {
    pub frame: FrameId,
    counter: Counter,
    /// A tensor that is live exactly when the backward loop's body runs.
    turn: Output,
    pushes: Vec<NodeId>,
    popped: HashMap<Output, Output>,
}

impl GraphData {
    /// Adds a node to the region of `sibling`, with no capture of its inputs.
    pub(crate) fn add_beside(
        &mut self,
        sibling: NodeId,
        name: &str,
        op: impl Into<Op>,
        inputs: &[Output],
        controls: &[NodeId],
    ) -> Result<NodeId> {
        let (op, scope) = (op.into(), self.scope());
        let specs: Vec<_> = inputs.iter().map(|&input| self.spec(input).clone()).collect();
        let (specs, name) =
            (op.infer(&specs)?, self.names.claim(&format!("{}{name}", scope.prefix)));
        let scope = Scope { region: self[sibling].region, ..Scope::clone(&scope) };
        Ok(self.push(name, op, inputs.into(), controls.into(), specs, &scope))
    }

    /// Counts the iterations of the loop with this Enter (of a loop value), LoopCond and Exit.
    pub(crate) fn add_counter(&mut self, [enter, condition, exit]: [NodeId; 3]) -> Result<Counter> {
        let number = |value: i32| Op::Const { value: Array::from_scalar(value) };
        let (op, initial) = (self[enter].op.clone(), self[enter].inputs[0]);
        // The counter starts only if the loop does, which may be in a branch or another loop.
        let start = self.add_beside(exit, "count/start", Flow::Identity, &[initial], &[])?;
        let zero = self.add_beside(exit, "count/zero", number(0), &[], &[start])?.output(0);
        let entered = self.add_beside(enter, "count/Enter", op, &[zero], &[])?.output(0);
        let merge = self.add_beside(enter, "count/Merge", Flow::Merge, &[entered; 2], &[])?;
        let switch = [merge.output(0), condition.output(0)];
        let switch =
            self.add_beside(enter, "count/Switch", Flow::Switch { by_ref: false }, &switch, &[])?;
        let one = self.add_beside(enter, "count/one", number(1), &[], &[merge])?.output(0);
        let next =
            self.add_beside(enter, "count/add", Binary::AddV2, &[switch.output(1), one], &[])?;
        let total = self.add_beside(exit, "count/Exit", Flow::Exit, &[switch.output(0)], &[])?;
        Ok(Counter { merge, next: next.output(0), total: total.output(0) })
    }

    /// Lets the loop body that is being built, in which `turn` is, use the tensors of the counted loop.
    pub(crate) fn open_tapes(&mut self, counter: Counter, turn: Output) {
        let frame = self[counter.merge].frame;
        let tapes = Tapes { frame, counter, turn, pushes: Vec::new(), popped: HashMap::new() };
        *self.tapes_of(turn.node) = Some(tapes);
    }

    /// Completes the counter. It waits for the pushes, so a run that needs the count makes them.
    pub(crate) fn close_tapes(&mut self, turn: Output) -> Result<()> {
        let Tapes { counter, pushes, .. } =
            self.tapes_of(turn.node).take().expect("the tapes are open");
        let Counter { merge, next, .. } = counter;
        let next =
            self.add_beside(merge, "count/NextIteration", Flow::NextIteration, &[next], &pushes)?;
        self.nodes[merge.0].inputs[1] = next.output(0);
        Ok(())
    }

    fn tapes_of(&mut self, node: NodeId) -> &mut Option<Tapes> {
        let region = self[node].region.expect("the node is in a loop's body");
        &mut self.regions[region].tapes
    }

    /// If `output` is in a loop whose gradient is being built in `scope`, its value in the iteration
    /// that is being differentiated. Any other tensor stands for itself.
    pub(super) fn replay(&mut self, mut output: Output, scope: &Scope) -> Result<Output> {
        loop {
            let frame = self[output.node].frame;
            let replays = |&region: &usize| {
                self.regions[region].tapes.as_ref().is_some_and(|tapes| tapes.frame == frame)
            };
            let Some(region) = self.enclosing(scope.region).find(replays) else {
                return Ok(output);
            };
            if !self[output.node].is_loop_constant() {
                return self.pop(output, region);
            }
            output = self[output.node].inputs[0];
        }
    }

    fn pop(&mut self, output: Output, region: usize) -> Result<Output> {
        let mut tapes = self.regions[region].tapes.take().expect("the region has tapes");
        let popped = match tapes.popped.get(&output) {
            Some(&popped) => Ok(popped),
            None => self.add_tape(output, &mut tapes),
        };
        self.regions[region].tapes = Some(tapes);
        popped
    }

    fn add_tape(&mut self, output: Output, tapes: &mut Tapes) -> Result<Output> {
        let (spec, next) = (self.spec(output).clone(), tapes.counter.next);
        let tape = format!("{}/{}", self[next.node].name, self.tensor_name(output));
        let push = Flow::TapePush { tape: tape.clone() };
        tapes.pushes.push(self.add_beside(next.node, "TapePush", push, &[next, output], &[])?);
        let pop = Flow::TapePop { tape, dtype: spec.dtype, shape: spec.shape.clone() };
        let popped =
            self.add_beside(tapes.turn.node, "TapePop", pop, &[tapes.turn], &[])?.output(0);
        *self.spec_mut(popped) = spec;
        tapes.popped.insert(output, popped);
        Ok(popped)
    }
}
