"""Lightning's Trainer, with its TensorBoard or CSV logger."""

from contextlib import suppress
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor
from lightning.pytorch.loggers import CSVLogger, Logger, TensorBoardLogger
from torch import Tensor
from torch.utils.data import DataLoader

from labels import Measurements
from plan import Plan
from tasks.task import Batch, Quantities
from training import Killed, Training


class Module(LightningModule):
    def __init__(self, job: Training) -> None:
        super().__init__()
        self.job, self.plan, self.net = job, job.plan, job.model
        self.save_hyperparameters(self.plan.settings())

    def run(self, batch: Batch, template: str, **when: bool) -> Quantities:
        quantities = self.job.task.quantities(self.net(batch[0]), batch[1])
        for name, value in self.job.named(quantities).items():
            tag = template.format(name)
            self.log(tag, value, batch_size=1, **when)  # type: ignore[arg-type]
        return quantities

    def training_step(self, batch: Batch) -> Tensor:
        plan = self.plan
        on_step = plan.interval != "epoch"
        on_epoch = not on_step or (plan.interval == "step" and plan.averages)
        quantities = self.run(batch, plan.style[0], on_step=on_step, on_epoch=on_epoch)
        return self.job.objective(quantities)

    def validation_step(self, batch: Batch) -> None:
        loss = self.run(batch, self.plan.style[1])["loss"]
        self.log("monitored", loss, batch_size=1, logger=False)

    def on_train_batch_end(self, *_: Any) -> None:
        self.job.end_step()

    def configure_optimizers(self) -> Any:
        scheduler = {"scheduler": self.job.scheduler, "interval": "step"}
        return [self.job.optimizer], [scheduler]


def make_logger(plan: Plan) -> Logger:
    if plan.watched:
        from scopeboard.lightning import ScopeboardLogger

        return ScopeboardLogger(".", log_graph=False, watch_every=plan.validate_every)
    return (CSVLogger if plan.seed % 6 == 0 else TensorBoardLogger)(".", plan.folder)


def train(plan: Plan) -> Measurements:
    job = Training(plan)
    callbacks: list[Callback] = []
    if plan.patience:
        callbacks.append(EarlyStopping("monitored", patience=plan.patience))
    if plan.logs_extras:
        callbacks.append(LearningRateMonitor("step" if plan.log_every == 1 else None))
    trainer = Trainer(
        accelerator="cpu",
        logger=make_logger(plan),
        callbacks=callbacks,
        max_epochs=plan.epochs,
        log_every_n_steps=plan.log_every,
        check_val_every_n_epoch=plan.validate_every // plan.epoch_steps,
        num_sanity_val_steps=0,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    slots: Any = range(plan.epoch_steps)
    batches = DataLoader(slots, batch_size=None, collate_fn=lambda _: job.batch())
    held_out: Any = [job.task.data.validation]
    validation = DataLoader(held_out, batch_size=None)
    module = Module(job)
    if plan.validates_first:
        trainer.validate(module, validation, verbose=False)
    with suppress(Killed):
        trainer.fit(module, batches, validation if plan.validates else None)
    return job.measurements()
