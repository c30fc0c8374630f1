"""How much of its budget a run has spent, and where the time went."""

import dataclasses
import math
import time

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
    def __init__(self) -> None:
        self._last, self._cpu = time.perf_counter(), time.process_time()
        self._seconds = dict.fromkeys(PARTS, 0.0)

    def charge(self, part: str) -> None:
        """Give `part` all the time since the last charge."""
        before, self._last = self._last, time.perf_counter()
        self._seconds[part] += self._last - before

    def read(self) -> tuple[dict[str, float], float]:
        """Since the last reading: each part's seconds, as columns of the log, and CPU seconds."""
        self.charge("chores")
        seconds, self._seconds = self._seconds, dict.fromkeys(PARTS, 0.0)
        before, self._cpu = self._cpu, time.process_time()
        return {f"seconds_{part}": value for part, value in seconds.items()}, self._cpu - before
