"""Reads recorded graphs back with TensorBoard's own protobuf classes."""

import warnings

import pytest
import torch
from tensorboard.compat.proto.graph_pb2 import GraphDef

from scopeboard import _record

NOT_OPS = {"Input", "Output", "Parameter", "Buffer", "Constant", "Module"}


def plain(value):
    kind = value.WhichOneof("value")
    if kind == "list":
        shapes = [[axis.size for axis in shape.dim] for shape in value.list.shape]
        texts = [text.decode() for text in value.list.s]
        return shapes or texts or list(value.list.i) or list(value.list.f)
    return value.s.decode() if kind == "s" else getattr(value, kind)


class Node(dict):
    """The attributes are the items."""

    def __init__(self, node):
        super().__init__({key: plain(value) for key, value in node.attr.items()})
        self.name, self.op = node.name, node.op
        self.inputs = [name for name in node.input if not name.startswith("^")]
        self.controls = [name[1:] for name in node.input if name.startswith("^")]
        self.sources = [name.partition(":")[0] for name in self.inputs]
        self.shapes = self.get("_output_shapes", [])


class Graph:
    def __init__(self, graph_def, error=None):
        self.bytes, self.error = graph_def, error
        self.header, *nodes = map(Node, GraphDef.FromString(graph_def).node)
        self.nodes = {}
        for node in nodes:
            assert node.name not in self.nodes
            assert all(name in self.nodes for name in node.controls)
            for name in node.inputs:
                source, _, port = name.partition(":")
                assert int(port or 0) < len(self.nodes[source].shapes)
            self.nodes[node.name] = node
        assert not self.nodes.keys() & set(self.header["scopes"])
        self.ops = [node for node in nodes if node.op not in NOT_OPS]
        self.kinds = [node.op for node in self.ops]
        self.multiply_adds = sum(node.get("_multiply_adds", 0) for node in nodes)
        self.parameters = sum(
            torch.Size(node.shapes[0]).numel() for node in self.all("Parameter")
        )

    def __getitem__(self, name):
        return self.nodes[name]

    def all(self, op):
        return [node for node in self.nodes.values() if node.op == op]

    def names(self, op):
        return [node.name for node in self.all(op)]

    def one(self, op):
        (node,) = self.all(op)
        return node

    def leaves(self, name):
        """The names of the inputs and parameters that a node depends on."""
        seen, pending = set(), [name]
        while pending:
            new = set(self[pending.pop()].sources) - seen
            seen |= new
            pending += new
        found = [self[name] for name in seen]
        return {
            node.get("_name", node.name.removeprefix("input/"))
            for node in found
            if node.op in ("Input", "Parameter")
        }


class Function(torch.nn.Module):
    """A model made of a function, whose first argument is the model."""

    def __init__(self, forward, **members):
        super().__init__()
        self.forward = forward.__get__(self)
        for name, member in members.items():
            setattr(self, name, member)


@pytest.fixture(autouse=True)
def strict():
    torch.manual_seed(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "scopeboard")
        yield


@pytest.fixture
def read():
    return Graph


@pytest.fixture
def record():
    def record(model, inputs, fails=False):
        recording = _record.record(model, inputs)
        if recording.error and not fails:
            raise recording.error
        assert bool(recording.error) == fails
        return Graph(recording.graph_def, recording.error)

    return record


@pytest.fixture
def model_of():
    return Function


@pytest.fixture
def check_edges(record):
    """Checks that each output depends on just the tensors that autograd names."""

    def check(model, **inputs):
        graph = record(model, inputs)
        leaves = {
            name: tensor.clone().requires_grad_()
            for name, tensor in inputs.items()
            if tensor.is_floating_point()
        }
        outputs = model(**inputs | {name: leaf * 1 for name, leaf in leaves.items()})
        leaves |= dict(model.named_parameters())
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        for output, name in zip(outputs, graph.names("Output"), strict=True):
            gradients = torch.autograd.grad(
                output,
                list(leaves.values()),
                torch.rand_like(output),
                retain_graph=True,
                allow_unused=True,
            )
            found = zip(leaves, gradients)
            expected = {key for key, grad in found if grad is not None and grad.any()}
            assert graph.leaves(name) & leaves.keys() == expected, name
        assert graph.parameters == sum(p.numel() for p in model.parameters())
        return graph

    return check
