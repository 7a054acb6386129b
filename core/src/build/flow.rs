//! Branches and loops, built from Switch, Merge, Enter, Exit and NextIteration as in TensorFlow 1.

use std::panic::Location;
use std::{array, iter};

use super::{add_op, failed, graph_of, node};
use crate::error::{Caller, invalid, require};
use crate::graph::{Gate, RegionId};
use crate::op::Flow;
use crate::{Error, Graph, Operand, Result, Shape, Tensor};

/// The value of one of two branches. Only the ops built in the selected branch run.
///
/// ```
/// use scopeboard_core::{DType, Session, cond, placeholder};
///
/// let x = placeholder(DType::F32, ());
/// let y = cond(x.greater(0), || x.sqrt(), || &x * -10);
/// assert_eq!(Session::new().feed(&x, 9).run(&y)?, 3);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[track_caller]
pub fn cond<A: Into<Operand>, B: Into<Operand>>(
    condition: impl Into<Operand>,
    then: impl FnOnce() -> A,
    otherwise: impl FnOnce() -> B,
) -> Tensor {
    let [result] = cond_many(condition, || [then()], || [otherwise()]);
    result
}

/// Like [`cond`], with several results from each branch.
#[track_caller]
pub fn cond_many<A: Into<Operand>, B: Into<Operand>, const N: usize>(
    condition: impl Into<Operand>,
    then: impl FnOnce() -> [A; N],
    otherwise: impl FnOnce() -> [B; N],
) -> [Tensor; N] {
    let condition = condition.into();
    let graph = graph_of([&condition]);
    let (then, otherwise) =
        (|| Ok(then().map(Into::into).into()), || Ok(otherwise().map(Into::into).into()));
    results(&graph, branches("cond", condition, then, otherwise))
}

/// Two branches with any number of results, which must be the same for both.
#[track_caller]
pub(crate) fn branches(
    name: &str,
    condition: Operand,
    then: impl FnOnce() -> Result<Vec<Operand>>,
    otherwise: impl FnOnce() -> Result<Vec<Operand>>,
) -> Result<Vec<Tensor>> {
    let (graph, caller) = (graph_of([&condition]), Location::caller());
    let _scope = open(&graph, name, caller);
    let condition = node!("pred_id": Flow::Identity, condition);
    let sides =
        add_op(Flow::Switch { by_ref: false }.into(), vec![(&condition).into(); 2]).check()?;
    let pivots = [
        node!("switch_f": Flow::Identity, sides.output(0)),
        node!("switch_t": Flow::Identity, sides.output(1)),
    ];
    let then = branch(&condition, 1, &pivots[1], caller, then)?;
    let otherwise = branch(&condition, 0, &pivots[0], caller, otherwise)?;
    Ok(iter::zip(otherwise, then)
        .map(|(otherwise, then)| node!(Flow::Merge, otherwise, then))
        .collect())
}

/// Repeatedly replaces the loop values with the results of `body`, while `condition` is true.
///
/// Each value must keep its dtype and static shape; [`while_loop_with_invariants`] lets shapes change.
/// For a gradient, the loop keeps the values of every iteration in memory.
///
/// ```
/// use scopeboard_core::{Session, while_loop};
///
/// let [count, sum] = while_loop([0, 0], |[i, _]| i.less(10), |[i, sum]| [&i + 1, sum + i]);
/// assert_eq!(Session::new().run([count, sum])?, [10, 45]);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[track_caller]
pub fn while_loop<const N: usize>(
    initial: [impl Into<Operand>; N],
    condition: impl FnOnce([Tensor; N]) -> Tensor,
    body: impl FnOnce([Tensor; N]) -> [Tensor; N],
) -> [Tensor; N] {
    build_loop(initial.map(Into::into), None, condition, body)
}

/// Like [`while_loop`], but each value may take any shape that is compatible with its shape
/// invariant.
#[track_caller]
pub fn while_loop_with_invariants<const N: usize>(
    initial: [impl Into<Operand>; N],
    invariants: [Shape; N],
    condition: impl FnOnce([Tensor; N]) -> Tensor,
    body: impl FnOnce([Tensor; N]) -> [Tensor; N],
) -> [Tensor; N] {
    build_loop(initial.map(Into::into), Some(&invariants), condition, body)
}

fn open(graph: &Graph, name: &str, caller: Caller) -> impl Drop {
    graph.enter(caller, move |data, scope| {
        data.claim_scope(&scope.prefix, name).map(|prefix| scope.prefix = prefix)
    })
}

fn enter_region(graph: &Graph, region: RegionId, caller: Caller) -> impl Drop {
    graph.enter(caller, move |_, scope| {
        // The nodes that enter the region already have these control dependencies.
        (scope.region, scope.controls) = (region, Vec::new());
        Ok(())
    })
}

fn open_region(graph: &Graph, gate: Gate) -> usize {
    let mut data = graph.lock();
    let scope = data.scope();
    data.open_region(&scope, gate)
}

fn set_pivot(region: usize, pivot: &Tensor) -> Result<()> {
    let node = pivot.id()?.node;
    pivot.graph().lock().set_pivot(region, node);
    Ok(())
}

#[track_caller]
fn results<const N: usize>(graph: &Graph, built: Result<Vec<Tensor>>) -> [Tensor; N] {
    let tensors = match built {
        Ok(tensors) => tensors,
        Err(error) => vec![failed(graph, error); N],
    };
    array::from_fn(|index| tensors[index].clone())
}

fn branch(
    condition: &Tensor,
    side: usize,
    pivot: &Tensor,
    caller: Caller,
    build: impl FnOnce() -> Result<Vec<Operand>>,
) -> Result<Vec<Tensor>> {
    let graph = condition.graph();
    let region = open_region(graph, Gate::Branch { condition: condition.id()?, side });
    set_pivot(region, pivot)?;
    let _inside = enter_region(graph, Some(region), caller);
    let results = build()?;
    let _caller = graph.attribute_to(caller);
    let inside = |result: Operand| {
        let result = result.into_tensor("Const", None);
        let built_here = result.operation().read(|_, node| node.region == Some(region))?;
        if built_here { Ok(result) } else { result.identity().check() }
    };
    results.into_iter().map(inside).collect::<Result<_>>()
}

#[track_caller]
fn build_loop<const N: usize>(
    initial: [Operand; N],
    invariants: Option<&[Shape]>,
    condition: impl FnOnce([Tensor; N]) -> Tensor,
    body: impl FnOnce([Tensor; N]) -> [Tensor; N],
) -> [Tensor; N] {
    let graph = graph_of(&initial);
    let fixed = |values: &[Tensor]| array::from_fn(|index| values[index].clone());
    let built = loop_over(
        "while",
        initial.into(),
        invariants,
        |values| condition(fixed(values)),
        |values| Ok(body(fixed(values)).into()),
    );
    results(&graph, built)
}

/// A loop over any number of values.
#[track_caller]
pub(crate) fn loop_over(
    name: &str,
    initial: Vec<Operand>,
    invariants: Option<&[Shape]>,
    condition: impl FnOnce(&[Tensor]) -> Tensor,
    body: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    let (graph, caller) = (graph_of(&initial), Location::caller());
    let _scope = open(&graph, name, caller);
    let mut state = Loop::enter(&graph, initial, invariants, caller)?;
    let inside = enter_region(&graph, Some(state.region), caller);
    let values = state.switch(condition(&state.merges))?;
    state.repeat(&body(&values)?)?;
    drop(inside);
    // An Exit runs in the loop, where no edge from outside leads. The loop has waited already.
    let _outside = graph.enter(caller, move |_, scope| {
        scope.controls.clear();
        scope.caller.get_or_insert(caller);
        Ok(())
    });
    Ok(state.finished.iter().map(|value| node!(Flow::Exit, value)).collect())
}

/// A loop under construction.
struct Loop<'a> {
    graph: &'a Graph,
    caller: Caller,
    region: usize,
    /// The values at the start of each iteration.
    merges: Vec<Tensor>,
    /// The values after the condition becomes false.
    finished: Vec<Tensor>,
}

impl<'a> Loop<'a> {
    fn enter(
        graph: &'a Graph,
        initial: Vec<Operand>,
        invariants: Option<&[Shape]>,
        caller: Caller,
    ) -> Result<Self> {
        require!(!initial.is_empty(), "a loop needs at least one value");
        let _caller = graph.attribute_to(caller);
        let frame = format!("{}while_context", super::current_scope());
        let region = open_region(graph, Gate::Loop { frame: frame.clone() });
        let mut entered = Vec::new();
        for (position, value) in initial.into_iter().enumerate() {
            let enter =
                node!(Flow::Enter { frame: frame.clone(), constant: false, by_ref: false }, value);
            let (id, shape) = (enter.id()?.node, enter.shape()?);
            let invariant = invariants.map_or(&shape, |invariants| &invariants[position]);
            keeps_invariant(&shape, invariant)?;
            graph.lock().nodes[id.0].region = Some(region);
            entered.push(enter.with_static_shape(invariant.clone()));
        }
        let _inside = enter_region(graph, Some(region), caller);
        // The second input is a placeholder for the back edge, until the body is built.
        let merges: Vec<Tensor> =
            entered.iter().map(|enter| node!(Flow::Merge, enter, enter)).collect();
        set_pivot(region, &merges[0])?;
        Ok(Self { graph, caller, region, merges, finished: Vec::new() })
    }

    /// Returns the inputs of the body.
    fn switch(&mut self, condition: Tensor) -> Result<Vec<Tensor>> {
        let _caller = self.graph.attribute_to(self.caller);
        let condition = node!(Flow::LoopCond, condition);
        let mut values = Vec::new();
        for merge in &self.merges {
            let sides = add_op(
                Flow::Switch { by_ref: false }.into(),
                vec![merge.into(), (&condition).into()],
            );
            self.finished.push(sides.output(0));
            values.push(sides.output(1).identity());
        }
        set_pivot(self.region, &values[0])?;
        Ok(values)
    }

    fn repeat(&self, values: &[Tensor]) -> Result<()> {
        let _caller = self.graph.attribute_to(self.caller);
        for (merge, value) in iter::zip(&self.merges, values) {
            let pivot = self
                .graph
                .lock()
                .pivot(Some(self.region))
                .map(|id| crate::Operation::new(self.graph, Ok(id)));
            // The body may return a tensor that was built in the condition, which runs once more
            // than the body.
            let next = super::add_node(
                "NextIteration",
                Flow::NextIteration.into(),
                vec![value.into()],
                pivot.as_slice(),
            );
            let (id, dtypes) = (merge.id()?, [merge.dtype()?, next.output(0).dtype()?]);
            let fits = crate::op::Op::from(Flow::Merge)
                .dtypes(&dtypes)
                .map_err(|error| error.because(invalid!("a loop value must keep its dtype")))
                .and(keeps_invariant(&value.shape()?, &merge.shape()?));
            let back_edge = next.output(0).id_in(self.graph)?;
            let mut data = self.graph.lock();
            fits.map_err(|error| data[id.node].annotate_error(error))?;
            data.nodes[id.node.0].inputs[1] = back_edge;
        }
        Ok(())
    }
}

fn keeps_invariant(shape: &Shape, invariant: &Shape) -> Result<()> {
    if invariant.either(shape) == *invariant {
        return Ok(());
    }
    Err(Error::mismatch(
        "a loop value must fit its shape invariant, which is its first shape unless the loop is given a less specific invariant",
        shape,
        invariant,
    ))
}
