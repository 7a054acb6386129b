"""The first non-finite value is traced to its module, at a step that is not logged."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

STEP = 7


class Fault(nn.Module):
    """Counts its calls, and applies `effect` at one of them."""

    def __init__(self, effect=None):
        super().__init__()
        self.effect, self.calls = effect, 0

    def forward(self, x):
        self.calls += 1
        return self.effect(x) if self.effect and self.calls == STEP + 1 else x


class Block(nn.Module):
    def __init__(self, effect=None):
        super().__init__()
        self.up, self.norm = nn.Linear(6, 6), nn.BatchNorm1d(6)
        self.fault, self.drop, self.down = (
            Fault(effect),
            nn.Dropout(0.1),
            nn.Linear(6, 6),
        )

    def forward(self, x):
        return x + self.down(self.drop(self.fault(self.norm(self.up(x)))))


def network(effect=None):
    return nn.Sequential(nn.Linear(4, 6), Block(), Block(effect), nn.Linear(6, 3))


def train(model, steps=12, *, before=None, loss=None, run=None):
    optimizer = torch.optim.Adam(model.parameters())
    for step in range(steps):
        batch = torch.randn(8, 4)
        if before and step == STEP:
            before(batch)
        output = (run or model)(batch)
        optimizer.zero_grad()
        if loss and step == STEP:
            loss(output).backward()
        else:
            F.cross_entropy(output, torch.zeros(8, dtype=torch.long)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


def root_of_zero(x):
    """Finite, with a gradient that is not."""
    return x + (x - x.detach()).sqrt()


def one_element(x):
    return x + F.pad(torch.tensor([[math.inf]]), (3, 2, 4, 3))


@pytest.mark.parametrize(
    ("effect", "source"),
    [
        (torch.log, "output"),
        (one_element, "output"),
        (lambda x: x - math.inf, "output"),
        (root_of_zero, "gradient"),
    ],
)
def test_the_module_is_named(log, effect, source):
    model = network(effect)
    log.watch(model)
    train(model)
    assert log.culprit == ("2.fault", source, STEP)
    assert model[2].fault.calls == 12


@pytest.mark.parametrize("steps", [STEP + 1, 12])
@pytest.mark.parametrize(
    ("effect", "module", "source"),
    [(torch.log, "2.fault", "output"), (root_of_zero, "2.norm", "gradient")],
)
def test_checks_that_arrive_late_as_from_a_gpu(
    log, monkeypatch, steps, effect, module, source
):
    monkeypatch.setattr("scopeboard._watch.tensors.HostCopy.is_ready", lambda _: False)
    model = network(effect)
    with log.watch(model):
        train(model, steps)
    assert log.culprit == (module, source, STEP)


def test_a_module_that_counts_in_a_buffer(log):
    model = network(torch.log)
    del model[2].fault.calls
    model[2].fault.register_buffer("calls", torch.tensor(0))
    log.watch(model)
    train(model)
    assert log.culprit == ("2.fault", "output", STEP)
    assert model[2].fault.calls == 12


def test_infinity_that_a_later_layer_hides(log):
    hidden = [Fault(one_element), nn.Linear(6, 6), nn.Tanh()]
    model = nn.Sequential(nn.Linear(4, 6), *hidden)
    log.watch(model)
    train(model)
    assert log.culprit == ("1", "output", STEP)


def test_a_broken_weight_is_named(log):
    model = network()
    log.watch(model)
    train(model, before=lambda _: model[2].up.weight.data[1, 2].fill_(math.nan))
    assert log.culprit == ("2.up", "weight", STEP)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_a_broken_input_is_said_to_be_one(log, value):
    model = network()
    log.watch(model)
    train(model, before=lambda batch: batch[3, 1].fill_(value))
    assert log.culprit[1:] == ("input", STEP)


def test_a_broken_loss_is_said_to_be_one(log):
    model = network()
    log.watch(model)
    train(model, loss=lambda output: output.sqrt().mean())
    assert log.culprit == ("(loss)", "loss", STEP)


def test_code_between_two_layers_belongs_to_their_parent(log):
    class Parent(Block):
        def forward(self, x):
            return self.down(self.fault.forward(self.up(x)))

    model = nn.Sequential(nn.Linear(4, 6), Parent(torch.log))
    log.watch(model)
    train(model)
    assert log.culprit == ("1", "output", STEP)


def test_a_model_whose_own_forward_never_runs(log):
    model = nn.ModuleDict({"body": network(root_of_zero), "head": nn.Linear(3, 3)})
    log.watch(model)
    train(model, run=lambda batch: model["head"](model["body"](batch)))
    assert log.culprit == ("body.2.fault", "gradient", STEP)


def test_a_model_that_raises_on_nan(log):
    class Policy(nn.Module):
        def forward(self, logits):
            return torch.distributions.Categorical(
                logits=logits, validate_args=True
            ).logits

    model = network(torch.log).append(Policy())
    log.watch(model)
    with pytest.raises(ValueError, match="logits"):
        train(model)
    assert log.culprit == ("2.fault", "output", STEP)


def test_a_compiled_model(log):
    torch.compiler.reset()
    model = torch.compile(
        nn.Sequential(nn.Linear(4, 6), nn.Linear(6, 3)), backend="aot_eager"
    )
    log.watch(model)
    train(model, before=lambda _: model._orig_mod[1].bias.data.fill_(math.inf))
    assert log.culprit == ("1", "weight", STEP)


class Mask(nn.Module):
    def __init__(self, value):
        super().__init__()
        self.value = value

    def forward(self, x):
        return x.masked_fill(torch.arange(x.shape[1]) == 2, self.value)


@pytest.mark.parametrize("every", [1, 100])
@pytest.mark.parametrize("effect", [None, torch.log])
def test_masks_are_no_failure(log, effect, every):
    masks = [Mask(-math.inf), nn.Softmax(1), nn.Sequential(Mask(-math.inf), Mask(0))]
    model = nn.Sequential(nn.Linear(4, 4), *masks, network(effect), Mask(-math.inf))
    log.watch(model, every=every, histograms=True)
    train(model)
    assert log.culprit == (effect and ("4.2.fault", "output", STEP))
    assert all(map(math.isfinite, log.at(0).values()))


def train_scaled(model, steps, scaler):
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(steps):
        yield scaler.get_scale()
        with torch.autocast("cpu", torch.float16):
            loss = model(torch.randn(8, 4)).float().square().mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()


def test_a_scaler_may_take_long_to_find_its_scale(log):
    model, scaler = network(), torch.amp.GradScaler("cpu", init_scale=2.0**45)
    with log.watch(model):
        scales = list(train_scaled(model, 40, scaler))
    assert log.culprit is None
    assert log.steps == [
        next(step for step in range(40) if scales[step] == scales[step + 1])
    ]


def test_a_gradient_that_no_scale_can_cure(log):
    model = network()
    model[2].fault.forward = root_of_zero
    log.watch(model)
    list(train_scaled(model, 25, torch.amp.GradScaler("cpu")))
    assert log.culprit == ("2.fault", "gradient", 0)


def test_float16_without_a_scaler(log):
    model = network(root_of_zero)
    log.watch(model)
    list(train_scaled(model, 12, torch.amp.GradScaler("cpu", enabled=False)))
    assert log.culprit == ("2.fault", "gradient", STEP)
