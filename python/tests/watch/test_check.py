"""What `board check` says about watched trainings, written by the real writer."""

import json
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torchvision.models.resnet import BasicBlock
from transformers import GPT2Config, GPT2LMHeadModel

from scopeboard import SummaryWriter


def train(folder, model, loss, steps=30, every=3):
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    with SummaryWriter(folder) as writer:
        writer.watch(model, every=every, histograms=True)
        for step in range(steps):
            optimizer.zero_grad()
            value = loss(step)
            value.backward()
            optimizer.step()
            writer.add_scalar("loss", value, step)


def findings(board, folder, status=0):
    return json.loads(board("check", folder, "--json", status=status))["findings"]


def test_healthy_trainings_have_no_findings(tmp_path, board):
    torch.manual_seed(0)
    blocks = [BasicBlock(4, 4) for _ in range(6)]
    for block in blocks:
        nn.init.zeros_(block.bn2.weight)
    head = nn.Linear(4 * 16, 2)
    nn.init.zeros_(head.weight)
    resnet = nn.Sequential(
        nn.Conv2d(3, 4, 1).requires_grad_(False), *blocks, nn.Flatten(), head
    )
    images = torch.randn(8, 3, 4, 4)
    labels = torch.arange(8) % 2
    train(
        tmp_path / "resnet", resnet, lambda _: F.cross_entropy(resnet(images), labels)
    )

    gpt = GPT2LMHeadModel(GPT2Config(vocab_size=20, n_embd=16, n_layer=4, n_head=2))
    gpt.unused = nn.Linear(2, 2)
    tokens = torch.randint(20, (4, 8))
    train(tmp_path / "gpt", gpt, lambda _: gpt(tokens, labels=tokens).loss)

    assert findings(board, tmp_path) == []
    assert "dead_units/1.relu" in board("inspect", tmp_path / "resnet", "--json")


def test_vanishing_gradients_are_found(tmp_path, board):
    torch.manual_seed(0)
    model = nn.Sequential(
        *(it for _ in range(8) for it in (nn.Linear(8, 8), nn.Sigmoid()))
    )
    train(tmp_path, model, lambda _: model(torch.randn(64, 8)).square().mean(), steps=9)
    [finding] = findings(board, tmp_path)
    assert (finding["kind"], finding["tag"]) == (
        "vanishing_gradients",
        "grad_norm/0.weight",
    )


@pytest.mark.parametrize("kind", ["dead_layer", "frozen_layer", "exploding_layer"])
def test_a_faulty_layer_is_named(tmp_path, board, kind):
    torch.manual_seed(0)
    model = nn.ModuleDict({"wide": nn.Linear(4, 1), "deep": nn.Linear(4, 8)})
    model["head"] = nn.Linear(8, 1)
    inputs = torch.randn(64, 4)

    def forward(x):
        hidden = model["deep"](x)
        hidden = F.relu(hidden) if kind == "dead_layer" else torch.tanh(hidden)
        return model["head"](hidden) + model["wide"](x)

    def loss(_):
        if kind == "exploding_layer":
            model["deep"].weight.data *= 1.3
        return (model(inputs) - inputs[:, :1]).square().mean()

    model.forward = forward
    if kind == "dead_layer":
        nn.init.constant_(model["deep"].bias, -50)
    if kind == "frozen_layer":
        model["deep"].register_forward_hook(lambda _, __, output: output.detach())
    train(tmp_path, model, loss)
    [finding] = findings(board, tmp_path)
    assert finding["kind"] == kind and "The layer deep " in finding["message"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (
            "output",
            "The module 1 was the first to give an output that is not finite, at step 5.",
        ),
        (
            "gradient",
            "The module 1 was the first to give a gradient that is not finite, at step 5.",
        ),
        (
            "weight",
            "The module 2 was the first to give an output that is not finite, at step 5, be",
        ),
        ("input", "came in with the input at step 5, and first reached the module 0."),
        ("loss", "The loss gave a gradient that is not finite at step 5"),
    ],
)
def test_the_first_non_finite_value_is_put_in_words(tmp_path, board, fault, words):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 4), nn.Identity(), nn.Linear(4, 2))
    effects = {"output": torch.log, "gradient": lambda x: (x - x.detach()).sqrt()}

    def loss(step):
        now = fault if step == 5 else None
        model[1].forward = effects.get(now, torch.tanh)
        if now == "weight":
            model[2].bias.data[0] = torch.nan
        output = model(torch.randn(8, 4) / (now != "input"))
        return (output - (torch.nan if now == "loss" else 1)).square().mean()

    train(tmp_path, model, loss, steps=12, every=10)
    [finding] = findings(board, tmp_path, 1)
    assert finding["tag"] == "first_non_finite"
    assert "loss became NaN" in finding["message"]
    assert words in finding["message"]
    assert (finding["kind"], finding["severity"], finding["step"]) == (
        "non_finite",
        "error",
        5,
    )


JOB = """
import os, sys, torch, scopeboard
from torch import nn
from torch.distributed.fsdp import fully_shard

torch.optim.SGD(nn.Linear(1, 1).parameters())
rank = int(os.fork() == 0)
torch.distributed.init_process_group("gloo", f"file://{sys.argv[1]}/store", rank=rank, world_size=2)

class Gather(nn.Module):
    def forward(self, x):
        torch.distributed.all_reduce(torch.ones(1))
        return x

for kind in "ddp", "other_rank", "communicating", "fsdp":
    middle = Gather() if kind == "communicating" else nn.Tanh()
    model = nn.Sequential(nn.Linear(4, 4), middle, nn.Linear(4, 2))
    last = model[2]
    model = fully_shard(model) if kind == "fsdp" else nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    writer = scopeboard.SummaryWriter(f"{sys.argv[1]}/logs/{kind}")
    writer.watch(model, every=2)
    for step in range(4):
        if step == 3 and rank == (kind == "other_rank"):
            last.register_forward_hook(lambda _, __, output: output * torch.nan)
        optimizer.zero_grad()
        model(torch.randn(8, 4)).square().mean().backward()
        optimizer.step()
    writer.flush()
torch.distributed.barrier()
os._exit(0)
"""


def test_distributed_jobs_that_exit_abruptly(tmp_path, board):
    subprocess.run([sys.executable, "-c", JOB, tmp_path], check=True, timeout=300)
    found = {it["run"]: it["summary"] for it in findings(board, tmp_path / "logs", 1)}
    output = "was the first to give an output that is not finite, at step 3."
    inside = (
        "A value that is not finite began somewhere inside the module {}, at step 3."
    )
    assert found == {
        "ddp": f"The module 2 {output}",
        "other_rank": "A gradient that is not finite came from another process of the job, at step 3.",
        "communicating": inside.format("Sequential"),
        "fsdp": inside.format("FSDPSequential"),
    }
    for kind in found:
        tags = board("inspect", tmp_path / "logs" / kind, "--json")
        assert '"grad_norm/2.weight"' in tags and '"activation_norm/0"' in tags
