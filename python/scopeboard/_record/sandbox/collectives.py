"""Stands in for collectives, which would wait for ranks that are not recording."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ..nested import operands


def is_collective(kernel: Any) -> bool:
    return kernel.namespace in ("c10d", "_c10d_functional")


def run_alone(kernel: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The results have the right shapes. A gather gives this rank's tensor for each."""
    name = kernel.overloadpacket.__name__
    if kernel.namespace == "_c10d_functional":
        if name == "wait_tensor" or name.endswith("_"):
            return args[0]
        device = operands(args)[0].device
        args = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), args)
        return tree_map_only(
            torch.Tensor,
            lambda shape: torch.zeros_like(shape, device=device),
            kernel(*args, **kwargs),
        )
    if "gather" in name:
        own = operands(args[1])[0].reshape(-1)
        for target in operands(args[0]):
            if own.numel() and target.numel() % own.numel() == 0:
                copies = own.repeat(target.numel() // own.numel())
                target.copy_(copies.view(target.shape))
    results = [
        args[0] if "Tensor" in str(result.type) else _finished_work()
        for result in kernel._schema.returns
    ]
    return tuple(results) if len(results) > 1 else next(iter(results), None)


def _finished_work() -> Any:
    c10d: Any = torch._C._distributed_c10d
    future: torch.futures.Future[list[torch.Tensor]] = torch.futures.Future()
    future.set_result([])
    return c10d._create_work_from_future(future).boxed()
