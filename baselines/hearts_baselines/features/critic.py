"""How each seat stands with all four hands face up. For critics only."""

import numpy as np
from numpy.typing import NDArray

from hearts_baselines.features import kernel
from hearts_baselines.features.position import (
    JACK,
    QUEEN,
    Position,
    few,
    holds,
    seats_penalised,
    write,
)
from hearts_baselines.features.standing import scratch_standing, weigh
from hearts_env.engine.cards import (
    HAND_SIZE,
    HEARTS,
    SEATS,
    SUITS,
    above,
    below,
    suit_cards,
    without_lowest,
)
from hearts_env.engine.intrinsics import count, highest, lowest
from hearts_env.engine.jit import helper
from hearts_env.engine.state import Records

SEAT_FEATURES = 60
_SUIT_COLUMNS = 9
_LOW_CARDS = 3


def describe_hands(positions: Records, hands: NDArray[np.int64]) -> NDArray[np.float32]:
    """(n, 4, SEAT_FEATURES), with the seats in the order of `Tables.bitboards()`."""
    out = np.zeros((len(positions), SEATS, SEAT_FEATURES), np.float32)
    _describe_all(positions, np.ascontiguousarray(hands), out)
    return out


@kernel
def _describe_all(positions: Records, all_hands: NDArray, out: NDArray) -> None:
    standing = scratch_standing()
    chance, peril, lead = standing.chance, standing.peril, standing.lead
    for row in range(len(positions)):
        p, hands = positions[row], all_hands[row]
        live = hands[0] | hands[1] | hands[2] | hands[3]
        takes = _likely_taker(p, hands)
        weigh(p, standing)
        for seat in range(SEATS):
            at = _describe_hand(p, seat, hands[seat], live & ~hands[seat], out[row, seat])
            at = write(out[row, seat], at, (chance[seat], peril[seat], lead[seat]))
            _describe_trick(p, seat, hands[seat], takes == seat, out[row, seat], at)


@helper
def _likely_taker(p: Position, hands: NDArray) -> int:
    """Who takes the trick if every seat still to play ducks when it can."""
    top, taker = p.top, p.winner
    for seat in range(SEATS - max(p.place, 0)):
        if hands[seat] & p.led and lowest(hands[seat] & p.led) > top:
            top, taker = lowest(hands[seat] & p.led), seat
    return taker


@helper
def _describe_hand(p: Position, seat: int, hand: int, others: int, out: NDArray) -> int:
    at, total_danger, total_masters = 0, 0.0, 0
    for suit in range(SUITS):
        mine, rivals = hand & suit_cards(suit), others & suit_cards(suit)
        write(out, at, (few(count(mine)), 1.0 * (mine == 0)))
        if mine and rivals:
            left, danger = mine, 0.0
            for nth in range(count(mine)):
                under, left = count(rivals & below(lowest(left))), without_lowest(left)
                # Each round of the suit uses up about two of the cards that could duck.
                danger = max(danger, few(under - 2 * nth))
                if nth < _LOW_CARDS:
                    out[at + 2 + nth] = under / count(rivals)
            masters = count(mine & above(highest(rivals)))
            over = count(rivals & above(highest(mine)))
            write(out, at + 2 + _LOW_CARDS, (danger, 1 - few(over), count(mine) / 4, masters / 2))
            total_danger, total_masters = total_danger + danger, total_masters + masters
        at += _SUIT_COLUMNS
    queen, exposed = holds(hand, QUEEN), hand & above(QUEEN) != 0 and holds(others, QUEEN)
    bare, held = 2 - 2 * few(count(hand & below(QUEEN))), count(hand)
    may_shoot = seats_penalised(p) == p.penalised[seat]
    at = write(out, at, (queen, exposed, holds(hand, JACK)))
    at = write(out, at, (may_shoot, may_shoot and p.penalised[seat] == 1))
    at = write(out, at, (queen * bare, exposed * bare, total_danger / 2, 2 * held / HAND_SIZE - 1))
    at = write(out, at, (may_shoot * total_masters / max(held, 1),))
    return write(out, at, (2.0 * p.points[seat], 1.0 * p.scores[seat]))


@helper
def _describe_trick(p: Position, seat: int, hand: int, takes: bool, out: NDArray, at: int) -> None:
    waits = p.led != 0 and seat < SEATS - p.place
    discards, queen = waits and hand & p.led == 0, holds(hand, QUEEN)
    at = write(out, at, (waits, discards, waits and hand & above(p.top) != 0))
    at = write(out, at, (discards and queen, waits and queen and p.top > QUEEN))
    at = write(out, at, (p.winner == seat, takes, takes and holds(p.trick, QUEEN)))
    write(out, at, (takes * count(p.trick & HEARTS) / 2,))
