"""Settings of the whole process, held for the length of a run."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def deferring_interrupts() -> Iterator[threading.Event]:
    """Turn Ctrl-C, or a scheduler's SIGTERM, into a flag. A second Ctrl-C interrupts at once."""
    asked = threading.Event()

    def on_signal(number: int, _frame: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    with _handling(STOP_SIGNALS, on_signal):
        yield asked


def ignoring_interrupts() -> contextlib.AbstractContextManager[None]:
    return _handling([signal.SIGINT], signal.SIG_IGN)


@contextlib.contextmanager
def _handling(numbers: Sequence[int], handler: Any) -> Iterator[None]:
    may_handle = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if may_handle}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextlib.contextmanager
def with_environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def seed_pytorch(seed: int, device: torch.device) -> None:
    """`torch.manual_seed` would seed every kind of device, which takes milliseconds."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)  # the current one, which is the worker's


@contextlib.contextmanager
def tuned_for_training(threads: int) -> Iterator[None]:
    """Set PyTorch's threads, and flush denormals, which unlikely cards make and CPUs crawl on."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=[]):  # a run seeds PyTorch again at every update
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
