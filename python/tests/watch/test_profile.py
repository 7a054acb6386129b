import json
import re
import warnings

import pytest
import torch
from torch import nn

import scopeboard


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.small = nn.Linear(8, 1024)
        self.blocks = nn.ModuleList([nn.Linear(1024, 1024), nn.Linear(1024, 1)])

    def forward(self, x):
        return self.blocks[1](self.blocks[0](self.small(x)))


def train(model, steps):
    optimizer = torch.optim.SGD(model.parameters(), 1e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        model(torch.ones(4, 8)).sum().backward()
        optimizer.step()


def annotations(folder):
    (trace,) = folder.glob("*.pt.trace.json")
    events = json.loads(trace.read_text())["traceEvents"]
    return [it["name"] for it in events if it.get("cat") == "user_annotation"]


def test_a_profile_names_steps_and_modules_and_changes_nothing(tmp_path, board):
    torch.manual_seed(0)
    plain, model = Net(), Net()
    model.load_state_dict(plain.state_dict())
    train(plain, 9)
    with scopeboard.SummaryWriter(tmp_path) as writer:
        writer.add_graph(model, torch.ones(4, 8))
        writer.watch(model, every=3, profile=2)
        train(model, 9)
        names = annotations(tmp_path)
    assert [it for it in names if "Step" in it] == ["ProfilerStep#5", "ProfilerStep#6"]
    assert names.count("[module]Linear: blocks.0") == 2
    assert all(map(torch.equal, plain.parameters(), model.parameters()))
    assert not any(it._forward_pre_hooks for it in model.modules())
    logged = scopeboard.read(tmp_path).scalars(tags="grad_norm/small.weight")
    assert list(logged["step"]) == [0, 3, 7]
    # The darkest box has the gradient of 1,024 by 1,024 floats.
    legend = re.findall(r">([\d.]+ .B)<", board("graph", tmp_path, "--color=memory"))
    assert "4.2 MB" in legend


def test_a_training_that_ends_early_leaves_the_steps_that_it_had(tmp_path):
    model = Net()
    with scopeboard.SummaryWriter(tmp_path) as writer:
        writer.watch(model, profile=100)
        train(model, 6)
    assert "ProfilerStep#5" in annotations(tmp_path)
    assert not torch.autograd.profiler._is_profiler_enabled


def test_another_profiler_is_left_alone(tmp_path):
    model = Net()
    with (
        scopeboard.SummaryWriter(tmp_path) as writer,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        writer.watch(model, profile=1)
        with torch.profiler.profile() as theirs:
            train(model, 7)
        with pytest.raises(TypeError, match="whole number of steps"):
            writer.watch(model, profile=True)
    assert any("another profiler is running" in str(it.message) for it in caught)
    assert {it.key: it.count for it in theirs.key_averages()}["aten::linear"] == 21
    assert not list(tmp_path.glob("*.json"))
