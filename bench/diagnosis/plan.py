"""Everything that decides one training."""

from dataclasses import dataclass
from typing import Literal

Half = Literal["tune", "test"]
Library = Literal["pytorch", "lightning", "huggingface", "sb3"]
Interval = Literal["step", "epoch", "five"]
Schedule = Literal["constant", "linear", "cosine", "steps", "restarts", "cyclic"]
Fault = Literal[
    "rate_ramps",
    "rate_jumps",
    "rate_pulses",
    "nan_input",
    "inputs_blank",
    "inputs_scaled",
    "inputs_noisy",
    "targets_shuffled",
    "sign_flipped",
    "killed",
    "bias_negative",
    "layer_left_out",
    "layer_detached",
    "layer_rate",
    "layer_grows",
]


@dataclass
class Plan:
    name: str
    recipe: str
    seed: int
    library: Library
    task: str
    interval: Interval
    optimizer: str
    rate: float
    schedule: Schedule
    batch_size: int
    width: int
    epochs: int
    epoch_steps: int
    # The name under which each of the task's quantities is logged.
    names: dict[str, str]
    # Templates for training and validation tags. A folder may precede a colon.
    style: tuple[str, str]
    folder: str
    validates: bool
    validates_first: bool
    # Whether a logged training value is the mean since the last, or one batch's.
    averages: bool
    logs_extras: bool
    declares_steps: bool
    warm_up: float = 0.0
    weight_decay: float = 0.0
    clip: float = 0.0
    train_size: int = 4096
    label_noise: float = 0.0
    pretrain_steps: int = 0
    freezes_body: bool = False
    curriculum_stages: int = 0
    patience: int = 0
    logs_running_sum: bool = False
    watched: bool = False
    fault: Fault | None = None
    # The share of the training after which the fault begins.
    onset: float = 0.0
    strength: float = 1.0

    @property
    def steps(self) -> int:
        return self.epochs * self.epoch_steps

    @property
    def log_every(self) -> int:
        return 1 if self.interval == "step" else self.validate_every

    @property
    def validate_every(self) -> int:
        return self.steps // 5 if self.interval == "five" else self.epoch_steps

    def suffers(self, fault: Fault, step: float) -> bool:
        return self.fault == fault and step >= self.onset * self.steps

    def settings(self) -> dict[str, str | float]:
        """What a user's script would log as its hyperparameters."""
        settings: dict[str, str | float] = {
            "lr": self.rate,
            "optimizer": self.optimizer,
            "scheduler": self.schedule,
            "batch_size": self.batch_size,
            "hidden_size": self.width,
            "weight_decay": self.weight_decay,
            "seed": self.seed,
        }
        if self.patience:
            settings["patience"] = self.patience
        if self.declares_steps and self.interval == "epoch":
            settings["max_epochs"] = self.epochs
        elif self.declares_steps:
            settings["max_steps"] = self.steps
        return settings
