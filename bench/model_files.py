"""Write the model files that `bench/graphs models` opens. The 2 GB files are sparse."""

import argparse
import json
import math
import shutil
import struct
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from onnx import NodeProto, TensorProto, helper

from make_logs import varint

LAYERS = 70
HEADS = 4
SMALL_WIDTH = 32
LARGE_WIDTH = 776  # 2.0 GB of float32.

Weights = dict[str, list[int]]  # Each name, with its shape.


class Transformer:
    """An encoder, with ops and names as PyTorch exports them at opset 14."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.nodes: list[NodeProto] = []
        self.weights: Weights = {}
        self.output = "hidden"
        for layer in range(LAYERS):
            scope = f"encoder/layer.{layer}"
            x = self.attention(f"{scope}/attention", self.output)
            self.output = self.feed_forward(f"{scope}/mlp", x)

    def op(self, scope: str, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"/{scope}/{op_type}_{len(self.nodes)}"
        output = f"{name}_output_0"
        self.nodes.append(
            helper.make_node(op_type, inputs, [output], name, **attributes)
        )
        return output

    def weight(self, scope: str, name: str, *shape: int) -> str:
        name = f"{scope.replace('/', '.')}.{name}"
        self.weights[name] = list(shape)
        return name

    def number(self, scope: str, value: float) -> str:
        return self.op(scope, "Constant", value_float=value)

    def reshape(self, scope: str, x: str, *shape: int) -> str:
        return self.op(
            scope, "Reshape", x, self.op(scope, "Constant", value_ints=shape)
        )

    def linear(self, scope: str, x: str, inputs: int, outputs: int) -> str:
        x = self.op(scope, "MatMul", x, self.weight(scope, "weight", inputs, outputs))
        return self.op(scope, "Add", x, self.weight(scope, "bias", outputs))

    def norm(self, scope: str, x: str) -> str:
        x = self.op(scope, "Sub", x, self.op(scope, "ReduceMean", x, axes=[-1]))
        squares = self.op(scope, "Pow", x, self.number(scope, 2.0))
        variance = self.op(scope, "ReduceMean", squares, axes=[-1])
        variance = self.op(scope, "Add", variance, self.number(scope, 1e-5))
        x = self.op(scope, "Div", x, self.op(scope, "Sqrt", variance))
        x = self.op(scope, "Mul", x, self.weight(scope, "weight", self.width))
        return self.op(scope, "Add", x, self.weight(scope, "bias", self.width))

    def attention(self, scope: str, x: str) -> str:
        def heads(name: str, *order: int) -> str:
            y = self.linear(f"{scope}/{name}", x, self.width, self.width)
            y = self.reshape(scope, y, 0, 0, HEADS, self.width // HEADS)
            return self.op(scope, "Transpose", y, perm=order)

        y = self.op(
            scope, "MatMul", heads("query", 0, 2, 1, 3), heads("key", 0, 2, 3, 1)
        )
        y = self.op(scope, "Div", y, self.number(scope, math.sqrt(self.width / HEADS)))
        y = self.op(scope, "Softmax", self.op(scope, "Add", y, "mask"))
        y = self.op(scope, "MatMul", y, heads("value", 0, 2, 1, 3))
        y = self.op(scope, "Transpose", y, perm=[0, 2, 1, 3])
        y = self.reshape(scope, y, 0, 0, self.width)
        y = self.linear(f"{scope}/output", y, self.width, self.width)
        return self.norm(f"{scope}/norm", self.op(scope, "Add", x, y))

    def feed_forward(self, scope: str, x: str) -> str:
        y = self.linear(f"{scope}/up", x, self.width, 4 * self.width)
        y = self.op(scope, "Mul", y, self.op(scope, "Sigmoid", y))
        y = self.linear(f"{scope}/down", y, 4 * self.width, self.width)
        return self.norm(f"{scope}/norm", self.op(scope, "Add", x, y))


def size(shape: list[int]) -> int:
    return 4 * math.prod(shape)


def write_sparse(path: Path, pieces: list[tuple[bytes, int]]) -> None:
    """Writes each piece's bytes, and then leaves a hole of its number of zeros."""
    with path.open("wb") as file:
        for data, zeros in pieces:
            file.write(data)
            file.seek(zeros, 1)
        file.truncate()


def write_onnx(path: Path, model: Transformer) -> None:
    def field_head(number: int, length: int) -> bytes:
        return varint(number << 3 | 2) + varint(length)

    def value(name: str, *shape: str | int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    hidden = ("batch", "length", model.width)
    inputs = [value("hidden", *hidden), value("mask", "batch", 1, 1, "length")]
    graph = helper.make_graph(
        model.nodes, "main", inputs, [value(model.output, *hidden)]
    )
    pieces = [(graph.SerializeToString(), 0)]
    for name, shape in model.weights.items():
        tensor = TensorProto(name=name, dims=shape, data_type=TensorProto.FLOAT)
        head = tensor.SerializeToString() + field_head(9, size(shape))
        pieces.append((field_head(5, len(head) + size(shape)) + head, size(shape)))
    empty = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)])
    empty.ClearField("graph")
    length = sum(len(data) + zeros for data, zeros in pieces)
    write_sparse(
        path, [(empty.SerializeToString() + field_head(7, length), 0), *pieces]
    )


def write_safetensors(path: Path, weights: Weights) -> None:
    entries, end = {}, 0
    for name, shape in weights.items():
        start, end = end, end + size(shape)
        entries[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, end]}
    header = json.dumps(entries).encode()
    write_sparse(path, [(struct.pack("<Q", len(header)) + header, end)])


def write_gguf(path: Path, weights: Weights) -> None:
    """It has a vocabulary as large as Llama 3's, which a reader must pass."""

    def text(value: str) -> bytes:
        return struct.pack("<Q", len(value)) + value.encode()

    string, array, alignment, tokens = 8, 9, 32, 128_256
    header = b"GGUF" + struct.pack("<IQQ", 3, len(weights), 2)
    header += text("general.architecture") + struct.pack("<I", string) + text("bert")
    header += text("tokenizer.ggml.tokens") + struct.pack("<IIQ", array, string, tokens)
    header += b"".join(text(f"t{token}") for token in range(tokens))
    entries, end = [], 0
    for name, shape in weights.items():
        fields = (len(shape), *shape[::-1], 0, end)  # Type 0 is float32.
        entries.append(text(name) + struct.pack(f"<I{len(shape)}QIQ", *fields))
        end += size(shape) + -size(shape) % alignment
    header += b"".join(entries)
    write_sparse(path, [(header, -len(header) % alignment + end)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    minilm = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(minilm, folder / "minilm.onnx")
    write_onnx(folder / "deep.onnx", Transformer(SMALL_WIDTH))
    large = Transformer(LARGE_WIDTH)
    write_onnx(folder / "large.onnx", large)
    write_safetensors(folder / "large.safetensors", large.weights)
    write_gguf(folder / "large.gguf", large.weights)


if __name__ == "__main__":
    main()
