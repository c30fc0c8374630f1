"""The one way that a table changes: `move`, with a card or one of the commands below."""

from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS
from hearts_env.engine.dealing import start_episode, start_hand, start_next_hand
from hearts_env.engine.randomness import fold_in
from hearts_env.engine.rewards import forfeit, pay_for_trick
from hearts_env.engine.rules import apply_card
from hearts_env.engine.state import HAND_OVER, RUNNING, SeatView, Table

WAIT, NEW_EPISODE, NEXT_HAND, RESTART_HAND, FORFEIT = range(-1, -6, -1)


@helper
def move(table: Table, action: int) -> None:
    if action >= 0:
        apply_card(table, action)
        if table.play_count and not table.trick:
            pay_for_trick(table)
        if table.phase == HAND_OVER and table.ending == RUNNING and not table.pause_between_hands:
            start_next_hand(table)
    elif action == NEW_EPISODE:
        start_episode(table)
    elif action == NEXT_HAND:
        start_next_hand(table)
    elif action == RESTART_HAND:
        start_hand(table)
    elif action == FORFEIT:
        forfeit(table)


@kernel
def move_first(tables: Rows, action: int) -> None:
    move(tables[0], action)


@helper
def is_legal(position: Table | SeatView, action: int) -> bool:
    return 0 <= action < CARDS and position.legal >> action & 1 != 0


@kernel
def first_illegal(positions: Rows, actions: NDArray) -> int:
    """The first table or view whose action is not a legal card, or -1."""
    for row in range(len(positions)):
        if not is_legal(positions[row], actions[row]):
            return row
    return -1


@kernel
def seed_tables(tables: Rows, deals: int, keys: int, numbers: NDArray) -> None:
    """Give each table the random keys that belong to its number, and start its episodes from 0."""
    for row in range(len(tables)):
        table = tables[row]
        table.deal_key = fold_in(deals, numbers[row])
        table.seats_key = fold_in(keys, numbers[row])
        table.episode_index = -1
