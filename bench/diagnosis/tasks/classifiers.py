"""Classifiers of scikit-learn's digits and of generated points."""

import math
from dataclasses import replace
from functools import cache

import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from plan import Plan
from tasks.task import (
    EXAMPLES,
    TRAIN,
    VALIDATION,
    Batch,
    Quantities,
    Splits,
    Task,
    perceptron,
    split,
)


def quantities(logits: Tensor, targets: Tensor) -> Quantities:
    accuracy = (logits.argmax(-1) == targets).float().mean()
    return {
        "loss": functional.cross_entropy(logits, targets),
        "accuracy": accuracy,
        "percent": 100 * accuracy,
        "error": 1 - accuracy,
    }


def classifier(model: nn.Module, data: Splits, probe_logits: Tensor) -> Task:
    """`probe_logits` are the baseline's."""
    classes = probe_logits.shape[1]
    best = quantities(probe_logits, data.probe[1])
    accuracies = (1 / classes, float(best["accuracy"]))
    chance, baseline = math.log(classes), float(best["loss"])
    return Task(model, data, quantities, "loss", chance, baseline, accuracies)


@cache
def digit_images() -> Batch:
    images, targets = load_digits(return_X_y=True)
    return torch.tensor(images).float() / 8 - 0.6, torch.tensor(targets)


def digits(plan: Plan) -> Task:
    images, targets = digit_images()
    validation, probe, train = (
        (images[rows], targets[rows])
        for rows in torch.randperm(len(images)).tensor_split([VALIDATION, 700])
    )
    baseline = LogisticRegression(tol=1e-3).fit(train[0].numpy(), train[1].numpy())
    logits = torch.tensor(baseline.decision_function(probe[0].numpy()))
    data = Splits(validation, probe, source=train, train=train)
    return classifier(perceptron(64, plan.width, 10), data, logits)


def convolution(plan: Plan) -> Task:
    model = nn.Sequential(
        nn.Unflatten(1, (1, 8, 8)),
        nn.Conv2d(1, 6, 3),
        nn.BatchNorm2d(6),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(6 * 36, 10),
    )
    return replace(digits(plan), model=model)


def clusters(plan: Plan) -> Task:
    """Overlapping Gaussians, so the best loss may be far from zero."""
    classes = int(torch.randint(3, 9, ()))
    centres = torch.randn(classes, 12) * (0.6 + 0.5 * torch.rand(()))
    targets = torch.randint(classes, (EXAMPLES,))
    data = split(centres[targets] + torch.randn(EXAMPLES, 12), targets)
    probe, train = (
        -torch.cdist(x, centres).square() / 2 for x, _ in (data.probe, data.train)
    )
    task = classifier(perceptron(12, plan.width, classes), data, probe)
    difficulty = functional.cross_entropy(train, data.train[1], reduction="none")
    return replace(task, difficulty=difficulty)


def binary_quantities(logits: Tensor, targets: Tensor) -> Quantities:
    logits = logits.squeeze(-1)
    guesses = (logits > 0).float()
    return {
        "loss": functional.binary_cross_entropy_with_logits(logits, targets),
        "accuracy": (guesses == targets).float().mean(),
        "f1": 2 * (guesses * targets).sum() / (guesses + targets).sum().clamp(min=1),
    }


def binary(plan: Plan) -> Task:
    inputs = torch.randn(EXAMPLES, 16)
    weights = functional.normalize(torch.randn(16), dim=0) * (2.5 + 6 * torch.rand(()))
    data = split(inputs, torch.bernoulli(torch.sigmoid(inputs @ weights)))
    best = binary_quantities(data.probe[0] @ weights, data.probe[1])
    return Task(
        perceptron(16, plan.width, 1),
        data,
        binary_quantities,
        "loss",
        chance=math.log(2),
        baseline=float(best["loss"]),
        accuracies=(0.5, float(best["accuracy"])),
        difficulty=-(inputs[-TRAIN:] @ weights).abs(),
    )


def bandit_quantities(logits: Tensor, rewards: Tensor) -> Quantities:
    """REINFORCE: only the reward of the action taken reaches the loss."""
    log_policy = logits.log_softmax(-1)
    gumbel = -torch.empty_like(logits).exponential_().log()
    action = (log_policy + gumbel).argmax(-1, keepdim=True)
    reward = rewards.gather(-1, action)
    return {
        "loss": -((reward - reward.mean()) * log_policy.gather(-1, action)).mean(),
        "reward": reward.mean(),
        "expected_reward": (log_policy.exp() * rewards).sum(-1).mean(),
        "entropy": -(log_policy.exp() * log_policy).sum(-1).mean(),
    }


def bandit(plan: Plan) -> Task:
    contexts = torch.randn(EXAMPLES, 6)
    offset = torch.tensor([-8.0, 0.0, 3.0])[plan.seed % 3]
    data = split(contexts, contexts @ torch.randn(6, 4) + offset)
    rewards = data.probe[1]
    chance, best = float(rewards.mean()), float(rewards.amax(1).mean())
    model = perceptron(6, plan.width, 4)
    return Task(model, data, bandit_quantities, "expected_reward", chance, best)
