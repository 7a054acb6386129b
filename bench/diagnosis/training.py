"""What the trainers share: the batches, the optimizer and the faults of a plan."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer, RMSprop
from torch.optim.lr_scheduler import LambdaLR

from labels import Measurements
from plan import Plan
from probe import Probe
from schedules import rate_factor
from tasks import TASKS
from tasks.task import Batch, Quantities

PROBES = 15


class Killed(Exception):
    """Ends a training between two steps, so that its trainer logs no summary."""


def make_optimizer(plan: Plan, weights: Iterable[Any]) -> Optimizer:
    rate, decay = plan.rate, plan.weight_decay
    if plan.optimizer == "sgd":
        return SGD(weights, rate, momentum=0.9, weight_decay=decay)
    if plan.optimizer == "rmsprop":
        return RMSprop(weights, rate, alpha=0.9, weight_decay=decay)
    return AdamW(weights, rate, weight_decay=decay, fused=True)


class Training:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.task = plan, TASKS[plan.task](plan)
        self.model = self.task.model
        self.step = 0
        self.inputs, self.targets = self.training_set()
        self.pretrain()
        self.break_layer()
        self.optimizer = make_optimizer(plan, self.weight_groups())
        self.scheduler = LambdaLR(self.optimizer, lambda step: rate_factor(plan, step))
        self.probe = Probe(self.task, (self.inputs, self.targets))
        self.probe.measure()

    def training_set(self) -> Batch:
        inputs, targets = self.task.data.train
        if self.plan.curriculum_stages and self.task.difficulty is not None:
            order = self.task.difficulty.argsort()
            return inputs[order], targets[order]
        size = min(self.plan.train_size, len(inputs))
        wrong, targets = int(self.plan.label_noise * size), targets.clone()
        targets[:wrong] = targets[torch.randint(len(targets), (wrong,))]
        return inputs[:size], targets[:size]

    def pretrain(self) -> None:
        inputs, targets = self.task.data.source
        optimizer = AdamW(self.model.parameters(), 0.01, fused=True)
        for step in range(self.plan.pretrain_steps):
            optimizer.param_groups[0]["lr"] = 0.01 * (
                1 - step / self.plan.pretrain_steps
            )
            rows = torch.randint(len(inputs), (48,))
            outputs = self.model(inputs[rows])
            torch.autograd.backward(
                self.task.quantities(outputs, targets[rows])["loss"]
            )
            optimizer.step()
            optimizer.zero_grad()
        if self.plan.freezes_body:
            for weight in list(self.model.parameters())[:-2]:
                weight.requires_grad_(False)

    def faulty_layer(self) -> nn.Module:
        return self.model.get_submodule(["fc1", "fc2"][self.plan.seed % 2])

    def break_layer(self) -> None:
        if self.plan.fault == "bias_negative":
            bias = self.faulty_layer().get_parameter("bias")
            nn.init.constant_(bias, -self.plan.strength)
        if self.plan.fault == "layer_detached":
            self.faulty_layer().register_forward_hook(lambda _, __, out: out.detach())

    def weight_groups(self) -> list[dict[str, Any]]:
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        if self.plan.fault not in ("layer_left_out", "layer_rate"):
            return [{"params": weights}]
        own = list(self.faulty_layer().parameters())
        others = [weight for weight in weights if weight not in set(own)]
        if self.plan.fault == "layer_left_out":
            return [{"params": others}]
        rate = self.plan.rate * self.plan.strength
        return [{"params": others}, {"params": own, "lr": rate}]

    def batch(self) -> Batch:
        """Draws with replacement, from the easiest examples in a curriculum."""
        plan, available = self.plan, len(self.inputs)
        if stages := plan.curriculum_stages:
            stage = min(self.step * stages // plan.steps + 1, stages)
            available = available * stage**2 // stages**2
        rows = torch.randint(available, (plan.batch_size,))
        inputs, targets = self.inputs[rows], self.targets[rows]
        if plan.suffers("nan_input", self.step):
            inputs[0, 0] = torch.nan
        if plan.suffers("inputs_scaled", self.step):
            inputs = inputs * plan.strength
        if plan.suffers("inputs_noisy", self.step):
            inputs = inputs + plan.strength * torch.randn_like(inputs)
        if plan.suffers("inputs_blank", self.step):
            inputs = torch.zeros_like(inputs)
        if plan.suffers("targets_shuffled", self.step):
            targets = self.targets[torch.randint(available, (plan.batch_size,))]
        return inputs, targets

    def objective(self, quantities: Quantities) -> Tensor:
        loss = quantities["loss"]
        if self.plan.suffers("sign_flipped", self.step):
            # The same value, with the opposite gradient.
            return 2 * loss.detach() - loss
        return loss

    def named(self, quantities: Quantities) -> dict[str, float]:
        return {name: quantities[key].item() for key, name in self.plan.names.items()}

    def end_step(self) -> None:
        self.step += 1
        if self.plan.suffers("layer_grows", self.step):
            steps = self.plan.steps * (1 - self.plan.onset)
            weight = self.faulty_layer().get_parameter("weight")
            weight.detach().mul_(self.plan.strength ** (1 / steps))
        if self.step % (self.plan.steps // PROBES) == 0:
            self.probe.measure()
        if self.plan.suffers("killed", self.step):
            self.probe.measured.was_interrupted = True
            raise Killed

    def measurements(self) -> Measurements:
        self.probe.measure()
        if self.plan.watched:
            self.probe.measure_layers()
        return self.probe.measured
