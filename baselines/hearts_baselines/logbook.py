"""Live progress on standard error, and the same figures in CSV and TensorBoard."""

import csv
import time
from pathlib import Path

from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from torch.utils.tensorboard import SummaryWriter

from hearts_baselines.files import write_atomically
from hearts_baselines.folder import Folder
from hearts_baselines.levels import LEVELS
from hearts_baselines.stopwatch import PARTS
from hearts_env.cli.console import notice, notices

COLUMNS = (
    *("steps", "seconds", "cpu_seconds", "learning_rate", "value_error", "entropy", "kl"),
    *(f"{figure}_{level}" for level in LEVELS for figure in ("edge", "margin")),
    *(f"seconds_{part}" for part in PARTS),
)
QUIET_SECONDS = 30  # the longest silence where there is no terminal to draw a bar in

Row = dict[str, float]


class Logbook:
    """Carries on from `steps`, dropping whatever a killed run logged after its last save."""

    def __init__(self, folder: Folder, steps: int) -> None:
        self._path = folder.log
        _truncate(self._path, steps)
        self._board = SummaryWriter(str(folder.events), purge_step=steps + 1)
        columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}"
        self._bar = Progress(
            *columns, console=notices, transient=True, disable=not notices.is_terminal
        )
        self._task = self._bar.add_task("", total=1)
        self._last_said = time.monotonic()
        self._bar.start()

    def record(self, row: Row, progress: float) -> None:
        with self._path.open("a", newline="") as file:
            rounded = {name: v if name == "steps" else f"{v:.6g}" for name, v in row.items()}
            csv.DictWriter(file, COLUMNS, lineterminator="\n").writerow(rounded)
        for name in row.keys() - {"steps"}:
            self._board.add_scalar(name, row[name], row["steps"])
        status = f"{row['steps']:,} steps, {row['steps'] / row['seconds']:,.0f} a second"
        self._bar.update(self._task, completed=progress, description=status)
        edges = [f"{level} {row[key]:+.2f}" for level in LEVELS if (key := f"edge_{level}") in row]
        if edges:
            status += f"; edge over {', '.join(edges)}"
        if edges or (self._bar.disable and time.monotonic() - self._last_said > QUIET_SECONDS):
            self._last_said = time.monotonic()
            notice(f"{progress:4.0%}  {status}")

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self._board.close()


def read_log(path: Path) -> list[Row]:
    """The rows of a `log.csv`, without their empty cells."""
    with path.open(newline="") as file:
        return [
            {name: float(cell) for name, cell in row.items() if cell}
            for row in csv.DictReader(file)
        ]


def describe_time(path: Path) -> str:
    """One line on where the time in a `log.csv` went."""
    rows = read_log(path)
    seconds = {part: sum(row[f"seconds_{part}"] for row in rows) for part in PARTS}
    shares = (f"{part} {spent / sum(seconds.values()):.0%}" for part, spent in seconds.items())
    return (
        f"{rows[-1]['steps']:,.0f} steps in {rows[-1]['seconds']:,.0f} s "
        f"({rows[-1]['cpu_seconds']:,.0f} s of CPU): {', '.join(shares)}."
    )


def _truncate(path: Path, steps: int) -> None:
    lines = path.read_text().splitlines(keepends=True)[1:] if path.exists() else []
    kept = [line for line in lines if line.endswith("\n") and int(line.split(",")[0]) <= steps]
    write_atomically(path, "".join([",".join(COLUMNS) + "\n", *kept]).encode())
