"""`read`: logs as pandas frames."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .. import _native
from .._arguments import Path, as_list, names, path_text

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTED_PROBLEMS = 5
MATCHES_NOTHING = r"[^\s\S]"

Patterns = str | Iterable[str] | None


def read(
    path: Path | Iterable[Path],
    *paths: Path,
    formats: str | Iterable[str] | None = None,
    step_column: str | None = None,
    time_column: str | None = None,
    workspace: Path | None = None,
    view: str | None = None,
) -> Logs:
    """Reads every scalar and setting in folders, log files, or `s3://` or `gs://` URLs.

    >>> logs = scopeboard.read("runs")
    >>> logs.scalars(tags="loss")

    The keywords work as `--formats`, `--step-column`, `--time-column`, `--workspace` and `--view`
    do.

    Damaged parts of a file are skipped, with a warning. A missing path raises `FileNotFoundError`.
    """
    given = [path_text(one) for one in (*as_list(path), *paths)]
    if not given:
        raise ValueError("read needs at least one path")
    options = {
        "formats": None if formats is None else names("formats", formats),
        "step_column": step_column,
        "time_column": time_column,
        "workspace": None if workspace is None else path_text(workspace),
    }
    snapshot = _native.Snapshot(given, options, view)
    if problems := snapshot.problems():
        lines = problems[:MAX_LISTED_PROBLEMS]
        if more := len(problems) - len(lines):
            lines.append(f"and {more} more; `board inspect --json` lists them all")
        warnings.warn("\n".join(lines), stacklevel=2)
    elif snapshot.run_count() == 0 and view is not None:
        warnings.warn(f"the view {view!r} has no runs", stacklevel=2)
    elif snapshot.run_count() == 0:
        warnings.warn(
            f"{snapshot.logdir()} holds no event files or other logs", stacklevel=2
        )
    return Logs(snapshot, view)


class Logs:
    """What `read` found. It never changes: call `read` again for newer points.

    `tags` and `runs` select as `--tag` and `--run` do. Each is an exact name, a regular
    expression, or a list of them.
    """

    def __init__(self, snapshot: _native.Snapshot, view: str | None = None) -> None:
        self._snapshot = snapshot
        self._view = view

    def scalars(self, tags: Patterns = None, runs: Patterns = None) -> pd.DataFrame:
        """A row for every point, as `board export` writes them.

        The columns are `run`, `tag`, `step`, `wall_time`, `value` and `superseded`.
        """
        _require_pandas()
        from .frames import scalars_frame

        selection = _patterns("tags", tags), _patterns("runs", runs)
        return scalars_frame(*self._snapshot.scalars(*selection))

    def table(
        self,
        tags: Patterns = None,
        runs: Patterns = None,
        *,
        stat: str | None = None,
        group: str | None = None,
        where: str | None = None,
        sort: str | None = None,
        view: str | None = None,
    ) -> pd.DataFrame:
        """The rows of `board table`: a `name`, the `runs`, the settings and each tag's result.

        >>> logs.table("val/acc", stat="at-best:val/loss", group="seed", sort="-val/acc")

        The keywords work as the command's flags do. With `stat`, `group` or `view`, each tag also
        gets its step, or its deviation and count, and `marks` says which trials had trouble.
        """
        _require_pandas()
        from .frames import table_frame

        selection = _patterns("tags", tags), _patterns("runs", runs)
        view = self._view if view is None else view
        options = {
            "stat": stat,
            "group": group,
            "where": where,
            "sort": sort,
            "view": view,
        }
        tag_names, is_grouped, rows, ignored = self._snapshot.table(*selection, options)
        for problem in ignored:
            warnings.warn(f"a part of the view is ignored: {problem}", stacklevel=2)
        is_plain = stat is None and view is None
        details = ("std", "n") if is_grouped else () if is_plain else ("step",)
        return table_frame(tag_names, details, rows)

    def __repr__(self) -> str:
        count = self._snapshot.run_count()
        runs = "1 run" if count == 1 else f"{count:,} runs"
        return f"<scopeboard.Logs of {runs} in {self._snapshot.logdir()}>"


def _patterns(argument: str, value: Patterns) -> list[str]:
    """The native module selects everything for an empty list, and here only `None` does."""
    return [] if value is None else names(argument, value) or [MATCHES_NOTHING]


def _require_pandas() -> None:
    try:
        import pandas  # noqa: F401
    except ModuleNotFoundError as error:
        message = "this needs pandas: install it with `pip install pandas`"
        raise ModuleNotFoundError(message, name=error.name) from error
