"""What an op says: its name, arguments, line, cost and error."""

import inspect

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import flex_attention
from torch.utils.flop_counter import FlopCounterMode

rand = torch.rand


@pytest.mark.parametrize(
    ("function", "op", "arguments"),
    [
        (lambda x: 2 * x, "mul", {"other": 2}),
        (lambda x: 1 - x, "rsub", {"other": 1}),
        (lambda x: x / x, "div", {}),
        (lambda x: x.__iadd__(0.5), "add_", {"other": 0.5}),
        (lambda x: x.mT, "mT", {}),
        (
            lambda x: x[:, None, 1:, ..., ::2],
            "getitem",
            {"index": "[:, None, 1:, ..., ::2]"},
        ),
        (lambda x: x.view(2, -1), "view", {"size": [2, -1]}),
        (lambda x: x.permute(3, 2, 1, 0), "permute", {"dims": [3, 2, 1, 0]}),
        (lambda x: x.transpose(1, 2), "transpose", {"dim0": 1, "dim1": 2}),
        (lambda x: x.to(torch.int8), "to", {"dtype": "int8"}),
        (lambda x: x.mean(1, True), "mean", {"dim": 1, "keepdim": True}),
        (lambda x: x.softmax(-1), "softmax", {"dim": -1}),
        (lambda x: F.softmax(x, 1), "softmax", {"dim": 1}),
        (lambda x: torch.cat([x, x], 1), "cat", {"dim": 1}),
        (
            lambda x: F.avg_pool2d(x, 2, 1),
            "avg_pool2d",
            {"kernel_size": 2, "stride": 1},
        ),
        (
            lambda x: F.conv2d(x, x, None, (2, 2), (1, 1), (1, 1), 1),
            "conv2d",
            {"stride": [2, 2], "padding": [1, 1], "dilation": [1, 1], "groups": 1},
        ),
        (
            lambda x: F.dropout(x, 0.25, False),
            "dropout",
            {"p": 0.25, "training": False, "inplace": False},
        ),
    ],
)
def test_names_and_arguments(record, model_of, function, op, arguments):
    (node,) = record(model_of(lambda self, x: function(x)), rand(1, 2, 4, 4)).ops
    assert node.op == op
    assert {key: node[key] for key in node if not key.startswith("_")} == arguments


@pytest.mark.parametrize(
    "symbol",
    [
        "+",
        "-",
        "*",
        "/",
        "//",
        "%",
        "**",
        "&",
        "|",
        "^",
        "<<",
        ">>",
        "@",
        "<",
        ">=",
        "==",
        "!=",
    ],
)
def test_every_operator_is_one_op_with_a_plain_name(record, model_of, symbol):
    lines = [f"x = x {symbol} x"]
    if symbol != "@":
        lines += [f"x = x {symbol} 2", f"x = 2 {symbol} x"]
    if symbol not in ("@", "<", ">=", "==", "!="):
        lines += [f"x {symbol}= 2"]
    x = torch.ones(2, 2, dtype=float if symbol == "/" else int)
    for line in lines:
        names = {}
        exec(f"def forward(self, x): {line}; return x", names)  # noqa: S102
        (node,) = record(model_of(names["forward"]), x).ops
        assert node.op.removesuffix("_").replace("_", "", 1).isalpha()
        assert node.op.endswith("_") == (not line.startswith("x ="))
        assert not any(key.startswith("arg") for key in node)


def test_an_op_has_the_users_line(record, model_of):
    def forward(self, x):
        return self.layer(x)

    node = record(model_of(forward, layer=nn.Linear(2, 2)), rand(2)).one("linear")
    line = inspect.getsourcelines(forward)[1] + 1
    assert node["_source"].endswith(f"test_ops.py:{line}")
    assert not node["_source"].startswith("/")
    assert node["_code"] == "return self.layer(x)"
    assert "_source" not in record(nn.Linear(2, 2), rand(2)).one("linear")


def attend(self, q, k, v):
    return F.scaled_dot_product_attention(q, k, v, enable_gqa=True)


@pytest.mark.parametrize(
    ("model", "shapes"),
    [
        (nn.Linear(5, 7), [(2, 3, 5)]),
        (nn.Conv1d(4, 6, 3, dilation=2), [(2, 4, 9)]),
        (nn.Conv2d(4, 6, 3, stride=2, groups=2), [(2, 4, 9, 9)]),
        (nn.Conv3d(2, 3, 2), [(2, 4, 4, 4)]),
        (nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2), [(2, 4, 5, 5)]),
        (nn.MultiheadAttention(8, 2), [(5, 2, 8), (3, 2, 8), (3, 2, 8)]),
        (nn.Transformer(8, 2, 1, 1, 16, 0, batch_first=True), [(2, 5, 8), (2, 3, 8)]),
        (nn.GRU(4, 6, 2, bidirectional=True), [(5, 2, 4)]),
        (nn.LSTM(4, 6, proj_size=3), [(5, 2, 4)]),
        (nn.LSTMCell(4, 6), [(2, 4)]),
        (lambda self, a, b: a @ b, [(2, 1, 3, 4), (5, 4, 6)]),
        (lambda self, a, b: torch.einsum("bij,bjk->bik", a, b), [(2, 3, 4), (2, 4, 5)]),
        (attend, [(2, 4, 5, 8), (2, 2, 3, 8), (2, 2, 3, 8)]),
    ],
)
def test_multiply_adds_agree_with_the_flop_counter(record, model_of, model, shapes):
    model = model if isinstance(model, nn.Module) else model_of(model)
    inputs = tuple(map(rand, shapes))
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(*inputs)
    expected = counter.get_total_flops() / 2
    assert record(model, inputs).multiply_adds == expected > 0
    with torch.inference_mode():
        assert record(model, inputs).multiply_adds == expected
    assert record(model.to("meta"), inputs).multiply_adds == expected


def test_multiply_adds_that_the_flop_counter_misses(record, model_of):
    bilinear = nn.Bilinear(3, 4, 5)
    assert record(bilinear, (rand(2, 3), rand(2, 4))).multiply_adds == 2 * 3 * 4 * 5
    model = model_of(lambda self, a, b: a @ b)
    assert record(model, (rand(3, 4), rand(4))).multiply_adds == 12


@pytest.mark.filterwarnings("ignore:flex_attention called without")
def test_flex_attention_is_one_op(record, model_of):
    model = model_of(lambda self, q, k, v: flex_attention(q, k, v))
    graph = record(model, tuple(rand(1, 2, 4, 16) for _ in "qkv"))
    assert graph.one("flex_attention")["_multiply_adds"] == 2 * 4 * 4 * (16 + 16)
    assert graph.leaves("output/output") == {"q", "k", "v"}


def test_the_graph_ends_at_the_op_that_failed(record):
    model = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), nn.Linear(5, 2), nn.Linear(2, 1))
    with pytest.raises(RuntimeError) as expected:
        model(rand(2, 4))
    graph = record(model, rand(2, 4), fails=True)
    assert str(graph.error) == str(expected.value)
    failed = graph.ops[-1]
    assert (failed.name, failed.shapes) == ("Sequential/2/linear", [])
    assert failed["_error"] == f"RuntimeError: {expected.value}"
    assert [graph[name].shapes[0] for name in failed.sources] == [[2, 3], [2, 5], [2]]
    assert graph.parameters == 15 + 12 + 3


def test_an_error_outside_any_op_is_its_modules(record, model_of):
    def forward(self, x):
        try:
            x.view(7)
        except RuntimeError:
            x = x + 1
        raise ValueError("wrong \udc80 size")

    model = nn.Sequential(nn.Linear(4, 3), model_of(forward))
    graph = record(model, rand(2, 4), fails=True)
    assert graph.kinds == ["linear", "add", "raise"]
    failed = graph["Sequential/1/raise"]
    assert failed["_error"] == "ValueError: wrong ? size"
    assert failed["_code"].startswith("raise ValueError")
    assert failed.sources == ["Sequential/0/linear"]


def test_a_fault_in_the_recorder_does_not_fail_the_pass(record, monkeypatch):
    monkeypatch.setattr("scopeboard._record.observe.multiply_adds.of_kernel", None)
    with pytest.warns(RuntimeWarning, match="left part of the graph out"):
        assert record(nn.Linear(2, 2), rand(2)).kinds == ["linear"]
