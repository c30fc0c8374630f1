"""Dealing the last tricks of a hand afresh, under a public history that stays fixed."""

import math
from typing import Annotated

from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import popcount
from hearts_env.compiler.memory import Int64, Rows, dtype_of
from hearts_env.engine.cards import DECK, SEATS, without_lowest
from hearts_env.engine.dealing import start_episode
from hearts_env.engine.randomness import fold_in
from hearts_env.engine.rules import legal_cards, mover
from hearts_env.engine.state import Public, Table, copy_public

MOST_TRICKS = 3
MOST_DEALS = math.factorial(SEATS * MOST_TRICKS) // math.factorial(MOST_TRICKS) ** SEATS
SEAT_BITS = 2
_ENDGAME_DRAW = -3  # hands draw with their own index, from 0, and the direction with -2


class Start(Public):
    """An endgame: its public history, and every deal in which that history was legal."""

    deal_count: Int64
    # A deal gives the holder of each card that is left in `SEAT_BITS`, the lowest card's first.
    deals: Annotated[NDArray, "i4", MOST_DEALS]


START = dtype_of(Start)


@helper
def unpack_deal(start: Start, number: int, hands: NDArray) -> None:
    holders = start.deals[number]
    cards = DECK & ~start.gone
    for seat in range(SEATS):
        hands[seat] = 0
    for place in range(popcount(cards)):
        hands[holders >> SEAT_BITS * place & SEATS - 1] |= cards & -cards
        cards = without_lowest(cards)


@helper
def _set_up(table: Table, start: Start, number: int) -> None:
    copy_public(table, start)
    unpack_deal(start, number, table.hands)
    for seat in range(SEATS):
        table.dealt[seat] = table.hands[seat] | table.played[seat]
    table.legal = legal_cards(table, table.hands[mover(table)])


@large_helper
def deal_endgame(table: Table, start: Start) -> None:
    """Turn an episode that has just begun into an even draw from the endgame's deals."""
    rng_key = fold_in(fold_in(table.deal_key, table.episode_index), _ENDGAME_DRAW)
    _set_up(table, start, (rng_key & (1 << 63) - 1) % start.deal_count)


@kernel
def start_endgames(tables: Rows, starts: Rows, in_order: bool) -> None:
    """Begin an episode at each table, with a deal that is drawn or else with that of its row."""
    for row in range(len(tables)):
        start_episode(tables[row])
        if in_order:
            _set_up(tables[row], starts[0], row)
        else:
            deal_endgame(tables[row], starts[0])
