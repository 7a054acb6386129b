"""Time `board graph` on large graphs, or compare its layouts with Graphviz dot's."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from large_graphs import KINDS, write_log, write_onnx

FIXTURES = Path(__file__).parent.parent / "tests/fixtures/logs"
LOGS = [
    "tf1-linear",
    "tf1-mnist-cnn/train",
    "tf1-control-flow",
    "tf1-big-graph",
    "tf2-summary/graph",
    "keras3-fit",
    "torch-resnet18-graph",
    "torch-transformer-graph",
]
MILLION_KINDS = ["scopes of 20", "a chain", "tangle, near edges", "tangle, far edges"]

Edges = tuple[tuple[int, int], ...]
Line = NDArray[np.float64]


def run(*command: str | Path, stdin: str = "") -> tuple[str, float]:
    """A command's output, and its duration in seconds."""
    start = time.perf_counter()
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=True
    )
    return done.stdout, time.perf_counter() - start


def scopes(board: Path, log: Path) -> set[Edges]:
    """The distinct graphs that the children of a log's scopes form."""
    drawing = json.loads(run(board, "graph", log, "--expand-all", "--format=json")[0])
    parents = {node["id"]: node["parent"] for node in drawing["nodes"]}

    def path(node: str | None) -> list[str | None]:
        chain = [node]
        while chain[-1] is not None:
            chain.append(parents[chain[-1]])
        return chain[::-1]

    pairs: defaultdict[Any, dict[Any, None]] = defaultdict(dict)
    for edge in drawing["edges"]:
        source, target = path(edge["from"]), path(edge["to"])
        shared = len(os.path.commonprefix([source, target]))
        pairs[source[shared - 1]][source[shared], target[shared]] = None
    graphs = set()
    for edges in pairs.values():
        names = dict.fromkeys(name for edge in edges for name in edge)
        numbers = {name: number for number, name in enumerate(names)}
        graphs.add(
            tuple((numbers[source], numbers[target]) for source, target in edges)
        )
    return graphs


def crossings(lines: list[Line]) -> int:
    """The number of edge crossings. A bundle counts once for each edge in it."""
    starts = np.concatenate([line[:-1] for line in lines])
    steps = np.concatenate([np.diff(line, axis=0) for line in lines])
    owners = np.concatenate(
        [[index] * (len(line) - 1) for index, line in enumerate(lines)]
    )

    def side(step: Line, offset: Line) -> Line:
        return np.sign(step[..., 0] * offset[..., 1] - step[..., 1] * offset[..., 0])

    total = 0
    for start, step, owner in zip(starts, steps, owners, strict=True):
        apart = side(step, starts - start) * side(step, starts + steps - start) < 0
        across = side(steps, start - starts) * side(steps, start + step - starts) < 0
        total += int(np.sum(apart & across & (owners > owner)))
    return total


def flatten(spline: Line) -> Line:
    t = np.linspace(0, 1, 7)[1:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curves = (weights @ spline[at : at + 4] for at in range(0, len(spline) - 1, 3))
    return np.vstack([spline[:1], *curves])


def measure_layouts(board: Path, edges: Edges, folder: Path) -> NDArray[np.float64]:
    """Crossings and seconds for board, then for dot, on the same boxes and edges."""
    inputs: dict[int, list[str]] = {node: [] for edge in edges for node in edge}
    for source, target in edges:
        inputs[target].append(f"n{source}x")  # Names that fold into no stack.
    log = write_log(
        folder, [(f"n{node}x", sources) for node, sources in inputs.items()]
    )
    text, our_time = run(board, "graph", log, "--format=json")
    ours = json.loads(text)
    assert len(ours["edges"]) == len(edges), "an edge was not drawn"

    boxes = (
        f"{n['id']} [width={n['width'] / 72} height={n['height'] / 72}]"
        for n in ours["nodes"]
    )
    arrows = (f"n{source}x -> n{target}x" for source, target in edges)
    source = (
        ";".join(["digraph { node [shape=box fixedsize=true]", *boxes, *arrows]) + "}"
    )
    text, dot_time = run("dot", "-Tplain", stdin=source)
    rows = (line.split() for line in text.splitlines() if line.startswith("edge"))
    splines = [
        np.array(row[4 : 4 + 2 * int(row[3])], float).reshape(-1, 2) for row in rows
    ]

    our_count = crossings([np.array(edge["points"], float) for edge in ours["edges"]])
    return np.array(
        [our_count, our_time, crossings([flatten(s) for s in splines]), dot_time]
    )


def compare_with_dot(board: Path, folder: Path) -> None:
    def show(name: str, results: list[NDArray[np.float64]]) -> None:
        ours, our_time, dots, dot_time = np.sum(results, axis=0)
        times = f"{1000 * our_time:8.0f} {1000 * dot_time:8.0f}"
        print(f"{name:26} {len(results):6} {ours:9.0f} {dots:6.0f} {times}")

    print(f"{'':26} scopes crossings    dot       ms      dot")
    everything = []
    for log in LOGS:
        results = [
            measure_layouts(board, edges, folder)
            for edges in sorted(scopes(board, FIXTURES / log))
        ]
        show(log, results)
        everything += results
    show("total", everything)


def time_drawing(board: Path, source: Path, *flags: str, samples: int = 3) -> float:
    command = (board, "graph", source, "-o", os.devnull, *flags)
    return statistics.median(run(*command)[1] for _ in range(samples))


def time_command(board: Path, folder: Path) -> None:
    def show(name: str, log: Path) -> None:
        top, whole = time_drawing(board, log), time_drawing(board, log, "--expand-all")
        print(f"| {name} | {top:.2f} s | {whole:.2f} s |", flush=True)

    print("| Graph | `board graph` | `board graph --expand-all` |")
    print("| --- | --- | --- |")
    show("`tf1-big-graph`", FIXTURES / "tf1-big-graph")
    for name, make in KINDS.items():
        show(f"100,000 nodes: {name}", write_log(folder, make(100_000)))


def time_million(board: Path, folder: Path) -> None:
    print("| 1,000,000 nodes | GraphDef in a log | ONNX file |")
    print("| --- | --- | --- |")
    for name in MILLION_KINDS:
        nodes = KINDS[name](1_000_000)
        log, onnx = (
            time_drawing(board, write(folder, nodes), samples=1)
            for write in (write_log, write_onnx)
        )
        print(f"| {name.capitalize()} | {log:.1f} s | {onnx:.1f} s |", flush=True)


def main() -> None:
    parts = {"dot": compare_with_dot, "command": time_command, "million": time_million}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("board", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[args.part](args.board, Path(folder))


if __name__ == "__main__":
    main()
