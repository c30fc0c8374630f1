"""The processes that train together, whether `launch` or `torchrun` started them."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor, nn

from hearts_env.common.errors import BadValue
from hearts_env.compiler.host import processor_has

T = TypeVar("T")

STORE_VARIABLE = "HEARTS_WORKERS_STORE"  # names the file through which workers meet
LOCAL_GLOO = "loopback"  # our name for gloo on 127.0.0.1


class WorkerLost(ChildProcessError):
    """Another worker has gone."""


def world_size() -> int:
    """How many workers this process was started among."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_first() -> bool:
    return world_size() == 1 or os.environ.get("RANK", "0") == "0"


class Workers:
    """Every worker plays its own tables and takes the same averaged gradient steps."""

    def __init__(self, device: str) -> None:
        self.size = world_size()
        self.rank = int(os.environ.get("RANK", "0")) if self.size > 1 else 0
        self.is_first = self.rank == 0
        self.device = _find_device(device, self.size)
        self._owns_group = self.size > 1 and not distributed.is_initialized()
        if self._owns_group:
            file = os.environ.get(STORE_VARIABLE)
            store = distributed.FileStore(file, -1) if file else None
            backend = "nccl" if self.device.type == "cuda" else "gloo"
            if file and backend == "gloo":
                backend = LOCAL_GLOO
                distributed.Backend.register_backend(backend, _gloo_on_loopback, devices=["cpu"])
            with _noticing_lost_workers():
                distributed.init_process_group(
                    backend, store=store, rank=self.rank, world_size=self.size
                )

    def gather(self, value: T) -> list[T]:
        """Every worker's `value`, by rank. It also makes them wait for each other."""
        values = [value] * self.size
        if self.size > 1:
            with _noticing_lost_workers():
                distributed.all_gather_object(values, value)
        return values

    def wait(self) -> None:
        self.gather(None)

    @contextlib.contextmanager
    def first_then_others(self) -> Iterator[None]:
        """The others run the block after the first worker, and so find its kernels compiled."""
        if not self.is_first:
            self.wait()
        try:
            yield
        finally:
            if self.is_first:
                self.wait()

    def average_gradients(self, parameters: Sequence[nn.Parameter]) -> Tensor | None:
        """A missing gradient counts as 0. Returns a flag for each: whether any worker had one."""
        if self.size == 1:
            return None
        no, yes = torch.arange(2.0, device=self.device).split(1)
        flags = [no if p.grad is None else yes for p in parameters]
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), *flags]) / self.size
        with _noticing_lost_workers():
            self._add_up(flat)
        *means, used = flat.split([*(p.numel() for p in parameters), len(parameters)])
        for parameter, mean in zip(parameters, means, strict=True):
            parameter.grad = mean.view_as(parameter)
        return used > 0

    def _add_up(self, values: Tensor) -> None:
        """Two workers on CPUs swap theirs, which is quicker than gloo's ring."""
        if self.size > 2 or self.device.type != "cpu":
            distributed.all_reduce(values)
            return
        theirs = torch.empty_like(values)
        sending: Any = distributed.isend(values, 1 - self.rank)
        distributed.recv(theirs, 1 - self.rank)
        sending.wait()
        values += theirs

    def broadcast(self, tensors: Iterable[Tensor]) -> None:
        """Give every worker the first one's values."""
        if self.size > 1 and (ours := [tensor.detach() for tensor in tensors]):
            firsts = [tensor.cpu() for tensor in ours]
            with _noticing_lost_workers():
                distributed.broadcast_object_list(firsts, src=0)
            for tensor, first in zip(ours, firsts, strict=True):
                tensor.copy_(first)

    def close(self) -> None:
        if self._owns_group:
            distributed.destroy_process_group()


def _gloo_on_loopback(store: Any, rank: int, size: int, timeout: Any) -> Any:
    """By address. PyTorch's own way takes an interface's name, which differs between systems."""
    gloo: Any = distributed.ProcessGroupGloo
    options = gloo._Options()
    options._devices = [gloo.create_device(hostname="127.0.0.1")]
    options._timeout = timeout
    return gloo(store, rank, size, options)


@contextlib.contextmanager
def _noticing_lost_workers() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise WorkerLost(f"Another worker cannot be reached ({reason:.200}).") from error


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the device multiplies bf16 faster than fp32. Intel's do so only with AMX."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_amd = processor_has("sse4a")
    check = "_is_avx512_bf16_supported" if is_amd else "_is_amx_tile_supported"
    return getattr(torch.cpu, check, bool)()  # private, so maybe absent


def check_devices(name: str, workers: int) -> None:
    """Refuse a device that this many workers on one machine cannot use."""
    kind, _, number = str(name).partition(":")
    if name == "cpu":
        return
    if kind != "cuda" or not (name == "cuda" or number.isdecimal()):
        raise BadValue(f"Unknown device {name!r}: use cpu, cuda or cuda:N.")
    if number and workers > 1:
        raise BadValue(f"Workers cannot share {name}. With --device cuda each takes its own GPU.")
    last = int(number or workers - 1)
    if last >= (found := torch.cuda.device_count()):
        each = f" Each of the {workers} workers needs its own." if workers > 1 else ""
        raise BadValue(f"Cannot use cuda:{last}: PyTorch finds {found} CUDA devices here.{each}")


def _find_device(name: str, workers: int) -> torch.device:
    check_devices(name, int(os.environ.get("LOCAL_WORLD_SIZE", "1")) if workers > 1 else 1)
    if name == "cpu":
        return torch.device(name)
    rank = os.environ.get("LOCAL_RANK", "0") if workers > 1 else "0"
    index = int(name.partition(":")[2] or rank)
    torch.cuda.set_device(index)
    return torch.device("cuda", index)
