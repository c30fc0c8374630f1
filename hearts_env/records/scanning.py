"""Going through a file once, in flat memory, to find a hand or a fault on every line."""

import contextlib
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath
from hearts_env.game.rules import Rules
from hearts_env.records.columns import parse_row, rows_in
from hearts_env.records.compression import CUT_GZIP
from hearts_env.records.files import CUT_MARK, TOO_LONG, UNDECODED, Line, is_unfinished, read_lines
from hearts_env.records.formats import is_record, parse_line
from hearts_env.records.histories import HISTORY, ShortHistory, lacks_last_digit, parse_history
from hearts_env.records.parquet import ParquetReader, is_parquet
from hearts_env.records.replaying import BATCH_SIZE, batches, replay_hands
from hearts_env.records.written import ParsedHand

UNREADABLE, CUT = "unreadable", "cut"


class Fault(NamedTuple):
    line: int  # or Parquet's row, also from 1
    kind: str  # ILLEGAL, MIS_SCORED, UNREADABLE or CUT
    cause: str

    def describe(self, path: FilePath) -> str:
        return f"{path}, {'row' if is_parquet(path) else 'line'} {self.line}: {self.cause}"


class ValidHand(NamedTuple):
    line: int
    written: ParsedHand
    table: np.void  # after the last trick


def scan(path: FilePath, rules: Rules | None = None) -> Iterator[ValidHand | Fault]:
    """`rules` replaces those that the lines name or imply."""
    if not is_parquet(path):
        yield from _replayed(_parse(path, rules))
        return
    with ParquetReader(path) as file:
        for first, batch in file.batches():
            yield from scan_rows(first, batch, rules)


def scan_rows(first: int, batch: Any, rules: Rules | None) -> Iterator[ValidHand | Fault]:
    """The same for a batch of Parquet's rows, which come after `first` others."""

    def parse(number: int, row: dict[str, Any]) -> tuple[int, ParsedHand | Fault]:
        try:
            return number, parse_row(row, rules)
        except ValueError as error:
            return number, Fault(number, UNREADABLE, str(error))

    return _replayed(itertools.starmap(parse, enumerate(rows_in(batch), first + 1)))


def valid_only(found: Iterable[ValidHand | Fault], path: FilePath) -> Iterator[ValidHand]:
    """Raises at a fault, but only warns of a line that was cut off."""
    for each in found:
        if isinstance(each, ValidHand):
            yield each
        elif each.kind == CUT:
            warnings.warn(each.describe(path), stacklevel=3)
        else:
            raise BadValue(each.describe(path))


def _replayed(parsed: Iterable[tuple[int, ParsedHand | Fault]]) -> Iterator[ValidHand | Fault]:
    for batch in batches(parsed):
        tables, faults = replay_hands([item for _, item in batch if isinstance(item, ParsedHand)])
        rows = iter(range(len(tables)))
        for line, item in batch:
            if isinstance(item, Fault):
                yield item
            elif (row := next(rows)) in faults:
                yield Fault(line, *faults[row])
            else:
                yield ValidHand(line, item, tables[row])


def _parse(path: FilePath, rules: Rules | None) -> Iterator[tuple[int, ParsedHand | Fault]]:
    unfinished: Fault | None = None  # damaged or merely cut off: the next line tells which
    for number, line, ended, problem in _lines_of_hands(path):
        if unfinished:
            yield unfinished.line, _cut(unfinished.line) if line == CUT_MARK else unfinished
            unfinished = None
        if problem:
            yield number, Fault(number, CUT if problem == CUT_GZIP else UNREADABLE, problem)
        elif not ended and lacks_last_digit(line):
            yield number, _cut(number)
        elif UNDECODED in line and not is_unfinished(line):
            cause = (
                f"Column {line.index(UNDECODED) + 1} is not in the encoding that the file begins "
                "in. Save the whole file as UTF-8."
            )
            yield number, Fault(number, UNREADABLE, cause)
        elif line != CUT_MARK:
            try:
                yield number, parse_line(line, rules)
            except ValueError as error:
                fault = Fault(number, UNREADABLE, str(error))
                if isinstance(error, ShortHistory) or is_unfinished(line):
                    unfinished = fault
                else:
                    yield number, fault
    if unfinished:
        yield unfinished.line, _cut(unfinished.line)


def _lines_of_hands(path: FilePath) -> Iterator[Line]:
    """A file of another kind is refused as a whole, and not with a fault for each line."""
    with contextlib.closing(read_lines(path)) as lines:
        first = list(itertools.islice(lines, BATCH_SIZE))
        texts = [line.text for line in first if line.ended or line.problem in (None, TOO_LONG)]
        if texts and (kind := _other_kind(texts)):
            raise BadValue(
                f"{path} is {kind}. What is wanted is one hand on each line: a record as a JSON "
                "object (JSON Lines), or an OpenSpiel history as action numbers."
            )
        yield from itertools.chain(first, lines)


def _other_kind(lines: list[str]) -> str | None:
    if re.match(r"\[\s*([][{]|$)", lines[0]):
        return "a JSON array"
    if len(lines) == 1 or any(is_record(line) or _is_history(line) for line in lines):
        return None
    if lines[0].startswith("{"):
        if lines[1].startswith(('"', "{")) and lines[1] != CUT_MARK and is_unfinished(lines[0]):
            return "JSON that is spread over several lines"
        return None if re.search('"(version|plays|cut)"', "".join(lines)) else "other JSON"
    if all(re.match(r"[^[(].*[,;\t]|,", line) for line in lines[-2:]):
        return "a CSV table"
    return None if HISTORY.fullmatch(lines[0]) else "some other kind of file"


def _is_history(line: str) -> bool:
    with contextlib.suppress(ValueError):
        return bool(HISTORY.fullmatch(line) and parse_history(line))
    return False


def _cut(line: int) -> Fault:
    return Fault(line, CUT, "It is cut short, so it is left out. The other lines are kept.")
