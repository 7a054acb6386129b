from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

def list_runs(
    paths: list[str], options: dict[str, Any]
) -> list[tuple[str, Path | None]]: ...

class Batches:
    problems: list[str]
    def __init__(
        self,
        paths: list[str],
        options: dict[str, Any],
        runs: list[str],
        keeps_tag: Callable[[str], bool],
    ) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(
        self,
    ) -> tuple[list[tuple[str, str, int]], tuple[NDArray[Any], ...]]: ...
