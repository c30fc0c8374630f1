"""Dealing the unseen cards evenly among all deals that fit a view.

Each unseen card may lie with one, two or all three of the other seats. The deals are counted for
each way of sharing out the two-seat cards, and one way is drawn in proportion to its count. So
sampling never rejects and always ends.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import popcount, select
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS, DECK, HAND_SIZE, PASS_SIZE, SEATS, seat_after
from hearts_env.engine.randomness import fold_in, pick_cards, pick_fraction, split
from hearts_env.engine.rules import legal_cards
from hearts_env.engine.state import HOLD, PASSING, RUNNING, SeatView, Table, copy_public
from hearts_env.engine.views import unseen_cards

_INVERSE_FACTORIAL = np.array([1 / math.factorial(n) for n in range(CARDS)])
Three = tuple[int, int, int]


@helper
def may_hold(view: SeatView, seat: int) -> int:
    """The unseen cards that another seat can hold once the passes have arrived."""
    elsewhere = select(seat == seat_after(view.seat, view.direction), 0, view.passed)
    return unseen_cards(view) & ~(view.lacks[seat] | elsewhere)


@helper
def possible_holdings(view: SeatView) -> Three:
    """What left, across and right may hold."""
    return (
        may_hold(view, seat_after(view.seat, 1)),
        may_hold(view, seat_after(view.seat, 2)),
        may_hold(view, seat_after(view.seat, 3)),
    )


@large_helper
def sample_table(view: SeatView, rng_key: int, table: Table) -> None:
    """Fill `table` with a game that the view's seat cannot tell from the true one."""
    copy_public(table, view)
    table.hands[view.seat], table.passed[view.seat] = view.hand, view.passed
    if view.phase == PASSING:
        _sample_during_pass(view, fold_in(rng_key, 0), table)
    else:
        _sample_after_pass(view, fold_in(rng_key, 0), table)
    sample_passes(view, fold_in(rng_key, 1), table)


@helper
def _sample_during_pass(view: SeatView, rng_key: int, table: Table) -> None:
    hands = split(rng_key, DECK & ~(view.hand | view.passed), HAND_SIZE, HAND_SIZE, HAND_SIZE)
    for step in range(1, SEATS):
        seat, dealt = seat_after(view.seat, step), hands[step - 1]
        picks = min(max(view.pick_count - PASS_SIZE * seat, 0), PASS_SIZE)
        table.passed[seat] = pick_cards(fold_in(rng_key, -1 - step), dealt, picks)
        table.hands[seat] = dealt ^ table.passed[seat]


@helper
def _sample_after_pass(view: SeatView, rng_key: int, table: Table) -> None:
    left = seat_after(view.seat, 1)
    across = seat_after(view.seat, 2)
    right = seat_after(view.seat, 3)
    a, b, c = possible_holdings(view)
    only_a, only_b, only_c = a & ~(b | c), b & ~(a | c), c & ~(a | b)
    ab, bc, ca = a & b & ~c, b & c & ~a, c & a & ~b
    pairs = (popcount(ab), popcount(bc), popcount(ca))
    room = (
        HAND_SIZE - popcount(view.played[left] | only_a),
        HAND_SIZE - popcount(view.played[across] | only_b),
        HAND_SIZE - popcount(view.played[right] | only_c),
    )
    all_deals, _ = _count_deals(pairs, room, math.inf)
    _, shares = _count_deals(pairs, room, all_deals * pick_fraction(fold_in(rng_key, 0)))

    ab_to_a = pick_cards(fold_in(rng_key, 1), ab, shares[0])
    bc_to_b = pick_cards(fold_in(rng_key, 2), bc, shares[1])
    ca_to_c = pick_cards(fold_in(rng_key, 3), ca, shares[2])
    free_a, free_b, free_c = _room_left(pairs, room, shares)
    rest = split(fold_in(rng_key, 4), a & b & c, free_a, free_b, free_c)
    table.hands[left] = only_a | ab_to_a | ca ^ ca_to_c | rest[0]
    table.hands[across] = only_b | bc_to_b | ab ^ ab_to_a | rest[1]
    table.hands[right] = only_c | ca_to_c | bc ^ bc_to_b | rest[2]


@helper
def _room_left(pairs: Three, room: Three, shares: Three) -> Three:
    """Room for the free cards, once each seat has its share of those it splits with the next."""
    return (
        room[0] - shares[0] - (pairs[2] - shares[2]),
        room[1] - shares[1] - (pairs[0] - shares[0]),
        room[2] - shares[2] - (pairs[1] - shares[1]),
    )


@large_helper
def _count_deals(pairs: Three, room: Three, stop_above: float) -> tuple[float, Three]:
    """Count deals, up to a constant factor. Also give the shares at which the count stopped."""
    deals, shares = 0.0, (0, 0, 0)
    for x in range(pairs[0] + 1):
        for y in range(pairs[1] + 1):
            for z in range(pairs[2] + 1):
                free = _room_left(pairs, room, (x, y, z))
                if min(free) < 0:
                    continue
                shares, ways = (x, y, z), 1.0
                for seat in range(SEATS - 1):
                    ways *= _INVERSE_FACTORIAL[shares[seat]] * _INVERSE_FACTORIAL[free[seat]]
                    ways *= _INVERSE_FACTORIAL[pairs[seat] - shares[seat]]
                deals += ways
                if deals > stop_above:
                    return deals, shares
    return deals, shares


@helper
def sample_passes(view: SeatView, rng_key: int, table: Table) -> None:
    """Give the sampled hands their legal cards, and passes and a deal that could lead to them."""
    table.legal = legal_cards(table, table.hands[table.turn]) * (view.ending == RUNNING)
    arrived = view.phase != PASSING
    for seat in range(SEATS):
        receiver = seat_after(seat, view.direction)
        if view.direction == HOLD:
            table.passed[seat] = 0
        elif arrived and receiver == view.seat:
            table.passed[seat] = view.received
        elif arrived and seat != view.seat:
            cards = table.hands[receiver] | view.played[receiver]
            table.passed[seat] = pick_cards(fold_in(rng_key, seat), cards, PASS_SIZE)
    undo_passes(table)


@helper
def undo_passes(table: Table) -> None:
    """Set `dealt` from the hands, the plays and the passes."""
    arrived = table.phase != PASSING
    for seat in range(SEATS):
        received = table.passed[seat_after(seat, -table.direction)] if arrived else 0
        held = table.hands[seat] | table.played[seat]
        table.dealt[seat] = held & ~received | table.passed[seat]


@kernel
def sample_tables(views: Rows, rng_keys: NDArray, tables: Rows) -> None:
    """Fill zeroed tables, the same number for each view. Each takes the view's next random key."""
    for row in range(len(tables)):
        which, draw = divmod(row, len(tables) // len(views))
        view, table, rng_key = views[which], tables[row], rng_keys[which] + draw
        sample_table(view, rng_key, table)
        table.deal_key = fold_in(rng_key, 2)
        for seat in range(SEATS):
            table.keys[seat] = fold_in(fold_in(rng_key, 3), seat) & (1 << 63) - 1
        table.keys[view.seat] = view.key


@kernel
def _hash_cards(views: Rows, rng_key: int, hashes: NDArray) -> None:
    for row in range(len(views)):
        view = views[row]
        hashes[row] = fold_in(fold_in(fold_in(rng_key, view.hand), view.gone), view.passed)


def keys_for(views: Rows, rng_key: int, draws: int) -> NDArray[np.int64]:
    """A random key for each view, wherever it stands. A repeated view gets further draws."""
    rng_keys = np.empty(len(views), np.int64)
    _hash_cards(views, rng_key, rng_keys)
    order = np.argsort(rng_keys, kind="stable")
    repeats = np.arange(len(views)) - np.searchsorted(rng_keys[order], rng_keys[order])
    rng_keys[order] += draws * repeats
    return rng_keys
