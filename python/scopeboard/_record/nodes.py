"""The nodes of a recorded graph, as the native module encodes them."""

from dataclasses import dataclass, field

Attribute = bool | int | float | str | list[int] | list[float] | list[str]


@dataclass(slots=True)
class Node:
    name: str
    op: str
    inputs: list[str] = field(default_factory=list)
    device: str = ""
    shapes: list[list[int]] = field(default_factory=list)
    attributes: dict[str, Attribute] = field(default_factory=dict)
