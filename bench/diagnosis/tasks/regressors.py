"""Regression on the outputs of a random network, with noise."""

import math

import torch
from torch import Tensor, nn

from plan import Plan
from tasks.task import EXAMPLES, Quantities, Splits, Task, perceptron, split


class Scale(nn.Module):
    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs * self.factor


def examples(noise: float, unit: float) -> Splits:
    inputs = torch.randn(EXAMPLES, 10)
    clean = torch.tanh(inputs @ torch.randn(10, 4) / 5) @ torch.randn(4)
    clean = (clean - clean.mean()) / clean.std()
    return split(inputs, unit * (clean + noise * torch.randn(EXAMPLES)))


def regression(plan: Plan) -> Task:
    noise = 0.03 + 0.5 * float(torch.rand(())) ** 2
    # Only Adam's steps are the same in any unit.
    unit = [0.05, 1.0, 1.0, 40.0][plan.seed % 4] if plan.optimizer == "adamw" else 1.0
    data = examples(noise, unit)
    variance = float(data.probe[1].var())

    def quantities(outputs: Tensor, targets: Tensor) -> Quantities:
        errors = outputs.squeeze(-1) - targets
        loss = errors.square().mean()
        return {
            "loss": loss,
            "rmse": loss.sqrt(),
            "mae": errors.abs().mean(),
            "r2": 1 - loss / variance,
        }

    model = perceptron(10, plan.width, 1)
    model.add_module("unit", Scale(unit))
    baseline = (noise * unit) ** 2
    difficulty = data.train[1].abs()
    return Task(model, data, quantities, "loss", variance, baseline, None, difficulty)


def density_quantities(outputs: Tensor, targets: Tensor) -> Quantities:
    mean, log_deviation = outputs.unbind(-1)
    errors = mean - targets
    loss = (log_deviation + (errors / log_deviation.exp()).square() / 2).mean()
    return {"loss": loss, "likelihood": -loss, "rmse": errors.square().mean().sqrt()}


def density(plan: Plan) -> Task:
    """Predicts a Gaussian. The loss crosses zero as the model learns."""
    noise = 0.15 + 0.15 * float(torch.rand(()))
    data = examples(noise, 1.0)
    chance, baseline = math.log(data.probe[1].std()) + 0.5, math.log(noise) + 0.5
    model = perceptron(10, plan.width, 2)
    return Task(model, data, density_quantities, "loss", chance, baseline)
