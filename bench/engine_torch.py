"""Prints PyTorch's steps per second on one of the models of `bench/engine`.

The models are written as a user would, with PyTorch's fused attention, GELU and layer
norm. They run eagerly.
"""

import argparse
import statistics
import time

import torch
from torch import nn

CHARACTERS, CONTEXT, WIDTH, HEADS = 65, 64, 128, 4
WINDOW_SECONDS = 1


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.output = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 4 * WIDTH),
            nn.GELU("tanh"),
            nn.Linear(4 * WIDTH, WIDTH),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        parts = self.project(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = parts
        mixed = nn.functional.scaled_dot_product_attention(
            query, key, value, is_causal=True
        )
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        result: torch.Tensor = x + self.mlp(x)
        return result


class Positions(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(CONTEXT, WIDTH))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.table


def build(name: str) -> tuple[nn.Module, torch.Tensor]:
    """The model, and a batch for it."""
    layers: list[nn.Module]
    if name == "mlp":
        layers = [nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU()]
        return nn.Sequential(*layers, nn.Linear(256, 10)), torch.rand(128, 784)
    if name == "large_mlp":
        layers = []
        for inputs in (784, 4096, 4096):
            layers += [nn.Linear(inputs, 4096), nn.ReLU()]
        return nn.Sequential(*layers, nn.Linear(4096, 10)), torch.rand(2048, 784)
    if name == "large_cnn":
        layers = []
        for inputs, outputs in [(3, 64), (64, 128), (128, 256)]:
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU()]
            layers += [nn.Conv2d(outputs, outputs, 3, padding=1), nn.ReLU()]
            layers += [nn.MaxPool2d(2)]
        layers += [nn.Flatten(), nn.Linear(4 * 4 * 256, 10)]
        return nn.Sequential(*layers), torch.rand(128, 3, 32, 32)
    if name == "cnn":
        layers = []
        for inputs, outputs in [(1, 16), (16, 32)]:
            layers += [
                nn.Conv2d(inputs, outputs, 5, padding=2),
                nn.ReLU(),
                nn.MaxPool2d(2),
            ]
        layers += [nn.Flatten(), nn.Linear(7 * 7 * 32, 10)]
        return nn.Sequential(*layers), torch.rand(64, 1, 28, 28)
    layers = [nn.Embedding(CHARACTERS, WIDTH), Positions(), Block(), Block()]
    layers += [nn.LayerNorm(WIDTH), nn.Linear(WIDTH, CHARACTERS), nn.Flatten(0, 1)]
    return nn.Sequential(*layers), torch.randint(CHARACTERS, (16, CONTEXT))


def rate(name: str, device: str) -> float:
    """Each batch comes from the host, and an evaluation's loss goes there."""
    model, x = build(name)
    model.to(device)
    y = torch.randint(10, (len(model(x.to(device))),))
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    trains = not name.endswith("-evaluation")
    start, count = time.perf_counter(), 0
    with torch.inference_mode(not trains):
        while time.perf_counter() - start < WINDOW_SECONDS:
            inputs, labels = (part.to(device, non_blocking=True) for part in (x, y))
            loss = nn.functional.cross_entropy(model(inputs), labels)
            if trains:
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                optimizer.step()
            else:
                loss.item()
            count += 1
    loss.item()
    return count / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--windows", type=int, default=5)
    args = parser.parse_args()
    torch.set_num_threads(2)
    for name in args.models:
        rates = [rate(name, args.device) for _ in range(1 + args.windows)]
        print(name, statistics.median(rates[1:]))


if __name__ == "__main__":
    main()
