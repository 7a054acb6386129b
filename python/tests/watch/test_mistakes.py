import warnings

import pytest
import torch
from torch import nn

import scopeboard


def train(model, parameters, steps):
    optimizer = torch.optim.SGD(parameters, 0.01)
    for _ in range(steps):
        model(torch.ones(1, 2)).sum().backward()
        optimizer.step()


def logged_steps(folder):
    return list(scopeboard.read(folder).scalars(tags="grad_norm/weight")["step"])


def test_watching_a_model_again_logs_each_point_once(tmp_path):
    model = nn.Linear(2, 1)
    with scopeboard.SummaryWriter(tmp_path) as writer, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        writer.watch(model, every=1)
        writer.watch(model, every=2)
        train(model, model.parameters(), 3)
    assert logged_steps(tmp_path) == [0, 2]


def test_two_models_with_the_same_names_do_not_mix(tmp_path):
    first, second = nn.Linear(2, 1), nn.Linear(2, 1)
    with scopeboard.SummaryWriter(tmp_path) as writer:
        writer.watch(first, every=1)
        with pytest.warns(RuntimeWarning, match="ModuleDict"):
            writer.watch(second, every=1)
        for model in first, second:
            train(model, model.parameters(), 2)
    assert logged_steps(tmp_path) == [0, 1]


def test_an_optimizer_of_another_model_gives_one_warning(tmp_path):
    model = nn.Linear(2, 1)
    with scopeboard.SummaryWriter(tmp_path) as writer:
        writer.watch(model)
        with pytest.warns(RuntimeWarning, match="another model") as caught:
            train(model, nn.Linear(2, 1).parameters(), 60)
    assert len(caught) == 1
