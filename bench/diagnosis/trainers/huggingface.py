"""The Hugging Face Trainer, with its TensorBoard callback."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    EarlyStoppingCallback,
    EvalPrediction,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from labels import Measurements
from plan import Plan
from tasks.task import VALIDATION
from training import Killed, Training

SCHEDULERS = {
    "linear": "linear",
    "cosine": "cosine",
    "restarts": "cosine_with_restarts",
}


class WithLoss(nn.Module):
    def __init__(self, job: Training) -> None:
        super().__init__()
        self.job, self.net = job, job.model

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        logits = self.net(inputs)
        loss = self.job.objective(self.job.task.quantities(logits, labels))
        return {"loss": loss, "logits": logits}


class EndStep(TrainerCallback):
    def __init__(self, job: Training) -> None:
        self.job = job

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.job.end_step()


def arguments(plan: Plan) -> TrainingArguments:
    strategy = "epoch" if plan.interval == "epoch" else "steps"
    return TrainingArguments(
        output_dir=plan.folder,
        report_to="none" if plan.watched else "tensorboard",
        max_steps=-1 if plan.interval == "epoch" else plan.steps,
        num_train_epochs=plan.epochs,
        per_device_train_batch_size=plan.batch_size,
        per_device_eval_batch_size=VALIDATION,
        learning_rate=plan.rate,
        lr_scheduler_type=SCHEDULERS.get(plan.schedule, "constant"),
        warmup_steps=int(plan.warm_up * plan.steps),
        weight_decay=plan.weight_decay,
        max_grad_norm=plan.clip,
        logging_strategy=strategy,
        logging_steps=plan.log_every,
        eval_strategy=strategy if plan.validates else "no",
        eval_steps=plan.validate_every,
        eval_on_start=plan.validates_first,
        metric_for_best_model="loss" if plan.patience else None,
        save_strategy="no",
        seed=plan.seed,
        use_cpu=True,
        disable_tqdm=True,
        remove_unused_columns=False,
    )


def train(plan: Plan) -> Measurements:
    job = Training(plan)

    def collate(splits: list[str]) -> dict[str, Tensor]:
        is_train = splits[0] == "train"
        inputs, labels = job.batch() if is_train else job.task.data.validation
        return {"inputs": inputs, "labels": labels}

    def metrics(prediction: EvalPrediction) -> dict[str, float]:
        batch = map(torch.as_tensor, (prediction.predictions, prediction.label_ids))
        named = job.named(job.task.quantities(*batch))
        named.pop(plan.names.get("loss", ""), None)
        return named

    callbacks: list[TrainerCallback] = [EndStep(job)]
    if plan.patience:
        callbacks.append(EarlyStoppingCallback(plan.patience))
    if plan.watched:
        from scopeboard.huggingface import ScopeboardCallback

        every = plan.validate_every
        callbacks.append(ScopeboardCallback(log_graph=False, watch_every=every))
    train_set: Any = ["train"] * plan.epoch_steps * plan.batch_size
    validation_set: Any = ["validation"] * VALIDATION
    trainer = Trainer(
        WithLoss(job),
        arguments(plan),
        data_collator=collate,
        train_dataset=train_set,
        eval_dataset=validation_set,
        compute_metrics=metrics,
        callbacks=callbacks,
        optimizers=(job.optimizer, job.scheduler),
    )
    trainer.remove_callback(PrinterCallback)
    with suppress(Killed):
        trainer.train()
    return job.measurements()
