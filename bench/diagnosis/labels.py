"""Says what happened to a model, from measurements alone. README.md has the rules."""

from dataclasses import dataclass, field
from itertools import accumulate
from statistics import median

USEFUL = 0.6
USELESS = 0.15
PRETRAINED = 0.5
LOST = 0.3
KEPT = 0.1
KEPT_IF_SAMPLED = 0.15
SETBACK = 0.5
ACCURACY_LOST = 0.05
DEAD, MOSTLY_DEAD = 0.9, 0.6
EXPLODED, GROWN = 100, 20


@dataclass
class Measurements:
    """A skill is 0 at chance and 1 at the baseline. Lists are in order of time."""

    held_out_skill: list[float] = field(default_factory=list)
    train_skill: list[float] = field(default_factory=list)
    accuracy_skill: list[float] = field(default_factory=list)
    is_sampled: bool = False
    is_finite: bool = True
    was_interrupted: bool = False
    # By layer. These are measured only where `watch` could have shown them.
    dead_share: dict[str, float] = field(default_factory=dict)
    weight_growth: dict[str, float] = field(default_factory=dict)
    unchanged_layers: list[str] = field(default_factory=list)


@dataclass
class Label:
    verdict: str
    kind: str
    layers: list[str] = field(default_factory=list)


def label(measured: Measurements) -> Label:
    if not measured.is_finite:
        return Label("failed", "non_finite")
    if measured.was_interrupted:
        return Label("failed", "unfinished")
    if faulty := faulty_layers(measured):
        return faulty
    skill = measured.held_out_skill
    is_bad = skill[-1] <= USELESS or max(skill) - skill[-1] >= LOST
    if is_bad and not keeps_accuracy(measured):
        return Label("failed", failure(measured))
    verdict = "healthy" if is_healthy(measured) else "unclear"
    return Label(verdict, verdict)


def faulty_layers(measured: Measurements) -> Label | None:
    growth = measured.weight_growth
    if not growth:
        return None
    limit = max(EXPLODED, 10 * median(growth.values()))
    if layers := [name for name in growth if growth[name] >= limit]:
        return Label("failed", "exploding_layer", layers)
    if layers := [name for name, dead in measured.dead_share.items() if dead >= DEAD]:
        return Label("failed", "dead_layer", layers)
    if 0 < len(measured.unchanged_layers) < len(growth):
        return Label("failed", "frozen_layer", measured.unchanged_layers)
    return None


def keeps_accuracy(measured: Measurements) -> bool:
    """Whether a classifier is only overconfident."""
    skill = measured.accuracy_skill
    return bool(skill) and skill[-1] >= max(USEFUL, max(skill) - ACCURACY_LOST)


def failure(measured: Measurements) -> str:
    skill, train = measured.held_out_skill, measured.train_skill
    first, best, last = skill[0], max(skill), skill[-1]
    if train and train[-1] >= max(USEFUL, train[skill.index(best)]):
        return "overfitting"
    if first >= PRETRAINED:
        return "wrecked"
    if last <= min(first, 0) - SETBACK:
        return "diverged"
    return "collapsed" if best >= LOST and best - last >= LOST else "no_progress"


def is_healthy(measured: Measurements) -> bool:
    skill = measured.held_out_skill
    setbacks = [
        best - now for best, now in zip(accumulate(skill, max), skill, strict=True)
    ]
    if measured.is_sampled:
        return skill[-1] >= USEFUL and setbacks[-1] <= KEPT_IF_SAMPLED
    return (
        skill[-1] >= USEFUL
        and setbacks[-1] <= KEPT
        and max(setbacks) < SETBACK
        and all(dead < MOSTLY_DEAD for dead in measured.dead_share.values())
        and all(growth < GROWN for growth in measured.weight_growth.values())
    )
