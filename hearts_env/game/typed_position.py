"""A position as one seat types it, checked by playing it through the engine.

Each seat is dealt just the cards that it is known to have held. More cards could only forbid more,
so what the engine refuses then is illegal in every deal. The unseen cards must then fit around
what the plays have ruled out.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hearts_env.common.errors import BadType, BadValue, one_of
from hearts_env.compiler.memory import Rows, clone
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, HAND_SIZE, PASS_SIZE, SEATS, seat_after
from hearts_env.engine.moves import NEW_EPISODE, RESTART_HAND, move_first
from hearts_env.engine.randomness import random_key
from hearts_env.engine.state import DIRECTIONS, HAND_OVER, HOLD, RUNNING, TRUNCATED
from hearts_env.game.cards import (
    SEAT_NAMES,
    Card,
    cards_in,
    parse_cards,
    parse_plays,
    parse_seat,
    spell,
)
from hearts_env.game.rules import Rules, blank_tables, make_rules, place_in_cycle, set_totals
from hearts_env.game.wording import binding_rule

_CARD_KEYS = ("hand", "passed", "received")
_WORKED_OUT = ("legal", "points")
_OTHER_KEYS = ("plays", "seat", "rules", "episode", "direction", "leader", "scores")
_KEYS = (*_CARD_KEYS, *_OTHER_KEYS, *_WORKED_OUT)


class _TypedPosition(NamedTuple):
    """The position as it was typed, with sets of cards as bitboards."""

    seat: int
    direction: int
    hand: int
    passed: int
    received: int
    plays: Sequence[Card]
    labels: Mapping[int, int]  # the seats that some plays are said to be by

    @property
    def receiver(self) -> int:
        return seat_after(self.seat, self.direction)


def parse_position(data: Mapping[str, Any]) -> tuple[Rows, Rules, int]:
    """A table that is right in all that one seat can see, its rules, and that seat."""
    if not isinstance(data, Mapping):
        raise BadType(f"A position is a dict, as view.to_dict() gives, not {data!r:.40}.")
    given = {one_of("key", key, _KEYS): data[key] for key in data if data[key] is not None}
    rules = make_rules(given.get("rules", "standard"))
    typed = _read(given)
    leader = parse_seat(given["leader"], "leader") if "leader" in given else None
    tables = blank_tables(1, rules, given.get("episode", "match" if "scores" in given else "hand"))
    tables["pause_between_hands"] = True
    move_first(tables, NEW_EPISODE)
    set_totals(tables, given.get("scores"))
    if typed.direction != HOLD and not (typed.plays or typed.received):
        waiting = "legal" in given and not parse_cards(given["legal"], "legal")
        _replay_picks(tables, typed, waiting)
    else:
        _check_pass(typed)
        _replay_tricks(tables, typed, leader)
    table = tables[0]
    table["cycle_index"] = place_in_cycle(rules, DIRECTIONS[typed.direction])
    # From the cards dealt, so that the key lasts through a hand and differs in the next.
    dealt = (typed.hand | int(table["played"][typed.seat])) & ~typed.received | typed.passed
    table["keys"] = random_key(dealt, f"key {typed.seat}") & (1 << 63) - 1
    return tables, rules, typed.seat


def _read(given: Mapping[str, Any]) -> _TypedPosition:
    if "hand" not in given:
        raise BadValue('A position needs "hand", the cards that the seat holds now.')
    hand, passed, received = (parse_cards(given.get(key, ()), key) for key in _CARD_KEYS)
    plays, labels = parse_plays(given.get("plays", ()))
    held = [(card, "in the hand") for card in hand]
    sent = [(card, "in the cards passed") for card in passed]
    arrived = [(card, "in the cards received") for card in received]
    made = [(card, f"in trick {_trick(index)}") for index, card in enumerate(plays)]
    for places in ([*made, *held], [*sent, *held], [*sent, *arrived]):
        for (card, first), (same, second) in itertools.combinations(places, 2):
            if card == same:
                where = first if first == second else f"{first} and {second}"
                raise BadValue(f"{card} appears twice: {where}.")
    direction = DIRECTIONS.index(one_of("direction", given.get("direction", "hold"), DIRECTIONS))
    seat = parse_seat(given.get("seat", 0), "seat")
    return _TypedPosition(
        seat, direction, _bits(hand), _bits(passed), _bits(received), plays, labels
    )


def _replay_picks(tables: Rows, typed: _TypedPosition, waiting: bool) -> None:
    """Pass up to the seat's next pick. The others hold stand-in cards, which it never sees."""
    if (picks := typed.passed.bit_count()) > PASS_SIZE:
        raise BadValue(f"A pass is {PASS_SIZE} cards, not {_spell(typed.passed)}.")
    if picks == PASS_SIZE and typed.seat == SEATS - 1:
        raise BadValue("West passes last, so the position needs the three cards received too.")
    _check_size(typed, HAND_SIZE - picks, f"after picking {picks} to pass")
    _deal(tables, [typed.hand | typed.passed] * SEATS, typed.direction)
    earlier = 0 if waiting and not picks else PASS_SIZE * typed.seat
    for pick in range(earlier):
        move_first(tables, int(cards_in(typed.hand)[pick]))
    for card in cards_in(typed.passed):
        move_first(tables, int(card))


def _check_pass(typed: _TypedPosition) -> None:
    if typed.direction == HOLD and typed.passed | typed.received:
        raise BadValue("Cards were passed, so the direction must be left, across or right.")
    for verb, cards in (("passed", typed.passed), ("received", typed.received)):
        if typed.direction != HOLD and cards.bit_count() != PASS_SIZE:
            raise BadValue(
                f"Play begins once {PASS_SIZE} cards have been {verb}, and the position has "
                f"{_spell(cards) or 'none'}. If the pass is forgotten, leave out its direction too."
            )


def _replay_tricks(tables: Rows, typed: _TypedPosition, leader: int | None) -> None:
    """Make the plays, with each seat holding the cards that it is known to have held."""
    hint = ""
    if typed.labels:
        leader = _labelled_leader(tables, typed, leader)
    if leader is None:
        leader = _likely_leader(tables, typed)
        hint = f" No leader was given, so {SEAT_NAMES[leader]} was taken to have led trick 1."
    try:
        known = _known_hands(typed, _after_plays(tables, leader, typed.plays), leader)
        _deal(tables, known, HOLD)
        for index, card in enumerate(typed.plays):
            _play_checked(tables, known, card, f"Trick {_trick(index)}")
    except ValueError as error:
        raise BadValue(f"{error}{hint}") from None
    table = tables[0]
    table["passed"][seat_after(typed.seat, -typed.direction)] = typed.received
    table["passed"][typed.seat], table["direction"] = typed.passed, typed.direction
    table["pick_count"] = 0 if typed.direction == HOLD else SEATS * PASS_SIZE
    if table["phase"] == HAND_OVER and table["ending"] == RUNNING:
        table["ending"] = TRUNCATED  # a match that goes on shows the next hand instead


def _labelled_leader(tables: Rows, typed: _TypedPosition, leader: int | None) -> int:
    """The leader, or else the one that the first label implies, once every label agrees."""
    from_leader = _after_plays(tables, 0, typed.plays)["play_seats"].tolist()
    if leader is None:
        first = min(typed.labels)
        leader = seat_after(typed.labels[first], -from_leader[first])
    for index, label in typed.labels.items():
        if (seat := seat_after(leader, from_leader[index])) != label:
            raise BadValue(
                f"Trick {_trick(index)}: {typed.plays[index]} is labelled as "
                f"{SEAT_NAMES[label]}'s, but it is {SEAT_NAMES[seat]}'s turn, "
                f"as {SEAT_NAMES[leader]} led trick 1."
            )
    return leader


def _likely_leader(tables: Rows, typed: _TypedPosition) -> int:
    """The holder of 2C if the seat knows it, or else the leader that makes it the seat's turn."""
    if (typed.hand | typed.received) & deck.TWO_OF_CLUBS:
        return typed.seat
    if typed.passed & deck.TWO_OF_CLUBS:
        return typed.receiver
    if len(typed.plays) == CARDS:
        raise BadValue("A finished hand needs its leader, the seat that led trick 1.")
    turn = _after_plays(tables, 0, typed.plays)["turn"] if typed.plays else -1
    return seat_after(typed.seat, -int(turn))


def _after_plays(tables: Rows, leader: int, plays: Sequence[Card]) -> np.void:
    """A table after the plays, legal or not, which tells whose each one was."""
    tables = clone(tables)
    _deal(tables, [deck.TWO_OF_CLUBS * (seat == leader) for seat in range(SEATS)], HOLD)
    for card in plays:
        move_first(tables, int(card))
    return tables[0]


def _known_hands(typed: _TypedPosition, table: np.void, leader: int) -> list[int]:
    """The cards that each seat must have held when play began."""
    known, name = table["played"].tolist(), SEAT_NAMES[typed.seat]
    own = spell(card for card in typed.plays if known[typed.seat] >> card & 1) or "nothing"
    stage = f"at trick {_trick(min(len(typed.plays), CARDS - 1))}, having played {own}"
    _check_size(typed, HAND_SIZE - known[typed.seat].bit_count(), stage)
    known[typed.seat] |= typed.hand
    for holder, cards, reason in (
        (typed.receiver, typed.passed, f"{name} passed it to {SEAT_NAMES[typed.receiver]}"),
        (typed.seat, typed.received, f"{name} received it"),
        (leader, deck.TWO_OF_CLUBS, f"{SEAT_NAMES[leader]} leads trick 1, as only its holder may"),
    ):
        for card in cards_in(cards & ~known[holder]):
            found = [SEAT_NAMES[seat] for seat in range(SEATS) if known[seat] >> card & 1]
            if card in typed.plays:
                trick = _trick(typed.plays.index(card))
                raise BadValue(f"Trick {trick}: {found[0]} plays {card}, but {reason}.")
            if found:
                raise BadValue(f"{found[0]} holds {card}, but {reason}.")
            if holder == typed.seat:
                raise BadValue(f"{card} is neither in the hand nor played, but {reason}.")
            if known[holder].bit_count() == HAND_SIZE:
                raise BadValue(f"{SEAT_NAMES[holder]} has no room left for {card}, but {reason}.")
            known[holder] |= 1 << card
    return known


def _check_size(typed: _TypedPosition, size: int, stage: str) -> None:
    if typed.hand.bit_count() != size:
        raise BadValue(
            f"The hand has {typed.hand.bit_count()} cards, but "
            f"{SEAT_NAMES[typed.seat]} should hold {size} {stage}."
        )


def _play_checked(tables: Rows, known: Sequence[int], card: Card, trick: str) -> None:
    table = tables[0]
    refusal = f"{trick}: {SEAT_NAMES[table['turn']]} cannot play {card}"
    if not int(table["legal"]) >> card & 1:
        raise BadValue(f"{refusal}: {binding_rule(table)}. They held {_spell(table['legal'])}.")
    move_first(tables, int(card))
    if reason := _why_no_deal(known, table["lacks"].tolist()):
        raise BadValue(f"{refusal} in any deal: {reason}.")


def _why_no_deal(known: Sequence[int], lacks: Sequence[int]) -> str | None:
    """Why the unseen cards cannot be dealt. By Hall's theorem, some seats then have too few."""
    unseen = deck.DECK & ~sum(known)
    short = [seat for seat in range(SEATS) if known[seat].bit_count() < HAND_SIZE]
    for size in range(1, len(short) + 1):
        for seats in itertools.combinations(short, size):
            barred = unseen
            for seat in seats:
                barred &= lacks[seat]
            room = sum(HAND_SIZE - known[seat].bit_count() for seat in seats)
            if (possible := (unseen & ~barred).bit_count()) < room:
                names = " and ".join(SEAT_NAMES[seat] for seat in seats)
                return (
                    f"{names} could then hold none of {_spell(barred)}, which leaves {possible} "
                    f"of the unseen cards to fill {room} places"
                )
    return None


def _deal(tables: Rows, hands: Sequence[int], direction: int) -> None:
    tables["dealt"], tables["direction"] = hands, direction
    move_first(tables, RESTART_HAND)


def _trick(play: int) -> int:
    return play // SEATS + 1


def _bits(cards: Sequence[Card]) -> int:
    return sum(1 << card for card in cards)


def _spell(cards: int) -> str:
    return spell(cards_in(cards))
