"""Measures a model on data that its training neither saw nor logged."""

import math

import torch
from torch import Tensor, nn

from labels import Measurements
from tasks.task import PROBE, Batch, Quantities, Task


def skill(value: float, chance: float, baseline: float) -> float:
    """A loss that overflows counts as far below chance."""
    scaled = (value - chance) / (baseline - chance)
    return round(max(scaled, -1e9), 3) if math.isfinite(scaled) else -1e9


def has_finite_weights(model: nn.Module) -> bool:
    return all(weight.isfinite().all() for weight in model.parameters())


def evaluate(task: Task, batch: Batch) -> Quantities:
    """Leaves the model's mode and the random generator as they were."""
    was_training = task.model.training
    with torch.no_grad(), torch.random.fork_rng([]):
        quantities = task.quantities(task.model.eval()(batch[0]), batch[1])
    task.model.train(was_training)
    return quantities


class Probe:
    def __init__(self, task: Task, train: Batch) -> None:
        self.task = task
        self.train = (train[0][:PROBE], train[1][:PROBE])
        self.measured = Measurements()
        self.first_weights = {
            name: weight.detach().clone()
            for name, weight in task.model.named_parameters()
            if weight.requires_grad and weight.dim() > 1
        }

    def measure(self) -> None:
        task, measured = self.task, self.measured
        held_out, train = evaluate(task, task.data.probe), evaluate(task, self.train)
        scale = task.chance, task.baseline
        measured.held_out_skill.append(skill(float(held_out[task.judged]), *scale))
        measured.train_skill.append(skill(float(train[task.judged]), *scale))
        if task.accuracies:
            accuracy = float(held_out["accuracy"])
            measured.accuracy_skill.append(skill(accuracy, *task.accuracies))
        measured.is_finite = has_finite_weights(task.model)

    @torch.no_grad()
    def measure_layers(self) -> None:
        """For a model that is a sequence of layers."""
        model, measured = self.task.model, self.measured
        for name, first in self.first_weights.items():
            layer, last = name.removesuffix(".weight"), model.get_parameter(name)
            measured.weight_growth[layer] = round(float(last.norm() / first.norm()), 3)
            if torch.equal(first, last):
                measured.unchanged_layers.append(layer)
        values: Tensor = self.task.data.probe[0]
        for name, module in model.named_children():
            values = module(values)
            if isinstance(module, nn.ReLU):
                dead = (values.amax(0) <= 0).float().mean()
                measured.dead_share[name] = round(float(dead), 3)
