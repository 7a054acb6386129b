"""How each kind of training departs from an ordinary one.

A recipe is only an intention: `labels.py` decides what came of it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from plan import Fault, Library, Plan

Changes = Callable[[Plan, Random], dict[str, Any]]

DENSE = ("digits", "clusters", "binary", "regression")
NUMERIC = (*DENSE, "convolution", "density")
SUPERVISED = (*NUMERIC, "language", "language")
AGENTS = ("ppo-cartpole", "ppo-reach", "a2c-reach", "dqn-reach", "ppo-glide")
TRAINERS: tuple[Library, ...] = ("pytorch", "lightning", "huggingface")
LOOPS: tuple[Library, ...] = ("pytorch", "lightning")


@dataclass
class Recipe:
    name: str
    count: int
    changes: Changes
    tasks: tuple[str, ...] = SUPERVISED
    libraries: tuple[Library, ...] = TRAINERS
    only_in_test: bool = False


def fixed(**changes: Any) -> Changes:
    return lambda _, __: changes


def both(first: Changes, second: Changes) -> Changes:
    return lambda plan, rng: first(plan, rng) | second(plan, rng)


def spread(rng: Random, low: float, high: float) -> float:
    """Uniform in the logarithm, to two digits."""
    return float(f"{low * (high / low) ** rng.random():.2g}")


def rate(low: float, high: float) -> Changes:
    return lambda plan, rng: {"rate": spread(rng, plan.rate * low, plan.rate * high)}


def fault(
    name: Fault, onset: tuple[float, float], strength: tuple[float, float] = (1, 1)
) -> Changes:
    return lambda _, rng: {
        "fault": name,
        "onset": round(rng.uniform(*onset), 2),
        "strength": spread(rng, *strength),
    }


def warm_up(_: Plan, rng: Random) -> dict[str, Any]:
    return {"warm_up": rng.choice([0.1, 0.25, 0.4]), "schedule": "cosine"}


def curriculum(_: Plan, rng: Random) -> dict[str, Any]:
    return {"curriculum_stages": rng.choice([2, 3, 4]), "schedule": "constant"}


def noisy(plan: Plan, rng: Random) -> dict[str, Any]:
    return {
        "batch_size": rng.choice([2, 4, 6]),
        "rate": plan.rate / (4 if plan.optimizer == "sgd" else 1.5),
        "epoch_steps": plan.epoch_steps * 2,
        "schedule": "linear",
        "averages": False,
    }


def plateau(plan: Plan, _: Random) -> dict[str, Any]:
    return {"epochs": plan.epochs * 2, "schedule": "steps"}


def early_stopping(plan: Plan, rng: Random) -> dict[str, Any]:
    changes = {"epochs": plan.epochs * 3, "patience": rng.choice([2, 3, 5])}
    interval = "epoch" if plan.interval == "five" else plan.interval
    return changes | {"interval": interval, "validates": True, "declares_steps": True}


def fine_tune(plan: Plan, rng: Random) -> dict[str, Any]:
    return {"pretrain_steps": rng.choice([80, 120]), "epochs": min(plan.epochs, 10)}


def overfit(plan: Plan, rng: Random) -> dict[str, Any]:
    return {
        "train_size": rng.choice([24, 32] if plan.task == "gpt2" else [64, 96, 128]),
        "label_noise": 0.0 if plan.task == "gpt2" else rng.choice([0.15, 0.25]),
        "optimizer": "adamw",
        "rate": spread(rng, 0.006, 0.012),
        "schedule": "constant",
        "validates": True,
    }


def running_sum(plan: Plan, _: Random) -> dict[str, Any]:
    name = "running_loss" if plan.seed % 2 else "loss"
    return {"logs_running_sum": True, "interval": "step", "names": {"loss": name}}


USUAL = fixed()
ADAM = fixed(optimizer="adamw", rate=0.005)
WATCHED = fixed(watched=True, weight_decay=0.0)
BEFORE_AND_AFTER = fixed(validates=True, validates_first=True)
GENTLE = both(fine_tune, rate(0.01, 0.1))
ROUGH = both(fine_tune, BEFORE_AND_AFTER)
KILLED = both(fault("killed", (0.3, 0.8)), fixed(declares_steps=True))
START, EARLY, MIDDLE, LATE = (0.0, 0.0), (0.1, 0.3), (0.35, 0.65), (0.75, 0.92)
PYTORCH: tuple[Library, ...] = ("pytorch",)
HF: tuple[Library, ...] = ("huggingface",)
SB3: tuple[Library, ...] = ("sb3",)
TRANSFORMERS, ON_POLICY = ("gpt2", "bert"), ("ppo-cartpole", "ppo-reach", "a2c-reach")
EASY = ("clusters", "binary", "regression", "language")
MEMORISED = ("clusters", "binary", "regression", "digits", "gpt2")


def jump(onset: tuple[float, float]) -> Changes:
    return fault("rate_jumps", onset, (150, 2000))


def watched(name: str, count: int, changes: Changes, test: bool = False) -> Recipe:
    return Recipe(name, count, both(changes, WATCHED), DENSE, only_in_test=test)


SOUND = [
    Recipe("ordinary", 15, USUAL),
    Recipe("transformer", 6, USUAL, TRANSFORMERS, HF),
    Recipe("warm_up", 9, warm_up),
    Recipe("warm_restarts", 9, both(fixed(schedule="restarts"), rate(1, 2))),
    Recipe("curriculum", 9, curriculum, EASY),
    Recipe("negative_loss", 6, USUAL, ("density",)),
    Recipe("noisy", 9, noisy, EASY),
    Recipe("plateau", 6, plateau, EASY),
    Recipe("early_stopping", 6, early_stopping, EASY),
    Recipe("fine_tune", 9, GENTLE),
    Recipe("transformer_fine_tune", 3, GENTLE, TRANSFORMERS, HF),
    Recipe("running_sum", 4, running_sum, DENSE, PYTORCH),
    Recipe("vae", 4, USUAL, ("vae",), LOOPS),
    Recipe("gan", 5, USUAL, ("gan",), PYTORCH),
    Recipe("bandit", 4, USUAL, ("bandit",), PYTORCH),
    Recipe("agent", 10, USUAL, AGENTS, SB3),
    watched("watched", 3, USUAL),
    watched("watched_frozen_body", 3, both(GENTLE, fixed(freezes_body=True))),
    Recipe("cyclic_rate", 9, fixed(schedule="cyclic"), only_in_test=True),
    Recipe("noisy_labels", 3, fixed(label_noise=0.1), EASY, only_in_test=True),
    Recipe("short_pretraining", 3, fixed(pretrain_steps=20), only_in_test=True),
    Recipe("noisy_fine_tune", 3, both(noisy, GENTLE), EASY, only_in_test=True),
    Recipe("cyclic_vae", 2, fixed(schedule="cyclic"), ("vae",), LOOPS, True),
    Recipe(
        "late_augmentation",
        3,
        fault("inputs_noisy", MIDDLE, (0.2, 0.35)),
        DENSE,
        only_in_test=True,
    ),
]

BROKEN = [
    Recipe("nan_input", 6, fault("nan_input", (0.1, 0.9)), NUMERIC),
    Recipe("hidden_nan", 3, fault("nan_input", (0.1, 0.7)), NUMERIC, HF),
    Recipe("rate_too_high", 6, rate(200, 3000)),
    Recipe("early_jump", 3, jump(EARLY)),
    Recipe("late_jump", 6, jump(LATE)),
    Recipe("ramp", 6, fault("rate_ramps", (0.0, 0.5), (300, 5000))),
    Recipe("stuck_high", 6, both(ADAM, fault("rate_pulses", MIDDLE, (60, 400)))),
    Recipe("transformer_jump", 3, jump((0.3, 0.8)), TRANSFORMERS, HF),
    Recipe("targets_slip", 6, fault("targets_shuffled", MIDDLE)),
    Recipe("rate_too_low", 6, rate(1e-5, 1e-3)),
    Recipe("targets_shuffled", 3, fault("targets_shuffled", START)),
    Recipe("too_little_data", 12, overfit, MEMORISED),
    Recipe("rough_fine_tune", 3, both(ROUGH, rate(60, 400))),
    Recipe("rough_transformer", 3, both(ROUGH, rate(40, 200)), TRANSFORMERS, HF),
    Recipe("killed", 6, KILLED),
    Recipe("vae_jump", 2, fault("rate_jumps", MIDDLE, (15, 100)), ("vae",), LOOPS),
    Recipe("gan_jump", 2, jump(MIDDLE), ("gan",), PYTORCH),
    Recipe("bandit_flip", 2, fault("sign_flipped", EARLY), ("bandit",), PYTORCH),
    Recipe("agent_jump", 3, jump(MIDDLE), ON_POLICY, SB3),
    Recipe("agent_too_slow", 3, rate(1e-4, 1e-3), ON_POLICY, SB3),
    Recipe("agent_flip", 2, fault("sign_flipped", MIDDLE), ON_POLICY, SB3),
    Recipe("agent_nan", 1, fault("nan_input", MIDDLE), ("dqn-reach",), SB3),
    Recipe("agent_killed", 1, KILLED, AGENTS, SB3),
    watched("dead_layer", 3, fault("bias_negative", START, (4, 8))),
    watched("layer_left_out", 3, fault("layer_left_out", START)),
    watched("layer_grows", 3, both(ADAM, fault("layer_grows", EARLY, (1e4, 1e6)))),
    watched("layer_detached", 2, fault("layer_detached", START), True),
    watched("layer_rate", 2, both(ADAM, fault("layer_rate", START, (1e3, 5e3))), True),
    Recipe("blank_inputs", 3, fault("inputs_blank", EARLY), only_in_test=True),
    Recipe("ascent", 3, fault("sign_flipped", (0.3, 0.8)), only_in_test=True),
    Recipe("huge_decay", 3, both(ADAM, fixed(weight_decay=40.0)), only_in_test=True),
    Recipe(
        "wrong_fine_tune",
        3,
        both(ROUGH, fault("targets_shuffled", START)),
        only_in_test=True,
    ),
    Recipe("tiny_fine_tune", 3, both(ROUGH, overfit), MEMORISED, only_in_test=True),
    Recipe("late_slip", 3, fault("targets_shuffled", LATE), only_in_test=True),
    Recipe(
        "normalisation_lost",
        3,
        fault("inputs_scaled", MIDDLE, (50, 255)),
        NUMERIC,
        only_in_test=True,
    ),
    Recipe("vae_too_slow", 1, rate(1e-4, 1e-3), ("vae",), LOOPS, True),
    Recipe("bandit_too_slow", 1, rate(1e-4, 1e-3), ("bandit",), PYTORCH, True),
    Recipe("gan_idle", 1, fault("layer_left_out", START), ("gan",), PYTORCH, True),
    Recipe("agent_blind", 2, fault("targets_shuffled", START), ON_POLICY, SB3, True),
]
