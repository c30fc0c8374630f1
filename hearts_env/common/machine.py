"""Sharing work among threads, and knowing what fits in memory."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hearts_env.common.errors import BadValue

MOST_THREADS = 1024
SMALLEST_SHARD = 128  # tables; fewer are not worth waking a thread for
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller: v2, then v1


@functools.cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Keyed on the process, because a fork inherits a pool without its threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="hearts")


def thread_pool(workers: int) -> ThreadPoolExecutor:
    return _pool(workers, os.getpid())


def in_shards(work: Callable[..., object], arrays: Sequence[Any], threads: int) -> None:
    """Call `work(*arrays)`, or have threads each call it on their own rows of the arrays."""
    rows = len(arrays[0])
    shards = min(threads, rows // SMALLEST_SHARD)
    if shards <= 1:
        work(*arrays)
        return
    edges = [rows * shard // shards for shard in range(shards + 1)]
    own, *others = ([array[a:b] for array in arrays] for a, b in itertools.pairwise(edges))
    futures = [thread_pool(threads - 1).submit(work, *shard) for shard in others]
    try:
        work(*own)
    finally:
        for future in futures:
            future.result()


def check_memory(count: int, bytes_each: int, things: str = "tables") -> None:
    """Refuse what cannot fit, rather than have the system kill the process later."""
    if "SC_PHYS_PAGES" not in getattr(os, "sysconf_names", ()):
        return  # Windows does not overcommit, so there the allocation itself fails cleanly
    needed = count * bytes_each
    memory = min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"), *_cgroup_limits()])
    if needed > memory:
        raise BadValue(
            f"{count:,} {things} need {needed / 2**30:,.1f} GiB of memory, "
            f"and this machine has {memory / 2**30:.1f} GiB."
        )


@functools.cache
def _cgroup_limits() -> list[int]:
    """Those of a container or a cluster's job: on this process's groups and on all above them."""
    limits = []
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents) if controller in _LIMIT_FILES else ():
            file = _CGROUPS / controller / folder / _LIMIT_FILES[controller]
            with contextlib.suppress(OSError, ValueError):  # not mounted here, or "max"
                limits.append(int(file.read_text()))
    return limits
