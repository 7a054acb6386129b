"""How the observed code is run."""

from collections.abc import Callable, Sequence
from typing import Any


class Runner:
    """Runs each function and kernel as it is. The sandbox overrides this."""

    is_real = True
    """Whether the caller keeps the results of the pass."""

    def run_function(
        self,
        function: Callable[..., Any],
        name: str,
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Any:
        return function(*args, **kwargs)

    def run_kernel(
        self, kernel: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        return kernel(*args, **kwargs)
