"""The compiled half of a data set: replaying finished hands, and encoding their views."""

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.dispatch import write_row
from hearts_env.compiler.intrinsics import lowest, prefetch, unpack_bits
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import ANY_CARD, CARDS, PASS_SIZE, SEATS
from hearts_env.engine.moves import RESTART_HAND, move
from hearts_env.engine.randomness import fold_in, pick_fraction
from hearts_env.engine.rules import mover
from hearts_env.engine.state import (
    PASSING,
    RUNNING,
    VIEW,
    Table,
    copy_table,
    scratch_table,
)
from hearts_env.engine.views import copy_view

KERNEL_LABEL = "the data set"
MOVES = SEATS * PASS_SIZE + CARDS
SLOTS = MOVES + SEATS  # a hand's views: one for each move, then each seat's after its last card
_ROWS_AHEAD, _VIEW_BYTES = 8, VIEW.itemsize


@kernel
def hash_deals(tables: Rows, rng_key: int, fractions: NDArray) -> None:
    for row in range(len(tables)):
        mixed = 0
        for seat in range(SEATS):
            mixed ^= fold_in(rng_key, tables[row].dealt[seat])
        fractions[row] = pick_fraction(mixed)


@large_helper
def _move(table: Table, action: int) -> None:
    move(table, action)


@helper
def _restart(table: Table, finished: Table) -> None:
    copy_table(table, finished)
    table.ending, table.pause_between_hands = RUNNING, True
    _move(table, np.int64(RESTART_HAND))  # type: ignore[arg-type]


@helper
def _next_card(table: Table, finished: Table) -> int:
    """A record does not keep the order of a seat's picks, so they are made in ascending order."""
    if table.phase == PASSING:
        return lowest(finished.passed[mover(table)] & table.legal)
    return finished.play_cards[table.play_count] & ANY_CARD


@kernel
def replay_views(
    tables: Rows,
    next_tables: Rows,
    continues: NDArray,
    wanted: NDArray,
    reward: int,
    views: Rows,
    actions: NDArray,
    seats: NDArray,
    next_moves: NDArray,
    returns: NDArray,
) -> None:
    table = scratch_table()
    for row in range(len(tables)):
        start = slot = row * SLOTS
        _restart(table, tables[row])
        table.reward = reward
        for seat in range(SEATS):
            table.rewards[seat] = 0
        while table.legal:
            seat, card = mover(table), _next_card(table, tables[row])
            seats[slot] = seat
            if wanted[row, seat]:
                prefetch(views, slot + _ROWS_AHEAD, _VIEW_BYTES)
                copy_view(table, seat, views[slot])
                actions[slot] = card
            _move(table, card)
            slot += 1
        # Going backwards, a seat's last slot holds the move that it makes next.
        for seat in range(SEATS):
            returns[row, seat] = table.rewards[seat]
            copy_view(table, seat, views[start + MOVES + seat])
            next_moves[start + MOVES + seat] = MOVES + seat
        for earlier in range(slot - 1, start - 1, -1):
            last = start + MOVES + seats[earlier]
            next_moves[earlier], next_moves[last] = next_moves[last], earlier - start
        if continues[row]:
            _first_views(table, next_tables[row], views, start + MOVES)


@helper
def _first_views(table: Table, finished: Table, views: Rows, start: int) -> None:
    """Each seat's view at its first turn of a hand."""
    _restart(table, finished)
    shown = 0
    while shown != (1 << SEATS) - 1:
        seat = mover(table)
        if not shown >> seat & 1:
            copy_view(table, seat, views[start + seat])
            shown |= 1 << seat
        _move(table, _next_card(table, finished))


@kernel
def encode_slots(
    views: Rows, slots: NDArray, layout: Rows, observations: NDArray, masks: NDArray
) -> None:
    for row in range(len(slots)):
        prefetch(views, slots[min(row + _ROWS_AHEAD, len(slots) - 1)], _VIEW_BYTES)
        view = views[slots[row]]
        write_row(view, layout, observations[row])
        unpack_bits(view.legal, masks[row])
