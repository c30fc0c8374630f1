"""Live progress on standard error, and the same figures in CSV and TensorBoard."""

import contextlib
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import NASH_CONV, Row, as_csv, columns_of, opponents_in, read_rows
from hearts_env.common.errors import BadValue
from hearts_env.common.files import write_atomically
from hearts_env.common.notices import notice

QUIET_SECONDS = 30  # the longest silence where there is no terminal to draw a bar in


class Metrics:
    """Holds the log's rows. They reach the folder only once it is this run's: see `write`."""

    def __init__(self, folder: Folder) -> None:
        self.rows: list[Row] = []
        self._folder = folder
        self._figures: dict[str, list[Tensor]] = defaultdict(list)
        self._board: SummaryWriter | None = None
        self._columns: list[str] = []
        self._earlier_steps = 0
        self._last_said = time.monotonic()
        parts = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}"
        self._bar = Progress(*parts, console=Console(stderr=True), transient=True)
        self._task = self._bar.add_task("", total=1)

    def carry_on_from(self, steps: int) -> None:
        """Take up a stored run's log, less whatever it logged after its last save."""
        self._earlier_steps = steps
        log = self._folder.log
        try:
            self.rows = [row for row in read_rows(self._folder) if row["steps"] <= steps]
        except (BadValue, OSError) as error:
            kept = log.with_stem(f"log-until-{steps}")
            notice(f"{error} The log starts again, and the old one becomes {kept}.")
            with self._warning_on_failure():
                log.replace(kept)

    def note(self, figures: dict[str, Tensor]) -> None:
        """Figures of one gradient step. The log takes their means over the update."""
        for name, figure in figures.items():
            self._figures[name].append(figure)

    def take_means(self) -> Row:
        figures, self._figures = self._figures, defaultdict(list)
        return {name: torch.stack(values).mean().item() for name, values in figures.items()}

    def record(self, row: Row, progress: float) -> None:
        self.rows.append(row)
        if self._board:
            self._chart(self._board, row)
            if row.keys() - self._columns:
                self.write()
            else:
                with self._warning_on_failure(), self._folder.log.open("ab") as file:
                    file.write(as_csv([row], self._columns))
        self._bar.update(self._task, completed=progress, description=_pace(row))
        if self._bar.console.is_terminal:
            self._bar.start()
        elif time.monotonic() - self._last_said > QUIET_SECONDS:
            self._say(progress, _pace(row))

    def add_edges(self, row: Row, edges: Row, progress: float) -> None:
        """An evaluation of the learner as it was at `row`, which has been recorded."""
        row |= edges
        if self._board:
            self._chart(self._board, edges | {"steps": row["steps"]})
            self.write()
        shown = (f"{name} {edges[f'edge_{name}']:+.2f}" for name in opponents_in([edges]))
        exact = f"NashConv {edges[NASH_CONV]:.3f}; " if NASH_CONV in edges else ""
        self._say(progress, f"{_pace(row)}; {exact}edge over {', '.join(shown)}")

    def write(self) -> None:
        """Write the log whole, and from now on add each row as it comes."""
        self._columns = columns_of(self.rows)
        with self._warning_on_failure():
            write_atomically(self._folder.log, as_csv(self.rows))
        if not self._board:
            events = str(self._folder.events)
            self._board = SummaryWriter(events, purge_step=self._earlier_steps + 1)
            for row in self.rows:
                if row["steps"] > self._earlier_steps:
                    self._chart(self._board, row)

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
        if self._board:
            self._board.close()

    def _chart(self, board: SummaryWriter, row: Row) -> None:
        for name in row.keys() - {"steps"}:
            board.add_scalar(name, row[name], row["steps"])

    def _say(self, progress: float, status: str) -> None:
        self._last_said = time.monotonic()
        notice(f"{progress:4.0%}  {status}")

    @contextlib.contextmanager
    def _warning_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:  # a spreadsheet may be holding the file open
            warnings.warn(f"Cannot write {self._folder.log}: {error.strerror}.", stacklevel=1)


def _pace(row: Row) -> str:
    return f"{row['steps']:,} steps, {row['steps'] / row['seconds']:,.0f} a second"
