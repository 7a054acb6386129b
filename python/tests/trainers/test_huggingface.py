import pytest
import torch
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from scopeboard import SummaryWriter
from scopeboard._trainers.first_pass import NextForward
from scopeboard.huggingface import ScopeboardCallback

TIMED = ("runtime", "per_second")


def trainer_for(folder, callbacks, length=6, **options):
    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=20, n_positions=8, n_embd=8, n_layer=2, n_head=2, use_cache=False
    )
    rows = [{"input_ids": x, "labels": x} for x in torch.randint(20, (32, length))]
    defaults = {
        "max_steps": 8,
        "report_to": "none",
        "save_strategy": "no",
        "per_device_train_batch_size": 2,
    }
    args = TrainingArguments(
        str(folder),
        use_cpu=True,
        logging_steps=2,
        eval_strategy="steps",
        eval_steps=4,
        disable_tqdm=True,
        **defaults | options,
    )
    model = GPT2LMHeadModel(config)
    return Trainer(
        model, args, train_dataset=rows, eval_dataset=rows[:4], callbacks=callbacks
    )


def hook_counts(model):
    return [len(m._forward_hooks) + len(m._forward_pre_hooks) for m in model.modules()]


def launch(folder):
    [found] = folder.glob("runs/*")
    return found


@pytest.mark.parametrize(
    "options",
    [
        {"eval_on_start": True},
        {"gradient_accumulation_steps": 2, "gradient_checkpointing": True},
        {"torch_compile": True, "torch_compile_backend": "eager"},
    ],
)
def test_it_logs_what_the_trainers_callback_does_and_changes_no_result(
    tmp_path, curves, drawn, options
):
    theirs = trainer_for(tmp_path / "theirs", [], report_to="tensorboard", **options)
    ours = trainer_for(
        tmp_path / "ours", [ScopeboardCallback(watch_every=4)], **options
    )
    for trainer in theirs, ours:
        torch.manual_seed(1)
        trainer.train()

    torch.testing.assert_close(
        ours.model.state_dict(), theirs.model.state_dict(), rtol=0, atol=0
    )
    logged, reference = (curves(launch(tmp_path / x)) for x in ("ours", "theirs"))
    assert {"train/loss", "eval/loss"} <= set(reference) <= set(logged)
    for tag, points in reference.items():
        assert tag.endswith(TIMED) or logged[tag] == points, tag
    at = [step for step, _ in logged["grad_norm/transformer.h.1.mlp.c_fc.weight"]]
    assert {4, 8} <= set(at) <= {1, 4, 8}

    parameters, outline = drawn(tmp_path / "ours")
    assert parameters == ours.model.num_parameters()
    assert "input_ids" in outline and "c_attn" in outline and "2×6" in outline
    assert "sqrt" not in outline and "#2" not in outline
    assert hook_counts(ours.model) == hook_counts(theirs.model)


def test_a_resumed_training_is_one_trial_with_settings_and_no_token(
    tmp_path, curves, trials
):
    options = {"save_strategy": "steps", "save_steps": 8, "hub_token": "hf_secret"}
    callback = ScopeboardCallback(tmp_path / "log", watch_every=4)
    trainer_for(tmp_path / "out", [callback], **options).train()
    trainer = trainer_for(tmp_path / "out", [callback], max_steps=16, **options)
    trainer.train(resume_from_checkpoint=True)
    trainer.evaluate(metric_key_prefix="test")

    [trial] = trials(tmp_path / "log")
    assert trial["settings"]["args.max_steps"] == 16
    assert trial["settings"]["model_config.n_layer"] == 2
    assert not any(b"hf_secret" in f.read_bytes() for f in (tmp_path / "log").iterdir())
    logged = curves(tmp_path / "log")
    assert [step for step, _ in logged["train/loss"]] == list(range(2, 17, 2))
    assert [step for step, _ in logged["test/loss"]] == [16]
    assert logged["weight_norm/transformer.wpe.weight"][-1][0] == 16


def test_check_names_the_module_though_the_trainer_hides_the_nan(tmp_path, board):
    class Break(TrainerCallback):
        def on_step_end(self, args, state, control, model, **_):
            if state.global_step == 2:
                model.transformer.h[1].mlp.c_fc.bias.data[0] = float("nan")

    trainer_for(tmp_path, [ScopeboardCallback(), Break()]).train()
    [line] = [
        x for x in board("check", tmp_path, status=1).splitlines() if "first" in x
    ]
    assert "transformer.h.1.mlp.c_fc" in line and "step 3" in line


def test_a_pass_that_raises_is_drawn_up_to_the_error(tmp_path, drawn):
    trainer = trainer_for(tmp_path, [ScopeboardCallback()], length=9)
    with pytest.raises(IndexError):
        trainer.train()
    assert "failed" in drawn(tmp_path)[1]
    graphs = []
    torch.compile(lambda x: -x, backend=lambda g, _: graphs.append(g) or g)(
        torch.ones(1)
    )
    assert graphs, "torch.compile was left switched off"


def test_logging_twice_gives_a_warning(tmp_path):
    callbacks = [ScopeboardCallback(log_graph=False, watch_every=None)]
    trainer = trainer_for(tmp_path, callbacks, report_to="tensorboard", max_steps=1)
    with pytest.warns(UserWarning, match="logged twice"):
        trainer.train()


def test_a_model_that_runs_only_as_copies_is_drawn_after_the_step(tmp_path, drawn):
    model = torch.nn.Linear(3, 2)
    with SummaryWriter(tmp_path) as writer:
        first = NextForward(writer, model)
        # This is how DataParallel copies a module, hooks included.
        replica = model._replicate_for_data_parallel()
        replica.weight, replica.bias = model.weight + 0, model.bias + 0
        replica(input=torch.ones(5, 3))
        first.close()
    parameters, outline = drawn(tmp_path)
    assert parameters == 8 and "5×3" in outline
