"""Optimizers."""

from collections.abc import Iterable
from typing import Any

from .._core import nest
from .._core.build import convert_to_tensor, graph_of, operand
from .._core.graph import Graph, GraphKeys
from .._core.tensor import Operation, Tensor
from .._core.variables import Variable, adopt_new_variables
from .._ops.flow import gradients


class Optimizer:
    """Each setting may be a number or a scalar tensor."""

    def __init__(self, rule: str, settings: list[Any], name: str) -> None:
        self._rule, self._settings, self._name = rule, settings, name
        self._variables: list[Variable] = []
        self._slots: dict[Graph, object] = {}

    def minimize(
        self,
        loss: Tensor,
        global_step: Variable | None = None,
        var_list: Any = None,
        *,
        name: str | None = None,
    ) -> Operation:
        """An operation that takes one step, and adds 1 to `global_step`."""
        return self.apply_gradients(
            self.compute_gradients(loss, var_list), global_step, name
        )

    def compute_gradients(
        self, loss: Tensor, var_list: Any = None
    ) -> list[tuple[Tensor | None, Variable]]:
        if not (isinstance(loss, Tensor) and loss.dtype.is_floating):
            raise ValueError(f"The loss must be a tensor of floats, not {loss!r}.")
        trainable = loss.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
        variables = trainable if var_list is None else nest.flatten(var_list)
        if not variables:
            raise ValueError("No variables to optimize.")
        return list(zip(gradients(loss, variables), variables, strict=True))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation:
        given = [
            (gradient, variable)
            for gradient, variable in grads_and_vars
            if gradient is not None
        ]
        variables = [variable for _, variable in given] + (
            [] if global_step is None else [global_step]
        )
        if not all(isinstance(variable, Variable) for variable in variables):
            raise TypeError(
                f"Only a tf.Variable can be trained or be the global step, but got {variables}."
            )
        graph = graph_of(
            *variables, *(gradient for gradient, _ in given), *self._settings
        )
        with graph.as_default():
            pairs = [
                (convert_to_tensor(gradient, variable.dtype)._id, variable._id[0])
                for gradient, variable in given
            ]
            settings, first = (
                [operand(setting) for setting in self._settings],
                len(graph._native),
            )
        step = None if global_step is None else global_step._id[0]
        name = name or (
            None if self._name == self._rule.removeprefix("Nesterov") else self._name
        )
        slots = self._slots.setdefault(graph, graph._native.new_slots())
        index = graph._build(
            lambda native: native.apply_gradients(
                self._rule, name, settings, pairs, step, slots
            )
        )
        self._variables += adopt_new_variables(graph, first)
        return graph._operation(index)

    def variables(self) -> list[Variable]:
        """The optimizer's own variables."""
        return sorted(self._variables, key=lambda variable: variable.name)

    def get_name(self) -> str:
        return self._name


class GradientDescentOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        use_locking: bool = False,
        name: str = "GradientDescent",
    ) -> None:
        super().__init__("GradientDescent", [learning_rate], name)


class MomentumOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(
            "NesterovMomentum" if use_nesterov else "Momentum",
            [learning_rate, momentum],
            name,
        )


class AdamOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__("Adam", [learning_rate, beta1, beta2, epsilon], name)


class RMSPropOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        *,
        name: str = "RMSProp",
    ) -> None:
        super().__init__("RMSProp", [learning_rate, decay, momentum, epsilon], name)


class AdagradOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive: {initial_accumulator_value}"
            )
        super().__init__("Adagrad", [learning_rate, initial_accumulator_value], name)


class AdadeltaOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__("Adadelta", [learning_rate, rho, epsilon], name)
