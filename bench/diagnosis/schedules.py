"""Learning rate schedules, sound and faulty."""

import math

from plan import Plan


def rate_factor(plan: Plan, step: float) -> float:
    progress = min(step / plan.steps, 1.0)
    since_onset = progress - plan.onset
    if plan.suffers("rate_ramps", step):
        return math.pow(plan.strength, since_onset / (1 - plan.onset))
    if plan.suffers("rate_jumps", step):
        return plan.strength
    if plan.suffers("rate_pulses", step):
        return plan.strength if since_onset < 0.03 else 0.02
    if progress < plan.warm_up:
        return (step + 1) / (plan.warm_up * plan.steps + 1)
    progress = (progress - plan.warm_up) / (1 - plan.warm_up)
    cycle = progress * 3 % 1
    return {
        "constant": 1.0,
        "linear": 1 - progress,
        "cosine": (1 + math.cos(math.pi * progress)) / 2,
        "steps": 0.2 ** int(progress * 2.5),
        "restarts": (1 + math.cos(math.pi * cycle)) / 2,
        "cyclic": 1.05 - abs(2 * cycle - 1),
    }[plan.schedule]
