"""The seat features are 60 floats for each seat: how it stands with all four hands face up.

`Tables.seat_features` gives them for the mover, left, across and right. They are what the trainers'
critic reads, and no actor may be shown them. A card that has been picked to pass counts with its
receiver.

In each suit, a rival is a card that another seat holds, and a master is a card above every rival.
Danger is the greatest `few(rivals below − 2n)` over the seat's n-th lowest cards, from n = 0. A
suit's `lowest` and `height` are 0 unless both the seat and another hold that suit.
"""

from typing import Any

import numpy as np

from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import clearer, fill, highest, lowest, popcount
from hearts_env.encoders.kernels import CriticEncoder
from hearts_env.encoders.layout import Part, record_of, size_of
from hearts_env.encoders.position import (
    Position,
    few,
    holds,
    read_position,
    scratch_position,
    weigh_match,
)
from hearts_env.engine.cards import (
    DECK,
    HAND_SIZE,
    HEARTS,
    JACK_CARD,
    QUEEN_CARD,
    SEATS,
    SUITS,
    above,
    below,
    seat_after,
    suit_cards,
    without_lowest,
)
from hearts_env.engine.state import PASSING, Table
from hearts_env.engine.views import view_in_place

LOW_CARDS = 3

SUIT_PARTS = (
    Part("length", 2, "The first is few(cards held), and the second flags that none is held."),
    Part(
        "lowest",
        LOW_CARDS,
        "Each of the three lowest cards held has the share of the rivals that are below it.",
    ),
    Part(
        "height",
        4,
        "These are the danger, 1 − few(rivals above the highest card held), the cards held / 4, "
        "and the masters / 2.",
    ),
)
PARTS = (
    Part("suits", SUITS, "Clubs, diamonds, hearts and spades each have a block.", SUIT_PARTS),
    Part(
        "holds",
        3,
        "Three flags: the seat holds Q♠, it holds K♠ or A♠ while another has Q♠, and it holds J♦.",
    ),
    Part("moon", 2, "Two flags: no other seat has taken a heart or Q♠, and only this seat has."),
    Part(
        "unguarded",
        2,
        "These are the first two flags of `holds`, each × (2 − 2 × few(spades held below Q♠)).",
    ),
    Part(
        "hand",
        3,
        "These are the sum of the suits' dangers / 2, then 2 × cards held / 13 − 1, and then the "
        "share of its cards that are masters, if no other seat has taken a heart or Q♠.",
    ),
    Part("points", 2, "These are its points in this hand / 13, and its match total / the target."),
    Part("standing", 3, "These are its chance, peril and lead in the match, as in `cards`."),
    Part(
        "waits",
        3,
        "Three flags: it has yet to play to this trick, it will discard, and it can beat the best "
        "card.",
    ),
    Part(
        "drops",
        2,
        "Two flags, if it has yet to play to this trick: it can discard Q♠, and it can put Q♠ "
        "under K♠ or A♠.",
    ),
    Part(
        "takes",
        4,
        "Three flags: it heads the trick, it would take the trick if all ducked, and it would so "
        "take Q♠. The last column is the second flag × the hearts in the trick / 2.",
    ),
)
SEAT_FEATURES = size_of(PARTS)
_SEATS = record_of((Part("seats", SEATS, "the mover, left, across and right", PARTS),), np.float32)
_HANDS = record_of((Part("hands", SEATS, "their cards, with a bit for each"),), np.int64)
_clear = clearer(_SEATS, "seats", "seats")


@helper
def _write_seats(table: Table, out: Any) -> None:
    p = scratch_position()
    read_position(view_in_place(table, table.turn), p)
    weigh_match(p)
    top, taker = p.top, p.winner  # if every seat still to play ducks when it can
    for seat in range(SEATS - max(p.place, 0)):
        following = _hand(table, seat) & p.led
        if following and lowest(following) > top:
            top, taker = lowest(following), seat
    _clear(out)
    for seat in range(SEATS):
        hand = _hand(table, seat)
        _write_hand(p, seat, hand, DECK & ~(table.gone | hand), out.seats[seat])
        _write_trick(p, seat, hand, table.trick, taker == seat, out.seats[seat])


@helper
def _write_bitboards(table: Table, out: Any) -> None:
    for seat in range(SEATS):
        out.hands[seat] = _hand(table, seat)


seat_features = CriticEncoder(_write_seats, _SEATS, np.float32, SEATS, SEAT_FEATURES)
bitboards = CriticEncoder(_write_bitboards, _HANDS, np.int64, SEATS)


@helper
def _hand(table: Table, step: int) -> int:
    """A card that has been picked to pass counts with its receiver."""
    seat = seat_after(table.turn, step)
    arriving = table.passed[seat_after(seat, -table.direction)]
    return table.hands[seat] | arriving * (table.phase == PASSING)


@large_helper
def _write_hand(p: Position, seat: int, hand: int, others: int, out: Any) -> None:
    all_danger, all_masters = 0.0, 0
    for suit in range(SUITS):
        mine, rivals, part = hand & suit_cards(suit), others & suit_cards(suit), out.suits[suit]
        fill(part.length, (few(popcount(mine)), mine == 0))
        if mine and rivals:
            left, danger = mine, 0.0
            for nth in range(popcount(mine)):
                under, left = popcount(rivals & below(lowest(left))), without_lowest(left)
                # Each round of the suit uses up about two of the cards that could duck.
                danger = max(danger, few(under - 2 * nth))
                if nth < LOW_CARDS:
                    part.lowest[nth] = under / popcount(rivals)
            masters = popcount(mine & above(highest(rivals)))
            over = popcount(rivals & above(highest(mine)))
            fill(part.height, (danger, 1 - few(over), popcount(mine) / 4, masters / 2))
            all_danger, all_masters = all_danger + danger, all_masters + masters
    queen = holds(hand, QUEEN_CARD)
    exposed = (hand & above(QUEEN_CARD) != 0) & holds(others, QUEEN_CARD)
    bare, held = 2 - 2 * few(popcount(hand & below(QUEEN_CARD))), popcount(hand)
    may_shoot = p.penalised & ~(1 << seat) == 0
    mastery = may_shoot * all_masters / max(held, 1)
    fill(out.holds, (queen, exposed, holds(hand, JACK_CARD)))
    fill(out.moon, (may_shoot, p.penalised == 1 << seat))
    fill(out.unguarded, (queen * bare, exposed * bare))
    fill(out.hand, (all_danger / 2, 2 * held / HAND_SIZE - 1, mastery))
    fill(out.points, (2.0 * p.points[seat], p.scores[seat]))
    fill(out.standing, (p.chance[seat], p.peril[seat], p.lead[seat]))


@large_helper
def _write_trick(p: Position, seat: int, hand: int, trick: int, takes: bool, out: Any) -> None:
    waits, hearts = (p.led != 0) & (seat < SEATS - p.place), popcount(trick & HEARTS)
    discards, queen = waits & (hand & p.led == 0), holds(hand, QUEEN_CARD)
    fill(out.waits, (waits, discards, waits & (hand & above(p.top) != 0)))
    fill(out.drops, (discards & queen, waits & queen & (p.top > QUEEN_CARD)))
    fill(out.takes, (p.winner == seat, takes, takes & holds(trick, QUEEN_CARD), takes * hearts / 2))
