"""The global step, and what changes with it: learning rates and moving averages."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from .._core import dtypes
from .._core.build import call, optional
from .._core.graph import Graph, GraphKeys, get_default_graph
from .._core.sharing import get_variable
from .._core.tensor import Operation, Tensor
from .._core.variables import Variable, trainable_variables
from .._ops.flow import group
from .._ops.sources import zeros


def get_global_step(graph: Graph | None = None) -> Variable | None:
    graph = graph or get_default_graph()
    named = (
        v
        for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
        if v.name == "global_step:0"
    )
    step: Variable | None = next(
        iter(graph.get_collection(GraphKeys.GLOBAL_STEP) or named), None
    )
    return step


def create_global_step(graph: Graph | None = None) -> Variable:
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    with (graph or get_default_graph()).as_default():
        keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
        return get_variable(
            "global_step", [], dtypes.int64, trainable=False, collections=keys
        )


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Tensor) -> int:
    return int(sess.run(global_step_tensor))


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: float,
    decay_rate: float,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    return call(
        "ExponentialDecay",
        [global_step, learning_rate, decay_steps, decay_rate, staircase],
        name,
    )


def cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: int,
    alpha: float = 0.0,
    name: str | None = None,
) -> Tensor:
    return call("CosineDecay", [global_step, learning_rate, decay_steps, alpha], name)


def piecewise_constant(
    x: Any, boundaries: Sequence[int], values: Sequence[float], name: str | None = None
) -> Tensor:
    """`values[k]` holds up to and including the step `boundaries[k]`."""
    if len(boundaries) != len(values) - 1:
        raise ValueError(
            "The length of boundaries should be 1 less than the length of values."
        )
    changes = [
        item for pair in zip(boundaries, values[1:], strict=True) for item in pair
    ]
    return call("PiecewiseConstant", [x, values[0], *changes], name)


class ExponentialMovingAverage:
    """Keeps an average of each variable or tensor in a variable of its own."""

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        *,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self.name, self._settings = name, [decay, *optional(num_updates)]
        self._averages: dict[Tensor, Variable] = {}

    def apply(self, var_list: Iterable[Tensor] | None = None) -> Operation:
        """An operation that updates the averages. That of a tensor starts at 0."""
        tensors = list(trainable_variables() if var_list is None else var_list)
        graph = tensors[0].graph if tensors else get_default_graph()
        for x in tensors:
            if x not in self._averages:
                initial = (
                    x.initialized_value()
                    if isinstance(x, Variable)
                    else partial(zeros, x.shape, x.dtype)
                )
                with graph.as_default(), graph.name_scope(None):
                    self._averages[x] = Variable(
                        initial, False, name=self.average_name(x)
                    )
                if isinstance(x, Variable):
                    graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, x)
        with graph.name_scope(self.name) as scope:
            return group(
                [
                    call(
                        "AssignMovingAvg", [self._averages[x], x, *self._settings], None
                    )
                    for x in tensors
                ],
                name=scope,
            )

    def average(self, var: Tensor) -> Variable | None:
        return self._averages.get(var)

    def average_name(self, var: Tensor) -> str:
        return f"{var.op.name}/{self.name}"

    def variables_to_restore(self) -> dict[str, Variable]:
        """For a `Saver` that loads each average into its variable."""
        graph = get_default_graph()
        averaged = set(
            trainable_variables()
            + graph.get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES)
        )
        names = {self.average_name(variable): variable for variable in averaged}
        others = (
            v
            for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
            if v not in averaged
        )
        return {variable.op.name: variable for variable in others} | names
