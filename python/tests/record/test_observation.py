"""Watching a training's own pass."""

import copy

import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from scopeboard import _record


class Learner(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Sequential(nn.Conv1d(6, 6, 1), nn.BatchNorm1d(6), nn.Dropout(0))
        self.lstm = nn.LSTM(8, 8, batch_first=True)
        self.block = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.head = nn.Linear(8, 1)

    def forward(self, x):
        x = self.lstm(self.conv(x))[0]
        return self.head(checkpoint(self.block, x, use_reentrant=False))

    def step(self, batch):
        return {"loss": (self(batch[0]) - batch[1]).square().mean()}

    def manual_step(self, batch):
        self.step(batch)["loss"].backward()
        torch.optim.SGD(self.parameters(), 0.1).step()


def observe(model, function, *args):
    observation = _record.Observation(model, function, args, {})
    result = function(*args)
    assert not _record.is_recording()
    return result, observation.finish(result, None)


def batch():
    return torch.rand(2, 6, 8), torch.rand(2, 6, 1)


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("method", ["step", "manual_step"])
def test_a_step_is_drawn_and_gives_the_same_bits(read, method, autocast):
    outcomes = []
    for observed in False, True:
        torch.manual_seed(0)
        model = Learner()
        step, attributes = getattr(model, method), list(vars(model.head))
        with torch.autocast("cpu", enabled=autocast):
            result, graph = (
                observe(model, step, batch()) if observed else (step(batch()), b"")
            )
        if result:
            result["loss"].backward()
        assert list(vars(model.head)) == attributes
        outcomes.append([model.state_dict(), [p.grad for p in model.parameters()]])
    torch.testing.assert_close(*outcomes, rtol=0, atol=0)
    graph = read(graph)
    assert graph.ops[-1].name == "Learner/mean"
    assert "Learner/head/linear" in graph.nodes
    names = {name for name, _ in model.named_parameters()}
    assert graph.leaves("output/loss") == names | {"batch.0", "batch.1"}


def test_a_compiled_block_in_a_checkpoint_is_recomputed_as_it_ran(read):
    runs = []

    def backend(graph, inputs):
        compiled = torch._dynamo.lookup_backend("aot_eager")(graph, inputs)
        return lambda *args: runs.append(1) or compiled(*args)

    model = Learner()
    model.block = nn.Sequential(nn.Linear(8, 8), nn.SiLU(), nn.LayerNorm(8))
    model.block = torch.compile(model.block, backend=backend)
    result, graph = observe(model, model.step, batch())
    result["loss"].backward()
    assert "Learner/block/1/silu" in read(graph).nodes and not runs
    model.step(batch())
    assert runs


@pytest.mark.parametrize("compiled", [False, True])
def test_from_the_models_own_hooks(read, model_of, compiled):
    model = model_of(lambda self, x: self.layer(x).relu(), layer=nn.Linear(2, 2))
    found, runs = [], []

    @torch.compiler.disable
    def begin(module, args):
        found.append(_record.Observation(module, module.forward, args, {}))

    @torch.compiler.disable
    def end(module, args, result):
        found.append(found.pop().finish(result, None))

    def backend(graph, _):
        return lambda *args: runs.append(1) or graph(*args)

    run = torch.compile(model, backend=backend) if compiled else model
    with model.register_forward_pre_hook(begin), model.register_forward_hook(end):
        run(torch.rand(2)).sum().backward()
    names = [node.name for node in read(found[0]).ops]
    assert names == ["Function/layer/linear", "Function/relu"]
    run(torch.rand(2))
    assert len(runs) == compiled


def test_a_copy_made_in_the_step_runs_its_own_weights():
    model = nn.Sequential(nn.Linear(2, 2))
    twin, _ = observe(model, lambda: copy.deepcopy(model))
    for parameter in twin.parameters():
        nn.init.zeros_(parameter)
    assert not twin(torch.rand(2)).any()


def test_an_error_ends_the_graph(read):
    model, x = nn.Sequential(nn.Linear(2, 2)), torch.rand(3)
    observation = _record.Observation(model, model.forward, (x,), {})
    with pytest.raises(RuntimeError) as raised:
        model(x)
    graph = read(observation.finish(None, raised.value))
    assert graph["Sequential/0/linear"]["_error"].endswith(str(raised.value))
