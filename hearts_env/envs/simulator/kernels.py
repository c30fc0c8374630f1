"""Stepping tables: the caller's move, then the bots', then what the caller is told.

`bots` has a record for each player in the line-up, and `sampling_weights` a row for each seat.
`starts` has one row if every episode is an endgame's, and otherwise none.
A `row_kernel` is written for one table, and runs on the CPU and on a GPU.
"""

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.drawing import SAMPLING_WEIGHT, draw_player
from hearts_env.bots.levels import BOT, NO_BOT, choose
from hearts_env.compiler.background import Job, job_for
from hearts_env.compiler.decorators import helper, kernel, row_kernel, small_kernel
from hearts_env.compiler.dispatch import write_row
from hearts_env.compiler.intrinsics import (
    add_up,
    atomic_add,
    clearer,
    lowest,
    prefetch,
    select,
    unpack_bits,
)
from hearts_env.compiler.linking import job_for_linked, linked
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import SEATS, is_single
from hearts_env.engine.endgames import START, deal_endgame
from hearts_env.engine.moves import FORFEIT, NEW_EPISODE, NEXT_HAND, WAIT, move
from hearts_env.engine.randomness import fold_in
from hearts_env.engine.rules import move_number, mover
from hearts_env.engine.scoring import total
from hearts_env.engine.state import (
    CALLER,
    FORFEITED,
    RUNNING,
    TABLE,
    TRUNCATED,
    Table,
    copy_public,
    copy_table,
)
from hearts_env.engine.views import view_in_place

KERNEL_LABEL = "the simulator"
TAKE_SEATS = FORFEIT - 1  # a command: draw the players for a table that has been dealt by hand

Outcome = tuple[NDArray, ...]  # rewards, scores, done, truncated
Sight = tuple[NDArray, ...]  # observation, action mask, seat

# A step asks for memory some rows before it is needed, since stores wait long for theirs.
_ROWS_AHEAD, _TABLE_BYTES, _OBSERVATION_BYTES = 2, TABLE.itemsize, 512
_clear_rewards = clearer(TABLE, "rewards", "rewards")


@helper
def _may_skip(table: Table, starts: Rows) -> bool:
    """An endgame's first trick is never skipped, or a seat might have no step to be paid at."""
    return table.skip_forced and (
        len(starts) == 0 or table.play_count >= starts[0].play_count + SEATS
    )


@linked(TABLE, np.int64, np.empty(0, BOT), np.empty((0, 0), SAMPLING_WEIGHT), np.empty(0, START))
def advance(table: Table, action: int, bots: Rows, sampling_weights: Rows, starts: Rows) -> int:
    """Make one move, then every move that needs no Python. Returns who must move next."""
    while True:
        move(table, action)
        if (action == NEW_EPISODE) | (action == TAKE_SEATS):
            if action == NEW_EPISODE and len(starts):
                deal_endgame(table, starts[0])
            for seat in range(SEATS):
                table.players[seat] = draw_player(sampling_weights[seat], table.keys[seat])
        if not table.legal:
            return CALLER
        player = table.players[mover(table)]
        if bots[player].level != NO_BOT:
            action = choose(view_in_place(table, mover(table)), bots[player])
        elif _may_skip(table, starts) and is_single(table.legal):
            action = lowest(table.legal)
        else:
            return player


@helper
def _advance_inline(
    table: Table, action: int, bots: Rows, sampling_weights: Rows, starts: Rows
) -> None:
    """The same, with no call in the usual case: a card, and then the caller's turn again."""
    if action >= 0:
        move(table, action)
        if table.players[mover(table)] == CALLER and not table.skip_forced:
            return
    advance(table, min(action, WAIT), bots, sampling_weights, starts)


@helper
def _report(table: Table, action: int, finished: Rows, row: int, outcome: Outcome) -> bool:
    """True if the episode has just ended. A table that sat the step out hands nothing over."""
    rewards, scores, done, truncated = outcome
    moved = action != WAIT
    ended, cut_short = moved & (table.ending != RUNNING), moved & (table.ending == TRUNCATED)
    done[row], truncated[row] = ended, cut_short
    add_up((table.scores, table.result), scores[row])
    if moved:
        add_up((table.rewards,), rewards[row])
        _clear_rewards(table)
    else:
        for seat in range(SEATS):
            rewards[row, seat] = 0
    if ended and len(finished):
        copy_table(finished[row], table)
    return ended


@helper
def _observe(table: Table, seat: int, layout: Rows, row: NDArray, mask: NDArray) -> None:
    view = view_in_place(table, seat)
    write_row(view, layout, row)
    unpack_bits(view.legal, mask)


@helper
def _show(table: Table, row: int, layout: Rows, sight: Sight) -> None:
    """The mover's view. A finished table is shown only to Gymnasium's learner, in seat 0."""
    observations, masks, seats = sight
    seats[row] = seat = select(table.ending == RUNNING, table.turn, 0) & SEATS - 1
    _observe(table, seat, layout, observations[row], masks[row])


@row_kernel
def step_tables(
    row: int,
    bots: Rows,
    sampling_weights: Rows,
    starts: Rows,
    layout: Rows,
    redeal: bool,
    tables: Rows,
    finished: Rows,
    actions: NDArray,
    *step: NDArray,
) -> None:
    """A whole step. A table that ends is copied to `finished`, unless that has no rows."""
    sight, outcome = step[:3], step[3:]
    table, action = tables[row], actions[row]
    prefetch(tables, row + _ROWS_AHEAD, _TABLE_BYTES)
    _advance_inline(table, action, bots, sampling_weights, starts)
    prefetch(sight[0], row + _ROWS_AHEAD, _OBSERVATION_BYTES)
    if _report(table, action, finished, row, outcome) and redeal:
        advance(table, NEW_EPISODE, bots, sampling_weights, starts)
    _show(table, row, layout, sight)


@row_kernel
def advance_tables(
    row: int,
    bots: Rows,
    sampling_weights: Rows,
    starts: Rows,
    tables: Rows,
    actions: NDArray,
    awaited: NDArray,
) -> None:
    """`awaited` is given the player whose card each table needs next, or else the caller."""
    awaited[row] = advance(tables[row], actions[row], bots, sampling_weights, starts)


@row_kernel
def show_tables(row: int, layout: Rows, tables: Rows, *sight: NDArray) -> None:
    _show(tables[row], row, layout, sight)


@row_kernel
def report_tables(
    row: int, tables: Rows, finished: Rows, actions: NDArray, *outcome: NDArray
) -> None:
    _report(tables[row], actions[row], finished, row, outcome)


def stepping_jobs(layout: Rows, step: tuple[NDArray, ...]) -> list[Job]:
    """The kernels that reset and step tables with a built-in encoder, given any step of theirs."""
    shared = np.empty(0, BOT), np.empty((0, 0), SAMPLING_WEIGHT), np.empty(0, START)
    tables, actions = np.empty(0, TABLE), np.empty(0, np.int64)
    return [
        job_for_linked(advance),
        job_for(advance_tables, (*shared, tables, actions, actions)),
        job_for(show_tables, (layout, tables, *step[:3])),
        job_for(step_tables, (*shared, layout, True, tables, tables, actions, *step)),
    ]


@helper
def _scored_here(table: Table, seat: int) -> int:
    """A seat's total, less whatever it was given to start the episode with."""
    return total(table, seat) - table.given_scores[seat]


@row_kernel
def tally_players(row: int, unit: int, tallies: NDArray, tables: Rows, done: NDArray) -> None:
    """Add each player's episodes, hands and points beyond the mean of the caller's seats."""
    table, callers, their_points = tables[row], 0, 0
    if not done[row] or table.ending == FORFEITED:
        return
    for seat in range(SEATS):
        callers += table.players[seat] == CALLER
        their_points += (table.players[seat] == CALLER) * _scored_here(table, seat)
    for seat in range(SEATS):
        if table.players[seat] != CALLER:
            tally = tallies[table.players[seat]]
            atomic_add(tally, 0, 1)
            atomic_add(tally, 1, table.hand_index + 1 - table.given_hands)
            atomic_add(tally, 2, unit * _scored_here(table, seat) - unit // callers * their_points)


@kernel
def start_from_games(tables: Rows, rows: NDArray, games: Rows) -> None:
    """Begin new episodes at the games' positions, or all at one. Keys and later deals are fresh."""
    for row in rows:
        table: Table = tables[int(row)]
        game: Table = games[int(row) % len(games)]
        move(table, NEW_EPISODE)
        copy_public(table, game)
        table.legal, table.given_hands = game.legal, game.hand_index
        for seat in range(SEATS):
            table.hands[seat], table.passed[seat] = game.hands[seat], game.passed[seat]
            table.dealt[seat], table.given_scores[seat] = game.dealt[seat], game.scores[seat]


@kernel
def begin_playouts(tables: Rows, rng_key: int, keys: NDArray) -> None:
    """Put the tables' keys aside for new ones, which like them tell nothing of a hidden card."""
    for row in range(len(tables)):
        table = tables[row]
        table.pause_between_hands = table.legal != 0
        salt = fold_in(fold_in(rng_key, row), move_number(table))
        for seat in range(SEATS):
            keys[row, seat] = table.keys[seat]
            table.keys[seat] = fold_in(salt, table.keys[seat]) & (1 << 63) - 1


@kernel
def end_playouts(tables: Rows, keys: NDArray) -> None:
    """Give the keys and the seats back, and deal the next hand where a match goes on."""
    for row in range(len(tables)):
        table = tables[row]
        for seat in range(SEATS):
            table.keys[seat], table.players[seat] = keys[row, seat], CALLER
        if table.pause_between_hands and table.ending == RUNNING and not table.legal:
            move(table, NEXT_HAND)
        table.pause_between_hands = False


@small_kernel
def advance_first(
    bots: Rows, sampling_weights: Rows, starts: Rows, tables: Rows, action: int
) -> tuple[int, int, bool]:
    """Advance a lone table. Returns the turn, the legal cards and whether rewards are waiting."""
    table = tables[0]
    advance(table, action, bots, sampling_weights, starts)
    earned = False
    for seat in range(SEATS):
        earned |= table.rewards[seat] != 0
    return table.turn, table.legal, earned


@small_kernel
def observe_first(tables: Rows, layout: Rows, seat: int, row: NDArray, mask: NDArray) -> None:
    _observe(tables[0], seat, layout, row, mask)
