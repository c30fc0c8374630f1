"""`torch.compile` and CUDA graphs on a GPU. On a CPU every function runs as it is written."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from hearts_baselines.run.budget import Stopwatch
from hearts_env.common.notices import notice

BACKENDS = {"cuda": "inductor"}  # by the kind of device
SLOW_CALLS = 2  # the first compiles, and the second records the CUDA graph


class Compiler:
    """With `capture`, each function is traced whole and replayed as a CUDA graph.

    That is safe only for a network that keeps no tensor from one call to the next, since a replay
    overwrites the results of the last.
    """

    def __init__(self, device: torch.device, watch: Stopwatch, capture: bool = False) -> None:
        self._device, self._watch, self._capture = device, watch, capture
        self._backend = BACKENDS.get(device.type)

    def compile(
        self, function: Callable[..., Any], then: Callable[[Any], Any] = lambda result: result
    ) -> Callable[..., Any]:
        """`then(function(...))`, for arguments whose shapes never change.

        `then` is not traced. It is the place for `backward()`, which compiles on its first call
        too. If either fails, the run goes on without compiling.
        """
        if not self._backend:
            return lambda *arguments: then(function(*arguments))
        mode = "reduce-overhead" if self._capture and self._backend == "inductor" else None
        chosen = torch.compile(
            function, fullgraph=self._capture, dynamic=False, backend=self._backend, mode=mode
        )
        calls = itertools.count()

        def call(*arguments: Any) -> Any:
            nonlocal chosen
            try:
                result = then(chosen(*arguments))
            except Exception as error:
                if chosen is function:
                    raise
                reason = f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
                notice(f"PyTorch cannot compile {function.__name__}, so it runs slower ({reason}).")
                chosen = function
                result = then(function(*arguments))
            if next(calls) < SLOW_CALLS:
                self._watch.charge(None)
            return result

        return call

    def begin_step(self) -> None:
        """Let the CUDA graphs overwrite all that they have returned, gradients included."""
        if self._backend and self._capture:
            torch.compiler.cudagraph_mark_step_begin()

    def keep_in_place(self, tensors: Iterable[Tensor]) -> None:
        """A CUDA graph may change only those inputs that are known never to move."""
        for tensor in tensors if self._backend else ():
            torch._dynamo.mark_static_address(tensor)

    def upload(self, numbers: Any) -> Tensor:
        """Floats as a tensor on the device. From pinned memory, the copy waits for nothing."""
        on_host = torch.tensor(numbers, dtype=torch.float32)
        if self._device.type == "cuda":
            on_host = on_host.pin_memory()
        return on_host.to(self._device, non_blocking=True)

    def close(self) -> None:
        """Free the graphs. PyTorch keeps only a few a function, and later runs need theirs."""
        if self._backend:
            torch.compiler.reset()
