"""Inputs and outputs of every shape."""

from collections import namedtuple
from dataclasses import dataclass

import pytest
import torch
import transformers
from torch import nn

X, Y = torch.rand(3, 4, 4), torch.rand(3, 4, 4)
Pair = namedtuple("Pair", "left right")


@dataclass(slots=True)
class Sample:
    image: torch.Tensor
    extras: dict
    nothing: None = None


def two(self, x, y=None):
    return x if y is None else x + y


def batch(self, batch, **options):
    return batch["a"] + batch["b"]


def annotated_dict(self, x: dict[str, torch.Tensor]):
    return x["x"] + 1


def annotated_list(self, tensors: "list[torch.Tensor]", scale=1):
    return torch.stack(tensors)


def detector(self, images, targets=None):
    return torch.stack(images)


def pair(self, pair):
    return pair[0] + pair[1]


def sample(self, sample):
    return sample.image + sample.extras["masks"][0]


def variadic(self, *args, **kwargs):
    return sum([*args, *kwargs.values()])


@pytest.mark.parametrize(
    ("forward", "inputs", "names"),
    [
        (two, X, "x"),
        (two, [X], "x"),
        (two, (X, Y), "x y"),
        (two, [X, Y], "x y"),
        (two, (X, X), "x"),
        (two, {"y": Y, "x": X}, "y x"),
        (two, transformers.BatchEncoding({"x": X, "y": Y}), "x y"),
        (two, namedtuple("Both", "x y")(X, Y), "x y"),
        (batch, {"a": X, "b": Y}, "batch.a batch.b"),
        (batch, ({"a": X, "b": Y},), "batch.a batch.b"),
        (batch, {"batch": {"a": X, "b": Y}}, "batch.a batch.b"),
        (annotated_dict, {"x": X}, "x.x"),
        (annotated_list, [X, Y], "tensors.0 tensors.1"),
        (annotated_list, [[X, Y], 2], "tensors.0 tensors.1"),
        (detector, [X], "images.0"),
        (detector, [X, Y], "images.0 images.1"),
        (detector, ([X, Y],), "images.0 images.1"),
        (pair, Pair(X, Y), "pair.left pair.right"),
        (pair, (X, Y), "pair.0 pair.1"),
        (sample, Sample(X, {"masks": [Y]}), "sample.image sample.extras.masks.0"),
        (variadic, (X, Y), "args.0 args.1"),
        (variadic, {"a": X}, "a"),
        (lambda self: torch.ones(2), None, ""),
    ],
)
def test_inputs_are_passed_as_the_signature_wants(
    record, model_of, forward, inputs, names
):
    model, calls = model_of(forward), []
    model.register_forward_pre_hook(lambda *_: calls.append(1))
    graph = record(model, inputs)
    assert graph.names("Input") == [f"input/{name}" for name in names.split()]
    assert graph.leaves("output/output") == set(names.split())
    assert calls == [1]


def test_a_misspelt_keyword_is_the_error(record, model_of):
    graph = record(model_of(two), {"x": X, "why": Y}, fails=True)
    assert "'why'" in str(graph.error)


@pytest.mark.parametrize(
    ("wrap", "names"),
    [
        (lambda x: None, ""),
        (lambda x: (x, None, [x + 1]), "0 2.0"),
        (lambda x: {"a": x, "loss": None, "b": {"c": x}}, "a b.c"),
        (lambda x: Sample(x, {}), "image"),
        (lambda x: x.max(0), "values indices"),
        (lambda x: torch.distributions.Normal(x, x + 1), "loc scale"),
    ],
)
def test_outputs_are_found_and_named(record, model_of, wrap, names):
    graph = record(model_of(lambda self, x: wrap(x * 2)), X)
    assert graph.names("Output") == [f"output/{name}" for name in names.split()]
    assert all(graph.leaves(name) == {"x"} for name in graph.names("Output"))


def test_a_cache_is_read_returned_and_left_as_it_was(record):
    config = transformers.GPT2Config(vocab_size=20, n_embd=8, n_layer=2, n_head=2)
    model, tokens = transformers.GPT2Model(config).eval(), torch.tensor([[1, 2, 3]])
    name, cache = list(model(tokens).items())[1]
    graph = record(model, {"input_ids": tokens[:, :1], name: cache})
    keys = f"{name}.layers.1.keys"
    assert graph[f"output/{keys}"].shapes == [[1, 2, 4, 4]]
    assert keys in graph.leaves("output/last_hidden_state")
    assert cache.get_seq_length() == 3


def test_what_is_not_a_module_is_refused(record):
    with pytest.raises(TypeError, match="torch.nn.Module, not function"):
        record(two, X)


def test_a_model_keeps_its_mode_unless_it_lacks_targets(record, model_of):
    def forward(self, x, targets=None):
        return (self.head(x) - targets).abs() if self.training else self.head(x)

    model = model_of(forward, head=nn.Linear(4, 4))
    assert record(model, (X, Y)).kinds == ["linear", "sub", "abs"]
    assert record(model, X).kinds == ["linear"]
    assert model.training and model.head.training
