"""Sharing work among threads, and knowing what fits in memory."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

MOST_THREADS = 1024
SMALLEST_SHARD = 128  # tables; fewer are not worth waking a thread for
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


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


def check_memory(tables: int, bytes_per_table: int) -> None:
    if "SC_PHYS_PAGES" not in getattr(os, "sysconf_names", ()):
        return  # Windows does not overcommit, so there the allocation itself fails cleanly
    needed = tables * bytes_per_table
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    with contextlib.suppress(OSError, ValueError):  # no container, or one with no limit
        memory = min(memory, int(_CONTAINER_LIMIT.read_text()))
    if needed > memory:
        raise ValueError(
            f"{tables:,} tables need {needed / 2**30:,.1f} GiB of memory, "
            f"and this machine has {memory / 2**30:.1f} GiB."
        )
