"""Writes the workloads of `bench/plugins` with PyTorch's own writer and profiler.

python make_plugin_logs.py FOLDER

It downloads sentence-transformers/all-MiniLM-L6-v2.
"""

import ast
import random
import sys
import sysconfig
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.profiler import profile, tensorboard_trace_handler
from torch.utils.tensorboard import SummaryWriter
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGES = "asyncio email http idlelib importlib logging tkinter unittest urllib xml"
SENTENCES = 3000
LARGE = 100_000
TRACE_STEPS = 460


def docstrings() -> list[list[str]]:
    """The first lines of docstrings in Python's library, each with its package."""
    found = {}
    for package in PACKAGES.split():
        for file in sorted(Path(sysconfig.get_path("stdlib"), package).rglob("*.py")):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    line = (ast.get_docstring(node) or "").split("\n")[0]
                    found[" ".join(line.split())] = package
    rows = [[package, line] for line, package in found.items() if len(line) > 20]
    return random.Random(0).sample(rows, min(SENTENCES, len(rows)))


@torch.no_grad()
def embed(sentences: list[str]) -> torch.Tensor:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model, batches = AutoModel.from_pretrained(MODEL), []
    for at in range(0, len(sentences), 64):
        tokens = tokenizer(sentences[at : at + 64], padding=True, return_tensors="pt")
        mask = tokens["attention_mask"].unsqueeze(-1)
        batches.append((model(**tokens).last_hidden_state * mask).sum(1))
    return nn.functional.normalize(torch.cat(batches))


def write_embeddings(top: Path) -> None:
    rows, header = docstrings(), ["package", "sentence"]
    vectors = embed([sentence for _, sentence in rows])
    noise = nn.functional.normalize(torch.randn_like(vectors))
    with SummaryWriter(str(top / "sentences")) as writer:
        for step in (0, 1, 2):
            mixed = torch.lerp(noise, vectors, step / 2)
            writer.add_embedding(mixed, rows, None, step, "sentences", header)
    np.save(top / "sentences.npy", vectors.numpy())

    picks = torch.randint(len(rows), (LARGE,))
    large = vectors[picks] + 0.03 * torch.randn(LARGE, vectors.shape[1])
    with SummaryWriter(str(top / "large")) as writer:
        labels = [rows[pick] for pick in picks]
        writer.add_embedding(large, labels, None, 0, "large", header)
    np.save(top / "large.npy", large.numpy())


def write_trace(top: Path) -> None:
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    model = nn.TransformerEncoder(layer, 2)
    optimizer = torch.optim.Adam(model.parameters())
    with profile(
        schedule=torch.profiler.schedule(wait=0, warmup=1, active=TRACE_STEPS),
        on_trace_ready=tensorboard_trace_handler(str(top / "trace")),
        with_stack=True,
        profile_memory=True,
    ) as profiler:
        for _ in range(TRACE_STEPS + 1):
            optimizer.zero_grad()
            model(torch.randn(2, 4, 16)).square().mean().backward()
            optimizer.step()
            profiler.step()


if __name__ == "__main__":
    torch.manual_seed(0)
    write_embeddings(Path(sys.argv[1]))
    write_trace(Path(sys.argv[1]))
