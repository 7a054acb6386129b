//! A graph as a list of statements, which depends neither on the counters in its names nor on the
//! order of its file. Detailed outlines are written from it, and comparisons read it.

mod colours;
mod copies;
mod expression;
mod names;
mod order;
mod signature;

pub(crate) use copies::with_own_weights;
pub(crate) use expression::{Expression, Fold, HOLE, Input, describe_weight, exact_attributes};
pub(crate) use signature::{has_generated_name, positions};

use crate::import::op_kinds::saves_or_restores;
use crate::ops::{ModuleId, Op, OpGraph, OpId, Purpose};

pub(crate) struct Program<'a> {
    pub graph: &'a OpGraph,
    /// Indexed by op, as are the next five.
    pub expressions: Vec<Expression>,
    /// The op is written inside the ops that take it, and is no statement.
    pub folded: Vec<bool>,
    /// The op belongs to a saver, and is no statement either.
    pub savers: Vec<bool>,
    /// The op's name in its home, without counters.
    pub names: Vec<String>,
    /// The op's module, or the module that has the op's name.
    pub homes: Vec<ModuleId>,
    /// The position in `statements`, or `u32::MAX` for an op that is not there.
    pub ranks: Vec<u32>,
    /// Indexed by module. A name has no counter, unless the user's code has it.
    pub module_names: Vec<String>,
    /// Each comes after its inputs.
    pub statements: Vec<OpId>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(graph: &'a OpGraph, fold: Fold) -> Self {
        let mut flow = graph.flow_order();
        let homes = names::homes(graph);
        let names: Vec<_> = graph.ops.node_weights().map(|op| names::of_op(graph, op)).collect();
        let (expressions, folded) = expression::write_all(graph, &flow, &names, fold);
        let module_names = names::of_modules(graph, &names, &homes);
        let savers = savers(graph);
        let (ranks, statements) = Default::default();
        let mut program = Self {
            graph,
            expressions,
            folded,
            savers,
            names,
            homes,
            ranks,
            module_names,
            statements,
        };

        flow.retain(|op| !program.folded[op.index()] && !program.savers[op.index()]);
        program.statements = order::canonical(&program, &flow);
        program.ranks = vec![u32::MAX; graph.ops.node_count()];
        for (rank, op) in program.statements.iter().enumerate() {
            program.ranks[op.index()] = rank as u32;
        }
        program
    }

    pub(crate) fn inputs(&self, op: OpId) -> &[Input] {
        &self.expressions[op.index()].inputs
    }
}

/// The number of the model's parameters, without the state of its training.
pub(crate) fn parameters(graph: &OpGraph) -> u64 {
    let model = graph.ops.node_weights().filter(|op| op.purpose != Purpose::Housekeeping);
    model.map(Op::parameters).fold(0, u64::saturating_add)
}

/// Marks the ops of savers, if nothing else needs them. They only list the variables again, and in
/// an order that the counters in their names decide.
fn savers(graph: &OpGraph) -> Vec<bool> {
    let mut in_saver = vec![false; graph.modules.places().len()];
    for op in graph.ops.node_weights().filter(|op| saves_or_restores(op)) {
        in_saver[op.module.index()] = op.module != ModuleId::ROOT;
    }
    for (module, place) in graph.modules.places().enumerate() {
        in_saver[module] |= in_saver[place.parent.index()];
    }
    let is_saver = |op: OpId| {
        let op = &graph.ops[op];
        op.purpose == Purpose::Housekeeping && in_saver[op.module.index()]
    };
    let is_needed = |op: OpId| is_saver(op) && !graph.consumers(op).all(is_saver);
    let are_needed = graph.ops.node_indices().any(is_needed);
    graph.ops.node_indices().map(|op| !are_needed && is_saver(op)).collect()
}
