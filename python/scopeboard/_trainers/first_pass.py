"""Draws a model from the first pass of its own training.

A second pass would repeat the step's side effects, and hang a job whose weights are
sharded, since the other ranks would not join it.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import torch

from .._own_work import own_work
from .._record import Observation, record
from .._writer import SummaryWriter


def draw_next_call(writer: SummaryWriter, model: torch.nn.Module, method: str) -> None:
    """Logs the graph of the next call of a method other than `forward`."""
    function = getattr(model, method)
    was_replaced = method in vars(model)

    # Lightning looks through one wrapper to see which arguments the method takes.
    @functools.wraps(inspect.unwrap(function))
    def observed(*args: Any, **kwargs: Any) -> Any:
        if was_replaced:
            setattr(model, method, function)
        else:
            delattr(model, method)
        observation = Observation(model, function, args, kwargs)
        result, error = None, None
        try:
            result = function(*args, **kwargs)
        except Exception as raised:
            error = raised
            raise
        finally:
            writer._add_graph_def(observation.finish(result, error))
            writer.flush()
        return result

    setattr(model, method, observed)


class NextForward:
    """Logs the graph of the model's next forward pass. Call `close` after that step."""

    def __init__(self, writer: SummaryWriter, model: torch.nn.Module) -> None:
        self._writer, self._model = writer, model
        self._observation: Observation | None = None
        self._replica_inputs: object = None
        self._is_drawn = False
        eager: Callable[..., Any] = torch.compiler.disable
        self._hooks = [
            model.register_forward_pre_hook(eager(self._begin), with_kwargs=True),
            model.register_forward_hook(eager(self._end), always_call=True),
        ]

    def _begin(
        self, module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        if self._is_drawn or self._observation or own_work.is_running:
            return
        if module is self._model:
            self._observation = Observation(module, module.forward, args, kwargs)
        # DataParallel calls copies of the model, which have no parameters of their own.
        elif _is_on_device_of(self._model, (*args, *kwargs.values())):
            self._replica_inputs = kwargs or args

    def _end(self, module: torch.nn.Module, args: object, result: object) -> None:
        # `watch` repeats a pass that failed, from inside its own hook.
        if self._observation and not own_work.is_running:
            observation, self._observation = self._observation, None
            error = sys.exc_info()[1] if result is None else None
            error = error if isinstance(error, Exception) else None
            self._writer._add_graph_def(observation.finish(result, error))
            self._writer.flush()
            self._is_drawn = True

    def close(self) -> None:
        for hook in self._hooks:
            hook.remove()
        if self._replica_inputs is not None:
            graph_def = record(self._model, self._replica_inputs).graph_def
            self._writer._add_graph_def(graph_def)


def _is_on_device_of(model: torch.nn.Module, inputs: tuple[object, ...]) -> bool:
    devices = {parameter.device for parameter in model.parameters()}
    return all(x.device in devices for x in inputs if isinstance(x, torch.Tensor))
