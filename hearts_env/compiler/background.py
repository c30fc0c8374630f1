"""Compiling on a second core, in a child process that hands its kernels over through the cache."""

import contextlib
import importlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba

Job = tuple[Any, Any]  # a kernel, and the signature to compile it for
KERNELS: dict[tuple[str, str], Any] = {}  # by module and name
_CHILD = "-P", "-c", f"from {__name__} import run_jobs; run_jobs()"


def job_for(kernel: Any, *arguments: Any) -> Job:
    return kernel, tuple(map(numba.typeof, arguments))


class _Plan:
    def __init__(self, list_jobs: Callable[[], Iterable[Job]]) -> None:
        self._list_jobs = list_jobs
        self._files: dict[Path, Any] = {}
        self.child: Any = None

    def before_compiling(self, file: Path) -> None:
        """Wait for the child if this is one of its kernels. Otherwise, set it to work."""
        if self.child:
            while file in self._files and not file.exists() and self.child.poll() is None:
                time.sleep(0.05)
            return
        self._files = {
            its_file: (kernel.py_func.__module__, kernel.py_func.__name__, signature)
            for kernel, signature in self._list_jobs()
            if not (its_file := kernel._cache.file_for(signature, kernel.targetctx)).exists()
        }
        if self._files and file not in self._files:
            with contextlib.suppress(OSError):  # without a child, this process compiles them
                self.child = subprocess.Popen(
                    [sys.executable, *_CHILD],
                    stdin=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                )
                self.child.stdin.write(pickle.dumps(list(self._files.values())))
                self.child.stdin.flush()


PLANS: list[_Plan] = []


@contextlib.contextmanager
def compiling_beside(list_jobs: Callable[[], Iterable[Job]]) -> Iterator[None]:
    """If the block must compile a kernel, a child compiles these too. It ends with the block."""
    plan = _Plan(list_jobs)
    if numba.config.NUMBA_NUM_THREADS > 1:  # type: ignore[attr-defined]  # the usable cores
        PLANS.append(plan)
    try:
        yield
        if plan.child:
            plan.child.wait()
    finally:
        if plan in PLANS:
            PLANS.remove(plan)
        if plan.child:
            plan.child.kill()
            plan.child.communicate()


def run_jobs() -> None:
    """The child's program. Its input stays open for as long as the parent lives."""

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    jobs = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_parent, daemon=True).start()
    for module, name, signature in jobs:
        importlib.import_module(module)
        KERNELS[module, name].compile(signature)
    os._exit(0)  # tidying up would keep the parent waiting
