"""The kernels that only tables on a device need."""

from numpy.typing import NDArray

from hearts_env.compiler.decorators import row_kernel
from hearts_env.compiler.intrinsics import atomic_add, unpack_bits
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.moves import WAIT, is_legal
from hearts_env.engine.rules import mover
from hearts_env.engine.views import copy_view
from hearts_env.policies.scoring import draw_for_card

BAD_CARD, OLD_GRAPH = 1, 2  # why a table sat a step out


@row_kernel
def admit_cards(
    row: int,
    retired: NDArray,
    count: NDArray,
    tables: Rows,
    refusals: NDArray,
    actions: NDArray,
    moves: NDArray,
) -> None:
    """Copy legal cards to `moves`. Other tables must wait, as all must under a `retired` line-up.

    Those are counted, and if `refusals` has rows, it keeps each table's first reason and card.
    """
    action = actions[row]
    if is_legal(tables[row], action) and not retired[0]:
        moves[row] = action
        return
    moves[row] = WAIT
    atomic_add(count, 0, 1)
    if len(refusals) and not refusals[row, 0]:
        refusals[row, 0] = OLD_GRAPH if retired[0] else BAD_CARD
        refusals[row, 1] = action


@row_kernel
def show_to_network(
    row: int,
    as_match: bool,
    rng_key: int,
    tables: Rows,
    places: NDArray,
    draws: NDArray,
    masks: NDArray,
    views: Rows,
) -> None:
    """The movers' views at some tables, in the kind of episode that a network was trained for."""
    table, view = tables[places[row]], views[row]
    copy_view(table, mover(table), view)
    unpack_bits(view.legal, masks[row])
    for card in range(CARDS if len(draws) else 0):
        draws[row, card] = draw_for_card(view, rng_key, card)
    if view.is_match != as_match:
        view.is_match = as_match
        for seat in range(SEATS):
            view.scores[seat] *= as_match
