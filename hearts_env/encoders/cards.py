"""`cards` is 939 floats from −1 to 6.5: what a card counter works out.

It describes the table, each suit and each legal card, and leaves out the order of earlier tricks.
The legal cards stand in 13 slots, and a card's slot changes from move to move. So score every slot
with one shared head, and use `legal` to put each score at its card's number, as `CardNetwork` does.
Do not normalise these observations, as `VecNormalize` would: they are already scaled, and the
cards' numbers would be lost.

`few(n)` is 1 − 0.6ⁿ, and 0 for a negative n, since none against one matters far more than six
against seven. "Above" and "below" stay within a suit. A seat "may be shooting" if it alone has
taken a heart or Q♠. The chances of where cards lie are rough estimates from hand sizes, voids and
the viewer's own pass. The table's last four slices are 0 until a seat has a match total, and their
estimates suit a target of 100.
"""

from typing import Any

import numpy as np

from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import clearer, fill, highest, lowest, popcount
from hearts_env.encoders import position
from hearts_env.encoders.cards_layout import HIGH_CARDS, LAYOUTS, LOW_CARDS, NUMBER_SCALE
from hearts_env.encoders.layout import record_of
from hearts_env.encoders.position import Position, few, holds, holds_none
from hearts_env.engine.cards import (
    CLUB,
    HAND_SIZE,
    HEART,
    HEARTS,
    JACK_CARD,
    QUEEN_CARD,
    RANKS,
    SEATS,
    SPADE,
    SUITS,
    above,
    below,
    seat_after,
    suit_cards,
    without_lowest,
)
from hearts_env.engine.state import NOBODY, SeatView

PARTS = LAYOUTS["cards-v0"].parts
BOUNDS = -1, HAND_SIZE / 2  # the highest is for a whole suit of sure winners
_clear = clearer(record_of(PARTS, np.float32), "table", "legal")


@large_helper
def write_cards(view: SeatView, out: Any) -> None:
    p = position.scratch_position()
    position.read_position(view, p)
    position.weigh_match(p)
    position.estimate_odds(view, p)
    _clear(out)
    write_position(view, p, out)


@helper
def write_position(view: SeatView, p: Position, out: Any) -> None:
    """The columns that every version has, into a cleared record."""
    _write_table(view, p, out.table)
    for suit in range(SUITS):
        _write_holding(view, p, suit, out.suits[suit])
        _write_others(view, p, suit, out.suits[suit])
    legal = view.legal
    for slot in range(popcount(legal)):
        card, legal = lowest(legal), without_lowest(legal)
        out.legal[slot] = (card + 1) / NUMBER_SCALE
        _write_card(view, p, card, out.cards[slot])
        if p.place == 0 or (holds(p.led, card) and card > p.top):
            _write_outcome(view, p, card, out.cards[slot])


@large_helper
def _write_table(view: SeatView, p: Position, out: Any) -> None:
    hand, trick = view.hand, view.trick
    held, passing = popcount(hand), p.place == NOBODY
    picks, hearts = popcount(view.passed) * passing, popcount(trick & HEARTS)
    shooter = lowest(p.penalised) if popcount(p.penalised) == 1 else NOBODY
    queen = holds(hand, QUEEN_CARD), holds(p.unseen, QUEEN_CARD), holds(trick, QUEEN_CARD)
    discarding = (p.led != 0) & (hand & p.led == 0)
    fill(out.passing, (passing, picks == 1, picks == 2))
    fill(out.stage, (view.hearts_broken, (not passing) & (held == HAND_SIZE), held <= 3))
    fill(out.queen, (*queen, holds(view.passed, QUEEN_CARD), p.top == QUEEN_CARD))
    fill(out.jack, (holds(hand, JACK_CARD), holds(p.unseen, JACK_CARD), holds(trick, JACK_CARD)))
    fill(out.penalties, (p.penalised == 0, shooter != NOBODY))
    fill(out.trick, (hearts > 0, discarding, (p.winner > 0) & (p.winner == shooter)))
    out.held, out.trick_hearts = 2 * held / HAND_SIZE - 1, hearts / 2
    chance, peril, lead = p.chance, p.peril, p.lead[0]
    ending = 0.0
    for seat in range(SEATS):
        roles = view.direction == seat, p.place == seat, p.winner == seat, shooter == seat
        points, has_trick = 2.0 * p.points[seat], view.taken[seat_after(view.seat, seat)] != 0
        fill(out.seats[seat], (*roles, points, points * roles[3], has_trick, p.scores[seat]))
        fill(out.standing[seat], (chance[seat], peril[seat]))
        ending = max(ending, peril[seat])
    fill(out.queen_odds, (p.queen[1], p.queen[2], p.queen[3]))
    fill(out.lead, (lead, ending, lead * ending))
    if passing:
        fill(out.receiver, (chance[view.direction], peril[view.direction] * lead))
    elif p.winner > 0:
        fill(out.taker, (chance[p.winner], peril[p.winner], peril[p.winner] * lead))


@large_helper
def _write_holding(view: SeatView, p: Position, suit: int, out: Any) -> None:
    """The viewer's cards of one suit, each ranked among the cards still out."""
    cards, tops = suit_cards(suit), above(QUEEN_CARD)
    mine, unseen = view.hand & cards, p.unseen & cards
    length, rivals = popcount(mine), popcount(unseen)
    fill(out.kind, (suit == CLUB, suit == HEART, suit == SPADE, cards == p.led))
    fill(out.short, (length == 0, length == 1, length == 2, length == 3, rivals == 0))
    out.passing = p.place == NOBODY
    fill(out.queen, (holds(mine, QUEEN_CARD), holds(unseen, QUEEN_CARD)))
    held = 2 * popcount(view.hand) / HAND_SIZE - 1
    fill(out.lengths, (length / 4, rivals / 6, few(rivals), held))
    fill(out.exchanged, (popcount(view.received & cards) / 2, popcount(view.passed & cards) / 2))
    guards = popcount(mine & below(QUEEN_CARD))
    fill(out.guards, (popcount(mine & tops), popcount(unseen & tops), few(guards)))
    left = mine
    for nth in range(min(length, LOW_CARDS)):
        under, left = popcount(unseen & below(lowest(left))), without_lowest(left)
        fill(out.lowest[nth], (few(under), under / max(rivals, 1)))
    left = mine
    for nth in range(min(length, HIGH_CARDS)):
        over, left = popcount(unseen & above(highest(left))), left ^ 1 << highest(left)
        fill(out.highest[nth], (1 - few(over), 1 - over / max(rivals, 1)))
    masters = popcount(mine & above(highest(unseen))) if unseen else length
    ducks = popcount(mine & below(lowest(unseen))) if unseen else 0
    fill(out.sure, (masters / 2, ducks / 2))


@large_helper
def _write_others(view: SeatView, p: Position, suit: int, out: Any) -> None:
    """What the other seats hold of one suit, and what their plays in it give away."""
    cards = suit_cards(suit)
    unseen, placed = p.unseen & cards, view.passed & p.unseen & cards
    if placed:
        higher = popcount((unseen | view.hand) & above(highest(placed)))
        fill(out.placed, (popcount(placed), 1 - few(higher)))
    for seat in range(1, SEATS):
        other, expected = out.others[seat - 1], p.share[seat, suit] * popcount(unseen)
        fill(other.holding, (p.void[seat, suit], holds_none(p, seat, suit, cards), expected / 3))
        played = p.played[seat] & cards
        if played:
            over, low = few(popcount(unseen & above(highest(played)))), lowest(played)
            under, over_low = few(popcount(unseen & below(low))), few(popcount(unseen & above(low)))
            fill(other.played, (popcount(played) / 2, over, under, over_low))


@large_helper
def _write_card(view: SeatView, p: Position, card: int, out: Any) -> None:
    """What kind of move this is, and where the card stands in its suit."""
    hand, suit, lower, higher = view.hand, card // RANKS, below(card), above(card)
    under, over = popcount(p.unseen & lower), popcount(p.unseen & higher)
    mine_under, mine_over = popcount(hand & lower), popcount(hand & higher)
    follows, my_ducks = holds(p.led, card), popcount(hand & p.led & below(p.top))
    beats, ducks, spade = follows & (card > p.top), follows & (card < p.top), suit == SPADE
    best_duck, at_large = ducks & (my_ducks == mine_under + 1), spade & holds(p.unseen, QUEEN_CARD)
    top_spade, alone = card > QUEEN_CARD, mine_under + mine_over == 0
    fill(
        out.kind,
        (suit == HEART, spade, card == QUEEN_CARD, top_spade, card == JACK_CARD, card == 0),
    )
    fill(out.move, (p.place == NOBODY, p.place == 0, beats, ducks, (p.led != 0) & (not follows)))
    fill(out.choice, (beats & (p.place == SEATS - 1), best_duck, beats & (my_ducks == 0)))
    fill(out.ends, (under == 0, over == 0, mine_under == 0, mine_over == 0, alone))
    with_queen = spade & holds(hand, QUEEN_CARD)
    fill(out.queen, (with_queen, at_large & top_spade, at_large & (card < QUEEN_CARD)))
    fill(out.rank, (card % RANKS / 6 - 1, under / max(under + over, 1), under / 5, over / 5))
    fill(out.counts, (few(under), few(over), few(mine_under), few(mine_over)))
    fill(out.exposure, (few(under - 2 * mine_under), few(over - mine_over)))
    placed = view.passed & p.unseen
    fill(out.placed, (popcount(placed & lower), popcount(placed & higher)))
    gap_down = popcount(p.unseen & lower & above(highest(hand & lower))) if mine_under else 0
    gap_up = popcount(p.unseen & higher & below(lowest(hand & higher))) if mine_over else 0
    fill(out.gaps, (few(gap_down), few(gap_up)))


@large_helper
def _write_outcome(view: SeatView, p: Position, card: int, out: Any) -> None:
    """For a card that would head the trick: its chances of taking it, and with what."""
    suit, trick = card // RANKS, view.trick | 1 << card
    all_duck = none_beat = all_follow = 1.0
    queen_falls = 0.0
    for seat in range(1, SEATS - p.place):
        void = holds_none(p, seat, suit, suit_cards(suit))
        all_duck *= 1 - holds_none(p, seat, suit, below(card)) + void
        none_beat *= holds_none(p, seat, suit, above(card))
        all_follow *= 1 - void
        queen_falls += p.queen[seat] * (1.0 * (card > QUEEN_CARD) if suit == SPADE else void)
    hearts, discard = popcount(trick & HEARTS), 1 - all_follow
    queen, jack = all_duck * holds(trick, QUEEN_CARD), all_duck * holds(trick, JACK_CARD)
    fill(out.odds, (all_duck, none_beat, discard, all_duck * discard, queen_falls))
    fill(out.cost, (2 * all_duck * queen_falls, few(hearts), all_duck * hearts / 2, queen, jack))
