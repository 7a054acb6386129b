"""A training loop that is written out, and logs with `SummaryWriter`."""

import json
import math
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from labels import Measurements
from plan import Plan
from probe import evaluate
from training import Killed, Training


class Log(ExitStack):
    """Writers by folder, since some scripts give each data split its own."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan = plan
        self.writers: dict[str, Any] = {}
        Path(plan.folder).mkdir()
        if plan.declares_steps:
            Path(plan.folder, "config.json").write_text(json.dumps(plan.settings()))

    def writer(self, template: str) -> Any:
        folder = template.rpartition(":")[0]
        if folder not in self.writers:
            kind: Any = SummaryWriter
            if self.plan.watched:
                import scopeboard

                kind = scopeboard.SummaryWriter
            path = str(Path(self.plan.folder, folder))
            self.writers[folder] = self.enter_context(kind(path))
        return self.writers[folder]

    def add(self, template: str, values: dict[str, float], step: int) -> None:
        if self.plan.interval == "epoch" and not self.plan.watched:
            step //= self.plan.epoch_steps
        for name, value in values.items():
            tag = template.rpartition(":")[2].format(name)
            self.writer(template).add_scalar(tag, value, step)


def optimize(training: Training) -> tuple[dict[str, float], dict[str, float]]:
    """Takes one step. Returns the named quantities, and the optimizer's figures."""
    inputs, targets = training.batch()
    quantities = training.task.quantities(training.model(inputs), targets)
    training.model.zero_grad()
    torch.autograd.backward(training.objective(quantities))
    plan, extras = training.plan, {}
    if plan.clip or plan.logs_extras:
        weights = list(training.model.parameters())
        norm = torch.nn.utils.get_total_norm(
            [weight.grad for weight in weights if weight.grad is not None]
        )
        if plan.clip:
            torch.nn.utils.clip_grads_with_norm_(weights, plan.clip, norm)
        rate = float(training.scheduler.get_last_lr()[0])
        extras = {"grad_norm": float(norm), "lr": rate}
    training.optimizer.step()
    training.scheduler.step()
    training.end_step()
    return training.named(quantities), extras


def validate(training: Training, log: Log) -> float:
    quantities = evaluate(training.task, training.task.data.validation)
    log.add(training.plan.style[1], training.named(quantities), training.step)
    return float(quantities["loss"])


def loop(training: Training, log: Log) -> None:
    plan = training.plan
    recent: list[dict[str, float]] = []
    best, waited = math.inf, 0
    if plan.validates_first:
        validate(training, log)
    for step in range(1, plan.steps + 1):
        values, extras = optimize(training)
        recent.append(values)
        if step % plan.log_every == 0:
            if plan.logs_running_sum or plan.averages:
                count = 1 if plan.logs_running_sum else len(recent)
                values = {n: sum(each[n] for each in recent) / count for n in values}
            log.add(plan.style[0], values | extras, step)
            if not plan.logs_running_sum or step % plan.epoch_steps == 0:
                recent.clear()
        if plan.validates and step % plan.validate_every == 0:
            loss = validate(training, log)
            best, waited = (loss, 0) if loss < best else (best, waited + 1)
            if plan.patience and waited >= plan.patience:
                return


def train(plan: Plan) -> Measurements:
    training = Training(plan)
    with Log(plan) as log, suppress(Killed):
        if plan.watched:
            log.writer(plan.style[0]).watch(training.model, every=plan.validate_every)
        loop(training, log)
    return training.measurements()
