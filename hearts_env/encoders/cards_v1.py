"""`cards-v1` is 1,150 floats, which `expert-v1` reads.

`CardNetwork` takes it as it takes `cards`. It has all the columns of `cards`, with three changes:

- It reads the order of play. After the pass, every chance of where a card lies comes from the
  learned `Belief`, approximated for speed and with full trust in every seat.
- It shows any match as one to 100, with the same gaps and the same distance to the target. So a
  total of 0 in a match to 50 is shown as 50. In a longer match, the highest total is shown as 40 at
  most until it is within 60 of the target.
- It shows the rules and the fight for J♦, so that one network can learn every preset. The columns
  that it adds about J♦ are 0 unless that card scores.
"""

from typing import Any

import numpy as np

from hearts_env.belief.clues import LEARNED, OTHERS, Clues, scratch_clues, weigh_cards
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import clearer, fill, highest, lowest, popcount
from hearts_env.encoders import position
from hearts_env.encoders.cards import write_position
from hearts_env.encoders.cards_layout import LAYOUTS
from hearts_env.encoders.layout import record_of
from hearts_env.encoders.position import TINY, Position, few, holds, holds_none
from hearts_env.engine.cards import (
    DIAMOND,
    DIAMONDS,
    JACK_CARD,
    QUEEN_CARD,
    SEATS,
    SPADE,
    SUITS,
    above,
    below,
    seat_after,
    suit_cards,
    suit_of,
    without_lowest,
)
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import MOON_OFF, MOON_SUBTRACT, NOBODY, SeatView

PARTS = LAYOUTS["cards-v1"].parts
USUAL_TARGET = 100
FAR_FROM_THE_END = 40  # the highest total is shown as this while a long match has more to go
FITTING_ROUNDS = 4
LEAST_DOUBT = 1e-4  # the least chance that a seat lacks a card, so that products are never zero

_clear = clearer(record_of(PARTS, np.float32), "table", "legal")


@large_helper
def write_cards(view: SeatView, out: Any) -> None:
    p = position.scratch_position()
    position.read_position(view, p)
    _show_as_usual_match(view, p)
    position.weigh_match(p)
    if p.place == NOBODY:
        position.estimate_odds(view, p)
    else:
        infer_odds(view, p)
    _clear(out)
    write_position(view, p, out)
    _write_table(view, p, out.table)
    for suit in range(SUITS):
        _write_heights(view, p, suit, out.suits[suit])
    if view.jd_bonus:
        _write_jack(view, p, out)
    legal = view.legal
    for slot in range(popcount(legal)):
        card, legal = lowest(legal), without_lowest(legal)
        if p.place == 0 or (holds(p.led, card) and card > p.top):
            _write_outcome(view, p, card, out.cards[slot])


@helper
def _show_as_usual_match(view: SeatView, p: Position) -> None:
    """Only the gaps and the distance to the target matter: 0 of 50 plays like 50 of 100."""
    if view.is_match:
        most = max(view.scores[0], view.scores[1], view.scores[2], view.scores[3])
        shift = max(USUAL_TARGET - view.target, min(0, FAR_FROM_THE_END - most))
        for step in range(SEATS):
            total = view.scores[seat_after(view.seat, step)] + shift
            p.scores[step] = max(total / USUAL_TARGET, -1.0)


@large_helper
def infer_odds(view: SeatView, p: Position) -> None:
    """What `estimate_odds` gives, card by card from the belief's weights."""
    clues = scratch_clues()
    weigh_cards(view, LEARNED, clues)
    _fit_to_hands(clues)
    p.unplaced, p.inferred = clues.unplaced, True
    for seat in range(1, SEATS):
        p.placed[seat] = (view.passed & p.unseen) * (seat == view.direction)
        first, p.none_before[seat, 0] = 0, 1.0
        for suit in range(SUITS):
            cards, length = suit_cards(suit), 0.0
            stop = first + popcount(p.unplaced & cards)
            for place in range(first, stop):
                chance = clues.weights[place, seat - 1]
                doubt, length = max(1 - chance, LEAST_DOUBT), length + chance
                p.none_before[seat, place + 1] = p.none_before[seat, place] * doubt
            p.void[seat, suit] = cards & ~view.lacks[seat_after(view.seat, seat)] == 0
            length += popcount(p.placed[seat] & cards)
            first, p.share[seat, suit] = stop, length / max(popcount(p.unseen & cards), 1)
        p.queen[seat] = _holds_any(p, seat, SPADE, 1 << QUEEN_CARD)


@helper
def _fit_to_hands(clues: Clues) -> None:
    """Turn weights into rough chances, scaling in turn to each hand's size and to one holder.

    The exact chances of `belief.deals` would cost more than the network that reads these.
    """
    weights, cards = clues.weights, popcount(clues.unplaced)
    left, across, right = clues.room[0] + TINY, clues.room[1] + TINY, clues.room[2] + TINY
    for _ in range(FITTING_ROUNDS):
        to_left = to_across = to_right = TINY
        for place in range(cards):
            a, b = left * weights[place, 0], across * weights[place, 1]
            c = right * weights[place, 2]
            scale = 1 / (a + b + c)
            a, b, c = a * scale, b * scale, c * scale
            weights[place, 0], weights[place, 1], weights[place, 2] = a, b, c
            to_left, to_across, to_right = to_left + a, to_across + b, to_right + c
        left, across = (clues.room[0] + TINY) / to_left, (clues.room[1] + TINY) / to_across
        right = (clues.room[2] + TINY) / to_right


@helper
def _holds_any(p: Position, seat: int, suit: int, cards: int) -> float:
    return 1 - holds_none(p, seat, suit, cards)


@large_helper
def _write_table(view: SeatView, p: Position, out: Any) -> None:
    moon = view.moon == MOON_SUBTRACT, view.moon == MOON_OFF
    fill(out.rules, (view.jd_bonus, view.moon_needs_jd, view.qs_breaks_hearts, *moon))
    for seat in range(SEATS):
        out.can_shoot[seat] = can_shoot(view, seat_after(view.seat, seat))
    if not holds(view.gone & ~view.trick, QUEEN_CARD):
        for seat in range(1, SEATS):
            out.top_spades[seat - 1] = _holds_any(p, seat, SPADE, above(QUEEN_CARD))


@large_helper
def _write_heights(view: SeatView, p: Position, suit: int, out: Any) -> None:
    cards = suit_cards(suit)
    mine, unseen = view.hand & cards, p.unseen & cards
    if not unseen:
        return
    over = above(highest(mine)) if mine else 0
    under = below(lowest(mine)) if mine else cards
    for seat in range(1, SEATS):
        top = _holds_any(p, seat, suit, 1 << highest(unseen))
        bottom = _holds_any(p, seat, suit, unseen & -unseen)
        stuck = holds_none(p, seat, suit, under) - holds_none(p, seat, suit, cards)
        fill(out.heights[seat - 1], (top, bottom, _holds_any(p, seat, suit, over), stuck))


@large_helper
def _write_jack(view: SeatView, p: Position, out: Any) -> None:
    hand, table = view.hand, out.table
    for seat in range(SEATS):
        table.jack_taken[seat] = holds(view.taken[seat_after(view.seat, seat)], JACK_CARD)
    place = holds(hand, JACK_CARD), holds(p.unseen, JACK_CARD), holds(view.trick, JACK_CARD)
    fill(table.jack_place, place)
    if not (place[0] or place[1] or place[2]):
        return
    for seat in range(1, OTHERS + 1):
        table.jack_odds[seat - 1] = _holds_any(p, seat, DIAMOND, 1 << JACK_CARD)
    over = popcount(hand & above(JACK_CARD)) / 2, popcount(p.unseen & above(JACK_CARD)) / 2
    guards = few(popcount(hand & below(JACK_CARD)))
    fill(out.suits[DIAMOND].jack, (place[0], place[1], *over, guards, p.led == DIAMONDS))
    legal = view.legal
    for slot in range(popcount(legal)):
        card, legal = lowest(legal), without_lowest(legal)
        kind = card == JACK_CARD, holds(above(JACK_CARD), card), holds(below(JACK_CARD), card)
        fill(out.cards[slot].jack, kind)


@large_helper
def _write_outcome(view: SeatView, p: Position, card: int, out: Any) -> None:
    """For a card that would head the trick."""
    suit, none_beat, jack_falls = suit_of(card), 1.0, 0.0
    for seat in range(1, SEATS - p.place):
        void, lower = holds_none(p, seat, suit, suit_cards(suit)), below(card)
        out.forced[seat - 1] = holds_none(p, seat, suit, lower) - void
        can_beat = _holds_any(p, seat, suit, above(card))
        out.stopped += can_beat * (p.penalised == 1 << seat)
        none_beat *= 1 - can_beat
        if view.jd_bonus and holds(lower, JACK_CARD):
            bare = holds_none(p, seat, suit, below(JACK_CARD))
            jack_falls += bare * _holds_any(p, seat, suit, 1 << JACK_CARD)
    if view.jd_bonus:
        has_jack = holds(view.trick | 1 << card, JACK_CARD)
        fill(out.prize, (none_beat * has_jack, none_beat * jack_falls))
