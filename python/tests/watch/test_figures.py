"""The logged figures, against a calculation in NumPy on an unwatched copy of the model."""

import copy
from collections import defaultdict

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

from scopeboard import SummaryWriter


def norm(*tensors):
    arrays = [it.detach().to_dense().double().numpy().ravel() for it in tensors]
    return float(np.linalg.norm(np.concatenate(arrays)))


def square(output):
    return output.float().square().mean()


def expected(
    model, batch, make_optimizer=lambda it: torch.optim.SGD(it, 0.1), loss=square
):
    """The norms and ratios of one step of a copy of the model."""
    model, outputs = copy.deepcopy(model), defaultdict(list)

    def keep(name, output):
        output = next(iter(output.values())) if isinstance(output, dict) else output
        outputs[name].append(
            (output[0] if isinstance(output, tuple) else output).clone()
        )

    for name, module in list(model.named_modules())[1:]:
        module.register_forward_hook(
            lambda _, __, output, name=name: keep(name, output)
        )
    model.zero_grad()
    total = loss(model(batch))
    found = {
        f"activation_norm/{name}": norm(*tensors) for name, tensors in outputs.items()
    }
    total.backward()
    old = {name: it.detach().double().clone() for name, it in model.named_parameters()}
    make_optimizer(model.parameters()).step()
    for name, weight in model.named_parameters():
        found[f"weight_norm/{name}"] = norm(old[name])
        if weight.grad is not None:
            found[f"grad_norm/{name}"] = norm(weight.grad)
            if norm(old[name]):
                found[f"update_ratio/{name}"] = norm(
                    weight.double() - old[name]
                ) / norm(old[name])
    return found


def assert_logged(log, step, figures, rel=1e-4):
    logged = {
        tag: it for tag, it in log.at(step).items() if not tag.startswith("dead_units")
    }
    assert logged == pytest.approx(figures, rel=rel, abs=1e-7)
    assert log.culprit is None


def mlp():
    return nn.Sequential(nn.Linear(4, 8), nn.ReLU(inplace=True), nn.Linear(8, 3))


def train(model, optimizer, batch, loss=square):
    optimizer.zero_grad()
    loss(model(batch)).backward()
    optimizer.step()


class Pair(nn.Module):
    def forward(self, x):
        return {"doubled": 2 * x, "count": 3}


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.sparse = nn.Embedding(9, 4), nn.Embedding(9, 4, sparse=True)
        self.offset = nn.Parameter(torch.zeros(4))
        self.lstm, self.pair = nn.LSTM(4, 4), Pair()
        self.twice, self.unused = nn.Linear(4, 4), nn.Linear(4, 4)
        self.frozen = nn.Linear(4, 4).requires_grad_(False)
        self.recomputed = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
        self.head = nn.Linear(4, 9, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        x = self.lstm(self.embed(tokens) + self.sparse(tokens) + self.offset)[0]
        x = self.frozen(self.twice(self.twice(self.pair(x)["doubled"])))
        return self.head(checkpoint(self.recomputed, x, use_reentrant=False))


@pytest.mark.parametrize("kind", ["in place", "awkward"])
def test_each_logged_step_has_the_figures_of_its_own_batch(log, kind):
    model = mlp() if kind == "in place" else Awkward()
    optimizer, figures = torch.optim.SGD(model.parameters(), 0.1), {}
    log.watch(model, every=3)
    for step in range(7):
        batch = torch.randn(5, 4) if kind == "in place" else torch.randint(9, (5, 2))
        figures[step] = expected(model, batch)
        with torch.no_grad():
            model(batch.flip(0)[:2])
        model.eval()(batch[:3])
        train(model.train(), optimizer, batch)
    assert log.steps == [0, 3, 6]
    for step in log.steps:
        assert_logged(log, step, figures[step])


def test_a_model_that_trains_in_eval_mode_is_measured(log):
    model, batch = mlp().eval(), torch.randn(5, 4)
    figures = expected(model, batch)
    log.watch(model)
    train(model, torch.optim.SGD(model.parameters(), 0.1), batch)
    assert_logged(log, 0, figures)


@pytest.mark.parametrize("set_to_none", [True, False])
def test_accumulated_batches_count_as_one(log, set_to_none):
    model, figures = mlp(), {}
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    log.watch(model, every=2)
    for step in range(5):
        batch = torch.randn(12, 4)
        figures[step] = expected(model, batch)
        for part in batch.chunk(3):
            (square(model(part)) / 3).backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none)
    assert log.steps == [0, 2, 4]
    for step in log.steps:
        assert_logged(log, step, figures[step])


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("set_to_none", [True, False])
def test_gradients_are_unscaled_and_an_overflow_delays_the_log(log, fused, set_to_none):
    model, figures = mlp(), {}
    optimizer = torch.optim.SGD(model.parameters(), 0.1, fused=fused)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**20)
    log.watch(model, every=3)
    for step in range(8):
        batch = torch.randn(5, 4)
        figures[step] = expected(model, batch)
        loss = square(model(batch)) * (1e38 if step in (0, 3, 4, 7) else 1)
        optimizer.zero_grad(set_to_none)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    log.watches[0].remove()
    assert log.steps == [1, 5, 6]
    for step in log.steps:
        assert_logged(log, step, figures[step])


def test_gradients_are_those_after_clipping(log):
    model = mlp()
    log.watch(model)
    (1000 * square(model(torch.randn(5, 4)))).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    torch.optim.SGD(model.parameters(), 0.1).step()
    assert np.linalg.norm(list(log.at(0, "grad_norm").values())) == pytest.approx(0.5)


@pytest.mark.parametrize("make", [torch.optim.SGD, torch.optim.LBFGS])
def test_a_closure_is_measured_at_its_first_call(log, make):
    model, batch = mlp(), torch.randn(5, 4)
    optimizer = make(model.parameters(), 0.1)

    def closure():
        optimizer.zero_grad()
        loss = square(model(batch))
        loss.backward()
        return loss

    log.watch(model, every=2)
    for step in range(3):
        figures, old = expected(model, batch), model[0].weight.detach().clone()
        assert (
            optimizer.step(closure=closure) > 0 if step else optimizer.step(closure) > 0
        )
    assert log.steps == [0, 2]
    assert log.at(2)["update_ratio/0.weight"] == pytest.approx(
        norm(model[0].weight - old) / norm(old)
    )
    assert_logged(log, 2, figures | log.at(2, "update_ratio"))


@pytest.mark.parametrize("through_data", [False, True])
def test_a_loop_without_an_optimizer(log, through_data):
    model, figures = mlp(), {}
    with log.watch(model, every=2):
        for step in range(5):
            batch = torch.randn(6, 4)
            figures[step] = expected(model, batch)
            model.zero_grad()
            for part in batch.chunk(2):
                (square(model(part)) / 2).backward()
            with torch.no_grad():
                for weight in model.parameters():
                    (weight.data if through_data else weight).sub_(0.1 * weight.grad)
    assert log.steps == [0, 2, 4]
    for step in log.steps:
        assert_logged(log, step, figures[step])


@pytest.mark.parametrize("watched", ["both", "critic"])
def test_the_optimizers_of_a_gan_share_a_step(log, watched):
    maker, critic = nn.Linear(2, 4), mlp()
    optimizers = [torch.optim.Adam(it.parameters()) for it in (critic, maker)]
    parts = (
        {"critic": critic, "maker": maker} if watched == "both" else {"critic": critic}
    )
    model, figures = nn.ModuleDict(parts), defaultdict(dict)
    log.watch(model, every=2)
    for step in range(5):
        fake = maker(torch.randn(5, 2))
        optimizers[0].zero_grad()
        scores = critic(fake.detach()), critic(torch.randn(5, 4))
        (scores[0] - scores[1]).mean().backward()
        figures[step]["activation_norm/critic"] = norm(*scores)
        figures[step]["grad_norm/critic.0.weight"] = norm(critic[0].weight.grad)
        optimizers[0].step()
        optimizers[1].zero_grad()
        critic(fake).mean().backward()
        if watched == "both":
            figures[step]["activation_norm/maker"] = norm(fake)
            figures[step]["grad_norm/maker.weight"] = norm(maker.weight.grad)
        optimizers[1].step()
    assert log.steps == [0, 2, 4]
    for step in log.steps:
        assert {tag: log.at(step)[tag] for tag in figures[step]} == pytest.approx(
            figures[step]
        )


def test_an_optimizer_that_calls_its_base_class_steps_once(log):
    class Child(torch.optim.SGD):
        def step(self, closure=None):
            return super().step(closure)

    model = mlp()
    torch.optim.SGD(model.parameters(), 0.1)
    optimizer = Child(model.parameters(), 0.1)
    log.watch(model, every=1)
    for _ in range(3):
        train(model, optimizer, torch.randn(5, 4))
    assert log.steps == [0, 1, 2]


def test_a_resumed_job_goes_on_at_its_step(log):
    model = mlp()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    log.watch(model, every=4, step=lambda: step)
    for step in range(250, 258):
        train(model, optimizer, torch.randn(5, 4))
    assert list(log.scalars["activation_norm/0"]) == log.steps == [250, 252, 256]


@pytest.mark.parametrize(
    ("dtype", "size"), [(torch.float16, 2e4), (torch.bfloat16, 1e30)]
)
def test_a_norm_does_not_overflow(log, dtype, size):
    model = nn.Sequential(nn.Linear(1, 100, bias=False)).to(dtype)
    nn.init.constant_(model[0].weight, size)
    batch, total = torch.ones(4, 1, dtype=dtype), lambda output: output.float().sum()
    figures = expected(model, batch, loss=total)
    log.watch(model)
    train(model, torch.optim.SGD(model.parameters(), 0.1), batch, total)
    assert_logged(log, 0, figures)


def test_the_update_of_a_large_model_is_estimated_from_a_sample(log, monkeypatch):
    monkeypatch.setattr("scopeboard._watch.update._MAX_COPY", 1000)
    model, batch = nn.Sequential(nn.Linear(1024, 1024)), torch.randn(64, 1024)
    figures = expected(model, batch)
    log.watch(model)
    train(model, torch.optim.SGD(model.parameters(), 0.1), batch)
    assert_logged(log, 0, figures, rel=0.01)


class Rectified(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.relu = nn.Conv1d(2, 8, 1), nn.ReLU(inplace=True)
        self.hidden, self.head = nn.Linear(8, 10), nn.Linear(10, 2)
        with torch.no_grad():
            self.conv.bias.copy_(torch.tensor([-99.0] * 2 + [1] * 6))
            self.hidden.bias.copy_(torch.tensor([-99.0] * 3 + [9] * 7))

    def forward(self, x):
        return self.head(F.relu(self.hidden(self.relu(self.conv(x)).transpose(1, 2))))


def test_dead_units_behind_modules_and_functions(log):
    model = Rectified()
    log.watch(model)
    train(model, torch.optim.SGD(model.parameters(), 0.1), torch.randn(16, 2, 5))
    assert log.at(0, "dead_units") == {
        "dead_units/relu": 2 / 8,
        "dead_units/hidden": 3 / 10,
    }


def test_histograms_hold_the_values_before_the_step(log):
    model, batch = mlp(), torch.randn(5, 4)
    old, hidden = model[0].weight.detach().clone(), model[0](batch).detach()
    log.watch(model, histograms=True)
    train(model, torch.optim.SGD(model.parameters(), 0.1), batch)
    assert torch.equal(log.histograms["weights/0.weight"][0], old.flatten())
    assert torch.equal(
        log.histograms["gradients/0.weight"][0], model[0].weight.grad.flatten()
    )
    assert torch.equal(log.histograms["activations/0"][0], hidden.flatten())


@pytest.mark.parametrize(
    "watched", ["wrapper", "inside the wrapper", "compiled in place"]
)
def test_a_compiled_model_is_measured_and_compiled_once(log, watched):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = mlp()

        def forward(self, x):
            return self.body(x) + 1

    graphs, model, figures = [], Net(), {}
    torch.compiler.reset()
    options = {"backend": lambda graph, _: graphs.append(graph) or graph}
    if watched == "compiled in place":
        model.compile(**options)
    compiled = (
        model if watched == "compiled in place" else torch.compile(model, **options)
    )
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    log.watch(compiled if watched == "wrapper" else model, every=2)
    for step in range(7):
        batch = torch.randn(5, 4)
        figures[step] = expected(model, batch)
        train(compiled, optimizer, batch)
    assert len(graphs) == 1
    assert log.steps == [0, 2, 4, 6]
    for step in log.steps[watched != "wrapper" :]:
        assert_logged(log, step, figures[step])


@pytest.mark.parametrize("how", ["left_out", "detached", "frozen"])
def test_a_weight_that_is_meant_to_train_and_does_not_has_no_update(
    tmp_path, board, how
):
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    model.mask_token = nn.Parameter(torch.ones(2))
    if how == "detached":
        model[0].register_forward_hook(lambda _, __, output: output.detach())
    model[0].requires_grad_(how != "frozen")
    trained = model[1] if how == "left_out" else model
    optimizer = torch.optim.SGD(trained.parameters(), 0.1)
    model.forward = lambda x: model[1](model[0](x))
    with SummaryWriter(tmp_path) as writer:
        writer.watch(model, every=1)
        for _ in range(3):
            optimizer.zero_grad()
            model(torch.ones(1, 2)).sum().backward()
            optimizer.step()
    rows = [row.split(",") for row in board("export", tmp_path).splitlines()]
    zeros = {
        (tag, step)
        for _, tag, step, _, value, _ in rows
        if tag.startswith("update_ratio") and float(value) == 0
    }
    left_out = [] if how == "frozen" else ["0.weight", "0.bias"]
    assert zeros == {(f"update_ratio/{it}", step) for it in left_out for step in "12"}
