"""A hand as a file claims it, before the engine has judged it."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hearts_env.cards import RANK_LETTERS, SEAT_NAMES, parse_deal
from hearts_env.engine.cards import DECK, HAND_SIZE, PASS_SIZE, RANKS, SEATS
from hearts_env.engine.state import DIRECTIONS, NOBODY
from hearts_env.game import Hand
from hearts_env.rules import Rules

PICKS = SEATS * PASS_SIZE
NO_TOTALS = (0,) * SEATS


class Entry(NamedTuple):
    """What a line claims, in the engine's numbers."""

    rules: Rules
    dealt: Sequence[int]  # a bitboard for each seat
    direction: int
    cards: Sequence[int]  # the picks seat by seat, if any, and then the plays
    leaders: Sequence[int] = (NOBODY,) * HAND_SIZE  # of each trick, where the line says
    scores: Sequence[int] | None = None
    players: tuple[str, ...] = SEAT_NAMES
    episode: str = "hand"
    number: int = 1
    totals_before: Sequence[int] = NO_TOTALS


def entry_of(hand: Hand) -> Entry:
    return Entry(
        rules=hand.rules,
        dealt=dealt_cards(hand.deal),
        direction=DIRECTIONS.index(hand.direction),
        cards=[*itertools.chain(*hand.passes), *(card for _, card in hand.plays)],
        leaders=[seat for seat, _ in hand.plays[::SEATS]],
        scores=hand.scores,
        episode=hand.episode,
        number=hand.number,
        totals_before=hand.totals_before,
    )


@functools.cache
def _usual_holdings() -> dict[str, int]:
    holdings = {"": 0}
    for rank, letter in enumerate(RANK_LETTERS):
        holdings |= {letter + lower: 1 << rank | bits for lower, bits in holdings.items()}
    return holdings


def _bitboard(holdings: Iterable[str]) -> int:
    spades, hearts, diamonds, clubs = map(_usual_holdings().__getitem__, holdings)
    return clubs | diamonds << RANKS | hearts << 2 * RANKS | spades << 3 * RANKS


def dealt_cards(deal: Any) -> list[int]:
    """`parse_deal`, with a short cut for the spelling that we write."""
    try:
        hands = [_bitboard(hand.split(".")) for hand in deal.removeprefix("N:").split()]
        north, east, south, west = hands
    except (AttributeError, KeyError, ValueError):
        return parse_deal(deal)
    whole = north | east | south | west == DECK and all(h.bit_count() == HAND_SIZE for h in hands)
    return hands if whole and deal.startswith("N:") else parse_deal(deal)
