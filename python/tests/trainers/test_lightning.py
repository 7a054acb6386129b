import subprocess
import sys
from pathlib import Path

import lightning.pytorch as pl
import pytest
import torch
from lightning.pytorch.loggers import TensorBoardLogger
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from scopeboard.lightning import ScopeboardLogger


class Autoencoder(pl.LightningModule):
    """It has no `forward`, as in Lightning's own introduction."""

    def __init__(self, width=3, optim=None, broken_at=None):
        super().__init__()
        self.save_hyperparameters()
        self.encoder = nn.Sequential(
            nn.Linear(8, width), nn.BatchNorm1d(width), nn.Dropout(0.2)
        )
        self.decoder = nn.Linear(width, 8)
        self.steps = 0

    def training_step(self, batch, batch_idx):
        if self.steps == self.hparams.broken_at:
            self.decoder.bias.data[0] = float("nan")
        self.steps += 1
        loss = nn.functional.mse_loss(self.decoder(self.encoder(batch[0])), batch[0])
        self.log("loss", loss)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.decoder(self.encoder(batch[0])).mean())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


class Gan(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False
        self.generator, self.critic = nn.Linear(2, 8), nn.Linear(8, 1)

    def training_step(self, batch):
        for sign, optimizer in zip([1, -1], self.optimizers(), strict=True):
            loss = sign * self.critic(self.generator(torch.randn(4, 2))).mean()
            optimizer.zero_grad()
            self.manual_backward(loss)
            optimizer.step()
        self.log("loss", loss)

    def configure_optimizers(self):
        parts = self.generator, self.critic
        return [torch.optim.SGD(part.parameters(), 0.1) for part in parts]


def fit(logger, make=Autoencoder, width=8, ckpt_path=None, **options):
    torch.manual_seed(0)
    model, data = make(), DataLoader(TensorDataset(torch.randn(32, width)), 4)
    options = {"max_epochs": 2, "enable_checkpointing": False} | options
    trainer = pl.Trainer(
        accelerator="cpu",
        logger=logger,
        log_every_n_steps=1,
        enable_progress_bar=False,
        enable_model_summary=False,
        **options,
    )
    validation = data if isinstance(model, Autoencoder) else None
    trainer.fit(model, data, validation, ckpt_path=ckpt_path)
    return model


@pytest.mark.parametrize(
    ("make", "options", "steps"),
    [
        (Autoencoder, {}, 16),
        (Autoencoder, {"accumulate_grad_batches": 2, "precision": "bf16-mixed"}, 8),
        (Gan, {}, 16),
    ],
)
def test_it_logs_what_lightnings_logger_does_and_changes_no_result(
    tmp_path, curves, drawn, make, options, steps
):
    theirs = TensorBoardLogger(tmp_path / "theirs", default_hp_metric=False)
    ours = ScopeboardLogger(tmp_path / "ours", watch_every=4)
    expected, model = fit(theirs, make, **options), fit(ours, make, **options)

    torch.testing.assert_close(
        model.state_dict(), expected.state_dict(), rtol=0, atol=0
    )
    assert ours.log_dir == str(tmp_path / "ours/lightning_logs/version_0")
    logged, reference = curves(ours.log_dir), curves(theirs.log_dir)
    assert reference["loss"] and {tag: logged[tag] for tag in reference} == reference
    for name, _ in model.named_parameters():
        at = [step for step, _ in logged[f"grad_norm/{name}"]]
        assert at == list(range(0, steps, 4)), name

    parameters, outline = drawn(ours.log_dir)
    assert parameters == sum(p.numel() for p in model.parameters())
    assert all(name in outline for name, _ in model.named_children())
    # What `watch` computes during the step is no part of the model.
    assert "shared weights" not in outline and "sqrt" not in outline
    assert "training_step" not in vars(model)
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in model.modules())


def test_settings_keep_their_types_and_each_launch_has_a_folder(tmp_path, trials):
    for width in 2, 5:
        optim = {"betas": [0.9, 0.99], "fused": False}
        fit(ScopeboardLogger(tmp_path), lambda w=width, o=optim: Autoencoder(w, o))
    assert [(trial["name"], trial["settings"]) for trial in trials(tmp_path)] == [
        (
            f"version_{version}",
            {
                "width": width,
                "optim.betas": [0.9, 0.99],
                "optim.fused": False,
                "broken_at": None,
            },
        )
        for version, width in enumerate([2, 5])
    ]


def test_a_resumed_fit_goes_on_at_its_step(tmp_path, curves, trials):
    fit(ScopeboardLogger(tmp_path), enable_checkpointing=True)
    [checkpoint] = tmp_path.glob("lightning_logs/version_0/checkpoints/*.ckpt")
    logger = ScopeboardLogger(tmp_path, watch_every=4)
    fit(logger, max_epochs=3, ckpt_path=checkpoint)
    assert [p[0] for p in curves(logger.log_dir)["grad_norm/decoder.bias"]] == [16, 20]
    assert len(trials(tmp_path)) == 1


def test_check_names_the_module_that_went_nan(tmp_path, board):
    fit(ScopeboardLogger(tmp_path), lambda: Autoencoder(broken_at=5))
    [line] = [
        x for x in board("check", tmp_path, status=1).splitlines() if "first" in x
    ]
    assert "decoder" in line and "step 5" in line


def test_a_step_that_raises_is_drawn_up_to_the_error(tmp_path, drawn):
    logger = ScopeboardLogger(tmp_path)
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        fit(logger, width=7, num_sanity_val_steps=0)
    assert "4×7" in drawn(logger.log_dir)[1]


def test_the_graph_and_watching_can_be_left_out(tmp_path, curves, board):
    logger = ScopeboardLogger(tmp_path, log_graph=False, watch_every=None, prefix="a")
    fit(logger)
    assert set(curves(logger.log_dir)) == {"a-loss", "a-val_loss", "a-epoch"}
    board("graph", tmp_path, status=1)


def test_only_rank_0_writes_unless_asked(tmp_path, curves, drawn):
    script = Path(__file__).with_name("lightning_job.py")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=600)
    files = sorted(tmp_path.rglob("events.out.*"))
    folders = [str(file.parent.relative_to(tmp_path)) for file in files]
    assert folders == ["all/version_0", "all/version_0/rank_1", "first/version_0"]
    for file in files:
        assert {"loss", "grad_norm/layer.weight"} <= set(curves(file.parent))
    assert drawn(tmp_path / "first")[0] == 9
