"""Settings of the whole process, held for the length of a run."""

import contextlib
import signal
import threading
from collections.abc import Iterator

import torch

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def deferring_interrupts() -> Iterator[threading.Event]:
    """Turn Ctrl-C, or a scheduler's SIGTERM, into a flag. A second Ctrl-C interrupts at once."""
    asked = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield asked
        return

    def on_signal(number: int, _frame: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    before = {number: signal.signal(number, on_signal) for number in STOP_SIGNALS}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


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
