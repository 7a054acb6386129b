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
        self._updates: list[frozenset[int]] = []
        self._usual_updates = 0
        self._logged: dict[Hashable, int] = {}

    def now(self) -> int:
        """The step that a pass belongs to, if it runs now."""
        if self._given is not None:
            return operator.index(self._given())
        return self._count - (0 < len(self._updates) < self._usual_updates)

    def update(self, weights: frozenset[int]) -> int:
        """Counts an update of the weights with these ids, and returns its step."""
        if not self._updates or any(
            not weights.isdisjoint(done) for done in self._updates
        ):
            self._count += 1
            self._usual_updates, self._updates = len(self._updates), []
        self._updates.append(weights)
        return self._count - 1 if self._given is None else self.now()

    def skip(self) -> None:
        """Counts a step that a loss scaler skipped, as the training loop does."""
        self._count += 1

    def is_due(self, what: Hashable, step: int) -> bool:
        """True from each multiple of `every` until `what` is logged, so a skipped step only
        delays it."""
        return self._logged.get(what) != step // self._every

    def mark_logged(self, what: Hashable, step: int) -> None:
        self._logged[what] = step // self._every
