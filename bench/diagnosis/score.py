"""Compare what `board check` finds in one half of the corpus with the labels."""

import argparse
import json
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from prefixes import write_prefixes

Json = dict[str, Any]

# For each kind of label, the kinds of finding that describe it.
RIGHT_KINDS = {
    "non_finite": {"non_finite", "zero_loss"},
    "diverged": {"diverged"},
    "collapsed": {"diverged", "degraded"},
    "no_progress": {"no_progress"},
    "overfitting": {"overfitting"},
    "wrecked": {"diverged", "degraded"},
    "unfinished": {"unfinished"},
    "dead_layer": {"dead_layer"},
    "frozen_layer": {"frozen_layer"},
    "exploding_layer": {"exploding_layer"},
}


@dataclass
class Result:
    name: str
    label: Json
    # Only errors and warnings.
    findings: list[Json]

    def has(self, severity: str) -> bool:
        return any(finding["severity"] == severity for finding in self.findings)

    def has_right_kind(self) -> bool:
        right = RIGHT_KINDS[self.label["kind"]]
        return any(finding["kind"] in right for finding in self.findings)

    def is_wrong(self) -> bool:
        verdict: str = self.label["verdict"]
        return verdict == ("healthy" if self.findings else "failed")


def check(board: Path, folder: Path) -> list[Json]:
    command: list[str | Path] = [board, "check", "--json", folder]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout or not folder.is_dir():
        raise SystemExit(f"board could not check {folder}: {done.stderr}")
    findings = json.loads(done.stdout)["findings"]
    return [finding for finding in findings if finding["severity"] != "note"]


def check_live(board: Path, folder: Path) -> list[Json]:
    """The first finding of each kind and severity that a guard would have raised."""
    with TemporaryDirectory() as logdir:
        write_prefixes(folder, Path(logdir))
        found = sorted(check(board, Path(logdir)), key=lambda it: it["run"])
    return list({(it["kind"], it["severity"]): it for it in reversed(found)}.values())


def share(results: list[Result], holds: Callable[[Result], bool]) -> str:
    count = sum(map(holds, results))
    return f"{count} ({count / len(results):.1%})" if results else ""


def row(name: str, results: list[Result]) -> list[object]:
    failed, healthy, unclear = (
        [result for result in results if result.label["verdict"] == verdict]
        for verdict in ("failed", "healthy", "unclear")
    )
    flagged = sum(bool(result.findings) for result in unclear)
    return [
        name,
        len(failed) or "",
        share(failed, lambda result: bool(result.findings)),
        share(failed, Result.has_right_kind),
        len(healthy) or "",
        share(healthy, lambda result: result.has("error")),
        share(healthy, lambda result: result.has("warning")),
        f"{flagged} of {len(unclear)}" if unclear else "",
    ]


def print_table(key: str, results: list[Result]) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[result.label[key]].append(result)
    columns = ["Failed", "Found", "Right kind", "Healthy", "Errors", "Warnings"]
    header: list[object] = [key.capitalize(), *columns, "Unclear, flagged"]
    rows = [row(name, groups[name]) for name in sorted(groups)]
    table: list[list[object]] = [
        header,
        ["---"] * len(header),
        *rows,
        row("All", results),
    ]
    widths = [max(len(str(c)) for c in column) for column in zip(*table, strict=True)]
    for cells in table:
        padded = (f"{cell!s:{w}}" for cell, w in zip(cells, widths, strict=True))
        print("|", " | ".join(padded), "|")
    print()


def print_mistake(result: Result) -> None:
    facts = (result.label[key] for key in ("kind", "recipe", "library", "interval"))
    print("False alarm" if result.findings else "Missed", result.name, *facts)
    for finding in result.findings:
        print("  {severity}[{kind}] {message}".format(**finding))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=Path)
    parser.add_argument("folder", type=Path, help="holds labels.json")
    parser.add_argument("--list", action="store_true", help="also list each mistake")
    parser.add_argument(
        "--live", action="store_true", help="check the healthy ones as they grow"
    )
    args = parser.parse_args()
    if not (labels := args.folder / "labels.json").is_file():
        parser.error(f"{labels} is missing: run generate.py first")
    find = check_live if args.live else check
    results = [
        Result(name, label, find(args.board.resolve(), args.folder / name))
        for name, label in json.loads(labels.read_text()).items()
        if label["verdict"] == "healthy" or not args.live
    ]
    for key in ("kind", "library", "interval"):
        print_table(key, results)
    if args.list:
        for result in filter(Result.is_wrong, results):
            print_mistake(result)


if __name__ == "__main__":
    main()
