"""What a card counter works out from one seat's view: by table, by suit and by legal card.

Saved networks depend on every column here, so a change needs a new network name.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_baselines.features import kernel
from hearts_baselines.features.odds import ODDS, Odds, estimate, holds_none, holds_queen
from hearts_baselines.features.position import (
    JACK,
    QUEEN,
    Position,
    few,
    holds,
    seats_penalised,
    write,
)
from hearts_baselines.features.standing import Standing, scratch_standing, weigh
from hearts_env.engine.cards import (
    CARDS,
    CLUB,
    HAND_SIZE,
    HEART,
    HEARTS,
    RANKS,
    SEATS,
    SPADE,
    SUITS,
    above,
    below,
    suit_cards,
    without_lowest,
)
from hearts_env.engine.intrinsics import count, highest, lowest
from hearts_env.engine.jit import helper
from hearts_env.engine.state import NOBODY, Records

TABLE_FEATURES, SUIT_FEATURES, CARD_FEATURES = 72, 64, 46
LOW_CARDS, HIGH_CARDS = 5, 4  # how many of a suit's lowest and highest cards are described


class Features(NamedTuple):
    tables: NDArray[np.float32]  # (n, TABLE_FEATURES)
    suits: NDArray[np.float32]  # (n, 4, SUIT_FEATURES)
    cards: NDArray[np.float32]  # (legal cards at all n tables, padded; CARD_FEATURES)
    slots: NDArray[np.int64]  # 52 * row + card, for each row of `cards`; 52 * n for padding


def describe(positions: Records) -> Features:
    n, legal = len(positions), _count_legal(positions)
    # PyTorch builds a bf16 kernel for each size of matrix that it meets, so keep the sizes few.
    legal += -legal % (n // 8 + 1)
    features = Features(
        np.zeros((n, TABLE_FEATURES), np.float32),
        np.zeros((n, SUITS, SUIT_FEATURES), np.float32),
        np.zeros((legal, CARD_FEATURES), np.float32),
        np.full(legal, CARDS * n),
    )
    _describe_all(positions, np.zeros(1, ODDS), *features)
    return features


@kernel
def _count_legal(positions: Records) -> int:
    legal = 0
    for row in range(len(positions)):
        legal += count(positions[row].legal)
    return legal


@kernel
def _describe_all(
    positions: Records,
    spare_odds: Records,
    tables: NDArray,
    suits: NDArray,
    cards: NDArray,
    slots: NDArray,
) -> None:
    odds, standing, described = spare_odds[0], scratch_standing(), 0
    for row in range(len(positions)):
        p = positions[row]
        estimate(p, odds)
        weigh(p, standing)
        _describe_match(p, standing, tables[row], _describe_table(p, odds, tables[row]))
        for suit in range(SUITS):
            out = suits[row, suit]
            _describe_others(p, odds, suit, out, _describe_holding(p, suit, out))
        legal = p.legal
        while legal:
            card, legal, out = lowest(legal), without_lowest(legal), cards[described]
            _describe_outcome(p, odds, card, out, _describe_card(p, card, out))
            slots[described] = CARDS * row + card
            described += 1


@helper
def _describe_table(p: Position, odds: Odds, out: NDArray) -> int:
    held, penalised, passing = count(p.hand), seats_penalised(p), p.place == NOBODY
    at = write(out, 0, (passing, p.picks == 1, p.picks == 2, p.broken != 0))
    at = write(out, at, (not passing and held == HAND_SIZE, held <= 3))
    at = write(out, at, (holds(p.hand, QUEEN), holds(p.unseen, QUEEN), holds(p.trick, QUEEN)))
    at = write(out, at, (holds(p.passed, QUEEN), p.top == QUEEN))
    at = write(out, at, (holds(p.hand, JACK), holds(p.unseen, JACK), holds(p.trick, JACK)))
    at = write(out, at, (penalised == 0, penalised == 1, p.trick & HEARTS != 0))
    at = write(out, at, (p.led != 0 and p.hand & p.led == 0,))
    at = write(out, at, (p.winner > 0 and penalised == 1 and p.penalised[p.winner] == 1,))
    at = write(out, at, (2 * held / HAND_SIZE - 1, count(p.trick & HEARTS) / 2))
    for seat in range(SEATS):
        shooting = penalised == 1 and p.penalised[seat] == 1
        at = write(out, at, (p.receiver == seat, p.place == seat, p.winner == seat, shooting))
        at = write(out, at, (2.0 * p.points[seat], 2.0 * p.points[seat] * shooting))
        at = write(out, at, (p.has_trick[seat], p.scores[seat]))
    for seat in range(1, SEATS):
        at = write(out, at, (holds_queen(p, odds, seat),))
    return at


@helper
def _describe_match(p: Position, standing: Standing, out: NDArray, at: int) -> None:
    """How each seat stands, and again for those that a card played or passed would hurt."""
    chance, peril, lead = standing.chance, standing.peril, standing.lead
    for seat in range(SEATS):
        at = write(out, at, (chance[seat], peril[seat]))
    ending = max(peril[0], peril[1], peril[2], peril[3])
    at = write(out, at, (lead[0], ending, lead[0] * ending))
    if p.place == NOBODY:
        write(out, at, (chance[p.receiver], peril[p.receiver] * lead[0]))
    elif p.winner > 0:
        write(out, at + 2, (chance[p.winner], peril[p.winner], peril[p.winner] * lead[0]))


@helper
def _describe_holding(p: Position, suit: int, out: NDArray) -> int:
    """The viewer's cards of one suit, each ranked among the cards still out."""
    cards = suit_cards(suit)
    mine, unseen = p.hand & cards, p.unseen & cards
    length, rivals = count(mine), count(unseen)
    at = write(out, 0, (suit == CLUB, suit == HEART, suit == SPADE, cards == p.led))
    at = write(out, at, (length == 0, length == 1, length == 2, length == 3, rivals == 0))
    at = write(out, at, (p.place == NOBODY, holds(mine, QUEEN), holds(unseen, QUEEN)))
    at = write(out, at, (length / 4, rivals / 6, few(rivals), 2 * count(p.hand) / HAND_SIZE - 1))
    at = write(out, at, (p.received[suit] / 2.0, count(p.passed & cards) / 2))
    at = write(out, at, (count(mine & above(QUEEN)), count(unseen & above(QUEEN))))
    at = write(out, at, (few(count(mine & below(QUEEN))),))
    left = mine
    for _ in range(LOW_CARDS):
        under = count(unseen & below(lowest(left))) if left else 0
        at = write(out, at, (few(under), under / max(rivals, 1)))
        left = without_lowest(left)
    left = mine
    for _ in range(HIGH_CARDS):
        if left:
            over = count(unseen & above(highest(left)))
            write(out, at, (1 - few(over), 1 - over / max(rivals, 1)))
            left ^= 1 << highest(left)
        at += 2
    masters = count(mine & above(highest(unseen))) if unseen else length
    ducks = count(mine & below(lowest(unseen))) if unseen else 0
    return write(out, at, (masters / 2, ducks / 2))


@helper
def _describe_others(p: Position, odds: Odds, suit: int, out: NDArray, at: int) -> None:
    """What the other seats hold of one suit, and what their plays in it give away."""
    cards = suit_cards(suit)
    unseen, placed = p.unseen & cards, p.passed & p.unseen & cards
    if placed:
        over = count((unseen | p.hand) & above(highest(placed)))
        write(out, at, (float(count(placed)), 1 - few(over)))
    at += 2
    for seat in range(1, SEATS):
        played, expected = p.played[seat] & cards, odds.share[seat, suit] * count(unseen)
        at = write(out, at, (p.voids[seat] & cards != 0,))
        at = write(out, at, (holds_none(p, odds, seat, suit, cards), expected / 3))
        if played:
            high, low = highest(played), lowest(played)
            write(out, at, (count(played) / 2, few(count(unseen & above(high)))))
            write(out, at + 2, (few(count(unseen & below(low))), few(count(unseen & above(low)))))
        at += 4


@helper
def _describe_card(p: Position, card: int, out: NDArray) -> int:
    """What kind of move this is, and where the card stands in its suit."""
    suit, lower, higher = card // RANKS, below(card), above(card)
    under, over = count(p.unseen & lower), count(p.unseen & higher)
    mine_under, mine_over = count(p.hand & lower), count(p.hand & higher)
    follows, my_ducks = holds(p.led, card), count(p.hand & p.led & below(p.top))
    beats, ducks = follows and card > p.top, follows and card < p.top
    at = write(out, 0, (suit == HEART, suit == SPADE, card == QUEEN, card > QUEEN))
    at = write(out, at, (card == JACK, card == 0, p.place == NOBODY, p.place == 0))
    at = write(out, at, (beats, ducks, p.led != 0 and not follows, beats and p.place == SEATS - 1))
    at = write(out, at, (ducks and my_ducks == mine_under + 1, beats and my_ducks == 0))
    at = write(out, at, (under == 0, over == 0, mine_under == 0, mine_over == 0))
    at = write(out, at, (mine_under + mine_over == 0, suit == SPADE and holds(p.hand, QUEEN)))
    queen_out = suit == SPADE and holds(p.unseen, QUEEN)
    at = write(out, at, (queen_out and card > QUEEN, queen_out and card < QUEEN))
    at = write(out, at, (card % RANKS / 6 - 1, under / max(under + over, 1), under / 5, over / 5))
    at = write(out, at, (few(under), few(over), few(mine_under), few(mine_over)))
    at = write(out, at, (few(under - 2 * mine_under), few(over - mine_over)))
    placed = p.passed & p.unseen
    at = write(out, at, (count(placed & lower), count(placed & higher)))
    gap_down = count(p.unseen & lower & above(highest(p.hand & lower))) if mine_under else 0
    gap_up = count(p.unseen & higher & below(lowest(p.hand & higher))) if mine_over else 0
    return write(out, at, (few(gap_down), few(gap_up)))


@helper
def _describe_outcome(p: Position, odds: Odds, card: int, out: NDArray, at: int) -> None:
    """For a card that would head the trick: its chances of taking it, and with what."""
    if not (p.place == 0 or (holds(p.led, card) and card > p.top)):
        return
    suit = card // RANKS
    all_duck, none_beat, all_follow, queen_falls = 1.0, 1.0, 1.0, 0.0
    for seat in range(1, SEATS - p.place):
        void = holds_none(p, odds, seat, suit, suit_cards(suit))
        all_duck *= 1 - holds_none(p, odds, seat, suit, below(card)) + void
        none_beat *= holds_none(p, odds, seat, suit, above(card))
        all_follow *= 1 - void
        queen_falls += holds_queen(p, odds, seat) * (
            1.0 * (card > QUEEN) if suit == SPADE else void
        )
    trick = p.trick | 1 << card
    hearts = count(trick & HEARTS)
    at = write(out, at, (all_duck, none_beat, 1 - all_follow, all_duck * (1 - all_follow)))
    at = write(out, at, (queen_falls, 2 * all_duck * queen_falls, few(hearts)))
    at = write(out, at, (all_duck * hearts / 2, all_duck * holds(trick, QUEEN)))
    write(out, at, (all_duck * holds(trick, JACK),))
