"""Stepping tables: the caller's move, then the bots', then what the caller is told.

`lineup` holds a bot record for each seat. Where it is None, no bot is compiled.
"""

from typing import Any

from numpy.typing import NDArray

from hearts_env.bots.levels import NO_BOT, choose
from hearts_env.encoders.kernels import encode
from hearts_env.engine.cards import CARDS, SEATS, is_single
from hearts_env.engine.intrinsics import either, lowest, spread
from hearts_env.engine.jit import helper, kernel, large_helper
from hearts_env.engine.moves import NEW_EPISODE, move
from hearts_env.engine.scoring import total
from hearts_env.engine.state import RUNNING, TRUNCATED, Records, Table, copy_table, scratch_view
from hearts_env.engine.views import look

Outcome = tuple[NDArray, ...]  # rewards, scores, done, truncated
Sight = tuple[NDArray, ...]  # observation, action mask, seat


@helper
def _advance(table: Table, action: int, lineup: Any) -> None:
    """Make one move, then every move that needs no caller."""
    view = scratch_view()
    while True:
        move(table, action)
        if lineup is not None:  # noqa: SIM102, as Numba drops only a test that stands alone
            if table.legal and lineup[table.turn].level != NO_BOT:
                look(table, table.turn, view)
                action = choose(view, lineup[table.turn])
                continue
        if not (table.skip_forced and is_single(table.legal)):
            return
        action = lowest(table.legal)


@large_helper
def _deal_again(table: Table, finished: Table, lineup: Any) -> None:
    copy_table(finished, table)
    _advance(table, NEW_EPISODE, lineup)


@helper
def _report(table: Table, row: int, outcome: Outcome) -> None:
    rewards, scores, done, truncated = outcome
    for seat in range(SEATS):
        rewards[row, seat], table.rewards[seat] = table.rewards[seat], 0.0
        scores[row, seat] = total(table, seat)
    done[row], truncated[row] = table.ending != RUNNING, table.ending == TRUNCATED


@helper
def _observe(table: Table, seat: int, layout: Records, row: NDArray, mask: NDArray) -> None:
    view = scratch_view()
    look(table, seat, view)
    encode(view, layout, row)
    spread(view.legal, mask)


@helper
def _show(table: Table, row: int, layout: Records, sight: Sight) -> None:
    """The mover's view. A finished table is shown only to Gymnasium's learner, in seat 0."""
    observations, masks, seats = sight
    seats[row] = seat = either(table.ending == RUNNING, table.turn, 0) & SEATS - 1
    _observe(table, seat, layout, observations[row], masks[row])


@kernel
def step_tables(
    lineup: Any,
    layout: Records,
    redeal: bool,
    tables: Records,
    finished: Records,
    actions: NDArray,
    *step: NDArray,
) -> None:
    """A whole step. With `redeal`, a table that ends is copied to `finished` and dealt again."""
    sight, outcome = step[:3], step[3:]
    for row in range(len(tables)):
        table = tables[row]
        _advance(table, actions[row], lineup)
        _report(table, row, outcome)
        if redeal and table.ending != RUNNING:
            _deal_again(table, finished[row], lineup)
        _show(table, row, layout, sight)


@kernel
def advance_tables(lineup: Any, tables: Records, actions: NDArray) -> None:
    for row in range(len(tables)):
        _advance(tables[row], actions[row], lineup)


@kernel
def show_tables(layout: Records, tables: Records, *sight: NDArray) -> None:
    for row in range(len(tables)):
        _show(tables[row], row, layout, sight)


@kernel
def report_tables(tables: Records, outcome: Outcome) -> None:
    for row in range(len(tables)):
        _report(tables[row], row, outcome)


@kernel
def first_illegal(tables: Records, actions: NDArray) -> int:
    """The first row whose action is not a legal card, or -1."""
    for row in range(len(tables)):
        if not (0 <= actions[row] < CARDS and tables[row].legal >> actions[row] & 1):
            return row
    return -1


@kernel
def advance_first(tables: Records, action: int, lineup: Any) -> tuple[int, int, bool]:
    """Advance a lone table. Returns the turn, the legal cards and whether rewards are waiting."""
    table = tables[0]
    _advance(table, action, lineup)
    earned = False
    for seat in range(SEATS):
        earned |= table.rewards[seat] != 0
    return table.turn, table.legal, earned


@kernel
def observe_first(tables: Records, seat: int, layout: Records, row: NDArray, mask: NDArray) -> None:
    _observe(tables[0], seat, layout, row, mask)
