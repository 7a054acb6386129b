"""Finds out whether this process is a rank other than 0 of a distributed job."""

from __future__ import annotations

import os
import sys

# The innermost launcher comes first: `srun torchrun` sets `RANK` and `SLURM_PROCID`.
_GLOBAL_RANKS = (
    "RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
)
# Lightning starts its processes with only these.
_PARTIAL_RANKS = ("LOCAL_RANK", "NODE_RANK")


def torch_rank() -> int | None:
    """`None` unless `torch.distributed` is initialised."""
    distributed = sys.modules.get("torch.distributed")
    is_initialized = getattr(distributed, "is_initialized", None)
    if distributed and is_initialized and is_initialized():
        return int(distributed.get_rank())
    return None


def is_first_rank() -> bool:
    if (rank := torch_rank()) is not None:
        return rank == 0
    if any(_variable(name) for name in _PARTIAL_RANKS):
        return False
    ranks = (rank for rank in map(_variable, _GLOBAL_RANKS) if rank is not None)
    return next(ranks, 0) == 0


def _variable(name: str) -> int | None:
    """Some trainers set a rank of -1 when the job is not distributed."""
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else None
