"""How much of its budget a run has spent, and where the time went."""

import dataclasses
import itertools
import math
import time
from typing import Any

from hearts_baselines.config import Config

PARTS = (
    "environment",  # stepping and encoding the tables, and the opponents' play
    "acting",  # the networks choosing cards and valuing positions
    "gradients",
    "optimizer",
    "chores",  # evaluating, logging and saving
)


@dataclasses.dataclass
class Spent:
    updates: int = 0
    steps: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    stages: int = 0  # how many have been played for at least one update

    def share_of(self, config: Config) -> float:
        """From 0 to 1, by whichever of the two budgets is the nearer.

        It stops in the first stage that is still unplayed, so that a slow update skips none.
        """
        by_steps = self.steps / (config.steps or math.inf)
        by_time = self.seconds / 60 / (config.minutes or math.inf)
        share = min(max(by_steps, by_time), 1)
        stages = len(config.stages)
        return (self.stages + 0.5) / stages if int(share * stages) > self.stages else share


class Stopwatch:
    """A GPU works behind the host, so there the time is told by events in its queue."""

    def __init__(self, on_gpu: bool = False) -> None:
        self._on_gpu = on_gpu
        self._marks: list[tuple[str | None, Any, float]] = []
        self.charge(None)

    def charge(self, part: str | None) -> None:
        """Give `part` all the time since the last charge. With None, that time is not counted."""
        self._marks.append((part, self._now(), time.process_time()))

    def read(self) -> tuple[dict[str, float], float]:
        """Since the last reading: each part's seconds, as columns of the log, and CPU seconds."""
        self.charge("chores")
        marks, self._marks = self._marks, self._marks[-1:]
        seconds, cpu_seconds = dict.fromkeys(PARTS, 0.0), 0.0
        for (_, start, cpu_start), (part, end, cpu_end) in itertools.pairwise(marks):
            if part:
                seconds[part] += self._between(start, end)
                cpu_seconds += cpu_end - cpu_start
        return {f"seconds_{part}": value for part, value in seconds.items()}, cpu_seconds

    def _now(self) -> Any:
        if not self._on_gpu:
            return time.perf_counter()
        import torch  # not above, since a log is read without it

        event = torch.cuda.Event(enable_timing=True)
        event.record()
        return event

    def _between(self, start: Any, end: Any) -> float:
        if not self._on_gpu:
            return end - start
        end.synchronize()
        return start.elapsed_time(end) / 1000
