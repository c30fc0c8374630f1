"""Going through a file once, in flat memory, with a verdict on every line."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hearts_env.records.entries import Entry
from hearts_env.records.files import CUT_MARK, FilePath, LineTooLong, is_unfinished, read_lines
from hearts_env.records.formats import parse_line
from hearts_env.records.histories import ShortHistory, lacks_last_digit
from hearts_env.records.replaying import batches, judge
from hearts_env.rules import Rules

UNREADABLE, CUT = "unreadable", "cut"


class Fault(NamedTuple):
    line: int
    kind: str  # ILLEGAL, MIS_SCORED, UNREADABLE or CUT
    cause: str

    def describe(self, path: FilePath) -> str:
        return f"{path}, line {self.line}: {self.cause}"


class Valid(NamedTuple):
    line: int
    entry: Entry
    table: np.void  # after the last trick


def scan(path: FilePath, rules: Rules | None = None) -> Iterator[Valid | Fault]:
    """`rules` replaces those that the lines name or imply."""
    for batch in batches(_parse(path, rules)):
        tables, faults = judge([item for _, item in batch if isinstance(item, Entry)])
        rows = iter(range(len(tables)))
        for line, item in batch:
            if isinstance(item, Fault):
                yield item
            elif (row := next(rows)) in faults:
                yield Fault(line, *faults[row])
            else:
                yield Valid(line, item, tables[row])


def _parse(path: FilePath, rules: Rules | None) -> Iterator[tuple[int, Entry | Fault]]:
    unfinished: Fault | None = None  # damaged or merely cut off: the next line tells which
    try:
        with contextlib.closing(read_lines(path)) as lines:
            for number, line, ended in lines:
                if unfinished:
                    yield unfinished.line, _cut(unfinished.line) if line == CUT_MARK else unfinished
                    unfinished = None
                if line == CUT_MARK:
                    continue
                if not ended and lacks_last_digit(line):
                    yield number, _cut(number)
                    continue
                try:
                    entry = parse_line(line, rules)
                except ValueError as error:
                    fault = Fault(number, UNREADABLE, str(error))
                    if isinstance(error, ShortHistory) or is_unfinished(line):
                        unfinished = fault
                    else:
                        yield number, fault
                else:
                    yield number, entry
    except LineTooLong as error:
        if unfinished:
            yield unfinished.line, unfinished
        yield error.number, Fault(error.number, UNREADABLE, str(error))
    else:
        if unfinished:
            yield unfinished.line, _cut(unfinished.line)


def _cut(line: int) -> Fault:
    return Fault(line, CUT, "It is cut short, so it is left out. The other lines are kept.")
