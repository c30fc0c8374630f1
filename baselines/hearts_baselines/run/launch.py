"""`workers=N`: this process becomes the first worker, and starts the others beside it.

So progress, errors and signals are those of one process. The workers meet through a file, since
the store that `torchrun` uses listens on every interface. Their own traffic stays on loopback.
"""

import contextlib
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import cloudpickle
import torch.multiprocessing

from hearts_baselines.run.process import ignoring_interrupts, with_environment
from hearts_baselines.run.workers import STORE_VARIABLE, WorkerLost
from hearts_env.common.errors import BadType
from hearts_env.common.machine import check_memory

BYTES_A_WORKER = 400 << 20  # for PyTorch and the kernels, before any table
POLL_SECONDS, EXIT_SECONDS = 0.02, 10


@contextlib.contextmanager
def other_workers(size: int, job: Callable[[], object]) -> Iterator[None]:
    """Run `job` in `size - 1` more processes, none of which outlives the block."""
    check_memory(size, BYTES_A_WORKER, "workers")
    with tempfile.TemporaryDirectory(prefix="hearts-") as name:
        folder = Path(name)
        _send(job, folder)
        with ignoring_interrupts():  # they inherit this, or Ctrl-C would break their imports
            started = torch.multiprocessing.spawn(_work, (size, folder), size - 1, join=False)
        try:
            _wait_until_ready(started.processes, folder)
            # Only now: a script that a worker imports must not take itself for the first worker.
            with with_environment(_variables(0, size, folder)):
                yield
        except WorkerLost as error:
            raise WorkerLost(_await_failure(started.processes, folder) or error) from None
        finally:
            for process in started.processes:
                process.kill()  # only the first worker writes files
                process.join()


def _variables(rank: int, size: int, folder: Path) -> dict[str, str]:
    return {
        **dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)),
        **dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(size)),
        **({"NCCL_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}),  # NCCL is Linux's
        STORE_VARIABLE: str(folder / "store"),
    }


def _send(job: Callable[[], object], folder: Path) -> None:
    """By value. PyTorch's own pickler would let all the workers write to one module's weights."""
    try:
        (folder / "job").write_bytes(cloudpickle.dumps(job))
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise BadType(f"The settings cannot be copied to other workers: {error}.") from error


def _work(index: int, size: int, folder: Path) -> None:
    rank = index + 1
    os.environ.update(_variables(rank, size, folder))
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()
    warnings.simplefilter("ignore")  # the first worker gives the same ones
    try:
        job = cloudpickle.loads((folder / "job").read_bytes())
        (folder / f"ready-{rank}").touch()
        job()
    except WorkerLost:
        pass  # the first worker reports the one that died
    except Exception as error:
        (folder / f"failure-{rank}").write_text(f"{type(error).__name__}: {error}", "utf-8")
        sys.exit(1)


def _end_with_parent(folder: Path) -> None:
    parent: Any = multiprocessing.parent_process()
    parent.join()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _wait_until_ready(processes: list[BaseProcess], folder: Path) -> None:
    """PyTorch would wait half an hour for one that has died, ignoring Ctrl-C."""
    while len(list(folder.glob("ready-*"))) < len(processes):
        if failure := _failure(processes, folder):
            raise ChildProcessError(
                f"{failure} It had not begun to train. A script that starts workers must do so "
                'under `if __name__ == "__main__":`.'
            )
        time.sleep(POLL_SECONDS)


def _await_failure(processes: list[BaseProcess], folder: Path) -> str | None:
    """A worker's connections close a moment before its process ends."""
    deadline = time.monotonic() + EXIT_SECONDS
    while not (failure := _failure(processes, folder)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return failure


def _failure(processes: list[BaseProcess], folder: Path) -> str | None:
    for rank, process in enumerate(processes, 1):
        if code := process.exitcode:
            note = folder / f"failure-{rank}"
            cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            cause = " ".join(note.read_text("utf-8").split()) if note.exists() else cause
            return f"Worker {rank + 1} of {len(processes) + 1} died ({cause})."
    return None
