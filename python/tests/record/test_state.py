"""A recording leaves no trace."""

import copy
import gc
import random
import threading
import weakref

import numpy as np
import pytest
import torch
from torch import nn

from scopeboard import _record


class Restless(nn.Module):
    """Changes all that it can in its forward pass."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(6, 4, max_norm=0.5)
        self.layer = nn.utils.spectral_norm(nn.Linear(4, 4))
        self.norm = nn.BatchNorm1d(4)
        self.wide = nn.BatchNorm1d(5000)
        self.frozen = nn.Dropout().eval()
        self.register_buffer("mean", torch.zeros(4))
        self.register_buffer("scale", torch.ones(4))
        self.register_buffer("grown", torch.zeros(0))
        self.shift = nn.Parameter(torch.rand(4))
        self.steps, self.history, self.cache = 0, [], {"last": torch.zeros(4)}
        self.noise = np.random.default_rng(0)

    def forward(self, x, tokens):
        self.steps += 1
        self.shift.data = self.shift.data * 0.9
        self.shift.data[1:].mul_(0.5)
        self.scale[:2].mul_(1.1)
        self.grown.resize_(self.steps).fill_(1)
        x = self.norm(self.layer(x * self.scale) + self.embed(tokens)) + self.shift
        x = x + self.wide(x.repeat(1, 1250))[:, :4] + self.cache["last"]
        self.mean = 0.9 * self.mean + x.detach().mean(0)
        self.cache["last"] = x.detach()[0]
        self.history.append(self.steps)
        noise = random.random() + np.random.rand() + self.noise.random()
        x = nn.functional.dropout(x, training=self.training)
        return x * noise * len(self.history) + self.mean


def seed():
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)


def train(interfere):
    seed()
    model = Restless()
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    for _ in range(3):
        inputs = torch.rand(3, 4), torch.randint(6, (3,))
        interfere(model, inputs)
        loss = model(*inputs).square().mean()
        interfere(model, inputs)
        loss.backward()
        interfere(model, inputs)
        optimizer.step()
    gradients = [parameter.grad for parameter in model.parameters()]
    return [*model.state_dict().values(), *gradients, torch.rand(1)]


@pytest.mark.parametrize("ending", [None, ValueError, KeyboardInterrupt])
def test_a_training_is_bit_identical(ending):
    def stop(*_):
        if ending:
            raise ending

    def interfere(model, inputs):
        def state():
            return [
                (list(vars(module)), module.training, len(module._forward_hooks))
                for module in model.modules()
            ]

        with model.register_forward_hook(stop):
            before = state()
            try:
                raised = _record.record(model, inputs).error
            except KeyboardInterrupt as interrupt:
                raised = interrupt
            assert type(raised) is (ending or type(None))
            assert state() == before
        assert torch.is_grad_enabled() and not _record.is_recording()
        assert not torch.overrides.has_torch_function(inputs)

    for found, expected in zip(train(interfere), train(lambda *_: None), strict=True):
        assert torch.equal(found, expected)


def test_inputs_are_left_as_they_were(record, model_of):
    def forward(self, batch, generator):
        batch["x"].relu_().unsqueeze_(0)
        batch["rows"].append(batch.pop("y")[1:].zero_())
        return torch.rand(3, generator=generator) + torch.rand(3, generator=outside)

    batch = {"x": torch.randn(3, 2), "y": torch.rand(3), "rows": []}
    generator, outside = torch.Generator(), torch.Generator()
    before, state = copy.deepcopy(batch), generator.get_state()
    record(model_of(forward), (batch, generator))
    assert list(batch) == list(before)
    torch.testing.assert_close(batch, before, rtol=0, atol=0)
    assert generator.get_state().equal(state) and outside.get_state().equal(state)


def test_a_backward_pass_inside_leaves_the_gradients(record, model_of):
    def forward(self, x):
        with torch.enable_grad():
            self.layer(x).sum().backward()
        return x + self.layer.bias.grad

    model = model_of(forward, layer=nn.Linear(2, 2))
    model.layer.weight.grad = torch.ones(2, 2)
    record(model, torch.rand(2))
    assert model.layer.bias.grad is None
    assert model.layer.weight.grad.equal(torch.ones(2, 2))


def test_a_batch_of_one_passes_a_batch_norm_in_training(record):
    assert record(nn.BatchNorm1d(3), torch.rand(1, 3)).kinds == ["batch_norm"]


def test_no_activation_is_kept_during_or_after_the_pass(record, model_of):
    kept = []

    def forward(self, x):
        for _ in range(3):
            x = self.layer(x)[:, :4].relu_()
            assert all(reference() is None for reference in kept)
            kept.append(weakref.ref(x.untyped_storage()))
        self.last = x
        return x

    model = model_of(forward, layer=nn.Linear(4, 8))
    gc.disable()
    try:
        record(model, torch.rand(2, 4))
        assert [reference() for reference in kept] == [None] * 3
    finally:
        gc.enable()


def test_weights_are_not_copied(record):
    model = nn.Sequential(nn.Linear(1000, 1000), nn.BatchNorm1d(1000))
    with torch.profiler.profile(profile_memory=True) as profile:
        record(model, torch.rand(2, 1000))
    allocated = sum(max(event.self_cpu_memory_usage, 0) for event in profile.events())
    assert 0 < allocated < model[0].weight.nbytes / 10


def test_other_threads_are_not_recorded(record, model_of):
    seen = []

    def elsewhere(layer):
        seen.append((_record.is_recording(), layer(torch.rand(2)).requires_grad))

    def forward(self, x):
        thread = threading.Thread(target=elsewhere, args=[self.layer])
        thread.start()
        thread.join()
        elsewhere(self.layer)
        return x

    graph = record(model_of(forward, layer=nn.Linear(2, 2)), torch.rand(2))
    assert seen == [(False, True), (True, False)]
    assert graph.header["scopes"] == ["Function", "Function/layer"]
