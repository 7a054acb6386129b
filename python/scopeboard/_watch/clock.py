"""Numbers the steps, and says which are logged."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable


class Clock:
    """Optimizers that update different weights, like a GAN's, share a step. The next step begins
    when a weight is updated again."""

    def __init__(self, every: int, given: Callable[[], int] | None) -> None:
        self._every, self._given = every, given
        self._count = 0
        # The ids of the weights that this step has updated, and how many the last step did.
        self._updated: set[int] = set()
        self._usually_updated = 0
        self._logged: dict[Hashable, int] = {}
        self.is_paused = False
        """While it is set, nothing is due."""

    def now(self) -> int:
        """The step that a pass belongs to, if it runs now."""
        if self._given is not None:
            return operator.index(self._given())
        return self._count - (0 < len(self._updated) < self._usually_updated)

    def count_update(self, weights: frozenset[int]) -> tuple[bool, int]:
        """Returns whether updating the weights with these ids begins a step, and the step."""
        is_new = not self._updated or not self._updated.isdisjoint(weights)
        if is_new:
            self._count += 1
            self._usually_updated, self._updated = len(self._updated), set()
        self._updated |= weights
        return is_new, self._count - 1 if self._given is None else self.now()

    def count_step(self) -> None:
        """Counts a step that no optimizer took: a scaler skipped it, or the loop did it by hand."""
        self._count += 1

    def is_due(self, what: Hashable, step: int) -> bool:
        """True from each multiple of `every` until `what` is logged, so a skipped step only
        delays it."""
        return not self.is_paused and self._logged.get(what) != step // self._every

    def mark_logged(self, what: Hashable, step: int) -> None:
        self._logged[what] = step // self._every
