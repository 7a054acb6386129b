"""A GAN that learns a two-dimensional curve, in a loop that is written out."""

import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch.optim import Adam, Optimizer

from labels import Measurements
from plan import Plan
from probe import has_finite_weights, skill
from schedules import rate_factor
from tasks.task import perceptron
from trainers.pytorch import Log
from training import PROBES


def real_points(count: int) -> Tensor:
    along = torch.randn(count)
    across = along.square() / 3 + 0.3 * torch.randn(count)
    return torch.stack([along + 2, across - 2], 1)


def energy_distance(a: Tensor, b: Tensor) -> float:
    within = torch.cdist(a, a).mean() + torch.cdist(b, b).mean()
    return float(2 * torch.cdist(a, b).mean() - within)


def frechet_distance(a: Tensor, b: Tensor) -> float:
    """Between Gaussians with diagonal covariances."""
    means, deviations = a.mean(0) - b.mean(0), a.std(0) - b.std(0)
    return float(means.square().sum() + deviations.square().sum())


def descend(optimizer: Optimizer, loss: Tensor, rate: float) -> None:
    optimizer.param_groups[0]["lr"] = rate
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()


def train(plan: Plan) -> Measurements:
    generator, critic = perceptron(4, plan.width, 2), perceptron(2, plan.width, 1)
    for_generator, for_critic = (
        Adam(net.parameters(), betas=(0.5, 0.999), fused=True)
        for net in (generator, critic)
    )
    probe_noise, probe_points = torch.randn(256, 4), real_points(256)
    # Chance is noise that knows nothing of the data, and the baseline is more data.
    chance = energy_distance(torch.randn(256, 2), probe_points)
    baseline = energy_distance(real_points(256), probe_points)
    measured = Measurements(is_sampled=True)

    def measure() -> None:
        distance = energy_distance(generator(probe_noise).detach(), probe_points)
        measured.held_out_skill.append(skill(distance, chance, baseline))

    measure()
    with Log(plan) as log:
        for step in range(1, plan.steps + 1):
            rate = plan.rate * rate_factor(plan, step)
            points = real_points(plan.batch_size)
            fakes = generator(torch.randn(plan.batch_size, 4))
            real, fake = critic(points), critic(fakes.detach())
            critic_loss = softplus(-real).mean() + softplus(fake).mean()
            descend(for_critic, critic_loss, rate)
            generator_loss = softplus(-critic(fakes)).mean()
            is_left_out = plan.suffers("layer_left_out", step)
            descend(for_generator, generator_loss, 0 if is_left_out else rate)
            if step % plan.log_every == 0:
                values = {
                    "d": critic_loss.item(),
                    "g": generator_loss.item(),
                    "real": real.sigmoid().mean().item(),
                    "fake": fake.sigmoid().mean().item(),
                    "distance": frechet_distance(fakes.detach(), points),
                }
                log.add("{}", {n: values[key] for key, n in plan.names.items()}, step)
            if step % (plan.steps // PROBES) == 0 or step == plan.steps:
                measure()
    measured.is_finite = has_finite_weights(generator)
    return measured
