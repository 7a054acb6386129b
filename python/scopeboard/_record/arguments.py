"""Decides from a forward's signature how to call it with the user's inputs."""

import inspect
import re
from collections.abc import Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

import torch

_ANYTHING = inspect.signature(lambda *args, **kwargs: None)
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class Arguments:
    def __init__(self, model: torch.nn.Module, inputs: object) -> None:
        self._signature = _signature(model)
        self._positional = [
            parameter
            for parameter in self._signature.parameters.values()
            if parameter.kind in _POSITIONAL
        ]
        self.args: tuple[Any, ...] = (inputs,)
        self.kwargs: dict[str, Any] = {}
        if inputs is None and self._accepts():
            self.args = ()
        elif isinstance(inputs, Mapping) and self._are_keywords(inputs):
            self.args, self.kwargs = (), dict(inputs)
        elif isinstance(inputs, tuple | list) and self._are_arguments(inputs):
            self.args = tuple(inputs)

    def named(self) -> dict[str, object]:
        names = [parameter.name for parameter in self._positional]
        names += [f"args.{index}" for index in range(len(self.args) - len(names))]
        return dict(zip(names, self.args)) | self.kwargs

    def lack_targets(self) -> bool:
        """Whether the forward takes targets, as for training, and is given none."""
        given = self.named()
        return any(
            name in self._signature.parameters and given.get(name) is None
            for name in ("target", "targets", "label", "labels")
        )

    def _accepts(self, /, *args: object, **kwargs: object) -> bool:
        try:
            self._signature.bind(*args, **kwargs)
        except TypeError:
            return False
        return True

    def _first_is_annotated(self, pattern: str) -> bool:
        annotation = self._positional[0].annotation
        text = annotation.__name__ if type(annotation) is type else str(annotation)
        return (
            re.match(rf"([\w.]*Optional\[)?[\w.]*({pattern})\b", text, re.IGNORECASE)
            is not None
        )

    def _are_keywords(self, inputs: Mapping[Any, object]) -> bool:
        if not all(isinstance(key, str) for key in inputs):
            return False
        if not self._positional or not self._accepts(inputs):
            return True
        first = self._positional[0].name
        if first in inputs and isinstance(inputs[first], Mapping):
            return True
        if self._first_is_annotated("dict|mapping"):
            return False
        if self._accepts(**inputs):
            return not inputs or any(
                key in self._signature.parameters for key in inputs
            )
        # A misspelt keyword is better reported by the call than hidden in one argument.
        return first in inputs and len(self._signature.parameters) > 1

    def _are_arguments(self, inputs: Sequence[object]) -> bool:
        if not self._accepts(inputs):
            return True
        if fields := getattr(inputs, "_fields", None):
            return all(name in self._signature.parameters for name in fields)
        if not self._accepts(*inputs):
            return False
        if not self._positional or not inputs or isinstance(inputs[0], list | tuple):
            return True
        detector = [parameter.name for parameter in self._positional] == [
            "images",
            "targets",
        ]
        images = all(
            isinstance(item, torch.Tensor) and item.dim() == 3 for item in inputs
        )
        return not (
            self._first_is_annotated("list|sequence|tuple") or (detector and images)
        )


def _signature(model: torch.nn.Module) -> Signature:
    try:
        if schema := getattr(model.forward, "schema", None):  # TorchScript
            return Signature(
                [
                    Parameter(
                        argument.name.replace(".", "_"),
                        Parameter.POSITIONAL_OR_KEYWORD,
                        default=None
                        if argument.has_default_value()
                        else Parameter.empty,
                        annotation=str(argument.type),
                    )
                    for argument in schema.arguments[1:]
                ]
            )
        return inspect.signature(model.forward)
    except (TypeError, ValueError):
        return _ANYTHING
