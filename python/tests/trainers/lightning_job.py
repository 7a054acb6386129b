"""A job of two processes, under Lightning's other name."""

import pytorch_lightning as pl
import torch

from scopeboard.lightning import ScopeboardLogger


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 1)

    def forward(self, x):
        return self.layer(x)

    def training_step(self, batch):
        loss = self(batch).square().mean()
        self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


loggers = [ScopeboardLogger(name="first"), ScopeboardLogger(name="all", all_ranks=True)]
assert isinstance(loggers[0], pl.loggers.Logger)
trainer = pl.Trainer(
    accelerator="cpu",
    strategy="ddp_fork",
    devices=2,
    logger=loggers,
    max_epochs=1,
    log_every_n_steps=1,
    enable_checkpointing=False,
)
trainer.fit(Model(), torch.utils.data.DataLoader(torch.randn(32, 8), 4))
