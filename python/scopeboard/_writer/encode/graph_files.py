"""Reads the graphs of ONNX and OpenVINO files."""

from __future__ import annotations

import os
from typing import Any

from ... import _native
from ..errors import wrong_type


def onnx(model: Any) -> bytes:
    if hasattr(model, "SerializeToString"):
        return _native.encode_onnx_graph(model.SerializeToString())
    return _native.encode_onnx_graph(_read(model))


def openvino(model: Any) -> bytes:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(_read(model))
        layers = {layer.attrib["id"]: layer for layer in root.iterfind("layers/*")}
        names = {key: layer.attrib["name"] for key, layer in layers.items()}
        inputs: dict[str, list[str]] = {key: [] for key in layers}
        for edge in root.iterfind("edges/*"):
            inputs[edge.attrib["to-layer"]].append(names[edge.attrib["from-layer"]])
    except (ElementTree.ParseError, KeyError) as error:
        raise ValueError(f"this is not an OpenVINO model: {error!r}") from error
    if not layers:
        raise ValueError("this is not an OpenVINO model: it has no layers")
    return _native.encode_layers(
        [(names[key], layers[key].get("type", "op"), inputs[key]) for key in layers]
    )


def _read(file: Any) -> bytes:
    if hasattr(file, "read"):
        content = file.read()
        return content.encode() if isinstance(content, str) else bytes(content)
    if not isinstance(file, str | os.PathLike):
        raise wrong_type("the model", "a path or an open file", file)
    with open(file, "rb") as opened:
        return opened.read()
