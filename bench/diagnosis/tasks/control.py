"""Environments for reinforcement learning, each with a scripted baseline."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import TimeLimit
from numpy.typing import NDArray

Environment = gymnasium.Env[Any, Any]
# From a batch of observations to a batch of actions.
Policy = Callable[[NDArray[Any]], Any]


class Reach(Environment):
    """Move along a line to the origin. The reward is never positive."""

    def __init__(self, is_discrete: bool) -> None:
        self.observation_space = Box(-5, 5, (1,))
        self.action_space = Discrete(3) if is_discrete else Box(-1, 1, (1,))
        self.is_discrete, self.position = is_discrete, 0.0

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.position = self.np_random.uniform(1, 2) * self.np_random.choice([-1, 1])
        return np.array([self.position], np.float32), {}

    def step(self, action: Any) -> Any:
        self.position += 0.3 * float(action - 1 if self.is_discrete else action[0])
        observation = np.array([self.position], np.float32)
        return observation, -abs(self.position), False, False, {}


def make(name: str) -> Environment:
    if name == "cartpole":
        return TimeLimit(CartPoleEnv(), 80)
    return TimeLimit(Reach(is_discrete=name == "reach"), 10)


BASELINES: dict[str, Policy] = {
    "cartpole": lambda seen: (seen[:, 2] + seen[:, 3] / 2 > 0).astype(int),
    "reach": lambda seen: 1 - np.clip(np.rint(seen[:, 0] / 0.3), -1, 1),
    "glide": lambda seen: -np.clip(seen / 0.3, -1, 1),
}


def mean_return(name: str, policy: Policy) -> float:
    """Over episodes that always start from the same states."""
    episodes = 24 if name == "cartpole" else 96
    running = [make(name) for _ in range(episodes)]
    seen = [env.reset(seed=seed)[0] for seed, env in enumerate(running)]
    total = 0.0
    while running:
        actions = policy(np.array(seen))
        results = [(env, *env.step(a)) for env, a in zip(running, actions, strict=True)]
        running, seen = [], []
        for env, observation, reward, has_ended, is_cut_off, _ in results:
            total += float(reward)
            if not (has_ended or is_cut_off):
                running.append(env)
                seen.append(observation)
    return total / episodes


def random_return(name: str) -> float:
    space = make(name).action_space
    space.seed(0)
    return fmean(
        mean_return(name, lambda seen: [space.sample() for _ in seen]) for _ in range(8)
    )
