from typing import Any

from numpy.typing import NDArray

class Snapshot:
    def __init__(
        self,
        paths: list[str],
        options: dict[str, Any],
        view: str | None,
    ) -> None: ...
    def logdir(self) -> str: ...
    def run_count(self) -> int: ...
    def problems(self) -> list[str]: ...
    def scalars(
        self, tags: list[str], runs: list[str]
    ) -> tuple[list[tuple[str, str, int]], tuple[NDArray[Any], ...]]: ...
    def table(
        self, tags: list[str], runs: list[str], options: dict[str, str | None]
    ) -> tuple[list[str], bool, str, list[str]]: ...
