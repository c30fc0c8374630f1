"""The processes that train together under `torchrun`, or the only one without it."""

import os
from collections.abc import Iterable
from typing import TypeVar

import torch
import torch.distributed as distributed
from torch import nn

T = TypeVar("T")


class Workers:
    """Every worker plays its own tables and takes the same averaged gradient steps."""

    def __init__(self, device: str) -> None:
        self.size = int(os.environ.get("WORLD_SIZE", "1"))
        self.rank = int(os.environ.get("RANK", "0")) if self.size > 1 else 0
        self.leads = self.rank == 0
        self.device = _find_device(device, self.size)
        self._owns_group = self.size > 1 and not distributed.is_initialized()
        if self._owns_group:
            distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")

    def gather(self, value: T) -> list[T]:
        """Every worker's `value`, by rank. It also makes them wait for each other."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def average_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        if self.size == 1:
            return
        gradients = [p.grad for p in parameters if p.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.size
        distributed.all_reduce(flat)
        parts = flat.split([gradient.numel() for gradient in gradients])
        for gradient, part in zip(gradients, parts, strict=True):
            gradient.copy_(part.view_as(gradient))

    def align(self, parameters: Iterable[nn.Parameter]) -> None:
        """Copy the first worker's weights to all, since unlike machines round differently."""
        for parameter in parameters if self.size > 1 else ():
            distributed.broadcast(parameter.detach(), src=0)

    def close(self) -> None:
        if self._owns_group:
            distributed.destroy_process_group()


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the device multiplies bf16 natively; anywhere else it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")  # private, so maybe absent
    return any(getattr(torch.cpu, check, bool)() for check in checks)


def _find_device(name: str, workers: int) -> torch.device:
    kind, _, number = str(name).partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or not (name == "cuda" or number.isdecimal()):
        raise ValueError(f"Unknown device {name!r}: use cpu, cuda or cuda:N.")
    if number and int(os.environ.get("LOCAL_WORLD_SIZE", "1")) > 1:
        raise ValueError(f"Workers cannot share {name}. With --device cuda each takes its own GPU.")
    index = int(number or (os.environ.get("LOCAL_RANK", "0") if workers > 1 else "0"))
    if index >= (found := torch.cuda.device_count()):
        raise ValueError(f"Cannot use cuda:{index}: PyTorch finds {found} CUDA devices here.")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)
