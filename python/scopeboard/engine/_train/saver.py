"""Checkpoints. Each is one file, `PREFIX.safetensors`."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..._native import EngineSaver, checkpoint_state
from .._core.build import graph_of
from .._core.failures import Translating
from .._core.session import Session
from .._core.tensor import Tensor
from .._core.variables import Variable, global_variables

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class CheckpointState:
    model_checkpoint_path: str
    all_model_checkpoint_paths: list[str]


class Saver:
    """Saves a list of variables, or a dict of them by name. The default is all that exist now."""

    def __init__(
        self,
        var_list: Any = None,
        *,
        max_to_keep: int | None = 5,
        name: str | None = None,
    ) -> None:
        given = global_variables() if var_list is None else var_list
        variables = list(given.values() if isinstance(given, Mapping) else given)
        if not all(isinstance(variable, Variable) for variable in variables):
            raise TypeError(f"A Saver saves only variables, but got {variables}.")
        names = (
            list(given)
            if isinstance(given, Mapping)
            else [variable.op.name for variable in variables]
        )
        named = [
            (name, variable._id[0])
            for name, variable in zip(names, variables, strict=True)
        ]
        with Translating():
            self._native = EngineSaver(
                graph_of(*variables)._native, named, max_to_keep or 0
            )
        self.last_checkpoints: list[str] = []

    def save(
        self,
        sess: Session,
        save_path: _Path,
        global_step: Any = None,
        *,
        write_meta_graph: bool = True,
    ) -> str:
        """Returns the prefix, which `restore` takes. The graph is not saved."""
        step = sess.run(global_step) if isinstance(global_step, Tensor) else global_step
        prefix = os.fspath(save_path) + ("" if step is None else f"-{int(step)}")
        with suppress(OSError):
            # As TensorFlow does, this makes only the last folder. Saving reports any other fault.
            os.mkdir(os.path.dirname(prefix))
        with sess._turn, Translating():
            self.last_checkpoints = [
                str(path) for path in self._native.save(sess._native, prefix)
            ]
        return prefix

    def restore(self, sess: Session, save_path: _Path | None) -> None:
        """The variables need not be initialised. After an error, nothing has changed."""
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        if not checkpoint_exists(save_path):
            is_foreign = os.path.exists(f"{os.fspath(save_path)}.index")
            hint = (
                " It is TensorFlow's, which the engine cannot read."
                if is_foreign
                else ""
            )
            raise ValueError(
                f"The passed save_path is not a valid checkpoint: {os.fspath(save_path)}.{hint}"
            )
        with sess._turn, Translating():
            self._native.restore(sess._native, save_path)


def checkpoint_exists(checkpoint_prefix: _Path) -> bool:
    return os.path.isfile(
        os.fspath(checkpoint_prefix).removesuffix(".safetensors") + ".safetensors"
    )


def get_checkpoint_state(checkpoint_dir: _Path) -> CheckpointState | None:
    with Translating():
        state = checkpoint_state(checkpoint_dir)
    return state and CheckpointState(str(state[0]), [str(path) for path in state[1]])


def latest_checkpoint(checkpoint_dir: _Path) -> str | None:
    state = get_checkpoint_state(checkpoint_dir)
    return state.model_checkpoint_path if state else None
