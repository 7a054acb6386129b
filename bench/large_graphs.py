"""Seeded graphs of any size, and writers that put them in a log or an ONNX file."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from make_logs import field, record, stamp

Node = tuple[str, list[str]]  # A name and its inputs.


def join(names: list[str], sources: Iterable[Iterable[int]]) -> list[Node]:
    """Gives each name the inputs at its row of `sources`. A negative index is none."""
    return [
        (name, [names[source] for source in row if source >= 0])
        for name, row in zip(names, sources, strict=True)
    ]


def flat_names(count: int) -> list[str]:
    """Names in no scope, which fold into no stack."""
    return [f"n{n}x" for n in range(count)]


def pick(low: np.ndarray, high: np.ndarray, inputs: int) -> list[list[int]]:
    """For each node, random indexes from its `low` up to but excluding its `high`."""
    shape = (inputs, len(low))
    return np.random.default_rng(0).integers(low, high, shape).T.tolist()


def scoped(count: int) -> list[Node]:
    names = [
        f"model/block_{n // 1000}/part_{n // 20 % 50}/op_{n % 20}" for n in range(count)
    ]
    return join(names, ([n - 1, n // 20 * 20 if n % 20 else -1] for n in range(count)))


def chain(count: int) -> list[Node]:
    return join([f"s/op_{n}" for n in range(count)], ([n - 1] for n in range(count)))


def fan(count: int) -> list[Node]:
    return [("hub", []), *((f"use_{n}", ["hub"]) for n in range(count - 1))]


def near_tangle(count: int) -> list[Node]:
    """Each node takes two of the 29 before it."""
    index = np.arange(count)
    return join(flat_names(count), pick(index - 29, index, 2))


def far_tangle(count: int) -> list[Node]:
    """Each node takes two of all the nodes before it."""
    index = np.arange(count)
    return join(flat_names(count), pick(np.full(count, -1), index, 2))


def layered_tangle(count: int) -> list[Node]:
    """Layers of 300, in which each node takes three of the layer before."""
    layer = np.arange(count) // 300 * 300
    return join(flat_names(count), pick(layer - 300, layer, 3))


def scoped_tangle(count: int) -> list[Node]:
    """Scopes of 250, in which each node takes three of the 50 before it."""
    index = np.arange(count)
    names = [f"s{n // 5000}x/t{n // 250}x/n{n}x" for n in range(count)]
    return join(names, pick(index - 50, index, 3))


def deep_tangle(count: int) -> list[Node]:
    """Scopes of 400 in a chain, in which each node also takes any earlier one."""
    index = np.arange(count)
    names = [f"s{n // 400}x/n{n}x" for n in range(count)]
    far = pick(index // 400 * 400 - 1, index, 1)
    return join(names, ([n - 1, *row] for n, row in enumerate(far)))


def cyclic_tangle(count: int) -> list[Node]:
    """Each node takes two of the 30 on either side of it."""
    index = np.arange(count)
    return join(flat_names(count), pick(index - 30, np.minimum(index + 31, count), 2))


KINDS: dict[str, Callable[[int], list[Node]]] = {
    "scopes of 20": scoped,
    "a chain": chain,
    "consumers of one node": fan,
    "tangle, near edges": near_tangle,
    "tangle, far edges": far_tangle,
    "tangle, layers of 300": layered_tangle,
    "tangle, scopes of 250": scoped_tangle,
    "tangle, chains of 400": deep_tangle,
    "tangle with cycles": cyclic_tangle,
}


def texts(number: int, values: Iterable[str]) -> bytes:
    return b"".join(field(number, value.encode()) for value in values)


def write_log(folder: Path, nodes: list[Node]) -> Path:
    graph = b"".join(
        field(1, texts(1, [name]) + field(2, b"Op") + texts(3, inputs))
        for name, inputs in nodes
    )
    path = folder / "events.out.tfevents.0"
    path.write_bytes(record(stamp(0) + field(4, graph)))
    return path


def write_onnx(folder: Path, nodes: list[Node]) -> Path:
    """Each node is a `Sum` that has the name of its one output."""
    graph = b"".join(
        field(
            1, texts(1, inputs) + texts(2, [name]) + texts(3, [name]) + field(4, b"Sum")
        )
        for name, inputs in nodes
    )
    output = field(12, texts(1, [nodes[-1][0]]))
    ir_version, opset = b"\x08\x08", field(8, b"\x10\x11")
    path = folder / "model.onnx"
    path.write_bytes(ir_version + field(7, graph + output) + opset)
    return path
