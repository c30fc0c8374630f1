"""Keeping several slow calls going at once, from code that is not async itself."""

import asyncio
import contextlib
import functools
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from typing import Any, TypeAlias

Task: TypeAlias = Iterator[Future[Any]]  # a generator, which goes on once its future is done


def interleave(tasks: Iterable[Task], most: int) -> None:
    """Run the tasks on this thread, `most` at a time. If one raises, the others are dropped."""
    unstarted = iter(tasks)
    waiting: dict[Future[Any], Task] = {}

    def step(task: Task) -> None:
        if future := next(task, None):
            waiting[future] = task

    try:
        while True:
            while len(waiting) < most and (task := next(unstarted, None)):
                step(task)
            if not waiting:
                return
            for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                step(waiting.pop(future))
    finally:
        for future in waiting:
            future.cancel()


def in_background(work: Callable[[], Any], future: Future[Any]) -> None:
    """Give `future` the outcome of `work`. Unlike a pool's, this thread does not delay Ctrl-C."""

    def run() -> None:
        with contextlib.suppress(InvalidStateError):  # it was cancelled meanwhile
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()


def wait_for(awaitable: Awaitable[Any]) -> Any:
    """Its result. It runs on a loop of our own, since a notebook's is busy running the caller."""

    async def run() -> Future[Any]:
        outcome: Future[Any] = Future()
        try:
            outcome.set_result(await awaitable)
        except BaseException as error:  # KeyboardInterrupt and SystemExit would end the loop
            outcome.set_exception(error)
        return outcome

    with _STARTING:
        loop = _event_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(run(), loop).result().result()


_STARTING = threading.Lock()


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, because an async client's connections belong to their first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
