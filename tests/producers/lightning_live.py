"""Checks that a running server follows the CSV file of a running Lightning trainer.

Usage: python lightning_live.py PATH_OF_BOARD
"""

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import lightning
import pandas as pd
import torch
from lightning.pytorch.loggers import CSVLogger

RUN = "lightning_logs/version_0/metrics.csv"


def served(url: str, tag: str) -> list[tuple[int, float]]:
    query = urllib.parse.urlencode({"run": RUN, "tag": tag})
    try:
        with urllib.request.urlopen(f"{url}data/plugin/scalars/scalars?{query}") as got:
            return [(step, value) for _, step, value in json.load(got)]
    except urllib.error.HTTPError:
        return []


def compare(url: str, path: Path) -> None:
    table = pd.read_csv(path, float_precision="round_trip").set_index("step")
    deadline = time.monotonic() + 30
    for tag, column in table.items():
        while served(url, str(tag)) != list(column.dropna().items()):
            assert time.monotonic() < deadline, tag
            time.sleep(0.1)
    print(f"{len(table)} rows and {len(table.columns)} series are as pandas reads them")


class Model(lightning.LightningModule):
    """Logs a new name in each epoch, so that the file is rewritten."""

    def __init__(self, url: str, path: Path) -> None:
        super().__init__()
        self.layer, self.url, self.path = torch.nn.Linear(1, 1), url, path

    def training_step(self, batch: torch.Tensor, index: int) -> torch.Tensor:
        if index == 5:
            compare(self.url, self.path)
        loss: torch.Tensor = self.layer(batch).square().mean()
        self.log_dict({"loss": loss, f"added_{self.current_epoch}": loss / 3})
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 0.01)


with tempfile.TemporaryDirectory() as folder:
    command = [sys.argv[1], "--logdir", folder, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            found = (re.search(r"http://\S+/", line) for line in server.stdout or [])
            url = next(filter(None, found)).group()
            lightning.Trainer(
                max_epochs=4,
                logger=CSVLogger(folder, flush_logs_every_n_steps=1),
                log_every_n_steps=1,
                enable_checkpointing=False,
                enable_progress_bar=False,
            ).fit(Model(url, Path(folder, RUN)), torch.randn(10, 4, 1))
            compare(url, Path(folder, RUN))
        finally:
            server.terminate()
