"""OpenSpiel's action histories, one hand a line."""

import re

from hearts_env.common.errors import BadValue, whole_number
from hearts_env.engine.cards import CARDS, RANKS, SEATS, SUITS
from hearts_env.engine.state import DIRECTIONS, HOLD
from hearts_env.game.cards import format_deal, parse_deal
from hearts_env.game.rules import PRESETS
from hearts_env.records.written import PICKS, ParsedHand

HISTORY = re.compile(r'[\[(]?(?:[-0-9\s,;"]++|\.0\b)++[\])]?')
FROM_OPENSPIEL = [RANKS * (action % SUITS) + action // SUITS for action in range(CARDS)]


def parse_history(line: str) -> ParsedHand:
    words = re.findall(r"[-0-9]+", line.replace(".0", ""))
    for word in words:
        if not (word.isdigit() and len(word) <= 2 and int(word) < CARDS):
            raise BadValue(f"OpenSpiel's actions run from 0 to 51, not {word:.20}.")
    direction, *actions = map(int, words or ["0"])
    whole_number("The first action, the pass direction,", direction, 0, len(DIRECTIONS) - 1)
    expected = 1 + 2 * CARDS + (0 if direction == HOLD else PICKS)
    if len(words) != expected:
        may_be_cut = len(words) < expected and not line.endswith(("]", ")"))
        raise (ShortHistory if may_be_cut else BadValue)(
            f"An OpenSpiel history with direction {direction} ({DIRECTIONS[direction]}) "
            f"has {expected} actions, not {len(words)}."
        )
    deal, moves = deal_and_moves(actions)
    return ParsedHand(PRESETS["openspiel"], parse_deal(deal), direction, moves)


def deal_and_moves(actions: list[int]) -> tuple[str, list[int]]:
    """Of the actions after the pass direction, the first 52 deal the cards round the table."""
    cards = [FROM_OPENSPIEL[action] for action in actions]
    return format_deal(cards[seat:CARDS:SEATS] for seat in range(SEATS)), cards[CARDS:]


def lacks_last_digit(line: str) -> bool:
    """Whether this ends in the first digit of the one card that is left to play."""
    if not HISTORY.fullmatch(line) or not line[-1].isdigit():
        return False
    *played, last = re.findall(r"[0-9]+", line)[-CARDS:]
    unplayed = {*map(str, range(CARDS))} - {*played}
    return len(unplayed) == 1 and unplayed.pop()[:-1] == last


class ShortHistory(BadValue):
    """At the end of a file, this is a line that was cut off."""
