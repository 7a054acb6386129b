"""Trains on two ranks, of which only the first draws. Run by test_distributed.py."""

import datetime
import sys
from pathlib import Path

import torch
import torch._dynamo  # An optimizer needs it. Imported before the fork, it loads once.
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard

from scopeboard import _record


class Contrastive(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 2))

    def forward(self, x):
        own = self.body(x)
        gathered, count = [torch.empty_like(own) for _ in range(2)], torch.ones(())
        dist.all_gather(gathered, own.detach())
        dist.all_reduce(count, async_op=True).wait()
        dist.barrier()
        return own @ torch.cat(gathered).T / count


def train(rank, draw):
    torch.manual_seed(rank)
    model = nn.parallel.DistributedDataParallel(Contrastive())
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(3):
        x = torch.rand(3, 4)
        draw(model, x)
        loss = model(x).square().mean()
        draw(model, x)
        loss.backward()
        optimizer.step()
    return model.state_dict()


def main(rank, folder):
    def draw(model, x):
        if rank == 0:
            recording = _record.record(model, x)
            if recording.error:
                raise recording.error
            (folder / "ddp").write_bytes(recording.graph_def)

    store = dist.FileStore(str(folder / "store"), 2)
    timeout = datetime.timedelta(seconds=60)
    dist.init_process_group(
        "gloo", store=store, rank=rank, world_size=2, timeout=timeout
    )
    expected = train(rank, lambda *_: None)
    torch.testing.assert_close(train(rank, draw), expected, rtol=0, atol=0)

    model, x = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 2)), torch.rand(3, 4)
    for module in *model, model:
        fully_shard(module)
    try:
        draw(model, x)
    except ValueError as error:
        (folder / "refusal").write_text(str(error))
    observation = rank == 0 and _record.Observation(model, model.forward, (x,), {})
    result = model(x)
    if observation:
        (folder / "fsdp").write_bytes(observation.finish(result, None))
    result.sum().backward()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(
        main, (Path(sys.argv[1]),), nprocs=2, start_method="fork"
    )
