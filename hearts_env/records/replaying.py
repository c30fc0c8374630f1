"""Running written hands through the engine, many at a time."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.moves import NEW_EPISODE, RESTART_HAND, WAIT, move_first
from hearts_env.engine.replay import follow_moves
from hearts_env.engine.state import DIRECTIONS, NOBODY, TABLE
from hearts_env.game.cards import ALL_CARDS, SEAT_NAMES, Card
from hearts_env.game.game import Game, Hand, game_at, seed_episodes
from hearts_env.game.rules import Rules, blank_tables, place_in_cycle
from hearts_env.game.view import why_illegal
from hearts_env.records.written import PICKS, ParsedHand, as_written

Item = TypeVar("Item")

MOVES = PICKS + CARDS
BATCH_SIZE = 512
ILLEGAL, MIS_SCORED = "illegal", "mis-scored"


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(itertools.islice(remaining, BATCH_SIZE)), [])


def dealt_tables(hands: Sequence[ParsedHand]) -> Rows:
    """A table for each hand, just before its first move."""
    blanks = (_seeded_table(hand.rules, hand.episode) for hand in hands)
    tables = np.frombuffer(bytearray().join(blanks), TABLE)
    if hands:
        tables["dealt"] = [hand.dealt for hand in hands]
        tables["direction"] = [hand.direction for hand in hands]
        tables["scores"] = [hand.totals_before for hand in hands]
        tables["hand_index"] = [hand.number - 1 for hand in hands]
        tables["first_hand"] = [hand.first_number - 1 for hand in hands]
        tables["cycle_index"] = [_cycle_index(hand) for hand in hands]
    play_moves(tables, np.full((len(tables), 1), RESTART_HAND, np.int64))
    return tables


@functools.lru_cache(maxsize=64)
def _seeded_table(rules: Rules, episode: str) -> bytes:
    tables = blank_tables(1, rules, episode)
    tables["pause_between_hands"] = True
    seed_episodes(tables, 0)
    move_first(tables, NEW_EPISODE)
    return tables.tobytes()


def _cycle_index(hand: ParsedHand) -> int:
    """Where the hand's number puts it in the cycle, unless its direction was chosen freely."""
    cycle, direction = hand.rules.pass_cycle, DIRECTIONS[hand.direction]
    if cycle[usual := (hand.number - 1) % len(cycle)] == direction:
        return usual
    return place_in_cycle(hand.rules, direction)


def move_rows(hands: Sequence[ParsedHand]) -> NDArray[np.int64]:
    """(n, MOVES). A hand without passing waits while the others pick."""
    wait = np.int8(WAIT).tobytes()
    rows = b"".join(bytes(hand.cards).rjust(MOVES, wait) for hand in hands)
    return np.frombuffer(rows, np.int8).reshape(-1, MOVES).astype(np.int64)


def play_moves(tables: Rows, moves: NDArray[np.int64]) -> NDArray[np.int64]:
    """Make each row of moves up to its first illegal card, and return how many were made."""
    made = np.empty(len(tables), np.int64)
    follow_moves(tables, np.ascontiguousarray(moves, np.int64), made)
    return made


def position(hand: Hand, moves: int | None = None) -> Game:
    """A hand after that many of its picks and plays. After them all, no new hand is dealt."""
    written = as_written(hand)
    tables, cards = dealt_tables([written]), written.cards[:moves]
    made = play_moves(tables, np.array([cards], np.int64))[0]
    if made < len(cards):
        raise BadValue(_why_illegal(tables, written, cards[made]))
    return game_at(tables, written.rules)


def steps_of(hand: Hand) -> dict[int, dict[int, tuple[Card, ...]]]:
    """By the number of moves made, the cards that each seat chose next. All four pass at once."""
    steps = {0: dict(enumerate(hand.passes))} if any(hand.passes) else {}
    for moves, (seat, card) in enumerate(hand.plays, PICKS if steps else 0):
        steps[moves] = {seat: (card,)}
    return steps


def replay_hands(hands: Sequence[ParsedHand]) -> tuple[Rows, dict[int, tuple[str, str]]]:
    """The tables after every move, and the kind and cause of the fault in each row that has one."""
    tables = dealt_tables(hands)
    moves = move_rows(hands)
    made = play_moves(tables, moves).tolist()
    led_by, results = tables["play_seats"][:, ::SEATS].tolist(), tables["result"].tolist()
    faults = {}
    for row, hand in enumerate(hands):
        finished = made[row] == MOVES
        if not finished or led_by[row] != hand.leaders:
            table = tables[row : row + 1]
            cause = _wrong_leader(table[0], hand)
            if not cause and not finished:
                cause = _why_illegal(table, hand, moves[row, made[row]])
            if cause:
                faults[row] = ILLEGAL, cause
                continue
        if hand.scores is not None and list(hand.scores) != results[row]:
            cause = f"The scores are given as {list(hand.scores)}, but come to {results[row]}."
            faults[row] = MIS_SCORED, cause
    return tables, faults


def _wrong_leader(table: np.void, hand: ParsedHand) -> str | None:
    leaders = table["play_seats"][: table["play_count"] : SEATS].tolist()
    for trick, (true, claimed) in enumerate(zip(leaders, hand.leaders, strict=False), 1):
        if claimed not in (true, NOBODY):
            return f"Trick {trick} is led by {SEAT_NAMES[true]}, not by {SEAT_NAMES[claimed]}."
    return None


def _why_illegal(tables: Rows, hand: ParsedHand, card: int) -> str:
    view = game_at(tables, hand.rules).view()
    where = "" if view.passing else f"Trick {len(view.plays) // SEATS + 1}: "
    return where + why_illegal(view, ALL_CARDS[card])
