"""Running written hands through the engine, many at a time."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hearts_env.cards import ALL_CARDS, SEAT_NAMES
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.moves import NEW_EPISODE, RESTART_HAND, WAIT, move_first
from hearts_env.engine.replay import follow_moves
from hearts_env.engine.state import DIRECTIONS, NOBODY, TABLE, Records
from hearts_env.game import Game, Hand, game_at, seed_episodes
from hearts_env.records.entries import PICKS, Entry, entry_of
from hearts_env.rules import Rules, blank_tables, place_in_cycle
from hearts_env.view import objection

Item = TypeVar("Item")

MOVES = PICKS + CARDS
BATCH_SIZE = 512
ILLEGAL, MIS_SCORED = "illegal", "mis-scored"


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(itertools.islice(remaining, BATCH_SIZE)), [])


def dealt_tables(entries: Sequence[Entry]) -> Records:
    """A table for each entry, just before its first move."""
    blanks = (_seeded_table(entry.rules, entry.episode) for entry in entries)
    tables = np.frombuffer(bytearray().join(blanks), TABLE)
    if entries:
        tables["dealt"] = [entry.dealt for entry in entries]
        tables["direction"] = [entry.direction for entry in entries]
        tables["scores"] = [entry.totals_before for entry in entries]
        tables["hand_index"] = [entry.number - 1 for entry in entries]
        tables["cycle_index"] = [_cycle_index(entry) for entry in entries]
    follow(tables, np.full((len(tables), 1), RESTART_HAND, np.int64))
    return tables


@functools.lru_cache(maxsize=64)
def _seeded_table(rules: Rules, episode: str) -> bytes:
    tables = blank_tables(1, rules, episode)
    tables["pause_between_hands"] = True
    seed_episodes(tables, 0)
    move_first(tables, NEW_EPISODE)
    return tables.tobytes()


def _cycle_index(entry: Entry) -> int:
    """Where the hand's number puts it in the cycle, unless its direction was chosen freely."""
    cycle, direction = entry.rules.pass_cycle, DIRECTIONS[entry.direction]
    if cycle[usual := (entry.number - 1) % len(cycle)] == direction:
        return usual
    return place_in_cycle(entry.rules, direction)


def move_rows(entries: Sequence[Entry]) -> NDArray[np.int64]:
    """(n, MOVES). A hand without passing waits while the others pick."""
    wait = np.int8(WAIT).tobytes()
    rows = b"".join(bytes(entry.cards).rjust(MOVES, wait) for entry in entries)
    return np.frombuffer(rows, np.int8).reshape(-1, MOVES).astype(np.int64)


def follow(tables: Records, moves: NDArray[np.int64]) -> NDArray[np.int64]:
    """Make each row of moves up to its first illegal card, and return how many were made."""
    made = np.empty(len(tables), np.int64)
    follow_moves(tables, np.ascontiguousarray(moves, np.int64), made)
    return made


def position(hand: Hand, moves: int | None = None) -> Game:
    """A hand after that many of its picks and plays. After them all, no new hand is dealt."""
    entry = entry_of(hand)
    tables, cards = dealt_tables([entry]), entry.cards[:moves]
    made = follow(tables, np.array([cards], np.int64))[0]
    if made < len(cards):
        raise ValueError(_refusal(tables, entry, cards[made]))
    return game_at(tables, entry.rules)


def judge(entries: Sequence[Entry]) -> tuple[Records, dict[int, tuple[str, str]]]:
    """The tables after every move, and the kind and cause of the fault in each row that has one."""
    tables, moves = dealt_tables(entries), move_rows(entries)
    made = follow(tables, moves).tolist()
    led_by, results = tables["play_seats"][:, ::SEATS].tolist(), tables["result"].tolist()
    faults = {}
    for row, entry in enumerate(entries):
        finished = made[row] == MOVES
        if not finished or led_by[row] != entry.leaders:
            table = tables[row : row + 1]
            cause = _wrong_leader(table[0], entry)
            if not cause and not finished:
                cause = _refusal(table, entry, moves[row, made[row]])
            if cause:
                faults[row] = ILLEGAL, cause
                continue
        if entry.scores is not None and list(entry.scores) != results[row]:
            cause = f"The scores are given as {list(entry.scores)}, but come to {results[row]}."
            faults[row] = MIS_SCORED, cause
    return tables, faults


def _wrong_leader(table: np.void, entry: Entry) -> str | None:
    leaders = table["play_seats"][: table["play_count"] : SEATS].tolist()
    for trick, (true, claimed) in enumerate(zip(leaders, entry.leaders, strict=False), 1):
        if claimed not in (true, NOBODY):
            return f"Trick {trick} is led by {SEAT_NAMES[true]}, not by {SEAT_NAMES[claimed]}."
    return None


def _refusal(tables: Records, entry: Entry, card: int) -> str:
    view = game_at(tables, entry.rules).view()
    where = "" if view.passing else f"Trick {len(view.plays) // SEATS + 1}: "
    return where + objection(view, ALL_CARDS[card])
