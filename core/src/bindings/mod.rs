//! What `scopeboard.engine` needs beyond the public API. It is internal, and may change.
//!
//! Python chooses ops and scopes by name at run time, has lists of any length, and enters and leaves
//! a scope in separate calls. The functions that add nodes add them to the default graph.

mod functions;
mod scopes;
mod status;

use std::collections::BTreeMap;
use std::panic::Location;
use std::path::{Path, PathBuf};

use scopeboard_writer::proto::{AttrValue, NodeDef};

pub use crate::train::Slots;
pub use functions::call;
pub use scopes::{Change, Outer, enter, leave};
pub use status::{Status, describe};

use crate::array::Literal;
use crate::build::{add_node, branches, composite, encode_slice, loop_over, node};
use crate::error::{invalid, require};
use crate::graph::NodeId;
use crate::op::{Layout, Op};
use crate::train::{Rule, checkpoint_state};
use crate::{
    Array, DType, Error, Graph, Index, Operand, Operation, Optimizer, Result, Saver, Session,
    Shape, Tensor, Variable, stack,
};

pub fn dtype_of(code: i32) -> Result<DType> {
    DType::from_code(code)
}

pub fn code_of(dtype: DType) -> i32 {
    dtype.code()
}

pub fn node_count(graph: &Graph) -> usize {
    graph.lock().nodes.len()
}

pub fn is_finalized(graph: &Graph) -> bool {
    graph.lock().finalized
}

/// A node's number, in order of creation.
pub fn index_of(operation: &Operation) -> Result<usize> {
    Ok(operation.id()?.0)
}

pub fn operation_at(graph: &Graph, index: usize) -> Operation {
    let exists = index < node_count(graph);
    Operation::new(
        graph,
        exists.then_some(NodeId(index)).ok_or_else(|| invalid!("there is no node {index}")),
    )
}

/// A tensor's node, and which of its outputs it is.
pub fn place_of(tensor: &Tensor) -> Result<(usize, usize)> {
    tensor.id().map(|id| (id.node.0, id.index))
}

pub fn tensor_at(graph: &Graph, (node, output): (usize, usize)) -> Result<Tensor> {
    let operation = operation_at(graph, node);
    require!(output < operation.read(|_, node| node.outputs.len())?, "there is no output {output}");
    Ok(operation.output(output))
}

pub fn variable_at(graph: &Graph, index: usize) -> Result<Variable> {
    require!(graph.lock().variables.contains_key(&NodeId(index)), "node {index} is not a variable");
    Ok(Variable::new(graph, NodeId(index)))
}

/// Without `typed`, the values are Python's own, so floats default to float32 and small integers to int32.
pub fn literal(array: Array, typed: bool) -> Operand {
    let narrowed =
        (!typed && array.dtype() == DType::I64).then(|| array.converted(DType::I32).ok());
    Operand::of_literal(Literal { array: narrowed.flatten().unwrap_or(array), typed })
}

/// With a shape, the last value repeats to fill it.
pub fn constant(
    name: &str,
    value: Operand,
    dtype: Option<DType>,
    shape: Option<Shape>,
) -> Result<Tensor> {
    let literal =
        value.literal().ok_or_else(|| invalid!("a constant's value cannot be a tensor"))?;
    let value = literal.array.converted(dtype.unwrap_or(literal.default_dtype()))?;
    let value = shape.map_or(Ok(value.clone()), |shape| value.padded_to(&shape))?;
    add_named(name, Op::Const { value }, Vec::new()).output(0).check()
}

/// Adds a node, as a GraphDef would describe it.
pub fn add(
    op: &str,
    name: &str,
    inputs: Vec<Operand>,
    attr: BTreeMap<String, AttrValue>,
) -> Result<Operation> {
    let op =
        Op::from_node(&NodeDef { name: name.into(), op: op.into(), attr, ..NodeDef::default() })?;
    add_named(name, op, inputs).check()
}

/// A name that ends in a slash is a scope, whose name the node takes.
fn add_named(name: &str, op: Op, inputs: Vec<Operand>) -> Operation {
    if !name.ends_with('/') {
        return add_node(name, op, inputs, &[]);
    }
    renamed(add_node(op.name(), op, inputs, &[]), name)
}

/// Gives a new node and its helpers a name, which may be that of an open scope.
pub fn renamed(operation: Operation, name: &str) -> Operation {
    let Some(scope) = name.strip_suffix('/') else { return operation.named(name) };
    let graph = operation.graph().clone();
    let _top_level = graph.enter_composite("", Location::caller());
    graph.lock().free_scope_name(scope);
    operation.named(scope)
}

/// The name of the argument that each of an op's inputs belongs to.
pub fn argument_names(op: &str, count: usize) -> Result<Vec<&'static str>> {
    let op = Op::named(op).ok_or_else(|| invalid!("there is no op {op}"))?;
    Ok(op.bind(count)?.iter().map(|arg| arg.name).collect())
}

/// Each entry may have tensors for its start, its end and its step, in place of its numbers.
pub fn slice(x: &Tensor, entries: &[(Index, [Option<Tensor>; 3])]) -> Result<Tensor> {
    let (masks, numbers) = encode_slice(&Vec::from_iter(entries.iter().map(|entry| entry.0)))?;
    let narrow = |x: Tensor| if let Ok(DType::I64) = x.dtype() { x.cast(DType::I32) } else { x };
    let given = |(index, tensors): &(Index, [Option<Tensor>; 3])| {
        let [start, end, step] = tensors.clone().map(|tensor| tensor.map(narrow));
        let end =
            if let Index::At(_) = index { start.as_ref().map(|start| start + 1) } else { end };
        [start, end, step]
    };
    let given: Vec<_> = entries.iter().map(given).collect();
    let bounds = |(side, name): (usize, &str)| {
        let bound = |(tensors, &number): (&[Option<Tensor>; 3], &i32)| {
            tensors[side].as_ref().map_or(number.into(), Operand::from)
        };
        let bounds: Vec<Operand> = given.iter().zip(&numbers[side]).map(bound).collect();
        if bounds.iter().all(|bound| bound.tensor().is_none()) {
            return Operand::from(&numbers[side]).into_tensor(name, None);
        }
        stack(bounds, 0).named(name)
    };
    let sliced = composite(x.graph(), "strided_slice", || {
        let [begin, end, steps] = [(0, "stack"), (1, "stack_1"), (2, "stack_2")].map(bounds);
        Ok(node!(Layout::StridedSlice(masks), x, begin, end, steps))
    });
    sliced.check()
}

pub fn variable(
    name: &str,
    validate_shape: bool,
    initial: impl FnOnce() -> Operand,
) -> Result<Variable> {
    Variable::build(&Graph::current(), name, validate_shape, initial).check()
}

/// A tensor that carries `error`.
pub fn failed(graph: &Graph, error: Error) -> Tensor {
    Operation::new(graph, Err(error)).output(0)
}

/// Both branches must give the same number of results.
pub fn cond(
    name: &str,
    condition: Operand,
    then: impl FnOnce() -> Result<Vec<Operand>>,
    otherwise: impl FnOnce() -> Result<Vec<Operand>>,
) -> Result<Vec<Tensor>> {
    branches(name, condition, then, otherwise)
}

/// The body must give as many results as there are values and invariants.
pub fn while_loop(
    name: &str,
    initial: Vec<Operand>,
    invariants: Option<&[Shape]>,
    condition: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    body: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    let failed = |error| failed(&Graph::current(), error);
    loop_over(name, initial, invariants, |values| condition(values).unwrap_or_else(failed), body)
}

/// The optimizer of TensorFlow's name, with its settings in TensorFlow's order.
pub fn optimizer(name: &str, settings: &[Operand]) -> Result<Optimizer> {
    let setting = |index: usize| settings[index].clone();
    Ok(match (name, settings.len()) {
        ("GradientDescent", 1) => Optimizer::gradient_descent(setting(0)),
        ("Momentum", 2) => Optimizer::momentum(setting(0), setting(1)),
        ("NesterovMomentum", 2) => Optimizer::nesterov(setting(0), setting(1)),
        ("Adam", 4) => Optimizer::adam_with(setting(0), setting(1), setting(2), setting(3)),
        ("RMSProp", 4) => Optimizer::rms_prop_with(setting(0), setting(1), setting(2), setting(3)),
        ("Adagrad", 2) => {
            Optimizer::new(Rule::Adagrad(functions::number(&settings[1])?), setting(0), [])
        }
        ("Adadelta", 3) => Optimizer::new(
            Rule::Adadelta,
            setting(0),
            [("rho", setting(1)), ("epsilon", setting(2))],
        ),
        _ => return Err(invalid!("there is no optimizer {name} with {} settings", settings.len())),
    })
}

/// Makes `optimizer` use the variables that `slots` has from its earlier steps in the same graph.
pub fn sharing_slots(mut optimizer: Optimizer, slots: &Slots) -> Optimizer {
    optimizer.shared = Some(slots.clone());
    optimizer
}

/// The calling thread asks `interrupt` whether to stop, a few times in each second of a run.
pub fn session(
    session: Session,
    interrupt: impl Fn() -> bool + Send + 'static,
    hides_gpu: bool,
) -> Session {
    session.for_bindings(Box::new(interrupt), hides_gpu)
}

/// A saver that stores each variable under the name beside it.
pub fn saver(variables: &[(String, Variable)]) -> Result<Saver> {
    let mut saver = Saver::with_variables(variables.iter().map(|(_, variable)| variable))?;
    saver.names = Some(variables.iter().map(|(name, _)| name.clone()).collect());
    Ok(saver)
}

pub fn kept_checkpoints(saver: &Saver) -> &[PathBuf] {
    &saver.kept
}

/// A folder's latest checkpoint, and all that it keeps.
pub fn checkpoints(folder: &Path) -> Result<Option<(PathBuf, Vec<PathBuf>)>> {
    checkpoint_state(folder)
}

/// Python raises a build error at once, so none is left to fail an export.
pub fn forget_errors(graph: &Graph) {
    graph.lock().unreported.clear();
}
