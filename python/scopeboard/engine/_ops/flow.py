"""Branches, loops, groups and gradients."""

from collections.abc import Callable, Iterable
from typing import Any

from .._core import nest
from .._core.build import add_node, apply, call, convert_to_tensor, graph_of, operand
from .._core.shapes import TensorShape
from .._core.tensor import Operation, Tensor

_Id = tuple[int, int]


def no_op(name: str | None = None) -> Operation:
    return add_node("NoOp", [], name)


def group(*inputs: Any, name: str | None = None) -> Operation:
    """One operation that runs all of these."""
    items = nest.flatten(inputs)
    graph = getattr(items[0], "graph", graph_of()) if items else graph_of()
    with graph.as_default(), graph.control_dependencies(items):
        return no_op(name or "group_deps")


def Assert(
    condition: Any, data: Iterable[Any], summarize: Any = None, name: str | None = None
) -> Operation:
    """Fails a run in which `condition` is false, with `data` as the message."""
    return add_node("Assert", [condition, "assertion failed:", *data], name)


def _alone(result: Any) -> Any:
    """A list of one result stands for that result."""
    return result[0] if type(result) in (list, tuple) and len(result) == 1 else result


def cond(
    pred: Any,
    true_fn: Callable[[], Any],
    false_fn: Callable[[], Any],
    strict: bool = False,
    name: str | None = None,
) -> Any:
    """The results of one of two functions. Only the ops that the chosen one builds run."""
    if not (callable(true_fn) and callable(false_fn)):
        raise TypeError("true_fn and false_fn must be callable, as `lambda: x` is.")
    graph, results, dtypes = graph_of(pred), list[Any](), list[list[str]]()

    def value(leaf: Any) -> _Id:
        if isinstance(leaf, Operation):
            with graph.control_dependencies([leaf]):
                leaf = apply("Identity", [pred], "control_dependency")
        id: _Id = graph.as_graph_element(convert_to_tensor(leaf))._id
        return id

    def branch(build: Callable[[], Any]) -> list[_Id]:
        result = build()
        if result is None:
            raise ValueError("true_fn and false_fn must have a return value.")
        results.append(result if strict else _alone(result))
        if nest.outline(results[0]) != nest.outline(results[-1]):
            raise ValueError(
                f"true_fn and false_fn must return the same structure, not {results[0]} and {results[-1]}."
            )
        ids = [value(leaf) for leaf in nest.flatten(results[-1])]
        dtypes.append([graph._tensor(id).dtype.name for id in ids])
        if dtypes[0] != dtypes[-1]:
            raise ValueError(
                f"true_fn and false_fn must return the same dtypes, not {dtypes[0]} and {dtypes[-1]}."
            )
        return ids

    with graph.as_default():
        condition = operand(pred)
        merged = graph._build(
            lambda native: native.cond(
                name or "cond",
                condition,
                lambda: branch(true_fn),
                lambda: branch(false_fn),
            )
        )
    return nest.pack(results[0], map(graph._tensor, merged))


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    *,
    name: str | None = None,
    maximum_iterations: Any = None,
) -> Any:
    """Replaces `loop_vars` with the results of `body` while `cond` is true. Iterations run in order."""
    if not isinstance(loop_vars, list | tuple):
        raise TypeError("loop_vars must be a list or a tuple.")
    if maximum_iterations is not None:
        with (
            graph_of(*nest.flatten(loop_vars)).as_default() as graph,
            graph.name_scope(name or "while") as scope,
        ):
            limit = convert_to_tensor(maximum_iterations, name="maximum_iterations")
            counted = while_loop(
                lambda count, values: apply(
                    "LogicalAnd", [count < limit, cond(*values)], None
                ),
                lambda count, values: (count + 1, body(*values)),
                (convert_to_tensor(0, limit.dtype, "iteration_counter"), loop_vars),
                None
                if shape_invariants is None
                else (TensorShape([]), shape_invariants),
                name=scope,
            )
        return _alone(counted[1])
    graph, count = graph_of(*nest.flatten(loop_vars)), len(nest.flatten(loop_vars))
    shapes = (
        None
        if shape_invariants is None
        else [TensorShape(shape)._sizes for shape in nest.flatten(shape_invariants)]
    )
    if shapes is not None and len(shapes) != count:
        raise ValueError(
            f"There are {len(shapes)} shape invariants for {count} loop variables. Each is a tf.TensorShape."
        )

    def results(
        function: Callable[..., Any], expected: int, ids: list[_Id]
    ) -> list[_Id]:
        leaves = nest.flatten(function(*nest.pack(loop_vars, map(graph._tensor, ids))))
        if len(leaves) != expected:
            raise ValueError(
                f"{'body' if function is body else 'cond'} returned {len(leaves)} values, but must return {expected}."
            )
        return [graph.as_graph_element(convert_to_tensor(leaf))._id for leaf in leaves]

    with graph.as_default(), graph.name_scope(name or "while") as scope:
        initial = [convert_to_tensor(leaf)._id for leaf in nest.flatten(loop_vars)]
        exits = graph._build(
            lambda native: native.while_loop(
                scope,
                initial,
                shapes,
                lambda ids: results(cond, 1, ids)[0],
                lambda ids: results(body, count, ids),
            )
        )
    return _alone(nest.pack(loop_vars, map(graph._tensor, exits)))


def gradients(ys: Any, xs: Any, grad_ys: Any = None) -> list[Tensor | None]:
    """d sum(`ys`) / dx for each x, or None if no y depends on it. Gradients are dense."""
    ys, xs = (
        [convert_to_tensor(leaf) for leaf in nest.flatten(side)] for side in (ys, xs)
    )
    graph, y = graph_of(*ys, *xs), ys[0]
    if len(ys) > 1 or grad_ys is not None:
        weights = (
            [None] * len(ys)
            if grad_ys is None
            else grad_ys
            if isinstance(grad_ys, list | tuple)
            else [grad_ys]
        )
        weights = [1 if weight is None else weight for weight in weights]
        y = call(
            "weighted_sum",
            [item for pair in zip(ys, weights, strict=True) for item in pair],
            "grad_ys",
        )
    found = graph._build(lambda native: native.gradients(y._id, [x._id for x in xs]))
    return [None if id is None else graph._tensor(id) for id in found]
