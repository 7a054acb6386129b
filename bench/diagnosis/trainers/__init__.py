"""Each module's `train` runs a plan, and logs it below the working directory."""

from importlib import import_module

import torch

from labels import Measurements
from plan import Plan


def train(plan: Plan) -> Measurements:
    module = import_module(f"trainers.{'gan' if plan.task == 'gan' else plan.library}")
    torch.set_num_threads(1)
    torch.manual_seed(plan.seed)
    measured: Measurements = module.train(plan)
    return measured
