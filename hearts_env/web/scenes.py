"""What the page draws. Everything here is worked out from one seat's view, so it hides the rest."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from hearts_env.engine import cards as deck
from hearts_env.engine.cards import HAND_SIZE, SEATS, SUITS, seat_after
from hearts_env.engine.scoring import win_share
from hearts_env.engine.state import NOBODY
from hearts_env.game.cards import SUIT_LETTERS, SUIT_SYMBOLS, Card, cards_in
from hearts_env.game.view import View, Views, broken_rule

PHASES = ("passing", "playing", "over")

Json = dict[str, Any]


def names(cards: Iterable[Card]) -> list[str]:
    return [*map(str, cards)]


def scene(view: View) -> Json:
    state = _state(view)
    phase, plays = PHASES[state.phase], view.plays
    barred = set(view.hand) - set(view.legal) if view.legal else ()
    return {
        "seat": view.seat,
        "number": int(state.hand_index) + 1,
        "phase": phase,
        "direction": view.direction,
        "passes_to": seat_after(view.seat, int(state.direction)),
        "receives_from": seat_after(view.seat, -int(state.direction)),
        "turn": int(state.turn) if phase == "playing" else None,
        "hand": names(view.hand),
        "barred": {str(card): _why_not(view, card) for card in barred},
        "passed": names(view.passed),
        "received": names(view.received),
        "plays": [(seat, str(card)) for seat, card in plays],
        "taker": int(state.turn) if plays and not view.trick else None,
        "held": [HAND_SIZE - int(cards).bit_count() for cards in state.played],
        "hearts_broken": bool(state.hearts_broken),
        "points": [0] * SEATS if phase == "over" else view.points,  # not yet in the totals
        "totals": _totals(state),
        "taken": _point_cards(view),
    }


def sheet_row(view: View) -> Json:
    """A finished hand's line on the score sheet."""
    state = _state(view)
    return {
        "number": int(state.hand_index) + 1,
        "direction": view.direction,
        "scores": state.result.tolist(),
        "totals": _totals(state),
        "taken": _point_cards(view),
        "shooter": None if state.shooter == NOBODY else int(state.shooter),
    }


def winners(view: View) -> list[int]:
    return [seat for seat in range(SEATS) if win_share(_state(view), seat)]


def voids(view: View) -> list[list[str]]:
    """By seat, the suits that its plays have shown it to be out of."""
    return [
        [SUIT_LETTERS[suit] for suit in range(SUITS) if not deck.suit_cards(suit) & ~lacks]
        for lacks in _state(view).lacks.tolist()
    ]


def _state(view: View) -> Any:
    return Views.of([view]).packed.view(np.recarray)[0]


def _totals(state: Any) -> list[int]:
    """With this hand's scores, once it is over."""
    return [*map(int, state.scores + state.result)]


def _point_cards(view: View) -> list[list[str]]:
    jack_counts = view.rules.jd_bonus or view.rules.moon_needs_jd
    counted = deck.PENALTY_CARDS | deck.JACK_OF_DIAMONDS * jack_counts
    return [names(cards_in(taken & counted)) for taken in _state(view).taken]


def _why_not(view: View, card: Card) -> str:
    """The engine's reason, said to the player."""
    reason = re.sub("^they", "you", broken_rule(view, card))
    reason = re.sub(r"(?<=[2Q])[CS]", lambda s: SUIT_SYMBOLS[SUIT_LETTERS.index(s[0])], reason)
    return f"{reason[0].upper()}{reason[1:]}."
