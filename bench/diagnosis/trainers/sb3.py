"""Stable-Baselines3's PPO, A2C and DQN, with its TensorBoard logger.

An epoch of the plan is one rollout of PPO, and a step is one of each environment.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

import torch
from gymnasium.wrappers import TransformReward
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from labels import Measurements
from plan import Plan
from probe import has_finite_weights, skill
from schedules import rate_factor
from tasks import control

ENVIRONMENTS, PROBES, A2C_STEPS, REACH_STEPS = 8, 8, 5, 10


@cache
def chance_and_baseline(name: str) -> tuple[float, float]:
    baseline = control.mean_return(name, control.BASELINES[name])
    return control.random_return(name), baseline


class Prober(BaseCallback):
    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan, self.measured = plan, Measurements(is_sampled=True)
        self.environment = plan.task.partition("-")[2]

    def measure(self) -> None:
        self.measured.is_finite = has_finite_weights(self.model.policy)
        if not self.measured.is_finite:
            return
        with torch.random.fork_rng([]):
            value = control.mean_return(
                self.environment, lambda seen: self.model.policy.predict(seen)[0]
            )
        self.model.policy.set_training_mode(False)
        scale = chance_and_baseline(self.environment)
        self.measured.held_out_skill.append(skill(value, *scale))

    def _on_step(self) -> bool:
        # DQN's untrained greedy policy is arbitrary, and it is never the one that acts.
        is_acting = self.n_calls > 1 or not isinstance(self.model, DQN)
        if self.n_calls % (self.plan.steps // PROBES) == 1:
            if is_acting:
                self.measure()
            else:
                self.measured.held_out_skill.append(0.0)
        self.measured.was_interrupted = self.plan.suffers("killed", self.n_calls)
        return not self.measured.was_interrupted

    def reward(self, reward: Any) -> float:
        """What the agent is given. The monitor, and so the log, has the true reward."""
        if self.plan.suffers("nan_input", self.n_calls):
            return math.nan
        if self.plan.suffers("targets_shuffled", self.n_calls):
            return float(torch.randn(()))
        sign = -1 if self.plan.suffers("sign_flipped", self.n_calls) else 1
        return sign * float(reward)


def make_agent(plan: Plan, prober: Prober) -> tuple[BaseAlgorithm, int]:
    """Also returns `log_interval`, which counts rollouts or, for DQN, episodes."""

    def environment() -> control.Environment:
        return TransformReward(Monitor(control.make(prober.environment)), prober.reward)

    common: dict[str, Any] = {
        "policy": "MlpPolicy",
        "env": DummyVecEnv([environment] * ENVIRONMENTS),
        "learning_rate": lambda left: (
            plan.rate * rate_factor(plan, (1 - left) * plan.steps)
        ),
        "gamma": 0.95,
        "policy_kwargs": {"net_arch": [plan.width]},
        "tensorboard_log": plan.folder,
        "seed": plan.seed,
        "device": "cpu",
    }
    every = plan.validate_every
    if plan.task.startswith("ppo"):
        rollout = plan.epoch_steps
        agent = PPO(**common, n_steps=rollout, batch_size=rollout * 4, n_epochs=4)
        return agent, every // rollout
    if plan.task.startswith("a2c"):
        return A2C(**common, n_steps=A2C_STEPS), max(plan.log_every // A2C_STEPS, 1)
    episodes = max(plan.log_every * ENVIRONMENTS // REACH_STEPS, ENVIRONMENTS)
    options: dict[str, Any] = {"target_update_interval": 200, "buffer_size": 2000}
    return DQN(**common, **options, train_freq=2, exploration_fraction=0.4), episodes


def train(plan: Plan) -> Measurements:
    prober = Prober(plan)
    agent, log_interval = make_agent(plan, prober)
    total = plan.steps * ENVIRONMENTS
    try:
        agent.learn(total, prober, log_interval)
    except ValueError:
        # A policy with NaN among its weights cannot choose an action.
        if has_finite_weights(agent.policy):
            raise
    agent.logger.close()
    if plan.declares_steps:
        settings = {"total_timesteps": total, "learning_rate": plan.rate}
        Path(str(agent.logger.dir), "config.json").write_text(json.dumps(settings))
    prober.measure()
    return prober.measured
