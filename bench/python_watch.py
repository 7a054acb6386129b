"""Measures what `watch(model, every=100)` adds to a training, and checks it on a GPU.

    python bench/python_watch.py [--device cuda] [--seconds 35]

Two copies of a model take turns, one of them watched, and halfway they swap roles.
Each watched turn is compared with the turn beside it, so a changing load cancels.
Logged steps are sampled far more often than they occur, and weighted as 1 in 100.
It needs torchvision and transformers.
"""

import argparse
import copy
import math
import tempfile
import time
import warnings

import numpy as np
import scopeboard
import torch
import torch.nn.functional as F
from torchvision import models
from transformers import GPT2Config, GPT2LMHeadModel

EVERY = 100


def resnet(depth, batch, size):
    model = models.get_model(f"resnet{depth}", num_classes=10)
    images, labels = torch.randn(batch, 3, size, size), torch.randint(10, (batch,))
    name = f"ResNet-{depth}, {batch} images of {size}×{size}"
    return name, model, lambda model: F.cross_entropy(model(images), labels)


def gpt(layers, width, vocabulary, batch, length):
    sizes = {
        "n_layer": layers,
        "n_embd": width,
        "n_head": width // 64,
        "vocab_size": vocabulary,
    }
    model = GPT2LMHeadModel(
        GPT2Config(**sizes, use_cache=False, bos_token_id=0, eos_token_id=0)
    )
    model.loss_type = "ForCausalLM"
    tokens = torch.randint(vocabulary, (batch, length))
    name = f"GPT, {layers} layers of {width}, {batch}×{length} tokens"
    return name, model, lambda model: model(tokens, labels=tokens).loss


class Trainer:
    def __init__(self, model, loss, dtype=torch.bfloat16, fused=True):
        self.model, self.loss, self.dtype = copy.deepcopy(model), loss, dtype
        self.is_cuda = next(model.parameters()).is_cuda
        self.optimizer = torch.optim.AdamW(self.model.parameters(), 1e-5, fused=fused)
        self.scaler = torch.amp.GradScaler(enabled=dtype is torch.float16)

    def run(self, steps=1):
        for _ in range(steps):
            self.optimizer.zero_grad()
            with torch.autocast("cuda", self.dtype, enabled=self.is_cuda):
                loss = self.loss(self.model)
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()

    def time(self):
        """The seconds that a turn takes. On a GPU it is long enough to fill a queue."""
        clock = time.perf_counter if self.is_cuda else time.process_time
        start = clock()
        self.run(self.steps_per_turn)
        if self.is_cuda:
            torch.cuda.synchronize()
        return clock() - start

    @property
    def steps_per_turn(self):
        return 5 if self.is_cuda else 1


def take_turns(watched, plain, seconds):
    """Pairs of times, watched and plain: of ordinary turns, and of those that log."""
    ordinary, logged, step = [], [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        scopeboard.SummaryWriter(folder) as writer,
    ):
        writer.watch(watched.model, every=EVERY, step=lambda: step)
        watched.run(2)
        plain.run(2)
        end = time.monotonic() + seconds
        while time.monotonic() < end or len(logged) < 2:
            turn = len(ordinary) + len(logged)
            is_logged = turn % 7 == 6
            step += EVERY * is_logged
            order = (watched, plain) if turn % 4 < 2 else (plain, watched)
            times = {trainer: trainer.time() for trainer in order}
            (logged if is_logged else ordinary).append((times[watched], times[plain]))
    return np.array(ordinary), np.array(logged)


def measure(name, model, loss, seconds):
    a, b = Trainer(model, loss), Trainer(model, loss)
    halves = [take_turns(a, b, seconds / 2), take_turns(b, a, seconds / 2)]

    def costs(pick):
        extra = [
            [np.median(pick(it[:, 0] / it[:, 1])) - 1 for it in half] for half in halves
        ]
        ordinary, logged = np.mean(extra, axis=0)
        logged = (logged - ordinary) * a.steps_per_turn
        return ordinary, logged, ordinary + logged / EVERY

    random = np.random.default_rng(0)
    resampled = [costs(lambda it: random.choice(it, len(it)))[2] for _ in range(500)]
    ordinary, logged, total = costs(lambda it: it)
    step = np.median(halves[0][0][:, 1]) / a.steps_per_turn
    print(
        f"| {name} | {1000 * step:.1f} ms | {ordinary:+.2%} | {logged:+.0%} "
        f"| {total:+.2%} ± {np.std(resampled):.2%} | {1 + total:.3f} |",
        flush=True,
    )


class Log(scopeboard.SummaryWriter):
    """Keeps what it writes."""

    def __init__(self, folder):
        super().__init__(folder)
        self.scalars, self.texts = {}, []

    def add_scalar(self, tag, value, step):
        self.scalars[tag, step] = value

    def add_text(self, tag, text, step):
        self.texts += [text, step]


def check_synchronisation(folder):
    for dtype in torch.bfloat16, torch.float16:
        trainer = Trainer(*resnet(18, 32, 64)[1:], dtype)
        with Log(folder) as log, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            log.watch(trainer.model)
            trainer.run(EVERY - 10)
            torch.cuda.set_sync_debug_mode("warn")
            counts = []
            for _ in range(20):
                caught.clear()
                trainer.run()
                counts.append(sum("synchronizing" in str(it.message) for it in caught))
            torch.cuda.set_sync_debug_mode("default")
        print(
            f"{dtype}: {counts.pop(10)} syncs when logging, {sum(counts)} in 19 others"
        )
        assert not any(counts)


def check_loss_scaling(folder):
    _, model, loss = resnet(18, 32, 64)
    for fused in False, True:
        watched, plain = (Trainer(model, loss, torch.float16, fused) for _ in range(2))
        with (
            Log(folder) as log,
            torch.backends.cudnn.flags(enabled=True, deterministic=True),
        ):
            log.watch(watched.model, every=10)
            for trainer in watched, plain:
                trainer.scaler = torch.amp.GradScaler(init_scale=2.0**24)
                trainer.run(21)
        theirs = plain.model.state_dict()
        for name, tensor in watched.model.state_dict().items():
            assert torch.equal(tensor, theirs[name]), name
        assert plain.scaler.get_scale() < 2**24 and not log.texts
        assert all(map(math.isfinite, log.scalars.values()))
        # After the step, even a fused optimizer has left the gradients unscaled.
        for name, weight in plain.model.named_parameters():
            expected = weight.grad.double().norm().item()
            assert math.isclose(
                log.scalars[f"grad_norm/{name}", 20], expected, rel_tol=1e-5
            )
    print(
        "float16: equal weights, unscaled gradients, and no finding from skipped steps"
    )


def check_non_finite(folder):
    def poison_gradient(module, inputs, output):
        return output + (output - output.detach()).sqrt()

    faults = {
        ("output", "layer2.1.bn1"): lambda _, __, output: output.log(),
        ("gradient", "layer2.1.bn1"): poison_gradient,
    }
    for (source, name), fault in faults.items():
        trainer = Trainer(*resnet(18, 256, 128)[1:])
        with Log(folder) as log:
            log.watch(trainer.model)
            trainer.run(7)
            trainer.model.get_submodule(name).register_forward_hook(fault)
            trainer.run(3)
        assert log.texts == [source, 7, name, 7], log.texts
    print("a non-finite output and gradient are named, at a step that is not logged")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--seconds", type=float, default=35, help="for each model")
    options = parser.parse_args()
    torch.manual_seed(0)
    with torch.device(options.device):
        if options.device == "cpu":
            torch.set_num_threads(1)
            cases = [resnet(18, 16, 32), gpt(4, 128, 256, 8, 64)]
        else:
            cases = [resnet(50, 128, 224), resnet(18, 128, 32)]
            cases += [gpt(12, 768, 50304, 16, 1024), gpt(6, 384, 256, 64, 256)]
    print("| Model | Step | Each step | A logged step | In all | Ratio to no watch |")
    print("| --- | --- | --- | --- | --- | --- |")
    for case in cases:
        measure(*case, options.seconds)
    if options.device == "cuda":
        with tempfile.TemporaryDirectory() as folder, torch.device("cuda"):
            check_synchronisation(folder)
            check_loss_scaling(folder)
            check_non_finite(folder)


if __name__ == "__main__":
    main()
