"""A model, its data, and the losses that it is judged against."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

Batch = tuple[Tensor, Tensor]
Quantities = dict[str, Tensor]

VALIDATION, PROBE, SOURCE, TRAIN = 256, 512, 2048, 4096
EXAMPLES = VALIDATION + PROBE + SOURCE + TRAIN


@dataclass
class Splits:
    validation: Batch
    # For the label. The training never sees these examples, nor logs them.
    probe: Batch
    # For pretraining.
    source: Batch
    train: Batch


@dataclass
class Task:
    model: nn.Module
    data: Splits
    # From outputs and targets. `loss` is minimised.
    quantities: Callable[[Tensor, Tensor], Quantities]
    # The quantity that gives the skill, with its value by chance and for the baseline.
    judged: str
    chance: float
    baseline: float
    # The same two for a classifier's accuracy.
    accuracies: tuple[float, float] | None = None
    # Of each training example, for a curriculum.
    difficulty: Tensor | None = None


def split(inputs: Tensor, targets: Tensor) -> Splits:
    sizes = [VALIDATION, PROBE, SOURCE, TRAIN]
    parts = inputs.split_with_sizes(sizes), targets.split_with_sizes(sizes)
    return Splits(*zip(*parts, strict=True))


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        fc1=nn.Linear(inputs, width),
        act1=nn.ReLU(),
        fc2=nn.Linear(width, width),
        act2=nn.ReLU(),
        head=nn.Linear(width, outputs),
    )
    return nn.Sequential(layers)
