//! Puts statements into an order that only the graph's structure decides.
//!
//! A search goes up from the results through each statement's operands. It has a choice only among
//! results, and among control inputs. Names and depths decide that where they can, so that a small
//! edit moves little. [`Colours`] decide the rest.

use std::cmp::Ordering;

use super::Program;
use super::colours::Colours;
use super::signature::is_positional;
use crate::ops::{OpId, Purpose, Role};
use crate::text::natural_order;

enum Step {
    Enter(OpId),
    Leave(OpId),
    /// Statements that only their colours can tell apart.
    Choose(Vec<OpId>),
}

/// `flow` has the statements in any topological order.
pub(super) fn canonical(program: &Program<'_>, flow: &[OpId]) -> Vec<OpId> {
    let keys = Keys::new(program, flow);
    let terminals = terminals(program, flow);
    let mut steps = Vec::new();
    let (results, others): (Vec<_>, Vec<_>) = flow.iter().partition(|op| keys.is_last[op.index()]);
    let mut entered = vec![false; program.names.len()];
    let (mut order, mut colours) = (Vec::with_capacity(flow.len()), None);
    // Only statements on a cycle are left for the second search.
    for (mut starts, first) in [(results, &terminals[..]), (others, &[])] {
        starts.retain(|op: &OpId| !entered[op.index()]);
        keys.push_choices(starts, &mut steps);
        steps.extend(first.iter().rev().map(|&op| Step::Enter(op)));
        while let Some(step) = steps.pop() {
            match step {
                Step::Leave(op) => order.push(op),
                Step::Enter(op) if !std::mem::replace(&mut entered[op.index()], true) => {
                    steps.push(Step::Leave(op));
                    keys.push_inputs(op, &mut steps);
                }
                Step::Enter(_) => {}
                Step::Choose(mut ops) => {
                    ops.retain(|op| !entered[op.index()]);
                    if ops.len() > 1 {
                        let new = || Colours::new(program, flow, &terminals);
                        let undecided = decide(&mut ops, colours.get_or_insert_with(new));
                        steps.push(Step::Choose(undecided));
                    }
                    steps.extend(ops.into_iter().rev().map(Step::Enter));
                }
            }
        }
    }
    order
}

/// Sorts `ops` by colour, up to the first of two twins. Returns those that come after that.
fn decide(ops: &mut Vec<OpId>, colours: &mut Colours<'_>) -> Vec<OpId> {
    ops.sort_unstable_by_key(|&op| (colours.of(op), op));
    ops.dedup();
    match ops.windows(2).position(|pair| colours.of(pair[0]) == colours.of(pair[1])) {
        Some(twin) if colours.single_out(ops[twin]) => ops.split_off(twin + 1),
        _ => Vec::new(),
    }
}

/// The inputs of the model by position or else by name, and then its outputs as the file has them.
fn terminals(program: &Program<'_>, flow: &[OpId]) -> Vec<OpId> {
    let ops = &program.graph.ops;
    let (mut inputs, mut outputs): (Vec<OpId>, Vec<OpId>) =
        flow.iter().filter(|&&op| ops[op].terminal).partition(|&&op| ops[op].role == Role::Input);
    inputs.sort_by(|&a, &b| {
        let position = |op: OpId| is_positional(program.graph, op).then_some(op);
        (position(a).cmp(&position(b)))
            .then_with(|| natural_order(&program.names[a.index()], &program.names[b.index()]))
            .then_with(|| natural_order(&ops[a].name, &ops[b].name))
    });
    outputs.sort_unstable();
    [inputs, outputs].concat()
}

/// What orders statements before their colours do. Each list is indexed by op, except for `paths`.
struct Keys<'a> {
    program: &'a Program<'a>,
    paths: Vec<String>,
    depths: Vec<u32>,
    /// It depends on an input of the model.
    is_fed: Vec<bool>,
    /// Nothing takes it, but for what logs or trains the model.
    is_last: Vec<bool>,
}

impl<'a> Keys<'a> {
    fn new(program: &'a Program<'a>, flow: &[OpId]) -> Self {
        let mut paths = vec![String::new()];
        for (place, name) in program.graph.modules.places().zip(&program.module_names).skip(1) {
            paths.push(format!("{}/{name}", paths[place.parent.index()]));
        }
        let count = program.names.len();
        let (depths, is_fed, is_last) = (vec![0; count], vec![false; count], vec![true; count]);
        let mut keys = Self { program, paths, depths, is_fed, is_last };
        for &op in flow {
            keys.is_fed[op.index()] = program.graph.ops[op].role == Role::Input;
            for input in program.inputs(op).iter().filter(|input| !input.edge.loops) {
                let (source, at) = (input.source.index(), op.index());
                keys.depths[at] = keys.depths[at].max(keys.depths[source] + 1);
                keys.is_fed[at] |= keys.is_fed[source];
                keys.is_last[source] &= keys.stage(op) > keys.stage(input.source);
            }
        }
        keys
    }

    /// The model comes first, then what logs it, and then what trains it.
    fn stage(&self, op: OpId) -> u8 {
        let op = &self.program.graph.ops[op];
        if op.purpose == Purpose::Housekeeping { 2 } else { u8::from(op.role == Role::Summary) }
    }

    fn compare(&self, a: OpId, b: OpId) -> Ordering {
        let Program { homes, names, expressions, .. } = self.program;
        let class = |op: OpId| (self.stage(op), !self.is_fed[op.index()]);
        let path = |op: OpId| &self.paths[homes[op.index()].index()];
        let rest = |op: OpId| (self.depths[op.index()], &expressions[op.index()].text);
        (class(a).cmp(&class(b)))
            .then_with(|| natural_order(path(a), path(b)))
            .then_with(|| natural_order(&names[a.index()], &names[b.index()]))
            .then_with(|| rest(a).cmp(&rest(b)))
    }

    fn push_choices(&self, mut ops: Vec<OpId>, steps: &mut Vec<Step>) {
        ops.sort_unstable_by(|&a, &b| self.compare(a, b));
        let ties = ops.chunk_by(|&a, &b| self.compare(a, b).is_eq());
        steps.extend(ties.rev().map(|tied| Step::Choose(tied.to_vec())));
    }

    /// The operands that carry the model's input go first, so that weights stay near their users.
    fn push_inputs(&self, op: OpId, steps: &mut Vec<Step>) {
        let inputs = self.program.inputs(op).iter().filter(|input| !input.edge.loops);
        let controls = inputs.clone().filter(|input| input.edge.control);
        self.push_choices(controls.map(|input| input.source).collect(), steps);
        let operands = inputs.filter(|input| !input.edge.control).map(|input| input.source);
        for is_fed in [false, true] {
            let some = operands.clone().filter(|op| self.is_fed[op.index()] == is_fed);
            steps.extend(some.rev().map(Step::Enter));
        }
    }
}
