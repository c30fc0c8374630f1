"""A hand as a file gives it, before the engine has checked it."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hearts_env.engine.cards import HAND_SIZE, PASS_SIZE, SEATS
from hearts_env.engine.state import DIRECTIONS, NOBODY
from hearts_env.game.cards import SEAT_NAMES, parse_deal
from hearts_env.game.game import Hand
from hearts_env.game.rules import Rules

PICKS = SEATS * PASS_SIZE
NO_TOTALS = (0,) * SEATS


class ParsedHand(NamedTuple):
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
    first_number: int = 1
    note: Mapping[str, Any] = {}  # the arena's, for resuming


def as_written(hand: Hand) -> ParsedHand:
    return ParsedHand(
        rules=hand.rules,
        dealt=parse_deal(hand.deal),
        direction=DIRECTIONS.index(hand.direction),
        cards=[*itertools.chain(*hand.passes), *(card for _, card in hand.plays)],
        leaders=[seat for seat, _ in hand.plays[::SEATS]],
        scores=hand.scores,
        episode=hand.episode,
        number=hand.number,
        totals_before=hand.totals_before,
        first_number=hand.first_number,
    )
