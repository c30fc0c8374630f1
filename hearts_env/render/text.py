"""A game as a few lines of text."""

from collections.abc import Sequence

from hearts_env.engine.cards import SEATS
from hearts_env.game.cards import SEAT_LETTERS, SEAT_NAMES, SUIT_SYMBOLS, Card, ranks_in
from hearts_env.game.game import Game
from hearts_env.game.view import View, Views
from hearts_env.game.wording import Play

HAND_WIDTH = 24  # thirteen ranks, four suit signs, and the gaps and dashes between them


def render_text(game: Game) -> str:
    views = [game.view(seat) for seat in range(SEATS)]
    lines = [heading(game, views[0]), f"{'':{HAND_WIDTH + 9}}points  total"]
    for view in views:
        marker = ">" if view.seat == game.turn else " "
        line = f"{marker} {SEAT_NAMES[view.seat]:6} {_hand(view.hand):{HAND_WIDTH}}"
        line += f"{view.points[view.seat]:6} {game.scores[view.seat]:6}"
        if view.passing and view.passed:
            line += "  passes " + " ".join(map(_card, view.passed))
        lines.append(line)
    plays, trick = views[0].plays, views[0].trick
    if last_trick := plays[: len(plays) - len(trick)][-SEATS:]:
        lines.append(f"Last trick: {_trick(last_trick)}")
    if trick:
        lines.append(f"This trick: {_trick(trick)}")
    return "\n".join(lines)


def heading(game: Game, view: View) -> str:
    return "Game over" if game.over else describe_stage(view)


def describe_stage(view: View) -> str:
    passing = "no pass" if view.direction == "hold" else f"pass {view.direction}"
    stage = "picking cards" if view.passing else f"trick {len(view.plays) // SEATS + 1}"
    number = Views.of([view]).packed["hand_index"][0] + 1  # a vector env keeps no `game.hands`
    return f"Hand {number} ({passing}), {stage}"


def _card(card: Card) -> str:
    return ranks_in([card], card.suit) + SUIT_SYMBOLS[card.suit]


def _hand(cards: Sequence[Card]) -> str:
    return " ".join(sign + (ranks_in(cards, suit) or "-") for suit, sign in enumerate(SUIT_SYMBOLS))


def _trick(plays: Sequence[Play]) -> str:
    return "  ".join(f"{SEAT_LETTERS[seat]} {_card(card)}" for seat, card in plays)
