"""Scopes, weights and wrappers."""

import pytest
import torch
from torch import nn
from torch.jit import _script, _trace  # Newer versions have no public names for these.
from torch.nn.utils import parametrizations, prune

X = torch.rand(2, 4)


def test_scopes_follow_the_calls(record, model_of):
    def forward(self, x):
        for layer in self.layers:
            x = self.relu(layer(x))
        return self.head.forward(x).relu()

    layers = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])
    model = model_of(forward, layers=layers, relu=nn.ReLU(), head=nn.Linear(4, 1))
    graph = record(model, X)
    assert [node.name.removeprefix("Function/") for node in graph.ops] == [
        "layers.0/linear",
        "relu/relu",
        "layers.1/linear",
        "relu#2/relu",
        "head/linear",
        "relu_1",
    ]
    assert graph.header["modules"] == [
        "",
        "layers.0",
        "relu",
        "layers.1",
        "relu",
        "head",
    ]
    assert graph.header["classes"][-2:] == ["ReLU", "Linear"]
    assert graph.header["settings"][-1] == model.head.extra_repr()


def test_shared_modules_and_tied_weights_count_once(check_edges, model_of):
    def forward(self, tokens):
        return self.head(self.again(self.block(self.embed(tokens))))

    block = nn.Linear(4, 4)
    embed, head = nn.Embedding(10, 4), nn.Linear(4, 10, bias=False)
    head.weight = embed.weight
    model = model_of(forward, embed=embed, block=block, again=block, head=head)
    graph = check_edges(model, tokens=torch.tensor([1, 2]))
    assert graph.parameters == 40 + 20
    assert graph["Function/embed/weight"]["_aliases"] == ["head.weight"]
    assert "Function/embed/weight" in graph["Function/head/linear"].sources
    assert "Function/block/weight" in graph["Function/block#2/linear"].sources


def test_uncalled_modules_are_apart_and_lent_weights_are_not(check_edges, model_of):
    model = model_of(
        lambda self, x: x @ self.lent.weight,
        lent=nn.Linear(4, 4),
        aux=nn.Sequential(nn.Linear(4, 2), nn.Tanh()),
        idle=nn.Identity(),
        spare=nn.Parameter(torch.ones(3)),
    )
    graph = check_edges(model, x=X)
    assert graph.header["uncalled"] == [
        f"uncalled/aux{end}" for end in ("", "/0", "/1")
    ]
    assert graph.names("Module") == ["uncalled/aux/1/Module"]
    assert set(graph.names("Parameter")) == {
        *(f"Function/{name}" for name in ("lent.weight", "lent.bias", "spare")),
        *(f"uncalled/aux/0/{name}" for name in ("weight", "bias")),
    }


def test_buffers_constants_and_frozen_weights(record, model_of):
    outside = torch.ones(4)
    model = model_of(
        lambda self, x: self.norm(x) * self.kept + outside,
        norm=nn.BatchNorm1d(4),
        kept=torch.ones(4),
    )
    model.norm.bias.requires_grad_(False)
    graph = record(model, X)
    assert graph.kinds == ["batch_norm", "mul", "add"]
    assert [node["_trainable"] for node in graph.all("Parameter")] == [True, False]
    buffers = [node["_name"] for node in graph.all("Buffer")]
    assert buffers == ["norm.running_mean", "norm.running_var"]
    assert [node.get("_name") for node in graph.all("Constant")] == ["kept", None]


def test_awkward_names_and_cycles(record):
    class output(nn.Module):
        def forward(self, x):
            return self.parts["a/b:0"](self.parts["^a b"](x))

    model = output()
    model.parts = nn.ModuleDict({"a/b:0": nn.Linear(4, 4), "^a b": nn.Linear(4, 4)})
    model.parts["^a b"].parent = model
    graph = record(model, X)
    assert graph.header["modules"] == ["", "parts.^a b", "parts.a/b:0"]
    assert graph.header["scopes"][2] == "output#2/parts.a_b_0"
    assert graph.parameters == 40


@pytest.mark.parametrize(
    "change",
    [
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
        nn.utils.spectral_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
    ],
)
def test_a_computed_weight_is_drawn_inside_its_module(check_edges, change):
    graph = check_edges(nn.Sequential(change(nn.Linear(4, 3))), input=X)
    assert len(graph.ops) > 1
    assert all(node.name.startswith("Sequential/0/") for node in graph.ops)


def test_a_lazy_module_is_counted_and_stays_lazy(record):
    def build():
        return nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())

    model, twin = build(), build()
    graph = record(model, X)
    assert graph.kinds == ["linear", "batch_norm"]
    assert graph.header["classes"][1:] == ["Linear", "BatchNorm1d"]
    assert graph.parameters == 15 + 6
    assert type(model[0]) is nn.LazyLinear and model[1].has_uninitialized_params()
    results = []
    for each in model, twin:
        torch.manual_seed(1)
        results.append(each(torch.rand(2, 7)))
    assert torch.equal(*results)


def test_an_adapter_that_forwards_attributes(check_edges, model_of):
    class Adapted(nn.Module):
        def __init__(self, model):
            super().__init__()
            self.model = model

        def __getattr__(self, name):
            try:
                return super().__getattr__(name)
            except AttributeError:
                return getattr(self.model, name)

        def forward(self, *args, **kwargs):
            return self.model.forward(*args, **kwargs)

    lora = model_of(
        lambda self, x: self.base(x) + self.b["default"](self.a["default"](x)),
        base=nn.Linear(4, 4),
        a=nn.ModuleDict({"default": nn.Linear(4, 1)}),
        b=nn.ModuleDict({"default": nn.Linear(1, 4)}),
    )
    graph = check_edges(Adapted(lora), x=X)
    assert "Adapted/model/a.default/linear" in graph.nodes


def mlp():
    return nn.Sequential(nn.Linear(4, 4), nn.Sequential(nn.Linear(4, 2), nn.Tanh()))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "script", [_script.script, lambda module: _trace.trace(module, X)]
)
def test_torchscript(check_edges, script):
    model = mlp()
    whole = script(model)
    model[1] = script(model[1])
    for each in model, whole:
        graph = check_edges(each, input=X)
        assert graph.multiply_adds == 2 * (16 + 8)
        assert graph.header["model"] == "Sequential"
        assert "uncalled" not in graph.header


def compile_whole(model, backend):
    return torch.compile(model, backend=backend, fullgraph=True)


def compile_in_place(model, backend):
    model.compile(backend=backend)
    return model


def compile_a_part(model, backend):
    model.body = torch.compile(model.body, backend=backend)
    return model


def compile_forward(model, backend):
    model.forward = torch.compile(model.forward, backend=backend)
    return model


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = mlp()

    def forward(self, x):
        return self.body(x) + 1


@pytest.mark.parametrize(
    "compile", [compile_whole, compile_in_place, compile_a_part, compile_forward]
)
def test_a_compiled_model_is_drawn_plainly_and_compiled_once(record, compile):
    compiled, runs = [], []

    def backend(graph, _):
        compiled.append(graph)
        return lambda *args: runs.append(1) or graph(*args)

    torch.compiler.reset()
    expected, model = record(Outer(), X).bytes, compile(Outer(), backend)
    for done in range(3):
        assert record(model, X).bytes == expected
        assert (len(compiled), len(runs)) == (min(done, 1), done)
        model(X)


def test_data_parallel_is_drawn_plainly(record):
    assert record(nn.DataParallel(Outer()), X).bytes == record(Outer(), X).bytes


def test_inference_mode(record):
    expected = record(Outer(), X).bytes
    with torch.inference_mode():
        model = Outer()
        assert record(model, X.clone()).bytes == expected
    assert record(model, X).bytes == expected


@pytest.mark.parametrize("decorated", [False, True])
def test_autocast_is_drawn_and_caches_no_weight(record, model_of, decorated):
    def forward(self, x):
        return self.layer(x)

    forward = torch.autocast("cpu")(forward) if decorated else forward
    model = model_of(forward, layer=nn.Linear(4, 2))
    with torch.autocast("cpu"):
        assert record(model, X).one("linear")["_dtypes"] == ["bfloat16"]
        assert torch.is_autocast_cache_enabled()
        model(X).sum().backward()
    assert model.layer.weight.grad.any()
