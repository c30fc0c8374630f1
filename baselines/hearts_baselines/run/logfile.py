"""`log.csv`. People edit it and spreadsheets save it again, so reading it never fails."""

import csv
import io
import re
from pathlib import Path

from charset_normalizer import from_bytes

from hearts_baselines.run.budget import PARTS
from hearts_baselines.run.evaluation import LADDER, LEVELS

COLUMNS = (
    *("steps", "seconds", "cpu_seconds", "stage", "learning_rate", "value_error", "entropy", "kl"),
    *(f"{figure}_{name}" for name in LADDER for figure in ("edge", "margin")),
    *(f"seconds_{part}" for part in PARTS),
)
# Any version of a level may have columns. One with no version is an early log's, and means -v0.
EVALUATION = re.compile(rf"(edge|margin)_({'|'.join(LEVELS)})(-v\d+)?")
# A line with a cell that says "steps", as far as its first delimiter.
HEADER = re.compile(r'(?im)^(?=(?:.*[,;\t])?[" ]*steps[" ]*(?:[,;\t]|$)).*?([,;\t])')
DECIMAL_COMMA = re.compile(r"\s*(-?0,\d|\d,\d+[eE]-)")  # as any learning rate would show
LARGEST = 1e15  # anything larger is damage, and could not be drawn

Row = dict[str, float]


def read_log(path: Path) -> list[Row]:
    """The numbers in each row that has a step count, in the order of the steps."""
    try:
        text = str(from_bytes(path.read_bytes()).best() or "").lstrip("\ufeff")
        text = "\n".join(text.splitlines())
        if not (header := HEADER.search(text)):
            return []
        names, *lines = csv.reader(text[header.start() :].split("\n"), delimiter=header[1])
    except (OSError, csv.Error):
        return []
    names = [own_column(name) or name for name in names]
    mark = "," if any(DECIMAL_COMMA.match(cell) for line in lines for cell in line) else "."
    rows = []
    for line in lines:
        cells = zip(names, (_number(cell, mark) for cell in line), strict=False)
        rows.append({name: value for name, value in cells if value is not None})
    whole = (row for row in rows if row.get("steps", 0) > 0 and len(row) > 1)  # not a cut line
    return sorted(whole, key=lambda row: row["steps"])


def own_column(name: str) -> str | None:
    """The column of ours that `name` spells, in any case and with spaces for underscores."""
    plain = "_".join(name.lower().split())
    if found := EVALUATION.fullmatch(plain):
        return plain if found[3] else f"{plain}-v0"
    return plain if plain in COLUMNS else None


def opponents_in(rows: list[Row]) -> list[str]:
    """The full names of those that the log has edges against, from the weakest."""
    columns = filter(None, map(EVALUATION.fullmatch, {name for row in rows for name in row}))
    opponents = {
        (LEVELS.index(c[2]), c[0].removeprefix("edge_")) for c in columns if c[1] == "edge"
    }
    return [name for _, name in sorted(opponents)]


def _number(cell: str, decimal_mark: str) -> float | None:
    ungrouped = re.sub(rf"(?<=\d)[^\w{decimal_mark}+-](?=\d{{3}}(?!\d))", "", cell)
    try:
        value = float(ungrouped.replace(decimal_mark, ".").replace("−", "-"))
    except ValueError:
        return None
    return value if abs(value) < LARGEST else None


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))


def as_csv(rows: list[Row], columns: list[str], header: bool) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    if header:
        writer.writeheader()
    for row in rows:
        writer.writerow(
            {name: f"{v:.0f}" if name == "steps" else f"{v:.6g}" for name, v in row.items()}
        )
    return text.getvalue().encode()


def describe_time(rows: list[Row]) -> str:
    """One line on where the time went."""
    seconds = {part: sum(row.get(f"seconds_{part}", 0) for row in rows) for part in PARTS}
    total, last = sum(seconds.values()) or 1, rows[-1]
    shares = ", ".join(f"{part} {spent / total:.0%}" for part, spent in seconds.items())
    return (
        f"{last['steps']:,.0f} steps in {last.get('seconds', 0):,.0f} s "
        f"({last.get('cpu_seconds', 0):,.0f} s of CPU): {shares}."
    )
