"""Where a training step's time goes."""

import time

PARTS = (
    "environment",  # stepping and encoding the tables, and the opponents' play
    "acting",  # the networks choosing cards and valuing positions
    "gradients",
    "optimizer",
    "chores",  # evaluating, logging and saving
)


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()
        self._seconds = dict.fromkeys(PARTS, 0.0)

    def charge(self, part: str) -> None:
        """Give `part` all the time since the last charge."""
        before, self._last = self._last, time.perf_counter()
        self._seconds[part] += self._last - before

    def read(self) -> dict[str, float]:
        """The seconds charged since the last reading, as columns of the log."""
        seconds, self._seconds = self._seconds, dict.fromkeys(PARTS, 0.0)
        return {f"seconds_{part}": value for part, value in seconds.items()}
