"""A watched training is the same training."""

import copy
import gc
import io
import math
import random
import weakref

import pytest
import torch
from torch import nn
from torch.optim import optimizer as optimizers
from torch.utils.checkpoint import checkpoint


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Linear(4, 8), nn.BatchNorm1d(5), nn.ReLU(inplace=True)
        )
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.head = nn.utils.spectral_norm(nn.Linear(8, 3))
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        x = self.stem(x) * (1 + random.random() / self.calls)
        return self.head(checkpoint(self.layer, x, use_reentrant=self.calls % 2 == 0))


def train(model, optimizer=None):
    optimizer = optimizer or torch.optim.SGD(model.parameters(), 0.1)
    model(torch.randn(6, 5, 4)).square().mean().backward()
    optimizer.step()


@pytest.mark.filterwarnings("ignore:None of the inputs")
@pytest.mark.parametrize("failure", [None, "gradient", "output"])
@pytest.mark.parametrize("autocast", [False, True])
def test_results_are_equal_bit_for_bit(log, failure, autocast):
    def results(watch):
        torch.manual_seed(1)
        random.seed(1)
        model, found = Net(), []
        optimizer = torch.optim.AdamW(model.parameters())
        if watch:
            log.watch(model, every=2, histograms=True)
        for step in range(6):
            with torch.no_grad():
                found.append(model.eval()(torch.randn(6, 5, 4)))
            batch, fails = torch.randn(6, 5, 4), step == 3
            if fails and failure == "output":
                batch[0, 0, 0] = math.nan
            with torch.autocast("cpu", enabled=autocast):
                loss = model.train()(batch).square().mean()
            optimizer.zero_grad()
            (loss * (1e38 if fails and failure == "gradient" else 1) ** 2).backward()
            if not fails:
                optimizer.step()
            found.append(loss)
        found += [
            *model.state_dict().values(),
            torch.rand(3),
            torch.tensor(random.random()),
        ]
        return [it.detach().double().numpy().tobytes() for it in found]

    assert results(watch=True) == results(watch=False)
    assert log.steps[:2] == [0, 2]
    assert (log.culprit is None) == (failure is None)


def hooks(model):
    tables = [
        it
        for module in model.modules()
        for name, it in vars(module).items()
        if "hooks" in name
    ]
    tables += [
        optimizers._global_optimizer_pre_hooks,
        optimizers._global_optimizer_post_hooks,
    ]
    return [
        (len(table), list(vars(table))) for table in tables if isinstance(table, dict)
    ]


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_removing_leaves_no_hook(log, steps):
    model = Net()
    before = hooks(model)
    with log.watch(model, every=2), log.watch(model.stem, every=3, step=lambda: 99):
        for _ in range(steps):
            train(model)
        pending = model(torch.randn(6, 5, 4)).sum()
    assert hooks(model) == before
    (pending * math.nan).backward()
    assert log.culprit is None


def test_between_logged_steps_only_the_model_has_hooks(log):
    model = Net()
    log.watch(model)
    train(model)
    assert [name for name, it in model.named_modules() if it._forward_hooks] == [""]


def test_copies_of_the_model_are_not_watched(log):
    model, file = nn.Sequential(nn.Linear(4, 2), nn.ReLU()), io.BytesIO()
    model.register_forward_hook(print)
    before = hooks(model)[:-2]
    log.watch(model)
    torch.save(model, file)
    assert b"scopeboard" not in file.getvalue()
    file.seek(0)
    for twin in copy.deepcopy(model), torch.load(file, weights_only=False):
        assert hooks(twin)[:-2] == before
        train(twin)
    assert log.steps == []


def test_a_watched_model_can_be_collected(log):
    model = Net()
    before = hooks(nn.Identity())
    log.watch(model)
    train(model)
    model(torch.randn(6, 5, 4))
    references = [weakref.ref(model), weakref.ref(model.stem[0].weight)]
    del model
    gc.collect()
    gc.collect()
    assert [reference() for reference in references] == [None, None]
    assert hooks(nn.Identity()) == before


def test_an_error_in_watch_stops_neither_the_training_nor_other_watches(log, recwarn):
    model = Net()
    before = hooks(model)
    log.watch(model, step=lambda: 0 if model.head.bias.grad is None else 1 / 0)
    with log.watch(model, every=1):
        train(model)
        train(model)
    assert "ZeroDivisionError" in str(recwarn.pop(RuntimeWarning).message)
    assert log.steps == [0, 1]
    assert hooks(model) == before


def test_a_watch_can_end_inside_a_step(log):
    model = Net()
    before = hooks(model)
    first = log.watch(model)
    with log.watch(model, every=1, step=lambda: first.remove() or 1):
        torch.optim.SGD(model.parameters(), 0.1).step()
    assert log.steps == [1]
    assert hooks(model) == before


def test_a_rank_that_does_not_write_gets_no_hook(log):
    model, log._enabled = Net(), False
    before = hooks(model)
    log.watch(model)
    assert hooks(model) == before


def test_a_lazy_layer(log):
    model = nn.Sequential(nn.LazyLinear(3), nn.Linear(3, 2))
    log.watch(model)
    train(model)
    assert {"activation_norm/0", "grad_norm/0.weight", "grad_norm/1.weight"} < log.at(
        0
    ).keys()


@pytest.mark.parametrize(
    ("options", "error"),
    [({"every": 0}, ValueError), ({"every": 0.5}, TypeError), ({"step": 3}, TypeError)],
)
def test_a_wrong_argument_is_named(log, options, error):
    with pytest.raises(error, match=next(iter(options))):
        log.watch(Net(), **options)
    with pytest.raises(TypeError, match="model"):
        log.watch(print)


def test_like_blocks_share_their_compiled_code(log):
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(4, 4)

        def forward(self, x):
            return self.layer(x) + x

    torch.compiler.reset()
    graphs, model = [], nn.Sequential(nn.Linear(4, 4), *(Block() for _ in range(4)))
    options = {"backend": lambda graph, _: graphs.append(graph) or graph}
    log.watch(model, every=2)
    for block in model[1:]:
        block.compile(**options)
    for _ in range(5):
        train(model)
    assert len(graphs) == 1
    assert list(log.scalars["activation_norm/4.layer"]) == [0, 2, 4]
