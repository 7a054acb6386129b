"""A variational autoencoder of noisy copies of a few bit patterns."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from plan import Plan
from tasks.task import EXAMPLES, Quantities, Task, perceptron, split

BITS, PATTERNS, LATENT, FLIPS = 48, 8, 4, 0.05


class Autoencoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = perceptron(BITS, width, 2 * LATENT)
        self.decoder = perceptron(LATENT, width, BITS)

    def forward(self, bits: Tensor) -> Tensor:
        mean, log_variance = self.encoder(2 * bits - 1).chunk(2, -1)
        code = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        return torch.cat([self.decoder(code), mean, log_variance], -1)


def quantities(outputs: Tensor, bits: Tensor) -> Quantities:
    logits, mean, log_variance = outputs.split_with_sizes([BITS, LATENT, LATENT], -1)
    reconstruction = BITS * functional.binary_cross_entropy_with_logits(logits, bits)
    kl = (mean.square() + log_variance.exp() - 1 - log_variance).sum(-1).mean() / 2
    loss = reconstruction + kl
    return {"loss": loss, "elbo": -loss, "reconstruction": reconstruction, "kl": kl}


def entropy(chances: Tensor) -> float:
    return float((torch.special.entr(chances) + torch.special.entr(1 - chances)).sum())


def vae(plan: Plan) -> Task:
    patterns = torch.rand(PATTERNS, BITS) < 0.5
    flips = torch.rand(EXAMPLES, BITS) < FLIPS
    bits = (patterns[torch.randint(PATTERNS, (EXAMPLES,))] ^ flips).float()
    chance = entropy(bits.mean(0))
    baseline = BITS * entropy(torch.tensor(FLIPS)) + math.log(PATTERNS)
    model = Autoencoder(plan.width)
    return Task(model, split(bits, bits), quantities, "loss", chance, baseline)
