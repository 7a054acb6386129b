//! The gradient of a while loop: another loop, which visits the iterations in reverse.
//!
//! It carries the gradient of each loop value, and sums the gradients of the tensors that the body
//! takes from outside. `graph::tape` supplies the values of the forward loop.

use std::collections::HashMap;
use std::iter;
use std::panic::Location;

use super::Pass;
use crate::build::loop_over;
use crate::error::malformed;
use crate::graph::{FrameId, GraphData, NodeId, Output};
use crate::op::{Flow, Op};
use crate::{Operand, Result, Shape, Tensor, add_n};

/// The nodes of one loop value.
struct Carried {
    enter: NodeId,
    merge: NodeId,
    next: NodeId,
    exits: Vec<NodeId>,
}

/// The parts of a loop that a gradient passes through.
struct Parts {
    carried: Vec<Carried>,
    /// The Enter nodes of the tensors from outside.
    constants: Vec<NodeId>,
    body: Vec<NodeId>,
    condition: NodeId,
}

impl Parts {
    fn find(graph: &mut GraphData, frame: FrameId, nodes: &[NodeId]) -> Result<Self> {
        let broken =
            || malformed!("a loop value does not go from an Enter through a Merge and a Switch");
        let (mut merges, mut constants, mut body) = (Vec::new(), Vec::new(), Vec::new());
        let mut exits: HashMap<Output, Vec<NodeId>> = HashMap::new();
        for &id in nodes {
            let node = &graph[id];
            match node.op {
                _ if graph.home_frame(id) != frame => body.push(id),
                Op::Flow(Flow::Enter { constant: true, .. }) => constants.push(id),
                Op::Flow(Flow::Enter { .. } | Flow::NextIteration) => {}
                Op::Flow(Flow::Exit) => exits.entry(node.inputs[0]).or_default().push(id),
                _ if node.inputs.iter().any(|&input| graph.is_back_edge(input.node)) => {
                    merges.push(id)
                }
                _ => body.push(id),
            }
        }
        let exit = exits.values().flatten().copied().min().ok_or_else(broken)?;
        let condition = graph[graph[exit].inputs[0].node].inputs.get(1).ok_or_else(broken)?.node;
        let switches = switches(graph, condition);
        let mut carried = Vec::new();
        for merge in merges {
            let (next, enter): (Vec<Output>, Vec<Output>) =
                graph[merge].inputs.iter().partition(|&&input| graph.is_back_edge(input.node));
            let ([next], [enter], Some(switch)) = (&next[..], &enter[..], switches.get(&merge))
            else {
                return Err(broken());
            };
            if !matches!(graph[enter.node].op, Op::Flow(Flow::Enter { constant: false, .. })) {
                return Err(broken());
            }
            // The gradient of a result that nothing uses is zeros, which need the result's shape.
            let exits = match exits.remove(&switch.output(0)) {
                Some(exits) => exits,
                None => {
                    vec![graph.add_beside(exit, "Exit", Flow::Exit, &[switch.output(0)], &[])?]
                }
            };
            carried.push(Carried { enter: enter.node, merge, next: next.node, exits });
        }
        if exits.is_empty() {
            Ok(Self { carried, constants, body, condition })
        } else {
            Err(broken())
        }
    }
}

/// The Switch on `condition` that follows each Merge.
fn switches(graph: &GraphData, condition: NodeId) -> HashMap<NodeId, NodeId> {
    let later = graph.nodes.iter().enumerate().skip(condition.0);
    later
        .filter(|(_, node)| {
            matches!(node.op, Op::Flow(Flow::Switch { .. })) && node.inputs[1].node == condition
        })
        .map(|(id, node)| (node.inputs[0].node, NodeId(id)))
        .collect()
}

impl Pass<'_> {
    pub(super) fn propagate_loop(&mut self, frame: FrameId, nodes: &[NodeId]) -> Result<()> {
        let graph = self.graph;
        let (root, first) = (self.root.clone(), nodes[0]);
        let _scope = graph.enter(Location::caller(), move |data, scope| {
            let outer = data[first].name.rsplit_once('/').map_or("while", |(outer, _)| outer);
            scope.prefix = data.claim_derived_scope(&format!("{root}{outer}_grad"));
            Ok(())
        });
        let Parts { carried, constants, body, condition } =
            Parts::find(&mut graph.lock(), frame, nodes)?;
        let incoming: Vec<Vec<Tensor>> = carried
            .iter()
            .map(|value| value.exits.iter().filter_map(|exit| self.total(exit.output(0))).collect())
            .collect();
        if incoming.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let tensor = |id: NodeId| Tensor::new(graph, id.output(0));
        let input = |id: NodeId| graph.lock()[id].inputs[0];
        let counter =
            graph.lock().add_counter([carried[0].enter, condition, carried[0].exits[0]])?;

        let mut initial = vec![Tensor::new(graph, counter.total)];
        initial.extend(iter::zip(&carried, incoming).map(|(value, terms)| match &terms[..] {
            [] => tensor(value.exits[0]).zeros_like(),
            _ => add_n(terms),
        }));
        initial
            .extend(constants.iter().map(|&enter| Tensor::new(graph, input(enter)).zeros_like()));
        let shaped_like = carried.iter().map(|value| value.merge).chain(constants.iter().copied());
        let invariants: Vec<Shape> = iter::once(Shape::scalar())
            .chain(shaped_like.map(|id| tensor(id).known_shape()))
            .collect();
        let shaped = |values: Vec<Tensor>| -> Vec<Tensor> {
            iter::zip(values, &invariants)
                .map(|(value, shape)| value.with_shape(shape.clone()))
                .collect()
        };

        let turn_back = |values: &[Tensor]| {
            let (turn, (gradients, sums)) = (values[0].id()?, values[1..].split_at(carried.len()));
            graph.lock().open_tapes(counter, turn);
            let propagated = iter::zip(&carried, gradients)
                .try_for_each(|(value, gradient)| {
                    self.contribute(input(value.next), gradient.clone())
                })
                .and_then(|()| self.propagate_all(frame, &body));
            let mut next = vec![&values[0] - 1];
            next.extend(carried.iter().map(|value| {
                self.total(value.merge.output(0))
                    .unwrap_or_else(|| tensor(value.merge).zeros_like())
            }));
            next.extend(iter::zip(&constants, sums).map(|(enter, sum)| {
                self.total(enter.output(0)).map_or_else(|| sum.clone(), |gradient| sum + gradient)
            }));
            graph.lock().close_tapes(turn)?;
            propagated.map(|()| shaped(next))
        };
        let initial = shaped(initial).into_iter().map(Operand::from).collect();
        let results = loop_over(
            "while",
            initial,
            Some(&invariants),
            |values| values[0].greater(0),
            turn_back,
        )?;
        let enters = carried.iter().map(|value| value.enter).chain(constants.iter().copied());
        iter::zip(enters, &results[1..])
            .try_for_each(|(enter, gradient)| self.contribute(input(enter), gradient.clone()))
    }
}
