"""A run's log, with a row for each update. The state holds it, and `log.csv` is a copy to read."""

import csv
import io
import re
from pathlib import Path

from hearts_baselines.run.budget import PARTS
from hearts_baselines.run.evaluation import LADDER, LEVELS
from hearts_baselines.run.folder import Folder
from hearts_env.common.errors import BadValue
from hearts_env.common.names import with_version
from hearts_env.networks.files import TRAINING_STATE, read_arrays, read_header

COLUMNS = (
    *("steps", "seconds", "cpu_seconds", "stage", "learning_rate", "value_error", "entropy", "kl"),
    *(f"{figure}_{name}" for name in LADDER for figure in ("edge", "margin")),
    *(f"seconds_{part}" for part in PARTS),
)
EVALUATION = re.compile(rf"(edge|margin)_({'|'.join(LEVELS)})(-v\d+)?")
NASH_CONV = "nash_conv"  # a column that only a run on an endgame has
LOG_TENSOR = "log"  # in a state, the bytes of the CSV text

Row = dict[str, float]


def read_rows(folder: Folder) -> list[Row]:
    """From the state. One of format 1 has no log, and then they come from `log.csv`."""
    if folder.state.exists() and LOG_TENSOR in read_header(folder.state, TRAINING_STATE)[1]:
        saved = read_arrays(folder.state, [LOG_TENSOR], finite=False)[LOG_TENSOR]
        return _parse(saved.tobytes(), folder.state)
    return read_log(folder.log)


def read_log(path: Path) -> list[Row]:
    return _parse(path.read_bytes(), path) if path.is_file() else []


def _parse(data: bytes, path: Path) -> list[Row]:
    try:
        lines = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))
        whole = (line for line in lines if None not in line.values())  # a kill may cut the last
        rows = [
            {_column(name): float(cell) for name, cell in line.items() if cell} for line in whole
        ]
        return sorted(filter(None, rows), key=lambda row: row["steps"])
    except (csv.Error, KeyError, TypeError, ValueError):
        raise BadValue(f"The log in {path} is not comma-separated numbers by steps.") from None


def _column(name: str) -> str:
    """An opponent's bare name in a stored log means its -v0."""
    return with_version(name) if EVALUATION.fullmatch(name) else name


def opponents_in(rows: list[Row]) -> list[str]:
    """The full names of those that the log has edges against, from the weakest."""
    columns = sorted({name for row in rows for name in row if EVALUATION.fullmatch(name)})
    edges = (name for level in LEVELS for name in columns if name.startswith(f"edge_{level}"))
    return [name.removeprefix("edge_") for name in edges]


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))


def as_csv(rows: list[Row], columns: list[str] | None = None) -> bytes:
    """A whole file, or else more lines for one that has these `columns`."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns or columns_of(rows), lineterminator="\n")
    if not columns:
        writer.writeheader()
    for row in rows:
        writer.writerow(
            {name: f"{v:.0f}" if name == "steps" else f"{v:.6g}" for name, v in row.items()}
        )
    return text.getvalue().encode()


def describe_time(rows: list[Row]) -> str:
    """One line on where the time went."""
    seconds = {part: sum(row.get(f"seconds_{part}", 0) for row in rows) for part in PARTS}
    total = sum(seconds.values()) or 1
    last = rows[-1]
    shares = ", ".join(f"{part} {spent / total:.0%}" for part, spent in seconds.items())
    return (
        f"{last['steps']:,.0f} steps in {last.get('seconds', 0):,.0f} s "
        f"({last.get('cpu_seconds', 0):,.0f} s of CPU): {shares}."
    )
