"""One line as one hand: writing our JSON, and reading either format. No rule is checked here."""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from hearts_env.common.errors import BadValue, one_of, whole_number
from hearts_env.engine.cards import CARDS, HAND_SIZE, PASS_SIZE, SEATS
from hearts_env.engine.state import DIRECTIONS, EPISODES, HOLD, NOBODY
from hearts_env.game.cards import ALL_CARDS, SEAT_LETTERS, SEAT_NAMES, Card, parse_deal, spell
from hearts_env.game.game import Hand
from hearts_env.game.rules import Rules, describe_rules, make_rules
from hearts_env.records.histories import HISTORY, parse_history
from hearts_env.records.written import NO_TOTALS, ParsedHand

VERSION = 1
DEEPEST_NESTING = 32
LONGEST_NAME = 1000
LARGEST_SCORE = 10**9


def format_line(hand: Hand, players: Sequence[str], note: Mapping[str, int] | None = None) -> str:
    players = checked_players(players)
    tricks = (hand.plays[start : start + SEATS] for start in range(0, CARDS, SEATS))
    fields = {
        "version": VERSION,
        "players": players,
        "scores": hand.scores,
        "rules": describe_rules(hand.rules),
        "episode": hand.episode,
        "number": hand.number,
        "totals_before": hand.totals_before,
        "deal": hand.deal,
        "direction": hand.direction,
        "passes": [spell(cards) for cards in hand.passes],
        "plays": [f"{SEAT_LETTERS[t[0][0]]}: {spell(card for _, card in t)}" for t in tricks],
    }
    if hand.first_number != 1:
        fields["first_number"] = hand.first_number
    if note:
        fields["arena"] = note
    return json.dumps(fields, ensure_ascii=not "".join(players).isprintable())


def checked_players(players: Any) -> tuple[str, ...]:
    listed = isinstance(players, list | tuple) and len(players) == SEATS
    if not listed or not all(isinstance(n, str) and len(n) <= LONGEST_NAME for n in players):
        raise BadValue(
            f"players must be 4 names of up to {LONGEST_NAME:,} characters, not {players!r:.60}."
        )
    return tuple(players)


def parse_line(line: str, rules: Rules | None) -> ParsedHand:
    """`rules` replaces those that the line names or implies."""
    if not (line.startswith("{") or HISTORY.fullmatch(line)):
        raise BadValue(
            f"{line!r:.30} is neither a record nor an OpenSpiel history. "
            "Each line must hold one whole hand, as a JSON object or as action numbers."
        )
    if line.startswith("{"):
        return parse_fields(_load(line), rules)
    return _under(rules, parse_history(line))


def parse_fields(fields: Mapping[str, Any], rules: Rules | None) -> ParsedHand:
    """The same for a record's keys and values, none of which is null."""
    return _under(rules, _parse_record(fields))


def _under(rules: Rules | None, hand: ParsedHand) -> ParsedHand:
    hand = hand._replace(rules=rules) if rules else hand
    _check_hand_number(hand)
    return hand


REQUIRED = ("rules", "deal", "direction", "plays", "scores")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]')
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}


def is_record(line: str) -> bool:
    """Whether this is a JSON object with a record's keys, whatever their values."""
    try:
        return line.startswith("{") and {"version", *REQUIRED} <= _load(line).keys()
    except ValueError:
        return False


def _parse_record(fields: Mapping[str, Any]) -> ParsedHand:
    if "version" not in fields:
        raise BadValue('It has no "version", so it is not a record of a hand.')
    if (version := _whole("version", fields["version"], 1)) != VERSION:
        raise BadValue(f"It is a version {version} record. Upgrade hearts-env to read it.")
    if missing := [f'"{key}"' for key in REQUIRED if key not in fields]:
        raise BadValue(f"It has no {' or '.join(missing)}.")
    direction = DIRECTIONS.index(one_of("direction", _word(fields["direction"]), DIRECTIONS))
    leaders, plays = _plays(_grouped(fields["plays"], SEATS))
    return ParsedHand(
        rules=_rules(fields["rules"]),
        dealt=parse_deal(fields["deal"]),
        direction=direction,
        cards=_picks(_grouped(fields.get("passes", []), PASS_SIZE), direction) + plays,
        leaders=leaders,
        scores=_by_seat("scores", fields["scores"]),
        players=checked_players(fields.get("players", SEAT_NAMES)),
        episode=one_of("episode", _word(fields.get("episode", "hand")), EPISODES),
        number=_whole("number", fields.get("number", 1), 1),
        totals_before=_by_seat("totals_before", fields.get("totals_before", NO_TOTALS)),
        first_number=_whole("first_number", fields.get("first_number", 1), 1),
        note=fields["arena"] if isinstance(fields.get("arena"), dict) else {},
    )


def _load(line: str) -> dict[str, Any]:
    if line.count("[") + line.count("{") > DEEPEST_NESTING:
        changes = (_DEPTH_CHANGE.get(token, 0) for token in _STRING_OR_BRACKET.findall(line))
        if max(itertools.accumulate(changes)) > DEEPEST_NESTING:
            raise BadValue(f"It is nested more than {DEEPEST_NESTING} deep.")
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        raise BadValue(
            f"It is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}. "
            "Each line must hold one whole hand."
        ) from None
    except ValueError:
        raise BadValue("It holds a number that is too long to read.") from None
    return {key: value for key, value in fields.items() if value is not None}


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _rules(rules: Any) -> Rules:
    if isinstance(rules, str) and rules.startswith("{"):  # as Parquet keeps them
        try:
            rules = _load(rules)
        except ValueError:
            raise BadValue(f"Its rules {rules!r:.60} are not valid JSON.") from None
    if isinstance(rules, dict):
        limits = [name for name in ("target", "max_hands") if name in rules]
        rules = rules | {name: _whole(name, rules[name], 1) for name in limits}
    return make_rules(_word(rules))


def _whole(name: str, value: Any, least: int) -> int:
    if type(value) is int and least <= value <= LARGEST_SCORE:
        return value
    if isinstance(value, str | float) and re.fullmatch(r"\s*-?\d{1,10}(\.0)?\s*", str(value)):
        value = int(float(value))  # as tools that know only floats or only text write it
    return whole_number(f'"{name}"', value, least, LARGEST_SCORE)


def _by_seat(name: str, values: Any) -> list[int]:
    if not isinstance(values, list | tuple) or len(values) != SEATS:
        raise BadValue(f'"{name}" must be a list of 4 numbers, not {values!r:.60}.')
    return [_whole(name, value, -LARGEST_SCORE) for value in values]


def _check_hand_number(hand: ParsedHand) -> None:
    if hand.first_number > (2 if hand.episode == "match" else 1):
        raise BadValue(f"A {hand.episode} episode cannot start at hand {hand.first_number}.")
    length = hand.rules.max_hands if hand.episode == "match" else 1
    if not hand.first_number <= hand.number < hand.first_number + length:
        raise BadValue(f"A {hand.episode} episode under its rules has no hand {hand.number}.")
    if hand.number == 1 and any(hand.totals_before):
        raise BadValue('A first hand must have "totals_before" of 0 for every seat.')
    if max(hand.totals_before) >= hand.rules.target:
        raise BadValue(f'"totals_before" has reached {hand.rules.target}: the match was over.')


def _grouped(cards: Any, size: int) -> Any:
    """Parquet keeps the tricks, and the passes, as one flat list of numbers."""
    if not (isinstance(cards, list) and all(isinstance(c, int | float | None) for c in cards)):
        return cards
    cards = [int(c) if isinstance(c, float) and c.is_integer() else c for c in cards]
    return [cards[start : start + size] for start in range(0, len(cards), size)]


def _picks(passes: Any, direction: int) -> list[int]:
    if not isinstance(passes, list):
        raise BadValue(f'"passes" must be a list with each seat\'s cards, not {passes!r:.40}.')
    picks = [_cards(cards) for cards in passes]
    sizes = [len(cards) for cards in picks]
    if direction == HOLD and any(sizes):
        raise BadValue('Its direction is "hold", yet cards are passed.')
    if direction != HOLD and sizes != [PASS_SIZE] * SEATS:
        raise BadValue(f'"passes" must give each of 4 seats 3 cards, not {sizes!s:.40}.')
    return [*itertools.chain(*picks)]


_LEADERS = {
    spelling: seat for seat, name in enumerate(SEAT_NAMES) for spelling in (name[0], name.upper())
}


def _plays(tricks: Any) -> tuple[list[int], list[int]]:
    if not isinstance(tricks, list) or len(tricks) != HAND_SIZE:
        found = f"{len(tricks)}" if isinstance(tricks, list) else f"{tricks!r:.40}"
        raise BadValue(f'"plays" must be a list of 13 tricks, not {found}.')
    leaders, plays = [], []
    for number, trick in enumerate(tricks, 1):
        leader = NOBODY
        if isinstance(trick, str) and ":" in trick:
            name, _, trick = trick.partition(":")
            if (leader := _LEADERS.get(name.strip().upper(), NOBODY)) == NOBODY:
                raise BadValue(f"Trick {number} is led by {name!r:.20}, not by N, E, S or W.")
        if len(cards := _cards(trick)) != SEATS:
            raise BadValue(f"Trick {number} has {len(cards)} cards, not 4.")
        leaders.append(leader)
        plays += cards
    return leaders, plays


# Only the spelling that we write, which is several times faster to read. `Card` does the rest.
_USUAL_CARDS = {repr(card): int(card) for card in ALL_CARDS}


def _cards(cards: Any) -> list[int]:
    if isinstance(cards, str):
        try:
            return [_USUAL_CARDS[word] for word in cards.split()]
        except KeyError:
            cards = cards.replace(",", " ").split()
    if not isinstance(cards, list):
        raise BadValue(f'Cards are written as in "2C QS TH", not as {cards!r:.40}.')
    return [Card(card) for card in cards]
