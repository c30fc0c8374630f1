"""Many checked hands in arrays, as data sets are written and read."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.memory import Rows
from hearts_env.engine.state import TABLE
from hearts_env.records.written import ParsedHand

_TABLE_BYTES = np.dtype((np.void, TABLE.itemsize))


class Hands(NamedTuple):
    tables: Rows  # (n,), after the last trick
    rules: NDArray[np.object_]  # (n,)
    players: NDArray[np.object_]  # (n, 4)


def hands_at(tables: Rows, written: Sequence[ParsedHand]) -> Hands:
    rules, players = [hand.rules for hand in written], [hand.players for hand in written]
    return Hands(tables, np.array(rules, object), np.array(players, object))


def rows_of(arrays: Any, rows: NDArray[np.intp]) -> Any:
    """Some rows of each array in a named tuple."""
    return type(arrays)(*(array.take(rows, axis=0) for array in arrays))


def joined(parts: Iterable[Any]) -> Any:
    """Named tuples of arrays, one after another."""
    parts = list(parts)
    return type(parts[0])(*map(_concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


def regrouped(parts: Iterable[Any], least: int) -> Iterator[Any]:
    """Named tuples of arrays, joined so that all but the last have at least that many rows."""
    waiting, rows = [], 0
    for part in parts:
        waiting.append(part)
        if (rows := rows + len(part[0])) >= least:
            whole, waiting, rows = joined(waiting), [], 0
            yield whole
    if rows:
        yield joined(waiting)


def _concatenate(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if arrays[0].dtype == TABLE:  # as bytes, since NumPy would copy them field by field
        return np.concatenate([array.view(_TABLE_BYTES) for array in arrays]).view(TABLE)
    return np.concatenate(arrays)
