"""Reading any file of records as arrays of checked hands, in flat memory."""

import itertools
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import numpy as np

from hearts_env.common.files import FilePath
from hearts_env.engine.state import RUNNING, TABLE
from hearts_env.game.rules import Rules
from hearts_env.records.columns import from_columns
from hearts_env.records.decisions import LinkedHands, linked
from hearts_env.records.hands import Hands, hands_at
from hearts_env.records.parquet import ParquetReader, is_parquet
from hearts_env.records.replaying import batches
from hearts_env.records.scanning import ValidHand, scan, scan_rows, valid_only


def plain_hands(path: FilePath, rules: Rules | None) -> Generator[Hands, None, None]:
    """In the file's order."""
    if is_parquet(path):
        with ParquetReader(path) as file:
            yield from _in_groups(file, None, path, rules)
    else:
        yield from map(_in_arrays, batches(valid_only(scan(path, rules), path)))


def linked_hands(
    path: FilePath, rules: Rules | None, player: str | None, shuffle: np.random.Generator | None
) -> Iterator[LinkedHands]:
    """With `shuffle`, a Parquet file's row groups come in a random order."""
    if not shuffle or not is_parquet(path):
        yield from link_all(plain_hands(path, rules), player)
        return
    with ParquetReader(path) as file:
        groups = len(file.starts) - 1
        for group in shuffle.permutation(groups).tolist():
            own = _in_groups(file, [group], path, rules)
            later = _in_groups(file, range(group + 1, groups), path, rules)
            yield from link_all(own, player, file.starts[group], later)


def link_all(
    parts: Iterable[Hands], player: str | None, first: int = 0, later: Iterable[Hands] = ()
) -> Iterator[LinkedHands]:
    """`later` follows the parts, and is read only if they end in the middle of a match."""
    for hands, after in itertools.pairwise(itertools.chain(parts, [None])):
        assert hands is not None
        if after is None and hands.tables[-1]["ending"] == RUNNING:
            after = next(iter(later), None)
        yield linked(hands, after, first, player)
        first += len(hands.tables)


def _in_groups(
    file: ParquetReader, groups: Any, path: FilePath, rules: Rules | None
) -> Iterator[Hands]:
    for first, batch in file.batches(groups):
        hands = from_columns(batch, rules)
        yield hands or _in_arrays([*valid_only(scan_rows(first, batch, rules), path)])


def _in_arrays(found: list[ValidHand]) -> Hands:
    tables = np.frombuffer(bytearray().join(each.table.tobytes() for each in found), TABLE)
    return hands_at(tables, [each.written for each in found])
