"""Decides from a forward's signature how to call it with the user's inputs."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

import torch

_ANYTHING = inspect.signature(lambda *args, **kwargs: None)


class Arguments:
    def __init__(self, model: torch.nn.Module, inputs: object) -> None:
        self._signature = signature_of(model.forward)
        self._positional = _positional(self._signature)
        self.args: tuple[Any, ...] = (inputs,)
        self.kwargs: dict[str, Any] = {}
        if inputs is None and self._accepts():
            self.args = ()
        elif isinstance(inputs, Mapping) and self._are_keywords(inputs):
            self.args, self.kwargs = (), dict(inputs)
        elif isinstance(inputs, tuple | list) and self._are_arguments(inputs):
            self.args = tuple(inputs)

    def named(self) -> dict[str, object]:
        return name_arguments(self._signature, self.args, self.kwargs)

    def __str__(self) -> str:
        """Such as `x=Tensor[2, 4], mask=None`."""
        return ", ".join(f"{name}={_kind(x)}" for name, x in self.named().items())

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
        start = rf"([\w.]*Optional\[)?[\w.]*({pattern})\b"
        return re.match(start, text, re.IGNORECASE) is not None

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
        if self._first_is_annotated("list|sequence|tuple"):
            return False
        is_detector = list(self._signature.parameters) == ["images", "targets"]
        are_images = all(getattr(item, "ndim", 0) == 3 for item in inputs)
        return not (is_detector and are_images)


def signature_of(function: Callable[..., object]) -> Signature:
    try:
        if schema := getattr(function, "schema", None):  # TorchScript
            return Signature([_parameter(item) for item in schema.arguments[1:]])
        return inspect.signature(function)
    except (TypeError, ValueError):
        return _ANYTHING


def name_arguments(
    signature: Signature, args: Sequence[object], kwargs: Mapping[str, object]
) -> dict[str, object]:
    names = [parameter.name for parameter in _positional(signature)]
    names += [f"args.{index}" for index in range(len(args) - len(names))]
    return {**dict(zip(names, args)), **kwargs}


def _kind(value: object) -> str:
    if isinstance(value, torch.Tensor) and not value.is_nested:
        return f"Tensor{list(value.shape)}"
    return "None" if value is None else f"<{type(value).__name__}>"


def _positional(signature: Signature) -> list[Parameter]:
    kinds = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
    return [item for item in signature.parameters.values() if item.kind in kinds]


def _parameter(argument: Any) -> Parameter:
    return Parameter(
        argument.name.replace(".", "_"),
        Parameter.POSITIONAL_OR_KEYWORD,
        default=None if argument.has_default_value() else Parameter.empty,
        annotation=str(argument.type),
    )
